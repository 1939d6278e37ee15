//! A bot's army: when it attacks, and where it sends its soldiers and scouts.

use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::Footprint;
use serde::{Deserialize, Serialize};

use super::BotProfile;
use super::defence::{raiders, strength_of};
use super::perception::{Perception, Unit, has_status, nearest, select};
use super::sweep::MapSweep;
use crate::{Command, DefeatCondition, MoveArgs, UnitStatus};

/// A raid calls an attacking army home if it has at least this share of that army's strength.
const SERIOUS_RAID_PERCENT: u64 = 50;
/// A goal that has moved by less than this needs no new order.
const GOAL_TOLERANCE: Fx = Fx::from_int(6);
/// The army moves in formation while its goal is further away than this.
const FORMATION_DISTANCE: Fx = Fx::from_int(24);
/// The time after which an army that has stopped growing attacks as it is.
const STALL_SECONDS: u32 = 45;

/// The part of a bot that commands its soldiers.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ArmyManager {
    is_attacking: bool,
    failed_attacks: u32,
    /// The position that the army was last sent to.
    goal: Option<Vec2>,
    /// The army's supply at the last decision, and the tick at which that last grew.
    supply_growth: (u32, Tick),
    #[serde(default)]
    sweep: MapSweep,
}

impl ArmyManager {
    /// Picks the army's goal, and returns an attack-move for the units that need a new order.
    pub(super) fn command_army(
        &mut self,
        perception: &Perception,
        profile: &BotProfile,
        rng: &mut Rng,
    ) -> Vec<Command> {
        self.update_attack_state(perception, profile);
        self.send_army(perception, self.is_attacking, Some(rng))
    }

    /// Sends the army at raiders, and otherwise to attack or to its staging point. With an `rng` it picks formations.
    pub(super) fn send_army(
        &mut self,
        perception: &Perception,
        is_attacking: bool,
        rng: Option<&mut Rng>,
    ) -> Vec<Command> {
        // With nothing left to gather, the workers join the attack.
        let are_workers_idle = perception
            .workers
            .iter()
            .all(|worker| !has_status(worker, UnitStatus::Gathering) && !has_status(worker, UnitStatus::Building));
        let militia =
            perception.workers.iter().filter(|_| are_workers_idle && is_attacking && self.has_stalled(perception));
        let force: Vec<&Unit> = perception.soldiers.iter().chain(militia).copied().collect();
        let Some(centre) = Vec2::mean(force.iter().map(|unit| unit.at)) else { return Vec::new() };

        let raiders = raiders(perception, &force);
        let raider = nearest(raiders.iter().copied(), centre).map(|enemy| enemy.at);
        let attack_goal = if is_attacking { pick_attack_goal(perception, centre) } else { None };
        if is_attacking && raider.or(attack_goal).is_none() {
            self.goal = None;
            return self.sweep.command(perception, &force);
        }
        self.sweep.pause();
        // An army that is nearer to its attack's goal than to a raider carries on, unless it is not there yet and its
        // base is in danger.
        let is_serious = 100 * strength_of(perception, raiders)
            >= SERIOUS_RAID_PERCENT * strength_of(perception, force.iter().copied());
        let goals = raider.into_iter().chain(
            attack_goal.filter(|&goal| raider.is_none() || !is_serious || centre.is_within(FORMATION_DISTANCE, goal)),
        );
        let goal = goals.min_by_key(|&goal| (goal - centre).length_squared()).unwrap_or(perception.staging_point);

        let is_new = self.goal.is_none_or(|old| !old.is_within(GOAL_TOLERANCE, goal));
        let needs_order = |unit: &Unit| {
            has_status(unit, UnitStatus::Idle)
                && (goal != perception.staging_point || !unit.at.is_within(GOAL_TOLERANCE, goal))
        };
        let sent: Vec<&Unit> = force
            .into_iter()
            .filter(|unit| needs_order(unit) || (is_new && !has_status(unit, UnitStatus::Fighting)))
            .collect();
        if is_new {
            self.goal = Some(goal);
        }
        let mut move_args = MoveArgs::new(select(sent.iter().copied()), goal);
        if is_new && raider.is_none() && !centre.is_within(FORMATION_DISTANCE, goal) {
            let (shape, is_detour) = rng.map_or((0, false), |rng| (rng.below(2) as usize, rng.chance(1, 3)));
            let name = ["box", "wedge"][shape];
            move_args.formation = perception.rules.formation(name).map(|_| name.to_owned());
            // Now and then it comes by the map's waypoints, and so from another side.
            move_args.by_waypoints = is_detour && attack_goal == Some(goal) && !perception.map.waypoints().is_empty();
        }
        if sent.is_empty() { Vec::new() } else { vec![Command::AttackMove(move_args)] }
    }

