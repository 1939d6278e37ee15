//! A client's own copy of the match, and the count of its commands.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Action, Compressed, Game, GameError, MatchEnd, MatchSetup, PlayerId, Tick, Turn};
use phalanx_match::limits::MAX_PENDING_COMMANDS;
use phalanx_match::{MatchCore, input_results};
use phalanx_protocol::{CommandId, CommandIds, CommandTally, ShortHash};

use crate::{ClientError, Event, Summary};

/// The driver of a [`MatchCore`] that follows a host's turns.
pub(crate) struct Replica<G: Game> {
    game: Arc<G>,
    pub(crate) setup: MatchSetup,
    pub(crate) core: MatchCore<G::Sim>,
    pub(crate) player: Option<PlayerId>,
    /// The session's numbering of our commands, as of the event that is being handled.
    pub(crate) ids: CommandIds,
    /// How many of our commands have been applied or refused, which is also the number of the next.
    settled: u64,
    applied: u64,
    /// The latest commands whose refusal has been reported. After a snapshot the same refusal may arrive again.
    reported: BTreeSet<CommandId>,
    /// Our state at the first hash mismatch, kept for the host's desync report.
    desynced_state: Option<(Tick, Option<Compressed>)>,
}

impl<G: Game> Replica<G> {
    pub(crate) fn create(game: Arc<G>, setup: &Compressed) -> Result<Self, ClientError> {
        let setup = setup.to_setup()?;
        Ok(Self {
            core: MatchCore::create(&*game, &setup)?,
            game,
            setup,
            player: None,
            ids: CommandIds::default(),
            settled: 0,
            applied: 0,
            reported: BTreeSet::new(),
            desynced_state: None,
        })
    }

    /// Replaces the state with the host's. `skipped` holds the results of our commands in the turns before it.
    pub(crate) fn restore(
        &mut self,
        tick: Tick,
        state: Option<&Compressed>,
        skipped: CommandTally,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ClientError> {
        let core = match state {
            Some(state) => MatchCore::restore(&*self.game, &self.setup, &state.unpack(MAX_SNAPSHOT_BYTES)?)?,
            None => MatchCore::create(&*self.game, &self.setup)?,
        };
        if core.tick() != tick {
            return Err(GameError::invalid(format!("the snapshot of tick {tick} holds tick {}", core.tick())).into());
        }
        self.core = core;
        self.desynced_state = None;
        for (command, reason) in skipped.refused {
            self.report_refusal(command.0, reason, events);
        }
        self.settled = skipped.settled;
        self.applied = skipped.applied.min(skipped.settled);
        events.push_back(Event::Restored(tick));
        Ok(())
    }

    /// Applies a turn. It does nothing if our match is already over, which only a desync brings about.
    pub(crate) fn step(
        &mut self,
        turn: &Turn,
        host_hash: ShortHash,
        events: &mut VecDeque<Event>,
    ) -> Result<(), ClientError> {
        if self.desynced_state.is_none() && host_hash != self.core.hash().into() {
            self.desynced_state = Some((turn.tick, self.core.snapshot_if_valid()?));
        }
        if self.core.outcome().is_some() {
            return Ok(());
        }
        let refusals = self.core.step(turn)?;
        for (input, refusal) in input_results(turn, &refusals) {
            if Some(input.player) != self.player || !matches!(input.action, Action::Command(_)) {
                continue;
            }
            match refusal {
                Some(reason) => self.report_refusal(self.settled, reason.to_owned(), events),
                None => self.applied += 1,
            }
            self.settled += 1;
        }
        events.push_back(Event::Stepped(self.core.tick()));
        Ok(())
    }

    pub(crate) fn is_settled(&self, command: CommandId) -> bool {
        command < self.ids.of(self.settled)
    }

    /// Returns our state at this tick, if we still have it.
    pub(crate) fn state_at(&mut self, tick: Tick) -> Result<Option<Compressed>, ClientError> {
        match &self.desynced_state {
            Some((kept, state)) if *kept == tick => Ok(state.clone()),
            _ if self.core.tick() == tick => Ok(self.core.snapshot_if_valid()?),
            _ => Ok(None),
        }
    }

    pub(crate) fn summary(&self, end: MatchEnd, desyncs: u32, reconnects: u32) -> Summary {
        Summary {
            player: self.player,
            end,
            ticks: self.core.tick(),
            hash: self.core.hash(),
            commands: self.applied,
            refused: self.settled - self.applied,
            desyncs,
            reconnects,
        }
    }

    fn report_refusal(&mut self, number: u64, reason: String, events: &mut VecDeque<Event>) {
        let command = self.ids.of(number);
        if self.reported.insert(command) {
            events.push_back(Event::Refused { command, reason });
        }
        if self.reported.len() > 2 * MAX_PENDING_COMMANDS {
            self.reported.pop_first();
        }
    }
}
