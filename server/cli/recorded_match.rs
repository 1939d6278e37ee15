//! A replay's turns and hashes in memory, for the commands that simulate it more than once.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{BuildFingerprint, Game, MatchHistory, StateHash};
use phalanx_recording::{ReadError, Reader, Record};

use crate::commands::{check_regular_file, replay_failure};
use crate::failure::Failure;

/// The largest replay that is read. Ten hours of a match take some 30 MB.
const MAX_REPLAY_BYTES: u64 = 1 << 30;

/// The part of a replay that is in the game's current version.
pub(crate) struct RecordedMatch {
    pub(crate) history: MatchHistory,
    /// The hash of the state that each turn was applied to.
    hashes: Vec<StateHash>,
    build: Option<BuildFingerprint>,
}

impl RecordedMatch {
    /// Reads a replay from its last upgrade on. One that is cut short, such as a save, is read as far as it goes.
    pub(crate) fn read(game: &impl Game, path: &Path) -> Result<Self, Failure> {
        let refuse =
            |cause: &dyn ToString| Failure::could_not_run(format!("{}: {}", path.display(), cause.to_string()));
        let reject = |error: ReadError| replay_failure(path, error.into());
        check_regular_file(path)?;
        let file = File::open(path).map_err(|error| reject(ReadError::Io(error)))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_REPLAY_BYTES) {
            return Err(refuse(&format!("it is over the limit of {MAX_REPLAY_BYTES} bytes")));
        }
        let (mut reader, header) = Reader::new(BufReader::new(file)).map_err(reject)?;
        let mut recorded = Self { history: MatchHistory::new(header.setup), hashes: Vec::new(), build: header.build };
        loop {
            match reader.next_record() {
                Ok(Some(Record::Turn { hash, turn })) => {
                    recorded.hashes.push(hash);
                    recorded.history.turns.push(turn);
                }
                Ok(Some(Record::Upgrade(upgrade))) => {
                    let setup = upgrade.setup.to_setup().map_err(|error| refuse(&error))?;
                    let state = upgrade.snapshot.state.unpack(MAX_SNAPSHOT_BYTES).map_err(|error| refuse(&error))?;
                    let history = MatchHistory { snapshot: Some(state), ..MatchHistory::new(setup) };
                    recorded = Self { history, hashes: Vec::new(), build: upgrade.build };
                }
                Ok(Some(_)) => {}
                Ok(None) | Err(ReadError::CutShort { .. }) => break,
                Err(error) => return Err(reject(error)),
            }
        }
        recorded.history.setup.check(game.name(), game.version()).map_err(|error| refuse(&error))?;
        if recorded.hashes.is_empty() {
            return Err(refuse(&"it has no turn to simulate"));
        }
        Ok(recorded)
    }

    /// Checks the hash of the state that the turn at this position is about to be applied to.
    pub(crate) fn check_hash(&self, game: &impl Game, position: usize, hash: StateHash) -> Result<(), Failure> {
        if self.hashes.get(position).is_none_or(|&recorded| recorded == hash) {
            return Ok(());
        }
        BuildFingerprint::check(self.build, game)?;
        let tick = self.history.turns[position].tick;
        Err(Failure::check_failed(format!("the replay is not reproduced: its state at tick {tick} has another hash")))
    }
}
