//! The rules: every number of the game, fixed for a match.

mod file;
mod keys;
mod kinds;
mod limits;
mod movement;

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::{Class, MoveClass};
use phalanx_sim::{Body, Chassis, Formation, TrailRules};
use serde::{Deserialize, Serialize};

pub(crate) use self::file::read;

/// The kind that a view gives for a deposit of gold. No unit or building may have this name.
pub(crate) const DEPOSIT: &str = "deposit";

/// The rules of a match.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// How long a match lasts at most, unless its host says otherwise.
    pub seconds: u32,
    /// Whether there is fog of war.
    pub fog: bool,
    /// Whether scouts plan their paths only from what their team has seen.
    pub scouting: bool,
    /// How trails wear in, if they do.
    pub trails: Option<TrailRules>,
    /// The defeat condition.
    pub defeat: DefeatCondition,
    /// Gold and supply.
    pub economy: EconomyRules,
    /// How units fight by themselves.
    #[serde(default)]
    pub combat: CombatRules,
    /// The kinds of unit and building, in the order of their names.
    pub kinds: Vec<KindRules>,
    /// The formations, in the order of their names.
    pub formations: Vec<(String, Formation)>,
    pub(crate) classes: Vec<MoveClass>,
    /// The movement class on whose terrain buildings can stand.
    pub(crate) ground: Class,
}

/// The condition on which a player is defeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DefeatCondition {
    /// Having no unit and no finished building.
    #[default]
    NothingLeft,
    /// Having no finished building.
    NoBuildings,
}

/// The rules of gold and supply.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EconomyRules {
    /// The gold that each player starts with.
    pub gold: u32,
    /// The most supply that buildings can give one player.
    pub supply_limit: u32,
    /// The length limit of a building's training queue.
    pub queue: u32,
    /// The gold in a deposit, unless the map gives an amount.
    pub deposit_gold: u32,
    /// The side of a deposit.
    pub deposit_size: u8,
    /// How many deposits each start gets, on a map that has none.
    pub home_deposits: u8,
    /// How many more deposits each start gets, further away.
    pub far_deposits: u8,
}

/// The rules by which units fight when they have no order to attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CombatRules {
    /// The stance of a new unit or building.
    pub stance: Stance,
    /// How far from its post an aggressive unit chases an enemy.
    pub leash: Fx,
    /// The same for a defensive unit.
    pub defensive_leash: Fx,
    /// Units this near to one that is hit come to help.
    pub help_radius: Fx,
    /// The time for which they look for the attacker.
    pub memory_seconds: Fx,
    /// How far a unit that can't answer a hit moves away.
    pub flee_distance: Fx,
    /// The cells that a unit adds to its walk to an armed building, when it chooses a target.
    pub tower_penalty: Fx,
    /// The same for a worker or an unarmed unit.
    pub civilian_penalty: Fx,
    /// The same for a target that one blow from each of its attackers would kill.
    pub overkill_penalty: Fx,
    /// The same for each friend that attacks a unit in melee.
    pub melee_penalty: Fx,
}

impl Default for CombatRules {
    fn default() -> Self {
        Self {
            stance: Stance::Aggressive,
            leash: Fx::from_int(16),
            defensive_leash: Fx::from_int(8),
            help_radius: Fx::from_int(8),
            memory_seconds: Fx::from_int(6),
            flee_distance: Fx::from_int(8),
            tower_penalty: Fx::from_int(2),
            civilian_penalty: Fx::from_int(3),
            overkill_penalty: Fx::from_int(3),
            melee_penalty: Fx::ratio(3, 8),
        }
    }
}

/// How readily a unit fights without an order to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stance {
    /// It goes for every enemy that it sees.
    #[default]
    Aggressive,
    /// While idle, it strikes what is in range, and leaves its post only for an attacker of its own or of a neighbour.
    Defensive,
    /// It strikes only a target that it is ordered to attack.
    HoldFire,
}

/// A unit's or building's kind: an index into [`Rules::kinds`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub struct Kind(pub u8);

