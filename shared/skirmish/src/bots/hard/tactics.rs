//! The hard bot's army: when it attacks and retreats, and what its ranged units shoot at.

use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use serde::{Deserialize, Serialize};

use super::intel::KnownEnemyArmy;
use crate::bots::army::ArmyManager;
use crate::bots::defence::{raiders, strength_of};
use crate::bots::perception::{Perception, Unit, has_status, nearest, select};
use crate::{Command, MoveArgs, TargetArgs, UnitStatus};

/// It attacks with at least this much supply, and this share of the strength that it knows the enemy to have.
const ATTACK: (u32, u64) = (12, 100);
/// What each retreat adds to those two, up to this many retreats. Small attacks on a strong base only feed it.
const CAUTION: (u32, u64, u32) = (20, 40, 3);
/// It retreats from enemies in sight who have this share of the strength of its units near them.
const RETREAT_PERCENT: u64 = 110;
/// The time after a retreat in which it does not attack again.
const REGROUP_SECONDS: u32 = 20;
/// Units this near to the front count for the fight there.
const FIGHT_RADIUS: Fx = Fx::from_int(16);
/// The most targets that are picked in one decision.
const MAX_FOCUS_TARGETS: usize = 6;
/// A target gets enough shooters to die of this many volleys.
const FOCUS_VOLLEYS: u64 = 2;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ArmyController {
    army: ArmyManager,
    is_attacking: bool,
    regroups_until: Tick,
    retreats: u32,
}

impl ArmyController {
    pub(super) fn command_army(&mut self, perception: &Perception, intel: &KnownEnemyArmy) -> Vec<Command> {
        let clock = perception.lens.clock();
        let (supply, is_maxed_out) = self.army.measure(perception);
        let strength = strength_of(perception, perception.soldiers.iter().copied());
        let retreats = self.retreats.min(CAUTION.2);
        let (least_supply, percent) = (ATTACK.0 + CAUTION.0 * retreats, ATTACK.1 + CAUTION.1 * u64::from(retreats));
        let is_stronger =
            supply >= least_supply && 100 * strength >= percent.saturating_mul(intel.strength(perception));
        if (is_stronger || is_maxed_out) && clock.tick() >= self.regroups_until {
            self.is_attacking = true;
        }
        if self.is_attacking && !is_maxed_out && is_losing(perception) {
            self.is_attacking = false;
            self.retreats = retreats + 1;
            self.regroups_until = Tick(clock.tick().0 + REGROUP_SECONDS * u32::from(clock.rate()));
            // This makes the staging point the army's goal, so that no later order turns it round.
            self.army.send_army(perception, false, None);
            return vec![Command::Move(MoveArgs::new(
                select(perception.soldiers.iter().copied()),
                perception.staging_point,
            ))];
        }
        let mut commands = self.army.send_army(perception, self.is_attacking, None);
        commands.extend(focus_fire(perception, self.army.goal()));
        commands
    }
}

/// Whether the army's front, away from its base, faces a much stronger enemy.
fn is_losing(perception: &Perception) -> bool {
    let fighting = perception.soldiers.iter().filter(|unit| has_status(unit, UnitStatus::Fighting));
    let Some(front) = Vec2::mean(fighting.map(|unit| unit.at)) else { return false };
    let is_near = |unit: &&Unit| unit.at.is_within(FIGHT_RADIUS, front);
    let soldiers = |unit: &&Unit| !perception.kind(unit).is_worker();
    let theirs = strength_of(perception, perception.enemies.iter().copied().filter(is_near).filter(soldiers));
    let ours = strength_of(perception, perception.soldiers.iter().copied().filter(is_near));
    100 * theirs > RETREAT_PERCENT * ours && raiders(perception, &perception.soldiers).is_empty()
}

/// Has the ranged units that are fighting shoot at the weakest soldiers in their range, and then go on to the `goal`.
fn focus_fire(perception: &Perception, goal: Option<Vec2>) -> Vec<Command> {
    let weapon_of =
        |unit: &Unit| perception.kind(unit).weapon.filter(|it| it.shot_speed.is_some() && it.splash == Fx::ZERO);
    let is_shooting = |unit: &&Unit| has_status(unit, UnitStatus::Fighting) && weapon_of(unit).is_some();
    let mut shooters = Vec::from_iter(perception.soldiers.iter().copied().filter(is_shooting));
    let is_soldier = |enemy: &&Unit| {
        enemy.cells.is_none() && perception.kind(enemy).weapon.is_some() && !perception.kind(enemy).is_worker()
    };
    let mut targets = Vec::from_iter(perception.enemies.iter().copied().filter(is_soldier));
    targets.sort_by_key(|enemy| enemy.health);
    let mut commands = Vec::new();
    for enemy in targets {
        let mut needed = u64::from(enemy.health.map_or(0, |health| health.0));
        let party = shooters.extract_if(.., |unit| {
            let Some(weapon) = weapon_of(unit).filter(|weapon| needed > 0 && (weapon.hits_air || !enemy.flies)) else {
                return false;
            };
            let is_in_range = unit.at.is_within(weapon.range + enemy.radius.unwrap_or(Fx::ZERO), enemy.at);
            if is_in_range {
                needed = needed.saturating_sub(FOCUS_VOLLEYS * u64::from(weapon.damage));
            }
            is_in_range
        });
        let party = Vec::from_iter(party.filter(|unit| unit.detail.target != Some(enemy.id)));
        if !party.is_empty() && commands.len() < 2 * MAX_FOCUS_TARGETS {
            commands.push(Command::Attack(TargetArgs::new(select(party.iter().copied()), enemy.id)));
            commands.extend(goal.map(|goal| Command::AttackMove(MoveArgs::new(select(party), goal).with_queued(true))));
        }
    }
    commands
}

/// Sends an idle scout to look at the enemy's base, and back again. Until that is found, it explores the starts.
pub(super) fn send_scout(perception: &Perception) -> Option<Command> {
    let scout = *perception.scouts.iter().find(|scout| has_status(scout, UnitStatus::Idle))?;
    let is_enemy = |it: &&Unit| it.owner.is_some_and(|owner| !perception.lens.is_privy_to(owner));
    let Some(base) = nearest(perception.landmarks.iter().filter(is_enemy), perception.staging_point) else {
        return ArmyManager::send_scout(perception);
    };
    let is_home = scout.at.is_within(FIGHT_RADIUS, perception.staging_point);
    let look_from = base.at + (perception.staging_point - base.at).clamp_length(perception.kind(scout).sight);
    Some(Command::Move(MoveArgs::new(select([scout]), if is_home { look_from } else { perception.staging_point })))
}
