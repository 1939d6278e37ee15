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

/// How often a worker sees to its job.
const WORK_TICKS: u32 = 4;
/// How near its edge must come to start work, and how far it may then be pushed away.
const REACH: (Fx, Fx) = (Fx::ratio(3, 4), Fx::from_int(2));
/// It sets out once for each side and corner, and then gives the job up.
const MAX_TRIES: u8 = 8;
/// When a deposit is gone, its workers take another that is this near.
const NEXT_DEPOSIT: Fx = Fx::from_int(16);

type Workers = (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static Motion, &'static Worker);
type Places = (&'static UnitId, &'static Footprint, Option<&'static Owner>, Option<&'static Kind>);

/// One worker's turn. Its [`Worker`] is taken out for the while.
struct Shift<'a> {
    world: &'a mut World,
    places: &'a mut QueryState<Places, Without<Site>>,
    rules: &'a Rules,
    departures: &'a mut Vec<(PlayerId, Vec2, UnitId)>,
    kind: &'a KindRules,
    id: UnitId,
    player: PlayerId,
    at: Vec2,
    is_walking: bool,
    worker: Worker,
}

/// A job that is done, or can't be.
struct Over;

/// Workers take their turns in id order, since they may want the last of the same gold.
pub(crate) fn work(
    world: &mut World,
    workers: &mut QueryState<Workers>,
    places: &mut QueryState<Places, Without<Site>>,
) {
    let (rules, clock) = (SharedRules::from(world), *world.resource::<Clock>());
    let mut due = Vec::new();
    for (&id, owner, position, &kind, motion, worker) in workers.iter(world) {
        let intent = motion.tag().map(Intent::of);
        if clock.is_turn_of(id.0, WORK_TICKS) && !worker.jobs.is_empty() && matches!(intent, None | Some(Intent::Work))
        {
            due.push((id, owner.0, position.0, rules.of(kind), intent.is_some()));
        }
    }
    due.sort_unstable_by_key(|&(id, ..)| id);
    let departures = &mut Vec::new();
    for (id, player, at, kind, is_walking) in due {
        let worker = swap(world, id, Worker::default());
        let worker = Shift { world, places, rules: &rules, departures, kind, id, player, at, is_walking, worker }.run();
        swap(world, id, worker);
    }
    // Those who set out for the same place go as one group, which costs little more than one of them.
    departures.sort_unstable();
    for party in departures.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let units: Vec<UnitId> = party.iter().map(|&(.., unit)| unit).collect();
        world.travel(&units, Travel::to(party[0].1).with_tag(Intent::Work as u8));
    }
}

/// The place whose middle is nearest to a point, and that middle.
fn nearest(places: impl Iterator<Item = (UnitId, Footprint)>, to: Vec2) -> Option<(UnitId, Vec2)> {
    places.map(|(id, cells)| (id, cells.centre())).min_by_key(|&(id, at)| ((at - to).length_squared(), id))
}

/// The middle of the cell beside a building that lies towards a point. There are few such, so routes to them are shared.
fn beside(building: Footprint, towards: Vec2) -> Vec2 {
    let edge = building.nearest(towards);
    Cell::of(edge + (towards - edge).normalized() / 2).centre()
}

fn swap(world: &mut World, id: UnitId, new: Worker) -> Worker {
    let worker = world.unit_mut(id).and_then(EntityWorldMut::into_mut::<Worker>);
    worker.map_or_else(Worker::default, |mut worker| std::mem::replace(&mut *worker, new))
}

