//! Carries out the commands to units. Every check comes before the first change.

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_math::Vec2;
use phalanx_sim::{
    Footprint, Lens, Motion, Navigation, Observer, Orders, Owner, Roster, Selection, Travel, UnitId, UnitIndex, Units,
};

use crate::economy::{Deposit, InitialDeposits};
use crate::unit::{Intent, Job, Site, Weapon, Worker};
use crate::{Command, Kind, KindRules, MoveArgs, Refused, Rules, SkirmishLogic, Stance, TargetArgs};

/// Validates and executes one player's command.
pub(crate) struct CommandExecutor<'a> {
    pub world: &'a mut World,
    pub rules: &'a Rules,
    pub logic: &'a SkirmishLogic,
    pub player: PlayerId,
}

impl MoveArgs {
    /// Returns the order for the units, if the map and the rules allow it.
    pub(super) fn checked_order(&self, logic: &SkirmishLogic) -> Result<Travel, Refused> {
        let to = check_on_map(logic, self.to)?;
        let find = |name: &String| logic.rules.formation(name).ok_or_else(|| Refused::NoSuchFormation(name.clone()));
        let formation = self.formation.as_ref().map(find).transpose()?;
        if self.by_waypoints && logic.map.waypoints().is_empty() {
            return Err(Refused::NoWaypoints);
        }
        Ok(Travel::to(to).with_formation(formation).with_facing(self.facing).with_queued(self.queued))
    }
}

/// Checks that a point is on the map, or on its edge.
pub(super) fn check_on_map(logic: &SkirmishLogic, point: Vec2) -> Result<Vec2, Refused> {
    let is_on_map = Footprint(logic.map.grid().bounds()).nearest(point) == point;
    if is_on_map { Ok(point) } else { Err(Refused::OffTheMap(point)) }
}

