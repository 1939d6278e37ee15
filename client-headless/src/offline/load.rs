//! Loading an offline match from a save or from its unfinished replay, and upgrading it if it is of an earlier version.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_engines::{Module, Resumed};
use phalanx_lockstep::{EndStatus, Game, GameError, catch_panic};
use phalanx_recording::{
    Header, ReadError, Reader, Record, ReplayPosition, SAVE_MAGIC, Seat, Seeker, Snapshot, Writer,
};
use tracing::warn;

use super::originals::Originals;
use super::saved_session::SavedSession;
use super::{MAX_SAVE_BYTES, Offline, OfflineError, Pace, Participant, SaveFault};

/// The kinds of file that a match may be loaded from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AcceptedFiles {
    Save,
    SaveOrReplay,
}

/// What a file holds, apart from the simulation's state.
struct FileContents {
    /// The end of the part that the match's replay goes on from. A save's last record is left out, as if the match had never
    /// been saved.
    position: ReplayPosition,
    /// `None` for a replay.
    session: Option<SavedSession>,
    /// The versions that the match has had.
    versions: Vec<u32>,
}

impl<G: Game> Offline<G> {
    /// Loads a saved match from its snapshot. It is not paused, and the file is only read.
    ///
    /// A save of an earlier version is [upgraded](Game::upgrade). If the snapshot can't be restored, the match is simulated
    /// from an earlier one.
    pub fn load(game: Arc<G>, path: impl AsRef<Path>, pace: Pace) -> Result<Self, OfflineError> {
        Self::open(game, path.as_ref(), read_file(path.as_ref()), pace, AcceptedFiles::Save)
    }

    /// Like [`load`](Self::load), and also takes a [replay](Self::replay) that is truncated or aborted.
    ///
    /// From a replay it continues after the last complete turn, and the bots start afresh.
    pub fn resume(game: Arc<G>, path: impl AsRef<Path>, pace: Pace) -> Result<Self, OfflineError> {
        Self::open(game, path.as_ref(), read_file(path.as_ref()), pace, AcceptedFiles::SaveOrReplay)
    }

    /// Like [`resume`](Self::resume), for a file that has been read already.
    #[doc(hidden)]
    pub fn resume_bytes(game: Arc<G>, path: &Path, bytes: Vec<u8>, pace: Pace) -> Result<Self, OfflineError> {
        Self::open(game, path, Ok(bytes), pace, AcceptedFiles::SaveOrReplay)
    }

    fn open(
        game: Arc<G>,
        path: &Path,
        bytes: Result<Vec<u8>, SaveFault>,
        pace: Pace,
        accepted: AcceptedFiles,
    ) -> Result<Self, OfflineError> {
        let loaded =
            catch_panic(|| Self::read(game, path, bytes?, accepted)).unwrap_or_else(|panicked| Err(panicked.into()));
        let mut offline = loaded.map_err(|fault| OfflineError::Load { path: path.to_owned(), fault })?;
        offline.set_pace(pace)?;
        Ok(offline)
    }

    fn read(game: Arc<G>, path: &Path, mut bytes: Vec<u8>, accepted: AcceptedFiles) -> Result<Self, SaveFault> {
        let header = read_header(&bytes)?;
        let read = |seeker: &mut Seeker| read_records(path, &bytes, accepted, seeker);
        let (FileContents { position, mut session, mut versions }, Resumed { core, setup, upgrade }) =
            phalanx_engines::resume(&*game, &header, read, |_, _, _| {}, SaveFault::from)?;
        bytes.truncate(position.offset_bytes() as usize);
        let mut replay = Writer::resume(bytes, position);
        if let Some((old_game, upgrade)) = upgrade {
            let refuse = |cause: String| GameError::upgrade(old_game.version(), game.version(), cause);
            replay.upgrade(&upgrade).map_err(|error| refuse(error.to_string()))?;
            if let Some(session) = &mut session {
                upgrade_session(&*game, &old_game, session).map_err(refuse)?;
            }
        }
        let participants = match &session {
            Some(session) => session.seats.iter().map(|seat| seat.participant.clone()).collect(),
            None => header.seats.iter().map(participant).collect(),
        };
        versions.retain(|&version| version != setup.version);
        let mut offline = Self::assemble(game, setup, core.with_recorder(replay), participants)?;
        offline.originals = Originals::find(path, header, &versions);
        if let Some(session) = session {
            offline.restore_session(session, position)?;
        }
        Ok(offline)
    }

