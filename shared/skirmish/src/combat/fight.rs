//! Each armed unit picks a target, closes in, and fires.

use bevy_ecs::prelude::*;
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{ComputePool, Motion, MoveOverride, UnitId};

use super::fighter::{CombatContext, FightMode, Fighter, TargetReachability};
use super::targets::{Target, TargetClass};
use super::{CombatScratch, Shot};
use crate::unit::{Post, Weapon};

/// The interval at which a unit that is not about to fire updates its target.
const THINK_TICKS: u32 = 4;
/// The interval at which a unit searches for a target, or for a better one.
const SEARCH_TICKS: u32 = 2 * THINK_TICKS;
/// The time after which an order to attack ends, if the unit can get no nearer and is out of range.
const BLOCKED_SECONDS: u16 = 3;
/// The time at under half its speed after which a unit looks for a way round those in front of it. A vehicle is that slow
/// whenever it starts or turns.
const STALL_TICKS: (u8, u8) = (8, 40);
/// A path is dropped once its target is this much too far from its end.
const PATH_TOLERANCE: Fx = Fx::from_int(2);
/// How much further from the middle of its friends a melee unit aims than it is.
const FLANK_SPREAD: i32 = 3;
/// A unit that is this near to its post is back.
const POST_RADIUS: Fx = Fx::ONE;

/// The number of fighters in one job.
const JOB_FIGHTERS: usize = 128;

/// A target, and what the fighter does about it until its next update.
pub(super) type Engagement = (Target, MoveOverride);

/// System that picks targets and fires. A unit writes only to itself, and to lists that are sorted later, so the order
/// of iteration does not matter.
pub(super) fn fight(
    mut units: Query<(Entity, &UnitId, &mut Weapon, Option<&mut Motion>)>,
    context: CombatContext,
    pool: Res<ComputePool>,
    mut scratch: ResMut<CombatScratch>,
) {
    let clock = *context.clock;
    let now = clock.tick().next();
    let mut due = Vec::with_capacity(context.index.count() / THINK_TICKS as usize);
    units.iter_mut().for_each(|(entity, &id, weapon, motion)| {
        if clock.is_turn_of(id.0, THINK_TICKS) || (weapon.is_in_range && weapon.ready <= now) {
            due.push((entity, id, weapon, motion));
        }
    });
    let outputs = pool.map(due.chunks_mut(JOB_FIGHTERS), |fighters| {
        let mut output = CombatScratch::default();
        for (entity, id, weapon, motion) in fighters {
            if let Some(fighter) = context.fighter(*entity, *id, weapon, motion.as_deref()) {
                update_fighter(&context, &fighter, weapon, motion.as_mut(), &mut output);
            }
        }
        output
    });
    for output in outputs {
        scratch.append(output);
    }
}

/// Has one fighter choose its target, go for it, and fire if it can.
fn update_fighter(
    context: &CombatContext,
    fighter: &Fighter,
    weapon: &mut Mut<Weapon>,
    mut motion: Option<&mut Mut<Motion>>,
    scratch: &mut CombatScratch,
) {
    let Target { id, team, .. } = fighter.shape;
    let now = context.clock.tick().next();
    let next = Weapon { alert: fighter.alert, ..weapon.clone() };
    let mut update = FightUpdate { context, fighter, weapon: next, needs_path: false };
    let engagement = update.choose(motion.as_deref().map(|motion| &**motion));
    let FightUpdate { weapon: mut next, needs_path, .. } = update;
    engage(fighter, engagement, &mut next, motion.as_deref_mut());
    if needs_path {
        scratch.path_requests.push((team, id));
    }
    if let Some(motion) = motion {
        if is_attack_hopeless(context, fighter, &mut next, motion) {
            scratch.cancelled_attacks.push(id);
        }
        if engagement.is_none() && !needs_path {
            break_off(context, fighter, &mut next, motion, scratch);
        }
    }
    if let Some((enemy, _)) = engagement.filter(|_| next.is_in_range && next.ready <= now) {
        scratch.fired.push(shot_at(context, fighter, &enemy));
        next.ready = Tick(now.0 + context.clock.ticks(fighter.weapon.reload));
    }
    // An unchanged component is not hashed again.
    weapon.set_if_neq(next);
}

