//! The options that a game offers for each seat, such as a faction or a handicap, and the choices made of them.

use std::collections::BTreeMap;

use crate::text::sanitize;
use crate::{GameError, MatchSetup, rules};

/// An option that is chosen for each seat before a match. A lobby shows its name and its choices as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeatOption {
    /// Its name, such as `faction`.
    pub name: &'static str,
    /// What can be chosen. The first is the default.
    pub choices: &'static [&'static str],
}

/// One seat's choices, by the name of the [option](SeatOption). An option that is left out has its default.
pub type SeatChoices = BTreeMap<String, String>;

impl SeatOption {
    /// Declares an option.
    pub const fn new(name: &'static str, choices: &'static [&'static str]) -> Self {
        Self { name, choices }
    }

    /// The index of a seat's choice among this option's.
    pub fn index_in(&self, seat: &SeatChoices) -> usize {
        seat.get(self.name).and_then(|chosen| self.choices.iter().position(|choice| choice == chosen)).unwrap_or(0)
    }

    /// Checks that a seat has only choices that the options offer.
    pub fn check(options: &[Self], seat: &SeatChoices) -> Result<(), GameError> {
        for (name, choice) in seat {
            let Some(option) = options.iter().find(|option| option.name == name) else {
                let known = Vec::from_iter(options.iter().map(|option| option.name));
                let name = sanitize(name, 64);
                return Err(GameError::invalid(format!("there is no option {name:?}; the game has {known:?}")));
            };
            if !option.choices.contains(&choice.as_str()) {
                let (choice, known) = (sanitize(choice, 64), option.choices.join(", "));
                return Err(GameError::invalid(format!("the {name} can't be {choice:?}; it can be {known}")));
            }
        }
        Ok(())
    }
}

impl MatchSetup {
    /// Each seat's choices. They are stored in [`rules`](Self::rules), so a setup without any is as in release 1.
    pub fn seat_choices(&self) -> Vec<SeatChoices> {
        let mut seats = rules::seat_choices(&self.rules);
        seats.resize(self.players(), SeatChoices::new());
        seats
    }

    /// Checks each seat's choices against the [game's options](crate::Game::seat_options), and stores them.
    pub fn set_seat_choices(&mut self, options: &[SeatOption], mut seats: Vec<SeatChoices>) -> Result<(), GameError> {
        if seats.len() > self.players() {
            return Err(GameError::invalid(format!(
                "there are choices for {} of {} seats",
                seats.len(),
                self.players()
            )));
        }
        for seat in &mut seats {
            SeatOption::check(options, seat)?;
            seat.retain(|name, choice| options.iter().any(|option| option.name == name && option.choices[0] != choice));
        }
        while seats.pop_if(|seat| seat.is_empty()).is_some() {}
        if seats != rules::seat_choices(&self.rules) {
            self.rules = rules::with_seat_choices(&self.rules, &seats)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TeamId;

    const FACTION: SeatOption = SeatOption::new("faction", &["Rome", "Gaul \"north\""]);

    fn faction(choice: &str) -> SeatChoices {
        [("faction".to_owned(), choice.to_owned())].into()
    }

    #[test]
    fn choices_travel_beside_the_rules_and_defaults_change_no_byte() {
        let plain = MatchSetup {
            game: "g".to_owned(),
            version: 1,
            seed: 1,
            tick_rate: 20,
            max_ticks: 1,
            teams: vec![TeamId(0); 3],
            map_name: String::new(),
            map: Vec::new(),
            rules: rules::encode(&[7]).unwrap(),
        };
        let mut setup = plain.clone();
        setup.set_seat_choices(&[FACTION], vec![faction("Rome"), faction(FACTION.choices[1])]).unwrap();
        assert_eq!(Vec::from_iter(setup.seat_choices().iter().map(|seat| FACTION.index_in(seat))), [0, 1, 0]);
        assert_eq!(rules::decode::<[u8; 1]>(&setup.rules).unwrap(), [7]);

        let refusal = setup.set_seat_choices(&[FACTION], vec![faction("Mars")]).unwrap_err().to_string();
        assert!(refusal.starts_with("the faction can't be \"Mars\"; it can be Rome, "), "{refusal}");
        assert!(setup.set_seat_choices(&[], vec![faction("Rome")]).is_err());

        setup.set_seat_choices(&[FACTION], vec![faction("Rome"); 3]).unwrap();
        assert_eq!(setup, plain);
    }
}
