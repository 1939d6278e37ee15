//! A match's recent turns, hashes and snapshots, from which clients are served.

use bytes::Bytes;
use phalanx_lockstep::{Compressed, Input, StateHash, Tick};

use crate::CommandTally;
use crate::channel::SendBuffer;
use crate::frame::framed;
use crate::limits::{KEPT_HASHES, KEPT_SNAPSHOT_BYTES, KEPT_TURN_BYTES, KEPT_TURNS};
use crate::message::{HostFrame, SealedTurn, Snapshot, TurnChainHash};

/// An encoded snapshot, shared by all who join while the turns after it are kept.
#[derive(Debug)]
pub(super) struct CachedSnapshot {
    pub(super) tick: Tick,
    pub(super) frame: Bytes,
    pub(super) tallies: Vec<CommandTally>,
}

/// Bounded buffers of a match's recent turns, hashes and snapshots.
#[derive(Debug)]
pub(super) struct MatchHistory {
    /// Only turns that are in the journal.
    pub(super) turns: SendBuffer<SealedTurn>,
    pub(super) hashes: SendBuffer<StateHash>,
    /// Chain hashes, indexed by the number of turns that each covers.
    chain_hashes: SendBuffer<TurnChainHash>,
    /// Oldest first.
    snapshots: Vec<CachedSnapshot>,
    /// The tick at which the match starts: 0, unless it was taken over from another.
    pub(super) start: Tick,
    /// The spectators' delay.
    delay_ticks: u32,
    /// The time between two snapshots in the journal.
    interval_ticks: u32,
}

impl MatchHistory {
    pub(super) fn new(players: usize, delay_ticks: u32, interval_ticks: u32) -> Self {
        let mut history = Self {
            turns: SendBuffer::starting_at(0),
            hashes: SendBuffer::starting_at(0),
            chain_hashes: SendBuffer::starting_at(0),
            snapshots: Vec::new(),
            start: Tick(0),
            delay_ticks,
            interval_ticks,
        };
        history.chain_hashes.push(TurnChainHash::default());
        history.push_snapshot(Tick(0), None, vec![CommandTally::default(); players]);
        history
    }

    /// The last tick that the host has simulated.
    pub(super) fn tick(&self) -> Tick {
        Tick(self.hashes.end().saturating_sub(1) as u32)
    }

    /// How many turns a spectator may have while the match runs.
    pub(super) fn spectator_turns(&self) -> u64 {
        self.turns.end().saturating_sub(self.delay_ticks.into())
    }

    /// Marks a takeover: the turns so far are another match's. Only spectators are sent them, until their delay has
    /// passed.
    pub(super) fn mark_takeover(&mut self) {
        self.start = Tick(self.turns.end() as u32);
    }

    /// Forgets all turns and snapshots so far, which no client of the new version could simulate.
    pub(super) fn mark_upgrade(&mut self, chain_hash: TurnChainHash) {
        let tick = self.turns.end();
        self.turns = SendBuffer::starting_at(tick);
        self.hashes = SendBuffer::starting_at(tick);
        self.chain_hashes = SendBuffer::starting_at(tick);
        self.chain_hashes.push(chain_hash);
        self.snapshots.clear();
    }

    pub(super) fn push_hash(&mut self, hash: StateHash) {
        self.hashes.push(hash);
        self.hashes.trim(KEPT_HASHES + self.delay_ticks as usize, u64::MAX);
    }

    /// Adds the turn that applies to the state whose hash was kept last.
    pub(super) fn push_turn(&mut self, inputs: Vec<Input>) {
        let hash = self.hashes.get(self.turns.end()).copied().unwrap_or_default();
        let turn = SealedTurn { short_hash: hash.into(), inputs };
        self.chain_hashes.push(self.chain_hash(self.turns.end()).unwrap_or_default().after(&turn));
        self.turns.push(turn);
        self.turns.trim(KEPT_TURNS + (self.delay_ticks + self.interval_ticks) as usize, KEPT_TURN_BYTES);
        self.chain_hashes.discard_before(self.turns.first());
        self.prune();
    }

    pub(super) fn push_snapshot(&mut self, tick: Tick, state: Option<Compressed>, tallies: Vec<CommandTally>) {
        if let Some(chain_hash) = self.chain_hash(tick.0.into()) {
            let frame = framed(&HostFrame::Snapshot(Snapshot { tick, chain_hash, state }));
            self.snapshots.push(CachedSnapshot { tick, frame, tallies });
            self.prune();
        }
    }

    /// The chain hash of the first `turns` turns, if those that follow are kept.
    pub(super) fn chain_hash(&self, turns: u64) -> Option<TurnChainHash> {
        self.chain_hashes.get(turns).copied()
    }

    /// The newest snapshot whose tick is at most `last`.
    pub(super) fn newest_snapshot(&self, last: u64) -> Option<&CachedSnapshot> {
        self.snapshots.iter().rfind(|snapshot| u64::from(snapshot.tick.0) <= last)
    }

    /// Drops the snapshots that no client can use any more, and then those over the memory limit.
    fn prune(&mut self) {
        let oldest = self.newest_snapshot(self.spectator_turns()).map_or(0, |snapshot| snapshot.tick.0.into());
        let oldest = self.turns.first().max(oldest);
        self.snapshots.retain(|snapshot| u64::from(snapshot.tick.0) >= oldest);
        while let [_, between @ .., _] = self.snapshots.as_slice()
            && between.iter().map(|snapshot| snapshot.frame.len()).sum::<usize>() > KEPT_SNAPSHOT_BYTES
        {
            self.snapshots.remove(self.snapshots.len() - 2);
        }
    }
}
