//! The data folder: where its files are, its lock, and writing again what is deleted while the host runs.
//!
//! ```text
//! lock                 held while a host uses the folder
//! identity.key         the host's private key
//! certificate.der      the certificate made from it
//! replays/MATCH.phx    each match's journal, which is its replay
//! running/MATCH        the match's manifest, and until the start what it takes over; there until it is closed
//! access/MATCH         the digests of a started match's secrets, for takeovers and for fetching the replay
//! originals/MATCH/     an upgraded match's journal as each earlier version left it; there until the match is closed
//! released/MATCH       there if an admin has released the replay of an aborted match
//! tokens/MATCH/seat-N  the tokens of reserved seats
//! bans.json            the banned keys and addresses, with the reasons
//! mutes.json           the muted ones
//! names.json           the key that each name belongs to
//! rooms                the club's rooms
//! rulings/MATCH.json   an admin's award or voiding of a result
//! history.sqlite       the players' matches and ratings, made from the replays and the rulings
//! desyncs/             a report on each desync
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, Weak};

use phalanx_lockstep::{PlayerId, Tick, text};
use phalanx_protocol::{MatchId, SeatToken};
use phalanx_recording::EXTENSION;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::warn;

use crate::storage::disk::{is_file_at, write_secret};
use crate::storage::journal_file::JournalFile;
use crate::{Disk, HostError, StoredReplay};

/// The paths in a data folder, which may be another host's.
#[derive(Clone, Debug)]
pub(crate) struct FolderLayout(PathBuf);

impl FolderLayout {
    pub(crate) fn new(root: &Path) -> Self {
        Self(root.to_owned())
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.0.join("identity.key")
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.0.join("certificate.der")
    }

    pub(crate) fn replay(&self, id: &MatchId) -> PathBuf {
        self.replays().join(format!("{id}.{EXTENSION}"))
    }

    pub(crate) fn replays(&self) -> PathBuf {
        self.0.join("replays")
    }

    pub(crate) fn manifest(&self, id: &MatchId) -> PathBuf {
        self.running().join(id.to_string())
    }

    pub(crate) fn has_manifest(&self, id: &MatchId) -> bool {
        self.manifest(id).symlink_metadata().is_ok()
    }

    pub(crate) fn access(&self, id: &MatchId) -> PathBuf {
        self.0.join("access").join(id.to_string())
    }

    pub(crate) fn originals(&self, id: &MatchId) -> PathBuf {
        self.0.join("originals").join(id.to_string())
    }

    pub(crate) fn released(&self, id: &MatchId) -> PathBuf {
        self.0.join("released").join(id.to_string())
    }

    pub(crate) fn tokens(&self, id: &MatchId) -> PathBuf {
        self.0.join("tokens").join(id.to_string())
    }

    pub(crate) fn token(&self, id: &MatchId, player: PlayerId) -> PathBuf {
        self.tokens(id).join(format!("seat-{player}"))
    }

    pub(crate) fn read_token(&self, id: &MatchId, player: PlayerId) -> Option<SeatToken> {
        text::decode(&fs::read(self.token(id, player)).ok()?).ok()?.trim().parse().ok()
    }

    pub(crate) fn bans(&self) -> PathBuf {
        self.0.join("bans.json")
    }

    pub(crate) fn mutes(&self) -> PathBuf {
        self.0.join("mutes.json")
    }

    pub(crate) fn names(&self) -> PathBuf {
        self.0.join("names.json")
    }

    pub(crate) fn rooms(&self) -> PathBuf {
        self.0.join("rooms")
    }

    pub(crate) fn ruling(&self, id: &MatchId) -> PathBuf {
        self.0.join("rulings").join(format!("{id}.json"))
    }

    pub(crate) fn history(&self) -> PathBuf {
        self.0.join("history.sqlite")
    }

    pub(crate) fn desync_report(&self, id: &MatchId, player: PlayerId, tick: Tick) -> PathBuf {
        self.0.join("desyncs").join(format!("{id}-player-{player}-tick-{tick}.json"))
    }

