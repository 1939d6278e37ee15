//! Saves, hashes and dumps one resource.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use phalanx_lockstep::{StateDump, codec};

use super::{State, StatePart, read, to_json};
use crate::upgrade::Schema;
use crate::{ComputePool, UnitId};

/// Custom snapshot format for a resource that is too large to encode every tick, or that holds caches beside its state.
pub trait CustomSnapshot: 'static {
    /// The resource.
    type Resource: Resource;
    /// The form in which a snapshot holds it.
    type Saved: State;

    /// Calls `visit` with the value to save.
    fn save<T>(resource: &Self::Resource, visit: impl FnOnce(&Self::Saved) -> T) -> T;

    /// Puts the resource into the world, as it was when saved. The error says what is wrong with `saved`.
    fn load(world: &mut World, saved: Self::Saved) -> Result<(), String>;

    /// A hash of everything that is saved. It is asked for every tick.
    fn digest(resource: &Self::Resource) -> u64;
}

/// Snapshot format of a resource that is encoded as it is.
pub(crate) struct PlainSnapshot<R>(PhantomData<R>);

impl<R: Resource + State> CustomSnapshot for PlainSnapshot<R> {
    type Resource = R;
    type Saved = R;

    fn save<T>(resource: &R, visit: impl FnOnce(&R) -> T) -> T {
        visit(resource)
    }

    fn load(world: &mut World, saved: R) -> Result<(), String> {
        world.insert_resource(saved);
        Ok(())
    }

    fn digest(resource: &R) -> u64 {
        codec::digest(resource)
    }
}

/// The [`StatePart`] for a resource with the snapshot format `S`.
pub(super) struct ResourcePart<S>(PhantomData<fn(S)>);

impl<S> ResourcePart<S> {
    pub(super) fn new() -> Self {
        Self(PhantomData)
    }
}

impl<S: CustomSnapshot> StatePart for ResourcePart<S> {
    fn save(&self, world: &World, _: &[(UnitId, Entity)], bytes: &mut Vec<u8>) {
        S::save(world.resource(), |saved| codec::encode_into(saved, bytes));
    }

    fn load(&self, world: &mut World, _: &[(UnitId, Entity)], bytes: &mut &[u8]) -> Result<(), String> {
        S::load(world, read(bytes)?)
    }

    fn hash(&self, world: &World, _: Option<&ComputePool>) -> u64 {
        S::digest(world.resource())
    }

    fn schema(&self) -> Schema {
        Schema::of::<S::Saved>()
    }

    fn dump(&self, world: &World, name: &str, dump: &mut StateDump) {
        dump.resources.insert(name.to_owned(), S::save(world.resource(), to_json));
    }
}
