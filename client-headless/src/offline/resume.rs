//! Resuming an offline match from its unfinished replay, as a killed program leaves it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_lockstep::{EndStatus, Game, catch_panic};
use phalanx_recording::{ReadError, Reader, Record, Seat as RecordedSeat, Seeker, Writer};
use tracing::warn;

use super::saved_session::SAVE_MAGIC;
use super::{MAX_SAVE_BYTES, Offline, OfflineError, Pace, Participant, SaveFault};

impl<G: Game> Offline<G> {
    /// Resumes an offline match from a [replay](Self::replay) that is truncated or aborted, or from a save.
    ///
    /// From a replay it continues after the last complete turn, and the bots start afresh. The file is only read.
    pub fn resume(game: Arc<G>, path: impl AsRef<Path>, pace: Pace) -> Result<Self, OfflineError> {
        let path = path.as_ref();
        let resumed = catch_panic(|| Self::read_replay(&game, path)).unwrap_or_else(|panicked| Err(panicked.into()));
        match resumed.map_err(|fault| OfflineError::Load { path: path.to_owned(), fault })? {
            Some(mut offline) => {
                offline.set_pace(pace)?;
                Ok(offline)
            }
            None => Self::load(game, path, pace),
        }
    }

    /// Rebuilds the match from an unfinished replay. Returns `None` if the file is a save.
    fn read_replay(game: &Arc<G>, path: &Path) -> Result<Option<Self>, SaveFault> {
        let metadata = fs::metadata(path).map_err(ReadError::Io)?;
        if !metadata.is_file() {
            return Err(SaveFault::NotASave(", nor a plain file"));
        }
        if metadata.len() > MAX_SAVE_BYTES {
            return Err(SaveFault::TooLarge(metadata.len()));
        }
        let mut bytes = fs::read(path).map_err(ReadError::Io)?;
        let (mut reader, header) = Reader::new(bytes.as_slice())?;
        if header.signer().is_some() || !header.match_id.is_empty() {
            return Err(SaveFault::NotASave(", but the replay of a match on a host"));
        }
        let mut seeker = Seeker::default();
        let position = loop {
            let before = reader.position();
            match reader.next_record() {
                Ok(Some(Record::Snapshot(snapshot))) if snapshot.session_state.starts_with(SAVE_MAGIC) => {
                    return Ok(None);
                }
                Ok(Some(Record::End(end))) if matches!(end.conclusion, EndStatus::Decided(_)) => {
                    return Err(SaveFault::NotASave(", but the replay of one that is over"));
                }
                Ok(Some(Record::End(_)) | None) | Err(ReadError::CutShort { .. }) => break before,
                Ok(Some(record)) => seeker.push(record),
                // A power cut can garble the last records.
                Err(error @ ReadError::Damaged { .. }) => {
                    warn!("{path:?}: {error}; the match goes on from tick {}", seeker.tick());
                    break before;
                }
                Err(error) => return Err(error.into()),
            }
        };
        let core = seeker.simulate(&**game, &header.setup, |_, _| {})?;
        let participant =
            |RecordedSeat { name, bot, .. }| if bot { Participant::Bot(name) } else { Participant::Local(name) };
        let participants = header.seats.into_iter().map(participant).collect();
        bytes.truncate(position.offset_bytes() as usize);
        Ok(Some(Self::assemble(
            Arc::clone(game),
            header.setup,
            core.with_recorder(Writer::resume(bytes, position)),
            participants,
        )?))
    }
}
