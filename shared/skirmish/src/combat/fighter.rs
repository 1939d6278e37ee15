//! One armed unit or building while it decides: what it may attack, and how it gets there.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;
use phalanx_sim::{
    ActiveOrders, Activity, Body, Clock, CollisionLayer, Fog, Motion, Navigation, Owner, Position, Roster, UnitId,
    UnitIndex,
};

use super::targets::{Target, TargetClass, TargetGrid};
use crate::rules::SharedRules;
use crate::unit::{Alert, Intent, Weapon, Worker};
use crate::{Health, Kind, KindRules, Stance, WeaponRules};

/// How far beyond the place of an alert a unit looks for enemies.
const ALERT_MARGIN: Fx = Fx::from_int(3);

/// The read-only world state that the decisions of a fight need.
#[derive(SystemParam)]
pub(super) struct CombatContext<'w, 's> {
    pub rules: Res<'w, SharedRules>,
    pub clock: Res<'w, Clock>,
    pub targets: Res<'w, TargetGrid>,
    pub fog: Res<'w, Fog>,
    pub navigation: Res<'w, Navigation>,
    pub roster: Res<'w, Roster>,
    pub index: Res<'w, UnitIndex>,
    active_orders: ActiveOrders<'w>,
    units: Query<'w, 's, (&'static Owner, &'static Position, &'static Kind, &'static Health)>,
    workers: Query<'w, 's, &'static Worker>,
}

/// A unit or building that may fight.
pub(super) struct Fighter<'a> {
    pub shape: Target,
    pub owner: PlayerId,
    pub kind_number: Kind,
    pub kind: &'a KindRules,
    pub weapon: WeaponRules,
    pub mode: FightMode,
    /// The target that it had before this decision.
    pub current: Option<UnitId>,
    pub alert: Option<Alert>,
    /// The place that its leash is measured from, and the leash's length. `None` if it can't chase.
    pub leash: Option<(Vec2, Fx)>,
    /// Whether it leaves its place for enemies that it merely sees.
    is_eager: bool,
    has_left_post: bool,
}

/// What a fighter's orders and stance let it attack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FightMode {
    /// Nothing.
    Passive,
    /// Only the unit that it follows, if there is one.
    Ordered(Option<UnitId>),
    /// Any enemy. It has no orders, and goes back to its post after.
    Guard,
    /// Any enemy. It goes on with its order after, which may be to break this building.
    Advance { breach: Option<UnitId> },
}

/// How a fighter can get at a target from where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetReachability {
    InRange,
    /// By walking straight at this point.
    Direct(Vec2),
    /// A wall is in the way.
    Blocked,
}

impl Fighter<'_> {
    /// The weapon's range, measured from the fighter's centre.
    pub(super) fn reach(&self) -> Fx {
        self.shape.extent + self.weapon.range
    }

    /// The distance from the fighter's centre within which it acquires targets.
    pub(super) fn acquisition_range(&self) -> Fx {
        let sight = self.reach().max(self.shape.extent + self.kind.sight);
        match (self.leash, self.alert) {
            (Some((_, leash)), Some(alert)) => {
                sight.max((self.shape.at.distance(alert.at) + ALERT_MARGIN).min(leash + self.reach()))
            }
            (Some(_), None) if self.is_eager => sight,
            _ => self.reach(),
        }
    }

    /// The place of its alert as a target. If that is a guess, it has got there once it sees well beyond.
    pub(super) fn alert_target(&self) -> Option<Target> {
        let alert = self.alert.filter(|_| self.leash.is_some())?;
        let radius = if alert.is_exact { Fx::ZERO } else { self.kind.sight / 2 - self.weapon.range };
        Some(Target::of_alert(alert.at, radius.max(Fx::ZERO)))
    }

    /// The distance from its centre at which it has reached a target.
    pub(super) fn reach_for(&self, target: &Target) -> Fx {
        if target.class == TargetClass::Alert { self.reach().min(self.kind.sight / 2) } else { self.reach() }
    }
}

