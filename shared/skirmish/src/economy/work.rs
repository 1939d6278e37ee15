//! Workers walk to their jobs, dig, carry and build.

use bevy_ecs::prelude::*;
use bevy_ecs::query::{ReadOnlyQueryData, ReleaseStateQueryData, SingleEntityQueryData};
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::{Cell, LocalGoal, LocalQuery, NearestArea, Rect};
use phalanx_sim::{
    Clock, Events, Fog, Footprint, Motion, Navigation, Orders, Owner, Position, Roster, Teams, Travel, UnitId,
    UnitIndex, Units,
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
/// A worker tries each side and corner of its target once, and then turns to another target if there is one.
const MAX_TRIES: u8 = 8;
/// The most failed targets that it remembers.
const MAX_FAILED: usize = 8;
/// It tries another side of its target only if the way round is no longer than this, and takes no more search steps.
const OTHER_SIDE: (Fx, u32) = (Fx::from_int(24), 400);
/// The work that one player's workers may cause in a tick, in queries for the nearest target. The others skip an update.
const BUDGET_QUERIES: u32 = 512;
/// A search for a path counts as this many queries.
const SEARCH_QUERIES: u32 = 16;
/// When a deposit is gone, its workers take another that is this near.
const NEXT_DEPOSIT_RADIUS: Fx = Fx::from_int(16);

type WorkerQuery =
    (Entity, &'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static Motion, &'static Worker);
type FootprintQuery = (&'static UnitId, &'static Footprint, Option<&'static Owner>, Option<&'static Kind>);

/// One update of one worker. Its [`Worker`] component is moved out of the world meanwhile.
struct WorkerStep<'a> {
    world: &'a mut World,
    footprints: &'a mut QueryState<FootprintQuery, Without<Site>>,
    rules: &'a Rules,
    /// The move orders to issue after all workers are updated: owner, goal and unit.
    move_requests: &'a mut Vec<(PlayerId, Vec2, UnitId)>,
    /// What is left of its player's budget.
    budget: &'a mut u32,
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
    workers.iter(world).for_each(|(entity, &id, owner, position, &kind, motion, worker)| {
        if !clock.is_turn_of(id.0, WORK_TICKS) || worker.jobs.is_empty() {
            return;
        }
        if let intent @ (None | Some(Intent::Work)) = motion.tag().map(Intent::of) {
            due.push((id, entity, owner.0, position.0, rules.of(kind), intent.is_some()));
        }
    });
    due.sort_unstable_by_key(|&(id, ..)| id);
    let move_requests = &mut Vec::new();
    let mut budgets = [BUDGET_QUERIES; MAX_PLAYERS + 1];
    for (id, entity, player, at, kind, is_walking) in due {
        let budget = &mut budgets[player.index().min(MAX_PLAYERS)];
        if *budget == 0 {
            continue;
        }
        let (rules, worker) = (&*rules, swap_worker(world, entity, Worker::default()));
        let step =
            WorkerStep { world, footprints, rules, move_requests, budget, kind, id, player, at, is_walking, worker };
        let worker = step.run();
        swap_worker(world, entity, worker);
    }
    // Those who set out for the same place go as one group, which costs little more than one of them.
    move_requests.sort_unstable();
    for group in move_requests.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let units: Vec<UnitId> = group.iter().map(|&(.., unit)| unit).collect();
        world.travel(&units, Travel::to(group[0].1).with_tag(Intent::Work as u8));
    }
}

/// Returns the centre of the cell beside a building that lies towards a point. There are few such cells, so routes to
/// them are shared.
fn cell_beside(building: Footprint, towards: Vec2) -> Vec2 {
    let edge = building.nearest(towards);
    Cell::of(edge + (towards - edge).normalized() / 2).centre()
}

