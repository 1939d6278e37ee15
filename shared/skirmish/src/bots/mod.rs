//! The built-in bots. They know the rules and the map, and otherwise only their fogged view.
//!
//! They go by what a kind can do and never by its name, so they also play changed rules.

mod army;
mod base;
mod defence;
mod hard;
mod monkey;
mod perception;
mod sweep;
mod workers;

use phalanx_kit::{Design, Strategy};
use phalanx_lockstep::{GameError, PlayerId};
use phalanx_math::Rng;
use phalanx_sim::{Landmarks, News, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::perception::Perception;
use crate::{Command, Event, SkirmishLogic, UnitDetail};

pub(crate) const STRATEGIES: [&str; 5] = ["rusher", "economic", "turtle", "monkey", "hard"];

/// The parameters that set the scripted bots apart.
#[derive(Clone, Copy)]
struct BotProfile {
    /// The number of workers that it wants before it builds military buildings, and in the end.
    workers: (usize, usize),
    /// The most buildings that train soldiers, unless gold piles up.
    factories: usize,
    towers: usize,
    /// Whether it builds for the more expensive units, and sends out a scout.
    is_advanced: bool,
    /// The supply of its first attack wave. Each one that fails makes the next larger.
    wave_supply: u32,
}

const RUSHER: BotProfile = BotProfile { workers: (6, 12), factories: 3, towers: 0, is_advanced: false, wave_supply: 7 };
const ECONOMIC: BotProfile =
    BotProfile { workers: (14, 26), factories: 5, towers: 0, is_advanced: true, wave_supply: 36 };
const TURTLE: BotProfile = BotProfile { workers: (9, 16), factories: 3, towers: 4, is_advanced: true, wave_supply: 60 };

/// Creates the bot with this name, or `None` if there is none.
pub(crate) fn create(name: &str, player: PlayerId, rng: Rng) -> Option<Box<dyn Strategy<SkirmishLogic>>> {
    let profile = match name {
        "rusher" => RUSHER,
        "economic" => ECONOMIC,
        "turtle" => TURTLE,
        "monkey" => return Some(Box::new(StatefulBot { policy: monkey::MonkeyPolicy(player), memory: rng })),
        "hard" => return Some(Box::new(StatefulBot { policy: hard::HardPolicy(player), memory: Default::default() })),
        _ => return None,
    };
    let memory = ScriptedMemory { rng, landmarks: Landmarks::default(), army: army::ArmyManager::default() };
    Some(Box::new(StatefulBot { policy: ScriptedPolicy { player, profile }, memory }))
}

/// A way of playing, apart from the state that it keeps between decisions.
trait BotPolicy: Send {
    type Memory: Serialize + DeserializeOwned + Send;

    fn decide(
        &self,
        memory: &mut Self::Memory,
        game: &SkirmishLogic,
        view: &View<'_, SkirmishLogic>,
        news: &News<Event>,
    ) -> Vec<Command>;
}

/// Bot that plays by a [`BotPolicy`], and whose memory a save keeps as JSON.
struct StatefulBot<P: BotPolicy> {
    policy: P,
    memory: P::Memory,
}

impl<P: BotPolicy> Strategy<SkirmishLogic> for StatefulBot<P> {
    fn decide(&mut self, game: &SkirmishLogic, view: &View<'_, SkirmishLogic>, news: &News<Event>) -> Vec<Command> {
        self.policy.decide(&mut self.memory, game, view, news)
    }

    fn memory(&self) -> Option<Vec<u8>> {
        serde_json::to_vec(&self.memory).ok()
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        self.memory = serde_json::from_slice(memory).map_err(GameError::invalid)?;
        Ok(())
    }
}

/// Policy that plays the whole game by a [`BotProfile`].
struct ScriptedPolicy {
    player: PlayerId,
    profile: BotProfile,
}

/// The state of a [`ScriptedPolicy`].
#[derive(Serialize, Deserialize)]
struct ScriptedMemory {
    rng: Rng,
    landmarks: Landmarks<UnitDetail>,
    army: army::ArmyManager,
}

impl BotPolicy for ScriptedPolicy {
    type Memory = ScriptedMemory;

    fn decide(
        &self,
        memory: &mut ScriptedMemory,
        game: &SkirmishLogic,
        view: &View<'_, SkirmishLogic>,
        _: &News<Event>,
    ) -> Vec<Command> {
        let ScriptedMemory { rng, landmarks, army } = memory;
        landmarks.update(view);
        let Some(perception) = Perception::new(self.player, game.rules(), game.map(), view, landmarks) else {
            return Vec::new();
        };
        let mut commands = base::spend_gold(&perception, &self.profile, rng);
        workers::assign_workers(&perception, &mut commands);
        commands.extend(defence::call_militia(&perception));
        commands.extend(army.command_army(&perception, &self.profile, rng));
        commands.extend(army::ArmyManager::send_scout(&perception));
        commands
    }
}
