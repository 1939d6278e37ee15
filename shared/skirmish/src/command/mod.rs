//! The players' commands.

mod apply;
mod building;
mod cost;
mod refused;

use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use phalanx_sim::{Selection, UnitId};
use serde::{Deserialize, Serialize};

pub(crate) use self::apply::CommandExecutor;
pub use self::refused::Refused;
use crate::Stance;

/// A player's command. Encode it with [`phalanx_lockstep::codec`] to send it. In JSON, `"do"` holds its name.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Command {
    /// Go there, whoever is in the way.
    Move(MoveArgs),
    /// Go there, fight every enemy that comes in sight, and break through enemy buildings that bar the way.
    AttackMove(MoveArgs),
    /// Go back and forth between here and there, and fight every enemy that comes in sight.
    Patrol(MoveArgs),
    /// Chase one enemy until it is dead. If the fog hides it, go to where it was last seen.
    Attack(TargetArgs),
    /// Stay close to a unit of the team, and fight every enemy that comes in sight.
    Follow(TargetArgs),
    /// Drop all orders. Idle soldiers go for enemies that they see.
    Stop {
        /// The units that stop.
        units: Selection,
    },
    /// Stay put, and strike only what is in range.
    Hold {
        /// The units that hold position.
        units: Selection,
    },
    /// Carry gold from a deposit to the nearest depot, again and again.
    Gather(TargetArgs),
    /// Pay for a building, lay out its site at once, and send workers to it.
    Build {
        /// The workers that build it.
        units: Selection,
        /// The name of its kind.
        kind: String,
        /// Its middle, which is moved to fit the cells.
        at: Vec2,
        /// Whether the work waits for their earlier orders.
        #[serde(default)]
        queued: bool,
    },
    /// Work on a site of the team.
    Assist(TargetArgs),
    /// Pay for a unit, and put it in a building's queue.
    Train {
        /// The building that trains it.
        building: UnitId,
        /// The name of its kind.
        kind: String,
    },
    /// Take back a site, or the last unit in a building's queue. Its price is refunded, less any damage.
    Cancel {
        /// The site or building.
        building: UnitId,
    },
    /// Send a building's new units to a point. If that is in a deposit, workers gather there.
    Rally {
        /// The building.
        building: UnitId,
        /// A point on the map.
        to: Vec2,
    },
    /// Open or close a link that the team owns.
    Gate {
        /// Its index among the map's links.
        link: u8,
        /// Whether it is to be open.
        open: bool,
    },
    /// Set how readily units and armed buildings fight without an order to. They keep their orders.
    Stance {
        /// The units and buildings.
        units: Selection,
        /// Their new stance.
        stance: Stance,
    },
    /// Gather where the map had a deposit at the start, in sight or not. If it is gone, take the next.
    GatherAt {
        /// The workers.
        units: Selection,
        /// A point in the deposit.
        at: Vec2,
        /// Whether the work waits for their earlier orders.
        #[serde(default)]
        queued: bool,
    },
    /// Take one unit out of a building's queue. Its price is refunded.
    Dequeue {
        /// The building.
        building: UnitId,
        /// The name of the unit's kind.
        kind: String,
        /// Its place in the queue, from 0. If the queue has moved up since, the nearest of that kind before it is taken.
        slot: u32,
    },
}

/// The arguments of a command that sends units to a point.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MoveArgs {
    /// The units to send.
    pub units: Selection,
    /// A point on the map.
    pub to: Vec2,
    /// The name of one of the rules' formations.
    pub formation: Option<String>,
    /// The direction that the formation faces at the end.
    pub facing: Option<Vec2>,
    /// Whether it waits for the units' earlier orders.
    #[serde(default)]
    pub queued: bool,
    /// Whether they go by the map's waypoints.
    #[serde(default)]
    pub by_waypoints: bool,
}

impl MoveArgs {
    /// A move to a point, not queued and in no formation.
    pub fn new(units: Selection, to: Vec2) -> Self {
        Self { units, to, formation: None, facing: None, queued: false, by_waypoints: false }
    }

    /// Sets the formation, by its name in the rules.
    #[must_use]
    pub fn with_formation(self, formation: &str) -> Self {
        Self { formation: Some(formation.to_owned()), ..self }
    }

    /// Sets the direction that the formation faces at the end.
    #[must_use]
    pub fn with_facing(self, facing: Vec2) -> Self {
        Self { facing: Some(facing), ..self }
    }

    /// Sets whether the order waits for the units' earlier orders or replaces them.
    #[must_use]
    pub fn with_queued(self, queued: bool) -> Self {
        Self { queued, ..self }
    }

    /// Sets whether the units go by the map's waypoints.
    #[must_use]
    pub fn with_waypoints(self, by_waypoints: bool) -> Self {
        Self { by_waypoints, ..self }
    }
}

/// The arguments of a command that sends units to a unit, a building or a deposit.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TargetArgs {
    /// The units to send.
    pub units: Selection,
    /// The unit, building or deposit.
    pub target: UnitId,
    /// Whether it waits for the units' earlier orders.
    #[serde(default)]
    pub queued: bool,
}

impl TargetArgs {
    /// An order on a target, not queued.
    pub fn new(units: Selection, target: UnitId) -> Self {
        Self { units, target, queued: false }
    }

    /// Sets whether the order waits for the units' earlier orders or replaces them.
    #[must_use]
    pub fn with_queued(self, queued: bool) -> Self {
        Self { queued, ..self }
    }
}
