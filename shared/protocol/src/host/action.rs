//! What a host's session asks of its driver, and is told in return.

use phalanx_lockstep::{Compressed, Note, PlayerId, Refusal, StateHash, Tick, Turn};

use crate::{DisconnectReason, MatchManifest, Transmit};

/// One connection. Its driver picks the number, and never uses it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeerId(pub u64);

/// What a [`HostSession`](crate::HostSession) needs done, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostAction {
    /// Send this.
    Send(PeerId, Transmit),
    /// Close the connection. The session has already forgotten it.
    Dismiss(PeerId, DisconnectReason),
    /// The match starts, or goes on after a restart, with these players and the bots that were set. Open the journal, and call
    /// [`journal_opened`](crate::HostSession::journal_opened).
    Start(Box<MatchManifest>),
    /// Write the turn to the journal and call [`turn_journalled`](crate::HostSession::turn_journalled). Then simulate
    /// it and call [`turn_simulated`](crate::HostSession::turn_simulated).
    Seal(Turn),
    /// Call [`snapshot_taken`](crate::HostSession::snapshot_taken) with the state before any later turn.
    TakeSnapshot {
        /// If there is one, write the snapshot to the journal with it, to be [recalled](crate::SessionRecovery).
        session_state: Option<Vec<u8>>,
    },
    /// Let a bot with this strategy play the seat, or none. An empty strategy is the game's first.
    SetBot(PlayerId, Option<String>),
    /// For the log and the journal.
    Note(Note),
    /// For the log alone.
    Log(Note),
    /// For the journal alone.
    Record(Note),
    /// The wait after an outage has run out. Abort the match for this reason, and call [`end`](crate::HostSession::end).
    Abandon(String),
    /// Find out what differs.
    Inquest(DesyncDump),
    /// Send the replay as [frames](crate::ReplayFrame), and close the connection if it misses its
    /// [deadline](crate::TransferDeadline). The session sends it nothing more, and stays open until it is gone.
    SendReplay(PeerId),
}

/// What the host's simulation made of a turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepResult {
    /// The inputs that it refused.
    pub refusals: Vec<Refusal>,
    /// The hash of the new state.
    pub hash: StateHash,
    /// Who is out of the match.
    pub defeated: Vec<PlayerId>,
}

/// What is known of a desync.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesyncDump {
    /// Whose state differed.
    pub player: PlayerId,
    /// That player's name.
    pub name: String,
    /// Where it first did.
    pub tick: Tick,
    /// The host's hash of that tick.
    pub host_hash: StateHash,
    /// The client's.
    pub client_hash: StateHash,
    /// What the client says its state was. `None` if it did not say in time.
    pub state: Option<Compressed>,
}
