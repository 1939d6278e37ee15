//! The recent past of a match, from which clients are served.

use bytes::Bytes;
use phalanx_lockstep::{Compressed, Input, StateHash, Tick};

use crate::CommandTally;
use crate::channel::SendBuffer;
use crate::frame::framed;
use crate::limits::{KEPT_HASHES, KEPT_SNAPSHOT_BYTES, KEPT_TURN_BYTES, KEPT_TURNS};
use crate::message::{HostFrame, SealedTurn, Snapshot, TurnChainHash};

/// A snapshot, shared by all who join while the turns after it are kept.
#[derive(Debug)]
pub(super) struct Checkpoint {
    pub(super) tick: Tick,
    pub(super) frame: Bytes,
    pub(super) tallies: Vec<CommandTally>,
}

#[derive(Debug)]
pub(super) struct History {
    /// Only turns that are in the journal.
    pub(super) turns: SendBuffer<SealedTurn>,
    pub(super) hashes: SendBuffer<StateHash>,
    /// By the number of turns that each covers.
    trails: SendBuffer<TurnChainHash>,
    /// Oldest first.
    checkpoints: Vec<Checkpoint>,
    /// The tick at which the match starts: 0, unless it was taken over from another.
    pub(super) start: Tick,
    delay_ticks: u32,
    interval_ticks: u32,
}

impl History {
    pub(super) fn new(players: usize, delay_ticks: u32, interval_ticks: u32) -> Self {
        let mut history = Self {
            turns: SendBuffer::starting_at(0),
            hashes: SendBuffer::starting_at(0),
            trails: SendBuffer::starting_at(0),
            checkpoints: Vec::new(),
            start: Tick(0),
            delay_ticks,
            interval_ticks,
        };
        history.trails.push(TurnChainHash::default());
        history.keep_snapshot(Tick(0), None, vec![CommandTally::default(); players]);
        history
    }

    /// The last tick that the host has simulated.
    pub(super) fn tick(&self) -> Tick {
        Tick(self.hashes.end().saturating_sub(1) as u32)
    }

    /// How many turns a spectator may have while the match runs.
    pub(super) fn horizon(&self) -> u64 {
        self.turns.end().saturating_sub(self.delay_ticks.into())
    }

    /// The turns so far are another match's. Only spectators are sent them, until their delay has passed.
    pub(super) fn start_here(&mut self) {
        self.start = Tick(self.turns.end() as u32);
    }

    pub(super) fn keep_hash(&mut self, hash: StateHash) {
        self.hashes.push(hash);
        self.hashes.trim(KEPT_HASHES + self.delay_ticks as usize, u64::MAX);
    }

    /// Adds the turn that applies to the state whose hash was kept last.
    pub(super) fn keep_turn(&mut self, inputs: Vec<Input>) {
        let hash = self.hashes.get(self.turns.end()).copied().unwrap_or_default();
        let turn = SealedTurn { check: hash.into(), inputs };
        self.trails.push(self.chain_hash(self.turns.end()).unwrap_or_default().after(&turn));
        self.turns.push(turn);
        self.turns.trim(KEPT_TURNS + (self.delay_ticks + self.interval_ticks) as usize, KEPT_TURN_BYTES);
        self.trails.forget_before(self.turns.first());
        self.prune();
    }

    pub(super) fn keep_snapshot(&mut self, tick: Tick, state: Option<Compressed>, tallies: Vec<CommandTally>) {
        if let Some(chain_hash) = self.chain_hash(tick.0.into()) {
            let frame = framed(&HostFrame::Snapshot(Snapshot { tick, chain_hash, state }));
            self.checkpoints.push(Checkpoint { tick, frame, tallies });
            self.prune();
        }
    }

    /// The trail of the first `turns` turns, if those that follow are kept.
    pub(super) fn chain_hash(&self, turns: u64) -> Option<TurnChainHash> {
        self.trails.get(turns).copied()
    }

    /// The newest checkpoint that is not beyond `last`.
    pub(super) fn checkpoint(&self, last: u64) -> Option<&Checkpoint> {
        self.checkpoints.iter().rfind(|checkpoint| u64::from(checkpoint.tick.0) <= last)
    }

    fn prune(&mut self) {
        let oldest = self.checkpoint(self.horizon()).map_or(0, |checkpoint| checkpoint.tick.0.into());
        let oldest = self.turns.first().max(oldest);
        self.checkpoints.retain(|checkpoint| u64::from(checkpoint.tick.0) >= oldest);
        while let [_, between @ .., _] = self.checkpoints.as_slice()
            && between.iter().map(|checkpoint| checkpoint.frame.len()).sum::<usize>() > KEPT_SNAPSHOT_BYTES
        {
            self.checkpoints.remove(self.checkpoints.len() - 2);
        }
    }
}
