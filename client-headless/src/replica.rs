//! A client's own copy of the match, and the account of its commands.

use std::collections::VecDeque;
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{
    Action, Game, GameError, MatchEnd, MatchSetup, Packed, PlayerId, Simulation, StateHash, Tick, Turn,
};
use phalanx_protocol::{CommandId, CommandTally};

use crate::{ClientError, Event, Summary};

pub(crate) struct Replica<G: Game> {
    game: Arc<G>,
    pub(crate) setup: MatchSetup,
    pub(crate) sim: G::Sim,
    pub(crate) hash: StateHash,
    pub(crate) player: PlayerId,
    /// How many of our commands have been applied or refused, which is also the id of the next.
    settled: u64,
    applied: u64,
}

impl<G: Game> Replica<G> {
    pub(crate) fn create(game: Arc<G>, setup: &Packed) -> Result<Self, ClientError> {
        let setup = setup.to_setup()?;
        setup.check(game.name(), game.version())?;
        let sim = game.create(&setup)?;
        Ok(Self { game, setup, hash: sim.hash(), sim, player: PlayerId(0), settled: 0, applied: 0 })
    }

    pub(crate) fn restore(
        &mut self,
        tick: Tick,
        state: &Packed,
        skipped: CommandTally,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ClientError> {
        let sim = self.game.restore(&self.setup, &state.unpack(MAX_SNAPSHOT_BYTES)?)?;
        if sim.tick() != tick {
            return Err(GameError::invalid(format!("the snapshot of tick {tick} holds tick {}", sim.tick())).into());
        }
        (self.hash, self.sim) = (sim.hash(), sim);
        let unheard = skipped.refused.into_iter().filter(|(command, _)| command.0 >= self.settled);
        events.extend(unheard.map(|(command, reason)| Event::Refused { command, reason }));
        (self.settled, self.applied) = (skipped.settled, skipped.applied.min(skipped.settled));
        events.push_back(Event::Restored(tick));
        Ok(())
    }

    /// Does nothing if our match is already over, which only a desync brings about.
    pub(crate) fn step(&mut self, turn: &Turn, events: &mut VecDeque<Event>) {
        if self.sim.outcome().is_some() {
            return;
        }
        let refusals = self.sim.step(turn);
        self.hash = self.sim.hash();
        for (at, input) in turn.inputs.iter().enumerate() {
            if input.player != self.player || !matches!(input.action, Action::Command(_)) {
                continue;
            }
            let command = CommandId(self.settled);
            match refusals.iter().find(|refusal| refusal.input == at) {
                Some(refusal) => events.push_back(Event::Refused { command, reason: refusal.reason.clone() }),
                None => self.applied += 1,
            }
            self.settled += 1;
        }
        events.push_back(Event::Stepped(self.sim.tick()));
    }

    pub(crate) fn summary(&self, end: MatchEnd, desyncs: u32, reconnects: u32) -> Summary {
        let (commands, refused) = (self.applied, self.settled - self.applied);
        Summary {
            player: self.player,
            end,
            ticks: self.sim.tick(),
            hash: self.hash,
            commands,
            refused,
            desyncs,
            reconnects,
        }
    }
}
