//! Where a bot sends its soldiers.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::Footprint;

use super::Plan;
use super::survey::{Survey, Unit, is_doing, nearest, select};
use crate::opening::Plot;
use crate::{Command, MoveArgs, UnitStatus};

/// An enemy this near to one of its buildings is a raid.
const RAID: Fx = Fx::from_int(13);
/// An aim that has moved by less needs no new order.
const SLACK: Fx = Fx::from_int(6);
/// It marches in formation while its aim is further than this.
const CHARGE: Fx = Fx::from_int(24);
/// It searches the map at places this far apart.
const SEARCH_CELLS: i32 = 8;
/// The time after which an army that has stopped growing attacks as it is, or one that gets nowhere looks elsewhere.
const PATIENCE_SECONDS: u32 = 45;

#[derive(Default, Encode, Decode)]
pub(super) struct Army {
    is_attacking: bool,
    failed_attacks: u32,
    /// Where it was last sent.
    aim: Option<Vec2>,
    /// Its supply when it last looked, and when that last grew.
    strength: (u32, Tick),
    /// The places to search for the enemy, and when each was last seen.
    lookouts: Vec<(Cell, Option<Tick>)>,
}

impl Army {
    pub(super) fn lead(&mut self, survey: &Survey, plan: &Plan, rng: &mut Rng) -> Option<Command> {
        self.keep_watch(survey);
        self.weigh_up(survey, plan);
        // With nothing left to gather, the workers go to war too.
        let is_destitute = survey
            .workers
            .iter()
            .all(|worker| !is_doing(worker, UnitStatus::Gathering) && !is_doing(worker, UnitStatus::Building));
        let militia = survey.workers.iter().filter(|_| is_destitute && self.is_attacking && self.has_stalled(survey));
        let force: Vec<&Unit> = survey.soldiers.iter().chain(militia).copied().collect();
        let centre = Vec2::mean(force.iter().map(|unit| unit.at))?;

        let hits_air = force.iter().any(|unit| survey.kind(unit).weapon.is_some_and(|weapon| weapon.hits_air));
        let is_raider = |enemy: &&Unit| {
            (hits_air || !enemy.flies) && survey.buildings.iter().any(|it| it.at.is_within(RAID, enemy.at))
        };
        let raider = nearest(survey.enemies.iter().copied().filter(is_raider), centre).map(|enemy| enemy.at);
        let prey = self.is_attacking.then(|| self.prey(survey, centre)).flatten();
        // An attack that is nearer to its end than to home goes on.
        let aim =
            raider.into_iter().chain(prey).min_by_key(|&aim| (aim - centre).length_squared()).unwrap_or(survey.front);

        let is_new = self.aim.is_none_or(|old| !old.is_within(SLACK, aim));
        let is_astray =
            |unit: &Unit| is_doing(unit, UnitStatus::Idle) && (aim != survey.front || !unit.at.is_within(SLACK, aim));
        let sent: Vec<&Unit> = force
            .into_iter()
            .filter(|unit| is_astray(unit) || (is_new && !is_doing(unit, UnitStatus::Fighting)))
            .collect();
        self.aim = self.aim.filter(|_| !is_new).or(Some(aim));
        let shapes = Some(["box", "wedge"]).filter(|_| is_new && raider.is_none() && !centre.is_within(CHARGE, aim));
        let formation =
            shapes.and_then(|shapes| rng.pick(&shapes).copied()).filter(|name| survey.rules.formation(name).is_some());
        // Now and then it comes by the map's waypoints, and so from another side.
        let by_waypoints =
            formation.is_some() && prey == Some(aim) && !survey.map.waypoints().is_empty() && rng.chance(1, 3);
        let march = MoveArgs {
            formation: formation.map(str::to_owned),
            by_waypoints,
            ..MoveArgs::new(select(sent.iter().copied()), aim)
        };
        (!sent.is_empty()).then_some(Command::AttackMove(march))
    }

