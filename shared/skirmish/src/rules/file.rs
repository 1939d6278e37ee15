//! Reads rules from TOML. docs/skirmish.md describes every key.

use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::Class;
use phalanx_sim::TrailRules;
use serde::Deserialize;
use toml::Spanned;

use super::keys::{OptionalKey, Table, at_most, value_or};
use super::kinds::{KindEntry, KindReader};
use super::limits::*;
use super::movement::{self, FormationEntry, GROUND, MoveClassEntry};
use super::{CombatRules, DefeatCondition, EconomyRules, KindRules, Rules, Stance};

/// A rules file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    seconds: Spanned<u32>,
    fog: Option<bool>,
    #[serde(default)]
    scouting: bool,
    trails: Option<TrailRules>,
    defeat: OptionalKey<DefeatCondition>,
    #[serde(default)]
    economy: EconomyEntry,
    #[serde(default)]
    combat: CombatEntry,
    start: Spanned<Table<u32>>,
    #[serde(default)]
    units: Table<KindEntry>,
    #[serde(default)]
    buildings: Table<KindEntry>,
    #[serde(default)]
    classes: Table<MoveClassEntry>,
    formations: Option<Table<FormationEntry>>,
}

/// The `[economy]` table of a rules file.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct EconomyEntry {
    gold: OptionalKey<u32>,
    supply_limit: OptionalKey<u32>,
    queue: OptionalKey<u32>,
    deposit_gold: OptionalKey<u32>,
    deposit_size: OptionalKey<u8>,
    home_deposits: OptionalKey<u8>,
    far_deposits: OptionalKey<u8>,
}

/// The `[combat]` table of a rules file.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct CombatEntry {
    stance: Option<Stance>,
    leash: OptionalKey<Fx>,
    defensive_leash: OptionalKey<Fx>,
    help_radius: OptionalKey<Fx>,
    memory_seconds: OptionalKey<Fx>,
    flee_distance: OptionalKey<Fx>,
    tower_penalty: OptionalKey<Fx>,
    civilian_penalty: OptionalKey<Fx>,
    overkill_penalty: OptionalKey<Fx>,
    melee_penalty: OptionalKey<Fx>,
}

pub(crate) fn read(file: &TomlFile) -> Result<Rules, TomlError> {
    let parsed: RulesFile = file.parse()?;
    let classes = movement::classes(file, &parsed.classes)?;
    let reader = KindReader { file, units: &parsed.units, buildings: &parsed.buildings, classes: &classes };
    let formations = match &parsed.formations {
        Some(entries) => {
            let entries = at_most(file, entries, MAX_KINDS)?.iter();
            entries.map(|entry| movement::formation(file, entry)).collect::<Result<_, _>>()?
        }
        None => Rules::default().formations,
    };
    let rules = Rules {
        seconds: file.within(&parsed.seconds, SECONDS)?,
        fog: parsed.fog.unwrap_or(true),
        scouting: parsed.scouting,
        trails: parsed.trails,
        defeat: parsed.defeat.as_ref().map_or_else(DefeatCondition::default, |defeat| *defeat.get_ref()),
        economy: economy(file, &parsed.economy)?,
        combat: combat(file, &parsed.combat)?,
        kinds: reader.kinds(parsed.start.get_ref())?,
        formations,
        ground: Class(classes.iter().position(|class| class.name == GROUND).unwrap_or(0) as u8),
        classes: classes.into_iter().map(|named| named.class).collect(),
    };
    let total = rules.starting_count(|_| true);
    let buildings = rules.starting_count(KindRules::is_building);
    if !START.contains(&total) || buildings > MAX_START_BUILDINGS {
        let limits = format!("1 to {}, with at most {MAX_START_BUILDINGS} buildings", START.end());
        return Err(
            file.error(parsed.start.span(), format_args!("a start of {total} is outside the limits of {limits}"))
        );
    }
    match parsed.defeat.filter(|_| rules.defeat == DefeatCondition::NoBuildings && buildings == 0) {
        Some(defeat) => Err(file.error(defeat.span(), "everybody would be out at once: [start] has no building")),
        None => Ok(rules),
    }
}

fn economy(file: &TomlFile, entry: &EconomyEntry) -> Result<EconomyRules, TomlError> {
    Ok(EconomyRules {
        gold: value_or(file, &entry.gold, AMOUNT, 0)?,
        supply_limit: value_or(file, &entry.supply_limit, SUPPLY, *SUPPLY.end())?,
        queue: value_or(file, &entry.queue, QUEUE, 5)?,
        deposit_gold: value_or(file, &entry.deposit_gold, POSITIVE, 1000)?,
        deposit_size: value_or(file, &entry.deposit_size, SIZE, 1)?,
        home_deposits: value_or(file, &entry.home_deposits, DEPOSITS, 0)?,
        far_deposits: value_or(file, &entry.far_deposits, DEPOSITS, 0)?,
    })
}

fn combat(file: &TomlFile, entry: &CombatEntry) -> Result<CombatRules, TomlError> {
    let usual = CombatRules::default();
    Ok(CombatRules {
        stance: entry.stance.unwrap_or(usual.stance),
        leash: value_or(file, &entry.leash, RANGE, usual.leash)?,
        defensive_leash: value_or(file, &entry.defensive_leash, RANGE, usual.defensive_leash)?,
        help_radius: value_or(file, &entry.help_radius, RANGE, usual.help_radius)?,
        memory_seconds: value_or(file, &entry.memory_seconds, WORK, usual.memory_seconds)?,
        flee_distance: value_or(file, &entry.flee_distance, RANGE, usual.flee_distance)?,
        tower_penalty: value_or(file, &entry.tower_penalty, RANGE, usual.tower_penalty)?,
        civilian_penalty: value_or(file, &entry.civilian_penalty, RANGE, usual.civilian_penalty)?,
        overkill_penalty: value_or(file, &entry.overkill_penalty, RANGE, usual.overkill_penalty)?,
        melee_penalty: value_or(file, &entry.melee_penalty, RANGE, usual.melee_penalty)?,
    })
}
