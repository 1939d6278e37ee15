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
use phalanx_recording::{Header, ReplayPosition, Seat, Signer, Upgrade, Writer};

use crate::HostError;
use crate::matches::takeover::ReplayPrefix;
use crate::storage::access::AccessFile;
use crate::storage::disk::sync_parent_folder;
use crate::storage::folder::DataFolder;
use crate::storage::journal_file::JournalFile;

/// How many of a lobby's last chat messages and announcements are kept for the replay.
const MAX_LOBBY_MESSAGES: usize = 256;
/// While the disk is full, notes are dropped once this many bytes wait to be written.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

/// The buffered writer of one match's replay.
pub(crate) struct Journal {
    file: Option<Arc<JournalFile>>,
    /// The data folder, which this keeps locked for as long as a worker may write.
    folder: Arc<DataFolder>,
    id: MatchId,
    path: PathBuf,
    state: JournalState,
    /// The data for the access file and the manifest file, until they have been written. They precede the first record.
    pending_start: Option<Box<(Header, MatchManifest, SpectatorKey)>>,
    /// The records that a planned journal will start with, if its match takes over from another.
    prefix: Option<ReplayPrefix>,
    /// The manifest of a takeover that has started, while the file is still the lobby's with its prefix.
    /// Until the file is replaced, a crash brings the lobby back.
    pending_manifest: Option<Box<(MatchSetup, MatchManifest)>>,
    /// Whether the next flush has to sync too.
    must_sync: bool,
}

#[allow(clippy::large_enum_variant, reason = "a match has one, which is open nearly all the time")]
enum JournalState {
    /// It has no file yet, since a match that never starts leaves no replay. The lobby's chat waits for the start.
    Planned(Box<Header>, Signer, SpectatorKey, Vec<Note>),
    Open(Writer<Vec<u8>>),
    /// It takes no more records. These bytes are still to be written.
    Closed(Vec<u8>),
}

impl Journal {
    /// Creates the journal of a new match. It gets its file only after [`start`](Self::start).
    pub(crate) fn plan(
        folder: &Arc<DataFolder>,
        id: &MatchId,
        mut header: Header,
        signer: &Signer,
        spectator_key: SpectatorKey,
        prefix: Option<ReplayPrefix>,
    ) -> Self {
        header.match_id = id.to_string();
        header.host_key = signer.public_key();
        Self {
            state: JournalState::Planned(Box::new(header), signer.clone(), spectator_key, Vec::new()),
            prefix,
            ..Self::closed(folder, id)
        }
    }

    /// Continues an unfinished journal at a position, and drops the torn record that may follow it.
    pub(crate) fn reopen(
        folder: &Arc<DataFolder>,
        id: &MatchId,
        file: File,
        at: ReplayPosition,
        signer: &Signer,
    ) -> Result<Self, HostError> {
        let path = folder.replay(id);
        let writer = Writer::resume(Vec::new(), at).signed_by(signer.clone());
        let state = JournalState::Open(writer.map_err(HostError::file("resume", &path))?);
        let file = JournalFile::reopen(folder, &path, file, at.offset_bytes())?;
        Ok(Self { state, file: Some(file), ..Self::closed(folder, id) })
    }

    /// Creates a journal that takes no records, for a match that has ended.
    pub(crate) fn closed(folder: &Arc<DataFolder>, id: &MatchId) -> Self {
        Self {
            folder: Arc::clone(folder),
            id: id.clone(),
            path: folder.replay(id),
            state: JournalState::Closed(Vec::new()),
            file: None,
            pending_start: None,
            prefix: None,
            pending_manifest: None,
            must_sync: false,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, JournalState::Open(_))
    }

    pub(crate) fn is_planned(&self) -> bool {
        matches!(self.state, JournalState::Planned(..))
    }

    /// The file, for syncing in the background.
    pub(crate) fn file(&self) -> Option<Arc<JournalFile>> {
        self.file.clone()
    }

    /// Opens a planned journal with its header, any replay prefix and the lobby's chat. Otherwise it does nothing.
    pub(crate) fn start(&mut self, manifest: MatchManifest) -> Result<(), HostError> {
        let JournalState::Planned(header, signer, spectator_key, lobby_chat) = &mut self.state else { return Ok(()) };
        let seat = |(player, assignment): (usize, &SeatAssignment)| {
            // A player who comes later is named by a note.
            let name = if assignment.shown_name().is_empty() {
                format!("player {player}")
            } else {
                assignment.shown_name().to_owned()
            };
            let mut seat = Seat::new(name, matches!(assignment.owner, SeatOwner::Bot(_)));
            seat.is_reserved = assignment.is_reserved;
            seat.has_fixed_name = assignment.label.is_name_fixed;
            seat.entrant.clone_from(&assignment.label.entrant);
            seat.key = assignment.key;
            seat.colour = assignment.label.colour;
            seat
        };
        let mut header = (**header).clone();
        header.started_unix_s = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        header.seats = manifest.seats.iter().enumerate().map(seat).collect();
        header.settings = manifest.settings.clone();
        header.has_password = manifest.password.is_some();
        let lobby_chat = std::mem::take(lobby_chat);
        let spectator_key = *spectator_key;
        let writer = Writer::new(Vec::new(), &header).and_then(|writer| writer.signed_by(signer.clone()));
        self.state = JournalState::Open(writer.map_err(HostError::file("write", &self.path))?);
        if let Some(prefix) = self.prefix.take() {
            self.append(|writer| copy_prefix(&prefix, writer))?;
            self.pending_manifest = Some(Box::new((header.setup.clone(), manifest.clone())));
        }
        self.pending_start = Some(Box::new((header, manifest, spectator_key)));
        self.must_sync = true;
        for note in &lobby_chat {
            self.append(|writer| writer.note(note))?;
        }
        Ok(())
    }

