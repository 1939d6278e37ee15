//! The self-describing form in which a [setup](crate::MatchSetup::rules) carries a game's rules: `{"rules":…}` in JSON.
//!
//! Keys are matched by name, so rules that gain a key with a `#[serde(default)]` still read every earlier setup.
//! Any [choices of the seats](crate::SeatOption) come first, as in `{"seats":[{"faction":"Gaul"}],"rules":…}`.
//! Release 1 wrote rules by position, in the [codec](crate::codec)'s encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::text::sanitize;
use crate::{GameError, SeatChoices};

const SEATS_KEY: &[u8] = br#""seats":"#;
const RULES_KEY: &[u8] = br#""rules":"#;

/// Encodes rules for a setup.
pub fn encode(rules: &impl Serialize) -> Result<Vec<u8>, GameError> {
    let text = serde_json::to_vec(rules);
    let text = text.map_err(|error| GameError::invalid(format!("the rules can't be written as JSON: {error}")))?;
    Ok([b"{", RULES_KEY, &text, b"}"].concat())
}

/// Decodes a setup's rules.
pub fn decode<R: DeserializeOwned>(bytes: &[u8]) -> Result<R, GameError> {
    let (_, text) = split(bytes).ok_or(GameError::PositionalRules)?;
    let damaged = |error: &dyn std::error::Error| {
        GameError::invalid(format!("the rules are damaged, or the build differs: {error}"))
    };
    let mut deserializer = serde_json::Deserializer::from_slice(text);
    let rules = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| damaged(&error))?;
    deserializer.end().map_err(|error| damaged(&error))?;
    Ok(rules)
}

/// Whether rules are in release 1's form.
pub fn is_positional(bytes: &[u8]) -> bool {
    split(bytes).is_none()
}

/// Converts an earlier version's rules to `R`, and encodes them. A missing key that has no serde default takes its value
/// from `defaults`. The error names the key that does not fit, or that `R` would lose.
pub fn upgrade<R: Serialize + DeserializeOwned>(mut old: Value, defaults: &Value) -> Result<Vec<u8>, GameError> {
    let rules: R = loop {
        match serde_path_to_error::deserialize(&old) {
            Ok(rules) => break rules,
            Err(error) => fill_missing_key(&mut old, defaults, &error)
                .ok_or_else(|| GameError::invalid(format!("the rules: {error}")))?,
        }
    };
    let mut new = serde_json::to_value(rules).map_err(GameError::invalid)?;
    if let Some(key) = first_lost_key(&old, &new) {
        return Err(GameError::invalid(format!("the rules: this version has no key `{}`", sanitize(&key[1..], 128))));
    }
    // A verifier has to get the same bytes, whether or not its build of serde_json keeps the order of keys.
    new.sort_all_objects();
    encode(&new)
}

/// The path of a key that `old` has and `new` lacks, such as `.kinds[2].armour`. Serde ignores unknown keys by default, so
/// this is how a conversion finds that it has lost one.
pub fn first_lost_key(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().find_map(|(key, old)| {
            let rest = new.get(key).map_or(Some(String::new()), |new| first_lost_key(old, new))?;
            Some(format!(".{key}{rest}"))
        }),
        (Value::Array(old), Value::Array(new)) => {
            let mut items = old.iter().zip(new).enumerate();
            items.find_map(|(index, (old, new))| Some(format!("[{index}]{}", first_lost_key(old, new)?)))
        }
        _ => None,
    }
}

/// Copies the key that `error` calls missing from the same place of `defaults`. `None` if it is another error, or
/// `defaults` lacks the key too.
fn fill_missing_key(
    mut rules: &mut Value,
    mut defaults: &Value,
    error: &serde_path_to_error::Error<serde_json::Error>,
) -> Option<()> {
    let message = error.inner().to_string();
    let key = message.strip_prefix("missing field `")?.strip_suffix('`')?;
    for segment in error.path() {
        match segment {
            Segment::Map { key } | Segment::Enum { variant: key } => {
                rules = rules.get_mut(key)?;
                defaults = defaults.get(key)?;
            }
            // The default rules' item at the same index may be quite another.
            Segment::Seq { index } => {
                rules = rules.get_mut(index)?;
                let name = rules.get("name")?;
                defaults = defaults.as_array()?.iter().find(|item| item.get("name") == Some(name))?;
            }
            Segment::Unknown => return None,
        }
    }
    let replaced = rules.as_object_mut()?.insert(key.to_owned(), defaults.get(key)?.clone());
    replaced.is_none().then_some(())
}