    /// Every replay, in the order of their names.
    pub(crate) fn stored_replays(&self) -> Result<Vec<StoredReplay>, HostError> {
        let folder = self.replays();
        let stored = |entry: io::Result<fs::DirEntry>| {
            let (name, file) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?))).ok()?;
            let id = name.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?.parse().ok()?;
            file.is_file().then_some(StoredReplay { id, bytes: file.len(), modified: file.modified().ok()? })
        };
        let mut replays =
            Vec::from_iter(fs::read_dir(&folder).map_err(HostError::file("list", &folder))?.filter_map(stored));
        replays.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(replays)
    }

    /// The matches that have a manifest, by name.
    pub(crate) fn unclosed(&self) -> Result<Vec<MatchId>, HostError> {
        let folder = self.running();
        let entries = fs::read_dir(&folder).map_err(HostError::file("list", &folder))?;
        let mut ids: Vec<MatchId> =
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
        ids.sort();
        Ok(ids)
    }

    fn running(&self) -> PathBuf {
        self.0.join("running")
    }
}

/// A data folder that no other host is using.
#[derive(Debug)]
pub(crate) struct DataFolder {
    layout: FolderLayout,
    pub(crate) disk: Arc<dyn Disk>,
    /// The locked files, by path. The system releases them however the process ends.
    locks: Mutex<BTreeMap<PathBuf, File>>,
    /// The contents of the files that the next host needs, by path.
    restorable: Mutex<BTreeMap<PathBuf, Arc<[u8]>>>,
    /// Shared by all who write or remove a restorable file, and exclusive while one is restored.
    restoring: RwLock<()>,
    journals: Mutex<Vec<Weak<JournalFile>>>,
}

impl Deref for DataFolder {
    type Target = FolderLayout;

    fn deref(&self) -> &FolderLayout {
        &self.layout
    }
}

impl DataFolder {
    pub(crate) fn open(root: &Path, disk: Arc<dyn Disk>) -> Result<Self, HostError> {
        fs::create_dir_all(root).map_err(HostError::file("create the folder", root))?;
        let folder = Self {
            layout: FolderLayout::new(root),
            disk,
            locks: Mutex::default(),
            restorable: Mutex::default(),
            restoring: RwLock::default(),
            journals: Mutex::default(),
        };
        folder.restore_folders()?;
        Ok(folder)
    }

    /// Writes a file that only the host's user can read, and writes it again whenever it goes missing.
    pub(crate) fn write_restorable(&self, path: &Path, bytes: Vec<u8>) -> Result<(), HostError> {
        let _shared = self.restoring.read().unwrap_or_else(PoisonError::into_inner);
        self.write(path, &bytes)?;
        self.mark_restorable(path, bytes);
        Ok(())
    }

    /// Reads a JSON file, or gives the default if there is none, and marks it as restorable.
    pub(crate) fn read_restorable_json<T: DeserializeOwned + Default>(&self, path: &Path) -> Result<T, HostError> {
        let value = read_json(path)?.unwrap_or_default();
        self.mark_existing_restorable(path);
        Ok(value)
    }

    pub(crate) fn write_restorable_json(&self, path: &Path, value: &impl Serialize) -> Result<(), HostError> {
        self.write_restorable(path, serde_json::to_vec_pretty(value).map_err(HostError::system("encode JSON"))?)
    }

    /// Registers a file to be written again, with these contents, whenever it goes missing.
    pub(crate) fn mark_restorable(&self, path: &Path, bytes: Vec<u8>) {
        lock(&self.restorable).insert(path.to_owned(), bytes.into());
    }

    /// Marks a file as restorable with the contents that it has now, if it can be read.
    pub(crate) fn mark_existing_restorable(&self, path: &Path) {
        if let Ok(bytes) = fs::read(path) {
            self.mark_restorable(path, bytes);
        }
    }

    /// Stops restoring a file, or all files in a folder.
    pub(crate) fn unmark_restorable(&self, path: &Path) {
        let _shared = self.restoring.read().unwrap_or_else(PoisonError::into_inner);
        lock(&self.restorable).retain(|file, _| !file.starts_with(path));
    }

