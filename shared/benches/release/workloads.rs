//! The work that is timed. This file is also compiled against release 1, so it uses only what both releases offer.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use phalanx_kit::prelude::*;
use phalanx_maps::read_queries;
use phalanx_nav::{Class, Grid, MoveClass, Navigator, Rect, Size};
use phalanx_skirmish::{Rules, Skirmish};

const PAIRINGS: [[&str; 2]; 3] = [["rusher", "economic"], ["economic", "turtle"], ["turtle", "rusher"]];
/// The supply is sampled once in this many ticks.
const SUPPLY_TICKS: u32 = 100;

/// Each of 16 players starts with these 3,750 units, on a square of this side.
const ARMY: &str = "hall = 1\nworker = 50\nsoldier = 2000\narcher = 1300\nknight = 200\ncatapult = 100\ngryphon = 100";
const PLOT: i32 = 104;
const ARMY_TICKS: u32 = 400;

const QUERIES: usize = 100;
const BUILDINGS: usize = 30;
const ROUNDS: usize = 5;

/// Runs the workload that the arguments name, and prints its figures on one line. Returns false if they name none.
pub(crate) fn run(arguments: &[String]) -> bool {
    let figures = match arguments {
        [name, seed] if name == "duel" => duel(seed.parse().expect("a seed")),
        [name, threads] if name == "armies" => armies(threads.parse().expect("a number of threads")),
        [name, map] if name == "paths" => paths(Path::new(map)),
        _ => return false,
    };
    println!("{}", figures.map(|figure| figure.to_string()).join(" "));
    true
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// The median and the largest.
fn median_and_worst(mut times: Vec<f64>) -> (f64, f64) {
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2], times[times.len() - 1])
}

/// A whole match of two bots, with a hash of every tick: its time in µs, the sum of its supply over all ticks, and its
/// median and worst tick.
fn duel(seed: u64) -> [f64; 4] {
    let game = Skirmish::default();
    let options = MatchOptions::default().with_seed(seed).with_map(format!("generated:2:{seed}"));
    let setup = game.setup(&options).expect("a valid setup");
    let mut supply = 0;
    let mut play = || {
        let mut sim = game.create(&setup).expect("a valid match");
        let mut bots = BotTable::new(&game, &PAIRINGS[(seed as usize + 2) % 3], seed).expect("known strategies");
        let mut times = Vec::new();
        supply = 0;
        while sim.outcome().is_none() {
            let began = Instant::now();
            sim.step(&bots.turn(&sim));
            black_box(sim.hash());
            times.push(micros(began.elapsed()));
            if sim.tick().0.is_multiple_of(SUPPLY_TICKS) {
                let players = sim.view(Observer::All).detail.players;
                supply += u64::from(SUPPLY_TICKS) * players.iter().map(|player| player.supply).sum::<u64>();
            }
        }
        times
    };
    // A tick counts with the better of two plays, so that the machine's own pauses do not count as late ticks.
    let times = Vec::from_iter(play().into_iter().zip(play()).map(|(first, second)| first.min(second)));
    let total = times.iter().sum();
    let (median, worst) = median_and_worst(times);
    [total, supply as f64, median, worst]
}

/// A free-for-all of 60,000 units: the mean, the median and the worst time of a tick in µs, and the units that are left. The
/// bots' own work is not timed.
fn armies(threads: usize) -> [f64; 4] {
    let rules = Rules::parse(&Rules::DEFAULT_TEXT.replace("hall = 1\nworker = 6\nsoldier = 2", ARMY)).expect("rules");
    let starts = (0..16).map(|seat| Cell::new(seat % 4 * PLOT + PLOT / 2, seat / 4 * PLOT + PLOT / 2)).collect();
    let grid = Grid::new(4 * PLOT as u32, 4 * PLOT as u32).expect("a valid size");
    let map = Map::new("plain", grid, starts).expect("a valid map");
    let game = Skirmish::default().with_threads(threads);
    let setup = game.setup_with(&map, &rules, &MatchOptions::default().with_players(16)).expect("a valid setup");
    let mut sim = game.create(&setup).expect("a valid match");
    let mut bots = BotTable::new(&game, &["rusher"; 16], 1).expect("a known strategy");
    let times = Vec::from_iter((0..ARMY_TICKS).map(|_| {
        let turn = bots.turn(&sim);
        let began = Instant::now();
        sim.step(&turn);
        black_box(sim.hash());
        micros(began.elapsed())
    }));
    let mean = times.iter().sum::<f64>() / f64::from(ARMY_TICKS);
    let (median, worst) = median_and_worst(times);
    [mean, median, worst, sim.view(Observer::All).units.len() as f64]
}

/// On a Moving AI map: the mean time of a whole path in µs, its mean cost over the optimum, and the mean and the worst time
/// of a repair after a building.
fn paths(file: &Path) -> [f64; 4] {
    let map = Map::load(file, None).unwrap_or_else(|error| panic!("{error}"));
    let mut queries = read_queries(&file.with_extension("map.scen"), &map).unwrap_or_else(|error| panic!("{error}"));
    queries.retain(|query| query.start != query.goal);
    let queries = Vec::from_iter(queries.iter().step_by((queries.len() / QUERIES).max(1)));
    let original = Navigator::new(map.grid(), &[MoveClass::ground()]).expect("a valid class");
    let prepare = |navigator: &Navigator| Size::ALL.map(|size| navigator.prepare(Class(0), size));
    prepare(&original);
    let layer = original.layer(Class(0), Size::Small);

    let (mut searches, mut repairs) = (vec![f64::MAX; queries.len()], vec![f64::MAX; BUILDINGS]);
    for _ in 0..ROUNDS {
        for (best, query) in searches.iter_mut().zip(&queries) {
            let began = Instant::now();
            black_box(layer.path(query.start, query.goal));
            *best = best.min(micros(began.elapsed()));
        }
        let mut navigator = original.clone();
        for (best, query) in repairs.iter_mut().zip(queries.iter().rev()) {
            let began = Instant::now();
            navigator.block(Rect::new(query.start.x, query.start.y, 3, 3));
            prepare(&navigator);
            *best = best.min(micros(began.elapsed()));
        }
    }
    let cost = |path: Option<Vec<Cell>>| path.and_then(|path| layer.path_cost(&path)).expect("a walkable path") as f64;
    let stretches = queries.iter().map(|it| cost(layer.path(it.start, it.goal)) / cost(layer.jps(it.start, it.goal)));
    let mean = |all: &[f64]| all.iter().sum::<f64>() / all.len() as f64;
    [mean(&searches), mean(&Vec::from_iter(stretches)), mean(&repairs), median_and_worst(repairs).1]
}
