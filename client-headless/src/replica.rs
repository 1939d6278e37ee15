//! A client's own copy of the match, and the account of its commands.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{
    Action, Compressed, Game, GameError, MatchEnd, MatchSetup, PlayerId, Simulation, StateHash, Tick, Turn,
};
use phalanx_protocol::limits::MAX_PENDING_COMMANDS;
use phalanx_protocol::{CommandId, CommandIds, CommandTally, ShortHash};

use crate::{ClientError, Event, Summary};

pub(crate) struct Replica<G: Game> {
    game: Arc<G>,
    pub(crate) setup: MatchSetup,
    pub(crate) sim: G::Sim,
    pub(crate) hash: StateHash,
    pub(crate) player: Option<PlayerId>,
    /// As the session had them when it gave the event in hand.
    pub(crate) ids: CommandIds,
    /// How many of our commands have been applied or refused, which is also the number of the next.
    settled: u64,
    applied: u64,
    /// The latest commands whose refusal has been reported. A snapshot may bring it again, or take us back before it.
    reported: BTreeSet<CommandId>,
    /// Our state when we first saw that it was not the host's.
    evidence: Option<(Tick, Vec<u8>)>,
}

impl<G: Game> Replica<G> {
    pub(crate) fn create(game: Arc<G>, setup: &Compressed) -> Result<Self, ClientError> {
        let setup = setup.to_setup()?;
        setup.check(game.name(), game.version())?;
        let sim = game.create(&setup)?;
        Ok(Self {
            game,
            setup,
            hash: sim.hash(),
            sim,
            player: None,
            ids: CommandIds::default(),
            settled: 0,
            applied: 0,
            reported: BTreeSet::new(),
            evidence: None,
        })
    }

    pub(crate) fn restore(
        &mut self,
        tick: Tick,
        state: Option<&Compressed>,
        skipped: CommandTally,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ClientError> {
        let sim = match state {
            Some(state) => self.game.restore(&self.setup, &state.unpack(MAX_SNAPSHOT_BYTES)?)?,
            None => self.game.create(&self.setup)?,
        };
        if sim.tick() != tick {
            return Err(GameError::invalid(format!("the snapshot of tick {tick} holds tick {}", sim.tick())).into());
        }
        (self.hash, self.sim, self.evidence) = (sim.hash(), sim, None);
        skipped.refused.into_iter().for_each(|(command, reason)| self.refused(command.0, reason, events));
        (self.settled, self.applied) = (skipped.settled, skipped.applied.min(skipped.settled));
        events.push_back(Event::Restored(tick));
        Ok(())
    }

    /// Does nothing if our match is already over, which only a desync brings about.
    pub(crate) fn step(&mut self, turn: &Turn, check: ShortHash, events: &mut VecDeque<Event>) {
        if self.evidence.is_none() && check != self.hash.into() {
            self.evidence = Some((turn.tick, self.sim.snapshot()));
        }
        if self.sim.outcome().is_some() {
            return;
        }
        let refusals = self.sim.step(turn);
        self.hash = self.sim.hash();
        for (at, input) in turn.inputs.iter().enumerate() {
            if Some(input.player) != self.player || !matches!(input.action, Action::Command(_)) {
                continue;
            }
            match refusals.iter().find(|refusal| refusal.input == at) {
                Some(refusal) => self.refused(self.settled, refusal.reason.clone(), events),
                None => self.applied += 1,
            }
            self.settled += 1;
        }
        events.push_back(Event::Stepped(self.sim.tick()));
    }

    /// Our state at this tick, if we still have it.
    pub(crate) fn state_at(&self, tick: Tick) -> Option<Compressed> {
        match &self.evidence {
            Some((kept, state)) if *kept == tick => Some(Compressed::new(state)),
            _ => (self.sim.tick() == tick).then(|| Compressed::new(&self.sim.snapshot())),
        }
    }

    fn refused(&mut self, number: u64, reason: String, events: &mut VecDeque<Event>) {
        let command = self.ids.of(number);
        if self.reported.insert(command) {
            events.push_back(Event::Refused { command, reason });
        }
        if self.reported.len() > 2 * MAX_PENDING_COMMANDS {
            self.reported.pop_first();
        }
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
