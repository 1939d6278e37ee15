//! One match's replay, as it is being written.
//!
//! Records go into a buffer, and [`Journal::flush`] moves that to the file. So a write that fails, even halfway, loses
//! nothing and can be tried again.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use phalanx_lockstep::{Compressed, EndStatus, MatchEnd, MatchSetup, Note, NoteKind, StateHash, Tick, Turn};
use phalanx_match::Recorder;
use phalanx_protocol::{MatchId, MatchManifest, SeatAssignment, SeatOwner, SpectatorKey};
use phalanx_recording::{Header, Record, ReplayPosition, Seat, Signer, Writer};

use crate::HostError;
use crate::matches::takeover::ReplayPrefix;
use crate::storage::access::Access;
use crate::storage::disk::sync_name;
use crate::storage::folder::DataFolder;
use crate::storage::journal_file::JournalFile;

const MAX_LOBBY_LINES: usize = 256;
/// While the disk is full, notes beyond this much are left out.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

pub(crate) struct Journal {
    file: Option<Arc<JournalFile>>,
    /// It stays locked for as long as a worker may write.
    folder: Arc<DataFolder>,
    id: MatchId,
    path: PathBuf,
    state: State,
    /// What is to be written before the first record.
    opening: Option<Box<(Header, MatchManifest, SpectatorKey)>>,
    /// What a planned one will start with, if its match takes over from another.
    past: Option<ReplayPrefix>,
    /// The manifest, while the one on disk is still the lobby's with its past. A crash until then brings the lobby back.
    takeover: Option<Box<(MatchSetup, MatchManifest)>>,
    must_sync: bool,
}

#[allow(clippy::large_enum_variant, reason = "a match has one, which is open nearly all the time")]
enum State {
    /// A match that never starts leaves no replay. Its chat waits for the start.
    Planned(Box<Header>, Signer, SpectatorKey, Vec<Note>),
    Open(Writer<Vec<u8>>),
    /// It takes no more records. These bytes are still to be written.
    Closed(Vec<u8>),
}

impl Journal {
    pub(crate) fn plan(
        folder: &Arc<DataFolder>,
        id: &MatchId,
        setup: &MatchSetup,
        signer: &Signer,
        spectator_key: SpectatorKey,
        past: Option<ReplayPrefix>,
    ) -> Self {
        let mut header = Header::new(setup.clone());
        (header.match_id, header.host_key) = (id.to_string(), signer.public_key());
        Self {
            state: State::Planned(Box::new(header), signer.clone(), spectator_key, Vec::new()),
            past,
            ..Self::closed(folder, id)
        }
    }

    /// Goes on with an unfinished journal, without the torn record that may follow the bookmark.
    pub(crate) fn reopen(
        folder: &Arc<DataFolder>,
        id: &MatchId,
        file: File,
        at: ReplayPosition,
        signer: &Signer,
    ) -> Result<Self, HostError> {
        let path = folder.replay(id);
        let writer = Writer::resume(Vec::new(), at).signed_by(signer.clone());
        let state = State::Open(writer.map_err(HostError::file("resume", &path))?);
        let file = JournalFile::reopen(folder, &path, file, at.offset_bytes())?;
        Ok(Self { state, file: Some(file), ..Self::closed(folder, id) })
    }

