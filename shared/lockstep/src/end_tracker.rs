//! Working out what decided a match from its turns and notes.

use crate::limits::MAX_PLAYERS;
use crate::{Action, DecidedBy, EndStatus, Ending, MatchEnd, Note, NoteKind, Outcome, StateHash, Tick, Turn};

/// Builder of a [`MatchEnd`]. Feed it the match's turns and notes, in the order of the replay.
///
/// A simulation sees only that a seat resigned. The note before that turn says why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EndTracker {
    /// By seat, why it resigned or is about to.
    causes: [ResignCause; MAX_PLAYERS],
    /// By seat, the tick of the turn in which it resigned.
    resigned_at: [Option<Tick>; MAX_PLAYERS],
    taken_over_at: Option<Tick>,
}

/// The cause of a resignation. If several seats resign in one turn, the greatest cause names the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum ResignCause {
    #[default]
    Surrender,
    Forfeit,
    Kick,
}

impl EndTracker {
    /// Records the next note.
    pub fn note(&mut self, note: &Note) {
        if matches!(note.kind, NoteKind::TakenOver { .. }) {
            self.taken_over_at = self.taken_over_at.max(Some(note.tick));
        }
        let Some(cause) = note.player.and_then(|player| self.causes.get_mut(player.index())) else { return };
        *cause = match note.kind {
            // A kicked seat's resignation is noted as a forfeit too.
            _ if *cause == ResignCause::Kick => ResignCause::Kick,
            NoteKind::Kicked { .. } => ResignCause::Kick,
            NoteKind::Forfeited | NoteKind::BotFailed { .. } => ResignCause::Forfeit,
            NoteKind::Surrendered => ResignCause::Surrender,
            _ => *cause,
        };
    }

    /// Records the next turn.
    pub fn turn(&mut self, turn: &Turn) {
        for input in turn.inputs.iter().filter(|input| input.action == Action::Resign) {
            if let Some(resigned_at) = self.resigned_at.get_mut(input.player.index()) {
                resigned_at.get_or_insert(turn.tick);
            }
        }
    }

    /// The result of the match, if it ends here.
    pub fn end(&self, ticks: Tick, hash: StateHash, conclusion: EndStatus) -> MatchEnd {
        let decided_by = match &conclusion {
            EndStatus::Decided(outcome) => Some(self.decided_by(ticks, outcome)),
            aborted => aborted.is_by_admin().then_some(DecidedBy::Admin),
        };
        MatchEnd { ticks, hash, conclusion, decided_by, taken_over_at: self.taken_over_at }
    }

    fn decided_by(&self, ticks: Tick, outcome: &Outcome) -> DecidedBy {
        match (outcome.ending, self.deciding_resignation(ticks, outcome)) {
            (Ending::TickLimit, _) => DecidedBy::TickLimit,
            (_, Some(ResignCause::Surrender)) => DecidedBy::Surrender,
            (_, Some(ResignCause::Forfeit)) => DecidedBy::Forfeit,
            (_, Some(ResignCause::Kick)) => DecidedBy::Kick,
            (Ending::Elimination, None) => DecidedBy::Elimination,
            (Ending::Objective, None) => DecidedBy::Objective,
        }
    }

    /// The cause of the last resignation by a loser, if that decided the match: the match ended with that turn, or
    /// every loser resigned.
    fn deciding_resignation(&self, ticks: Tick, outcome: &Outcome) -> Option<ResignCause> {
        let has_lost = |seat: &usize| !outcome.winners.iter().any(|winner| winner.index() == *seat);
        let losers = || (0..MAX_PLAYERS).filter(has_lost);
        let (tick, cause) = losers().filter_map(|seat| Some((self.resigned_at[seat]?, self.causes[seat]))).max()?;
        let all_resigned =
            losers().take_while(|&seat| seat < outcome.scores.len()).all(|seat| self.resigned_at[seat].is_some());
        (tick.next() == ticks || all_resigned).then_some(cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Input, PlayerId};

    /// The result of a match of three that seat 0 wins at tick 100, after these resignations.
    fn result(ending: Ending, resignations: &[(u32, u8, &[NoteKind])]) -> String {
        let mut tracker = EndTracker::default();
        for &(tick, seat, kinds) in resignations {
            let (tick, player) = (Tick(tick), PlayerId(seat));
            for kind in kinds {
                tracker.note(&Note { tick, player: Some(player), kind: kind.clone() });
            }
            tracker.turn(&Turn { tick, inputs: vec![Input { player, action: Action::Resign }] });
        }
        let outcome = Outcome { ending, winners: vec![PlayerId(0)], scores: vec![0; 3] };
        tracker.end(Tick(100), StateHash(0), EndStatus::Decided(outcome)).to_string()
    }

    #[test]
    fn only_a_resignation_that_ends_the_match_names_its_result() {
        let (surrender, forfeit) = (&[NoteKind::Surrendered][..], &[NoteKind::Forfeited][..]);
        let kick = &[NoteKind::Kicked { reason: String::new(), banned: false }, NoteKind::Forfeited][..];
        let crash = &[NoteKind::BotFailed { reason: String::new() }][..];
        for (resignations, how) in [
            (vec![], "by elimination"),
            (vec![(40, 1, kick)], "by elimination"),
            (vec![(99, 1, surrender)], "by surrender"),
            (vec![(40, 1, surrender), (99, 2, forfeit)], "by forfeit"),
            (vec![(99, 2, crash)], "by forfeit"),
            (vec![(99, 1, kick), (99, 2, surrender)], "by an admin's kick"),
            (vec![(99, 0, surrender)], "by elimination"),
            (vec![(40, 1, kick), (90, 2, surrender)], "by surrender"),
        ] {
            assert_eq!(result(Ending::Elimination, &resignations), format!("player 0 won {how}"), "{resignations:?}");
        }
        assert_eq!(result(Ending::TickLimit, &[(99, 1, forfeit)]), "player 0 won on points");
    }

    #[test]
    fn an_aborted_match_has_a_cause_only_if_an_admin_ended_it() {
        let decided_by = |conclusion| MatchEnd::new(Tick(1), StateHash(0), conclusion).decided_by;
        assert_eq!(decided_by(EndStatus::Aborted(EndStatus::admin_reason(""))), Some(DecidedBy::Admin));
        assert_eq!(decided_by(EndStatus::Aborted("an admin ended it: rain".into())), Some(DecidedBy::Admin));
        assert_eq!(decided_by(EndStatus::Aborted("abandoned".into())), None);
    }
}
