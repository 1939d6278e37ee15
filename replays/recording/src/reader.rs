//! Reading a replay, a record at a time.

use std::borrow::Cow;
use std::io::{BufRead, ErrorKind, Read, Seek, SeekFrom};

use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::limits::{MAX_TICKS, MAX_TURN_BYTES};
use phalanx_lockstep::{Compressed, Input, Note, StateHash, Tick, Turn};

use crate::frame::{MAGIC, MAX_SMALL_BYTES, RecordKind, ReplayPosition};
use crate::patch::PatchBase;
use crate::stored_header::read_header;
use crate::{FORMAT_VERSION, Header, MAX_UPGRADES, ReadError, Record, Snapshot, Upgrade, signature};

/// Streams a replay's records, checking the hash chain and the signatures. It holds one record in memory, and one
/// small snapshot.
///
/// A turn or a note is returned before the signature that covers it has been read.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    position: ReplayPosition,
    body: Vec<u8>,
    players: usize,
    ended: bool,
    base: PatchBase,
    /// Whether the header names a hosted match, whose end has to be signed.
    is_hosted: bool,
}

/// How a reader handles a snapshot that is stored as a patch.
#[derive(Clone, Copy)]
pub(crate) enum PatchMode {
    /// Only count it. The record holds the patch.
    Count,
    /// Apply it, for [`Reader::state_of`]. The record holds the patch.
    Apply,
    /// Apply it and compress the result, so that the record holds the whole state.
    Repack,
}

impl<R: BufRead> Reader<R> {
    /// Creates a reader, and reads the header.
    pub fn new(mut source: R) -> Result<(Self, Header), ReadError> {
        read_magic(&mut source)?;
        let mut reader = Self {
            source,
            position: ReplayPosition::start(),
            body: Vec::new(),
            players: 0,
            ended: false,
            base: PatchBase::default(),
            is_hosted: false,
        };
        let (kind, after) = reader.read_frame()?;
        if kind != RecordKind::HEADER {
            return Err(reader.damaged("the first record is not a header"));
        }
        let mut body = reader.body.as_slice();
        let format = reader.read_format(&mut body)?;
        let header = read_header(format, body).map_err(|error| reader.damaged(error))?;
        reader.position = after;
        reader.players = header.setup.players();
        reader.body = Vec::new();
        reader.position.signer = header.signer();
        reader.is_hosted = !header.match_id.is_empty();
        Ok((reader, header))
    }

    /// Reads the format's version, with which a header and an upgrade begin.
    fn read_format(&self, body: &mut &[u8]) -> Result<u16, ReadError> {
        match codec::decode_next::<u16, 16>(body).map_err(|error| self.damaged(error))? {
            format @ 1..=FORMAT_VERSION => Ok(format),
            other => Err(ReadError::OtherFormat(other)),
        }
    }

    /// Continues from another reader's position.
    /// `bases` are the positions of the snapshots that the next one builds on.
    pub(crate) fn resume(
        source: R,
        bases: &[ReplayPosition],
        position: ReplayPosition,
        header: &Header,
    ) -> Result<Self, ReadError>
    where
        R: Seek,
    {
        let mut reader = Self {
            source,
            position,
            body: Vec::new(),
            players: header.setup.players(),
            ended: false,
            base: PatchBase::default(),
            is_hosted: !header.match_id.is_empty(),
        };
        for &base in bases {
            reader.seek_to(base)?;
            reader.next_with(PatchMode::Apply)?;
        }
        reader.seek_to(position)?;
        Ok(reader)
    }

    fn seek_to(&mut self, to: ReplayPosition) -> Result<(), ReadError>
    where
        R: Seek,
    {
        self.position = to;
        self.source.seek(SeekFrom::Start(to.offset_bytes)).map_err(ReadError::Io)?;
        Ok(())
    }

    pub(crate) fn into_source(self) -> R {
        self.source
    }

    /// How many earlier snapshots the last one builds on.
    pub(crate) fn base_count(&self) -> usize {
        self.base.patches()
    }

