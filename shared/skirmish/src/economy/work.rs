//! Workers walk to their jobs, dig, carry and build.

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::{
    Clock, Events, Fog, Footprint, Motion, Navigation, Orders, Owner, Position, Roster, Teams, Travel, UnitId, Units,
};

use super::Deposit;
use crate::rules::SharedRules;
use crate::treasury::Treasury;
use crate::unit::{self, Intent, Job, Site, Worker};
use crate::{Event, Health, Kind, KindRules, Rules};

/// The interval at which a worker's job is updated.
const WORK_TICKS: u32 = 4;
/// How near a worker's edge must come to start work, and how far it may then be pushed away.
const REACH: (Fx, Fx) = (Fx::ratio(3, 4), Fx::from_int(2));
/// A worker tries each side and corner of its target once, and then gives the job up.
const MAX_TRIES: u8 = 8;
/// When a deposit is gone, its workers take another that is this near.
const NEXT_DEPOSIT_RADIUS: Fx = Fx::from_int(16);

type WorkerQuery =
    (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static Motion, &'static Worker);
type FootprintQuery = (&'static UnitId, &'static Footprint, Option<&'static Owner>, Option<&'static Kind>);

/// One update of one worker. Its [`Worker`] component is moved out of the world meanwhile.
struct WorkerStep<'a> {
    world: &'a mut World,
    footprints: &'a mut QueryState<FootprintQuery, Without<Site>>,
    rules: &'a Rules,
    /// The move orders to issue after all workers are updated: owner, goal and unit.
    move_requests: &'a mut Vec<(PlayerId, Vec2, UnitId)>,
    kind: &'a KindRules,
    id: UnitId,
    player: PlayerId,
    at: Vec2,
    is_walking: bool,
    worker: Worker,
}

/// Signals that the current job is finished or impossible.
struct JobEnded;

/// System that updates the workers that are due. They go in id order, since they may want the last of the same gold.
pub(crate) fn work(
    world: &mut World,
    workers: &mut QueryState<WorkerQuery>,
    footprints: &mut QueryState<FootprintQuery, Without<Site>>,
) {
    let rules = SharedRules::from(world);
    let clock = *world.resource::<Clock>();
    let mut due = Vec::new();
    for (&id, owner, position, &kind, motion, worker) in workers.iter(world) {
        let intent = motion.tag().map(Intent::of);
        if clock.is_turn_of(id.0, WORK_TICKS) && !worker.jobs.is_empty() && matches!(intent, None | Some(Intent::Work))
        {
            due.push((id, owner.0, position.0, rules.of(kind), intent.is_some()));
        }
    }
    due.sort_unstable_by_key(|&(id, ..)| id);
    let move_requests = &mut Vec::new();
    for (id, player, at, kind, is_walking) in due {
        let worker = swap_worker(world, id, Worker::default());
        let worker =
            WorkerStep { world, footprints, rules: &rules, move_requests, kind, id, player, at, is_walking, worker }
                .run();
        swap_worker(world, id, worker);
    }
    // Those who set out for the same place go as one group, which costs little more than one of them.
    move_requests.sort_unstable();
    for group in move_requests.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let units: Vec<UnitId> = group.iter().map(|&(.., unit)| unit).collect();
        world.travel(&units, Travel::to(group[0].1).with_tag(Intent::Work as u8));
    }
}

/// Returns the building or deposit whose centre is nearest to a point, and that centre.
fn nearest(footprints: impl Iterator<Item = (UnitId, Footprint)>, to: Vec2) -> Option<(UnitId, Vec2)> {
    footprints.map(|(id, cells)| (id, cells.centre())).min_by_key(|&(id, at)| ((at - to).length_squared(), id))
}

/// Returns the centre of the cell beside a building that lies towards a point. There are few such cells, so routes to
/// them are shared.
fn cell_beside(building: Footprint, towards: Vec2) -> Vec2 {
    let edge = building.nearest(towards);
    Cell::of(edge + (towards - edge).normalized() / 2).centre()
}

fn swap_worker(world: &mut World, id: UnitId, new: Worker) -> Worker {
    let worker = world.unit_mut(id).and_then(EntityWorldMut::into_mut::<Worker>);
    worker.map_or_else(Worker::default, |mut worker| std::mem::replace(&mut *worker, new))
}

