//! The trait that a game implements for the engine.

use bevy_ecs::prelude::*;
use bincode::Decode;
use phalanx_lockstep::PlayerId;

use crate::{Blueprint, State};

/// A game's state, systems and commands. With a map, it makes a [`Sim`](crate::Sim).
pub trait Logic: Send + Sync + 'static {
    /// A player's command.
    type Command: Decode<()>;
    /// The reason for refusing a command. Its text goes to the sender, and must be the same on every peer.
    type Refusal: std::fmt::Display;
    /// An event that systems send to renderers and bots, through [`Events`](crate::Events).
    type Event: State + Clone;

    /// Registers the game's state and systems. It runs for a new match and for a restored one.
    fn build(&self, blueprint: &mut Blueprint);

    /// Sets up tick 0 of a new match.
    fn start(&self, world: &mut World);

    /// Carries out one command, or refuses it and changes nothing.
    fn apply(&self, world: &mut World, player: PlayerId, command: Self::Command) -> Result<(), Self::Refusal>;

    /// The work that a command causes, where giving one unit an order counts 1. The engine refuses the commands of a
    /// player who causes far more than a person or a bot has a use for. A command without work is never refused for that.
    fn work(&self, _command: &Self::Command) -> u32 {
        0
    }

    /// Whether a command would undo all that an earlier one of the same player and turn does. The engine then skips the
    /// earlier one. It must be false if `later` can be refused where `earlier` is not.
    fn replaces(&self, _later: &Self::Command, _earlier: &Self::Command) -> bool {
        false
    }

    /// Adjusts a world that was rebuilt from a match of the earlier `version`, such as by giving units a new speed.
    fn upgrade(&self, _world: &mut World, _version: u32) {}

    /// Checks a world for values that no match should reach, and that would make a system panic. The message names the
    /// unit and the field. A world that fails is neither restored nor saved.
    fn check(&self, _world: &World) -> Result<(), String> {
        Ok(())
    }

    /// Checks what must hold after every step, such as that gold is conserved. Only tests, soaks and ladders ask.
    fn check_invariants(&self, _world: &World) -> Result<(), String> {
        Ok(())
    }
}
