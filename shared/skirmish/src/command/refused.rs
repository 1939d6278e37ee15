//! Why a command is not carried out.

use phalanx_lockstep::text::sanitize;
use phalanx_math::Vec2;
use phalanx_sim::{SelectionError, UnitId};

/// Why a [`Command`](crate::Command) is not carried out. Its text is for a player, and never tells what the fog hides.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// The units are not the player's to command.
    #[error(transparent)]
    Selection(#[from] SelectionError),
    /// None of the units is able to do this.
    #[error("none of the selected units can {0}")]
    Unable(&'static str),
    /// A point is not on the map.
    #[error("that place is outside the map")]
    OffTheMap(Vec2),
    /// The rules have no such formation.
    #[error("there is no formation `{}`", quoted(.0))]
    NoSuchFormation(String),
    /// The rules have no such kind.
    #[error("there is no unit or building `{}`", quoted(.0))]
    NoSuchKind(String),
    /// The target is dead, never lived, or is in the fog.
    #[error("the target is not in sight")]
    NotInSight(UnitId),
    /// The target is the wrong sort of thing.
    #[error("that is not {1}")]
    WrongTarget(UnitId, &'static str),
    /// The building does not train that kind, or is not finished.
    #[error("that building can't train `{kind}`", kind = quoted(.1))]
    CannotTrain(UnitId, String),
    /// The player lacks a building that the kind needs.
    #[error("that needs a finished `{}`", quoted(.0))]
    Needs(String),
    /// The player has too little gold.
    #[error("that costs {price} gold, and you have {gold}")]
    #[non_exhaustive]
    InsufficientGold {
        /// The price.
        price: u32,
        /// The player's gold.
        gold: u64,
    },
    /// The building has as many units on order as it can.
    #[error("that building's queue is full")]
    QueueFull(UnitId),
    /// The building is finished, and has no such unit on order.
    #[error("there is nothing to cancel")]
    NothingToCancel(UnitId),
    /// The player has laid out too many sites in a short time.
    #[error("you are laying out sites too fast; wait a moment")]
    TooManySites,
    /// The map has no such link, or it is not the team's.
    #[error("that is no gate of your team")]
    NotYourGate(u8),
    /// The map has no waypoints to go by.
    #[error("this map has no waypoints")]
    NoWaypoints,
    /// The building can't stand there.
    #[error("can't build there: {1}")]
    BadSite(Vec2, &'static str),
    /// The map never had a deposit at this point.
    #[error("there is no deposit there")]
    NoDeposit(Vec2),
}

fn quoted(name: &str) -> String {
    sanitize(name, 64)
}