fn swap_worker(world: &mut World, entity: Entity, new: Worker) -> Worker {
    let worker = world.get_mut::<Worker>(entity);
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
        let Some((deposit, cells)) = deposit.and_then(|id| Some((id, self.known_deposit(id, near)?))) else {
            return self.find_deposit(near);
        };
        match self.approach(deposit, cells) {
            Ok(true) if self.world.unit::<Deposit>(deposit).is_some() => {}
            Ok(false) => return Ok(()),
            _ => {
                self.record_failure(deposit);
                self.worker.jobs[0] = Job::Gather { deposit: None, near };
                return Ok(());
            }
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

    /// Several components of a unit, for the price of one look-up.
    fn components<Q: ReadOnlyQueryData + ReleaseStateQueryData + SingleEntityQueryData>(
        &self,
        id: UnitId,
    ) -> Option<Q::Item<'_, 'static>> {
        let entity = self.world.resource::<UnitIndex>().entity(id)?;
        self.world.get_entity(entity).ok()?.get_components::<Q>().ok()
    }

    /// The cells of a deposit, unless the team knows that it is gone.
    fn known_deposit(&self, id: UnitId, centre: Vec2) -> Option<Footprint> {
        if let Some((_, &cells)) = self.components::<(&Deposit, &Footprint)>(id) {
            return Some(cells);
        }
        let cells = Footprint::around(centre, self.rules.economy.deposit_size);
        let team = self.world.resource::<Roster>().team(self.player);
        let is_on_map = self.world.resource::<Navigation>().known_to(self.player).is_blocked(Cell::of(centre));
        (is_on_map && !self.world.resource::<Fog>().sees_unit(team, centre, Some(cells))).then_some(cells)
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
        let deposits = Vec::from_iter(footprints.map(|(&id, &cells, ..)| (id, cells)));
        // A rally point means the deposit that it lies in.
        let is_meant =
            |&&(id, cells): &&(UnitId, Footprint)| cells.centre() == near && !self.worker.failed.contains(&id);
        let meant = deposits.iter().find(is_meant).copied();
        self.worker.dug_ticks = 0;
        if let Some((deposit, cells)) = meant.or_else(|| self.set_out_for_nearest(deposits)) {
            self.worker.jobs[0] = Job::Gather { deposit: Some(deposit), near: cells.centre() };
            return self.gather(Some(deposit), cells.centre());
        }
        self.worker.jobs[0] = Job::Gather { deposit: None, near };
        if self.worker.bound_for.take().is_some() || self.worker.tries == 0 {
            self.request_move(near, 1);
        }
        if self.is_walking { Ok(()) } else { Err(JobEnded) }
    }

    /// Carries the load to a depot: the one already chosen, or else the nearest on foot.
    fn deliver(&mut self) -> Result<(), JobEnded> {
        let rules = self.rules;
        let player = self.player;
        let is_depot = |owner: Option<&Owner>, kind: Option<&Kind>| {
            owner == Some(&Owner(player)) && kind.is_some_and(|&kind| rules.of(kind).depot)
        };
        let world = &*self.world;
        let chosen = self.worker.bound_for.and_then(|id| {
            let (owner, kind, &cells, is_site) = self.components::<(&Owner, &Kind, &Footprint, Has<Site>)>(id)?;
            (!is_site && is_depot(Some(owner), Some(kind))).then_some((id, cells))
        });
        let (depot, cells) = match chosen {
            Some(depot) => depot,
            None => {
                let depots = self.footprints.iter(world).filter(|&(_, _, owner, kind)| is_depot(owner, kind));
                let depots = depots.map(|(&id, &cells, ..)| (id, cells)).collect();
                self.set_out_for_nearest(depots).ok_or(JobEnded)?
            }
        };
        match self.approach(depot, cells) {
            Ok(false) => {}
            Ok(true) => {
                self.world.resource_mut::<Treasury>().credit(player, std::mem::take(&mut self.worker.load));
                if self.worker.jobs.len() > 1 {
                    return Err(JobEnded);
                }
            }
            Err(JobEnded) => self.record_failure(depot),
        }
        Ok(())
    }

    fn record_failure(&mut self, target: UnitId) {
        self.worker.bound_for = None;
        self.worker.tries = 0;
        if self.worker.failed.len() >= MAX_FAILED {
            self.worker.failed.remove(0);
        }
        self.worker.failed.push(target);
    }

    /// Sets out for the target that is nearest on foot. It takes one that it has failed to reach only if no other can
    /// be reached.
    fn set_out_for_nearest(&mut self, mut targets: Vec<(UnitId, Footprint)>) -> Option<(UnitId, Footprint)> {
        targets.sort_unstable_by_key(|&(id, _)| (self.worker.failed.contains(&id), id));
        let (untried, failed) = targets.split_at(targets.partition_point(|(id, _)| !self.worker.failed.contains(id)));
        let mut nearest_of = |targets: &[(UnitId, Footprint)]| {
            let nearest = self.nearest_area(&Vec::from_iter(targets.iter().map(|(_, cells)| cells.0)))?;
            Some((targets[nearest.area], nearest.point))
        };
        let (target, point) = nearest_of(untried).or_else(|| nearest_of(failed))?;
        if !self.is_beside(target.1, REACH.0) {
            self.worker.bound_for = Some(target.0);
            self.request_move(point, 1);
        }
        Some(target)
    }

    fn nearest_area(&mut self, areas: &[Rect]) -> Option<NearestArea> {
        let body = self.kind.body.filter(|_| !areas.is_empty())?;
        let navigation = self.world.resource::<Navigation>();
        let shortcuts = navigation.shortcuts_for(self.player, &body);
        let known_map = navigation.known_to(self.player);
        let nearest = known_map.nearest_area((body.class(), body.size()), self.at, areas, &shortcuts);
        *self.budget = self.budget.saturating_sub(1 + SEARCH_QUERIES * nearest.map_or(0, |it| it.searches));
        nearest
    }

    fn is_beside(&self, cells: Footprint, reach: Fx) -> bool {
        self.at.is_within(self.kind.extent() + reach, cells.nearest(self.at))
    }

    fn build(&mut self, id: UnitId) -> Result<(), JobEnded> {
        let (&before, &kind) = self.world.unit::<Site>(id).zip(self.world.unit::<Kind>(id)).ok_or(JobEnded)?;
        let &cells = self.world.unit(id).ok_or(JobEnded)?;
        if !self.approach(id, cells)? {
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

    /// Walks to a building or deposit. True once it is there, and an error if it can't get there.
    fn approach(&mut self, target: UnitId, cells: Footprint) -> Result<bool, JobEnded> {
        let is_new = self.worker.bound_for.replace(target) != Some(target);
        let was_there = !is_new && self.worker.tries == 0;
        if self.is_beside(cells, if was_there { REACH.1 } else { REACH.0 }) {
            self.worker.tries = 0;
            self.worker.failed.clear();
            self.halt();
            return Ok(true);
        }
        if is_new || !self.is_walking {
            let tries = if is_new { 0 } else { self.worker.tries };
            if tries >= MAX_TRIES {
                return Err(JobEnded);
            }
            let side = self.other_side(cells, tries);
            let point = side.or_else(|| Some(self.nearest_area(&[cells.0])?.point)).ok_or(JobEnded)?;
            self.request_move(point, tries + 1);
        }
        Ok(false)
    }

    /// The place to try after some have failed, as when others stand there, if it is a short walk away.
    fn other_side(&mut self, cells: Footprint, tries: u8) -> Option<Vec2> {
        let body = self.kind.body.filter(|_| tries > 0)?;
        *self.budget = self.budget.saturating_sub(SEARCH_QUERIES);
        // Steps of three eighths of a turn visit every side and corner.
        let side = cells.centre() + (self.at - cells.centre()).rotated(Angle::turns(3 * i32::from(tries), 8));
        let point = cell_beside(cells, side);
        let goals = [LocalGoal::around(point, body.size().radius() - Fx::ratio(1, 4))];
        let query = LocalQuery::new(body.class(), body.radius(), self.at, &goals, OTHER_SIDE.0);
        let known_map = self.world.resource::<Navigation>().known_to(self.player);
        known_map.local_path(&query, &mut { OTHER_SIDE.1 }).map(|_| point)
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
        self.world.resource_mut::<Navigation>().reveal(cells.0, team);
        let audience = team | self.world.resource::<Fog>().watchers(at, Some(cells));
        self.world.resource_mut::<Events<Event>>().record(audience, Event::Depleted { deposit, at });
    }
}
