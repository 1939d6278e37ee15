//! The configuration of a soak test.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use phalanx_client::external::ExternalConfig;
use phalanx_lockstep::MatchOptions;

use crate::Recording;

/// The configuration of a soak test: which matches to play, and over which network.
#[derive(Clone, Debug)]
pub struct SoakConfig {
    /// The number of matches, over all shards.
    pub matches: u64,
    /// The time after which no further match is started.
    pub duration: Option<Duration>,
    /// The share of the matches to play.
    pub shard: Shard,
    /// Whether the replays of matches that pass are kept too.
    pub keeps_all: bool,
    /// The first match's seed. Each further one has the next.
    pub seed: u64,
    /// The network profile.
    pub net: NetworkProfile,
    /// On [`NetworkProfile::Chaos`], the only faults to inject, by their numbers in each match's sequence.
    pub only_faults: Option<Vec<u32>>,
    /// Recorded matches to play in place of the bots'. A seed picks one by its remainder.
    pub recordings: Vec<Arc<Recording>>,
    /// External bots. Each takes one seat of every match, and the seats rotate with the seed.
    pub external_bots: Vec<ExternalConfig>,
    /// A bug to put into every match, to show that the soak finds it.
    pub plant: Option<InjectedBug>,
    /// The map, the rules and the limits of every match. Its seed and its players are not used. Without a map and rules, the
    /// game [makes them](phalanx_lockstep::Game::soak_setup) by the seed. Without a tick limit, a match lasts at most a minute.
    /// A match whose seed is a multiple of 20 has the game's usual setup, and lasts up to 4 minutes.
    pub options: MatchOptions,
    /// Whether each match's seed picks its tick rate, in place of that in `options`.
    pub varies_tick_rate: bool,
    /// The number of players. Without one, each match's seed decides.
    pub players: Option<u8>,
    /// How many matches are played at a time. It changes no result.
    pub jobs: NonZeroUsize,
    /// The folder for the replays that are kept. It is created for the first.
    pub out: PathBuf,
    /// The folder under which matches keep their files while they run. It must exist.
    pub scratch: PathBuf,
}

impl Default for SoakConfig {
    fn default() -> Self {
        Self {
            matches: 20,
            duration: None,
            shard: Shard::ALL,
            keeps_all: false,
            seed: 1,
            net: NetworkProfile::Perfect,
            only_faults: None,
            recordings: Vec::new(),
            external_bots: Vec::new(),
            plant: None,
            options: MatchOptions::default(),
            varies_tick_rate: false,
            players: None,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            out: "soak-failures".into(),
            scratch: env::temp_dir(),
        }
    }
}

/// One of several equal shares of a soak's matches, written `I/N`. It has the I-th match and every N-th after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: NonZeroU64,
    count: NonZeroU64,
}

/// Text that is no [`Shard`].
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a shard is I/N, with I from 1 to N")]
pub struct InvalidShard;

impl Shard {
    /// The one shard that has all matches.
    pub const ALL: Self = Self { index: NonZeroU64::MIN, count: NonZeroU64::MIN };

    /// How many of a soak's matches it has.
    pub fn share_of(self, matches: u64) -> u64 {
        matches.saturating_sub(self.index.get() - 1).div_ceil(self.count.get())
    }

    /// The position among all matches of one of its own. Both count from 0.
    pub(crate) fn position_of(self, number: u64) -> u64 {
        number * self.count.get() + (self.index.get() - 1)
    }
}

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let (index, count) = text.split_once('/').ok_or(InvalidShard)?;
        let (index, count) = index.parse().ok().zip(count.parse().ok()).ok_or(InvalidShard)?;
        if index <= count { Ok(Self { index, count }) } else { Err(InvalidShard) }
    }
}

/// The network profile of a soak test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkProfile {
    /// A simulated network without loss or delay, in virtual time.
    Perfect,
    /// A simulated network that loses, delays, reorders and repeats packets.
    Lossy,
    /// As [`NetworkProfile::Lossy`], plus partitions, stalls, new addresses, restarts of clients and of the host, power cuts, a
    /// full disk, outages that outlast the grace period, corrupted clients, pauses, spectators and bots on the host.
    /// Every fourth seed also runs a club's lobbies.
    Chaos,
    /// Real sockets on loopback, at the [stepped](phalanx_host::HostPace::Stepped) pace.
    Quic,
}

impl NetworkProfile {
    pub(crate) fn is_bad(self) -> bool {
        matches!(self, Self::Lossy | Self::Chaos)
    }
}

/// A bug that is injected on purpose, to show that the soak finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InjectedBug {
    /// The game depends on state that its snapshots leave out.
    UnsavedState,
    /// One command in twenty gets lost between a bot and its client.
    DroppedCommand,
    /// Each turn is sent before it has reached the journal. It takes a crash to show, and so [`NetworkProfile::Chaos`].
    EarlyTurn,
    /// After an outage the match goes on as soon as anybody is back. It takes an outage to show, and so [`NetworkProfile::Chaos`].
    NoWait,
}
