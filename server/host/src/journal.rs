//! One match's replay, as it is being written.
//!
//! Records go into a buffer, and [`Journal::flush`] moves that to the file. So a write that fails, even halfway, loses
//! nothing and can be tried again.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use phalanx_lockstep::{Incident, MatchEnd, Note, StateHash, Turn};
use phalanx_protocol::{Charter, Holder, MatchId, Occupant};
use phalanx_recording::{Bookmark, Header, Seat, Snapshot, Writer};
use tracing::warn;

use crate::HostError;
use crate::disk::sync_name;
use crate::folder::DataFolder;

const MAX_LOBBY_LINES: usize = 256;
/// While the disk is full, notes beyond this much are left out.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

pub(crate) struct Journal {
    /// It stays locked for as long as a worker may write.
    folder: Arc<DataFolder>,
    id: MatchId,
    path: PathBuf,
    state: State,
    file: Option<Arc<File>>,
    /// What is to be written before the first record.
    opening: Option<Box<(Header, Charter)>>,
    must_sync: bool,
}

enum State {
    /// A match that never starts leaves no replay. Its chat waits for the start.
    Planned(Box<Header>, Vec<Note>),
    Open(Writer<Vec<u8>>),
    /// It takes no more records. These bytes are still to be written.
    Closed(Vec<u8>),
}

impl Journal {
    pub(crate) fn plan(folder: &Arc<DataFolder>, id: &MatchId, header: Header) -> Self {
        Self { state: State::Planned(Box::new(header), Vec::new()), ..Self::closed(folder, id) }
    }

    /// Goes on with an unfinished journal, without the torn record that may follow the bookmark.
    pub(crate) fn reopen(folder: &Arc<DataFolder>, id: &MatchId, at: Bookmark) -> Result<Self, HostError> {
        let path = folder.replay(id);
        let file = File::options().append(true).open(&path);
        let cut = || File::options().write(true).open(&path)?.set_len(at.offset_bytes());
        let file = cut().and(file).map_err(HostError::file("reopen", &path))?;
        let state = State::Open(Writer::resume(Vec::new(), at));
        Ok(Self { state, file: Some(Arc::new(file)), must_sync: true, ..Self::closed(folder, id) })
    }

    /// That of a match which has ended.
    pub(crate) fn closed(folder: &Arc<DataFolder>, id: &MatchId) -> Self {
        let (path, state) = (folder.replay(id), State::Closed(Vec::new()));
        Self { folder: Arc::clone(folder), id: id.clone(), path, state, file: None, opening: None, must_sync: false }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// A handle to sync it by.
    pub(crate) fn file(&self) -> Option<Arc<File>> {
        self.file.clone()
    }

    /// Does nothing unless it is only planned.
    pub(crate) fn start(&mut self, charter: Charter) -> Result<(), HostError> {
        let State::Planned(header, lines) = &mut self.state else { return Ok(()) };
        let seat = |who: &Occupant| Seat { name: who.name.clone(), bot: matches!(who.holder, Holder::Bot(_)) };
        let header = Header {
            started_unix_s: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            seats: charter.seats.iter().map(seat).collect(),
            settings: charter.settings.clone(),
            ..(**header).clone()
        };
        let lines = std::mem::take(lines);
        self.state = State::Open(Writer::new(Vec::new(), &header).map_err(HostError::file("write", &self.path))?);
        (self.opening, self.must_sync) = (Some(Box::new((header, charter))), true);
        lines.into_iter().try_for_each(|note| self.note(note))
    }

    pub(crate) fn turn(&mut self, hash: StateHash, turn: &Turn) -> Result<(), HostError> {
        self.append(|writer| writer.turn(hash, turn))
    }

    /// A snapshot only saves time, so one that is too large is left out.
    pub(crate) fn snapshot(&mut self, snapshot: &Snapshot) {
        self.append(|writer| writer.snapshot(snapshot)).unwrap_or_else(|error| warn!("{error}"));
    }

    pub(crate) fn note(&mut self, note: Note) -> Result<(), HostError> {
        match &mut self.state {
            State::Planned(_, lines) if matches!(note.incident, Incident::Chat { .. }) => {
                lines.drain(..lines.len().saturating_sub(MAX_LOBBY_LINES - 1));
                lines.push(note);
                Ok(())
            }
            State::Open(writer) if writer.get_ref().len() > MAX_UNWRITTEN_BYTES => Ok(()),
            _ => self.append(|writer| writer.note(&note)),
        }
    }

    pub(crate) fn end(&mut self, end: &MatchEnd) -> Result<(), HostError> {
        self.append(|writer| writer.end(end))?;
        if let State::Open(writer) = &mut self.state {
            (self.state, self.must_sync) = (State::Closed(std::mem::take(writer.get_mut())), true);
        }
        Ok(())
    }

    /// Writes nothing more, not even what is waiting.
    pub(crate) fn abandon(&mut self) {
        *self = Self::closed(&self.folder, &self.id);
    }

    /// Hands every record so far to the system. The first and the last are synced too.
    pub(crate) fn flush(&mut self) -> Result<(), HostError> {
        self.create()?;
        let (Some(file), disk) = (&self.file, &self.folder.disk) else { return Ok(()) };
        let unwritten = match &mut self.state {
            State::Planned(..) => return Ok(()),
            State::Open(writer) => writer.get_mut(),
            State::Closed(bytes) => bytes,
        };
        while !unwritten.is_empty() {
            match disk.append(&self.path, file, unwritten) {
                Ok(0) => return Err(HostError::file("write", &self.path)(io::Error::from(ErrorKind::WriteZero))),
                Ok(written) => drop(unwritten.drain(..written)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(HostError::file("write", &self.path)(error)),
            }
        }
        unwritten.shrink_to(4096);
        if self.must_sync {
            disk.sync(&self.path, file).map_err(HostError::file("sync", &self.path))?;
        }
        self.must_sync = false;
        Ok(())
    }

    fn create(&mut self) -> Result<(), HostError> {
        let Some((header, charter)) = self.opening.as_deref() else { return Ok(()) };
        if self.file.is_none() {
            let file = File::create_new(&self.path).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => HostError::ReplayExists(self.path.clone()),
                _ => HostError::file("write", &self.path)(error),
            })?;
            self.file = Some(Arc::new(file));
        }
        sync_name(&*self.folder.disk, &self.path).map_err(HostError::file("sync", &self.path))?;
        self.folder.write_charter(&self.id, &header.setup, charter)?;
        self.opening = None;
        Ok(())
    }

    fn append(&mut self, write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>) -> Result<(), HostError> {
        let State::Open(writer) = &mut self.state else { return Ok(()) };
        write(writer).map_err(HostError::file("write", &self.path))
    }
}
