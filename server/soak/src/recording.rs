//! A recorded match whose commands a soak plays again.

use std::sync::Arc;

use phalanx_lockstep::{Action, Bot, MatchSetup, PlayerId, Simulation, Tick, Turn};

/// The setup and the commands of a recorded match.
#[derive(Debug)]
pub struct Recording {
    pub(crate) setup: MatchSetup,
    /// Every command, with the tick of its turn and its seat.
    commands: Vec<(Tick, PlayerId, Vec<u8>)>,
}

impl Recording {
    /// Takes the commands of a match's turns, from tick 0. The match ends where they do at the latest.
    pub fn new(setup: MatchSetup, turns: Vec<Turn>) -> Self {
        let setup = MatchSetup { max_ticks: setup.max_ticks.min(turns.len() as u32), ..setup };
        let mut commands = Vec::new();
        for Turn { tick, inputs } in turns {
            commands.extend(inputs.into_iter().filter_map(|input| match input.action {
                Action::Command(bytes) | Action::BotCommand(bytes) => Some((tick, input.player, bytes)),
                Action::Resign => None,
            }));
        }
        Self { setup, commands }
    }
}

/// A bot that issues one seat's recorded commands, each once its tick has come.
pub(crate) struct RecordedPlayer {
    recording: Arc<Recording>,
    player: PlayerId,
    /// The position of the next command. It is found at the first call, so that a restarted client repeats none.
    next: Option<usize>,
}

impl RecordedPlayer {
    pub(crate) fn new(recording: Arc<Recording>, player: PlayerId) -> Self {
        Self { recording, player, next: None }
    }
}

impl<S: Simulation> Bot<S> for RecordedPlayer {
    fn think(&mut self, sim: &S) -> Vec<Vec<u8>> {
        let commands = &self.recording.commands;
        let from = self.next.unwrap_or_else(|| commands.partition_point(|&(tick, ..)| tick < sim.tick()));
        let to = commands.partition_point(|&(tick, ..)| tick <= sim.tick()).max(from);
        self.next = Some(to);
        let own = commands[from..to].iter().filter(|(_, player, _)| *player == self.player);
        own.map(|(.., bytes)| bytes.clone()).collect()
    }
}
