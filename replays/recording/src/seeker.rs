//! Reaching a tick from the last snapshot before it.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Compressed, Game, MatchSetup, Refusal, StateHash, Tick, Turn, catch_panic};

use phalanx_match::MatchCore;

use crate::{Record, ReplayFault};

/// Buffer of the last snapshot and the turns since, which is enough to rebuild the state after the records so far.
#[derive(Debug, Default)]
pub struct Seeker {
    snapshot: Option<(Tick, Compressed)>,
    turns: Vec<(StateHash, Turn)>,
}

impl Seeker {
    /// Adds a replay's next record. Nothing is simulated yet.
    pub fn push(&mut self, record: Record) {
        match record {
            Record::Turn { hash, turn } => self.turns.push((hash, turn)),
            Record::Snapshot(snapshot) => {
                *self = Self { snapshot: Some((snapshot.tick, snapshot.state)), turns: Vec::new() }
            }
            Record::Note(_) | Record::End(_) => {}
        }
    }

    /// The tick that the records so far lead to.
    pub fn tick(&self) -> Tick {
        Tick(self.snapshot.as_ref().map_or(0, |(tick, _)| tick.0) + self.turns.len() as u32)
    }

    /// Restores the snapshot and simulates the turns, checking each state against its recorded hash.
    ///
    /// `on_step` is called with every turn, and the inputs of it that the game refused.
    pub fn simulate<G: Game>(
        &self,
        game: &G,
        setup: &MatchSetup,
        mut on_step: impl FnMut(&Turn, &[Refusal]),
    ) -> Result<MatchCore<G::Sim>, ReplayFault> {
        let mut core = match &self.snapshot {
            None => catch_panic(|| MatchCore::create(game, setup))??,
            Some((tick, state)) => {
                let state = state.unpack(MAX_SNAPSHOT_BYTES).map_err(|_| ReplayFault::WrongSnapshot(*tick))?;
                let core = catch_panic(|| MatchCore::restore(game, setup, &state))??;
                if core.tick() != *tick {
                    return Err(ReplayFault::WrongSnapshot(*tick));
                }
                core
            }
        };
        for (recorded, turn) in &self.turns {
            if core.hash() != *recorded {
                return Err(ReplayFault::Diverged { tick: turn.tick, recorded: *recorded, simulated: core.hash() });
            }
            if core.outcome().is_some() {
                return Err(ReplayFault::WrongEnd(turn.tick));
            }
            on_step(turn, &core.step(turn)?);
        }
        Ok(core)
    }
}
