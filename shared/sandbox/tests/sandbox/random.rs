//! Random maps, crowds, orders and buildings. `PHALANX_SEEDS=100..400` tries others than the usual few.

use std::collections::BTreeSet;
use std::fmt::Write;

use phalanx_lockstep::{Game, Simulation};
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario, positions};
use phalanx_sim::{Activity, Body, Endings, Motion, MoveResult, Navigation, UnitId, Units};

/// The part of the field that is used.
const SIDE: i32 = 56;
/// Orders and buildings come before the first tick, and everything is over by the second.
const TICKS: (u32, u32) = (400, 9000);
/// The time to get out from under a new building.
const ESCAPE_TICKS: u32 = 80;

/// A random scenario, and the facts that its checks need.
struct RandomScenario {
    text: String,
    /// When and where walls go up.
    walls: Vec<(u32, Rect)>,
    /// For each unit whose last order is to go somewhere, the tick of that order and the goal.
    goals: Vec<Option<(u32, Vec2)>>,
}

fn random_scenario(seed: u64) -> RandomScenario {
    let mut rng = Rng::new(seed);
    let mut below = |bound: i32| rng.below(bound as u32) as i32;
    let mut text = format!("map = 'field'\nticks = {}\n", TICKS.1);
    let mut walls = vec![(0, Rect::new(SIDE, 0, 128 - SIDE, 128)), (0, Rect::new(0, SIDE, SIDE, 128 - SIDE))];
    for _ in 0..below(40) {
        let (long, short) = (1 + below(24), 1 + below(4));
        let (width, height) = if below(2) == 0 { (long, short) } else { (short, long) };
        let tick = if below(4) == 0 { below(TICKS.0 as i32) } else { 0 };
        walls.push((tick as u32, Rect::new(below(SIDE), below(SIDE), width, height)));
    }
    for (tick, Rect { x, y, width, height }) in &walls {
        writeln!(text, "[[wall]]\ntick = {tick}\ncells = [{x}, {y}, {width}, {height}]").unwrap();
    }
    for _ in 0..below(4) {
        let (tick, x, y) = (1 + below(TICKS.0 as i32), below(SIDE - 6), below(SIDE - 6));
        writeln!(text, "[[wall]]\ntick = {tick}\ncells = [{x}, {y}, 5, 5]\nblocked = false").unwrap();
    }
    let mut goals = Vec::new();
    for name in 0..2 + below(4) {
        let (radius, most) = [(0.2, 40), (0.4, 50), (0.4, 50), (0.5, 30), (0.9, 8), (1.4, 4)][below(6) as usize];
        let (count, speed, player) = (1 + below(most), 2 + below(5), below(4) / 3);
        let block = format!(
            "from = [{}.5, {}.5], count = {count}, columns = 5, spacing = {}",
            below(SIDE - 12),
            below(SIDE - 12),
            2.2 * radius
        );
        writeln!(
            text,
            "[[spawn]]\nname = '{name}'\nplayer = {player}\nradius = {radius}\nspeed = {speed}\nblock = {{ {block} }}"
        )
        .unwrap();
        let (mut tick, mut goal) = (0, None);
        for _ in 0..1 + below(2) {
            tick += below(TICKS.0 as i32 / 2) as u32 + 1;
            writeln!(text, "[[order]]\ntick = {tick}\nunits = ['{name}']").unwrap();
            let (kind, x, y) = (below(12) as usize, below(SIDE), below(SIDE));
            goal = (kind > 1).then_some((tick, Vec2::from_ints(x, y)));
            match kind {
                0 | 1 => writeln!(text, "do = '{}'", ["hold", "stop"][kind]),
                2..7 => writeln!(
                    text,
                    "do = 'move'\nto = [{x}, {y}]\nformation = '{}'",
                    ["box", "line", "column", "wedge", "keep"][kind - 2]
                ),
                _ => writeln!(text, "do = 'move'\nto = [{x}, {y}]"),
            }
            .unwrap();
        }
        goals.extend((0..count).map(|_| goal));
    }
    RandomScenario { text, walls, goals }
}

fn is_in_a_wall(sim: &SandboxSim, unit: UnitId, at: Vec2) -> bool {
    let body = sim.world().unit::<Body>(unit).unwrap();
    !sim.world().resource::<Navigation>().can_walk(body.class(), at, at, body.radius() - Fx::ratio(1, 12))
}

