//! The `hard` bot. It keeps every building busy, scouts, trains what counters the enemy, attacks when it is the stronger,
//! focuses its fire, and retreats from a fight that it would lose.

mod intel;
mod production;
mod tactics;

use phalanx_kit::Design;
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_sim::{Landmarks, News, View};
use serde::{Deserialize, Serialize};

use self::intel::KnownEnemyArmy;
use self::tactics::ArmyController;
use super::perception::Perception;
use super::{BotPolicy, defence, workers};
use crate::{Command, Event, SkirmishLogic, UnitDetail};

/// The policy of the `hard` bot, for one player.
pub(super) struct HardPolicy(pub PlayerId);

/// The state of a [`HardPolicy`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct HardMemory {
    landmarks: Landmarks<UnitDetail>,
    intel: KnownEnemyArmy,
    tactics: ArmyController,
    /// The tick from which it may train another scout.
    next_scout: Tick,
}

impl BotPolicy for HardPolicy {
    type Memory = HardMemory;

    fn decide(
        &self,
        memory: &mut HardMemory,
        game: &SkirmishLogic,
        view: &View<'_, SkirmishLogic>,
        news: &News<Event>,
    ) -> Vec<Command> {
        let HardMemory { landmarks, intel, tactics, next_scout } = memory;
        landmarks.update(view);
        let Some(perception) = Perception::new(self.0, game.rules(), game.map(), view, landmarks) else {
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
}
