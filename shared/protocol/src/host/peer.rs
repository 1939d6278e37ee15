//! The host's state for each connection.

use phalanx_lockstep::{PlayerId, PlayerKey, StateHash, Tick};
use web_time::Instant;

use crate::channel::{SendBuffer, SendCursor};
use crate::{DesyncDump, Hello, PeerIdentity, RateLimit, SecretDigest, TokenBucket};

/// An admitted connection, of a player or a spectator.
#[derive(Debug)]
pub(super) struct Peer {
    /// `None` for a spectator.
    pub(super) player: Option<PlayerId>,
    pub(super) token: SecretDigest,
    /// The key that this connection has proven.
    pub(super) key: Option<PlayerKey>,
    pub(super) is_muted: bool,
    /// Whether it lets the match start.
    pub(super) is_ready: bool,
    pub(super) phase: PeerPhase,
    /// The host's tick at its last message.
    pub(super) heard_tick: Tick,
    /// If set, the peer waits for a snapshot of this tick or a later one.
    pub(super) needs_snapshot: Option<Tick>,
    /// The number of repairs on this connection.
    pub(super) epoch: u8,
    /// It has been repaired after the end, so another repair would only repeat that one.
    pub(super) had_last_repair: bool,
    pub(super) wants_replay: bool,
    /// The peer's position in the match's turns.
    pub(super) turns: SendCursor,
    /// Hashes that have been received and not compared. A client can be a step ahead of the host's simulation.
    pub(super) hashes: SendBuffer<StateHash>,
    pub(super) limits: PeerLimits,
    pub(super) desync_upload: Option<Box<DesyncUpload>>,
}

/// A connection's place in its life cycle. The variants are in order, and are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PeerPhase {
    /// It is admitted but not welcomed, and gets no turn before its snapshot.
    AwaitingSnapshot,
    /// It has been sent `Welcome`, and receives turns.
    Welcomed,
    /// It has been sent the last turn and the end.
    EndSent,
    /// It has simulated the last turn.
    Finished,
    /// It has been sent `Goodbye`.
    GoodbyeSent,
    /// It has been sent `Goodbye`, and the driver is sending it the replay.
    FetchingReplay,
}

/// Rate limits and desync state that carry over to a client's next connection, so that reconnecting does not reset
/// them.
#[derive(Clone, Copy, Debug)]
pub(super) struct PeerLimits {
    /// Limit on the bytes that the client sends.
    pub(super) bytes: TokenBucket,
    /// The first wrong tick of a desync that has not been repaired.
    pub(super) desynced_since: Option<Tick>,
    /// The earliest time of the next repair.
    pub(super) next_repair: Instant,
    /// The number of state dumps that the client has been asked for.
    pub(super) dumps_requested: u8,
}

/// A desynced client's upload of its state, while it is in progress.
#[derive(Debug)]
pub(super) struct DesyncUpload {
    pub(super) dump: DesyncDump,
    pub(super) bytes: Vec<u8>,
    pub(super) deadline: Instant,
}

impl PeerLimits {
    pub(super) fn new(rate: RateLimit, now: Instant) -> Self {
        Self { bytes: TokenBucket::new(rate, now), desynced_since: None, next_repair: now, dumps_requested: 0 }
    }
}

impl Peer {
    pub(super) fn new(
        player: Option<PlayerId>,
        hello: &Hello,
        identity: &PeerIdentity,
        limits: PeerLimits,
        heard_tick: Tick,
    ) -> Self {
        Self {
            player,
            token: hello.credentials.token.digest(),
            key: identity.key,
            is_muted: identity.is_muted,
            is_ready: hello.is_ready,
            phase: PeerPhase::AwaitingSnapshot,
            heard_tick,
            needs_snapshot: None,
            epoch: 0,
            had_last_repair: false,
            wants_replay: false,
            turns: SendCursor::at(hello.turns_received),
            hashes: SendBuffer::starting_at(hello.first_hash),
            limits,
            desync_upload: None,
        }
    }
}