    /// An idle scout looks for an enemy's start. When all have been seen, it keeps watch on the way to the middle.
    pub(super) fn send_scout(survey: &Survey) -> Option<Command> {
        let scout = *survey.scouts.iter().find(|scout| is_doing(scout, UnitStatus::Idle))?;
        let unseen = survey.map.starts().iter().filter(|&&start| !survey.lens.has_explored(start));
        let march = |to| MoveArgs::new(select([scout]), to);
        Some(match unseen.min_by_key(|start| (start.centre() - scout.at).length_squared()) {
            Some(start) => Command::Move(march(start.centre())),
            None if scout.at.is_within(CHARGE, survey.front) => {
                let middle = Footprint(survey.map.grid().bounds()).centre();
                Command::Patrol(MoveArgs { by_waypoints: !survey.map.waypoints().is_empty(), ..march(middle) })
            }
            None => Command::Move(march(survey.front)),
        })
    }

    /// Decides whether to attack.
    fn weigh_up(&mut self, survey: &Survey, plan: &Plan) {
        let strength: u32 =
            survey.soldiers.iter().map(|unit| survey.kind(unit).supply.max(1)).fold(0, u32::saturating_add);
        let grew_at = if strength > self.strength.0 { survey.lens.clock().tick() } else { self.strength.1 };
        self.strength = (strength, grew_at);
        let wave = plan.wave + self.failed_attacks * plan.wave / 2;
        let is_at_its_best = survey.buildings.is_empty()
            || survey.me.supply + 4 > u64::from(survey.rules.economy.supply_limit)
            || (self.has_stalled(survey) && survey.buildings.iter().all(|it| it.detail.built.is_none()));
        if strength >= wave || is_at_its_best {
            self.is_attacking = true;
        } else if self.is_attacking && strength < wave / 3 {
            (self.is_attacking, self.failed_attacks) = (false, self.failed_attacks + 1);
        }
    }

    fn has_stalled(&self, survey: &Survey) -> bool {
        let clock = survey.lens.clock();
        clock.tick().0.saturating_sub(self.strength.1.0) > PATIENCE_SECONDS * u32::from(clock.rate())
    }

    /// A building that it knows of, an enemy in sight, a start that it has not seen, or the place it saw longest ago.
    fn prey(&self, survey: &Survey, centre: Vec2) -> Option<Vec2> {
        let is_standing = |player| survey.lens.players().any(|(it, _, is_out)| it == player && !is_out);
        let is_enemy = |player| !survey.lens.is_privy_to(player) && is_standing(player);
        let buildings = survey.landmarks.iter().filter(|landmark| landmark.owner.is_some_and(is_enemy));
        let walkers = survey.enemies.iter().copied().filter(|enemy| !enemy.flies && survey.buildings.is_empty());
        let known = nearest(buildings, centre).or_else(|| nearest(walkers, centre)).map(|enemy| enemy.at);
        let starts = survey.lens.players().zip(survey.map.starts()).filter(|&((player, ..), _)| is_enemy(player));
        let unseen = starts.map(|(_, start)| *start).filter(|&start| !survey.lens.has_explored(start));
        let away = |cell: Cell| (cell.centre() - centre).length_squared();
        let patience = PATIENCE_SECONDS * u32::from(survey.lens.clock().rate());
        let stalest =
            || self.lookouts.iter().min_by_key(|&&(cell, seen)| (seen.map(|tick| tick.0 / patience), away(cell)));
        known.or_else(|| unseen.min_by_key(|&start| away(start)).or_else(|| Some(stalest()?.0)).map(Cell::centre))
    }

    fn keep_watch(&mut self, survey: &Survey) {
        if self.lookouts.is_empty() {
            let reachable = Plot::new(survey.map, survey.rules)
                .squares(survey.start, 1)
                .map(|(cells, _)| Cell::new(cells.x, cells.y));
            let mut blocks = BTreeSet::new();
            // One place in each block that has any, so that narrow lanes are searched too.
            let firsts = reachable.filter(|cell| blocks.insert((cell.x / SEARCH_CELLS, cell.y / SEARCH_CELLS)));
            self.lookouts = firsts.map(|cell| (cell, None)).collect();
        }
        let (now, aim) = (survey.lens.clock().tick(), self.aim);
        let is_stuck =
            !survey.soldiers.is_empty() && survey.soldiers.iter().all(|unit| is_doing(unit, UnitStatus::Idle));
        for (cell, seen) in &mut self.lookouts {
            if survey.lens.sees(*cell) || (is_stuck && aim == Some(cell.centre())) {
                *seen = Some(now);
            }
        }
    }
}
