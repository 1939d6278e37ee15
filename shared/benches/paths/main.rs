//! Our paths, repairs and fields beside those of other libraries, on the same work in one run.
//!
//! It uses the StarCraft maps if it [finds them](common::folder), and fails if a target is missed on them. Otherwise it
//! uses generated maps, which are smaller, have ground of several costs, and have no targets.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod measure;
mod peers;

use std::process::ExitCode;

use crate::measure::{MapScores, measure};

/// What is compared, how many times faster ours must be, and the two times.
type Target = (&'static str, f64, fn(&MapScores) -> [f64; 2]);

const TARGETS: [Target; 5] = [
    ("hierarchy, over pathfinding's A*", 250.0, |map| [map.peer_astar.micros, map.hierarchy.micros]),
    ("hierarchy, over hierarchical_pathfinding", 15.0, |map| [map.peer_hierarchy.micros, map.hierarchy.micros]),
    ("jump point search, over pathfinding's A*", 100.0, |map| [map.peer_astar.micros, map.jps.micros]),
    ("repair of three sizes, over hierarchical_pathfinding's of one", 3.0, |map| map.repair_micros),
    ("whole-map field, over pathfinding's dijkstra_all", 15.0, |map| map.field_micros),
];

/// The most that the hierarchy's paths may cost on average, over the optimum.
const MAX_STRETCH: f64 = 1.01;

fn main() -> ExitCode {
    let folder = common::folder();
    println!("mean µs (cost over the optimum); h_p is hierarchical_pathfinding at its fastest chunk size\n");
    let columns = ["pathfinding A*", "h_p", "our hierarchy", "our JPS", "repair h_p, ours", "field theirs, ours"];
    println!("{:16}{}  chunk", "map", columns.map(|name| format!("{name:>20}")).concat());
    let mut all = Vec::new();
    for case in cases::all(folder.as_deref()) {
        let map = measure(&case);
        let paths = [map.peer_astar, map.peer_hierarchy, map.hierarchy, map.jps];
        let paths = paths.map(|score| format!("{:>20}", format!("{:.1} ({:.4})", score.micros, score.stretch)));
        let pairs = [map.repair_micros, map.field_micros].map(|[a, b]| format!("{:>20}", format!("{a:.0}, {b:.0}")));
        println!("{:16}{}{}{:>7}", case.map.name(), paths.concat(), pairs.concat(), map.chunk_size);
        all.push(map);
    }

    println!("\ngeometric means:");
    let mean = |value: &dyn Fn(&MapScores) -> f64| {
        (all.iter().map(|map| value(map).ln()).sum::<f64>() / all.len() as f64).exp()
    };
    let mut all_met = true;
    let mut judge = |figure: String, target: String, is_met: bool| {
        all_met &= is_met || folder.is_none();
        let verdict = format!(" (target {target}: {})", if is_met { "met" } else { "MISSED" });
        println!("  {figure}{}", if folder.is_some() { &verdict } else { "" });
    };
    let stretch = mean(&|map| map.hierarchy.stretch);
    judge(format!("hierarchy's cost over the optimum: {stretch:.4}"), MAX_STRETCH.to_string(), stretch <= MAX_STRETCH);
    for (what, target, times) in TARGETS {
        let ratio = mean(&|map| times(map)[0] / times(map)[1]);
        judge(format!("{what}: {ratio:.1}×"), format!("{target}×"), ratio >= target);
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
