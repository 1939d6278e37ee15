//! The players' matches and ratings. They are kept in SQLite, and made from the replays and the admin's rulings.

mod database;
mod queries;
mod rating;
mod record;

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use phalanx_lockstep::{PlayerId, PlayerKey};
use phalanx_protocol::club::{LeaderboardEntry, PastMatch, RatingMode, Ratings};
use phalanx_protocol::{Fingerprint, MatchId};
use rusqlite::ErrorCode;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tracing::{debug, warn};

use self::database::HistoryDatabase;
use self::record::MatchRecord;
use crate::club::ClubNotice;
use crate::storage::access::AccessFile;
use crate::storage::folder::{FolderLayout, read_json};
use crate::thread_pool::ThreadPool;
use crate::{HostError, StoredReplay};

/// An admin's decision on a finished match. It is kept beside the signed result, and counts in its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ruling {
    /// The seats that are awarded the match. An empty list is a draw, and `None` voids it.
    pub winners: Option<Vec<PlayerId>>,
    /// The admin's reason.
    pub reason: String,
    /// When it was made, in seconds since 1970.
    pub made: u64,
}

/// The handle to a host's history. Its jobs run in order on one thread, so each sees all that was asked for before it.
#[derive(Clone, Debug)]
pub(crate) struct History {
    store: Arc<Mutex<HistoryStore>>,
    pool: ThreadPool,
    /// The link to the host's page, if it serves one.
    pub(crate) host_link: Arc<OnceLock<String>>,
}

/// Who reads a history, which decides the replays that it is given links to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HistoryReader {
    Admin,
    Player(PlayerKey),
}

#[derive(Debug)]
struct HistoryStore {
    folder: FolderLayout,
    host: Fingerprint,
    /// `None` until it is needed. A host on which nobody has a key never makes the file.
    database: Option<HistoryDatabase>,
    /// Whether a replay may be missing from the database, as after a start or an error.
    is_stale: bool,
    club: mpsc::UnboundedSender<ClubNotice>,
}

impl History {
    /// Starts to bring the database up to date with the replays.
    pub(crate) fn start(
        folder: FolderLayout,
        host: Fingerprint,
        pool: ThreadPool,
        club: mpsc::UnboundedSender<ClubNotice>,
    ) -> Self {
        let store = HistoryStore { folder, host, database: None, is_stale: true, club };
        let history = Self { store: Arc::new(Mutex::new(store)), pool, host_link: Arc::default() };
        history.spawn(|_| Ok(()));
        history
    }

    /// Adds a match that has ended, or applies a new ruling on it. It does not wait.
    pub(crate) fn update(&self, id: MatchId) {
        self.spawn(move |store| {
            let path = store.folder.replay(&id);
            let bytes = path.metadata().map_err(HostError::file("read", &path))?.len();
            store.import([(id.clone(), bytes)])
        });
    }

    pub(crate) async fn ratings(&self, key: PlayerKey) -> Result<Ratings, HostError> {
        self.query(move |database| database.ratings(key)).await
    }

    pub(crate) async fn leaderboard(&self, mode: RatingMode, offset: u32) -> Result<Vec<LeaderboardEntry>, HostError> {
        self.query(move |database| database.leaderboard(mode, offset)).await
    }

    pub(crate) async fn matches(
        &self,
        key: PlayerKey,
        offset: u32,
        reader: HistoryReader,
    ) -> Result<Vec<PastMatch>, HostError> {
        let (store, host_link) = (Arc::clone(&self.store), self.host_link.get().cloned());
        let read = move |store: &mut HistoryStore| {
            let mut matches = store.database()?.matches(key, offset)?;
            for past in &mut matches {
                past.link = host_link.as_ref().and_then(|host_link| store.replay_link(host_link, past, reader));
            }
            Ok(matches)
        };
        self.pool.run(move || run_job(&store, read)).await
    }

    async fn query<T: Send + 'static>(
        &self,
        query: impl Fn(&HistoryDatabase) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, HostError> {
        let store = Arc::clone(&self.store);
        self.pool.run(move || run_job(&store, |store| Ok(query(store.database()?)?))).await
    }

