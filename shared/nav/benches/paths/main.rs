//! Our paths beside those of other libraries, on the same queries in one run.
//!
//! `cargo bench -p phalanx-nav` uses the StarCraft maps in the folder that `PHALANX_MAPS` names, or in `../shared/maps`
//! beside the project, and generated maps if they are in neither. It fails if a target is missed on the StarCraft maps;
//! the generated ones are smaller, and have no target.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod cases;
mod peers;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use phalanx_nav::{Cell, Class, Guidance, Layer, MoveClass, Navigator, Priority, Request, Size};

use crate::cases::Case;
use crate::peers::Costs;

/// The hierarchy must be this many times faster than the `pathfinding` crate's A*.
const TARGET_OVER_ASTAR: f64 = 50.0;

/// Quick methods are run this often, and their best round counts.
const ROUNDS: usize = 3;

/// How one method did on one map.
struct Score {
    micros: f64,
    /// The mean of each path's cost over the least possible.
    stretch: f64,
}

fn main() -> ExitCode {
    println!("mean µs a whole path (cost over the optimum)\n");
    println!(
        "{:16}{:>20}{:>20}{:>20}{:>20}{:>12}{:>10}{:>10}",
        "map", "pathfinding A*", "hierarchical_path.", "our A*", "our hierarchy", "prepare ms", "order µs", "guide ns"
    );
    let (mut over_astar, mut over_hpa) = (Vec::new(), Vec::new());
    let folder = cases::folder();
    for case in cases::all(folder.as_deref()) {
        let began = Instant::now();
        let nav = Navigator::new(case.map.grid(), &[MoveClass::ground()]).expect("a valid class");
        let layer = nav.layer(Class(0), Size::Small);
        let prepare_ms = began.elapsed().as_secs_f64() * 1e3;

        let cost = |&(start, goal): &(Cell, Cell)| layer.path_cost(&layer.astar(start, goal)?);
        let optima: Vec<u64> = case.queries.iter().map(|query| cost(query).expect("a query with a route")).collect();
        let score = |rounds, find: &dyn Fn(Cell, Cell) -> Option<Vec<Cell>>| score(&case, layer, &optima, rounds, find);
        let costs = Costs::of(layer);
        let astar = score(1, &|start, goal| costs.astar(start, goal));
        let hpa = peers::CHUNK_SIZES.map(|size| score(ROUNDS, &costs.hierarchy(size)));
        let hpa = hpa.into_iter().min_by(|a, b| a.micros.total_cmp(&b.micros)).expect("some chunk size");
        let ours = score(ROUNDS, &|start, goal| layer.path(start, goal));
        let exact = score(1, &|start, goal| layer.astar(start, goal));
        over_astar.push(astar.micros / ours.micros);
        over_hpa.push(hpa.micros / ours.micros);

        print!("{:16}", case.map.name());
        for Score { micros, stretch } in [astar, hpa, exact, ours] {
            print!("{:>20}", format!("{micros:.1} ({stretch:.3})"));
        }
        let (order_micros, guide_nanos) = time_routes(&case, nav.clone());
        println!("{prepare_ms:>12.1}{order_micros:>10.0}{guide_nanos:>10.1}");
    }
    let over_astar = geometric_mean(&over_astar);
    println!(
        "\nthe hierarchy is {over_astar:.0}× as fast as pathfinding's A* (target on StarCraft maps: {TARGET_OVER_ASTAR}×),"
    );
    println!("and {:.1}× as fast as hierarchical_pathfinding at its fastest chunk size", geometric_mean(&over_hpa));
    if folder.is_none() || over_astar >= TARGET_OVER_ASTAR { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn score(
    case: &Case,
    layer: &Layer,
    optima: &[u64],
    rounds: usize,
    find: &dyn Fn(Cell, Cell) -> Option<Vec<Cell>>,
) -> Score {
    let (mut seconds, mut paths) = (f64::MAX, Vec::new());
    for _ in 0..rounds {
        let began = Instant::now();
        let found: Vec<_> = case.queries.iter().map(|&(start, goal)| find(start, goal)).collect();
        seconds = seconds.min(began.elapsed().as_secs_f64());
        paths = found;
    }
    let stretch = |(path, &optimum): (Option<Vec<Cell>>, &u64)| {
        peers::cost_of(layer, &path.expect("a path")) as f64 / optimum as f64
    };
    let count = optima.len() as f64;
    Score { micros: seconds * 1e6 / count, stretch: paths.into_iter().zip(optima).map(stretch).sum::<f64>() / count }
}

/// The time from an order to its first guidance, and the time of one look at the field.
fn time_routes(case: &Case, mut nav: Navigator) -> (f64, f64) {
    const LOOKS: usize = 100;
    let began = Instant::now();
    let order = |&(start, goal): &(Cell, Cell)| {
        let request =
            Request { owner: 0, priority: Priority::Order, class: Class(0), size: Size::Small, goal: goal.centre() };
        let route = nav.request(request, &[start.centre()]);
        nav.advance(Navigator::DEFAULT_BUDGET);
        assert!(matches!(nav.guide(route, start.centre()), Guidance::Go { .. }), "an order is answered at once");
        (route, start.centre())
    };
    let units: Vec<_> = case.queries.iter().map(order).collect();
    let order_micros = began.elapsed().as_secs_f64() * 1e6 / units.len() as f64;
    let began = Instant::now();
    for &(route, position) in units.iter().cycle().take(LOOKS * units.len()) {
        black_box(nav.guide(route, black_box(position)));
    }
    (order_micros, began.elapsed().as_secs_f64() * 1e9 / (LOOKS * units.len()) as f64)
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