/// Plays a trial to its end, and returns how many orders ended in a unit giving up.
fn check(random_scenario: &RandomScenario) -> Result<usize, String> {
    let (game, scenario) = (Sandbox::default(), Scenario::parse(&random_scenario.text).unwrap());
    let mut sim = game.create(scenario.setup()).unwrap();
    // A large unit may be placed over the map's edge.
    let excuse = |(unit, at)| if is_in_a_wall(&sim, unit, at) { ESCAPE_TICKS } else { 0 };
    let mut excused = Vec::from_iter(positions(&sim).into_iter().map(excuse));
    let (mut ended, mut stuck) = (BTreeSet::new(), 0);
    let motions = |sim: &SandboxSim| {
        Vec::from_iter(positions(sim).iter().map(|&(unit, _)| sim.world().unit::<Motion>(unit).unwrap().clone()))
    };
    while sim.tick().0 <= TICKS.0 + ESCAPE_TICKS || !motions(&sim).iter().all(Motion::is_asleep) {
        let (tick, before) = (sim.tick().0, positions(&sim));
        if sim.outcome().is_some() {
            let travelling = motions(&sim).iter().filter(|motion| motion.activity() == Activity::Travelling).count();
            return Err(format!("it never comes to rest, and {travelling} are still on their way"));
        }
        let twin = (tick % 97 == 0).then(|| game.restore(scenario.setup(), &sim.snapshot()).unwrap());
        assert_eq!(sim.step(&scenario.turn(sim.tick())), []);
        if let Some(mut twin) = twin {
            twin.step(&scenario.turn(twin.tick()));
            assert_eq!(twin.hash(), sim.hash(), "a twin differs after tick {tick}");
        }
        for ((unit, at), (_, from)) in positions(&sim).into_iter().zip(before) {
            let (number, body) = (unit.0 as usize, sim.world().unit::<Body>(unit).unwrap());
            if random_scenario
                .walls
                .iter()
                .any(|&(when, cells)| when == tick && cells.grown(2).contains(Cell::of(from)))
            {
                excused[number] = tick + ESCAPE_TICKS;
            }
            let longest = if tick <= excused[number] { Fx::ONE } else { body.speed() / 20 * Fx::ratio(116, 100) };
            if !from.is_within(longest + Fx::ratio(1, 256), at) {
                return Err(format!("unit {unit} jumps from {from} to {at} at tick {tick}"));
            } else if tick > excused[number] && is_in_a_wall(&sim, unit, at) {
                return Err(format!("unit {unit} is in a wall at {at} at tick {tick}"));
            }
        }
        for (unit, ending) in sim.world().resource::<Endings>().iter() {
            let Some((_, goal)) = random_scenario.goals[unit.0 as usize].filter(|&(given, _)| tick >= given) else {
                continue;
            };
            let at = positions(&sim)[unit.0 as usize].1;
            if ending == MoveResult::Arrived && !at.is_within(Fx::from_int(SIDE / 2), goal) {
                return Err(format!("unit {unit} says at {at} that it has arrived at {goal}, at tick {tick}"));
            }
            stuck += usize::from(ending == MoveResult::Stuck);
            ended.insert(unit.0 as usize);
        }
    }
    match (0..random_scenario.goals.len()).find(|unit| random_scenario.goals[*unit].is_some() && !ended.contains(unit))
    {
        Some(unit) => Err(format!("unit {unit} never said how its order ended")),
        None => Ok(stuck),
    }
}

#[test]
fn nobody_is_in_a_wall_or_jumps_and_everybody_arrives_or_says_why_not() {
    let seeds = std::env::var("PHALANX_SEEDS").unwrap_or("0..24".to_owned());
    let (first, end) = seeds.split_once("..").expect("PHALANX_SEEDS is like 100..400");
    let (mut faults, mut stuck, mut ordered) = (Vec::new(), 0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let random_scenario = random_scenario(seed);
        ordered += random_scenario.goals.iter().flatten().count();
        match check(&random_scenario) {
            Ok(count) => stuck += count,
            Err(fault) => {
                let file = format!("{}/random-{seed}.toml", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&file, &random_scenario.text).unwrap();
                faults.push(format!("{file}: {fault}"));
            }
        }
    }
    println!("{stuck} of {ordered} gave up");
    assert!(faults.is_empty(), "{faults:#?}");
    // Giving up is for those whom holders and enemies shut in. It must not become the easy way out.
    assert!(stuck * 10 < ordered, "{stuck} of {ordered} gave up");
}
