//! Appending to a replay.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

use phalanx_lockstep::codec::{self, Encode};
use phalanx_lockstep::{Compressed, EndStatus, MatchEnd, Note, StateHash, Tick, Turn};
use phalanx_match::Recorder;

use crate::frame::{MAGIC, RecordKind, ReplayPosition};
use crate::patch::PatchBase;
use crate::stored_header::stored_header;
use crate::{FORMAT_VERSION, Header, MAX_UPGRADES, Record, Signer, Snapshot, Upgrade};

/// Append-only replay writer. It does not buffer: each record is one write, done when its method returns.
///
/// After an error the last record may be torn. Continue only through [`Writer::reopen`].
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    position: ReplayPosition,
    base: PatchBase,
    signer: Option<Signer>,
}

impl Writer<File> {
    /// Starts a replay in a new file. It fails with [`ErrorKind::AlreadyExists`] rather than overwrite one.
    pub fn create(path: &Path, header: &Header) -> io::Result<Self> {
        let file = File::create_new(path)?;
        let writer = Self::new(file, header);
        if writer.is_err() {
            // A file without a whole header is no replay, and would keep the name taken.
            let _ = std::fs::remove_file(path);
        }
        writer
    }

    /// Continues an unfinished replay from a reader's [position](crate::Reader::position), truncating the file there.
    pub fn reopen(path: &Path, position: ReplayPosition) -> io::Result<Self> {
        let mut file = File::options().write(true).open(path)?;
        file.set_len(position.offset_bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self::resume(file, position))
    }
}

impl<W: Write> Recorder for Writer<W> {
    type Error = io::Error;

    fn record_turn(&mut self, hash: StateHash, turn: &Turn) -> io::Result<()> {
        self.turn(hash, turn)
    }

    fn record_note(&mut self, note: &Note) -> io::Result<()> {
        self.note(note)
    }

    fn record_snapshot(&mut self, tick: Tick, state: Compressed, session_state: Vec<u8>) -> io::Result<()> {
        self.snapshot(&Snapshot { tick, state, session_state })
    }

    fn record_end(&mut self, ticks: Tick, hash: StateHash, status: EndStatus) -> io::Result<MatchEnd> {
        self.conclude(ticks, hash, status)
    }
}

impl<W: Write> Writer<W> {
    /// Starts a replay by writing its header. If that names a host, call [`signed_by`](Self::signed_by) next.
    pub fn new(mut sink: W, header: &Header) -> io::Result<Self> {
        sink.write_all(&MAGIC)?;
        let mut writer = Self::resume(sink, ReplayPosition::start());
        writer.append(RecordKind::HEADER, &stored_header(header))?;
        writer.position.signer = header.signer();
        Ok(writer)
    }

    /// Continues from a reader's [position](crate::Reader::position). `sink` gets the records that follow it.
    pub fn resume(sink: W, position: ReplayPosition) -> Self {
        Self { sink, position, base: PatchBase::default(), signer: None }
    }

    /// Signs every snapshot, every upgrade and the end from here on. It fails unless the header names this key.
    pub fn signed_by(self, signer: Signer) -> io::Result<Self> {
        if self.position.signer != Some(signer.public_key()) {
            return Err(io::Error::new(ErrorKind::InvalidInput, "the replay's header does not name the signer's key"));
        }
        Ok(Self { signer: Some(signer), ..self })
    }

    /// Appends the next turn, with the hash of the state that it is about to be applied to.
    pub fn turn(&mut self, hash: StateHash, turn: &Turn) -> io::Result<()> {
        self.check_tick(turn.tick, "turn")?;
        self.append(RecordKind::TURN, &(hash.0.to_le_bytes(), &turn.inputs))?;
        self.position.tick = turn.tick.next();
        self.position.end_tracker.turn(turn);
        Ok(())
    }

    /// Appends a note.
    pub fn note(&mut self, note: &Note) -> io::Result<()> {
        self.append(RecordKind::NOTE, note)?;
        self.position.end_tracker.note(note);
        Ok(())
    }

