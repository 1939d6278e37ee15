//! A bot that takes its whole army straight to the nearest enemy.

use phalanx_math::{Fx, Rng, Vec2};

use super::{Strategy, Survey};
use crate::Command;

/// Closer than this, it breaks formation and charges.
const CHARGE_CELLS: i32 = 18;

#[derive(Default)]
pub(super) struct Rusher {
    /// Where it last sent the army.
    aim: Option<Vec2>,
}

impl Strategy for Rusher {
    fn decide(&mut self, survey: &Survey, rng: &mut Rng) -> Vec<Command> {
        let enemy = survey.nearest_enemy;
        let slack = (survey.centre.distance(enemy) / 4).max(Fx::from_int(4));
        let is_stale = self.aim.is_none_or(|aim| !aim.is_within(slack, enemy));
        let Some(units) = survey.select(|unit| is_stale || unit.is_idle) else { return Vec::new() };
        self.aim = self.aim.filter(|_| !is_stale).or(Some(enemy));
        let formation = if survey.enemy_is_within(CHARGE_CELLS) { None } else { rng.pick(&["wedge", "box"]) };
        let scatter = Vec2::from_ints(rng.range(-1, 1), rng.range(-1, 1));
        vec![Command::AttackMove(units, survey.goal(enemy + scatter, formation.unwrap_or(&"")))]
    }
}
