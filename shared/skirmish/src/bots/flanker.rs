//! A bot that swings wide in a column, waits in a line, and then focuses its fire on the weakest.

use phalanx_math::{Fx, Rng};
use phalanx_sim::UnitId;

use super::{Strategy, Survey};
use crate::{Command, Goal};

/// Closer than this, the battle is on.
const BATTLE_CELLS: i32 = 16;
/// Its ranged units shoot at the weakest enemy within this distance of the army.
const FOCUS: Fx = Fx::from_int(10);

#[derive(Default)]
pub(super) struct Flanker {
    stage: Stage,
    focus: Option<UnitId>,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    SettingOut,
    Marching,
    /// It holds its ground for this many more looks.
    Waiting(u32),
    Fighting,
}

impl Strategy for Flanker {
    fn decide(&mut self, survey: &Survey, rng: &mut Rng) -> Vec<Command> {
        let Some(all) = survey.select(|_| true) else { return Vec::new() };
        let way = survey.nearest_enemy - survey.centre;
        let is_alarmed = survey.enemy_is_within(BATTLE_CELLS);
        let (stage, commands) = match self.stage {
            Stage::SettingOut => {
                let side = way.perpendicular() * rng.between(Fx::ratio(-2, 5), Fx::ratio(2, 5));
                let turn = survey.goal(survey.centre + way / 4 + side, "column");
                let stand =
                    Goal { facing: Some(way), queued: true, ..survey.goal(survey.centre + way / 2 + side / 2, "line") };
                (Stage::Marching, vec![Command::Move(all.clone(), turn), Command::AttackMove(all, stand)])
            }
            Stage::Marching | Stage::Waiting(_) if is_alarmed => (Stage::Fighting, vec![Command::Stop(all)]),
            Stage::Marching if survey.own.iter().all(|unit| unit.is_idle) => {
                (Stage::Waiting(2 + rng.below(6)), vec![Command::Hold(all)])
            }
            Stage::Marching => (Stage::Marching, Vec::new()),
            Stage::Waiting(0) => {
                (Stage::Fighting, vec![Command::AttackMove(all, survey.goal(survey.nearest_enemy, "box"))])
            }
            Stage::Waiting(looks) => (Stage::Waiting(looks - 1), Vec::new()),
            Stage::Fighting => (Stage::Fighting, self.fight(survey)),
        };
        self.stage = stage;
        commands
    }
}

impl Flanker {
    fn fight(&mut self, survey: &Survey) -> Vec<Command> {
        let near = survey.enemies.iter().filter(|enemy| enemy.at.is_within(FOCUS, survey.centre));
        let weakest = near.min_by_key(|enemy| enemy.health).map(|enemy| enemy.id);
        let new_focus = weakest.filter(|_| weakest != self.focus);
        self.focus = weakest;
        let attack = new_focus.zip(survey.select(|unit| unit.is_ranged));
        let attack = attack.map(|(target, units)| Command::Attack { units, target, queued: false });
        let idle = survey.select(|unit| unit.is_idle && !(unit.is_ranged && new_focus.is_some()));
        let advance = idle.map(|units| Command::AttackMove(units, Goal::at(survey.nearest_enemy)));
        attack.into_iter().chain(advance).collect()
    }
}
