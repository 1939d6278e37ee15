//! A worker's jobs, and what it carries.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use phalanx_sim::{MAX_QUEUED, Orders, Travel, UnitId, Units};
use serde::Serialize;

use super::weapon::Weapon;

/// A unit that gathers or builds. Its jobs wait for any other order that it is travelling under.
#[derive(Component, Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Worker {
    pub jobs: VecDeque<Job>,
    /// The gold that it carries.
    pub load: u32,
    /// The time that it has dug for its next load.
    pub dug_ticks: u32,
    /// The building or deposit that it last set out for.
    pub bound_for: Option<UnitId>,
    /// The number of attempts to reach `bound_for`.
    pub tries: u8,
    /// The depots or deposits that it has failed to reach since it last reached one. It tries the others first.
    pub failed: Vec<UnitId>,
}

/// An entry in a worker's job queue.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(crate) enum Job {
    /// Carries gold from a deposit to the nearest depot, until another job waits. Without a deposit, or once that is
    /// gone, it takes the nearest to `near` that is in sight.
    Gather { deposit: Option<UnitId>, near: Vec2 },
    /// Works on a site until it is finished.
    Build(UnitId),
    /// An order that was queued behind a job.
    Go(Travel),
}

impl Worker {
    /// Gives a unit a job, after its other orders or in their place.
    pub(crate) fn assign(world: &mut World, unit: UnitId, job: Job, queued: bool) {
        if !queued {
            world.stop(&[unit]);
            Self::clear_jobs(world, unit);
        }
        let Some(mut unit) = world.unit_mut(unit) else { return };
        if let Some(mut worker) = unit.get_mut::<Self>().filter(|worker| worker.jobs.len() < MAX_QUEUED) {
            worker.jobs.push_back(job);
        }
        if let Some(mut weapon) = unit.get_mut::<Weapon>().filter(|_| !queued) {
            weapon.disengage();
        }
    }

    /// Drops a unit's jobs, if it has any.
    pub(crate) fn clear_jobs(world: &mut World, unit: UnitId) {
        if let Some(mut worker) = world.unit_mut(unit).and_then(EntityWorldMut::into_mut::<Self>) {
            *worker = Self { load: worker.load, ..Self::default() };
        }
    }

    pub(crate) fn end_job(&mut self) {
        self.jobs.pop_front();
        self.dug_ticks = 0;
        self.bound_for = None;
        self.tries = 0;
        self.failed.clear();
    }
}
