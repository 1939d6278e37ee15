//! The sandbox's [`Logic`]: its initial units and its commands.

use bevy_ecs::world::World;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::graph::Waypoints;
use phalanx_nav::{CostLayer, MoveClass, Rect};
use phalanx_sim::{
    Blueprint, Body, Logic, Motion, Navigation, Orders, Owner, Pathing, Position, Selection, SelectionError, Sight,
    Sim, TrailRules, Travel, Units, Vehicle,
};
use serde::{Deserialize, Serialize};

/// A player's command.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Command {
    /// Sends units somewhere.
    Travel(Selection, Travel),
    /// Drops their orders.
    Stop(Selection),
    /// Has them hold position.
    Hold(Selection),
    /// Puts up a wall.
    Block(Rect),
    /// Opens cells, whatever blocked them.
    Clear(Rect),
    /// Sends units somewhere by the map's waypoints.
    Convoy(Selection, Travel),
    /// Opens or closes the link of this number.
    SetLink(u8, bool),
    /// Sets what a cost layer adds to the cells.
    SetCosts(CostLayer, Rect, i8),
}

/// Why a [`Command`] is not carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// The units are not the player's to command.
    #[error(transparent)]
    Selection(#[from] SelectionError),
    /// A wall is not on the map.
    #[error("the cells are not all on the map")]
    OffTheMap,
    /// The map has no link of this number.
    #[error("there is no link {0}")]
    NoSuchLink(u8),
}

/// The sandbox's part of a match's setup.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub spawns: Vec<Spawn>,
    pub trails: Option<TrailRules>,
}

/// How far every unit sees, in a match that has scouts.
const SIGHT: Sight = Sight(Fx::from_int(10));

/// A group of identical units that exist from tick 0.
#[derive(Clone, Debug, Encode, Decode, Serialize, Deserialize)]
pub(crate) struct Spawn {
    pub player: PlayerId,
    pub body: Body,
    pub vehicle: Option<Vehicle>,
    #[serde(with = "as_bits")]
    pub positions: Vec<Vec2>,
}

/// Points as pairs of raw fixed-point numbers, which keeps a million of them within the limit on rules.
mod as_bits {
    use phalanx_math::{Fx, Vec2};
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(points: &[Vec2], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(points.iter().map(|point| [point.x.to_bits(), point.y.to_bits()]))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec2>, D::Error> {
        let pairs = Vec::<[i32; 2]>::deserialize(deserializer)?;
        Ok(pairs.into_iter().map(|[x, y]| Vec2::new(Fx::from_bits(x), Fx::from_bits(y))).collect())
    }
}

/// The movement classes, in the order of their numbers.
pub(crate) fn classes() -> [MoveClass; 3] {
    [MoveClass::ground(), MoveClass::amphibious(), MoveClass::air()]
}

/// The sandbox's [`Logic`]. It has no state and no systems of its own.
#[derive(Debug)]
pub struct SandboxLogic {
    pub(crate) rules: Rules,
    pub(crate) map: Map,
    pub(crate) waypoints: Waypoints,
}

/// A running sandbox match.
pub type SandboxSim = Sim<SandboxLogic>;

impl SandboxLogic {
    /// Whether the match has fog of war. Only scouts need it here.
    fn has_fog(&self) -> bool {
        self.rules.spawns.iter().any(|spawn| spawn.body.pathing() == Pathing::Scout)
    }
}

impl Logic for SandboxLogic {
    type Command = Command;
    type Refusal = Refused;
    type Event = ();

    fn build(&self, blueprint: &mut Blueprint) {
        if self.has_fog() {
            blueprint.fog().scouting();
        }
        if let Some(trails) = self.rules.trails {
            blueprint.trails(trails);
        }
    }

    fn start(&self, world: &mut World) {
        let has_fog = self.has_fog();
        for spawn in &self.rules.spawns {
            for &position in &spawn.positions {
                let id = world.spawn_unit((Owner(spawn.player), Position(position), spawn.body, Motion::default()));
                let Some(mut unit) = world.unit_mut(id) else { continue };
                if has_fog {
                    unit.insert(SIGHT);
                }
                if let Some(vehicle) = &spawn.vehicle {
                    unit.insert(vehicle.clone());
                }
            }
        }
    }

    fn apply(&self, world: &mut World, player: PlayerId, command: Command) -> Result<(), Refused> {
        let bounds = world.resource::<Navigation>().bounds();
        let on_map = |cells: Rect| (cells.intersection(bounds) == cells).then_some(cells).ok_or(Refused::OffTheMap);
        match command {
            Command::Travel(units, order) => world.travel(&units.owned_by(player, world)?, order),
            Command::Stop(units) => world.stop(&units.owned_by(player, world)?),
            Command::Hold(units) => world.hold(&units.owned_by(player, world)?),
            Command::Block(cells) => world.resource_mut::<Navigation>().block(on_map(cells)?),
            Command::Clear(cells) => world.resource_mut::<Navigation>().clear(on_map(cells)?),
            Command::Convoy(units, order) => world.travel_by(&units.owned_by(player, world)?, &self.waypoints, order),
            Command::SetLink(link, _) if usize::from(link) >= self.map.links().len() => {
                return Err(Refused::NoSuchLink(link));
            }
            Command::SetLink(link, is_open) => world.resource_mut::<Navigation>().set_link_open(link, is_open),
            Command::SetCosts(layer, cells, extra) => {
                world.resource_mut::<Navigation>().set_costs(layer, on_map(cells)?, |_| extra)
            }
        }
        Ok(())
    }
}
