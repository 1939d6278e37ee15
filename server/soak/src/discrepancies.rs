//! Saying where someone's account of a match is not the replay's.

use std::fmt::Display;

use phalanx_lockstep::{EndStatus, MatchEnd};

use crate::Fault;

#[derive(Default)]
pub(crate) struct Discrepancies(Vec<String>);

impl Discrepancies {
    pub(crate) fn compare<T: PartialEq + Display>(&mut self, what: &str, told: T, expected: T) {
        if told != expected {
            self.0.push(format!("its {what} is {told}, and should be {expected}"));
        }
    }

    pub(crate) fn compare_ends(&mut self, told: &MatchEnd, expected: &MatchEnd) {
        let result = |end: &MatchEnd| match &end.conclusion {
            EndStatus::Decided(outcome) => format!("\"{end}\" with scores {:?}", outcome.scores),
            EndStatus::Aborted(_) => format!("\"{end}\""),
        };
        self.compare("last tick", told.ticks, expected.ticks);
        self.compare("final hash", told.hash, expected.hash);
        self.compare("result", result(told), result(expected));
    }

    /// Fails if any have been found.
    pub(crate) fn blame(&self, who: &str) -> Result<(), Fault> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(Fault::Disagreement { who: who.to_owned(), what: self.0.join("; ") })
        }
    }
}
