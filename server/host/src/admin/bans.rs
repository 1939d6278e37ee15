//! The addresses that may not connect. They are kept in the data folder.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use phalanx_lockstep::text::{decode, sanitize};
use phalanx_protocol::AddressKey;
use phalanx_protocol::limits::MAX_CHAT_CHARS;

use crate::HostError;

use crate::storage::folder::DataFolder;

const MAX_BANS: usize = 100_000;

type BanReasons = BTreeMap<AddressKey, String>;

/// The banned addresses, with the reason for each ban.
#[derive(Debug)]
pub(crate) struct BanList {
    reasons: Mutex<BanReasons>,
    /// Held while the file is written, so that the network never waits for a disk.
    writing: Mutex<()>,
}

impl BanList {
    pub(crate) fn load(folder: &DataFolder) -> Result<Arc<Self>, HostError> {
        let path = folder.bans();
        let read = || -> io::Result<BanReasons> {
            let stored: BTreeMap<IpAddr, String> = match std::fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => BTreeMap::new(),
                bytes => serde_json::from_str(&decode(&bytes?).map_err(io::Error::other)?)?,
            };
            Ok(stored.into_iter().map(|(address, reason)| (address.into(), reason)).collect())
        };
        let reasons = Mutex::new(read().map_err(HostError::file("read", &path))?);
        folder.mark_existing_restorable(&path);
        Ok(Arc::new(Self { reasons, writing: Mutex::default() }))
    }

    pub(crate) fn reason(&self, address: AddressKey) -> Option<String> {
        self.lock().get(&address).cloned()
    }

    pub(crate) fn all(&self) -> BanReasons {
        self.lock().clone()
    }

    /// Bans the address, or lifts its ban if `reason` is `None`, and returns whether it was banned before.
    ///
    /// Nothing changes unless the file can be written.
    pub(crate) fn set(
        &self,
        folder: &DataFolder,
        address: AddressKey,
        reason: Option<&str>,
    ) -> Result<bool, HostError> {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let path = folder.bans();
        let mut reasons = self.all();
        let before = match reason {
            Some(reason) => reasons.insert(address, sanitize(reason, MAX_CHAT_CHARS)),
            None => reasons.remove(&address),
        };
        if reasons.len() > MAX_BANS {
            return Err(HostError::Full(format!("it has {MAX_BANS} bans")));
        }
        let stored: BTreeMap<String, &String> =
            reasons.iter().map(|(address, reason)| (address.to_string(), reason)).collect();
        let bytes = serde_json::to_vec_pretty(&stored).map_err(HostError::system("encode the bans"))?;
        folder.write_restorable(&path, bytes)?;
        *self.lock() = reasons;
        Ok(before.is_some())
    }

    fn lock(&self) -> MutexGuard<'_, BanReasons> {
        self.reasons.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
