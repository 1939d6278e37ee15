//! The result of a match.

use std::fmt;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::{EndTracker, Ending, Outcome, PlayerId, PlayerKey, StateHash, TeamId, Tick};

/// Prefix of the abort reason when an admin ends a match. Replays record that in no other way.
const ENDED_BY_ADMIN: &str = "an admin ended it";

/// The result of a match: where and how it ended. It prints as "player 1 won by forfeit".
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct MatchEnd {
    /// The last tick.
    pub ticks: Tick,
    /// The hash of the state at that tick.
    pub hash: StateHash,
    /// Whether the match was decided or aborted.
    #[serde(flatten)]
    pub conclusion: EndStatus,
    /// The cause of the result. `None` if there is none, as when the match was abandoned or the simulation panicked.
    pub decided_by: Option<DecidedBy>,
    /// The tick at which this match took over from another match's replay, if it did.
    pub taken_over_at: Option<Tick>,
}

impl MatchEnd {
    /// Creates the result of a match in which nobody resigned. For any other match, use an [`EndTracker`].
    pub fn new(ticks: Tick, hash: StateHash, conclusion: EndStatus) -> Self {
        EndTracker::default().end(ticks, hash, conclusion)
    }
}

/// The cause of a match's result. Unlike [`Ending`], it tells surrenders, forfeits and kicks from eliminations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DecidedBy {
    /// The last opponent was defeated in play.
    Elimination,
    /// A game-specific victory condition was met.
    Objective,
    /// The tick limit was reached, and points decided.
    TickLimit,
    /// The last opponent gave up.
    Surrender,
    /// The last opponent stayed away for longer than the grace period, or its bot program failed.
    Forfeit,
    /// An admin kicked the last opponent.
    Kick,
    /// An admin ended the match, without a winner.
    Admin,
}

/// A player's identity, as a match's result lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerInfo {
    /// The seat.
    pub player: PlayerId,
    /// The name, which no other seat of the match has.
    pub name: String,
    /// The team.
    pub team: TeamId,
    /// Whether the seat was a built-in bot's from the start.
    pub bot: bool,
    /// The id that the match's organiser gave the seat.
    pub entrant: Option<String>,
    /// The player's key. A guest and a bot on the host have none.
    pub key: Option<PlayerKey>,
}

/// Whether a match was decided or aborted.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EndStatus {
    /// The simulation reached an outcome.
    #[serde(rename = "outcome")]
    Decided(Outcome),
    /// The host stopped the match, for this reason.
    Aborted(String),
}

impl EndStatus {
    /// Builds the abort reason for a match that an admin ends. The admin's own `reason` may be empty.
    pub fn admin_reason(reason: &str) -> String {
        let colon = if reason.is_empty() { "" } else { ": " };
        format!("{ENDED_BY_ADMIN}{colon}{reason}")
    }

    pub(crate) fn is_by_admin(&self) -> bool {
        matches!(self, Self::Aborted(reason) if reason.starts_with(ENDED_BY_ADMIN))
    }
}

/// A game counts a surrender or a forfeit as an elimination, so only a [`MatchEnd`] says which of them it was.
impl fmt::Display for EndStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self {
            Self::Decided(outcome) => outcome,
            Self::Aborted(reason) => return write!(f, "aborted: {reason}"),
        };
        let how = match outcome.ending {
            Ending::Elimination => "",
            Ending::TickLimit => " on points",
            Ending::Objective => " by objective",
        };
        write_winners(f, &outcome.winners, how)
    }
}

impl fmt::Display for MatchEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.decided_by {
            Some(DecidedBy::Elimination) => " by elimination",
            Some(DecidedBy::Objective) => " by objective",
            Some(DecidedBy::TickLimit) => " on points",
            Some(DecidedBy::Surrender) => " by surrender",
            Some(DecidedBy::Forfeit) => " by forfeit",
            Some(DecidedBy::Kick) => " by an admin's kick",
            Some(DecidedBy::Admin) | None => "",
        };
        match &self.conclusion {
            EndStatus::Decided(outcome) => write_winners(f, &outcome.winners, how)?,
            aborted => aborted.fmt(f)?,
        }
        if let Some(tick) = self.taken_over_at {
            write!(f, " (a takeover from tick {tick})")?;
        }
        Ok(())
    }
}

fn write_winners(f: &mut fmt::Formatter<'_>, winners: &[PlayerId], how: &str) -> fmt::Result {
    let winners: Vec<String> = winners.iter().map(ToString::to_string).collect();
    match winners.as_slice() {
        [] => write!(f, "a draw{how}"),
        [winner] => write!(f, "player {winner} won{how}"),
        _ => write!(f, "players {} won{how}", winners.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec;

    #[test]
    fn every_end_status_keeps_its_bytes() {
        for (number, ending) in (0..).zip([Ending::Elimination, Ending::TickLimit, Ending::Objective]) {
            let outcome = Outcome { ending, winners: vec![PlayerId(1)], scores: vec![4, 5] };
            assert_eq!(codec::encode(&EndStatus::Decided(outcome)), [0, number, 1, 1, 2, 4, 5]);
        }
        assert_eq!(codec::encode(&EndStatus::Aborted("a".into())), b"\x01\x01a");
    }
}
