//! The contraction hierarchy beside the landmarks' search and the `fast_paths` crate, on the same portal graph.
//!
//! It uses the StarCraft maps if it [finds them](common::folder), and fails if a target is missed on them. Otherwise it
//! uses generated maps, which have no targets.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

#[path = "../paths/cases.rs"]
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod peer;

use std::process::ExitCode;

use peak_alloc::PeakAlloc;
use phalanx_nav::{Cell, Class, Layer, MoveClass, Navigator, Size};

use crate::cases::Case;
use crate::common::{sites, timed};
use crate::peer::PeerHierarchy;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const GROUND: Class = Class(0);
const ROUNDS: usize = 5;
const BUILDINGS: usize = 30;
/// How many times as fast as by the landmarks whole paths must be found.
const MIN_SPEEDUP: f64 = 1.3;
/// The most that those paths may cost on average, over the optimum.
const MAX_STRETCH: f64 = 1.01;

type Search<'a> = &'a mut dyn FnMut(Cell, Cell);

/// The mean over the queries of each search's best time. The searches take turns.
fn mean_micros<const N: usize>(queries: &[(Cell, Cell)], mut searches: [Search; N]) -> [f64; N] {
    let mut best = [(); N].map(|()| vec![f64::MAX; queries.len()]);
    for _ in 0..ROUNDS {
        for (search, best) in searches.iter_mut().zip(&mut best) {
            for (&(start, goal), best) in queries.iter().zip(best) {
                *best = best.min(timed(|| search(start, goal)).1);
            }
        }
    }
    best.map(|all| all.iter().sum::<f64>() / all.len() as f64)
}

/// The mean time of a building, until the smallest size can be searched again.
fn repair_micros(original: &Navigator) -> f64 {
    let sites = sites(original.layer(GROUND, Size::Large), BUILDINGS);
    let round = || {
        let mut nav = original.clone();
        let mut build = |site| {
            nav.block(site);
            nav.prepare(GROUND, Size::Small);
        };
        sites.iter().map(|&site| timed(|| build(site)).1).sum::<f64>() / BUILDINGS as f64
    };
    (0..ROUNDS).map(|_| round()).fold(f64::MAX, f64::min)
}

fn stretch(layer: &Layer, queries: &[(Cell, Cell)]) -> f64 {
    let cost = |path: Option<Vec<Cell>>| path.and_then(|path| layer.path_cost(&path)).expect("a walkable path") as f64;
    let each = queries.iter().map(|&(start, goal)| cost(layer.ch_path(start, goal)) / cost(layer.jps(start, goal)));
    each.sum::<f64>() / queries.len() as f64
}

/// Prints one map's row, and returns its speedup and its stretch.
fn measure(Case { map, queries }: &Case) -> [f64; 2] {
    let nav = Navigator::new(map.grid(), &[MoveClass::ground()]).expect("a valid class");
    let plain_repair = repair_micros(&nav);
    let layer = nav.layer(GROUND, Size::Small);
    let graph = layer.portal_graph();
    let before = HEAP.current_usage();
    let (_, build) = timed(|| graph.shortest_path(queries[0].0, queries[0].1));
    let megabytes = (HEAP.current_usage() - before) as f64 / 1e6;
    let repair = repair_micros(&nav);

    let (mut peer, peer_build) = timed(|| PeerHierarchy::new(graph));
    let far =
        Vec::from_iter(queries.iter().copied().filter(|&(start, goal)| graph.shortest_path(start, goal).is_some()));
    for &(start, goal) in &far {
        assert_eq!(
            peer.cost(start, goal),
            graph.shortest_path(start, goal).map(|path| path.0),
            "the hierarchies agree"
        );
    }
    let [landmarks, whole] = mean_micros(
        queries,
        [&mut |start, goal| assert!(layer.path(start, goal).is_some()), &mut |start, goal| {
            assert!(layer.ch_path(start, goal).is_some());
        }],
    );
    let [theirs, ours] = mean_micros(
        &far,
        [&mut |start, goal| assert!(peer.cost(start, goal).is_some()), &mut |start, goal| {
            assert!(graph.shortest_path(start, goal).is_some());
        }],
    );
    let stretch = stretch(layer, queries);
    println!(
        "{:16}{landmarks:9.1}{whole:9.1}{stretch:9.4}{theirs:11.1}{ours:9.1}{:11.0}{:9.1}{plain_repair:11.0}{repair:9.0}{megabytes:7.1}",
        map.name(),
        peer_build / 1e3,
        build / 1e3,
    );
    [landmarks / whole, stretch]
}

fn main() -> ExitCode {
    let folder = common::folder();
    println!("{:16}{:>27}{:>20}{:>20}{:>20}", "", "whole path, µs", "portals only, µs", "build, ms", "repair, µs");
    println!(
        "{:16}landmarks     ours  stretch fast_paths     ours fast_paths     ours  landmarks     both     MB",
        "map"
    );
    let all = Vec::from_iter(cases::all(folder.as_deref()).iter().map(measure));
    let [speedup, stretch] =
        [0, 1].map(|at| (all.iter().map(|map| map[at].ln()).sum::<f64>() / all.len() as f64).exp());
    println!("whole paths are found {speedup:.2} times as fast as by the landmarks (at least {MIN_SPEEDUP})");
    println!("they cost {stretch:.4} times the optimum (at most {MAX_STRETCH})");
    ExitCode::from(u8::from(folder.is_some() && (speedup < MIN_SPEEDUP || stretch > MAX_STRETCH)))
}
