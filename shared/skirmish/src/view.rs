//! What a skirmish player gets to see.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{Activity, Clock, Lens, Look, Missile, Motion, Owner, UnitId, Viewed};
use serde::Serialize;

use crate::combat::Shots;
use crate::economy::{Census, Counted, Deposit};
use crate::rules::DEPOSIT;
use crate::treasury::Treasury;
use crate::unit::{Factory, Job, Site, Weapon, Worker};
use crate::{Health, Kind, SkirmishLogic};

/// What a view tells beside the units.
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
    /// Whose it is.
    pub player: PlayerId,
    /// What there is to spend.
    pub gold: u64,
    /// What workers have brought home so far.
    pub gathered: u64,
    /// The supply in use.
    pub supply: u64,
    /// The supply that buildings give.
    pub supply_cap: u64,
    /// The number of workers.
    pub workers: u32,
    /// The price of all other units.
    pub army: u64,
}

/// What a view tells of a unit, building or deposit. Only its own team learns its plans.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct UnitDetail {
    /// Its kind. A deposit has none.
    #[serde(skip)]
    pub number: Option<Kind>,
    /// What a deposit holds, or a worker carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gold: Option<u32>,
    /// For a site, how much of it is built, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub built: Option<Fx>,
    /// What it is about. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doing: Option<UnitStatus>,
    /// Its deposit, site or enemy. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<UnitId>,
    /// For a finished building that trains, the kinds on order. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<Vec<String>>,
    /// How far the first of those has come, from 0 to 1. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trained: Option<Fx>,
    /// Where its new units go. Only for the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rally: Option<Vec2>,
}

/// What a unit or building is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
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
        let (kind, clock) = (self.rules.of(number), lens.clock());
        let mut detail = UnitDetail {
            number: Some(number),
            gold: unit.get::<Worker>().map(|worker| worker.load),
            built: unit.get::<Site>().map(|site| share(site.work_ticks, kind.seconds, clock)),
            ..UnitDetail::default()
        };
        if lens.is_privy_to(owner.0) {
            let (doing, target) = doing(unit);
            (detail.doing, detail.target) = (Some(doing), target);
            if let Some(Factory { queue, ticks, rally }) = unit.get() {
                detail.queue = Some(queue.iter().map(|&kind| self.rules.of(kind).name.clone()).collect());
                detail.trained = queue.front().map(|&first| share(*ticks, self.rules.of(first).seconds, clock));
                detail.rally = *rally;
            }
        }
        Look::new(&kind.name, detail).with_health(health.0, kind.health)
    }

    fn detail(&self, world: &World, lens: &Lens<'_>) -> Detail {
        let mut census = Census::default();
        if let Some(mut units) = world.try_query::<Counted>() {
            units.iter(world).for_each(|unit| census.add(&self.rules, unit));
        }
        let describe = |player| {
            let (account, has) = (world.resource::<Treasury>().of(player), census.of(player));
            let (gold, gathered, workers, army) = (account.gold, account.gathered, has.workers, has.army);
            PlayerDetail { player, gold, gathered, supply: has.supply, supply_cap: has.supply_cap, workers, army }
        };
        let players = lens.players().map(|(player, ..)| player).filter(|&player| lens.is_privy_to(player));
        Detail { players: players.map(describe).collect() }
    }

    fn built(detail: &UnitDetail) -> Fx {
        detail.built.unwrap_or(Fx::ONE)
    }

    fn missiles(&self, world: &World) -> Vec<Missile> {
        world.resource::<Shots>().0.iter().map(|shot| shot.missile(world, &self.rules)).collect()
    }
}

fn share(ticks: u32, seconds: Fx, clock: Clock) -> Fx {
    let needed = clock.ticks(seconds);
    Fx::ratio(ticks.min(needed) as i32, needed as i32)
}

fn doing(unit: EntityRef<'_>) -> (UnitStatus, Option<UnitId>) {
    let enemy = unit.get::<Weapon>().and_then(|weapon| weapon.target);
    let job = unit.get::<Worker>().and_then(|worker| worker.jobs.front());
    let doing = match (job, unit.get::<Motion>().map(Motion::activity)) {
        _ if enemy.is_some() => UnitStatus::Fighting,
        (Some(&Job::Gather { deposit, .. }), _) => return (UnitStatus::Gathering, deposit),
        (Some(&Job::Build(site)), _) => return (UnitStatus::Building, Some(site)),
        (None, Some(Activity::Holding)) => UnitStatus::Holding,
        (None, None) if unit.get::<Factory>().is_some_and(|factory| !factory.queue.is_empty()) => UnitStatus::Training,
        (None, None | Some(Activity::Idle)) => UnitStatus::Idle,
        _ => UnitStatus::Moving,
    };
    (doing, enemy)
}
