//! The data folder.
//!
//! ```text
//! lock                 held while a host uses the folder
//! identity.key         the host's private key
//! certificate.der      the certificate made from it
//! replays/MATCH.phx    each match's journal, which is its replay
//! running/MATCH        the match's charter, and until the start what it takes over; there until it is closed
//! tokens/MATCH/seat-N  the tokens of reserved seats
//! bans.json            the banned addresses, with the reasons
//! desyncs/             a report on each desync
//! ```

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SETUP_BYTES;
use phalanx_lockstep::{MatchSetup, Packed, PlayerId, Tick, codec};
use phalanx_protocol::{Charter, MatchId};
use phalanx_recording::EXTENSION;
use tracing::warn;

use crate::disk::write_secret;
use crate::takeover::{MAX_PAST_BYTES, Past};
use crate::{Disk, HostError};

const CHARTER_VERSION: u16 = 1;
const MAX_CHARTER_BYTES: usize = 2 * MAX_SETUP_BYTES;

/// A data folder that no other host is using.
#[derive(Debug)]
pub(crate) struct DataFolder {
    root: PathBuf,
    pub(crate) disk: Arc<dyn Disk>,
    /// The system releases it however the process ends.
    _lock: File,
}

impl DataFolder {
    pub(crate) fn open(root: &Path, disk: Arc<dyn Disk>) -> Result<Self, HostError> {
        for folder in [root.to_owned(), root.join("replays"), root.join("running")] {
            fs::create_dir_all(&folder).map_err(HostError::file("create the folder", &folder))?;
        }
        let path = root.join("lock");
        let lock = File::create(&path).map_err(HostError::file("write", &path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => HostError::FolderInUse(root.to_owned()),
            TryLockError::Error(cause) => HostError::file("lock", &path)(cause),
        })?;
        Ok(Self { root: root.to_owned(), disk, _lock: lock })
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.root.join("identity.key")
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.root.join("certificate.der")
    }

    pub(crate) fn replay(&self, id: &MatchId) -> PathBuf {
        self.replays().join(format!("{id}.{EXTENSION}"))
    }

    pub(crate) fn replays(&self) -> PathBuf {
        self.root.join("replays")
    }

    pub(crate) fn tokens(&self, id: &MatchId) -> PathBuf {
        self.root.join("tokens").join(id.to_string())
    }

    pub(crate) fn bans(&self) -> PathBuf {
        self.root.join("bans.json")
    }

    pub(crate) fn desync_report(&self, id: &MatchId, player: PlayerId, tick: Tick) -> PathBuf {
        self.root.join("desyncs").join(format!("{id}-player-{player}-tick-{tick}.json"))
    }

    /// The matches that have a charter, by name.
    pub(crate) fn unclosed(&self) -> Result<Vec<MatchId>, HostError> {
        let folder = self.root.join("running");
        let entries = fs::read_dir(&folder).map_err(HostError::file("list", &folder))?;
        let mut ids: Vec<MatchId> =
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
        ids.sort();
        Ok(ids)
    }

    /// The setup and any past are kept with it, for a match whose journal does not hold them yet.
    pub(crate) fn write_charter(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        charter: &Charter,
        past: Option<&Past>,
    ) -> Result<(), HostError> {
        let (path, mut bytes) =
            (self.charter(id), codec::encode(&(CHARTER_VERSION, charter, Packed::from_setup(setup))));
        past.inspect(|past| bytes.extend_from_slice(&past.0));
        write_secret(&*self.disk, &path, &bytes).map_err(HostError::file("write", &path))
    }

    pub(crate) fn read_charter(&self, id: &MatchId) -> Result<(MatchSetup, Charter, Option<Past>), HostError> {
        let path = self.charter(id);
        let read = || -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
            let mut bytes = Vec::new();
            File::open(&path)?.take((MAX_CHARTER_BYTES + MAX_PAST_BYTES) as u64).read_to_end(&mut bytes)?;
            let mut rest = bytes.as_slice();
            let version = codec::decode_next::<u16, 16>(&mut rest)?;
            if version != CHARTER_VERSION {
                return Err(format!("it has format {version}, and this program reads format {CHARTER_VERSION}").into());
            }
            let (charter, setup) = codec::decode_next::<(Charter, Packed), MAX_CHARTER_BYTES>(&mut rest)?;
            let setup = setup.to_setup()?;
            charter.settings.check()?;
            if charter.seats.len() == setup.players() {
                Ok((setup, charter, (!rest.is_empty()).then(|| Past(rest.into()))))
            } else {
                Err("its seats are wrong".into())
            }
        };
        read().map_err(io::Error::other).map_err(HostError::file("resume from", &path))
    }

    /// A charter that stays does no harm: the next host finds the journal's end, and tries again.
    pub(crate) fn remove_charter(&self, id: &MatchId) {
        let path = self.charter(id);
        if let Some(error) = fs::remove_file(&path).err().filter(|error| error.kind() != ErrorKind::NotFound) {
            warn!("cannot remove {}: {error}", path.display());
        }
    }

    fn charter(&self, id: &MatchId) -> PathBuf {
        self.root.join("running").join(id.to_string())
    }
}