    /// That of a match which has ended.
    pub(crate) fn closed(folder: &Arc<DataFolder>, id: &MatchId) -> Self {
        let (path, state) = (folder.replay(id), State::Closed(Vec::new()));
        Self {
            folder: Arc::clone(folder),
            id: id.clone(),
            path,
            state,
            file: None,
            opening: None,
            past: None,
            takeover: None,
            must_sync: false,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    pub(crate) fn is_planned(&self) -> bool {
        matches!(self.state, State::Planned(..))
    }

    /// A handle to sync it by.
    pub(crate) fn file(&self) -> Option<Arc<JournalFile>> {
        self.file.clone()
    }

    /// Does nothing unless it is only planned.
    pub(crate) fn start(&mut self, manifest: MatchManifest) -> Result<(), HostError> {
        let State::Planned(header, signer, spectator_key, lines) = &mut self.state else { return Ok(()) };
        let seat = |(player, who): (usize, &SeatAssignment)| {
            // A player who comes later is named by a note.
            let name =
                if who.shown_name().is_empty() { format!("player {player}") } else { who.shown_name().to_owned() };
            let mut seat = Seat::new(name, matches!(who.owner, SeatOwner::Bot(_)));
            seat.is_reserved = who.is_reserved;
            seat.has_fixed_name = who.label.is_name_fixed;
            seat.entrant.clone_from(&who.label.entrant);
            seat
        };
        let mut header = (**header).clone();
        header.started_unix_s = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        header.seats = manifest.seats.iter().enumerate().map(seat).collect();
        header.settings = manifest.settings.clone();
        header.has_password = manifest.password.is_some();
        let (lines, spectator_key) = (std::mem::take(lines), *spectator_key);
        let writer = Writer::new(Vec::new(), &header).and_then(|writer| writer.signed_by(signer.clone()));
        self.state = State::Open(writer.map_err(HostError::file("write", &self.path))?);
        if let Some(past) = self.past.take() {
            self.append(|writer| copy(&past, writer))?;
            self.takeover = Some(Box::new((header.setup.clone(), manifest.clone())));
        }
        (self.opening, self.must_sync) = (Some(Box::new((header, manifest, spectator_key))), true);
        lines.iter().try_for_each(|note| self.append(|writer| writer.note(note)))
    }

    fn note(&mut self, note: &Note) -> Result<(), HostError> {
        match &mut self.state {
            State::Planned(.., lines) if matches!(note.kind, NoteKind::Chat { .. } | NoteKind::Announced { .. }) => {
                lines.drain(..lines.len().saturating_sub(MAX_LOBBY_LINES - 1));
                lines.push(note.clone());
                Ok(())
            }

            State::Open(writer)
                if writer.get_ref().len() > MAX_UNWRITTEN_BYTES && !explains_resignation(&note.kind) =>
            {
                Ok(())
            }
            _ => self.append(|writer| writer.note(note)),
        }
    }

    /// Writes nothing more, not even what is waiting.
    pub(crate) fn abandon(&mut self) {
        *self = Self::closed(&self.folder, &self.id);
    }

    /// Hands every record so far to the system. The first and the last are synced too, and so is all that a failed
    /// sync left in doubt.
    pub(crate) fn flush(&mut self) -> Result<(), HostError> {
        self.create()?;
        let Some(file) = &self.file else { return Ok(()) };
        let unwritten = match &mut self.state {
            State::Planned(..) => return Ok(()),
            State::Open(writer) => writer.get_mut(),
            State::Closed(bytes) => bytes,
        };
        file.append(unwritten)?;
        unwritten.shrink_to(4096);
        if self.must_sync {
            file.sync()?;
        }
        self.must_sync = false;
        if matches!(self.state, State::Closed(_)) {
            file.complete()?;
        }
        if let Some((setup, manifest)) = self.takeover.as_deref() {
            self.folder.write_manifest(&self.id, setup, manifest, None)?;
            self.takeover = None;
        }
        Ok(())
    }

    fn create(&mut self) -> Result<(), HostError> {
        let Some((header, manifest, spectator_key)) = self.opening.as_deref() else { return Ok(()) };
        if self.file.is_none() {
            self.file = Some(JournalFile::create(&self.folder, &self.path)?);
        }
        sync_name(&*self.folder.disk, &self.path).map_err(HostError::file("sync", &self.path))?;
        self.folder.write_restorable(&self.folder.access(&self.id), Access::encode(manifest, *spectator_key))?;
        if self.takeover.is_none() {
            self.folder.write_manifest(&self.id, &header.setup, manifest, None)?;
        }
        self.opening = None;
        Ok(())
    }

    fn append(&mut self, write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>) -> Result<(), HostError> {
        let State::Open(writer) = &mut self.state else { return Ok(()) };
        write(writer).map_err(HostError::file("write", &self.path))
    }
}

impl Recorder for Journal {
    type Error = HostError;

    fn record_turn(&mut self, hash: StateHash, turn: &Turn) -> Result<(), HostError> {
        self.append(|writer| writer.turn(hash, turn))
    }

    fn record_note(&mut self, note: &Note) -> Result<(), HostError> {
        self.note(note)
    }

    fn record_snapshot(&mut self, tick: Tick, state: Compressed, session_state: Vec<u8>) -> Result<(), HostError> {
        self.append(|writer| writer.record_snapshot(tick, state, session_state))
    }

    fn record_end(&mut self, ticks: Tick, hash: StateHash, status: EndStatus) -> Result<MatchEnd, HostError> {
        let State::Open(writer) = &mut self.state else { return Ok(MatchEnd::new(ticks, hash, status)) };
        let end = writer.conclude(ticks, hash, status).map_err(HostError::file("write", &self.path))?;
        self.state = State::Closed(std::mem::take(writer.get_mut()));
        self.must_sync = true;
        Ok(end)
    }
}

/// Whether a result may rest on the note. A seat has few of these.
fn explains_resignation(kind: &NoteKind) -> bool {
    matches!(kind, NoteKind::Surrendered | NoteKind::Forfeited | NoteKind::BotFailed { .. } | NoteKind::Kicked { .. })
}

fn copy(past: &ReplayPrefix, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
    past.records().map_err(io::Error::other)?.try_for_each(|record| match record.map_err(io::Error::other)? {
        Record::Turn { hash, turn } => writer.turn(hash, &turn),
        Record::Note(note) => writer.note(&note),
        Record::Snapshot(snapshot) => writer.snapshot(&snapshot),
        _ => Ok(()),
    })
}
