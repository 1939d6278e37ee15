//! What the engine needs to know of the game: its units at the start, and its commands.

use bevy_ecs::world::World;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{MoveClass, Rect};
use phalanx_sim::{
    Blueprint, Body, Logic, Motion, Navigation, Orders, Owner, Position, Selection, SelectionError, Travel, Units,
};
use serde::Serialize;

/// What a player can do.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Sends units somewhere.
    Travel(Selection, Travel),
    /// Drops their orders.
    Stop(Selection),
    /// Has them stand their ground.
    Hold(Selection),
    /// Puts up a wall.
    Block(Rect),
    /// Opens cells, whatever blocked them.
    Clear(Rect),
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
}

/// Units of one kind that are there from the start. A list of these is the game's rules.
#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct Spawn {
    pub player: PlayerId,
    pub body: Body,
    pub places: Vec<Vec2>,
}

/// The movement classes, in the order of their numbers.
pub(crate) fn classes() -> [MoveClass; 3] {
    [MoveClass::ground(), MoveClass::amphibious(), MoveClass::air()]
}

/// The sandbox's [`Logic`]. It has no state and no systems of its own.
#[derive(Debug)]
pub struct SandboxLogic {
    pub(crate) spawns: Vec<Spawn>,
    pub(crate) map: Map,
}

impl Logic for SandboxLogic {
    type Command = Command;
    type Refusal = Refused;
    type Event = ();

    fn build(&self, _: &mut Blueprint) {}

    fn start(&self, world: &mut World) {
        for spawn in &self.spawns {
            for &place in &spawn.places {
                world.spawn_unit((Owner(spawn.player), Position(place), spawn.body, Motion::default()));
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
        }
        Ok(())
    }
}