impl CombatContext<'_, '_> {
    /// Describes an armed unit or building. `None` if it is gone, or unarmed.
    pub(super) fn fighter(
        &self,
        entity: Entity,
        id: UnitId,
        weapon: &Weapon,
        motion: Option<&Motion>,
    ) -> Option<Fighter<'_>> {
        let (&Owner(owner), &Position(at), &kind_number, &health) = self.units.get(entity).ok()?;
        let kind = self.rules.of(kind_number);
        let followed = || self.active_orders.followed(motion?);
        let alert = weapon.alert.filter(|alert| self.clock.tick() < alert.until);
        let mode = match motion.and_then(Motion::tag).map(Intent::of) {
            Some(Intent::Attack) => FightMode::Ordered(followed()),
            Some(Intent::Move | Intent::Work) => FightMode::Passive,
            _ if weapon.stance == Stance::HoldFire => FightMode::Passive,
            Some(Intent::AttackMove) => FightMode::Advance { breach: None },
            Some(Intent::Breach) => FightMode::Advance { breach: followed() },
            _ if kind.is_worker() && self.workers.get(entity).is_ok_and(|it| !it.jobs.is_empty()) => FightMode::Passive,
            None | Some(Intent::Return) => FightMode::Guard,
        };
        let is_guard = mode == FightMode::Guard;
        let combat = &self.rules.combat;
        let is_defensive = is_guard && (weapon.stance == Stance::Defensive || kind.is_worker());
        let can_chase = motion.is_some_and(|motion| motion.activity() != Activity::Holding);
        let post = weapon.post.map_or(at, |post| post.at);
        Some(Fighter {
            shape: Target::new(id, self.roster.team(owner), at, kind, health),
            owner,
            kind_number,
            kind,
            weapon: kind.weapon?,
            mode,
            current: weapon.target,
            alert,
            leash: can_chase.then_some((post, if is_defensive { combat.defensive_leash } else { combat.leash })),
            is_eager: !is_defensive,
            has_left_post: weapon.post.is_some(),
        })
    }

    pub(super) fn target(&self, id: UnitId) -> Option<Target> {
        let (owner, position, &kind, &health) = self.units.get(self.index.entity(id)?).ok()?;
        Some(Target::new(id, self.roster.team(owner.0), position.0, self.rules.of(kind), health))
    }

    pub(super) fn known_map(&self, fighter: &Fighter) -> &Navigator {
        self.navigation.known_to(fighter.owner)
    }

    /// Whether the fighter sees an enemy, and has a weapon that can hit it.
    pub(super) fn can_aim_at(&self, fighter: &Fighter, enemy: &Target) -> bool {
        // Only a projectile reaches a unit on a bridge.
        let is_out_of_reach = |level| level == CollisionLayer::Away || fighter.weapon.shot_speed.is_none();
        (fighter.weapon.hits_air || !enemy.flies)
            && !self.targets.in_link(enemy.id).is_some_and(is_out_of_reach)
            && enemy.is_seen_by(fighter.shape.team, &self.fog)
    }

    /// Whether the fighter would attack an enemy without an order to.
    pub(super) fn may_engage(&self, fighter: &Fighter, enemy: &Target) -> bool {
        let is_current = fighter.current == Some(enemy.id);
        if fighter.mode == FightMode::Guard && fighter.kind.is_worker() && fighter.alert.is_none() && !is_current {
            return false;
        }
        let is_provoked = fighter.alert.is_some() || (is_current && fighter.has_left_post);
        let is_on_leash = |(post, leash): (Vec2, Fx)| {
            (fighter.is_eager || is_provoked) && enemy.is_within(leash + fighter.reach(), post)
        };
        (enemy.is_within(fighter.reach(), fighter.shape.at) || fighter.leash.is_some_and(is_on_leash))
            && self.can_aim_at(fighter, enemy)
            && !self.distracts_from_breach(fighter, enemy)
    }

    /// Whether an enemy is a harmless building that the fighter passes by on its way to the one that it is to break.
    fn distracts_from_breach(&self, fighter: &Fighter, enemy: &Target) -> bool {
        let FightMode::Advance { breach: Some(breach) } = fighter.mode else { return false };
        let is_near = |it: Target| it.is_within(fighter.shape.extent + fighter.kind.sight, fighter.shape.at);
        // It keeps one that it has chosen, or it would turn back whenever the way there leads away from the breach.
        let is_chosen = enemy.id == breach || fighter.current == Some(enemy.id);
        enemy.class == TargetClass::Harmless && !is_chosen && !self.target(breach).is_some_and(is_near)
    }

    pub(super) fn access(&self, fighter: &Fighter, target: &Target) -> TargetReachability {
        let (at, reach) = (fighter.shape.at, fighter.reach_for(target));
        if target.is_within(reach, at) {
            return TargetReachability::InRange;
        }
        let (there, radius) = target.disc_from(at);
        let within_range = there - (there - at).normalized() * (reach + radius);
        if !self.can_walk(fighter, within_range) {
            return TargetReachability::Blocked;
        }
        // That walk may cut a wall by a quarter of its radius. If the wall stops it so little short, it is near enough.
        let is_stopped = |body: Body| {
            target.is_within(reach + body.radius() / 4, at)
                && !self.known_map(fighter).can_walk(body.class(), within_range, within_range, body.radius())
        };
        if fighter.kind.body.is_some_and(is_stopped) {
            TargetReachability::InRange
        } else {
            TargetReachability::Direct(there)
        }
    }

    /// Whether the fighter can walk straight to a point. One that is pressed against a wall still can along it.
    pub(super) fn can_walk(&self, fighter: &Fighter, to: Vec2) -> bool {
        fighter.kind.body.is_some_and(|body| {
            self.known_map(fighter).can_walk(body.class(), fighter.shape.at, to, body.radius() * Fx::ratio(3, 4))
        })
    }
}
