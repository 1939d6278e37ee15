//! Reads rules from TOML. docs/skirmish.md describes every key.

use phalanx_maps::{TomlError, TomlFile};
use phalanx_nav::Class;
use phalanx_sim::Trails;
use serde::Deserialize;
use toml::Spanned;

use super::keys::{Key, Table, at_most, or};
use super::kinds::{Entry, Reader};
use super::limits::*;
use super::moving::{self, GROUND, Layout, WayOfMoving};
use super::{Defeat, Economy, KindRules, Rules};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    seconds: Spanned<u32>,
    fog: Option<bool>,
    #[serde(default)]
    scouting: bool,
    trails: Option<Trails>,
    defeat: Key<Defeat>,
    #[serde(default)]
    economy: Money,
    start: Spanned<Table<u32>>,
    #[serde(default)]
    units: Table<Entry>,
    #[serde(default)]
    buildings: Table<Entry>,
    #[serde(default)]
    classes: Table<WayOfMoving>,
    formations: Option<Table<Layout>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Money {
    gold: Key<u32>,
    supply_limit: Key<u32>,
    queue: Key<u32>,
    deposit_gold: Key<u32>,
    deposit_size: Key<u8>,
    home_deposits: Key<u8>,
    far_deposits: Key<u8>,
}

pub(crate) fn read(file: &TomlFile) -> Result<Rules, TomlError> {
    let written: File = file.parse()?;
    let classes = moving::classes(file, &written.classes)?;
    let reader = Reader { file, units: &written.units, buildings: &written.buildings, classes: &classes };
    let formations = match &written.formations {
        Some(layouts) => {
            let layouts = at_most(file, layouts, MAX_KINDS)?.iter();
            layouts.map(|entry| moving::formation(file, entry)).collect::<Result<_, _>>()?
        }
        None => Rules::default().formations,
    };
    let rules = Rules {
        seconds: file.within(&written.seconds, SECONDS)?,
        fog: written.fog.unwrap_or(true),
        scouting: written.scouting,
        trails: written.trails,
        defeat: written.defeat.as_ref().map_or_else(Defeat::default, |defeat| *defeat.get_ref()),
        economy: economy(file, &written.economy)?,
        kinds: reader.kinds(written.start.get_ref())?,
        formations,
        ground: Class(classes.iter().position(|class| class.name == GROUND).unwrap_or(0) as u8),
        classes: classes.into_iter().map(|named| named.class).collect(),
    };
    let (total, buildings) = (rules.starts_with(|_| true), rules.starts_with(KindRules::is_building));
    if !START.contains(&total) || buildings > MAX_START_BUILDINGS {
        let limits = format!("1 to {}, with at most {MAX_START_BUILDINGS} buildings", START.end());
        return Err(
            file.error(written.start.span(), format_args!("a start of {total} is outside the limits of {limits}"))
        );
    }
    match written.defeat.filter(|_| rules.defeat == Defeat::NoBuildings && buildings == 0) {
        Some(defeat) => Err(file.error(defeat.span(), "everybody would be out at once: [start] has no building")),
        None => Ok(rules),
    }
}

fn economy(file: &TomlFile, money: &Money) -> Result<Economy, TomlError> {
    Ok(Economy {
        gold: or(file, &money.gold, AMOUNT, 0)?,
        supply_limit: or(file, &money.supply_limit, SUPPLY, *SUPPLY.end())?,
        queue: or(file, &money.queue, QUEUE, 5)?,
        deposit_gold: or(file, &money.deposit_gold, POSITIVE, 1000)?,
        deposit_size: or(file, &money.deposit_size, SIZE, 1)?,
        home_deposits: or(file, &money.home_deposits, DEPOSITS, 0)?,
        far_deposits: or(file, &money.far_deposits, DEPOSITS, 0)?,
    })
}