/// The stats of one kind of unit or building.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KindRules {
    /// The kind's name.
    pub name: String,
    /// A unit's size and speed. A building has none.
    pub body: Option<Body>,
    /// How a unit drives, if it is a vehicle.
    pub vehicle: Option<Chassis>,
    /// A building's side. A unit has 0.
    pub size: u8,
    /// Its hit points.
    pub health: u32,
    /// The amount subtracted from the damage of each hit. A hit always does at least 1.
    pub armour: u32,
    /// How far it sees from its edge.
    pub sight: Fx,
    /// The score for killing it.
    pub points: u32,
    /// Its price in gold.
    pub cost: u32,
    /// The time to train it, or for one worker to build it.
    pub seconds: Fx,
    /// The supply that a unit takes.
    pub supply: u32,
    /// The supply that a building gives.
    pub supplies: u32,
    /// The buildings that a player must have before ordering it.
    pub needs: Vec<String>,
    /// The buildings that a unit builds, or the units that a building trains.
    pub makes: Vec<String>,
    /// Whether workers bring their gold to it.
    pub depot: bool,
    /// The gold that it carries in one trip.
    pub carries: u32,
    /// The time to gather one load.
    pub gather_seconds: Fx,
    /// Its weapon, if it has one.
    pub weapon: Option<WeaponRules>,
    /// How many each player starts with.
    pub at_start: u32,
}

/// The stats of a weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WeaponRules {
    /// The damage of one hit.
    pub damage: u32,
    /// Its range, from the attacker's edge to the target's.
    pub range: Fx,
    /// The seconds between attacks.
    pub reload: Fx,
    /// The projectile's speed in cells a second. Without this, an attack hits at once.
    pub shot_speed: Option<Fx>,
    /// The splash radius. Above 0, a shot lands where the target stood, and damages every enemy this near.
    pub splash: Fx,
    /// Whether it reaches flyers.
    pub hits_air: bool,
}

impl Rules {
    /// The text of the default rules, to copy and change.
    pub const DEFAULT_TEXT: &str = include_str!("../../rules.toml");

    /// Reads a rules file.
    pub fn load(path: &Path) -> Result<Self, TomlError> {
        read(&TomlFile::read(path)?)
    }

    /// Reads the text of a rules file.
    pub fn parse(text: &str) -> Result<Self, TomlError> {
        read(&TomlFile::new("the rules", text))
    }

    /// Returns the rules of one kind. Panics on a kind from other rules.
    #[inline]
    pub fn of(&self, kind: Kind) -> &KindRules {
        &self.kinds[usize::from(kind.0)]
    }

    /// The kind with this name.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        self.iter_kinds().find(|(_, kind)| kind.name == name).map(|(kind, _)| kind)
    }

    pub(crate) fn iter_kinds(&self) -> impl Iterator<Item = (Kind, &KindRules)> {
        self.kinds.iter().enumerate().map(|(place, rules)| (Kind(place as u8), rules))
    }

    pub(crate) fn formation(&self, name: &str) -> Option<Formation> {
        self.formations.iter().find(|(known, _)| known == name).map(|&(_, formation)| formation)
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::parse(Self::DEFAULT_TEXT).expect("the default rules are valid")
    }
}

impl KindRules {
    /// Whether it is a building.
    #[inline]
    pub fn is_building(&self) -> bool {
        self.body.is_none()
    }

    /// Whether it is a unit that gathers or builds.
    #[inline]
    pub fn is_worker(&self) -> bool {
        !self.is_building() && (self.carries > 0 || !self.makes.is_empty())
    }

    /// Whether it passes over others.
    #[inline]
    pub fn flies(&self) -> bool {
        self.body.is_some_and(|body| body.is_airborne())
    }

    /// A unit's radius, or half a building's side.
    #[inline]
    pub(crate) fn extent(&self) -> Fx {
        self.body.map_or(Fx::HALF * i32::from(self.size), |body| body.radius())
    }
}

/// The match's rules as a reference-counted resource, so that a system can hold them while it changes the world.
#[derive(Resource, Clone, Debug)]
pub(crate) struct SharedRules(pub Arc<Rules>);

impl SharedRules {
    pub(crate) fn from(world: &World) -> Self {
        world.resource::<Self>().clone()
    }
}

impl Deref for SharedRules {
    type Target = Rules;

    #[inline]
    fn deref(&self) -> &Rules {
        &self.0
    }
}
