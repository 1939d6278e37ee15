//! The summary of a match that can be read from its replay without simulating.

use std::io::BufRead;

use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::distinct_names;
use phalanx_lockstep::{Note, NoteKind, PlayerId, PlayerInfo};

use crate::{Index, ReadError, Record};

/// The most notes that are kept. A host writes a few a minute.
const MAX_NOTES: usize = 100_000;

/// A replay's index, players and notes.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReplayOverview {
    /// Its header, its length and its end.
    pub index: Index,
    /// The players' names, by seat. A duplicate of an earlier seat's name gets a number.
    pub names: Vec<String>,
    /// The first 100,000 notes, without the `StillPaused` ones, which only track the length of a pause.
    pub notes: Vec<Note>,
    /// How many of the last notes follow the last signature of a host's replay. Anyone may have added them.
    pub unsigned_notes: usize,
}

impl ReplayOverview {
    /// Reads a replay as far as it is intact. Only a bad header is an error.
    pub fn read(source: impl BufRead) -> Result<Self, ReadError> {
        let mut notes = Vec::new();
        let mut offsets = Vec::new();
        let index = Index::build_with_offsets(source, |record, offset| match record {
            Record::Note(Note { kind: NoteKind::StillPaused { .. }, .. }) => {}
            Record::Note(note) if notes.len() < MAX_NOTES => {
                notes.push(note.clone());
                offsets.push(offset);
            }
            _ => {}
        })?;
        // Without any signature, the notes are no less trustworthy than the header.
        let is_unsigned = |offset: &&u64| index.signed_to().is_some() && **offset >= index.signed_bytes;
        let unsigned_notes = offsets.iter().filter(is_unsigned).count();
        let mut names: Vec<String> = index.header().seats.iter().map(|seat| seat.name.clone()).collect();
        for note in &notes[..notes.len() - unsigned_notes] {
            let seat = note.player.and_then(|player| names.get_mut(player.index()));
            if let (Some(seat), NoteKind::Joined { name }) = (seat, &note.kind) {
                seat.clone_from(name);
            }
        }
        Ok(Self { index, names: distinct_names(&names, MAX_NAME_CHARS), notes, unsigned_notes })
    }

    /// The players, by seat.
    pub fn players(&self) -> Vec<PlayerInfo> {
        let header = self.index.header();
        let late_key = |seat: usize| {
            let signed = self.notes[..self.notes.len() - self.unsigned_notes].iter();
            signed.filter(|note| note.player.is_some_and(|player| player.index() == seat)).find_map(|note| {
                match note.kind {
                    NoteKind::Identified { key } => Some(key),
                    _ => None,
                }
            })
        };
        let info = |seat: usize| PlayerInfo {
            player: PlayerId(seat as u8),
            name: self.names[seat].clone(),
            team: header.setup.teams[seat],
            bot: header.seats[seat].bot,
            entrant: header.seats[seat].entrant.clone(),
            key: header.seats[seat].key.or_else(|| late_key(seat)),
        };
        (0..header.seats.len()).map(info).collect()
    }

    /// The name of the match that this one took over from, if it did. It is empty for an offline match.
    pub fn taken_over_from(&self) -> Option<&str> {
        self.notes.iter().rev().find_map(|note| match &note.kind {
            NoteKind::TakenOver { from_match, .. } => Some(from_match.as_str()),
            _ => None,
        })
    }
}
