//! The `hard` bot. It keeps every building busy, scouts, trains what counters the enemy, attacks when it is the stronger,
//! focuses its fire, and retreats from a fight that it would lose.

mod intel;
mod production;
mod tactics;

use phalanx_kit::{Design, Strategy};
use phalanx_lockstep::{GameError, PlayerId, Tick};
use phalanx_sim::{Landmarks, News, View};
use serde::{Deserialize, Serialize};

use self::intel::Intel;
use self::tactics::Tactics;
use super::perception::Perception;
use super::{decode_memory, defence, workers};
use crate::{Command, Event, SkirmishLogic, UnitDetail};

pub(super) struct HardBot {
    player: PlayerId,
    memory: HardMemory,
}

/// The state of a [`HardBot`], which a save keeps.
#[derive(Default, Serialize, Deserialize)]
struct HardMemory {
    landmarks: Landmarks<UnitDetail>,
    intel: Intel,
    tactics: Tactics,
    /// The tick from which it may train another scout.
    next_scout: Tick,
}

impl HardBot {
    pub(super) fn new(player: PlayerId) -> Self {
        Self { player, memory: HardMemory::default() }
    }
}

impl Strategy<SkirmishLogic> for HardBot {
    fn decide(&mut self, game: &SkirmishLogic, view: &View<'_, SkirmishLogic>, news: &News<Event>) -> Vec<Command> {
        let HardMemory { landmarks, intel, tactics, next_scout } = &mut self.memory;
        landmarks.update(view);
        let Some(perception) = Perception::new(self.player, game.rules(), game.map(), view, landmarks) else {
            return Vec::new();
        };
        intel.update(&perception, news);
        let mut commands = production::spend_gold(&perception, intel, next_scout);
        workers::assign_workers(&perception, &mut commands);
        commands.extend(defence::call_militia(&perception));
        commands.extend(tactics.command_army(&perception, intel));
        commands.extend(tactics::send_scout(&perception));
        commands
    }

    fn memory(&self) -> Option<Vec<u8>> {
        serde_json::to_vec(&self.memory).ok()
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        self.memory = decode_memory(memory)?;
        Ok(())
    }
}
