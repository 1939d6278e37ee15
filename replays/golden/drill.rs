//! A script for four players, which gives the orders and makes the mistakes that the built-in bots never do.

use phalanx_lockstep::{Action, GameError, Input, MatchOptions, MatchSetup, PlayerId, Simulation, codec};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{LinkKind, OffMeshLink};
use phalanx_sim::{Navigation, Observer, Selection, UnitId, UnitView};
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish, SkirmishSim, Stance, TargetArgs, UnitDetail};

/// Returns the setup, in which each player starts with units of every kind, and gold to spend.
pub(crate) fn setup() -> Result<MatchSetup, GameError> {
    let army = "soldier = 12\narcher = 8\nknight = 3\ncatapult = 1\ngryphon = 2";
    let text = Rules::DEFAULT_TEXT.replace("soldier = 2", army).replace("gold = 200", "gold = 500");
    let rules = Rules::parse(&text.replace("supplies = 15", "supplies = 60")).map_err(GameError::invalid)?;
    let options = MatchOptions::default().with_players(4).with_tick_rate(30).with_max_ticks(1500);
    let map = Map::load("crossroads", None).map_err(GameError::invalid)?;
    let [from, to] = [3, 6].map(|away| map.starts()[3].offset(away, -3).centre());
    let mut gate = OffMeshLink::new("postern", LinkKind::Gate, from, to);
    gate.owner = Some(3);
    Skirmish::default().setup_with(&map.with_links(vec![gate]).map_err(GameError::invalid)?, &rules, &options)
}

/// Returns the scripted inputs for the simulation's current tick.
pub(crate) fn inputs(sim: &SkirmishSim) -> Vec<Input> {
    let view = sim.view(Observer::All);
    let own = |player| view.units.iter().filter(move |unit| unit.owner == Some(PlayerId(player)));
    let army = |player| own(player).filter(|unit| unit.radius.is_some() && unit.kind != "worker").map(|unit| unit.id);
    let all = |player| army(player).collect::<Selection>();
    let half = |player, which| army(player).skip(which).step_by(2).collect::<Selection>();
    let first = |player| army(player).next().unwrap_or(UnitId(0));
    let one = |player, kind: &str| own(player).rfind(|unit| unit.kind == kind).map_or(UnitId(0), |unit| unit.id);
    let workers =
        |player, from| own(player).filter(|it| it.kind == "worker").skip(from).take(3).map(|it| it.id).collect();
    let home = |player| own(player).next().map_or(Vec2::ZERO, |hall| hall.at);
    let nearest = |to: Vec2, wanted: &dyn Fn(&UnitView<UnitDetail>) -> bool| {
        view.units
            .iter()
            .filter(|unit| wanted(unit))
            .min_by_key(|unit| (unit.at - to).length_squared())
            .expect("there is one")
    };
    let deposit = |player| nearest(home(player), &|unit| unit.owner.is_none());
    let bounds = sim.world().resource::<Navigation>().bounds();
    let at = |x_percent, y_percent| Vec2::from_ints(bounds.width * x_percent / 100, bounds.height * y_percent / 100);
    let shaped = |name: &str, units, to| MoveArgs::new(units, to).with_formation(name);
    let build =
        |player, kind: &str, at| Command::Build { units: workers(player, 3), kind: kind.to_owned(), at, queued: false };
    let train = |player, kind: &str| Command::Train { building: one(player, "hall"), kind: kind.to_owned() };
    let input = |player, action| Input { player: PlayerId(player), action };
    let order = |player, command: Command| input(player, Action::Command(codec::encode(&command)));

    match sim.tick().0 {
        0 => vec![
            order(0, Command::Move(shaped("column", all(0), at(50, 30)))),
            order(0, Command::AttackMove(shaped("line", all(0), at(50, 50)).with_queued(true).with_facing(Vec2::Y))),
            order(0, Command::Gather(TargetArgs::new(workers(0, 0), deposit(0).id))),
            order(0, build(0, "house", home(0) + Vec2::from_ints(4, 4))),
            order(0, Command::Rally { building: one(0, "hall"), to: deposit(0).at }),
            order(0, train(0, "worker")),
            order(1, Command::Patrol(shaped("wedge", half(1, 0), at(50, 50)))),
            order(1, Command::Follow(TargetArgs::new(half(1, 1), first(1)))),
            order(1, build(1, "tower", home(1) + Vec2::from_ints(-4, 4))),
            order(2, Command::Move(shaped("keep", all(2), at(55, 55)))),
            order(2, build(2, "barracks", home(2) + Vec2::from_ints(-5, -5))),
            order(2, Command::Stance { units: half(2, 0), stance: Stance::Defensive }),
            order(3, Command::Move(MoveArgs::new(all(3), at(0, 0)))),
            order(3, Command::Stance { units: half(3, 0), stance: Stance::HoldFire }),
        ],
        20 => vec![
            order(0, Command::Stop { units: all(1) }),
            order(0, Command::Stop { units: Selection::default() }),
            order(0, build(0, "house", home(0))),
            order(0, build(0, "workshop", home(0))),
            order(1, Command::Move(MoveArgs::new(all(1), at(101, 50)))),
            order(1, Command::Move(shaped("huddle", all(1), at(50, 50)))),
            order(1, train(1, "knight")),
            order(1, train(1, "worker")),
            order(1, Command::Dequeue { building: one(1, "hall"), kind: "worker".to_owned(), slot: 0 }),
            order(3, Command::GatherAt { units: workers(3, 0), at: deposit(2).at, queued: false }),
            order(2, Command::Attack(TargetArgs::new(all(2), first(2)))),
            order(2, Command::Attack(TargetArgs::new(all(2), first(0)))),
            input(3, Action::Command(b"not a command".to_vec())),
        ],
        150 => vec![
            order(3, Command::Gate { link: 0, open: false }),
            order(2, Command::Hold { units: half(2, 0) }),
            order(2, Command::Stop { units: half(2, 1) }),
            order(2, Command::Cancel { building: one(2, "barracks") }),
            order(1, Command::Assist(TargetArgs::new(workers(1, 0), one(1, "tower")))),
        ],
        240 => vec![order(2, Command::AttackMove(shaped("box", all(2), at(50, 50))))],
        600 => vec![input(3, Action::Resign), order(3, Command::Hold { units: all(3) })],
        1000 | 1200 | 1400 => {
            let enemies = sim.view(Observer::Player(PlayerId(2))).units;
            let enemies =
                enemies.iter().filter(|unit| !unit.flies && unit.owner.is_some_and(|owner| owner.0 != 2)).take(2);
            let attack =
                |(place, enemy): (usize, &UnitView<_>)| TargetArgs::new(half(2, 1), enemy.id).with_queued(place > 0);
            enemies.enumerate().map(|enemy| order(2, Command::Attack(attack(enemy)))).collect()
        }
        _ => Vec::new(),
    }
}