    fn restore_session(&mut self, session: SavedSession, position: ReplayPosition) -> Result<(), SaveFault> {
        self.next_command = session.next_command;
        for (player, saved) in self.players().zip(session.seats) {
            let restored = saved.restore(&mut self.seats[player.index()], player, &mut self.sequencer);
            restored.map_err(|error| damaged(position, error))?;
        }
        for (player, state) in self.players().zip(session.bot_states) {
            if let Some((bot, state)) = self.core.bot_mut(player).zip(state) {
                let refused = |error| GameError::invalid(format!("the memory of player {player}'s bot: {error}"));
                bot.recall(&state).map_err(refused)?;
            }
        }
        Ok(())
    }
}

/// Converts the waiting commands and the bots' memories of an earlier version. The error names what does not fit.
fn upgrade_session(game: &impl Game, old_game: &Module, session: &mut SavedSession) -> Result<(), String> {
    let version = old_game.version();
    let narrator = old_game.narrator();
    for (player, (seat, memory)) in session.seats.iter_mut().zip(&mut session.bot_states).enumerate() {
        let refuse = |cause: &dyn ToString| format!("a waiting command of player {player}: {}", cause.to_string());
        for (_, command) in &mut seat.waiting {
            let narrator = narrator.as_ref().ok_or_else(|| refuse(&"that version does not describe its commands"))?;
            *command = match narrator.command(command) {
                Some(named) => game.upgrade_command(version, named).map_err(|error| refuse(&error))?,
                // The earlier version would have refused it, and this one must not read something into it.
                None => Vec::new(),
            };
        }
        if let (Participant::Bot(strategy), Some(old)) = (&seat.participant, memory.take()) {
            let upgraded = game.upgrade_memory(version, strategy, old);
            *memory = upgraded.map_err(|error| format!("the memory of player {player}'s bot: {error}"))?;
        }
    }
    Ok(())
}

fn participant(seat: &Seat) -> Participant {
    if seat.bot { Participant::Bot(seat.name.clone()) } else { Participant::Local(seat.name.clone()) }
}

fn read_file(path: &Path) -> Result<Vec<u8>, SaveFault> {
    let metadata = fs::metadata(path).map_err(ReadError::Io)?;
    if !metadata.is_file() {
        return Err(SaveFault::NotASave(", nor a plain file"));
    }
    if metadata.len() > MAX_SAVE_BYTES {
        return Err(SaveFault::TooLarge(metadata.len()));
    }
    Ok(fs::read(path).map_err(ReadError::Io)?)
}

fn read_header(bytes: &[u8]) -> Result<Header, SaveFault> {
    match Reader::new(bytes) {
        Ok((_, header)) if header.signer().is_none() && header.match_id.is_empty() => Ok(header),
        Ok(_) => Err(SaveFault::NotASave(", but the replay of a match on a host")),
        Err(ReadError::NotAReplay) => Err(SaveFault::NotASave("")),
        Err(error) => Err(error.into()),
    }
}

/// Checks a file's hash chain, and gives its records to the seeker.
fn read_records(
    path: &Path,
    bytes: &[u8],
    accepted: AcceptedFiles,
    seeker: &mut Seeker,
) -> Result<FileContents, SaveFault> {
    let (mut reader, header) = Reader::new(bytes)?;
    let mut versions = vec![header.setup.version];
    let takes_replays = accepted == AcceptedFiles::SaveOrReplay;
    loop {
        let position = reader.position();
        let record = match reader.next_record() {
            Ok(Some(Record::End(end))) if takes_replays && matches!(end.conclusion, EndStatus::Aborted(_)) => None,
            Ok(Some(Record::End(_)) | None) => return Err(SaveFault::NotASave(", but the replay of one that is over")),
            Err(ReadError::CutShort { .. }) if takes_replays => None,
            // A power cut can garble the last records.
            Err(error @ ReadError::Damaged { .. }) if takes_replays => {
                warn!("{path:?}: {error}; the match goes on from tick {}", seeker.tick());
                None
            }
            record => record?,
        };
        let Some(record) = record else { return Ok(FileContents { position, session: None, versions }) };
        let session = match &record {
            Record::Snapshot(Snapshot { session_state, .. }) | Record::Session(session_state) => {
                session_state.strip_prefix(SAVE_MAGIC).map(|state| SavedSession::decode(state, position)).transpose()?
            }
            Record::Upgrade(upgrade) => {
                versions.push(upgrade.version);
                None
            }
            _ => None,
        };
        seeker.push(record)?;
        if let Some(session) = session {
            if reader.position().offset_bytes() < bytes.len() as u64 {
                return Err(damaged(reader.position(), "data follows the save"));
            }
            seeker.expect_hash(session.hash);
            return Ok(FileContents { position, session: Some(session), versions });
        }
    }
}

pub(super) fn damaged(position: ReplayPosition, cause: impl ToString) -> SaveFault {
    ReadError::Damaged { offset_bytes: position.offset_bytes(), cause: cause.to_string() }.into()
}