    /// Copies a journal before it is upgraded from this version, and returns the copy's path.
    pub(crate) fn keep_original(&self, id: &MatchId, version: u32, mut journal: &File) -> Result<PathBuf, HostError> {
        let mut bytes = Vec::new();
        journal
            .rewind()
            .and_then(|()| journal.read_to_end(&mut bytes))
            .map_err(HostError::file("read", &self.replay(id)))?;
        let path = self.originals(id).join(format!("version-{version}.{EXTENSION}"));
        self.write(&path, &bytes)?;
        Ok(path)
    }

    /// Registers a journal to be written out again whenever it goes missing, until it is complete.
    pub(crate) fn mark_journal_restorable(&self, journal: &Arc<JournalFile>) {
        lock(&self.journals).push(Arc::downgrade(journal));
    }

    /// Removes a file that may be restorable, or not there.
    pub(crate) fn remove(&self, path: &Path) -> Result<(), HostError> {
        self.unmark_restorable(path);
        match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(HostError::file("remove", path)),
        }
    }

    /// Brings back every folder, restorable file and open journal that has been deleted. It returns the first failure.
    pub(crate) fn restore(&self) -> Result<(), HostError> {
        self.restore_folders()?;
        let paths: Vec<PathBuf> = lock(&self.restorable).keys().cloned().collect();
        let mut result = Ok(());
        for path in paths.iter().filter(|path| is_missing(path)) {
            result = result.and(self.restore_file(path));
        }
        let mut journals = Vec::new();
        lock(&self.journals).retain(|journal| {
            let Some(journal) = journal.upgrade() else { return false };
            journals.push(journal);
            true
        });
        for journal in journals {
            result = result.and(journal.restore());
        }
        result
    }

    /// Makes sure that the folders exist, and that the lock is ours.
    pub(crate) fn restore_folders(&self) -> Result<(), HostError> {
        let root = &self.layout.0;
        // Not the root's parents: if those are gone, so is the volume, and the files would land on another disk.
        for folder in [root.clone(), self.replays(), self.running()] {
            if !folder.is_dir() {
                create_folder(&folder).map_err(HostError::file("create the folder", &folder))?;
            }
        }
        // The file can be deleted, which would let a second host in. Only Unix can lock the folder itself.
        if cfg!(unix) {
            self.hold_lock(root, |path| File::open(path))?;
        }
        self.hold_lock(&root.join("lock"), |path| File::create(path))
    }

    /// Locks the file or folder at this path, unless this host holds the lock on that very file already.
    fn hold_lock(&self, path: &Path, open: fn(&Path) -> io::Result<File>) -> Result<(), HostError> {
        let mut locks = lock(&self.locks);
        if locks.get(path).is_some_and(|file| is_file_at(file, path)) {
            return Ok(());
        }
        let file = open(path).map_err(HostError::file("write", path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(HostError::FolderInUse(self.layout.0.clone())),
            // Network file systems may lock only what is open for writing, which a folder can't be.
            Err(TryLockError::Error(cause)) if !path.is_dir() => return Err(HostError::file("lock", path)(cause)),
            _ => locks.insert(path.to_owned(), file),
        };
        Ok(())
    }

    fn restore_file(&self, path: &Path) -> Result<(), HostError> {
        let _exclusive = self.restoring.write().unwrap_or_else(PoisonError::into_inner);
        let Some(bytes) = lock(&self.restorable).get(path).cloned().filter(|_| is_missing(path)) else { return Ok(()) };
        self.write(path, &bytes)?;
        warn!("{} was missing, and has been written again", path.display());
        Ok(())
    }

    /// Writes a file that only the host's user can read, and the folders that lead to it.
    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), HostError> {
        if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
            self.restore_folders()?;
            fs::create_dir_all(folder).map_err(HostError::file("create the folder", folder))?;
        }
        write_secret(&*self.disk, path, bytes).map_err(HostError::file("write", path))
    }
}

/// Reads a JSON file that an admin may have edited. `None` if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, HostError> {
    let read = || -> io::Result<Option<T>> {
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(serde_json::from_str(&text::decode(&bytes?).map_err(io::Error::other)?)?)),
        }
    };
    read().map_err(HostError::file("read", path))
}

fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
