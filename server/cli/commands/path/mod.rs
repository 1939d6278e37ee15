//! `phalanx path`.

mod finder;
mod picture;

use std::path::PathBuf;
use std::time::Instant;

use clap::ArgGroup;
use phalanx_maps::{Map, read_queries};
use phalanx_nav::{Algorithm, Cell, MeshSearch, MoveClass, Size};
use serde::Serialize;

use self::finder::{Finder, Method, Way};
use self::picture::{Detail, Picture};
use super::Context;
use crate::drawing::{Canvas, point_of};
use crate::failure::Failure;

/// Find paths on a map, time them, and draw them
#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("queries").required(true).args(["from", "scen"]))]
pub(crate) struct Args {
    /// A map file, or the name of a built-in map
    map: PathBuf,

    /// The cell where the path begins
    #[arg(long, value_name = "X,Y", value_parser = parse_cell, requires = "to", allow_hyphen_values = true)]
    from: Option<Cell>,

    /// The cell where it ends; if that is out of reach, the path is marked partial
    #[arg(long, value_name = "X,Y", value_parser = parse_cell, conflicts_with = "scen", allow_hyphen_values = true)]
    to: Option<Cell>,

    /// Many queries, in a Moving AI .scen file
    #[arg(long, value_name = "FILE")]
    scen: Option<PathBuf>,

    /// How to find the paths
    #[arg(long, value_enum, default_value_t)]
    algo: Algo,

    /// The side of the square of cells that the unit covers; a path lists its top left cell
    #[arg(long, value_name = "CELLS", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    size: u8,

    /// How the unit moves
    #[arg(long, value_enum, default_value_t)]
    class: Moves,

    /// Draw the map and the paths into this file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// What to draw [default: for one path, all that its algorithm used; for many, the paths]
    #[arg(long, value_enum, value_name = "WHAT,...", value_delimiter = ',', requires = "png")]
    show: Vec<Detail>,

