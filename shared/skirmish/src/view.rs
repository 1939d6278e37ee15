//! Skirmish's part of a player's view.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{
    Activity, Clock, Destination, Footprint, Lens, Look, Missile, Motion, Orders, Owner, Travel, UnitId, Units, Viewed,
};
use serde::{Deserialize, Serialize};

use crate::combat::Shots;
use crate::economy::{Deposit, TotalsQuery, UnitTotals};
use crate::rules::DEPOSIT;
use crate::treasury::Treasury;
use crate::unit::{Factory, Intent, Job, Site, Weapon, Worker};
use crate::{Health, Kind, SkirmishLogic, Stance};

/// A view's data apart from the units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Detail {
    /// The players of the observer's team, or all for a spectator, in seat order.
    pub players: Vec<PlayerDetail>,
}

/// One player's economy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlayerDetail {
    /// The player.
    pub player: PlayerId,
    /// The gold available to spend.
    pub gold: u64,
    /// The gold that workers have delivered so far.
    pub gathered: u64,
    /// The supply in use.
    pub supply: u64,
    /// The supply that buildings give.
    pub supply_cap: u64,
    /// The number of workers.
    pub workers: u32,
    /// The total price of the units that are not workers.
    pub army: u64,
}

/// A view's data for one unit, building or deposit. Only its own team sees its orders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnitDetail {
    /// Its kind. A deposit has none.
    #[serde(skip)]
    pub number: Option<Kind>,
    /// The gold that a deposit holds, or a worker carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gold: Option<u32>,
    /// For a site, how much of it is built, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub built: Option<Fx>,
    /// Its current activity. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doing: Option<UnitStatus>,
    /// Its deposit, site or enemy. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<UnitId>,
    /// Its stance, if it is armed. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stance: Option<Stance>,
    /// For a finished building that trains, the kinds on order. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<Vec<String>>,
    /// The progress of the first in `queue`, from 0 to 1. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trained: Option<Fx>,
    /// Its rally point. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rally: Option<Vec2>,
}

/// The current activity of a unit or building.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UnitStatus {
    /// Nothing.
    Idle,
    /// It stands its ground.
    Holding,
    /// It is on its way, or follows a unit.
    Moving,
    /// It strikes at an enemy, or closes in on one.
    Fighting,
    /// It digs, or walks between a deposit and a depot.
    Gathering,
    /// It works on a site, or walks to one.
    Building,
    /// It has units on order.
    Training,
}

impl Viewed for SkirmishLogic {
    type UnitDetail = UnitDetail;
    type Detail = Detail;

    fn look(&self, unit: EntityRef<'_>, lens: &Lens<'_>) -> Look<'_, UnitDetail> {
        let Ok((owner, &number, health)) = unit.get_components::<(&Owner, &Kind, &Health)>() else {
            let detail =
                UnitDetail { gold: unit.get::<Deposit>().map(|deposit| deposit.gold), ..UnitDetail::default() };
            return Look::new(DEPOSIT, detail);
        };
        let kind = self.rules.of(number);
        let clock = lens.clock();
        let mut detail = UnitDetail {
            number: Some(number),
            gold: unit.get::<Worker>().map(|worker| worker.load),
            built: unit.get::<Site>().map(|site| progress(site.work_ticks, kind.seconds, clock)),
            ..UnitDetail::default()
        };
        if lens.is_privy_to(owner.0) {
            let (status, target) = status_of(unit);
            detail.doing = Some(status);
            detail.target = target;
            detail.stance = unit.get::<Weapon>().map(|weapon| weapon.stance);
            if let Some(Factory { queue, ticks, rally }) = unit.get() {
                detail.queue = Some(queue.iter().map(|&kind| self.rules.of(kind).name.clone()).collect());
                detail.trained = queue.front().map(|&first| progress(*ticks, self.rules.of(first).seconds, clock));
                detail.rally = *rally;
            }
        }
        Look::new(&kind.name, detail).with_health(health.0, kind.health)
    }

    fn detail(&self, world: &World, lens: &Lens<'_>) -> Detail {
        let mut totals = UnitTotals::default();
        if let Some(mut units) = world.try_query::<TotalsQuery>() {
            units.iter(world).for_each(|unit| totals.add(&self.rules, unit));
        }
        let describe = |player| {
            let account = world.resource::<Treasury>().of(player);
            let owned = totals.of(player);
            PlayerDetail {
                player,
                gold: account.gold,
                gathered: account.gathered,
                supply: owned.supply,
                supply_cap: owned.supply_cap,
                workers: owned.workers,
                army: owned.army,
            }
        };
        let players = lens.players().map(|(player, ..)| player).filter(|&player| lens.is_privy_to(player));
        Detail { players: players.map(describe).collect() }
    }

    fn built(detail: &UnitDetail) -> Fx {
        detail.built.unwrap_or(Fx::ONE)
    }

    fn is_idle(detail: &UnitDetail) -> bool {
        detail.doing == Some(UnitStatus::Idle)
    }

    fn waypoints(&self, world: &World, unit: UnitId) -> Vec<Vec2> {
        // The other intents are errands that the unit gave itself.
        let is_ordered =
            |order: &Travel| matches!(Intent::of(order.tag), Intent::Move | Intent::AttackMove | Intent::Attack);
        let goals = world.goals(unit).into_iter().filter(|(order, _)| is_ordered(order)).map(|(_, goal)| goal);
        let place = |job: &Job| match *job {
            Job::Gather { near, .. } => Some(near),
            Job::Build(site) => world.unit::<Footprint>(site).map(|cells| cells.centre()),
            Job::Go(Travel { to: Destination::Point(point), .. }) => Some(point),
            // The unit to follow may be in the fog by now.
            Job::Go(_) => None,
        };
        let jobs = world.unit::<Worker>(unit).into_iter().flat_map(|worker| &worker.jobs);
        goals.chain(jobs.filter_map(place)).collect()
    }

    fn missiles(&self, world: &World, lens: &Lens<'_>) -> Vec<Missile> {
        world.resource::<Shots>().0.iter().map(|shot| shot.missile(world, lens, &self.rules)).collect()
    }
}

/// Returns `ticks` as a fraction of `seconds`, up to 1.
fn progress(ticks: u32, seconds: Fx, clock: Clock) -> Fx {
    let needed = clock.ticks(seconds);
    Fx::ratio(ticks.min(needed) as i32, needed as i32)
}

/// Returns a unit's activity, and the deposit, site or enemy that it concerns.
fn status_of(unit: EntityRef<'_>) -> (UnitStatus, Option<UnitId>) {
    let enemy = unit.get::<Weapon>().and_then(|weapon| weapon.target);
    let job = unit.get::<Worker>().and_then(|worker| worker.jobs.front());
    let status = match (job, unit.get::<Motion>().map(Motion::activity)) {
        _ if enemy.is_some() || unit.get::<Motion>().is_some_and(Motion::is_diverted) => UnitStatus::Fighting,
        (Some(&Job::Gather { deposit, .. }), _) => return (UnitStatus::Gathering, deposit),
        (Some(&Job::Build(site)), _) => return (UnitStatus::Building, Some(site)),
        (None, Some(Activity::Holding)) => UnitStatus::Holding,
        (None, None) if unit.get::<Factory>().is_some_and(|factory| !factory.queue.is_empty()) => UnitStatus::Training,
        (None, None | Some(Activity::Idle)) => UnitStatus::Idle,
        _ => UnitStatus::Moving,
    };
    (status, enemy)
}
