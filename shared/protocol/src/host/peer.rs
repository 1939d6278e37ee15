//! What a host knows of one connection.

use phalanx_lockstep::{PlayerId, StateHash, Tick};
use web_time::Instant;

use crate::channel::{Cursor, SendBuffer};
use crate::{DesyncDump, Hello, Rate, SecretDigest, TokenBucket};

#[derive(Debug)]
pub(super) struct Peer {
    /// `None` for a spectator.
    pub(super) player: Option<PlayerId>,
    pub(super) token: SecretDigest,
    pub(super) stage: Stage,
    /// The host's tick at its last message.
    pub(super) heard_at: Tick,
    /// It waits for a snapshot of this tick or a later one.
    pub(super) needs: Option<Tick>,
    pub(super) era: u8,
    /// It has been repaired after the end, so another repair would only repeat that one.
    pub(super) had_last_repair: bool,
    pub(super) wants_replay: bool,
    pub(super) turns: Cursor,
    /// Hashes that have been received and not compared. A client can be a step ahead of the host's simulation.
    pub(super) hashes: SendBuffer<StateHash>,
    pub(super) limits: PeerLimits,
    pub(super) inquest: Option<Box<Inquest>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// It gets no turn before its snapshot.
    Waiting,
    Welcomed,
    /// It has been sent the last turn and the end.
    Told,
    /// It has simulated them.
    Finished,
    /// It has been told goodbye.
    Done,
    /// It has been told goodbye, and the driver is sending it the replay.
    Fetching,
}

/// What a player can't shake off by reconnecting.
#[derive(Clone, Copy, Debug)]
pub(super) struct PeerLimits {
    pub(super) bytes: TokenBucket,
    /// The first wrong tick of a desync that has not been repaired.
    pub(super) wrong_since: Option<Tick>,
    pub(super) next_repair: Instant,
    pub(super) inquests: u8,
}

/// A desynced state on its way to the host.
#[derive(Debug)]
pub(super) struct Inquest {
    pub(super) evidence: DesyncDump,
    pub(super) bytes: Vec<u8>,
    pub(super) deadline: Instant,
}

impl PeerLimits {
    pub(super) fn new(rate: Rate, now: Instant) -> Self {
        Self { bytes: TokenBucket::new(rate, now), wrong_since: None, next_repair: now, inquests: 0 }
    }
}

impl Peer {
    pub(super) fn new(player: Option<PlayerId>, hello: &Hello, limits: PeerLimits, heard_at: Tick) -> Self {
        Self {
            player,
            token: hello.credentials.token.digest(),
            stage: Stage::Waiting,
            heard_at,
            needs: None,
            era: 0,
            had_last_repair: false,
            wants_replay: false,
            turns: Cursor::at(hello.turns_received),
            hashes: SendBuffer::starting_at(hello.first_hash),
            limits,
            inquest: None,
        }
    }
}
