//! What an upgrade from an earlier version of skirmish needs beyond matching by name. No system depends on a version.
//!
//! Version 1 wrote its rules and its bots' memories by position. The types here are those layouts, and never change.

use std::collections::BTreeMap;

use bincode::Decode;
use phalanx_lockstep::limits::MAX_RULES_BYTES;
use phalanx_lockstep::{GameError, OldMatch, PlayerId, Tick, codec};
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Class, MoveClass};
use phalanx_sim::{Footprint, Formation, TrailRules, UnitId};
use serde::Serialize;
use serde_json::Value;

use crate::{DefeatCondition, EconomyRules, Kind, KindRules, UnitStatus};

/// The limit on a bot's saved state. It is more than a bot needs on the largest map.
const MAX_MEMORY_BYTES: usize = 256 << 20;

#[derive(Decode, Serialize)]
struct RulesV1 {
    seconds: u32,
    fog: bool,
    scouting: bool,
    trails: Option<TrailRules>,
    defeat: DefeatCondition,
    economy: EconomyRules,
    kinds: Vec<KindRules>,
    formations: Vec<(String, Formation)>,
    classes: Vec<MoveClass>,
    ground: Class,
}

#[derive(Decode, Serialize)]
struct BotMemoryV1 {
    rng: Rng,
    landmarks: BTreeMap<UnitId, LandmarkV1>,
    army: ArmyV1,
}

#[derive(Decode, Serialize)]
struct LandmarkV1 {
    owner: Option<PlayerId>,
    kind: String,
    cells: Footprint,
    health: Option<(u32, u32)>,
    detail: UnitDetailV1,
}

#[derive(Decode, Serialize)]
struct UnitDetailV1 {
    number: Option<Kind>,
    gold: Option<u32>,
    built: Option<Fx>,
    doing: Option<UnitStatus>,
    target: Option<UnitId>,
    queue: Option<Vec<String>>,
    trained: Option<Fx>,
    rally: Option<Vec2>,
}

#[derive(Decode, Serialize)]
struct ArmyV1 {
    is_attacking: bool,
    failed_attacks: u32,
    goal: Option<Vec2>,
    supply_growth: (u32, Tick),
    /// Bots now search the map by other means, and start that afresh.
    search_points: Vec<(Cell, Option<Tick>)>,
}

pub(crate) fn read_positional_rules(bytes: &[u8]) -> Result<Value, GameError> {
    let rules = codec::decode::<RulesV1, MAX_RULES_BYTES>(bytes).map_err(GameError::invalid)?;
    serde_json::to_value(rules).map_err(GameError::invalid)
}

pub(crate) fn upgrade_state(old: &mut OldMatch) {
    if old.version() < 2 {
        old.rename_field("weapon", "balked_ticks", "blocked_ticks");
        old.rename_field("treasury", "sites_until", "site_limit_until");
    }
}

pub(crate) fn upgrade_memory(version: u32, strategy: &str, memory: Vec<u8>) -> Result<Vec<u8>, GameError> {
    fn to_json<T: Decode<()> + Serialize>(memory: &[u8]) -> Result<Vec<u8>, GameError> {
        let memory = codec::decode::<T, MAX_MEMORY_BYTES>(memory).map_err(GameError::invalid)?;
        serde_json::to_vec(&memory).map_err(GameError::invalid)
    }
    match (version, strategy) {
        (2.., _) => Ok(memory),
        (_, "monkey") => to_json::<Rng>(&memory),
        _ => to_json::<BotMemoryV1>(&memory),
    }
}