impl CommandExecutor<'_> {
    pub(crate) fn apply(&mut self, command: Command) -> Result<(), Refused> {
        match command {
            Command::Move(args) => self.move_units(args, Intent::Move, false),
            Command::AttackMove(args) => self.move_units(args, Intent::AttackMove, false),
            Command::Patrol(args) => self.move_units(args, Intent::AttackMove, true),
            Command::Attack(args) => self.attack(args),
            Command::Follow(args) => self.follow(args),
            Command::Stop { units } => self.halt(&units, World::stop),
            Command::Hold { units } => self.halt(&units, World::hold),
            Command::Gather(args) => self.gather(args),
            Command::Build { units, kind, at, queued } => self.build(&units, kind, at, queued),
            Command::Assist(args) => self.assist(args),
            Command::Train { building, kind } => self.train(building, kind),
            Command::Cancel { building } => self.cancel(building),
            Command::Rally { building, to } => self.rally(building, to),
            Command::Gate { link, open } => self.gate(link, open),
            Command::Stance { units, stance } => self.set_stance(&units, stance),
            Command::GatherAt { units, at, queued } => self.gather_at(&units, at, queued),
            Command::Dequeue { building, kind, slot } => self.dequeue(building, &kind, slot),
        }
    }

    fn move_units(&mut self, args: MoveArgs, intent: Intent, patrol: bool) -> Result<(), Refused> {
        let units = self.capable_units(&args.units, "move", |_| true)?;
        let order = args.checked_order(self.logic)?.with_patrol(patrol).with_tag(intent as u8);
        if args.by_waypoints {
            let units = self.interrupt_jobs(units, order);
            self.world.travel_by(&units, &self.logic.waypoints, order);
        } else {
            self.send(units, order);
        }
        Ok(())
    }

    fn gate(&mut self, link: u8, open: bool) -> Result<(), Refused> {
        let owner = self.world.resource::<Navigation>().links().get(usize::from(link)).and_then(|link| link.owner);
        let is_ours = |&owner: &u8| !self.world.resource::<Roster>().are_enemies(self.player, PlayerId(owner));
        if !owner.as_ref().is_some_and(is_ours) {
            return Err(Refused::NotYourGate(link));
        }
        self.world.resource_mut::<Navigation>().set_link_open(link, open);
        Ok(())
    }

    fn set_stance(&mut self, units: &Selection, stance: Stance) -> Result<(), Refused> {
        let mut units = units.owned_by(self.player, self.world)?;
        units.retain(|&unit| self.world.unit::<Weapon>(unit).is_some());
        if units.is_empty() {
            return Err(Refused::Unable("fight"));
        }
        for unit in units {
            if let Some(mut weapon) = self.world.unit_mut(unit).and_then(EntityWorldMut::into_mut::<Weapon>) {
                weapon.stance = stance;
            }
        }
        Ok(())
    }

    fn attack(&mut self, TargetArgs { units, target, queued }: TargetArgs) -> Result<(), Refused> {
        let (_, kind) = self
            .visible_target(target)?
            .filter(|&(is_enemy, _)| is_enemy)
            .ok_or(Refused::WrongTarget(target, "an enemy"))?;
        let flies = self.rules.of(kind).flies();
        let units = self
            .capable_units(&units, "attack that", |unit| unit.weapon.is_some_and(|weapon| weapon.hits_air || !flies))?;
        self.send(units, Travel::after(target).with_queued(queued).with_tag(Intent::Attack as u8));
        Ok(())
    }

    fn follow(&mut self, TargetArgs { units, target, queued }: TargetArgs) -> Result<(), Refused> {
        self.visible_target(target)?
            .filter(|&(is_enemy, _)| !is_enemy)
            .ok_or(Refused::WrongTarget(target, "on your team"))?;
        let units = self.capable_units(&units, "move", |_| true)?;
        self.send(units, Travel::after(target).with_queued(queued).with_tag(Intent::AttackMove as u8));
        Ok(())
    }

    fn halt(&mut self, units: &Selection, stand: fn(&mut World, &[UnitId])) -> Result<(), Refused> {
        let units = self.capable_units(units, "move", |_| true)?;
        for &unit in &units {
            Worker::clear_jobs(self.world, unit);
            Weapon::disengage_unit(self.world, unit);
        }
        stand(self.world, &units);
        Ok(())
    }

    fn gather(&mut self, TargetArgs { units, target, queued }: TargetArgs) -> Result<(), Refused> {
        self.visible_target(target)?;
        let cells = self.world.unit::<Deposit>(target).and(self.world.unit::<Footprint>(target));
        let cells = cells.ok_or(Refused::WrongTarget(target, "a deposit"))?;
        self.assign_gatherers(&units, Job::Gather { deposit: Some(target), near: cells.centre() }, queued)
    }

    fn gather_at(&mut self, units: &Selection, at: Vec2, queued: bool) -> Result<(), Refused> {
        let near = self.world.resource::<InitialDeposits>().centre_at(at).ok_or(Refused::NoDeposit(at))?;
        self.assign_gatherers(units, Job::Gather { deposit: None, near }, queued)
    }

    fn assign_gatherers(&mut self, units: &Selection, job: Job, queued: bool) -> Result<(), Refused> {
        let units = self.capable_units(units, "gather", |unit| unit.carries > 0)?;
        for unit in units {
            Worker::assign(self.world, unit, job, queued);
        }
        Ok(())
    }

    fn assist(&mut self, TargetArgs { units, target, queued }: TargetArgs) -> Result<(), Refused> {
        let site = self
            .visible_target(target)?
            .filter(|&(is_enemy, _)| !is_enemy && self.world.unit::<Site>(target).is_some());
        let name = &self.rules.of(site.ok_or(Refused::WrongTarget(target, "a site of your team"))?.1).name;
        let units = self.capable_units(&units, "build that", |unit| unit.makes.contains(name))?;
        for unit in units {
            Worker::assign(self.world, unit, Job::Build(target), queued);
        }
        Ok(())
    }

    fn send(&mut self, units: Vec<UnitId>, order: Travel) {
        let units = self.interrupt_jobs(units, order);
        self.world.travel(&units, order);
    }

    /// Returns the units that take the order now. A worker drops its jobs for it, or puts a queued order behind them.
    fn interrupt_jobs(&mut self, mut units: Vec<UnitId>, order: Travel) -> Vec<UnitId> {
        units.retain(|&unit| {
            // A unit that is on its way back to its post has no orders for a queued one to wait for.
            let intent = self.world.unit::<Motion>(unit).and_then(Motion::tag).map(Intent::of);
            if intent == Some(Intent::Return) {
                self.world.stop(&[unit]);
            }
            if !order.queued || matches!(intent, None | Some(Intent::Return)) {
                Weapon::disengage_unit(self.world, unit);
            }
            let has_jobs = self.world.unit::<Worker>(unit).is_some_and(|worker| !worker.jobs.is_empty());
            match (has_jobs, order.queued) {
                (true, true) => Worker::assign(self.world, unit, Job::Go(order), true),
                (true, false) => {
                    Worker::clear_jobs(self.world, unit);
                    self.world.stop(&[unit]);
                }
                (false, _) => {}
            }
            !(has_jobs && order.queued)
        });
        units
    }

    /// Returns the selected units for which `is_able` holds, without buildings. If there are none, the error names
    /// `what`.
    pub(super) fn capable_units(
        &self,
        units: &Selection,
        what: &'static str,
        is_able: impl Fn(&KindRules) -> bool,
    ) -> Result<Vec<UnitId>, Refused> {
        let mut units = units.owned_by(self.player, self.world)?;
        let kind_of = |unit| self.world.unit::<Kind>(unit).map(|&kind| self.rules.of(kind));
        units.retain(|&unit| kind_of(unit).is_some_and(|kind| !kind.is_building() && is_able(kind)));
        if units.is_empty() { Err(Refused::Unable(what)) } else { Ok(units) }
    }

    /// Checks that a target is in sight, and returns whether it is an enemy, and its kind. `None` for a deposit.
    fn visible_target(&self, target: UnitId) -> Result<Option<(bool, Kind)>, Refused> {
        let lens = Lens::new(self.world, Observer::Player(self.player));
        let unit = self.world.resource::<UnitIndex>().entity(target).map(|entity| self.world.entity(entity));
        let unit = unit.filter(|&unit| lens.sees_unit(unit)).ok_or(Refused::NotInSight(target))?;
        let is_enemy = |owner: &Owner| self.world.resource::<Roster>().are_enemies(self.player, owner.0);
        Ok(unit.get().map(is_enemy).zip(unit.get().copied()))
    }
}