    /// Returns the whole state of `snapshot`, which has to be the last record, read with [`PatchMode::Apply`].
    pub(crate) fn state_of(&self, snapshot: &Snapshot, limit_bytes: usize) -> Option<Cow<'_, [u8]>> {
        self.base.patched().map(Cow::Borrowed).or_else(|| snapshot.state.unpack(limit_bytes).ok().map(Cow::Owned))
    }

    /// Returns the next record, or `None` after [`Record::End`].
    /// It skips unknown kinds of notes and of optional records.
    pub fn next_record(&mut self) -> Result<Option<Record>, ReadError> {
        self.next_with(PatchMode::Repack)
    }

    pub(crate) fn next_with(&mut self, patch_mode: PatchMode) -> Result<Option<Record>, ReadError> {
        while !self.ended {
            let (kind, mut after) = self.read_frame()?;
            if kind.is_signed() && self.position.signer.is_some() {
                self.take_signature(kind)?;
                after.signed_to = Some(after.tick);
                after.signed_bytes = after.offset_bytes;
            }
            let record = match kind {
                RecordKind::TURN => {
                    after.tick = after.tick.next();
                    self.decode_turn()
                }
                RecordKind::NOTE if !Note::is_newer(&self.body) => {
                    codec::decode::<_, MAX_SMALL_BYTES>(&self.body).map(Record::Note)
                }
                RecordKind::SNAPSHOT | RecordKind::PATCH => {
                    self.decode_snapshot((kind == RecordKind::PATCH).then_some(patch_mode))
                }
                RecordKind::UPGRADE => {
                    let mut body = self.body.as_slice();
                    self.read_format(&mut body)?;
                    after.upgrades += 1;
                    self.base = PatchBase::default();
                    self.decode_upgrade(body)
                }
                RecordKind::SESSION => {
                    codec::decode_slice(&mut self.body.as_slice()).map(|state| Record::Session(state.to_vec()))
                }
                RecordKind::END if self.is_hosted && self.position.signer.is_none() => return Err(ReadError::Unsigned),
                RecordKind::END => codec::decode::<_, MAX_SMALL_BYTES>(&self.body).map(|(ticks, hash, conclusion)| {
                    Record::End(self.position.end_tracker.end(ticks, hash, conclusion))
                }),
                RecordKind::HEADER => return Err(self.damaged("a second header")),
                _ if kind.is_optional() => {
                    self.position = after;
                    continue;
                }
                RecordKind(kind) => return Err(self.unknown_kind_error(kind, after)),
            };
            let record = record.map_err(|error| self.damaged(error))?;
            match &record {
                Record::Turn { turn, .. } => after.end_tracker.turn(turn),
                Record::Note(note) => after.end_tracker.note(note),
                Record::Snapshot(_) | Record::Upgrade(_) | Record::Session(_) | Record::End(_) => {}
            }
            self.position = after;
            self.ended = kind == RecordKind::END;
            return Ok(Some(record));
        }
        let rest = self.source.fill_buf().map_err(ReadError::Io)?;
        if rest.is_empty() { Ok(None) } else { Err(self.damaged("data follows the end record")) }
    }

    /// The position after the last record that was read whole and intact.
    pub fn position(&self) -> ReplayPosition {
        self.position
    }

    /// Reads on until a signature covers every record so far. In an unsigned replay it does nothing.
    pub fn skip_to_signature(&mut self) -> Result<(), ReadError> {
        while self.position.awaits_signature() {
            self.next_with(PatchMode::Count)?;
        }
        Ok(())
    }

    /// Returns the error for a record of an unknown kind: it needs a newer program, or the next signature shows it is
    /// forged.
    fn unknown_kind_error(&mut self, kind: u8, after: ReplayPosition) -> ReadError {
        let before = std::mem::replace(&mut self.position, after);
        let mut forged = None;
        while let Some((next, after)) = self.position.signer.and_then(|_| self.read_frame().ok()) {
            if next.is_signed() {
                forged = self.take_signature(next).err();
                break;
            }
            self.position =
                ReplayPosition { tick: Tick(after.tick.0.saturating_add((next == RecordKind::TURN).into())), ..after };
        }
        self.position = before;
        forged.unwrap_or(ReadError::UnknownKind { offset_bytes: before.offset_bytes, kind })
    }

    /// Checks the signature at the end of `self.body`, and removes it.
    fn take_signature(&mut self, kind: RecordKind) -> Result<(), ReadError> {
        let ReplayPosition { offset_bytes, tick, signed_to, .. } = self.position;
        let forged = ReadError::Forged { offset_bytes, tick, signed_to, differs_at: None };
        let payload_bytes = signature::verify_and_strip(&self.position, kind, &self.body).ok_or(forged)?.len();
        self.body.truncate(payload_bytes);
        Ok(())
    }

    fn decode_turn(&self) -> Result<Record, DecodeError> {
        let (hash, inputs) = codec::decode_large::<([u8; 8], Vec<Input>), MAX_TURN_BYTES>(&self.body)?;
        if self.position.tick.0 >= MAX_TICKS {
            return Err(DecodeError::Malformed(format!("more than {MAX_TICKS} turns")));
        }
        if let Some(input) = inputs.iter().find(|input| input.player.index() >= self.players) {
            return Err(DecodeError::Malformed(format!("an input of player {}, who has no seat", input.player)));
        }
        Ok(Record::Turn { hash: StateHash(u64::from_le_bytes(hash)), turn: Turn { tick: self.position.tick, inputs } })
    }

    fn decode_upgrade(&self, mut body: &[u8]) -> Result<Record, DecodeError> {
        if self.position.upgrades >= MAX_UPGRADES {
            return Err(DecodeError::Malformed(format!("more than {MAX_UPGRADES} upgrades")));
        }
        let (old_hash, version, build) = codec::decode_next::<_, 64>(&mut body)?;
        let setup = Compressed::from_compressed(codec::decode_slice(&mut body)?.to_vec());
        Ok(Record::Upgrade(Upgrade { old_hash, version, build, setup, snapshot: self.snapshot_in(body)? }))
    }

    fn snapshot_in(&self, mut body: &[u8]) -> Result<Snapshot, DecodeError> {
        // Read as slices, so that memory follows the bytes that are there and not the lengths that they claim.
        let tick = codec::decode_next::<Tick, 16>(&mut body)?;
        if tick != self.position.tick {
            return Err(DecodeError::Malformed(format!(
                "a snapshot of tick {tick} stands at tick {}",
                self.position.tick
            )));
        }
        let state = Compressed::from_compressed(codec::decode_slice(&mut body)?.to_vec());
        let session_state = codec::decode_slice(&mut body)?.to_vec();
        if body.is_empty() {
            Ok(Snapshot { tick, state, session_state })
        } else {
            Err(DecodeError::Trailing(body.len()))
        }
    }

    fn decode_snapshot(&mut self, as_patch: Option<PatchMode>) -> Result<Record, DecodeError> {
        let Snapshot { tick, mut state, session_state } = self.snapshot_in(&self.body)?;
        match as_patch {
            None => self.base.set(&state, false),
            Some(PatchMode::Count) => self.base.count_patch()?,
            Some(PatchMode::Apply) => self.base.apply(&state, |_| {})?,
            Some(PatchMode::Repack) => state = self.base.apply(&state, Compressed::new)?,
        }
        Ok(Record::Snapshot(Snapshot { tick, state, session_state }))
    }

    /// Reads one record into `self.body`, and returns its kind and the position after it.
    fn read_frame(&mut self) -> Result<(RecordKind, ReplayPosition), ReadError> {
        let mut head = [0; 6];
        self.read_exact(&mut head[..2])?;
        let kind = RecordKind(head[0]);
        let head_bytes = match head[1] {
            0..=250 => 2,
            251 => 4,
            252 => 6,
            _ => return Err(self.damaged("a record's length is malformed")),
        };
        self.read_exact(&mut head[2..head_bytes])?;
        let length = codec::decode::<u64, 16>(&head[1..head_bytes]).map_err(|error| self.damaged(error))?;
        if length > kind.max_body_bytes() as u64 {
            return Err(self.damaged(format!("a record claims {length} bytes, over {}", kind.max_body_bytes())));
        }

        let mut hasher = self.position.chain_hasher();
        hasher.update(&head[..head_bytes]);
        // Memory grows with the bytes that are there, not with those claimed, and not at all for unknown kinds.
        let mut body = self.source.by_ref().take(length);
        self.body.clear();
        if kind.is_known() {
            body.read_to_end(&mut self.body).map_err(ReadError::Io)?;
            hasher.update(&self.body);
        } else {
            hasher.update_reader(body).map_err(ReadError::Io)?;
        }

        let chain: [u8; blake3::OUT_LEN] = hasher.finalize().into();
        let check = &mut [0; blake3::OUT_LEN][..kind.check_bytes()];
        self.read_exact(check)?;
        if !chain.starts_with(check) {
            return Err(self.damaged("the record does not match the hash chain"));
        }
        let offset_bytes = self.position.offset_bytes + length + (head_bytes + check.len()) as u64;
        Ok((kind, ReplayPosition { offset_bytes, chain, ..self.position }))
    }

    fn read_exact(&mut self, bytes: &mut [u8]) -> Result<(), ReadError> {
        self.source.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => ReadError::CutShort { offset_bytes: self.position.offset_bytes },
            _ => ReadError::Io(error),
        })
    }

    fn damaged(&self, cause: impl ToString) -> ReadError {
        ReadError::Damaged { offset_bytes: self.position.offset_bytes, cause: cause.to_string() }
    }
}

fn read_magic(source: &mut impl Read) -> Result<(), ReadError> {
    let mut start = Vec::new();
    source.take(MAGIC.len() as u64).read_to_end(&mut start).map_err(ReadError::Io)?;
    let wrong_bytes = start.iter().zip(&MAGIC).filter(|(found, expected)| found != expected).count();
    match (start.len(), wrong_bytes) {
        (8, 0) => Ok(()),
        (8, 1) => Err(ReadError::Damaged { offset_bytes: 0, cause: "a byte of the magic number is wrong".to_owned() }),
        (1.., 0) => Err(ReadError::CutShort { offset_bytes: 0 }),
        _ => Err(ReadError::NotAReplay),
    }
}
