//! Small matches, and bots to play them.

use phalanx_kit::BotTable;
use phalanx_lockstep::{Action, Game, Input, MatchOptions, MatchSetup, PlayerId, Simulation, Turn, codec, rules};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_sim::{Observer, Position, Selection, UnitId, UnitView, Units};
use phalanx_skirmish::{Command, Health, MoveArgs, Rules, Skirmish, SkirmishSim, TargetArgs, UnitDetail};

/// Rules in which each player has one soldier, who dies of ten blows. There is no fog.
pub(crate) const LONE_SOLDIERS: &str = "fog = false
seconds = 60
[start]
soldier = 1
[units.soldier]
radius = 0.4
speed = 4
health = 100
damage = 10
range = 0.5
reload = 0.5
sight = 5
points = 7
";

/// A match on open ground, 64 by 32 cells, with a player at each start.
pub(crate) fn on_a_field(rules: &str, starts: &[(i32, i32)], max_ticks: u32) -> MatchSetup {
    let options = MatchOptions::default().with_players(starts.len() as u8).with_max_ticks(max_ticks);
    let starts = starts.iter().map(|&(x, y)| Cell::new(x, y)).collect();
    MatchSetup {
        map: Map::new("field", Grid::new(64, 32).unwrap(), starts).unwrap().to_bytes(),
        rules: rules::encode(&Rules::parse(rules).unwrap()).unwrap(),
        ..Skirmish::default().setup(&options).unwrap()
    }
}

/// A match of [`LONE_SOLDIERS`], in which player `n` has unit `n`.
pub(crate) fn soldiers(starts: &[(i32, i32)]) -> SkirmishSim {
    Skirmish::default().create(&on_a_field(LONE_SOLDIERS, starts, 600)).unwrap()
}

/// A match with the default rules and map.
pub(crate) fn standard(seed: u64) -> MatchSetup {
    Skirmish::default().setup(&MatchOptions::default().with_seed(seed)).unwrap()
}

pub(crate) fn unit(id: u32) -> Selection {
    [UnitId(id)].into_iter().collect()
}

pub(crate) fn input(player: u8, command: &Command) -> Input {
    Input { player: PlayerId(player), action: Action::Command(codec::encode(command)) }
}

/// Steps once with inputs that must be accepted.
pub(crate) fn step(sim: &mut SkirmishSim, inputs: impl Into<Vec<Input>>) {
    assert_eq!(sim.step(&Turn { tick: sim.tick(), inputs: inputs.into() }), []);
}

/// Lets up to this many ticks pass, in each of which the invariants must hold.
pub(crate) fn wait(sim: &mut SkirmishSim, ticks: u32) {
    for _ in 0..ticks {
        run(sim, 1);
        sim.check_invariants().unwrap();
    }
}

/// Lets up to this many ticks pass, in a state that may be wrong.
pub(crate) fn run(sim: &mut SkirmishSim, ticks: u32) {
    for _ in 0..ticks {
        if sim.outcome().is_none() {
            step(sim, []);
        }
    }
}

pub(crate) fn place(sim: &SkirmishSim, id: u32) -> Vec2 {
    sim.world().unit::<Position>(UnitId(id)).expect("a living unit").0
}

/// Zero for the dead.
pub(crate) fn health(sim: &SkirmishSim, id: u32) -> u32 {
    sim.world().unit::<Health>(UnitId(id)).map_or(0, |health| health.0)
}

pub(crate) fn bots(strategies: &[&str], seed: u64) -> BotTable<SkirmishSim> {
    BotTable::new(&Skirmish::default(), strategies, seed).unwrap()
}

/// Steps once with an input that must be refused, and gives the reason.
pub(crate) fn refusal(sim: &mut SkirmishSim, player: u8, command: &Command) -> String {
    let mut refusals = sim.step(&Turn { tick: sim.tick(), inputs: vec![input(player, command)] });
    refusals.pop().unwrap_or_else(|| panic!("{command:?} was accepted")).reason
}

/// The default rules, with other things to start with and 1,000 gold.
pub(crate) fn starting_with(start: &str) -> String {
    Rules::DEFAULT_TEXT.replace("hall = 1\nworker = 6\nsoldier = 2", start).replace("gold = 200", "gold = 1000")
}

/// Like [`starting_with`], but nobody needs a building to stay in the match.
pub(crate) fn armies(start: &str) -> String {
    starting_with(start).replace("no_buildings", "nothing_left")
}

pub(crate) fn field(rules: &str, starts: &[(i32, i32)]) -> SkirmishSim {
    Skirmish::default().create(&on_a_field(rules, starts, 10_000)).unwrap()
}

/// A match on a field with these walls, and without deposits.
pub(crate) fn arena(rules: &str, walls: &[Rect], starts: &[(i32, i32)]) -> SkirmishSim {
    let mut grid = Grid::new(64, 32).unwrap();
    walls.iter().for_each(|&wall| grid.fill(wall, Terrain::WALL));
    let map = Map::new("arena", grid, starts.iter().map(|&(x, y)| Cell::new(x, y)).collect()).unwrap();
    let rules = Rules::parse(&rules.replace("home_deposits = 3", "").replace("far_deposits = 2", "")).unwrap();
    let game = Skirmish::default();
    game.create(&game.setup_with(&map, &rules, &MatchOptions::default()).unwrap()).unwrap()
}

/// A selection of all of a player's units of one kind.
pub(crate) fn all(sim: &SkirmishSim, player: u8, kind: &str) -> Selection {
    own(sim, player, kind).iter().map(|unit| unit.id).collect()
}

/// A player's units of one kind.
pub(crate) fn own<'a>(sim: &'a SkirmishSim, player: u8, kind: &str) -> Vec<UnitView<'a, UnitDetail>> {
    let units = sim.view(Observer::All).units.into_iter();
    units.filter(|unit| unit.owner == Some(PlayerId(player)) && unit.kind == kind).collect()
}

pub(crate) fn go(id: u32, x: i32, y: i32) -> MoveArgs {
    MoveArgs::new(unit(id), Vec2::from_ints(x, y))
}

pub(crate) fn at(id: u32, target: u32) -> TargetArgs {
    TargetArgs::new(unit(id), UnitId(target))
}
