//! The host's error types.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::{GameError, Panicked, PlayerId};
use phalanx_protocol::{AdminCommandError, Fingerprint, MatchId};
use phalanx_recording::Rejected;

/// An error that stops a host or one of its matches.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The address is taken, or not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// A file or folder can't be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The operation that failed, as a verb.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// Another host holds the data folder's lock.
    #[error("another host is using the data folder {}", .0.display())]
    FolderInUse(PathBuf),
    /// Another host holds the lock of an unfinished match's journal.
    #[error("another host is writing the journal {}", .0.display())]
    JournalInUse(PathBuf),
    /// The key file holds no key.
    #[error("{} is not an Ed25519 key in PKCS#8 DER: restore it, or delete it to get a new fingerprint", .0.display())]
    BadKey(PathBuf),
    /// An earlier match with this name has left a replay.
    #[error("the replay {} exists already, and is never overwritten", .0.display())]
    ReplayExists(PathBuf),
    /// A match with this name is open.
    #[error("a match named {0} is open already")]
    MatchExists(MatchId),
    /// An earlier host left a match with this name, and this host could not resume it.
    #[error("{} holds a match of that name that could not be resumed; delete the file to give that match up", .0.display())]
    Suspended(PathBuf),
    /// The match that is taken over had a password, and the data folder with its digest was not found.
    #[error(
        "the match that is taken over had a password, which is not in its replay; give a password, or open the match to all"
    )]
    PasswordLost,
    /// The host has reached a limit, which the text names.
    #[error("the host is full: {0}")]
    Full(String),
    /// The host opens no more matches for rooms.
    #[error("the host is about to stop")]
    Draining,
    /// A match's metadata is larger than this many bytes.
    #[error("the metadata is over {0} bytes")]
    MetadataTooLarge(usize),
    /// A match's seats or bots are invalid.
    #[error("{0}")]
    Seats(String),
    /// A match that takes over from a replay was given another setup than the replay's.
    #[error("a match that takes over from a replay keeps its map, rules, seed, teams, tick rate and tick limit")]
    ChangedSetup,
    /// An unfinished match's journal is damaged or fails verification.
    #[error("cannot resume {}: {}", .0.display(), .1)]
    Resume(PathBuf, Rejected),
    /// An unfinished match's journal names another host's key, so this host can't go on signing it.
    #[error(
        "cannot resume {}: it {}, and this host is {ours}; restore the identity.key that the match started with",
        path.display(),
        theirs.map_or("is unsigned".to_owned(), |theirs| format!("is the journal of host {theirs}"))
    )]
    #[non_exhaustive]
    OtherHost {
        /// The journal.
        path: PathBuf,
        /// The key that the journal names, or `None` if it is unsigned.
        theirs: Option<Fingerprint>,
        /// This host's key.
        ours: Fingerprint,
    },
    /// The game does not accept a setup.
    #[error(transparent)]
    Game(#[from] GameError),
    /// The game panicked before its match had started.
    #[error(transparent)]
    Panicked(#[from] Panicked),
    /// The file `history.sqlite` in the data folder can't be used.
    #[error("cannot use history.sqlite: {0}")]
    History(Box<dyn std::error::Error + Send + Sync>),
    /// The system refused a thread, random bytes or the like.
    #[error("cannot {0}: {1}")]
    System(&'static str, String),
}

impl From<rusqlite::Error> for HostError {
    fn from(error: rusqlite::Error) -> Self {
        Self::History(error.into())
    }
}

impl HostError {
    /// Returns a closure for `map_err` that makes a [`File`](Self::File) error.
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }

    /// Returns a closure for `map_err` that makes a [`System`](Self::System) error.
    pub(crate) fn system<E: ToString>(action: &'static str) -> impl FnOnce(E) -> Self {
        move |cause| Self::System(action, cause.to_string())
    }
}

/// The error of an [`AdminHandle`](crate::AdminHandle) call.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdminHandleError {
    /// The match has closed, or never existed.
    #[error("there is no open match {0}")]
    NoSuchMatch(MatchId),
    /// The match's state does not allow the command.
    #[error(transparent)]
    Refused(#[from] AdminCommandError),
    /// The player has no key and is not connected, so there is nothing to ban or mute.
    #[error("player {0} has no key and is not connected, so there is nothing to go by")]
    NotConnected(PlayerId),
    /// The match has no replay with an end.
    #[error("match {0} has no result")]
    NoResult(MatchId),
    /// The name is empty or too long, or has control characters.
    #[error("a name must have 1 to {MAX_NAME_CHARS} characters, and no control characters")]
    InvalidName,
    /// The host failed.
    #[error(transparent)]
    Host(#[from] HostError),
}
