//! The actions that a host's session asks of its driver, and their results.

use phalanx_lockstep::{Compressed, Note, PlayerId, Refusal, StateHash, Tick, Turn};

use crate::{DisconnectReason, MatchManifest, Transmit};

/// A connection's id. The driver picks the number, and never uses it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeerId(pub u64);

/// An action that a [`HostSession`](crate::HostSession) asks of its driver. Actions must be carried out in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostAction {
    /// Send a frame or a datagram on a connection.
    Send(PeerId, Transmit),
    /// Close the connection. The session has already forgotten it.
    Disconnect(PeerId, DisconnectReason),
    /// The match starts, or goes on after a restart, with these players and the bots that were set. Open the journal, and call
    /// [`journal_opened`](crate::HostSession::journal_opened).
    Start(Box<MatchManifest>),
    /// Write the turn to the journal and call [`turn_journalled`](crate::HostSession::turn_journalled). Then simulate
    /// it and call [`turn_simulated`](crate::HostSession::turn_simulated).
    Seal(Turn),
    /// Call [`snapshot_taken`](crate::HostSession::snapshot_taken) with the state before any later turn.
    TakeSnapshot {
        /// If set, write the snapshot to the journal with this state, for [recovery](crate::SessionRecovery).
        session_state: Option<Vec<u8>>,
    },
    /// Let a bot with this strategy play the seat, or none. An empty strategy is the game's first.
    SetBot(PlayerId, Option<String>),
    /// Write the note to the log and the journal.
    LogAndRecordNote(Note),
    /// Write the note to the log only.
    LogNote(Note),
    /// Write the note to the journal only.
    RecordNote(Note),
    /// The wait after an outage has run out. Abort the match for this reason, and call [`end`](crate::HostSession::end).
    Abort(String),
    /// Write a desync report: compare the client's state with the host's.
    ReportDesync(DesyncDump),
    /// Send the replay as [frames](crate::ReplayFrame), and close the connection if it misses its
    /// [deadline](crate::TransferDeadline). The session sends it nothing more, and stays open until it is gone.
    SendReplay(PeerId),
}

/// The result of simulating one turn on the host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepResult {
    /// The inputs that it refused.
    pub refusals: Vec<Refusal>,
    /// The hash of the new state.
    pub hash: StateHash,
    /// The players who are out of the match.
    pub defeated: Vec<PlayerId>,
}

/// The input of a desync report: both hashes, and the state that the client uploaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesyncDump {
    /// The player whose state differed.
    pub player: PlayerId,
    /// That player's name.
    pub name: String,
    /// The first tick that differed.
    pub tick: Tick,
    /// The host's hash of that tick.
    pub host_hash: StateHash,
    /// The client's hash of that tick.
    pub client_hash: StateHash,
    /// The state that the client uploaded. `None` if it did not arrive in time.
    pub state: Option<Compressed>,
}
