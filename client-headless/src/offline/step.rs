//! One step of an offline match, and its end: what a host and a client would do between them.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, Input, MatchSettings, Note, NoteKind, Panicked, PlayerId, Simulation, Turn,
    catch_panic,
};
use phalanx_protocol::CommandId;
use phalanx_recording::Snapshot;
use tracing::warn;

use super::{MAX_REPLAY_BYTES, Offline};
use crate::{Event, Summary};

const IN_MEMORY: &str = "a record within its limits is written to memory";

impl<G: Game> Offline<G> {
    pub(super) fn step(&mut self) -> Result<(), Panicked> {
        self.let_bots_think()?;
        let (turn, ids) = self.seal();
        // As on a host, a turn that makes the game panic is on record.
        self.replay.turn(self.hash, &turn).expect(IN_MEMORY);
        let refusals = self.sim.step(&turn);
        let (hash, outcome) = (self.sim.hash(), self.sim.outcome());
        (self.tick, self.hash) = (turn.tick.next(), hash);
        for (at, (input, id)) in turn.inputs.iter().zip(ids).enumerate() {
            let Some(command) = id else { continue };
            let seat = &mut self.seats[input.player.index()];
            match refusals.iter().find(|refusal| refusal.input == at) {
                Some(refusal) => {
                    seat.refused = seat.refused.saturating_add(1);
                    self.events.push_back(Event::Refused { command, reason: refusal.reason.clone() });
                }
                None => seat.applied = seat.applied.saturating_add(1),
            }
        }
        self.events.push_back(Event::Stepped(self.tick));
        if let Some(outcome) = outcome {
            self.conclude(EndStatus::Decided(outcome));
        } else if self.replay().len() > MAX_REPLAY_BYTES {
            self.abort(&format!("its replay is over the limit of {MAX_REPLAY_BYTES} bytes"));
        } else if self
            .tick
            .0
            .is_multiple_of(MatchSettings::default().snapshot_interval_s * u32::from(self.setup.tick_rate))
        {
            // As in a host's replay, these are for seeking. One that is over the format's limit is left out.
            let state = self.sim.snapshot();
            if state.len() <= MAX_SNAPSHOT_BYTES {
                let snapshot = Snapshot { tick: self.tick, state: Compressed::new(&state), session_state: Vec::new() };
                self.replay.snapshot(&snapshot).expect(IN_MEMORY);
            }
        }
        Ok(())
    }

    /// Does nothing to a match that has ended.
    pub(super) fn conclude(&mut self, conclusion: EndStatus) {
        if self.end.is_some() {
            return;
        }
        let end = self.replay.conclude(self.tick, self.hash, conclusion).expect(IN_MEMORY);
        self.end = Some(end.clone());
        let player = self.player();
        let seat = player.map(|player| &self.seats[player.index()]);
        let (commands, refused) = seat.map_or((0, 0), |seat| (seat.applied, seat.refused));
        let (ticks, hash) = (end.ticks, end.hash);
        let summary = Summary { player, end, ticks, hash, commands, refused, desyncs: 0, reconnects: 0 };
        self.events.push_back(Event::Ended(summary));
    }

    /// Tells the replay and the game loop.
    pub(super) fn record(&mut self, player: PlayerId, kind: NoteKind) {
        let note = Note { tick: self.tick, player: Some(player), kind };
        self.replay.note(&note).expect(IN_MEMORY);
        self.events.push_back(Event::Note(note));
    }

    fn let_bots_think(&mut self) -> Result<(), Panicked> {
        for (player, bot) in self.players().zip(&mut self.bots) {
            let Some(bot) = bot.as_mut().filter(|_| !self.sim.is_defeated(player)) else { continue };
            let thought = catch_panic(|| bot.think(&self.sim));
            for command in thought.map_err(|panicked| panicked.within(&format!("player {player}'s bot")))? {
                if let Err(error) = self.seats[player.index()].push(None, command) {
                    warn!("a command of player {player}'s bot is dropped: {error}");
                }
            }
        }
        Ok(())
    }

    /// The next turn, and the id of each of its inputs that the caller gave.
    fn seal(&mut self) -> (Turn, Vec<Option<CommandId>>) {
        let (mut turn, mut ids) = (Turn::empty(self.tick), Vec::new());
        for player in self.players() {
            let seat = &mut self.seats[player.index()];
            let action = if seat.is_local() { Action::Command } else { Action::BotCommand };
            for (id, command) in seat.seal(self.setup.tick_rate) {
                turn.inputs.push(Input { player, action: action(command) });
                ids.push(id);
            }
            if !seat.has_waiting() && std::mem::take(&mut seat.surrendering) && !self.sim.is_defeated(player) {
                turn.inputs.push(Input { player, action: Action::Resign });
                ids.push(None);
                let failure = self.bot_failures[player.index()].take();
                self.record(player, failure.map_or(NoteKind::Surrendered, |reason| NoteKind::BotFailed { reason }));
            }
        }
        (turn, ids)
    }
}