/// Whether other units have kept a fighter from closing in for so long that it needs a way round them.
pub(super) fn is_stalled(fighter: &Fighter, weapon: &Weapon) -> bool {
    weapon.stalled_ticks >= if fighter.kind.vehicle.is_some() { STALL_TICKS.1 } else { STALL_TICKS.0 }
}

/// One fighter's choice of a target.
struct FightUpdate<'a, 'w, 's> {
    context: &'a CombatContext<'w, 's>,
    fighter: &'a Fighter<'a>,
    weapon: Weapon,
    /// Whether it asks for a search of paths, which may change the choice later in this tick.
    needs_path: bool,
}

impl FightUpdate<'_, '_, '_> {
    fn choose(&mut self, motion: Option<&Motion>) -> Option<Engagement> {
        let (context, fighter) = (self.context, self.fighter);
        let is_held =
            !self.weapon.is_in_range && motion.is_some_and(|it| it.is_diverted() && it.speed_loss() > Fx::HALF);
        let stalled_ticks = self.weapon.stalled_ticks;
        self.weapon.stalled_ticks =
            if is_held { stalled_ticks.saturating_add(THINK_TICKS as u8) } else { stalled_ticks / 2 };
        match fighter.mode {
            FightMode::Passive => {
                self.weapon.disengage();
                None
            }
            // Nobody attacks from inside a link.
            _ if context.targets.in_link(fighter.shape.id).is_some() => None,
            FightMode::Ordered(victim) => {
                self.weapon.post = None;
                self.weapon.alert = None;
                // Until it is near, its route leads it there.
                let is_near = |enemy: &Target| enemy.is_within(fighter.acquisition_range(), fighter.shape.at);
                let enemy =
                    context.target(victim?).filter(|enemy| is_near(enemy) && context.can_aim_at(fighter, enemy))?;
                self.pursue(enemy)
            }
            FightMode::Guard | FightMode::Advance { .. } => self.choose_freely(),
        }
    }

    /// Picks the target of a unit that has no attack order.
    fn choose_freely(&mut self) -> Option<Engagement> {
        let (context, fighter) = (self.context, self.fighter);
        let at = fighter.shape.at;
        let current =
            fighter.current.and_then(|id| context.target(id)).filter(|enemy| context.may_engage(fighter, enemy));
        let has_lost = current.is_none() && fighter.current.is_some();
        let is_due = has_lost || context.clock.is_turn_of(fighter.shape.id.0, SEARCH_TICKS);
        let is_searching = is_due && !current.is_some_and(|enemy| context.is_well_engaged(fighter, &enemy));
        let mut best =
            if is_searching { context.best_enemy(fighter, fighter.acquisition_range(), current) } else { current };

        let is_on_leash = fighter.leash.is_some_and(|(post, leash)| at.is_within(leash, post));
        let place = fighter
            .alert_target()
            .filter(|place| is_on_leash && context.access(fighter, place) != TargetReachability::InRange);
        if place.is_none() && best.is_none_or(|enemy| enemy.class == TargetClass::Harmless) {
            self.weapon.alert = None;
        }
        if best.is_none_or(|enemy| enemy.class == TargetClass::Harmless) {
            best = place.or(best);
        }
        let mut best = best?;
        // A search chose the present target by path, which is better than a straight line can tell.
        if let Some(current) = current.filter(|it| !self.weapon.path.is_empty() && it.class.tier() == best.class.tier())
            && !best.is_within(fighter.reach(), at)
        {
            best = current;
        }
        if let Some(engagement) = self.pursue(best) {
            return Some(engagement);
        }
        // An enemy behind a wall must not keep the unit from one that it can get at.
        let engagement = current.filter(|current| current.id != best.id).and_then(|current| self.pursue(current));
        engagement.or_else(|| Some((context.best_enemy(fighter, fighter.reach(), None)?, MoveOverride::Stand)))
    }

    /// Decides how to get at a target. `None` if that takes a path which the unit does not have.
    fn pursue(&mut self, target: Target) -> Option<Engagement> {
        let (context, fighter) = (self.context, self.fighter);
        let access = context.access(fighter, &target);
        if access == TargetReachability::InRange {
            self.weapon.path.clear();
            return Some((target, MoveOverride::Stand));
        }
        let corner = self.next_corner(&target);
        let is_lost = corner.is_none() && access == TargetReachability::Blocked;
        self.needs_path |=
            (is_lost || is_stalled(fighter, &self.weapon)) && context.clock.tick() >= self.weapon.next_search;
        match (corner, access) {
            (Some(point), _) => Some((target, MoveOverride::Approach(point))),
            (None, TargetReachability::Direct(point)) => {
                self.weapon.path.clear();
                Some((target, MoveOverride::Approach(self.flank_of(&target).unwrap_or(point))))
            }
            (None, _) => None,
        }
    }

    /// The place beside a target that a melee unit makes for, so that several surround it and don't arrive in a file.
    /// Each takes the side on which it is of the others.
    fn flank_of(&self, target: &Target) -> Option<Vec2> {
        let (context, fighter) = (self.context, self.fighter);
        let at = fighter.shape.at;
        let ring = target.extent + fighter.reach();
        if fighter.weapon.shot_speed.is_some() || fighter.kind.vehicle.is_some() || target.is_building() {
            return None;
        }
        let claims = context.targets.claims_on(fighter.shape.team, target.id);
        let centre = claims.melee_centre().filter(|centre| !centre.is_within(ring, target.at))?;
        let forward = (target.at - centre).normalized();
        let widest = ring.min(fighter.shape.extent * claims.melee_attackers.min(64) as i32);
        let side = ((at - centre).dot(forward.perpendicular()).to_fx() * FLANK_SPREAD).clamp(-widest, widest);
        let place = target.at + forward.perpendicular() * side;
        let is_ahead = (place - at).dot(forward).to_fx() > fighter.shape.extent;
        (is_ahead && context.can_walk(fighter, place)).then_some(place)
    }

    /// The corner to walk at, if the unit's path still leads to this target.
    fn next_corner(&mut self, target: &Target) -> Option<Vec2> {
        let (context, fighter) = (self.context, self.fighter);
        let is_same =
            fighter.current == Some(target.id) || (fighter.current.is_none() && target.class == TargetClass::Alert);
        let path = &mut self.weapon.path;
        path.first().filter(|&&end| is_same && target.is_within(fighter.reach_for(target) + PATH_TOLERANCE, end))?;
        let body = fighter.kind.body?;
        let at = fighter.shape.at;
        // It turns before it gets to a corner, or it would stand there until its next update.
        let early = (body.speed() * THINK_TICKS as i32 / i32::from(context.clock.rate())).max(body.radius());
        let exactly = if fighter.kind.vehicle.is_some() { body.radius() } else { Fx::ratio(1, 8) };
        while let Some((&next, rest)) = path.split_last() {
            let sees_beyond = || rest.last().is_some_and(|&after| context.can_walk(fighter, after));
            if !(at.is_within(exactly, next) || (at.is_within(early, next) && sees_beyond())) {
                // It may have been pushed aside, or have discovered a building on its path.
                if !context.can_walk(fighter, next) {
                    path.clear();
                }
                return path.last().copied();
            }
            path.pop();
        }
        None
    }
}

