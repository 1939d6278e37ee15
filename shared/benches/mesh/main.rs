//! Our mesh beside the `polyanya` crate, on the same queries in one run.
//!
//! It uses the StarCraft maps if it [finds them](common::folder), and fails if a target is missed on them. Otherwise it
//! uses generated maps, which have no targets.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

#[path = "../paths/cases.rs"]
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod measure;
mod peer;

use std::process::ExitCode;

use crate::measure::{MapScores, STEPS, SearchScore, measure};

/// How much longer than the peer's a path may be, in cells. Both round their lengths.
const MAX_EXCESS: f64 = 0.05;

fn main() -> ExitCode {
    let folder = common::folder();
    let all = cases::all(folder.as_deref()).into_iter().map(|case| (case.map.name().to_owned(), measure(&case)));
    let all = Vec::from_iter(all);

    let columns = ["queries", "polyanya µs", "ours µs", "times as fast", "cells longer", "funnel µs", "funnel longer"];
    table(
        &all,
        "paths for a point; the least and the most that ours is longer; the funnel's mean and worst",
        columns,
        |map| {
            let ([least, most], stretches) =
                (excess(map), Vec::from_iter(pairs(&map.funnel, &map.optimal).map(|(a, b)| a / b)));
            let (mean, worst) =
                (stretches.iter().sum::<f64>() / stretches.len() as f64, stretches.iter().copied().fold(1.0, f64::max));
            [
                stretches.len().to_string(),
                format!("{:.1}", map.peer.micros),
                format!("{:.1}", map.optimal.micros),
                format!("{:.2}", speed(map)),
                format!("{least:.3}, {most:.3}"),
                format!("{:.1}", map.funnel.micros),
                format!("{:.1}%, {:.1}%", 100.0 * (mean - 1.0), 100.0 * (worst - 1.0)),
            ]
        },
    );
    let columns = ["peer polygons", "peer build ms", "polygons", "build ms", "repair µs", "kB"];
    table(&all, "meshes; ours for a point, and for the smallest unit", columns, |map| {
        let [point, unit] = &map.mesh_cost;
        [
            map.peer_polygons.to_string(),
            format!("{:.0}", map.peer_build_micros / 1e3),
            format!("{}, {}", point.polygons, unit.polygons),
            format!("{:.1}, {:.1}", point.build_micros / 1e3, unit.build_micros / 1e3),
            format!("{:.0}, {:.0}", point.repair_micros, unit.repair_micros),
            format!("{}, {}", point.bytes / 1000, unit.bytes / 1000),
        ]
    });
    table(&all, &format!("that unit's paths within {STEPS} steps"), ["ns a step", "whole", "shortest"], |map| {
        let [whole, shortest] = map.shares.map(|share| format!("{:.0}%", 100.0 * share));
        [format!("{:.0}", map.step_nanos), whole, shortest]
    });

    let mean = (all.iter().map(|(_, map)| speed(map).ln()).sum::<f64>() / all.len() as f64).exp();
    let slowest = all.iter().map(|(_, map)| speed(map)).fold(f64::MAX, f64::min);
    let longest = all.iter().map(|(_, map)| excess(map)[1]).fold(f64::MIN, f64::max);
    let targets = [
        (format!("times as fast as polyanya: {mean:.2}, and {slowest:.2} on the worst map"), 1.0, slowest >= 1.0),
        (format!("cells longer than polyanya, at most: {longest:.3}"), MAX_EXCESS, longest <= MAX_EXCESS),
    ];
    for (figure, target, is_met) in &targets {
        let verdict = format!(" (target {target}: {})", if *is_met { "met" } else { "MISSED" });
        println!("{figure}{}", if folder.is_some() { &verdict } else { "" });
    }
    if folder.is_none() || targets.iter().all(|target| target.2) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn table<const N: usize>(
    all: &[(String, MapScores)],
    title: &str,
    columns: [&str; N],
    row: impl Fn(&MapScores) -> [String; N],
) {
    println!("{title}\n{:16}{}", "map", columns.map(|name| format!("{name:>16}")).concat());
    for (name, map) in all {
        println!("{name:16}{}", row(map).map(|text| format!("{text:>16}")).concat());
    }
    println!();
}

fn speed(map: &MapScores) -> f64 {
    map.peer.micros / map.optimal.micros
}

/// The least and the most by which one of our paths is longer than the peer's.
fn excess(map: &MapScores) -> [f64; 2] {
    let widen =
        |[least, most]: [f64; 2], (ours, theirs): (f64, f64)| [least.min(ours - theirs), most.max(ours - theirs)];
    pairs(&map.optimal, &map.peer).fold([f64::MAX, f64::MIN], widen)
}

fn pairs(a: &SearchScore, b: &SearchScore) -> impl Iterator<Item = (f64, f64)> {
    a.lengths.iter().copied().zip(b.lengths.iter().copied())
}
