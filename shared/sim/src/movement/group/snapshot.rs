//! The two sections in which a snapshot holds the groups.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use serde::Serialize;

use super::{Group, GroupFacts, GroupSolver, Groups};
use crate::CustomSnapshot;
use crate::state::SplitState;

/// The section of the groups' orders. Its hash stands for the whole resource.
#[derive(Encode, Decode, Serialize)]
pub(in crate::movement) struct OrdersSnapshot {
    last_id: u32,
    all: Vec<GroupFacts>,
}

impl CustomSnapshot for OrdersSnapshot {
    type Resource = Groups;
    type Saved = Self;

    fn save<T>(groups: &Groups, visit: impl FnOnce(&Self) -> T) -> T {
        visit(&Self { last_id: groups.last_id, all: groups.all.iter().map(Group::facts).collect() })
    }

    fn load(world: &mut World, Self { last_id, all }: Self) -> Result<(), String> {
        world.insert_resource(Groups { last_id, all: all.into_iter().map(Group::from_facts).collect() });
        Ok(())
    }

    fn digest(groups: &Groups) -> u64 {
        // Each group is hashed by itself, so that the CPU can work on several at a time.
        groups.all.iter().fold(groups.last_id.into(), |sum: u64, group| sum.wrapping_add(codec::digest(group)))
    }
}

/// The section of the groups' solver state, in the order of their ids.
pub(in crate::movement) struct GroupsSnapshot;

impl CustomSnapshot for GroupsSnapshot {
    type Resource = Groups;
    type Saved = Vec<GroupSolver>;

    fn save<T>(groups: &Groups, visit: impl FnOnce(&Vec<GroupSolver>) -> T) -> T {
        visit(&groups.all.iter().map(Group::solver).collect())
    }

    fn load(world: &mut World, solvers: Vec<GroupSolver>) -> Result<(), String> {
        let mut groups = world.resource_mut::<Groups>();
        if solvers.len() != groups.all.len() {
            return Err(format!("it has {} groups for {} orders", solvers.len(), groups.all.len()));
        }
        for (group, solver) in groups.all.iter_mut().zip(solvers) {
            group.set_solver(solver);
        }
        Ok(())
    }

    fn digest(_: &Groups) -> u64 {
        0
    }
}
