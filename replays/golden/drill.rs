//! A script for four players, which gives the orders and makes the mistakes that the built-in bots never do.

use phalanx_lockstep::{Action, Input, PlayerId, Simulation, codec};
use phalanx_math::Vec2;
use phalanx_sim::{Navigation, Owner, Selection, UnitId, Units};
use phalanx_skirmish::{Command, Goal, Rules, SkirmishSim};

pub(crate) fn inputs(sim: &SkirmishSim) -> Vec<Input> {
    let world = sim.world();
    let army = |player| {
        let ids = world.units().into_iter().map(|(id, _)| id);
        ids.filter(move |&id| world.unit::<Owner>(id).is_some_and(|owner| owner.0 == PlayerId(player)))
    };
    let all = |player| army(player).collect::<Selection>();
    let half = |player, which| army(player).skip(which).step_by(2).collect::<Selection>();
    let first = |player| army(player).next().unwrap_or(UnitId(0));
    let bounds = world.resource::<Navigation>().bounds();
    let at = |x_percent, y_percent| {
        Goal::at(Vec2::from_ints(bounds.width * x_percent / 100, bounds.height * y_percent / 100))
    };
    let shaped = |name, goal| Goal { formation: world.resource::<Rules>().formation(name), ..goal };
    let input = |player, action| Input { player: PlayerId(player), action };
    let order = |player, command: Command| input(player, Action::Command(codec::encode(&command)));

    match sim.tick().0 {
        0 => vec![
            order(0, Command::Move(all(0), shaped("column", at(50, 30)))),
            order(
                0,
                Command::AttackMove(all(0), Goal { queued: true, facing: Some(Vec2::Y), ..shaped("line", at(50, 50)) }),
            ),
            order(1, Command::Patrol(half(1, 0), shaped("wedge", at(60, 60)))),
            order(1, Command::Follow { units: half(1, 1), target: first(1), queued: false }),
            order(2, Command::Move(all(2), shaped("keep", at(40, 60)))),
            order(3, Command::Move(all(3), at(0, 0))),
        ],
        // One refusal for each reason.
        20 => vec![
            order(0, Command::Stop(all(1))),
            order(0, Command::Stop(Selection::default())),
            order(1, Command::Move(all(1), at(101, 50))),
            order(1, Command::Move(all(1), Goal { formation: Some(u8::MAX), ..at(50, 50) })),
            order(2, Command::Attack { units: all(2), target: first(2), queued: false }),
            order(2, Command::Follow { units: all(2), target: UnitId(u32::MAX), queued: false }),
            input(3, Action::Command(b"not a command".to_vec())),
        ],
        150 => vec![order(2, Command::Hold(half(2, 0))), order(2, Command::Stop(half(2, 1)))],
        240 => vec![
            order(2, Command::AttackMove(half(2, 0), shaped("box", at(50, 50)))),
            order(2, Command::Attack { units: half(2, 1), target: first(0), queued: false }),
            order(2, Command::Attack { units: half(2, 1), target: first(1), queued: true }),
        ],
        600 => vec![input(3, Action::Resign), order(3, Command::Hold(all(3)))],
        _ => Vec::new(),
    }
}
