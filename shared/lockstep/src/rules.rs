//! The self-describing form in which a [setup](crate::MatchSetup::rules) carries a game's rules: `{"rules":…}` in JSON.
//!
//! Keys are matched by name, so rules that gain a key with a `#[serde(default)]` still read every earlier setup.
//! Release 1 wrote rules by position, in the [codec](crate::codec)'s encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::GameError;

const PREFIX: &[u8] = br#"{"rules":"#;
const SUFFIX: &[u8] = b"}";

/// Encodes rules for a setup.
pub fn encode(rules: &impl Serialize) -> Result<Vec<u8>, GameError> {
    let text = serde_json::to_vec(rules);
    let text = text.map_err(|error| GameError::invalid(format!("the rules can't be written as JSON: {error}")))?;
    Ok([PREFIX, &text, SUFFIX].concat())
}

/// Decodes a setup's rules.
pub fn decode<R: DeserializeOwned>(bytes: &[u8]) -> Result<R, GameError> {
    let text = json_of(bytes).ok_or(GameError::PositionalRules)?;
    let damaged = |error: &dyn std::error::Error| GameError::invalid(format!("the rules are damaged: {error}"));
    let mut deserializer = serde_json::Deserializer::from_slice(text);
    let rules = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| damaged(&error))?;
    deserializer.end().map_err(|error| damaged(&error))?;
    Ok(rules)
}

/// Whether rules are in release 1's form.
pub fn is_positional(bytes: &[u8]) -> bool {
    json_of(bytes).is_none()
}

/// Encodes an earlier version's rules so that they read as `R`. A missing key that has no serde default takes its value
/// from `defaults`. The error names the key that does not fit.
pub fn upgrade<R: DeserializeOwned>(mut rules: Value, defaults: &Value) -> Result<Vec<u8>, GameError> {
    while let Err(error) = serde_path_to_error::deserialize::<_, R>(&rules) {
        if fill_missing_key(&mut rules, defaults, &error).is_none() {
            return Err(GameError::invalid(format!("the rules: {error}")));
        }
    }
    // A verifier has to get the same bytes, whether or not its build of serde_json keeps the order of keys.
    rules.sort_all_objects();
    encode(&rules)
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
            // An item of a list has no name, so the default rules' item in its place may be quite another.
            Segment::Seq { .. } | Segment::Unknown => return None,
        }
    }
    let replaced = rules.as_object_mut()?.insert(key.to_owned(), defaults.get(key)?.clone());
    replaced.is_none().then_some(())
}

fn json_of(bytes: &[u8]) -> Option<&[u8]> {
    bytes.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Rules {
        gold: u32,
        #[serde(default)]
        interest: u32,
        spell: Spell,
    }

    #[derive(Debug, PartialEq, Deserialize)]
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
    fn a_key_that_does_not_fit_is_named() {
        assert!(upgraded(json!({"silver": 1})).unwrap_err().contains("unknown field `silver`"));
        assert!(upgraded(json!({"gold": 1, "spell": {"range": 300}})).unwrap_err().contains("spell.range"));
    }

    #[test]
    fn release_1_rules_are_told_from_damaged_ones() {
        assert!(matches!(decode::<Rules>(&[40, 6, 15]), Err(GameError::PositionalRules)));
        assert!(decode::<Rules>(br#"{"rules":{"gold":}"#).unwrap_err().to_string().contains("damaged"));
    }
}