    /// The position that the army was last sent to.
    pub(super) fn goal(&self) -> Option<Vec2> {
        self.goal
    }

    /// Sends an idle scout to an unexplored start. When all have been seen, it patrols the way to the middle.
    pub(super) fn send_scout(perception: &Perception) -> Option<Command> {
        let scout = *perception.scouts.iter().find(|scout| has_status(scout, UnitStatus::Idle))?;
        let unseen = perception.map.starts().iter().filter(|&&start| !perception.lens.has_explored(start));
        let move_args = |to| MoveArgs::new(select([scout]), to);
        Some(match unseen.min_by_key(|start| (start.centre() - scout.at).length_squared()) {
            Some(start) => Command::Move(move_args(start.centre())),
            None if scout.at.is_within(FORMATION_DISTANCE, perception.staging_point) => {
                let middle = Footprint(perception.map.grid().bounds()).centre();
                Command::Patrol(MoveArgs { by_waypoints: !perception.map.waypoints().is_empty(), ..move_args(middle) })
            }
            None => Command::Move(move_args(perception.staging_point)),
        })
    }

    /// Records the army's growth. Returns its supply, and whether it will get no larger.
    pub(super) fn measure(&mut self, perception: &Perception) -> (u32, bool) {
        let supply: u32 =
            perception.soldiers.iter().map(|unit| perception.kind(unit).supply.max(1)).fold(0, u32::saturating_add);
        let grew_at = if supply > self.supply_growth.0 { perception.lens.clock().tick() } else { self.supply_growth.1 };
        self.supply_growth = (supply, grew_at);
        let is_maxed_out = perception.buildings.is_empty()
            || perception.me.supply + 4 > u64::from(perception.rules.economy.supply_limit)
            || (self.has_stalled(perception) && perception.buildings.iter().all(|it| it.detail.built.is_none()));
        (supply, is_maxed_out)
    }

    /// Decides whether to attack.
    fn update_attack_state(&mut self, perception: &Perception, profile: &BotProfile) {
        let (supply, is_maxed_out) = self.measure(perception);
        let wave_supply = profile.wave_supply + self.failed_attacks * profile.wave_supply / 2;
        if supply >= wave_supply || is_maxed_out {
            self.is_attacking = true;
        } else if self.is_attacking && supply < wave_supply / 3 {
            self.is_attacking = false;
            self.failed_attacks += 1;
        }
    }

    /// Whether the army has not grown for [`STALL_SECONDS`].
    fn has_stalled(&self, perception: &Perception) -> bool {
        let clock = perception.lens.clock();
        clock.tick().0.saturating_sub(self.supply_growth.1.0) > STALL_SECONDS * u32::from(clock.rate())
    }
}

/// Picks where to attack: a known enemy building, an enemy in sight, or an unexplored start.
fn pick_attack_goal(perception: &Perception, centre: Vec2) -> Option<Vec2> {
    let is_alive = |player| perception.lens.players().any(|(it, _, is_out)| it == player && !is_out);
    let is_enemy = |player| !perception.lens.is_privy_to(player) && is_alive(player);
    let buildings = perception.landmarks.iter().filter(|landmark| landmark.owner.is_some_and(is_enemy));
    let are_units_enough = perception.rules.defeat == DefeatCondition::NothingLeft;
    let walkers = perception.enemies.iter().copied().filter(|enemy| !enemy.flies && are_units_enough);
    let known = nearest(buildings, centre).or_else(|| nearest(walkers, centre)).map(|enemy| enemy.at);
    let starts = perception.lens.players().zip(perception.map.starts()).filter(|&((player, ..), _)| is_enemy(player));
    let unseen = starts.map(|(_, start)| *start).filter(|&start| !perception.lens.has_explored(start));
    known.or_else(|| unseen.map(Cell::centre).min_by_key(|&start| (start - centre).length_squared()))
}
