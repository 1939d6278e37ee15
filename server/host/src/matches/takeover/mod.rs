//! Starting a new match from a moment of another's replay.

mod original;
mod provenance;

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_lockstep::{Compressed, Game, MatchSettings, MatchSetup, PlayerId, Simulation, Tick, catch_panic};
use phalanx_protocol::SessionRecovery;
use phalanx_recording::{
    Header, Index, PlaybackStep, ReadError, Reader, Record, Rejected, ReplayFault, ReplayOverview, Snapshot, Writer,
};
use tracing::warn;

use self::original::OriginalMatch;
pub(crate) use self::original::OriginalPassword;
use self::provenance::{MAX_TAKEOVERS, Provenance};

/// The largest [`ReplayPrefix`]. It is held in memory until the match starts.
pub(crate) const MAX_PREFIX_BYTES: usize = 256 << 20;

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

/// The part of a replay that a takeover copies to the start of its own journal.
///
/// It is encoded as a replay without a host or an end: the notes that say where the turns are from, the turns, and
/// snapshots with a blank session state, of which the last is the state to start from.
///
/// The notes come first, so that no cut copy of a journal shows the turns without them.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ReplayPrefix(pub(crate) Arc<[u8]>);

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
    /// It can't be read, is of another game or version, or does not lead to its hashes.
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
    /// It simulates every turn up to there, so that the new match's replay is sure to verify. That blocks.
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

    /// The replay's setup.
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
        let setup = &index.header().setup;
        setup.check(game.name(), game.version()).map_err(|error| Rejected::from(ReplayFault::from(error)))?;
        let seek = |tick| index.seek(game, BufReader::new(&file), tick);
        let tick = choose_tick(&index, path, wanted, |tick| Ok(seek(tick)?.sim().outcome().is_some()))?;

        let too_large = |tick| move |_: io::Error| TakeoverFault::TooLarge(tick);
        let mut writer = Writer::new(Vec::new(), &Header::new(setup.clone())).map_err(too_large(Tick(0)))?;
        for note in provenance.notes(&index, tick)? {
            writer.note(&note).map_err(too_large(Tick(0)))?;
        }
        let interval_ticks = MatchSettings::default().snapshot_interval_s * u32::from(setup.tick_rate);
        let mut playback = seek(Tick(0))?;
        let mut hash = playback.sim().hash();
        loop {
            let sim = playback.sim();
            let at = sim.tick();
            if sim.outcome().is_some() {
                return Err(TakeoverFault::Decided(at));
            }
            if at == tick || (at.0 > 0 && at.0.is_multiple_of(interval_ticks)) {
                let state = Compressed::new(&sim.snapshot());
                let session_state = SessionRecovery::empty_session_state(setup.players());
                writer.snapshot(&Snapshot { tick: at, state, session_state }).map_err(too_large(at))?;
            }
            if writer.get_ref().len() > MAX_PREFIX_BYTES {
                return Err(TakeoverFault::TooLarge(at));
            }
            if at == tick {
                break;
            }
            let PlaybackStep::Turn { turn, hash: next, .. } = playback.step()? else {
                return Err(TakeoverFault::PastTheEnd { wanted: tick, last: at });
            };
            writer.turn(hash, &turn).map_err(too_large(at))?;
            hash = next;
        }
        // This checks the last state against its hash too.
        playback.advance_to(tick)?;
        let seats = (0..setup.players() as u8).map(PlayerId);
        let defeated = seats.filter(|&player| playback.sim().is_defeated(player)).collect();
        let overview =
            (&file).rewind().map_err(ReadError::Io).and_then(|()| ReplayOverview::read(BufReader::new(&file)));
        let real_path = path.canonicalize().unwrap_or_default();
        let folders: Vec<&Path> = data.into_iter().chain(real_path.ancestors().nth(2)).collect();
        let original = OriginalMatch::read(game, &overview.map_err(Rejected::from)?, &folders);
        let original = original.map_err(|error| TakeoverFault::Random(error.to_string()))?;
        Ok(Self {
            setup: Arc::new(setup.clone()),
            tick,
            defeated,
            original,
            prefix: ReplayPrefix(writer.get_ref().as_slice().into()),
        })
    }
}

/// Checks the wanted tick against the replay's end and any damage. Without one, it picks the last undecided tick.
fn choose_tick(
    index: &Index,
    path: &Path,
    wanted: Option<Tick>,
    is_decided: impl FnOnce(Tick) -> Result<bool, Rejected>,
) -> Result<Tick, TakeoverFault> {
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
        // A replay may be cut between its last turn and its end, so only the state can tell.
        (None, None) => Ok(Tick(last.0.saturating_sub(is_decided(last)?.into()))),
    }
}

impl ReplayPrefix {
    pub(crate) fn records(&self) -> Result<impl Iterator<Item = Result<Record, ReadError>>, ReadError> {
        let (mut reader, _) = Reader::new(&*self.0)?;
        Ok(std::iter::from_fn(move || {
            if reader.position().offset_bytes() < self.0.len() as u64 { reader.next_record().transpose() } else { None }
        }))
    }
}

impl fmt::Debug for ReplayPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReplayPrefix({} bytes)", self.0.len())
    }
}
