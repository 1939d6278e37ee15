//! `phalanx path`.

use std::path::PathBuf;
use std::time::Instant;

use phalanx_maps::{Map, read_queries};
use phalanx_nav::{Cell, Class, Layer, MoveClass, Navigator, Size};
use serde::Serialize;

use super::Context;
use crate::failure::Failure;

/// Answer path queries on a map, and time each
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A map file, or the name of a built-in map
    map: PathBuf,

    /// The queries, in a Moving AI .scen file
    #[arg(long, value_name = "FILE")]
    scen: PathBuf,

    /// How to find the paths
    #[arg(long, value_enum, default_value_t)]
    algo: Algo,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Algo {
    /// A*, which finds a cheapest path
    Astar,
    /// Dijkstra's algorithm, which finds a cheapest path more slowly
    Dijkstra,
    /// The portal hierarchy: nearly the cheapest, and far quicker
    #[default]
    Hierarchy,
    /// Build the flow field that units follow, and follow it
    Flow,
}

impl Algo {
    fn find(self, layer: &Layer, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        match self {
            Self::Astar => layer.astar(start, goal),
            Self::Dijkstra => layer.dijkstra(start, goal),
            Self::Hierarchy => layer.path(start, goal),
            Self::Flow => layer.flow_path(start, goal),
        }
    }
}

#[derive(Serialize)]
struct Answer {
    cells: Option<Vec<[i32; 2]>>,
    length: Option<f64>,
    micros: f64,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let map = Map::load(&args.map, None)?;
    let queries = read_queries(&args.scen, &map)?;
    let nav = Navigator::new(map.grid(), &[MoveClass::ground()])?;
    let layer = nav.layer(Class(0), Size::Small);
    let (mut found, mut total_micros) = (0, 0.0);
    for query in &queries {
        let began = Instant::now();
        let path = args.algo.find(layer, query.start, query.goal);
        let micros = began.elapsed().as_nanos() as f64 / 1e3;
        found += usize::from(path.is_some());
        total_micros += micros;

        let length = path.as_deref().map(length_of);
        let outcome =
            length.map_or("no route".to_owned(), |length| format!("length {length:.2} (listed {:.2})", query.optimum));
        let cells = path.map(|path| path.iter().map(|cell| [cell.x, cell.y]).collect());
        let text = format_args!("{} to {}: {outcome}, {micros:.1} µs", query.start, query.goal);
        context.output.emit(&Answer { cells, length, micros }, text)?;
    }
    let mean = total_micros / queries.len().max(1) as f64;
    context.output.say(format_args!("{found} of {} queries have a route; {mean:.1} µs a query", queries.len()))
}

fn length_of(path: &[Cell]) -> f64 {
    let step = |pair: &[Cell]| f64::from(pair[0].x - pair[1].x).hypot(f64::from(pair[0].y - pair[1].y));
    path.windows(2).map(step).fold(0.0, |length, step| length + step)
}