    fn spawn(&self, job: impl Fn(&mut HistoryStore) -> Result<(), HostError> + Send + 'static) {
        let store = Arc::clone(&self.store);
        self.pool.spawn(move || {
            if let Err(error) = run_job(&store, job) {
                warn!("the history is not up to date for now: {error}");
            }
        });
    }
}

/// Runs a job on a database that is up to date. One that turns out to be damaged is set aside, and made again.
fn run_job<T>(
    store: &Mutex<HistoryStore>,
    job: impl Fn(&mut HistoryStore) -> Result<T, HostError>,
) -> Result<T, HostError> {
    let store = &mut *store.lock().unwrap_or_else(PoisonError::into_inner);
    let attempt = |store: &mut HistoryStore| {
        let result = store.catch_up().and_then(|()| job(store));
        if result.is_err() {
            store.database = None;
            store.is_stale = true;
        }
        result
    };
    match attempt(store) {
        Err(HostError::History(error)) if is_damage(&*error) => {
            let path = store.folder.history();
            let aside = (1..).map(|number| path.with_extension(format!("damaged-{number}"))).find(|it| !it.exists());
            let aside = aside.expect("there is a free number");
            fs::rename(&path, &aside).map_err(HostError::file("move", &path))?;
            warn!("{} is damaged; it is kept as {}, and made again from the replays", path.display(), aside.display());
            attempt(store)
        }
        result => result,
    }
}

fn is_damage(error: &(dyn std::error::Error + 'static)) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

impl HistoryStore {
    fn database(&mut self) -> Result<&mut HistoryDatabase, HostError> {
        Ok(match &mut self.database {
            Some(database) => database,
            slot => slot.insert(HistoryDatabase::open(&self.folder.history())?),
        })
    }

    /// Returns the link to a match's replay, if that is still there and the reader may have it.
    fn replay_link(&self, host_link: &str, past: &PastMatch, reader: HistoryReader) -> Option<String> {
        let id = past.id.parse().ok().filter(|id| self.folder.replay(id).exists())?;
        let access = AccessFile::read(&self.folder, &id)?;
        let is_allowed = match reader {
            HistoryReader::Admin => true,
            HistoryReader::Player(key) => access.is_public() || past.seats.iter().any(|seat| seat.key == Some(key)),
        };
        is_allowed.then(|| format!("{host_link}&match={id}&replay_key={}", access.replay_key().reveal()))
    }

    /// Imports every replay that the database may lack.
    fn catch_up(&mut self) -> Result<(), HostError> {
        let exists = self.folder.history().exists();
        if self.database.take_if(|_| !exists).is_some() || self.is_stale {
            if exists {
                self.database()?;
            }
            self.import(self.folder.stored_replays()?.into_iter().map(|StoredReplay { id, bytes, .. }| (id, bytes)))?;
            self.is_stale = false;
        }
        Ok(())
    }

    /// Reads those of the replays that are new, or have a new ruling, and tells the club of the ratings that change.
    fn import(&mut self, replays: impl IntoIterator<Item = (MatchId, u64)>) -> Result<(), HostError> {
        let mut imports = Vec::new();
        for (id, bytes) in replays {
            let ruling = read_json::<Ruling>(&self.folder.ruling(&id));
            let Ok(ruling) = ruling.inspect_err(|error| warn!("match {id} stays in the history as it was: {error}"))
            else {
                continue;
            };
            let version = format!("{bytes} {:?}", ruling.as_ref().map(|ruling| &ruling.winners));
            if self.database.as_ref().map(|database| database.has_imported(&id, &version)).transpose()? == Some(true) {
                continue;
            }
            let record = MatchRecord::read(&self.folder.replay(&id), &id, self.host, ruling.as_ref());
            match record {
                Ok(record) => imports.push((id, version, record)),
                Err(error) => debug!("the replay of {id} is not in the history: {error}"),
            }
        }
        if self.database.is_none() && imports.iter().all(|(.., record)| record.is_none()) {
            return Ok(());
        }
        let database = self.database()?;
        let changed: BTreeSet<PlayerKey> = database.import(&imports)?;
        let ratings =
            changed.into_iter().map(|key| Ok((key, database.ratings(key)?))).collect::<rusqlite::Result<_>>()?;
        // The club is gone only if the host is.
        let _ = self.club.send(ClubNotice::Ratings(ratings));
        Ok(())
    }
}