/// Records an engagement in the weapon, and has the unit stand or walk for it.
pub(super) fn engage(
    fighter: &Fighter,
    engagement: Option<Engagement>,
    weapon: &mut Weapon,
    motion: Option<&mut Mut<Motion>>,
) {
    let enemy = engagement.map(|(target, _)| target).filter(|target| target.class != TargetClass::Alert);
    let move_override = engagement.map_or(MoveOverride::None, |(_, move_override)| move_override);
    weapon.target = enemy.map(|enemy| enemy.id);
    weapon.has_threat = enemy.is_some_and(|enemy| enemy.class != TargetClass::Harmless);
    weapon.is_in_range = move_override == MoveOverride::Stand;
    let at = fighter.shape.at;
    match (move_override, fighter.mode) {
        (MoveOverride::None, _) => weapon.path.clear(),
        // An army that fights its way forward is on no leash. Only a chase without a blow is.
        (MoveOverride::Stand, FightMode::Advance { .. }) | (_, FightMode::Ordered(_)) => weapon.post = None,
        (MoveOverride::Stand, _) if weapon.post.is_none() => {}
        _ => weapon.post = Some(Post { at: weapon.post.map_or(at, |post| post.at), broke_off: None }),
    }
    if let Some(motion) = motion.filter(|motion| engagement.is_some() || motion.is_diverted()) {
        motion.divert(move_override);
    }
}

