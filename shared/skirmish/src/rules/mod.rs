//! The rules: every number of the game, fixed for a match.

mod file;
mod keys;
mod kinds;
mod limits;
mod moving;

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_maps::{TomlError, TomlFile};
use phalanx_math::Fx;
use phalanx_nav::{Class, MoveClass};
use phalanx_sim::{Body, Chassis, Formation, Trails};
use serde::{Deserialize, Serialize};

pub(crate) use self::file::read;

/// The kind that a view gives for a deposit of gold. No unit or building may have this name.
pub(crate) const DEPOSIT: &str = "deposit";

/// The rules of a match.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Rules {
    /// How long a match lasts at most, unless its host says otherwise.
    pub seconds: u32,
    /// Whether there is fog of war.
    pub fog: bool,
    /// Whether scouts go only by what their team has seen.
    pub scouting: bool,
    /// How trails wear in, if they do.
    pub trails: Option<Trails>,
    /// What puts a player out.
    pub defeat: Defeat,
    /// Gold and supply.
    pub economy: Economy,
    /// The kinds of unit and building, in the order of their names.
    pub kinds: Vec<KindRules>,
    /// The formations, in the order of their names.
    pub formations: Vec<(String, Formation)>,
    #[serde(skip)]
    pub(crate) classes: Vec<MoveClass>,
    /// Buildings stand where this class can walk.
    #[serde(skip)]
    pub(crate) ground: Class,
}

/// What puts a player out of the match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Defeat {
    /// Having no unit and no finished building.
    #[default]
    NothingLeft,
    /// Having no finished building.
    NoBuildings,
}

/// The rules of gold and supply.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Economy {
    /// What each player starts with.
    pub gold: u32,
    /// The most supply that buildings can give one player.
    pub supply_limit: u32,
    /// The most units that one building has on order.
    pub queue: u32,
    /// What a deposit holds, unless the map says.
    pub deposit_gold: u32,
    /// The side of a deposit.
    pub deposit_size: u8,
    /// How many deposits each start gets, on a map that has none.
    pub home_deposits: u8,
    /// How many more it gets some way off.
    pub far_deposits: u8,
}

/// A unit's or building's kind: a place in [`Rules::kinds`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub struct Kind(pub u8);

/// What all units or buildings of one kind have in common.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct KindRules {
    /// The kind's name.
    pub name: String,
    /// A unit's shape and pace. A building has none.
    pub body: Option<Body>,
    /// How a unit drives, if it is a vehicle.
    pub vehicle: Option<Chassis>,
    /// A building's side. A unit has 0.
    pub size: u8,
    /// The damage that kills it.
    pub health: u32,
    /// What it takes off each blow. A blow always does at least 1.
    pub armour: u32,
    /// How far it sees from its edge.
    pub sight: Fx,
    /// What killing it is worth.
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
    /// The time to dig that.
    pub gather_seconds: Fx,
    /// How it fights, if it does.
    pub weapon: Option<WeaponRules>,
    /// How many each player starts with.
    pub at_start: u32,
}

/// How a kind fights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct WeaponRules {
    /// The damage of one blow.
    pub damage: u32,
    /// How far it strikes, from its edge to the target's.
    pub range: Fx,
    /// The seconds between blows.
    pub reload: Fx,
    /// The cells that its shot flies in a second. Without this, a blow lands at once.
    pub shot_speed: Option<Fx>,
    /// Above 0, a blow lands where the target stood, and hurts every enemy this near.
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

    /// One kind. Panics on a kind from other rules.
    #[inline]
    pub fn of(&self, kind: Kind) -> &KindRules {
        &self.kinds[usize::from(kind.0)]
    }

    /// The kind with this name.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        self.each().find(|(_, kind)| kind.name == name).map(|(kind, _)| kind)
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = (Kind, &KindRules)> {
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

/// The match's rules as a resource, which a system can keep in hand while it changes the world.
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