    /// Appends a snapshot of the state that the next turn will be applied to.
    pub fn snapshot(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        self.check_tick(snapshot.tick, "snapshot")?;
        let patch = self.base.patch_to(&snapshot.state);
        match &patch {
            Some(patch) => self.append(RecordKind::PATCH, &(snapshot.tick, patch, &snapshot.session_state))?,
            None => self.append(RecordKind::SNAPSHOT, snapshot)?,
        }
        self.base.set(&snapshot.state, patch.is_some());
        Ok(())
    }

    /// Appends a change of the simulation's version. From there on the replay has the current format, whatever its header's.
    pub fn upgrade(&mut self, upgrade: &Upgrade) -> io::Result<()> {
        self.check_tick(upgrade.snapshot.tick, "upgrade")?;
        if self.position.upgrades >= MAX_UPGRADES {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                format!("a match has at most {MAX_UPGRADES} upgrades"),
            ));
        }
        self.append(RecordKind::UPGRADE, &(FORMAT_VERSION, upgrade))?;
        self.position.upgrades += 1;
        self.base = PatchBase::default();
        Ok(())
    }

    /// Appends a record that was read from another replay.
    pub fn copy(&mut self, record: &Record) -> io::Result<()> {
        match record {
            Record::Turn { hash, turn } => self.turn(*hash, turn),
            Record::Note(note) => self.note(note),
            Record::Snapshot(snapshot) => self.snapshot(snapshot),
            Record::Upgrade(upgrade) => self.upgrade(upgrade),
            Record::Session(session_state) => self.session(session_state),
            Record::End(end) => self.end(end),
        }
    }

    /// Appends a save's session state, in place of a snapshot.
    pub fn session(&mut self, session_state: &[u8]) -> io::Result<()> {
        self.append(RecordKind::SESSION, &session_state)
    }

    /// Appends the last record. It holds the tick, the hash and the conclusion; a reader works out the rest.
    pub fn end(&mut self, end: &MatchEnd) -> io::Result<()> {
        self.append(RecordKind::END, &(end.ticks, end.hash, &end.conclusion))
    }

    /// Appends the last record, and returns the result as every reader of the replay will find it.
    pub fn conclude(&mut self, ticks: Tick, hash: StateHash, conclusion: EndStatus) -> io::Result<MatchEnd> {
        let end = self.position.end_tracker.end(ticks, hash, conclusion);
        self.end(&end)?;
        Ok(end)
    }

    /// The position after the last record, from which another writer can [resume](Self::resume).
    pub fn position(&self) -> ReplayPosition {
        self.position
    }

    /// The underlying sink.
    pub fn get_ref(&self) -> &W {
        &self.sink
    }

    /// The underlying sink, for example to drain a buffer.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.sink
    }

    fn check_tick(&self, tick: Tick, what: &str) -> io::Result<()> {
        if tick == self.position.tick {
            return Ok(());
        }
        let message = format!("the {what} of tick {tick} was written at tick {}", self.position.tick);
        Err(io::Error::new(ErrorKind::InvalidInput, message))
    }

    fn append(&mut self, kind: RecordKind, body: &impl Encode) -> io::Result<()> {
        let mut body = codec::encode(body);
        let is_signed = kind.is_signed() && self.position.signer.is_some();
        if is_signed {
            let no_key = || io::Error::new(ErrorKind::InvalidInput, "a host's replay needs that host's key to sign it");
            self.signer.as_ref().ok_or_else(no_key)?.sign(&self.position, kind, &mut body);
        }
        if body.len() > kind.max_body_bytes() {
            let message = format!("a record of {} bytes is over the limit of {}", body.len(), kind.max_body_bytes());
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        let mut record = codec::encode(&(kind.0, body));
        let chain: [u8; blake3::OUT_LEN] = self.position.chain_hasher().update(&record).finalize().into();
        record.extend_from_slice(&chain[..kind.check_bytes()]);
        self.sink.write_all(&record)?;
        self.position.offset_bytes += record.len() as u64;
        self.position.chain = chain;
        if is_signed {
            self.position.signed_to = Some(self.position.tick);
            self.position.signed_bytes = self.position.offset_bytes;
        }
        Ok(())
    }
}
