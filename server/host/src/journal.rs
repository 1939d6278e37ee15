//! One match's files: its replay, and the marker that says it is unfinished.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use phalanx_lockstep::{MatchEnd, StateHash, Turn};
use phalanx_protocol::{MatchId, Occupant};
use phalanx_recording::{Bookmark, Header, Note, Seat, Writer};
use tracing::warn;

use crate::HostError;
use crate::folder::DataFolder;

pub(crate) struct Journal {
    replay: PathBuf,
    marker: PathBuf,
    durable: bool,
    state: State,
    /// Keeps the folder locked for as long as a worker may write.
    _folder: Arc<DataFolder>,
}

enum State {
    /// A match that never starts leaves no file.
    Planned(Box<Header>),
    Open(Writer<File>),
    /// Ended, or torn by a failed write. Nothing more is written.
    Closed,
}

impl Journal {
    pub(crate) fn plan(folder: &Arc<DataFolder>, id: &MatchId, header: Header, durable: bool) -> Self {
        Self {
            replay: folder.replay(id),
            marker: folder.marker(id),
            durable,
            state: State::Planned(Box::new(header)),
            _folder: Arc::clone(folder),
        }
    }

    /// Goes on with an unfinished journal, without the torn record that may follow the bookmark.
    pub(crate) fn reopen(
        folder: &Arc<DataFolder>,
        id: &MatchId,
        at: Bookmark,
        durable: bool,
    ) -> Result<Self, HostError> {
        let replay = folder.replay(id);
        let writer = Writer::reopen(&replay, at).map_err(HostError::file("reopen", &replay))?;
        Ok(Self { replay, marker: folder.marker(id), durable, state: State::Open(writer), _folder: Arc::clone(folder) })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.replay
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// Creates the files if they are only planned. If the journal is durable, gives a handle to sync it by.
    pub(crate) fn start(&mut self, occupants: Vec<Occupant>) -> Result<Option<File>, HostError> {
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Planned(header) => State::Open(self.create(*header, occupants)?),
            state => state,
        };
        let State::Open(writer) = &self.state else { return Ok(None) };
        self.durable.then(|| writer.get_ref().try_clone()).transpose().map_err(HostError::file("open", &self.replay))
    }

    pub(crate) fn turn(&mut self, hash: StateHash, turn: &Turn) -> Result<(), HostError> {
        self.write(|writer| writer.turn(hash, turn))
    }

    pub(crate) fn note(&mut self, note: &Note) -> Result<(), HostError> {
        self.write(|writer| writer.note(note))
    }

    pub(crate) fn end(&mut self, end: &MatchEnd) -> Result<(), HostError> {
        let durable = self.durable;
        self.write(|writer| {
            writer.end(end).and_then(|()| if durable { writer.get_ref().sync_data() } else { Ok(()) })
        })?;
        self.state = State::Closed;
        remove_marker(&self.marker);
        Ok(())
    }

    fn create(&self, mut header: Header, occupants: Vec<Occupant>) -> Result<Writer<File>, HostError> {
        header.started_unix_s = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        header.seats =
            occupants.into_iter().map(|Occupant { name, token_digest }| Seat { name, token_digest }).collect();
        let writer = Writer::create(&self.replay, &header).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => HostError::ReplayExists(self.replay.clone()),
            _ => HostError::file("write", &self.replay)(error),
        })?;
        File::create(&self.marker).map_err(HostError::file("write", &self.marker))?;
        Ok(writer)
    }

    fn write(&mut self, write: impl FnOnce(&mut Writer<File>) -> io::Result<()>) -> Result<(), HostError> {
        let State::Open(writer) = &mut self.state else { return Ok(()) };
        write(writer).map_err(|error| {
            self.state = State::Closed;
            HostError::file("write", &self.replay)(error)
        })
    }
}

/// A marker that stays does no harm: the next host finds the end record, and tries again.
pub(crate) fn remove_marker(marker: &Path) {
    if let Err(error) = fs::remove_file(marker) {
        warn!("cannot remove {}: {error}", marker.display());
    }
}