/// Counts the time for which a unit has waited as near to an ordered target as it can get, and out of range.
fn is_attack_hopeless(context: &CombatContext, fighter: &Fighter, weapon: &mut Weapon, motion: &Motion) -> bool {
    let is_out_of_reach = || {
        let FightMode::Ordered(victim) = fighter.mode else { return None };
        let (enemy, body) = context.target(victim?).zip(fighter.kind.body)?;
        let nearest =
            context.known_map(fighter).nearest_reachable(body.class(), body.size(), fighter.shape.at, enemy.at)?;
        // One that only queues behind its friends goes on waiting.
        Some(!enemy.is_within(fighter.reach() + Fx::HALF, nearest.point) || !context.can_aim_at(fighter, &enemy))
    };
    let is_blocked = weapon.target.is_none() && motion.is_waiting_by_target() && is_out_of_reach() == Some(true);
    weapon.blocked_ticks = if is_blocked { weapon.blocked_ticks.saturating_add(THINK_TICKS as u16) } else { 0 };
    weapon.blocked_ticks > BLOCKED_SECONDS * context.clock.rate()
}

/// Sends a guard without a target back to its post, and forgets the post once it is no longer needed.
fn break_off(
    context: &CombatContext,
    fighter: &Fighter,
    weapon: &mut Weapon,
    motion: &mut Mut<Motion>,
    scratch: &mut CombatScratch,
) {
    let Some(post) = &mut weapon.post else { return };
    let (at, now) = (fighter.shape.at, context.clock.tick());
    let combat = &context.rules.combat;
    let is_done = match (fighter.mode, post.broke_off) {
        (FightMode::Guard, None) if at.is_within(POST_RADIUS, post.at) => true,
        (FightMode::Guard, None) => {
            if context.can_walk(fighter, post.at) && motion.tag().is_none() && fighter.kind.vehicle.is_none() {
                motion.return_to(post.at);
            } else {
                scratch.returning.push((fighter.shape.id, post.at));
            }
            false
        }
        (FightMode::Guard, Some(_)) => !motion.is_returning() && motion.tag().is_none(),
        // One that was drawn far from its way keeps its leash for a while, or the bait would draw it on at once.
        (_, None) => at.is_within(combat.leash / 2, post.at),
        (_, Some(since)) => now.0.saturating_sub(since.0) >= context.clock.ticks(combat.memory_seconds),
    };
    post.broke_off.get_or_insert(now);
    if is_done {
        weapon.post = None;
    }
}

fn shot_at(context: &CombatContext, fighter: &Fighter, enemy: &Target) -> Shot {
    let from = fighter.shape.at;
    let (to, _) = enemy.disc_from(from);
    let fired = context.clock.tick().next();
    let flight_ticks = fighter.weapon.shot_speed.map_or(0, |speed| context.clock.ticks(from.distance(to) / speed));
    Shot {
        attacker: fighter.shape.id,
        owner: fighter.owner,
        kind: fighter.kind_number,
        target: enemy.id,
        from,
        to,
        fired,
        lands: Tick(fired.0 + flight_ticks),
    }
}
