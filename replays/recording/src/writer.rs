//! Appending to a replay.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

use phalanx_lockstep::codec::{self, Encode};
use phalanx_lockstep::{MatchEnd, Packed, StateHash, Turn};

use crate::frame::{Bookmark, Kind, MAGIC};
use crate::record::StoredHeader;
use crate::{FORMAT_VERSION, Header, Note};

/// Writes a replay. Nothing is held back: each record is one write, done when its method returns.
///
/// After an error the last record may be torn. Go on only through [`Writer::reopen`].
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    at: Bookmark,
}

impl Writer<File> {
    /// Starts a replay in a new file. It fails with [`ErrorKind::AlreadyExists`] rather than overwrite one.
    pub fn create(path: &Path, header: &Header) -> io::Result<Self> {
        Self::new(File::create_new(path)?, header)
    }

    /// Goes on with an unfinished replay from a reader's [bookmark](crate::Reader::bookmark), dropping what follows.
    pub fn reopen(path: &Path, at: Bookmark) -> io::Result<Self> {
        let mut file = File::options().write(true).open(path)?;
        file.set_len(at.offset_bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self { sink: file, at })
    }
}

impl<W: Write> Writer<W> {
    /// Starts a replay by writing its header.
    pub fn new(mut sink: W, header: &Header) -> io::Result<Self> {
        sink.write_all(&MAGIC)?;
        let mut writer = Self { sink, at: Bookmark::start() };
        let stored = StoredHeader {
            match_id: header.match_id.clone(),
            host_key: header.host_key,
            started_unix_s: header.started_unix_s,
            seats: header.seats.clone(),
            setup: Packed::from_setup(&header.setup),
        };
        writer.append(Kind::HEADER, &(FORMAT_VERSION, stored))?;
        Ok(writer)
    }

    /// Appends the next turn, with the hash of the state that it is about to be applied to.
    pub fn turn(&mut self, hash: StateHash, turn: &Turn) -> io::Result<()> {
        if turn.tick != self.at.tick {
            let message = format!("turn {} was written in place of turn {}", turn.tick, self.at.tick);
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        self.append(Kind::TURN, &(hash.0.to_le_bytes(), &turn.inputs))?;
        self.at.tick = turn.tick.next();
        Ok(())
    }

    /// Appends a note.
    pub fn note(&mut self, note: &Note) -> io::Result<()> {
        self.append(Kind::NOTE, note)
    }

    /// Appends the last record.
    pub fn end(&mut self, end: &MatchEnd) -> io::Result<()> {
        self.append(Kind::END, end)
    }

    /// What is being written to.
    pub fn get_ref(&self) -> &W {
        &self.sink
    }

    fn append(&mut self, kind: Kind, body: &impl Encode) -> io::Result<()> {
        let body = codec::encode(body);
        if body.len() > kind.max_body_bytes() {
            let message = format!("a record of {} bytes is over the limit of {}", body.len(), kind.max_body_bytes());
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        let mut record = codec::encode(&(kind.0, body));
        let chain: [u8; blake3::OUT_LEN] = self.at.next_link().update(&record).finalize().into();
        record.extend_from_slice(&chain[..kind.check_bytes()]);
        self.sink.write_all(&record)?;
        self.at.offset_bytes += record.len() as u64;
        self.at.chain = chain;
        Ok(())
    }
}