pub(crate) fn seat_choices(bytes: &[u8]) -> Vec<SeatChoices> {
    split(bytes).map(|(seats, _)| seats).unwrap_or_default()
}

/// Encodes the same rules with other choices of the seats.
pub(crate) fn with_seat_choices(bytes: &[u8], seats: &[SeatChoices]) -> Result<Vec<u8>, GameError> {
    let not_json = || GameError::invalid("a game with seat options has to write its rules with `rules::encode`");
    let (_, rules) = split(bytes).ok_or_else(not_json)?;
    let seats = match seats {
        [] => Vec::new(),
        seats => [SEATS_KEY, &serde_json::to_vec(seats).map_err(GameError::invalid)?, b","].concat(),
    };
    Ok([b"{", &seats[..], RULES_KEY, rules, b"}"].concat())
}

/// Returns the choices of the seats, and the JSON text of the rules.
fn split(bytes: &[u8]) -> Option<(Vec<SeatChoices>, &[u8])> {
    let mut fields = bytes.strip_prefix(b"{")?.strip_suffix(b"}")?;
    let mut seats = Vec::new();
    if let Some(text) = fields.strip_prefix(SEATS_KEY) {
        let mut values = serde_json::Deserializer::from_slice(text).into_iter();
        seats = values.next()?.ok()?;
        fields = text[values.byte_offset()..].strip_prefix(b",")?;
    }
    Some((seats, fields.strip_prefix(RULES_KEY)?))
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Rules {
        gold: u32,
        #[serde(default)]
        interest: u32,
        spell: Spell,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Spell {
        range: u8,
        mana: u8,
    }

    fn upgraded(old: Value) -> Result<Rules, String> {
        let defaults = json!({"gold": 1, "interest": 2, "spell": {"range": 3, "mana": 4}});
        upgrade::<Rules>(old, &defaults).and_then(|bytes| decode(&bytes)).map_err(|error| error.to_string())
    }

    #[test]
    fn a_new_key_takes_its_serde_default_or_else_the_default_rules_value() {
        let rules = upgraded(json!({"gold": 50, "spell": {"range": 9}}));
        assert_eq!(rules, Ok(Rules { gold: 50, interest: 0, spell: Spell { range: 9, mana: 4 } }));
    }

    #[test]
    fn an_item_of_a_list_takes_new_keys_from_the_default_item_of_its_name() {
        #[derive(Serialize, Deserialize)]
        struct Kind {
            name: String,
            armour: u8,
        }
        let defaults = json!([{"name": "archer", "armour": 1}, {"name": "knight", "armour": 3}]);
        let upgraded = upgrade::<Vec<Kind>>(json!([{"name": "knight"}]), &defaults).unwrap();
        assert_eq!(decode::<Value>(&upgraded).unwrap(), json!([{"name": "knight", "armour": 3}]));
        let refusal = upgrade::<Vec<Kind>>(json!([{"name": "dragon"}]), &defaults).unwrap_err().to_string();
        assert!(refusal.contains("[0]: missing field `armour`"), "{refusal}");
    }

    #[test]
    fn a_key_that_does_not_fit_is_named() {
        assert!(upgraded(json!({"gold": 1, "spell": {"reach": 9}})).unwrap_err().contains("no key `spell.reach`"));
        assert!(upgraded(json!({"gold": 1, "spell": {"range": 300}})).unwrap_err().contains("spell.range"));
    }

    #[test]
    fn release_1_rules_are_told_from_damaged_ones() {
        assert!(matches!(decode::<Rules>(&[40, 6, 15]), Err(GameError::PositionalRules)));
        assert!(decode::<Rules>(br#"{"rules":{"gold":}"#).unwrap_err().to_string().contains("damaged"));
    }
}
