//! Keeps the traits that extend [`World`] from being implemented elsewhere, so that they can gain methods.

use bevy_ecs::world::World;

pub trait Sealed {}

impl Sealed for World {}
