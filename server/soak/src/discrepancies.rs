//! Collects the differences between what a peer reports of a match and what the replay holds.

use std::fmt::Display;

use phalanx_lockstep::{EndStatus, MatchEnd};

use crate::SoakFault;

/// The differences found so far, one message each.
#[derive(Default)]
pub(crate) struct Discrepancies(Vec<String>);

impl Discrepancies {
    pub(crate) fn compare<T: PartialEq + Display>(&mut self, what: &str, reported: T, expected: T) {
        if reported != expected {
            self.0.push(format!("its {what} is {reported}, and should be {expected}"));
        }
    }

    pub(crate) fn compare_ends(&mut self, reported: &MatchEnd, expected: &MatchEnd) {
        let result = |end: &MatchEnd| match &end.conclusion {
            EndStatus::Decided(outcome) => format!("\"{end}\" with scores {:?}", outcome.scores),
            EndStatus::Aborted(_) => format!("\"{end}\""),
        };
        self.compare("last tick", reported.ticks, expected.ticks);
        self.compare("final hash", reported.hash, expected.hash);
        self.compare("result", result(reported), result(expected));
    }

    /// Returns a [`SoakFault::Disagreement`] that names `who`, if any difference was found.
    pub(crate) fn ensure_none(&self, who: &str) -> Result<(), SoakFault> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(SoakFault::Disagreement { who: who.to_owned(), what: self.0.join("; ") })
        }
    }
}
