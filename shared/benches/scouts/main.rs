//! D* Lite beside planning afresh with A*, on the same journeys through fog.
//!
//! It uses every map that has a query file in the [folder](common::folder), or else generated maps. On either it fails
//! if the target is missed.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod astar;
mod cases;
#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;
mod journey;

use std::process::ExitCode;

use crate::journey::Totals;

/// A* must expand at least this many times as many nodes.
const TARGET: f64 = 5.0;

fn main() -> ExitCode {
    println!("expansions in thousands (ms); the thrifty A* plans only when a discovery lies on its way\n");
    let columns = ["D* Lite", "A*", "thrifty A*"].map(|name| format!("{name:>18}")).concat();
    println!("{:16}{:>9}{:>8}{:>13}{columns}{:>8}", "map", "arrived", "steps", "discoveries", "ratio");
    let mut all = Vec::new();
    for case in cases::all(common::folder().as_deref()) {
        let map = journey::walk_all(&case);
        let scores = [map.scout, map.astar, map.thrifty]
            .map(|it| format!("{:>18}", format!("{:.0} ({:.0})", it.expanded / 1e3, it.micros / 1e3)));
        let (arrived, ratio) =
            (format!("{}/{}", map.arrived, case.ends.len()), map.astar.expanded / map.scout.expanded);
        let (name, Totals { steps, discoveries, .. }) = (case.map.name(), map);
        println!("{name:16}{arrived:>9}{steps:>8}{discoveries:>13}{}{ratio:>8.1}", scores.concat());
        all.push(map);
    }

    let mean =
        |value: fn(&Totals) -> f64| (all.iter().map(|map| value(map).ln()).sum::<f64>() / all.len() as f64).exp();
    let ratio = mean(|map| map.astar.expanded / map.scout.expanded);
    println!("\ngeometric means, over D* Lite's:");
    println!("  A*'s expansions: {ratio:.1}× (target {TARGET}×: {})", if ratio >= TARGET { "met" } else { "MISSED" });
    println!("  A*'s time: {:.1}×", mean(|map| map.astar.micros / map.scout.micros));
    println!("  thrifty A*'s expansions: {:.1}×", mean(|map| map.thrifty.expanded / map.scout.expanded));
    println!("  thrifty A*'s time: {:.1}×", mean(|map| map.thrifty.micros / map.scout.micros));
    println!("journeys given up as too far: {}", all.iter().map(|map| map.too_far).sum::<u32>());
    if ratio >= TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