    /// Pixels a cell [default: to suit the map]
    #[arg(long, value_name = "PIXELS", requires = "png")]
    scale: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Algo {
    /// A*, which finds a cheapest path
    Astar,
    /// Dijkstra's algorithm, which finds a cheapest path more slowly
    Dijkstra,
    /// Jump point search: a cheapest path, quickly where all ground costs the same
    Jps,
    /// The portal hierarchy: nearly the cheapest, and quickest
    #[default]
    Hierarchy,
    /// Build the flow field that units follow, and follow it
    Flow,
    /// The navigation mesh: a shortest path at any angle, whatever the ground costs
    Mesh,
    /// A* over the mesh's polygons, pulled taut: nearly as short, and quicker
    Funnel,
}

impl From<Algo> for Method {
    fn from(algo: Algo) -> Self {
        match algo {
            Algo::Astar => Self::Grid(Algorithm::Astar),
            Algo::Dijkstra => Self::Grid(Algorithm::Dijkstra),
            Algo::Jps => Self::Grid(Algorithm::Jps),
            Algo::Hierarchy => Self::Grid(Algorithm::Hierarchy),
            Algo::Flow => Self::Grid(Algorithm::Flow),
            Algo::Mesh => Self::Mesh(MeshSearch::Optimal),
            Algo::Funnel => Self::Mesh(MeshSearch::Funnel),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Moves {
    /// Road costs 3, ground 4 and rough 8
    #[default]
    Ground,
    /// The same, and water 6
    Amphibious,
    /// Everything costs the same
    Air,
}

impl From<Moves> for MoveClass {
    fn from(moves: Moves) -> Self {
        match moves {
            Moves::Ground => Self::ground(),
            Moves::Amphibious => Self::amphibious(),
            Moves::Air => Self::air(),
        }
    }
}

struct Query {
    start: Cell,
    goal: Cell,
    /// The length that a query file gives. Its queries are answered in whole or not at all.
    listed: Option<f64>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    line: Line,
    links: Vec<Crossing<'a>>,
    length: Option<f64>,
    partial: bool,
    micros: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Cells(Option<Vec<[i32; 2]>>),
    Points(Option<Vec<[f64; 2]>>),
}

#[derive(Serialize)]
struct Crossing<'a> {
    name: &'a str,
    /// The place in the line of the link's near end. Its far end comes next.
    at: usize,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let map = Map::load(&args.map, None)?;
    let queries = queries(&args, &map)?;
    let nav = map.navigator(&[args.class.into()])?;
    let finder = Finder::new(&nav, Size::ALL[usize::from(args.size) - 1], args.algo.into())?;
    let canvas = args.png.as_ref().map(|_| Canvas::of_map(nav.bounds(), args.scale, |cell| nav.terrain(cell)));
    let details = if args.show.is_empty() { Detail::usual(finder.method, queries.len()) } else { &args.show };
    let mut picture = canvas.transpose()?.map(|canvas| Picture::new(canvas, &finder, details));

    let (mut found, mut total_micros) = (0, 0.0);
    for query in &queries {
        let (way, micros) = answer(&finder, query, context)?;
        (found, total_micros) = (found + usize::from(way.is_some()), total_micros + micros);
        if let Some(picture) = &mut picture {
            picture.add([query.start, query.goal], way.map_or_else(Vec::new, |way| way.stages));
        }
    }
    if args.scen.is_some() {
        let mean = total_micros / queries.len().max(1) as f64;
        context.output.say(format_args!("{found} of {} queries have a route; {mean:.1} µs a query", queries.len()))?;
    }
    picture.zip(args.png).map_or(Ok(()), |(picture, file)| picture.finish().save(&file))
}

fn queries(args: &Args, map: &Map) -> Result<Vec<Query>, Failure> {
    let listed = args.scen.as_ref().map(|file| read_queries(file, map)).transpose()?.unwrap_or_default();
    let listed = listed.into_iter().map(|row| Query { start: row.start, goal: row.goal, listed: Some(row.optimum) });
    Ok(listed.chain(args.from.zip(args.to).map(|(start, goal)| Query { start, goal, listed: None })).collect())
}

/// Finds and prints one path, and returns it with its time in microseconds.
fn answer(finder: &Finder, query: &Query, context: &Context) -> Result<(Option<Way>, f64), Failure> {
    let &Query { start, goal, listed } = query;
    let began = Instant::now();
    let found = finder.find(start, goal, listed.is_none())?;
    let micros = began.elapsed().as_nanos() as f64 / 1e3;

    let way = found.as_ref();
    let nodes = |way: &Way| Vec::from_iter(way.places().map(|place| finder.size.node_at(place)));
    let links = way.map_or_else(Vec::new, |way| crossings(finder, way));
    let mut outcome = match (way, listed) {
        (None, _) if !finder.layer.is_open(start) => "no route, as the unit does not fit on the start".to_owned(),
        (None, _) => "no route".to_owned(),
        (Some(way), _) if way.partial => {
            format!("partial, length {:.2} as far as {}", way.length(), nodes(way).pop().unwrap_or(start))
        }
        (Some(way), Some(listed)) => format!("length {:.2} (listed {listed:.2})", way.length()),
        (Some(way), None) => format!("length {:.2}", way.length()),
    };
    outcome.extend(links.iter().map(|link| format!(", through {:?}", link.name)));
    let line = match finder.method {
        Method::Grid(_) => Line::Cells(way.map(|way| nodes(way).iter().map(|it| [it.x, it.y]).collect())),
        Method::Mesh(_) => Line::Points(way.map(|way| way.places().map(point_of).collect())),
    };
    let answer =
        Answer { line, links, length: way.map(Way::length), partial: way.is_some_and(|it| it.partial), micros };
    context.output.emit(&answer, format_args!("{start} to {goal}: {outcome}, {micros:.1} µs"))?;
    Ok((found, micros))
}

fn crossings<'a>(finder: &Finder<'a>, way: &Way) -> Vec<Crossing<'a>> {
    let (mut crossings, mut count) = (Vec::new(), 0);
    for (stage, hop) in way.stages.iter().zip(&way.hops) {
        count += stage.len();
        crossings.push(Crossing { name: &finder.nav.links()[usize::from(hop.link)].name, at: count - 1 });
    }
    crossings
}

/// Also takes a cell as this command prints it: `(12, 40)`.
fn parse_cell(text: &str) -> Result<Cell, &'static str> {
    let parts = text.trim().trim_matches(['(', ')', '[', ']']).split_once(',');
    let cell = parts.and_then(|(x, y)| Some(Cell::new(x.trim().parse().ok()?, y.trim().parse().ok()?)));
    cell.ok_or("a cell is two whole numbers, such as 12,40")
}
