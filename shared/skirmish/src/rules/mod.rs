//! The rules: every number of the game, fixed for a match.

mod file;

use std::ops::RangeInclusive;
use std::path::Path;

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use phalanx_lockstep::limits::{MAX_PLAYERS, MAX_RULES_BYTES};
use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::MoveClass;
use phalanx_sim::{Body, Formation, MAX_UNITS};

use crate::Kind;

// The limits keep every sum and product of the simulation in range.
const MAX_KINDS: usize = 256;
const MAX_ARMY: u32 = (MAX_UNITS / MAX_PLAYERS) as u32;
const SECONDS: RangeInclusive<u32> = 1..=7 * 24 * 3600;
const HEALTH: RangeInclusive<u32> = 1..=1_000_000_000;
const DAMAGE: RangeInclusive<u32> = 0..=1_000_000_000;
const RANGE: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(64);
const RELOAD: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(500);

/// The rules of a match.
#[derive(Resource, Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Rules {
    seconds: u32,
    units: Vec<UnitRules>,
    classes: Vec<MoveClass>,
    formations: Vec<(String, Formation)>,
}

/// What all units of one kind have in common.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct UnitRules {
    /// The kind's name.
    pub name: String,
    /// Its shape and pace.
    pub body: Body,
    /// The damage that kills it.
    pub health: u32,
    /// The damage of one of its blows.
    pub damage: u32,
    /// How far it strikes, from its edge to the target's.
    pub range: Fx,
    /// The seconds between its blows.
    pub reload: Fx,
    /// How far from its edge it notices enemies.
    pub sight: Fx,
    /// What killing it is worth.
    pub points: u32,
    /// How many each player starts with.
    pub at_start: u32,
}

impl Rules {
    /// The text of the default rules, to copy and change.
    pub const DEFAULT_TEXT: &str = include_str!("../../rules.toml");

    /// Reads a rules file.
    pub fn load(path: &Path) -> Result<Self, TomlError> {
        file::read(&TomlFile::read(path)?)
    }

    /// Reads the text of a rules file.
    pub fn parse(text: &str) -> Result<Self, TomlError> {
        file::read(&TomlFile::new("the rules", text))
    }

    /// How long a match lasts at most, unless its host says otherwise.
    pub fn seconds(&self) -> u32 {
        self.seconds
    }

    /// The kinds of unit, in the order of their names.
    pub fn units(&self) -> &[UnitRules] {
        &self.units
    }

    /// One kind of unit. Panics on a kind from other rules.
    pub fn unit(&self, kind: Kind) -> &UnitRules {
        &self.units[usize::from(kind.0)]
    }

    /// The formations, in the order of their names.
    pub fn formations(&self) -> &[(String, Formation)] {
        &self.formations
    }

    /// The number that a [`Goal`](crate::Goal) gives for a formation.
    pub fn formation(&self, name: &str) -> Option<u8> {
        self.formations.iter().position(|(known, _)| known == name).map(|place| place as u8)
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        (0..self.units.len()).map(|place| Kind(place as u8))
    }

    pub(crate) fn classes(&self) -> &[MoveClass] {
        &self.classes
    }

    /// Decodes rules from anywhere, and holds them to the limits that a file is held to.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let rules: Self =
            codec::decode::<_, MAX_RULES_BYTES>(bytes).map_err(|error| format!("the rules are damaged: {error}"))?;
        let is_sound = |unit: &UnitRules| {
            unit.body.check().is_ok()
                && usize::from(unit.body.class().0) < rules.classes.len()
                && HEALTH.contains(&unit.health)
                && DAMAGE.contains(&unit.damage)
                && RELOAD.contains(&unit.reload)
                && [unit.range, unit.sight].iter().all(|length| RANGE.contains(length))
        };
        let army: u64 = rules.units.iter().map(|unit| u64::from(unit.at_start)).sum();
        let are_sound = rules.units.len().max(rules.formations.len()) <= MAX_KINDS
            && (1..=u64::from(MAX_ARMY)).contains(&army)
            && rules.units.iter().all(is_sound)
            && rules.formations.iter().all(|(_, formation)| formation.check().is_ok());
        if are_sound { Ok(rules) } else { Err("the rules hold a number that is outside its limits".to_owned()) }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::parse(Self::DEFAULT_TEXT).expect("the default rules are valid")
    }
}
