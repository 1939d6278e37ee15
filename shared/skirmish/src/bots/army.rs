//! A bot's army: when it attacks, and where it sends its soldiers and scouts.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::Footprint;
use serde::{Deserialize, Serialize};

use super::BotProfile;
use super::perception::{Perception, Unit, has_status, nearest, select};
use crate::start_layout::PlacementGrid;
use crate::{Command, MoveArgs, UnitStatus};

/// An enemy this near to one of the bot's buildings counts as a raid.
const RAID_RADIUS: Fx = Fx::from_int(13);
/// A goal that has moved by less than this needs no new order.
const GOAL_TOLERANCE: Fx = Fx::from_int(6);
/// The army moves in formation while its goal is further away than this.
const FORMATION_DISTANCE: Fx = Fx::from_int(24);
/// The spacing of the points at which the bot searches the map.
const SEARCH_SPACING: i32 = 8;
/// The time after which an army that has stopped growing attacks as it is, or one that gets nowhere looks elsewhere.
const STALL_SECONDS: u32 = 45;

/// The part of a bot that commands its soldiers.
#[derive(Default, Encode, Decode, Serialize, Deserialize)]
pub(super) struct ArmyManager {
    is_attacking: bool,
    failed_attacks: u32,
    /// The position that the army was last sent to.
    goal: Option<Vec2>,
    /// The army's supply at the last decision, and the tick at which that last grew.
    supply_growth: (u32, Tick),
    /// The places to search for the enemy, and when each was last seen.
    search_points: Vec<(Cell, Option<Tick>)>,
}

impl ArmyManager {
    /// Picks the army's goal, and returns an attack-move for the units that need a new order.
    pub(super) fn command_army(
        &mut self,
        perception: &Perception,
        profile: &BotProfile,
        rng: &mut Rng,
    ) -> Option<Command> {
        self.update_search_points(perception);
        self.update_attack_state(perception, profile);
        // With nothing left to gather, the workers join the attack.
        let are_workers_idle = perception
            .workers
            .iter()
            .all(|worker| !has_status(worker, UnitStatus::Gathering) && !has_status(worker, UnitStatus::Building));
        let militia =
            perception.workers.iter().filter(|_| are_workers_idle && self.is_attacking && self.has_stalled(perception));
        let force: Vec<&Unit> = perception.soldiers.iter().chain(militia).copied().collect();
        let centre = Vec2::mean(force.iter().map(|unit| unit.at))?;

        let hits_air = force.iter().any(|unit| perception.kind(unit).weapon.is_some_and(|weapon| weapon.hits_air));
        let is_raider = |enemy: &&Unit| {
            (hits_air || !enemy.flies) && perception.buildings.iter().any(|it| it.at.is_within(RAID_RADIUS, enemy.at))
        };
        let raider = nearest(perception.enemies.iter().copied().filter(is_raider), centre).map(|enemy| enemy.at);
        let attack_goal = if self.is_attacking { self.pick_attack_goal(perception, centre) } else { None };
        // An army that is nearer to its attack's goal than to a raider carries on.
        let goal = raider
            .into_iter()
            .chain(attack_goal)
            .min_by_key(|&goal| (goal - centre).length_squared())
            .unwrap_or(perception.staging_point);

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
        let shapes = Some(["box", "wedge"])
            .filter(|_| is_new && raider.is_none() && !centre.is_within(FORMATION_DISTANCE, goal));
        let formation = shapes
            .and_then(|shapes| rng.pick(&shapes).copied())
            .filter(|name| perception.rules.formation(name).is_some());
        // Now and then it comes by the map's waypoints, and so from another side.
        let by_waypoints = formation.is_some()
            && attack_goal == Some(goal)
            && !perception.map.waypoints().is_empty()
            && rng.chance(1, 3);
        let move_args = MoveArgs {
            formation: formation.map(str::to_owned),
            by_waypoints,
            ..MoveArgs::new(select(sent.iter().copied()), goal)
        };
        (!sent.is_empty()).then_some(Command::AttackMove(move_args))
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

    /// Decides whether to attack.
    fn update_attack_state(&mut self, perception: &Perception, profile: &BotProfile) {
        let supply: u32 =
            perception.soldiers.iter().map(|unit| perception.kind(unit).supply.max(1)).fold(0, u32::saturating_add);
        let grew_at = if supply > self.supply_growth.0 { perception.lens.clock().tick() } else { self.supply_growth.1 };
        self.supply_growth = (supply, grew_at);
        let wave_supply = profile.wave_supply + self.failed_attacks * profile.wave_supply / 2;
        let is_maxed_out = perception.buildings.is_empty()
            || perception.me.supply + 4 > u64::from(perception.rules.economy.supply_limit)
            || (self.has_stalled(perception) && perception.buildings.iter().all(|it| it.detail.built.is_none()));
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

    /// Picks where to attack: a known enemy building, an enemy in sight, an unexplored start, or the search point that
    /// was seen longest ago.
    fn pick_attack_goal(&self, perception: &Perception, centre: Vec2) -> Option<Vec2> {
        let is_alive = |player| perception.lens.players().any(|(it, _, is_out)| it == player && !is_out);
        let is_enemy = |player| !perception.lens.is_privy_to(player) && is_alive(player);
        let buildings = perception.landmarks.iter().filter(|landmark| landmark.owner.is_some_and(is_enemy));
        let walkers =
            perception.enemies.iter().copied().filter(|enemy| !enemy.flies && perception.buildings.is_empty());
        let known = nearest(buildings, centre).or_else(|| nearest(walkers, centre)).map(|enemy| enemy.at);
        let starts =
            perception.lens.players().zip(perception.map.starts()).filter(|&((player, ..), _)| is_enemy(player));
        let unseen = starts.map(|(_, start)| *start).filter(|&start| !perception.lens.has_explored(start));
        let distance_squared = |cell: Cell| (cell.centre() - centre).length_squared();
        let stall_ticks = STALL_SECONDS * u32::from(perception.lens.clock().rate());
        let stalest = || {
            self.search_points
                .iter()
                .min_by_key(|&&(cell, seen)| (seen.map(|tick| tick.0 / stall_ticks), distance_squared(cell)))
        };
        known.or_else(|| {
            unseen.min_by_key(|&start| distance_squared(start)).or_else(|| Some(stalest()?.0)).map(Cell::centre)
        })
    }

    /// Lays out the search points on the first call, and records which of them are in sight.
    fn update_search_points(&mut self, perception: &Perception) {
        if self.search_points.is_empty() {
            let reachable = PlacementGrid::new(perception.map, perception.rules)
                .squares(perception.start, 1)
                .map(|(cells, _)| Cell::new(cells.x, cells.y));
            let mut blocks = BTreeSet::new();
            // One place in each block that has any, so that narrow lanes are searched too.
            let firsts = reachable.filter(|cell| blocks.insert((cell.x / SEARCH_SPACING, cell.y / SEARCH_SPACING)));
            self.search_points = firsts.map(|cell| (cell, None)).collect();
        }
        let now = perception.lens.clock().tick();
        let goal = self.goal;
        let is_stuck = !perception.soldiers.is_empty()
            && perception.soldiers.iter().all(|unit| has_status(unit, UnitStatus::Idle));
        for (cell, seen) in &mut self.search_points {
            if perception.lens.sees(*cell) || (is_stuck && goal == Some(cell.centre())) {
                *seen = Some(now);
            }
        }
    }
}
