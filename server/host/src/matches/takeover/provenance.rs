//! The notes that record which match, host and players the turns of a takeover come from.
//!
//! The new host signs these notes, so they name no other host whose signature it has not checked itself.

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Note, NoteKind, Tick};
use phalanx_protocol::Fingerprint;
use phalanx_protocol::limits::MAX_NAME_CHARS;
use phalanx_recording::{Index, Record};

use super::TakeoverFault;

/// The most takeovers that one replay may go back through.
pub(super) const MAX_TAKEOVERS: usize = 1000;
const MAX_MATCH_NAME_CHARS: usize = 64;

/// The origin of a replay's turns, collected from its notes.
#[derive(Clone, Default)]
pub(super) struct Provenance {
    /// How many turns have been read.
    turns: u32,
    /// The notes on the takeovers that the replay itself goes back through.
    takeovers: Vec<Note>,
    /// The players who joined after the start, by seat: after how many turns, and under which name.
    late_joiners: Vec<Option<(u32, String)>>,
}

impl Provenance {
    pub(super) fn read(&mut self, record: &Record) {
        self.turns += u32::from(matches!(record, Record::Turn { .. }));
        let Record::Note(note) = record else { return };
        match (&note.kind, note.player) {
            (NoteKind::TakenOver { from_match, from_players, .. }, _)
                if self.turns == 0 && self.takeovers.len() < MAX_TAKEOVERS =>
            {
                // The signatures of that earlier host are not in this replay.
                let kind = taken_over(from_match, None, from_players.iter());
                self.takeovers.push(Note { tick: note.tick, player: None, kind });
            }
            (NoteKind::Joined { name }, Some(player)) => {
                self.late_joiners.resize(self.late_joiners.len().max(player.index() + 1), None);
                self.late_joiners[player.index()].get_or_insert_with(|| (self.turns, sanitize(name, MAX_NAME_CHARS)));
            }
            _ => {}
        }
    }

    /// The notes that account for every turn before the tick. The last is of that tick.
    pub(super) fn notes(self, index: &Index, tick: Tick) -> Result<Vec<Note>, TakeoverFault> {
        if self.takeovers.len() >= MAX_TAKEOVERS {
            return Err(TakeoverFault::TooManyTakeovers);
        }
        let (mut notes, later): (Vec<_>, Vec<_>) = self.takeovers.into_iter().partition(|note| note.tick < tick);
        // Where the replay's own match had not started yet, the last turns are those that it had taken over itself.
        let kind = later.into_iter().next().map(|note| note.kind).unwrap_or_else(|| {
            let header = index.header();
            let host = header.signer().filter(|_| index.signed_to() >= Some(tick)).map(Fingerprint);
            // Whoever came later played none of these turns, and may be named where no signature reaches.
            let late = |seat: usize| self.late_joiners.get(seat)?.as_ref().filter(|(turns, _)| *turns < tick.0);
            let names = header.seats.iter().enumerate().map(|(at, seat)| late(at).map_or(&seat.name, |(_, name)| name));
            taken_over(&header.match_id, host, names)
        });
        notes.push(Note { tick, player: None, kind });
        Ok(notes)
    }
}

/// Builds a `TakenOver` note. The texts are sanitized, since they are untrusted and go into our journal and our log.
fn taken_over<'a>(match_id: &str, host: Option<Fingerprint>, names: impl Iterator<Item = &'a String>) -> NoteKind {
    NoteKind::TakenOver {
        from_match: sanitize(match_id, MAX_MATCH_NAME_CHARS),
        from_host: host.map(|host| host.to_string()),
        from_players: names.take(MAX_PLAYERS).map(|name| sanitize(name, MAX_NAME_CHARS)).collect(),
    }
}