    /// Appends an upgrade. The next flush syncs it, which comes before any client hears that the match goes on.
    pub(crate) fn upgrade(&mut self, upgrade: &Upgrade) -> Result<(), HostError> {
        self.must_sync = true;
        self.append(|writer| writer.upgrade(upgrade))
    }

    fn note(&mut self, note: &Note) -> Result<(), HostError> {
        match &mut self.state {
            JournalState::Planned(.., lobby_chat)
                if matches!(note.kind, NoteKind::Chat { .. } | NoteKind::Announced { .. }) =>
            {
                lobby_chat.drain(..lobby_chat.len().saturating_sub(MAX_LOBBY_MESSAGES - 1));
                lobby_chat.push(note.clone());
                Ok(())
            }

            JournalState::Open(writer)
                if writer.get_ref().len() > MAX_UNWRITTEN_BYTES && !affects_result(&note.kind) =>
            {
                Ok(())
            }
            _ => self.append(|writer| writer.note(note)),
        }
    }

    /// Closes the journal, and discards whatever has not been written.
    pub(crate) fn abandon(&mut self) {
        *self = Self::closed(&self.folder, &self.id);
    }

    /// Hands every record so far to the system. The first and the last are synced too, and so is all that a failed
    /// sync left in doubt.
    pub(crate) fn flush(&mut self) -> Result<(), HostError> {
        self.create_files()?;
        let Some(file) = &self.file else { return Ok(()) };
        let unwritten = match &mut self.state {
            JournalState::Planned(..) => return Ok(()),
            JournalState::Open(writer) => writer.get_mut(),
            JournalState::Closed(bytes) => bytes,
        };
        file.append(unwritten)?;
        unwritten.shrink_to(4096);
        if self.must_sync {
            file.sync()?;
        }
        self.must_sync = false;
        if matches!(self.state, JournalState::Closed(_)) {
            file.complete()?;
        }
        if let Some((setup, manifest)) = self.pending_manifest.as_deref() {
            self.folder.write_manifest(&self.id, setup, manifest, None)?;
            self.pending_manifest = None;
        }
        Ok(())
    }

    /// Creates the journal's file, and writes the access file and the manifest, unless that has been done.
    fn create_files(&mut self) -> Result<(), HostError> {
        let Some((header, manifest, spectator_key)) = self.pending_start.as_deref() else { return Ok(()) };
        if self.file.is_none() {
            self.file = Some(JournalFile::create(&self.folder, &self.path)?);
        }
        sync_parent_folder(&*self.folder.disk, &self.path).map_err(HostError::file("sync", &self.path))?;
        self.folder.write_restorable(&self.folder.access(&self.id), AccessFile::encode(manifest, *spectator_key))?;
        if self.pending_manifest.is_none() {
            self.folder.write_manifest(&self.id, &header.setup, manifest, None)?;
        }
        self.pending_start = None;
        Ok(())
    }

    fn append(&mut self, write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>) -> Result<(), HostError> {
        let JournalState::Open(writer) = &mut self.state else { return Ok(()) };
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
        let JournalState::Open(writer) = &mut self.state else { return Ok(MatchEnd::new(ticks, hash, status)) };
        let end = writer.conclude(ticks, hash, status).map_err(HostError::file("write", &self.path))?;
        self.state = JournalState::Closed(std::mem::take(writer.get_mut()));
        self.must_sync = true;
        Ok(end)
    }
}

/// Whether a result may rest on the note. A seat has few of these.
fn affects_result(kind: &NoteKind) -> bool {
    matches!(
        kind,
        NoteKind::Identified { .. }
            | NoteKind::VoteEnded { passed: true, .. }
            | NoteKind::Surrendered
            | NoteKind::Forfeited
            | NoteKind::BotFailed { .. }
            | NoteKind::Kicked { .. }
    )
}

fn copy_prefix(prefix: &ReplayPrefix, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
    for record in prefix.records().map_err(io::Error::other)? {
        writer.copy(&record.map_err(io::Error::other)?)?;
    }
    Ok(())
}
