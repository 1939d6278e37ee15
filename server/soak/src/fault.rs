//! The faults that a soak test can find.

use std::io;

use phalanx_client::ClientError;
use phalanx_client::external::{BotFault, StartError};
use phalanx_host::HostError;
use phalanx_lockstep::{GameError, PlayerId, Tick, TwinError};
use phalanx_recording::Rejected;

/// Why a match of a soak failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SoakFault {
    /// A club's rooms broke a rule, its clients disagreed with its host, or a room's match did not come about.
    #[error("in the club, {0}")]
    Lobby(String),
    /// The game gave no setup for the seed.
    #[error("no match could be set up: {0}")]
    Setup(#[from] GameError),
    /// The host stopped.
    #[error("the host failed: {0}")]
    Host(#[from] HostError),
    /// A client stopped.
    #[error("a client failed: {0}")]
    Client(#[from] ClientError),
    /// Something panicked outside a simulation.
    #[error("{0}")]
    Crashed(String),
    /// The host ended the match without a result.
    #[error("the match was aborted: {0}")]
    Aborted(String),
    /// A restarted host gave the match up.
    #[error("{0}, so the restarted host did not resume the match")]
    NotResumed(String),
    /// An external bot's program could not be started.
    #[error(transparent)]
    BotStart(#[from] StartError),
    /// An external bot crashed, took too long or gave an invalid answer.
    #[error("the bot of player {player} {fault}")]
    ExternalBot {
        /// The bot's seat.
        player: PlayerId,
        /// What it did.
        fault: BotFault,
    },
    /// The match went on for too long.
    #[error("the match was not over after {0} s")]
    Hung(u64),
    /// A client's state differed from the host's, without having been corrupted on purpose.
    #[error("player {player} desynced at tick {tick}")]
    Desync {
        /// The player who desynced.
        player: PlayerId,
        /// The first tick with a wrong state.
        tick: Tick,
    },
    /// A client that was corrupted on purpose stayed so.
    #[error("player {0}, whose state the soak had corrupted on purpose, was never repaired")]
    Unrepaired(PlayerId),
    /// A crash lost a turn that a client had seen, or a power cut lost more than a second.
    #[error("the match had reached tick {seen}, and after a crash its journal holds only {kept} turns")]
    LostTurns {
        /// The tick that was reached.
        seen: Tick,
        /// The tick that the journal leads to.
        kept: Tick,
    },
    /// The match went on, or a seat was lost, while an outage kept a player away.
    #[error("an outage kept player {player} away from tick {from}, and the match went on to tick {to} without it")]
    PlayedThroughOutage {
        /// A player who was in the match when the outage began.
        player: PlayerId,
        /// The tick at which it began.
        from: Tick,
        /// The tick that the match had reached before the player could be back.
        to: Tick,
    },
    /// The replay does not verify.
    #[error("the replay was rejected: {0}")]
    Replay(#[from] Rejected),
    /// A twin that was restored from a snapshot did not play like the original.
    #[error(transparent)]
    Twin(#[from] TwinError),
    /// The game found its own state wrong.
    #[error("at tick {tick} an invariant is broken: {cause}")]
    Invariant {
        /// The tick of the check.
        tick: Tick,
        /// The game's message.
        cause: String,
    },
    /// A command was lost, repeated, changed or overtaken.
    #[error("at tick {tick}, the replay's commands of player {player} are not those that its bot gave: {what}")]
    Commands {
        /// The player who issued the commands.
        player: PlayerId,
        /// The first tick at which the replay and the issued commands differ.
        tick: Tick,
        /// The commands that differ.
        what: String,
    },
    /// The host or a client reports something other than the replay holds.
    #[error("{who} disagrees with the replay: {what}")]
    Disagreement {
        /// The host, or a player's client.
        who: String,
        /// Each thing that differs, with both values.
        what: String,
    },
    /// The system refused a file or a socket.
    #[error("the system failed: {0}")]
    System(io::Error),
}

impl SoakFault {
    /// The first tick that was wrong, if the fault has one.
    pub fn tick(&self) -> Option<Tick> {
        match self {
            Self::Desync { tick, .. } | Self::Invariant { tick, .. } | Self::Commands { tick, .. } => Some(*tick),
            Self::LostTurns { seen: tick, .. } | Self::PlayedThroughOutage { to: tick, .. } => Some(*tick),
            Self::Twin(TwinError::Restore(tick, _)) => Some(*tick),
            Self::Twin(TwinError::Diverged(divergence)) => Some(divergence.tick),
            Self::ExternalBot { fault, .. } => Some(fault.tick),
            Self::Replay(rejected) => rejected.verified_to,
            _ => None,
        }
    }
}