impl WorkerStep<'_> {
    fn run(mut self) -> Worker {
        let job = self.worker.jobs[0];
        let progress = match job {
            Job::Gather { deposit, near } => self.gather(deposit, near),
            Job::Build(site) => self.build(site),
            Job::Go(_) => Err(JobEnded),
        };
        if progress.is_err() {
            self.halt();
            self.worker.end_job();
        }
        if let Job::Go(order) = job {
            self.world.travel(&[self.id], order);
        }
        self.worker
    }

    fn gather(&mut self, deposit: Option<UnitId>, near: Vec2) -> Result<(), JobEnded> {
        if self.worker.load > 0 {
            return self.deliver();
        }
        let Some(deposit) = deposit.filter(|&id| self.world.unit::<Deposit>(id).is_some()) else {
            return self.find_deposit(near);
        };
        if !self.approach(deposit)? {
            return Ok(());
        }
        self.worker.dug_ticks = self.worker.dug_ticks.saturating_add(WORK_TICKS);
        if self.worker.dug_ticks < self.world.resource::<Clock>().ticks(self.kind.gather_seconds) {
            return Ok(());
        }
        let mut remaining =
            self.world.unit_mut(deposit).and_then(EntityWorldMut::into_mut::<Deposit>).ok_or(JobEnded)?;
        self.worker.load = remaining.gold.min(self.kind.carries);
        self.worker.dug_ticks = 0;
        remaining.gold -= self.worker.load;
        if remaining.gold == 0 {
            self.remove_deposit(deposit);
        }
        self.deliver()
    }

    /// Picks a visible deposit close to `near`. If there is none, the worker walks there to look before it gives up.
    fn find_deposit(&mut self, near: Vec2) -> Result<(), JobEnded> {
        let fog = self.world.resource::<Fog>();
        let team = self.world.resource::<Roster>().team(self.player);
        let footprints = self.footprints.iter(self.world).filter(|&(_, &cells, owner, _)| {
            owner.is_none()
                && cells.centre().is_within(NEXT_DEPOSIT_RADIUS, near)
                && fog.sees_unit(team, near, Some(cells))
        });
        let next = nearest(footprints.map(|(&id, &cells, ..)| (id, cells)), near);
        self.worker.dug_ticks = 0;
        if let Some((deposit, near)) = next {
            self.worker.jobs[0] = Job::Gather { deposit: Some(deposit), near };
            return self.gather(Some(deposit), near);
        }
        self.worker.jobs[0] = Job::Gather { deposit: None, near };
        if self.worker.bound_for.take().is_some() || self.worker.tries == 0 {
            self.request_move(near, 1);
        }
        if self.is_walking { Ok(()) } else { Err(JobEnded) }
    }

    /// Carries the load to a depot: the one already chosen, or else the nearest.
    fn deliver(&mut self) -> Result<(), JobEnded> {
        let rules = self.rules;
        let player = self.player;
        let is_depot = |owner: Option<&Owner>, kind: Option<&Kind>| {
            owner == Some(&Owner(player)) && kind.is_some_and(|&kind| rules.of(kind).depot)
        };
        let world = &*self.world;
        let chosen = self
            .worker
            .bound_for
            .filter(|&id| world.unit::<Site>(id).is_none() && is_depot(world.unit(id), world.unit(id)));
        let search = || {
            let depots = self.footprints.iter(world).filter(|&(_, _, owner, kind)| is_depot(owner, kind));
            nearest(depots.map(|(&id, &cells, ..)| (id, cells)), self.at).map(|(id, _)| id)
        };
        let depot = chosen.or_else(search).ok_or(JobEnded)?;
        if self.approach(depot)? {
            self.world.resource_mut::<Treasury>().credit(player, std::mem::take(&mut self.worker.load));
            if self.worker.jobs.len() > 1 {
                return Err(JobEnded);
            }
        }
        Ok(())
    }

    fn build(&mut self, id: UnitId) -> Result<(), JobEnded> {
        let (&before, &kind) = self.world.unit::<Site>(id).zip(self.world.unit::<Kind>(id)).ok_or(JobEnded)?;
        if !self.approach(id)? {
            return Ok(());
        }
        let kind = self.rules.of(kind);
        let after = Site { work_ticks: before.work_ticks.saturating_add(WORK_TICKS) };
        let needed = self.world.resource::<Clock>().ticks(kind.seconds);
        let mut building = self.world.unit_mut(id).ok_or(JobEnded)?;
        if let Some(mut health) = building.insert(after).get_mut::<Health>() {
            health.0 += after.health(kind.health, needed) - before.health(kind.health, needed);
        }
        if after.work_ticks < needed {
            return Ok(());
        }
        unit::add_components(self.world, self.rules, id);
        unit::emit_finished(self.world, self.rules, id);
        Err(JobEnded)
    }

    /// Walks to a building or deposit. True once it is there.
    fn approach(&mut self, target: UnitId) -> Result<bool, JobEnded> {
        let &cells = self.world.unit::<Footprint>(target).ok_or(JobEnded)?;
        let radius = self.kind.extent();
        let is_new = self.worker.bound_for.replace(target) != Some(target);
        let was_there = !is_new && self.worker.tries == 0;
        if self.at.is_within(radius + if was_there { REACH.1 } else { REACH.0 }, cells.nearest(self.at)) {
            self.worker.tries = 0;
            self.halt();
            return Ok(true);
        }
        if is_new || !self.is_walking {
            let tries = if is_new { 0 } else { self.worker.tries };
            if tries >= MAX_TRIES {
                return Err(JobEnded);
            }
            // Steps of three eighths of a turn visit every side and corner.
            let side = cells.centre() + (self.at - cells.centre()).rotated(Angle::turns(3 * i32::from(tries), 8));
            self.request_move(cell_beside(cells, side), tries + 1);
        }
        Ok(false)
    }

    fn request_move(&mut self, to: Vec2, tries: u8) {
        self.move_requests.push((self.player, to, self.id));
        self.worker.tries = tries;
        self.is_walking = true;
    }

    fn halt(&mut self) {
        if self.is_walking {
            self.is_walking = false;
            self.world.stop(&[self.id]);
        }
    }

    /// Removes an empty deposit, unblocks its cells and emits [`Event::Depleted`].
    fn remove_deposit(&mut self, deposit: UnitId) {
        let Some(&cells) = self.world.unit::<Footprint>(deposit) else { return };
        self.world.despawn_unit(deposit);
        // A map may put deposits so close that they share cells.
        let mut others: Vec<_> = self.footprints.iter(self.world).map(|(&id, other, ..)| (id, other.0)).collect();
        others.retain(|(_, other)| other.overlaps(cells.0));
        others.sort_unstable();
        let mut navigation = self.world.resource_mut::<Navigation>();
        navigation.unblock(cells.0);
        for (_, other) in others {
            navigation.block(other);
        }

        let at = cells.centre();
        let team = Teams::of(self.world.resource::<Roster>().team(self.player));
        let audience = team | self.world.resource::<Fog>().watchers(at, Some(cells));
        self.world.resource_mut::<Events<Event>>().record(audience, Event::Depleted { deposit, at });
    }
}
