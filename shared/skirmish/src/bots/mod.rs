//! The built-in bots. They know the rules and the map, and otherwise only their fogged view.
//!
//! They go by what a kind can do and never by its name, so they also play changed rules.

mod army;
mod base;
mod labour;
mod monkey;
mod survey;

use bincode::Decode;
use phalanx_kit::{Design, Strategy};
use phalanx_lockstep::{GameError, PlayerId, codec};
use phalanx_math::Rng;
use phalanx_sim::{Landmarks, News, View};

use self::survey::Survey;
use crate::{Command, Event, SkirmishLogic, UnitDetail};

pub(crate) const STRATEGIES: [&str; 4] = ["rusher", "economic", "turtle", "monkey"];

/// More than a bot can know of the largest map.
const MAX_MEMORY_BYTES: usize = 256 << 20;

/// What sets one real bot apart from another.
#[derive(Clone, Copy)]
struct Plan {
    /// The workers that it wants before it builds for war, and in the end.
    workers: (usize, usize),
    /// The most buildings that train soldiers, unless gold piles up.
    factories: usize,
    towers: usize,
    /// Whether it builds for the dearer units, and sends out a scout.
    is_advanced: bool,
    /// The supply of its first attack. Each one that fails makes the next larger.
    wave: u32,
}

const RUSHER: Plan = Plan { workers: (6, 12), factories: 3, towers: 0, is_advanced: false, wave: 7 };
const ECONOMIC: Plan = Plan { workers: (14, 26), factories: 5, towers: 0, is_advanced: true, wave: 36 };
const TURTLE: Plan = Plan { workers: (9, 16), factories: 3, towers: 4, is_advanced: true, wave: 60 };

pub(crate) fn named(name: &str, player: PlayerId, rng: Rng) -> Option<Box<dyn Strategy<SkirmishLogic>>> {
    let plan = match name {
        "rusher" => RUSHER,
        "economic" => ECONOMIC,
        "turtle" => TURTLE,
        "monkey" => return Some(Box::new(monkey::Monkey { player, rng })),
        _ => return None,
    };
    Some(Box::new(Commander { player, plan, rng, landmarks: Landmarks::default(), army: army::Army::default() }))
}

/// Plays the whole game by a plan.
struct Commander {
    player: PlayerId,
    plan: Plan,
    rng: Rng,
    landmarks: Landmarks<UnitDetail>,
    army: army::Army,
}

impl Strategy<SkirmishLogic> for Commander {
    fn decide(&mut self, game: &SkirmishLogic, view: &View<'_, SkirmishLogic>, _: &News<Event>) -> Vec<Command> {
        self.landmarks.update(view);
        let Some(survey) = Survey::new(self.player, game.rules(), game.map(), view, &self.landmarks) else {
            return Vec::new();
        };
        let mut orders = base::develop(&survey, &self.plan, &mut self.rng);
        labour::employ(&survey, &mut orders);
        orders.extend(self.army.lead(&survey, &self.plan, &mut self.rng));
        orders.extend(army::Army::send_scout(&survey));
        orders
    }

    fn memory(&self) -> Option<Vec<u8>> {
        Some(codec::encode(&(&self.rng, &self.landmarks, &self.army)))
    }

    fn recall(&mut self, memory: &[u8]) -> Result<(), GameError> {
        (self.rng, self.landmarks, self.army) = remembered(memory)?;
        Ok(())
    }
}

fn remembered<T: Decode<()>>(memory: &[u8]) -> Result<T, GameError> {
    codec::decode::<T, MAX_MEMORY_BYTES>(memory).map_err(GameError::invalid)
}
