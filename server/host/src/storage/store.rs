//! The public API of the data folder: replays, their retention, and seat tokens.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{MatchEnd, PlayerId};
use phalanx_protocol::{MatchId, SeatToken};
use serde_json::Value;

use crate::storage::access::{AccessFile, is_withheld};
use crate::storage::folder::{DataFolder, read_json};
use crate::{HostError, Ruling};

/// The replays and the seat tokens in a host's data folder. Its methods block on the disk.
#[derive(Clone, Debug)]
pub struct DataStore(pub(crate) Arc<DataFolder>);

/// A replay's file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredReplay {
    /// Its match.
    pub id: MatchId,
    /// Its size.
    pub bytes: u64,
    /// When it was last written to.
    pub modified: SystemTime,
}

/// The policy for deleting old replays. By default, all are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// Replays that ended longer ago than this are deleted.
    pub age: Option<Duration>,
    /// The oldest replays are deleted until all together are no larger than this.
    pub bytes: Option<u64>,
}

impl DataStore {
    /// The path of a match's replay, if it has one.
    pub fn replay(&self, id: &MatchId) -> PathBuf {
        self.0.replay(id)
    }

    /// Whether clients can't fetch the replay of a match that ended so: it was aborted, and is not [released](Self::release).
    pub fn is_withheld(&self, id: &MatchId, end: &MatchEnd) -> bool {
        is_withheld(&self.0, id, end)
    }

    /// Lets a match's players and spectators fetch its replay even if it is aborted. They then see through the fog.
    pub fn release(&self, id: &MatchId) -> Result<(), HostError> {
        self.0.write(&self.0.released(id), b"")
    }

    /// The [metadata](crate::MatchConfig::metadata) of a match that has started.
    pub fn metadata(&self, id: &MatchId) -> Option<Value> {
        serde_json::from_str(&AccessFile::read(&self.0, id)?.manifest.metadata?).ok()
    }

    /// An admin's [ruling](crate::AdminHandle::rule) on a match, if there is one.
    pub fn ruling(&self, id: &MatchId) -> Result<Option<Ruling>, HostError> {
        read_json(&self.0.ruling(id))
    }

    /// Every replay, in the order of their names.
    pub fn replays(&self) -> Result<Vec<StoredReplay>, HostError> {
        self.0.stored_replays()
    }

    /// Deletes replays with their tokens, and returns their ids.
    ///
    /// A replay stays if it `is_needed`, or its match is open or suspended.
    pub fn prune(&self, retention: Retention, is_needed: impl Fn(&MatchId) -> bool) -> Result<Vec<MatchId>, HostError> {
        // In this order, since a match has its manifest before its replay.
        let mut replays = self.replays()?;
        let unclosed = self.0.unclosed()?;
        let mut total_bytes: u64 = replays.iter().map(|replay| replay.bytes).sum();
        let mut deleted = Vec::new();
        replays.sort_by_key(|replay| replay.modified);
        for StoredReplay { id, bytes, modified } in
            replays.into_iter().filter(|it| unclosed.binary_search(&it.id).is_err() && !is_needed(&it.id))
        {
            let is_old = retention.age.is_some_and(|limit| modified.elapsed().is_ok_and(|age| age > limit));
            if is_old || retention.bytes.is_some_and(|limit| total_bytes > limit) {
                let path = self.0.replay(&id);
                fs::remove_file(&path).map_err(HostError::file("remove", &path))?;
                self.remove_tokens(&id)?;
                self.0.remove(&self.0.access(&id))?;
                self.0.remove(&self.0.released(&id))?;
                self.0.remove(&self.0.ruling(&id))?;
                total_bytes -= bytes;
                deleted.push(id);
            }
        }
        Ok(deleted)
    }

    /// Keeps a seat's token in a file that only the host's user can read.
    pub fn store_token(&self, id: &MatchId, player: PlayerId, token: &SeatToken) -> Result<(), HostError> {
        self.store_file(&self.0.token(id, player), format!("{}\n", token.reveal()).as_bytes())
    }

    /// The path of a seat's token file.
    pub fn token_file(&self, id: &MatchId, player: PlayerId) -> PathBuf {
        self.0.token(id, player)
    }

    /// The tokens that are kept for a match, by seat.
    pub fn tokens(&self, id: &MatchId) -> Vec<(PlayerId, SeatToken)> {
        let read = |player| Some((player, self.0.read_token(id, player)?));
        (0..MAX_PLAYERS as u8).map(PlayerId).filter_map(read).collect()
    }

    /// Deletes a match's tokens, if it has any.
    pub fn remove_tokens(&self, id: &MatchId) -> Result<(), HostError> {
        let folder = self.0.tokens(id);
        self.0.unmark_restorable(&folder);
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(HostError::file("remove", &folder)),
        }
    }

    /// Writes a private file in the data folder, which the host writes again if it is deleted while the host runs.
    pub fn store_file(&self, path: &Path, bytes: &[u8]) -> Result<(), HostError> {
        self.0.write_restorable(path, bytes.to_vec())
    }

    /// Treats a file that is already in the data folder as if it had been [stored](Self::store_file).
    pub fn keep_file(&self, path: &Path) {
        self.0.mark_existing_restorable(path);
    }

    /// Removes a [stored](Self::store_file) file for good, if it is there.
    pub fn remove_file(&self, path: &Path) -> Result<(), HostError> {
        self.0.remove(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::UnsyncedDisk;

    #[test]
    fn pruning_takes_the_oldest_first_and_spares_unfinished_matches_and_other_files() {
        const DAY: Duration = Duration::from_secs(86_400);
        let data = tempfile::tempdir().unwrap();
        let store = DataStore(Arc::new(DataFolder::open(data.path(), Arc::new(UnsyncedDisk)).unwrap()));
        for (name, days) in [("suspended.phx", 9), ("notes.txt", 9), ("old.phx", 8), ("mid.phx", 3), ("fresh.phx", 1)] {
            let file = fs::File::create(data.path().join("replays").join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - DAY * days).unwrap();
        }
        fs::write(data.path().join("running/suspended"), "").unwrap();
        let old = "old".parse().unwrap();
        store.store_token(&old, PlayerId(1), &SeatToken([7; 16])).unwrap();
        assert_eq!(store.tokens(&old), [(PlayerId(1), SeatToken([7; 16]))]);

        let prune = |age, bytes| {
            Vec::from_iter(store.prune(Retention { age, bytes }, |_| false).unwrap().iter().map(MatchId::to_string))
        };
        assert_eq!(prune(None, None), [""; 0]);
        assert_eq!(store.prune(Retention { age: Some(DAY * 7), bytes: None }, |id| *id == old).unwrap(), []);
        assert_eq!(prune(Some(DAY * 7), None), ["old"]);
        assert_eq!(prune(None, Some(250)), ["mid"]);
        assert_eq!((store.tokens(&old), data.path().join("replays").read_dir().unwrap().count()), (vec![], 3));
    }
}
