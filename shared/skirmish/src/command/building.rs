//! Carries out the commands that concern buildings. Every check comes before the first change.

use bevy_ecs::prelude::*;
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{
    Body, Clock, Footprint, Lens, MAX_UNITS, Navigation, Observer, Owner, Position, Roster, Selection, UnitId,
    UnitIndex, Units,
};

use super::CommandExecutor;
use super::apply::check_on_map;
use crate::treasury::Treasury;
use crate::unit::{self, Factory, Job, Site, Worker};
use crate::{Health, Kind, KindRules, Refused};

/// The rate limit on placing sites: the burst size, and the seconds for each further site. A site costs every peer a
/// repair of its paths, and is free if it is cancelled.
const SITE_RATE_LIMIT: (u32, Fx) = (32, Fx::ratio(1, 4));

impl CommandExecutor<'_> {
    pub(super) fn build(&mut self, units: &Selection, name: String, at: Vec2, queued: bool) -> Result<(), Refused> {
        let Some(kind) = self.rules.kind(&name) else { return Err(Refused::NoSuchKind(name)) };
        let units = self.capable_units(units, "build that", |unit| unit.makes.contains(&name))?;
        let rules = self.rules.of(kind);
        let cells = Footprint::around(check_on_map(self.logic, at)?, rules.size);
        self.check_requirements(rules)?;
        self.check_site(cells).map_err(|cause| Refused::BadSite(at, cause))?;
        let clock = *self.world.resource::<Clock>();
        let mut treasury = self.world.resource_mut::<Treasury>();
        let now = clock.tick().0;
        let interval = clock.ticks(SITE_RATE_LIMIT.1);
        let until = treasury.of(self.player).site_limit_until.0.max(now).saturating_add(interval);
        if until > now + SITE_RATE_LIMIT.0 * interval {
            return Err(Refused::TooManySites);
        }

        treasury.0[self.player.index()].site_limit_until = Tick(until);
        treasury.pay(self.player, rules.cost);
        let health = Site::default().health(rules.health, clock.ticks(rules.seconds));
        let site = unit::spawn_building(self.world, self.player, kind, cells, health);
        if let Some(mut building) = self.world.unit_mut(site) {
            building.insert(Site::default());
        }
        for unit in units {
            Worker::assign(self.world, unit, Job::Build(site), queued);
        }
        Ok(())
    }

    pub(super) fn train(&mut self, building: UnitId, name: String) -> Result<(), Refused> {
        let makes = &self.rules.of(self.own_building(building)?).makes;
        let Some(kind) = self.rules.kind(&name) else { return Err(Refused::NoSuchKind(name)) };
        let Some(factory) = self.world.unit::<Factory>(building).filter(|_| makes.contains(&name)) else {
            return Err(Refused::CannotTrain(building, name));
        };
        if factory.queue.len() >= self.rules.economy.queue as usize {
            return Err(Refused::QueueFull(building));
        }
        self.check_requirements(self.rules.of(kind))?;
        self.factory(building)?.queue.push_back(kind);
        self.world.resource_mut::<Treasury>().pay(self.player, self.rules.of(kind).cost);
        Ok(())
    }

    pub(super) fn cancel(&mut self, building: UnitId) -> Result<(), Refused> {
        let kind = self.rules.of(self.own_building(building)?);
        let Some((&site, &Health(left))) = self.world.unit::<Site>(building).zip(self.world.unit(building)) else {
            return self.remove_from_queue(building, |_, _| true);
        };
        // Damage is not refunded, or a site that is placed again after each hit would be a free wall.
        let unharmed = site.health(kind.health, self.world.resource::<Clock>().ticks(kind.seconds));
        unit::remove(self.world, self.rules, building);
        let refund = (u64::from(kind.cost) * u64::from(left.min(unharmed)) / u64::from(unharmed)) as u32;
        self.world.resource_mut::<Treasury>().refund(self.player, refund);
        Ok(())
    }

    pub(super) fn dequeue(&mut self, building: UnitId, name: &str, slot: u32) -> Result<(), Refused> {
        self.own_building(building)?;
        let kind = self.rules.kind(name);
        self.remove_from_queue(building, |at, entry| at as u32 <= slot && Some(entry) == kind)
    }

    /// Removes and refunds the last entry of a building's queue whose slot and kind match.
    fn remove_from_queue(&mut self, building: UnitId, matches: impl Fn(usize, Kind) -> bool) -> Result<(), Refused> {
        let mut factory = self.factory(building).map_err(|_| Refused::NothingToCancel(building))?;
        let found = factory.queue.iter().copied().enumerate().rfind(|&(slot, kind)| matches(slot, kind));
        let (slot, kind) = found.ok_or(Refused::NothingToCancel(building))?;
        factory.queue.remove(slot);
        if slot == 0 {
            factory.ticks = 0;
        }
        self.world.resource_mut::<Treasury>().refund(self.player, self.rules.of(kind).cost);
        Ok(())
    }

    pub(super) fn rally(&mut self, building: UnitId, to: Vec2) -> Result<(), Refused> {
        self.own_building(building)?;
        let to = check_on_map(self.logic, to)?;
        self.factory(building)?.rally = Some(to);
        Ok(())
    }

    fn own_building(&self, id: UnitId) -> Result<Kind, Refused> {
        let is_ours = self.world.unit(id) == Some(&Owner(self.player));
        let kind = self.world.unit::<Kind>(id).filter(|&&kind| is_ours && self.rules.of(kind).is_building());
        kind.copied().ok_or(Refused::WrongTarget(id, "a building of yours"))
    }

    fn factory(&mut self, id: UnitId) -> Result<Mut<'_, Factory>, Refused> {
        let factory = self.world.unit_mut(id).and_then(EntityWorldMut::into_mut);
        factory.ok_or(Refused::WrongTarget(id, "a finished building that trains units"))
    }

    /// Checks that the player has the prerequisite buildings and the gold for a kind.
    fn check_requirements(&mut self, kind: &KindRules) -> Result<(), Refused> {
        for name in &kind.needs {
            let mut buildings = self.world.query_filtered::<(&Owner, &Kind), (With<Footprint>, Without<Site>)>();
            if !buildings
                .iter(self.world)
                .any(|(owner, &has)| owner.0 == self.player && self.rules.of(has).name == *name)
            {
                return Err(Refused::Needs(name.clone()));
            }
        }
        let gold = self.world.resource::<Treasury>().of(self.player).gold;
        if gold < u64::from(kind.cost) { Err(Refused::InsufficientGold { price: kind.cost, gold }) } else { Ok(()) }
    }

    /// Checks that a building can be placed. The ground must be in sight, so that the answer reveals nothing. The
    /// team's own units make way.
    fn check_site(&mut self, site: Footprint) -> Result<(), &'static str> {
        let mut bodies = self.world.query::<(&Owner, &Position, &Body)>();
        let world = &*self.world;
        let cells = site.0;
        let navigation = world.resource::<Navigation>();
        let lens = Lens::new(world, Observer::Player(self.player));
        let is_in_the_way = |(owner, &Position(at), body): (&Owner, &Position, &Body)| {
            at.is_within(Fx::ZERO, site.nearest(at))
                && !body.is_airborne()
                && world.resource::<Roster>().are_enemies(self.player, owner.0)
        };
        if cells.intersection(navigation.bounds()) != cells {
            Err("it would reach off the map")
        } else if !cells.cells().all(|cell| lens.sees(cell)) {
            Err("the ground is not all in sight")
        } else if !cells.cells().all(|cell| navigation.is_open(self.rules.ground, cell) && !navigation.is_blocked(cell))
        {
            Err("the ground is not free")
        } else if bodies.iter(world).any(is_in_the_way) {
            Err("an enemy stands there")
        } else if world.resource::<UnitIndex>().count() >= MAX_UNITS {
            Err("the match holds as many units as it can")
        } else {
            Ok(())
        }
    }
}
