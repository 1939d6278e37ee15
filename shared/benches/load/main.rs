//! What navigation takes on large maps: preparation, memory, and ticks under floods of requests.
//!
//! The map is TheFrozenSea if it [is found](common::folder), and a generated one otherwise. It fails if the memory is
//! over its limit, or a tick over its budget.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

#[path = "../common/mod.rs"]
mod common;

use std::process::ExitCode;

use peak_alloc::PeakAlloc;
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Class, Grid, MoveClass, Navigator, Rect, RouteRequest, RouteSample, Size, Terrain};

use crate::common::{open_nodes, sites, timed};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const GROUND: Class = Class(0);
const MAX_MAP_MB: f64 = 100.0;
const MAX_MATCH_MB: f64 = 10.0;

/// An order: where its units stand, and its goal.
type Order = (Vec<Vec2>, Vec2);

fn main() -> ExitCode {
    let map = match common::folder() {
        Some(folder) => Map::load("TheFrozenSea.map", Some(&folder)),
        None => Map::generate(Map::MAX_STARTS, 1),
    };
    let map = map.unwrap_or_else(|error| panic!("{error}"));
    println!("{}, mirrored to size; one class, three sizes", map.name());
    let mut all_met = true;
    for side in [1024, Grid::MAX_SIDE] {
        let grid = mirrored(map.grid(), side);
        println!("\n{side} by {side} cells");
        let ((nav, micros), map_mb) = with_heap_growth(|| timed(|| prepared(&grid)));
        println!("  preparation: {:.0} ms, {map_mb:.1} MB", micros / 1e3);
        // All matches on a thread share the working memory of searches, which the first of them allocates.
        let layer = nav.layer(GROUND, Size::Small);
        let (_, scratch_mb) = with_heap_growth(|| open_nodes(layer, 1).next().map(|node| layer.path(node, node)));
        println!("  a thread's searches: {scratch_mb:.1} MB");
        let (_match, match_mb) = with_heap_growth(|| busy_match(&grid));
        println!("  that match: {match_mb:.1} MB (limit {MAX_MATCH_MB})");
        all_met &= match_mb < MAX_MATCH_MB;
        if side == 1024 {
            println!("  (the map's limit: {MAX_MAP_MB} MB)");
            all_met &= map_mb < MAX_MAP_MB;
        }
        all_met &= floods(&nav, side == 1024);
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A map continued by its mirror images. They are cut a little short, so that their clusters don't repeat.
fn mirrored(grid: &Grid, side: u32) -> Grid {
    let fold = |at: i32, length: u32| {
        let period = length as i32 - if length == side { 0 } else { 3 };
        if at / period % 2 == 0 { at % period } else { period - 1 - at % period }
    };
    let terrain = |cell: Cell| grid.get(Cell::new(fold(cell.x, grid.width()), fold(cell.y, grid.height())));
    let cells = Rect::new(0, 0, side as i32, side as i32).cells().filter_map(terrain);
    Grid::from_cells(side, side, cells.collect()).expect("a side within the limit")
}

/// The result of some work, and the megabytes that it holds.
fn with_heap_growth<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let before = HEAP.current_usage();
    let result = work();
    (result, (HEAP.current_usage() as f64 - before as f64) / 1e6)
}

fn prepared(grid: &Grid) -> Navigator {
    let nav = Navigator::new(grid, &[MoveClass::ground()]).expect("a valid class");
    prepare(&nav);
    nav
}

fn prepare(nav: &Navigator) {
    Size::ALL.into_iter().for_each(|size| nav.prepare(GROUND, size));
}

fn request(number: usize, goal: Vec2) -> RouteRequest {
    RouteRequest::new(GROUND, Size::Small, goal).with_owner(number as u8 % 16)
}

/// A further match, with eight bases of 25 buildings and 50 groups on their way.
fn busy_match(grid: &Grid) -> Navigator {
    let (mut nav, mut repairs) = (prepared(grid), Vec::new());
    for base in sites(nav.layer(GROUND, Size::Large), 8) {
        for plot in Rect::new(-2, -2, 5, 5).cells() {
            let ((), micros) = timed(|| {
                nav.block(Rect { x: base.x + 7 * plot.x, y: base.y + 7 * plot.y, ..base });
                prepare(&nav);
            });
            repairs.push(micros / 1e3);
        }
    }
    let (mean, worst) =
        (repairs.iter().sum::<f64>() / repairs.len() as f64, repairs.iter().copied().fold(0.0, f64::max));
    println!("  a further match, with 200 buildings and 50 groups: {mean:.2} ms a repair, {worst:.1} ms at worst");
    let ends = Vec::from_iter(open_nodes(nav.layer(GROUND, Size::Small), 1).take(100));
    for (number, pair) in ends.chunks(2).enumerate() {
        let starts = Vec::from_iter(Rect::new(pair[0].x, pair[0].y, 10, 10).cells().map(Cell::centre));
        nav.request(request(number, pair[1].centre()), &starts);
    }
    nav.advance(u32::MAX);
    nav
}

fn floods(nav: &Navigator, is_whole: bool) -> bool {
    let (mut nav, middle) = (nav.clone(), nav.bounds().width / 2);
    let island = Rect::new(middle - 40, middle - 40, 80, 80);
    nav.set_terrain(island.grown(4), Terrain::WATER);
    nav.set_terrain(island, Terrain::GROUND);
    prepare(&nav);
    let layer = nav.layer(GROUND, Size::Small);
    let on_the_mainland = |&node: &Cell| !island.contains(node);
    let places = |seed| open_nodes(layer, seed).filter(on_the_mainland).map(Cell::centre);
    let alone = |(start, goal)| (vec![start], goal);
    let army = [(places(1).take(5000).collect(), Vec2::from_ints(middle, middle))];
    let mut held = flood("5,000 units from all over, to a sealed island as one group", &nav, &army);
    if is_whole {
        let orders = Vec::from_iter(places(1).zip(island.cells().map(Cell::centre)).take(5000).map(alone));
        held &= flood("5,000 units to a sealed island, each to its own place", &nav, &orders);
        held &=
            flood("10,000 separate requests", &nav, &Vec::from_iter(places(1).zip(places(2)).take(10_000).map(alone)));
    }
    held
}

/// Gives all the orders at once, and says whether every unit was answered without a tick over the budget.
fn flood(what: &str, nav: &Navigator, orders: &[Order]) -> bool {
    let mut nav = nav.clone();
    let ask = |(number, (starts, goal)): (usize, &Order)| nav.request(request(number, *goal), starts);
    let (routes, asking) = timed(|| Vec::from_iter(orders.iter().enumerate().map(ask)));
    let mut ticks = Vec::new();
    let mut unanswered: Vec<_> =
        routes.iter().zip(orders).flat_map(|(&route, order)| order.0.iter().map(move |&at| (route, at))).collect();
    while nav.waiting_count() > 0 {
        ticks.push(timed(|| nav.advance(Navigator::DEFAULT_BUDGET)));
        unanswered.retain(|&(route, at)| nav.guide(route, at) == RouteSample::NotReady);
    }
    let site = sites(nav.layer(GROUND, Size::Large), 1)[0];
    let ((), editing) = timed(|| nav.block(site));
    let most_steps = ticks.iter().map(|tick| tick.0).max().unwrap_or(0);
    ticks.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [asking, median, worst, editing] =
        [asking, ticks[ticks.len() / 2].1, ticks[ticks.len() - 1].1, editing].map(|micros| micros / 1e3);
    println!(
        "  {what}:\n    {asking:.1} ms to ask, {} ticks, at most {most_steps} of {} steps",
        ticks.len(),
        Navigator::DEFAULT_BUDGET
    );
    println!("    {median:.1} ms a tick, {worst:.1} ms at worst; {editing:.1} ms for a building among the routes");
    most_steps <= Navigator::DEFAULT_BUDGET && unanswered.is_empty()
}