impl Shift<'_> {
    fn run(mut self) -> Worker {
        let job = self.worker.jobs[0];
        let progress = match job {
            Job::Gather { deposit, near } => self.gather(deposit, near),
            Job::Build(site) => self.build(site),
            Job::Go(_) => Err(Over),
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

    fn gather(&mut self, deposit: Option<UnitId>, near: Vec2) -> Result<(), Over> {
        if self.worker.load > 0 {
            return self.deliver();
        }
        let Some(deposit) = deposit.filter(|&id| self.world.unit::<Deposit>(id).is_some()) else {
            return self.prospect(near);
        };
        if !self.approach(deposit)? {
            return Ok(());
        }
        self.worker.dug_ticks = self.worker.dug_ticks.saturating_add(WORK_TICKS);
        if self.worker.dug_ticks < self.world.resource::<Clock>().ticks(self.kind.gather_seconds) {
            return Ok(());
        }
        let mut ore = self.world.unit_mut(deposit).and_then(EntityWorldMut::into_mut::<Deposit>).ok_or(Over)?;
        (self.worker.load, self.worker.dug_ticks) = (ore.gold.min(self.kind.carries), 0);
        ore.gold -= self.worker.load;
        if ore.gold == 0 {
            self.exhaust(deposit);
        }
        self.deliver()
    }

    /// Takes a deposit in sight. Before it gives up, it goes to have a look.
    fn prospect(&mut self, near: Vec2) -> Result<(), Over> {
        let (fog, team) = (self.world.resource::<Fog>(), self.world.resource::<Roster>().team(self.player));
        let places = self.places.iter(self.world).filter(|&(_, &cells, owner, _)| {
            owner.is_none() && cells.centre().is_within(NEXT_DEPOSIT, near) && fog.sees_unit(team, near, Some(cells))
        });
        let next = nearest(places.map(|(&id, &cells, ..)| (id, cells)), near);
        self.worker.dug_ticks = 0;
        if let Some((deposit, near)) = next {
            self.worker.jobs[0] = Job::Gather { deposit: Some(deposit), near };
            return self.gather(Some(deposit), near);
        }
        self.worker.jobs[0] = Job::Gather { deposit: None, near };
        if self.worker.bound_for.take().is_some() || self.worker.tries == 0 {
            self.set_out(near, 1);
        }
        if self.is_walking { Ok(()) } else { Err(Over) }
    }

    fn deliver(&mut self) -> Result<(), Over> {
        let (rules, player) = (self.rules, self.player);
        let is_depot = |owner: Option<&Owner>, kind: Option<&Kind>| {
            owner == Some(&Owner(player)) && kind.is_some_and(|&kind| rules.of(kind).depot)
        };
        let world = &*self.world;
        let chosen = self
            .worker
            .bound_for
            .filter(|&id| world.unit::<Site>(id).is_none() && is_depot(world.unit(id), world.unit(id)));
        let search = || {
            let depots = self.places.iter(world).filter(|&(_, _, owner, kind)| is_depot(owner, kind));
            nearest(depots.map(|(&id, &cells, ..)| (id, cells)), self.at).map(|(id, _)| id)
        };
        let depot = chosen.or_else(search).ok_or(Over)?;
        if self.approach(depot)? {
            self.world.resource_mut::<Treasury>().bank(player, std::mem::take(&mut self.worker.load));
            if self.worker.jobs.len() > 1 {
                return Err(Over);
            }
        }
        Ok(())
    }

    fn build(&mut self, id: UnitId) -> Result<(), Over> {
        let (&before, &kind) = self.world.unit::<Site>(id).zip(self.world.unit::<Kind>(id)).ok_or(Over)?;
        if !self.approach(id)? {
            return Ok(());
        }
        let (kind, after) = (self.rules.of(kind), Site { work_ticks: before.work_ticks.saturating_add(WORK_TICKS) });
        let needed = self.world.resource::<Clock>().ticks(kind.seconds);
        let mut building = self.world.unit_mut(id).ok_or(Over)?;
        if let Some(mut health) = building.insert(after).get_mut::<Health>() {
            health.0 += after.health(kind.health, needed) - before.health(kind.health, needed);
        }
        if after.work_ticks < needed {
            return Ok(());
        }
        unit::equip(self.world, self.rules, id);
        unit::announce(self.world, self.rules, id);
        Err(Over)
    }

    /// Walks to a building or deposit. True once it is there.
    fn approach(&mut self, target: UnitId) -> Result<bool, Over> {
        let (&cells, radius) = (self.world.unit::<Footprint>(target).ok_or(Over)?, self.kind.extent());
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
                return Err(Over);
            }
            // Three eighths of a turn at a time come by every side and corner.
            let side = cells.centre() + (self.at - cells.centre()).rotated(Angle::turns(3 * i32::from(tries), 8));
            self.set_out(beside(cells, side), tries + 1);
        }
        Ok(false)
    }

    fn set_out(&mut self, to: Vec2, tries: u8) {
        self.departures.push((self.player, to, self.id));
        (self.worker.tries, self.is_walking) = (tries, true);
    }

    fn halt(&mut self) {
        if std::mem::take(&mut self.is_walking) {
            self.world.stop(&[self.id]);
        }
    }

    fn exhaust(&mut self, deposit: UnitId) {
        let Some(&cells) = self.world.unit::<Footprint>(deposit) else { return };
        self.world.despawn_unit(deposit);
        // A map may put deposits so close that they share cells.
        let mut others: Vec<_> = self.places.iter(self.world).map(|(&id, other, ..)| (id, other.0)).collect();
        others.retain(|(_, other)| other.overlaps(cells.0));
        others.sort_unstable();
        let mut navigation = self.world.resource_mut::<Navigation>();
        navigation.unblock(cells.0);
        others.into_iter().for_each(|(_, other)| navigation.block(other));

        let (at, team) = (cells.centre(), Teams::of(self.world.resource::<Roster>().team(self.player)));
        let audience = team | self.world.resource::<Fog>().watchers(at, Some(cells));
        self.world.resource_mut::<Events<Event>>().record(audience, Event::Depleted { deposit, at });
    }
}
