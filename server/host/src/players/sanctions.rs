//! Bans and mutes, of keys and of addresses. They are kept in the data folder.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::text::sanitize;
use phalanx_protocol::AddressKey;
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use serde::{Deserialize, Serialize};

use crate::HostError;
use crate::storage::folder::DataFolder;

const MAX_ENTRIES: usize = 100_000;

/// What an admin can impose on a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sanction {
    /// The player can't connect.
    Ban,
    /// The player can't chat, call a vote, or give a room a title.
    Mute,
}

/// Whom a [`Sanction`] is imposed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum SanctionTarget {
    /// One player, from wherever it connects.
    Key(PlayerKey),
    /// Everybody at an address. For IPv6 that is a network of 64 bits.
    Address(AddressKey),
}

/// The error of text that is not a [`SanctionTarget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is neither an IP address nor a player's key of 64 hex digits")]
pub struct InvalidTarget;

impl SanctionTarget {
    /// Whether a connection with this key and address is meant.
    pub(crate) fn covers(self, key: Option<PlayerKey>, address: IpAddr) -> bool {
        self == address.into() || Some(self) == key.map(Self::Key)
    }
}

impl From<IpAddr> for SanctionTarget {
    fn from(address: IpAddr) -> Self {
        Self::Address(address.into())
    }
}

impl FromStr for SanctionTarget {
    type Err = InvalidTarget;

    fn from_str(text: &str) -> Result<Self, InvalidTarget> {
        text.parse().map(Self::Key).or_else(|_| text.parse::<IpAddr>().map(Self::from)).map_err(|_| InvalidTarget)
    }
}

impl fmt::Display for SanctionTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Address(address) => address.fmt(f),
        }
    }
}

impl TryFrom<String> for SanctionTarget {
    type Error = InvalidTarget;

    fn try_from(text: String) -> Result<Self, InvalidTarget> {
        text.parse()
    }
}

impl From<SanctionTarget> for String {
    fn from(target: SanctionTarget) -> Self {
        target.to_string()
    }
}

type Reasons = BTreeMap<SanctionTarget, String>;

/// The targets of one kind of sanction, with the reason for each.
#[derive(Debug)]
pub(crate) struct SanctionList {
    path: PathBuf,
    reasons: Mutex<Reasons>,
    /// Held while the file is written, so that the network never waits for a disk.
    writing: Mutex<()>,
}

impl SanctionList {
    pub(crate) fn load(folder: &DataFolder, path: PathBuf) -> Result<Self, HostError> {
        let reasons = Mutex::new(folder.read_restorable_json(&path)?);
        Ok(Self { path, reasons, writing: Mutex::default() })
    }

    pub(crate) fn reason(&self, target: SanctionTarget) -> Option<String> {
        self.lock().get(&target).cloned()
    }

    pub(crate) fn all(&self) -> Reasons {
        self.lock().clone()
    }

    /// Adds the target, or removes it if `reason` is `None`, and returns whether it was on the list before.
    ///
    /// Nothing changes unless the file can be written.
    pub(crate) fn set(
        &self,
        folder: &DataFolder,
        target: SanctionTarget,
        reason: Option<&str>,
    ) -> Result<bool, HostError> {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reasons = self.all();
        let before = match reason {
            Some(reason) => reasons.insert(target, sanitize(reason, MAX_CHAT_CHARS)),
            None => reasons.remove(&target),
        };
        if reasons.len() > MAX_ENTRIES {
            return Err(HostError::Full(format!("the list has {MAX_ENTRIES} entries")));
        }
        folder.write_restorable_json(&self.path, &reasons)?;
        *self.lock() = reasons;
        Ok(before.is_some())
    }

    fn lock(&self) -> MutexGuard<'_, Reasons> {
        self.reasons.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
