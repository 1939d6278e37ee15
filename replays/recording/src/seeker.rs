//! Reaching a tick from the last snapshot before it.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Compressed, Game, MatchSetup, Refusal, Simulation, StateHash, Tick, Turn, catch_panic};

use crate::{Fault, Record};

/// The shortest way to the state after the records so far: their last snapshot, and the turns since.
#[derive(Debug, Default)]
pub struct Seeker {
    snapshot: Option<(Tick, Compressed)>,
    turns: Vec<(StateHash, Turn)>,
}

impl Seeker {
    /// Takes in a replay's next record. Nothing is simulated yet.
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

    /// Restores the snapshot and simulates the turns, holding each state to its recorded hash.
    ///
    /// `stepped` is told of every turn, and of what the game refused of it.
    pub fn simulate<G: Game>(
        &self,
        game: &G,
        setup: &MatchSetup,
        mut stepped: impl FnMut(&Turn, &[Refusal]),
    ) -> Result<G::Sim, Fault> {
        setup.check(game.name(), game.version())?;
        catch_panic(|| {
            let mut sim = match &self.snapshot {
                None => game.create(setup)?,
                Some((tick, state)) => {
                    let state = state.unpack(MAX_SNAPSHOT_BYTES).map_err(|_| Fault::WrongSnapshot(*tick))?;
                    Some(game.restore(setup, &state)?)
                        .filter(|sim| sim.tick() == *tick)
                        .ok_or(Fault::WrongSnapshot(*tick))?
                }
            };
            for (recorded, turn) in &self.turns {
                let simulated = sim.hash();
                if simulated != *recorded {
                    return Err(Fault::Diverged { tick: turn.tick, recorded: *recorded, simulated });
                }
                if sim.outcome().is_some() {
                    return Err(Fault::WrongEnd(turn.tick));
                }
                stepped(turn, &sim.step(turn));
            }
            Ok(sim)
        })?
    }
}
