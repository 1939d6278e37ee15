//! Starting a new match from a moment of another's replay.

mod original;
mod prefix;
mod provenance;

use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_lockstep::{EndStatus, Game, MatchSetup, PlayerId, Tick, catch_panic};
use phalanx_recording::{Index, ReadError, Rejected, ReplayFault, ReplayOverview};
use tracing::warn;

use self::original::OriginalMatch;
pub(crate) use self::original::OriginalPassword;
use self::prefix::CopiedPrefix;
pub(crate) use self::prefix::{MAX_PREFIX_BYTES, ReplayPrefix};
use self::provenance::{MAX_TAKEOVERS, Provenance};

/// A moment of a replay, from which any number of matches can [start](crate::MatchConfig::taking_over).
///
/// It does not need the file any more, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Takeover {
    setup: Arc<MatchSetup>,
    tick: Tick,
    defeated: Vec<PlayerId>,
    pub(crate) prefix: ReplayPrefix,
    pub(crate) original: OriginalMatch,
}

/// Why no match can start from a replay.
#[derive(Debug, thiserror::Error)]
#[error("cannot take over from {}: {fault}", path.display())]
#[non_exhaustive]
pub struct TakeoverError {
    /// The replay.
    pub path: PathBuf,
    /// The cause.
    pub fault: TakeoverFault,
}

/// The kinds of [`TakeoverError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TakeoverFault {
    /// It can't be read, is of another game or a later version, does not lead to its hashes, or can't be upgraded.
    #[error(transparent)]
    Rejected(#[from] Rejected),
    /// It is a folder, a pipe or a device.
    #[error("it is not a plain file")]
    NotAFile,
    /// It ends before the tick.
    #[error("it ends at tick {last}, before {wanted}")]
    #[non_exhaustive]
    PastTheEnd {
        /// The tick that was asked for.
        wanted: Tick,
        /// The replay's last.
        last: Tick,
    },
    /// It is damaged before the tick, or anywhere if none was asked for.
    #[error("{cause}; name a tick up to {last}")]
    #[non_exhaustive]
    Damaged {
        /// The last tick before the damage.
        last: Tick,
        /// The damage.
        cause: String,
    },
    /// One of its signatures is false or missing. The new host would sign whatever it took from it.
    #[error("{0}")]
    Forged(String),
    /// Nothing is left to play at this tick.
    #[error("its match is decided at tick {0}; name an earlier tick")]
    Decided(Tick),
    /// Players could not be sent the state at this tick, for this reason.
    #[error("at tick {0} {1}; name another tick")]
    NoSnapshot(Tick, String),
    /// There is too much to copy.
    #[error("up to tick {0} it takes more than {mib} MiB; name an earlier tick", mib = MAX_PREFIX_BYTES >> 20)]
    TooLarge(Tick),
    /// It goes back through too many takeovers.
    #[error("it goes back through {MAX_TAKEOVERS} takeovers, which is the limit")]
    TooManyTakeovers,
    /// The system gave no random bytes for a reserved seat's token.
    #[error("cannot get random bytes: {0}")]
    Random(String),
}

impl Takeover {
    /// Prepares a takeover at a tick of a replay or a save. Without a tick, it takes the last one that is not decided.
    ///
    /// It simulates every turn up to there, so that the new match's replay is sure to verify. That blocks. A replay of an
    /// earlier version is simulated by the game's [archive](Game::archive), and upgraded at that tick.
    ///
    /// If the replay lies in its host's data folder, the match's tokens and password are taken from there.
    pub fn from_replay(game: &impl Game, path: &Path, tick: Option<Tick>) -> Result<Self, TakeoverError> {
        Self::from_replay_with_secrets(game, path, tick, None)
    }

    /// Like [`from_replay`](Self::from_replay), and also looks for the match's tokens and password in this data folder.
    pub fn from_replay_with_secrets(
        game: &impl Game,
        path: &Path,
        tick: Option<Tick>,
        data: Option<&Path>,
    ) -> Result<Self, TakeoverError> {
        let read = catch_panic(|| Self::read(game, path, tick, data));
        let read = read.unwrap_or_else(|panicked| Err(Rejected::from(ReplayFault::from(panicked)).into()));
        read.map_err(|fault| TakeoverError { path: path.to_owned(), fault })
    }

    /// The replay's setup, in the game's current version.
    pub fn setup(&self) -> &MatchSetup {
        &self.setup
    }

    /// The tick at which a match starts.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The seats that are defeated at that tick.
    pub fn defeated(&self) -> &[PlayerId] {
        &self.defeated
    }

    fn read(game: &impl Game, path: &Path, wanted: Option<Tick>, data: Option<&Path>) -> Result<Self, TakeoverFault> {
        // Checked first, since opening a pipe would wait for its writer.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(TakeoverFault::NotAFile);
        }
        let file = File::open(path).map_err(|error| Rejected::from(ReadError::Io(error)))?;
        let mut provenance = Provenance::default();
        let index =
            Index::build_with(BufReader::new(&file), |record| provenance.read(record)).map_err(Rejected::from)?;
        let copy_to = |tick| {
            (&file).rewind().map_err(|error| Rejected::from(ReadError::Io(error)))?;
            prefix::copy(game, BufReader::new(&file), &provenance.clone().notes(&index, tick)?, tick)
                .map(|copied| (tick, copied))
        };
        let (tick, CopiedPrefix { prefix, setup, defeated }) = match copy_to(choose_tick(&index, path, wanted)?) {
            // A replay may be cut between its last turn and its end, so only the state can tell.
            Err(TakeoverFault::Decided(last)) if wanted.is_none() && last > Tick(0) => copy_to(Tick(last.0 - 1))?,
            copied => copied?,
        };
        let overview =
            (&file).rewind().map_err(ReadError::Io).and_then(|()| ReplayOverview::read(BufReader::new(&file)));
        let real_path = path.canonicalize().unwrap_or_default();
        let folders: Vec<&Path> = data.into_iter().chain(real_path.ancestors().nth(2)).collect();
        let original = OriginalMatch::read(game, &overview.map_err(Rejected::from)?, &folders);
        let original = original.map_err(|error| TakeoverFault::Random(error.to_string()))?;
        Ok(Self { setup: Arc::new(setup), tick, defeated, original, prefix })
    }
}

/// Checks the wanted tick against the replay's end and any damage. Without one, it picks the last tick before a result.
fn choose_tick(index: &Index, path: &Path, wanted: Option<Tick>) -> Result<Tick, TakeoverFault> {
    let last = index.last_tick();
    let damage = index.end().err().filter(|error| !matches!(error, ReadError::CutShort { .. }));
    match (wanted, damage) {
        (_, Some(forged)) if forged.is_forgery() => Err(TakeoverFault::Forged(forged.to_string())),
        (Some(wanted), damage) if wanted <= last => {
            if let Some(damage) = damage {
                warn!("{path:?}: {damage}, which is after tick {wanted}");
            }
            Ok(wanted)
        }
        (_, Some(damage)) => Err(TakeoverFault::Damaged { last, cause: damage.to_string() }),
        (Some(wanted), None) => Err(TakeoverFault::PastTheEnd { wanted, last }),
        (None, None) => {
            let is_decided = index.end().is_ok_and(|end| matches!(end.conclusion, EndStatus::Decided(_)));
            Ok(Tick(last.0.saturating_sub(is_decided.into())))
        }
    }
}
