//! The host's last word on a match.

use std::fmt;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::{Ending, Outcome, StateHash, Tick};

/// Where and how a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct MatchEnd {
    /// The last tick.
    pub ticks: Tick,
    /// The hash of the state at that tick.
    pub hash: StateHash,
    /// Why it went no further.
    #[serde(flatten)]
    pub conclusion: Conclusion,
}

/// Why a match went no further.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// The game decided it.
    #[serde(rename = "outcome")]
    Decided(Outcome),
    /// The host had to stop it, for this reason.
    Aborted(String),
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self {
            Self::Decided(outcome) => outcome,
            Self::Aborted(reason) => return write!(f, "aborted: {reason}"),
        };
        let how = match outcome.ending {
            Ending::Elimination => "by elimination",
            Ending::TickLimit => "on points",
            Ending::Objective => "by objective",
        };
        let winners: Vec<String> = outcome.winners.iter().map(ToString::to_string).collect();
        match winners.as_slice() {
            [] => write!(f, "a draw {how}"),
            [winner] => write!(f, "player {winner} won {how}"),
            _ => write!(f, "players {} won {how}", winners.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PlayerId, codec};

    #[test]
    fn every_conclusion_keeps_its_bytes() {
        for (number, ending) in (0..).zip([Ending::Elimination, Ending::TickLimit, Ending::Objective]) {
            let outcome = Outcome { ending, winners: vec![PlayerId(1)], scores: vec![4, 5] };
            assert_eq!(codec::encode(&Conclusion::Decided(outcome)), [0, number, 1, 1, 2, 4, 5]);
        }
        assert_eq!(codec::encode(&Conclusion::Aborted("a".into())), b"\x01\x01a");
    }
}
