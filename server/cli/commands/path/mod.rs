//! `phalanx path`.

mod pathfinder;
mod picture;

use std::path::PathBuf;
use std::time::Instant;

use clap::ArgGroup;
use phalanx_maps::{Map, read_queries};
use phalanx_nav::{Algorithm, Cell, MeshSearch, MoveClass, Size};
use serde::Serialize;

use self::pathfinder::{FoundPath, Pathfinder, SearchMethod};
use self::picture::{PathPicture, PictureDetail};
use super::CommandContext;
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
    algo: AlgorithmArg,

    /// The side of the square of cells that the unit covers; a path lists its top left cell
    #[arg(long, value_name = "CELLS", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    size: u8,

    /// How the unit moves
    #[arg(long, value_enum, default_value_t)]
    class: MoveClassArg,

    /// Draw the map and the paths into this file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// What to draw [default: for one path, all that its algorithm used; for many, the paths]
    #[arg(long, value_enum, value_name = "WHAT,...", value_delimiter = ',', requires = "png")]
    show: Vec<PictureDetail>,

    /// Pixels a cell [default: to suit the map]
    #[arg(long, value_name = "PIXELS", requires = "png")]
    scale: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum AlgorithmArg {
    /// A*, which finds a cheapest path
    Astar,
    /// Dijkstra's algorithm, which finds a cheapest path more slowly
    Dijkstra,
    /// Jump point search: a cheapest path, quickly where all ground costs the same
    Jps,
    /// The portal hierarchy: nearly the cheapest, and quick
    #[default]
    Hierarchy,
    /// A contraction hierarchy over the portals: quicker on long paths, but it takes longer to build and to repair
    Ch,
    /// Build the flow field that units follow, and follow it
    Flow,
    /// The navigation mesh: a shortest path at any angle, whatever the ground costs
    Mesh,
    /// A* over the mesh's polygons, pulled taut: nearly as short, and quicker
    Funnel,
}

impl From<AlgorithmArg> for SearchMethod {
    fn from(algo: AlgorithmArg) -> Self {
        match algo {
            AlgorithmArg::Astar => Self::Grid(Algorithm::Astar),
            AlgorithmArg::Dijkstra => Self::Grid(Algorithm::Dijkstra),
            AlgorithmArg::Jps => Self::Grid(Algorithm::Jps),
            AlgorithmArg::Hierarchy => Self::Grid(Algorithm::Hierarchy),
            AlgorithmArg::Ch => Self::Grid(Algorithm::Ch),
            AlgorithmArg::Flow => Self::Grid(Algorithm::Flow),
            AlgorithmArg::Mesh => Self::Mesh(MeshSearch::Optimal),
            AlgorithmArg::Funnel => Self::Mesh(MeshSearch::Funnel),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum MoveClassArg {
    /// Road costs 3, ground 4 and rough 8
    #[default]
    Ground,
    /// The same, and water 6
    Amphibious,
    /// Everything costs the same
    Air,
}

impl From<MoveClassArg> for MoveClass {
    fn from(moves: MoveClassArg) -> Self {
        match moves {
            MoveClassArg::Ground => Self::ground(),
            MoveClassArg::Amphibious => Self::amphibious(),
            MoveClassArg::Air => Self::air(),
        }
    }
}

/// One path query, from the command line or from a `.scen` file.
struct PathQuery {
    start: Cell,
    goal: Cell,
    /// The optimal length that a `.scen` file lists. Such a query gets no partial path.
    listed: Option<f64>,
}

/// The JSON result of one query.
#[derive(Serialize)]
struct PathResult<'a> {
    #[serde(flatten)]
    line: Polyline,
    links: Vec<LinkCrossing<'a>>,
    length: Option<f64>,
    partial: bool,
    micros: f64,
}

/// A path as grid cells or as mesh points, which are `None` if there is no route.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Polyline {
    Cells(Option<Vec<[i32; 2]>>),
    Points(Option<Vec<[f64; 2]>>),
}

/// An off-mesh link that a path takes.
#[derive(Serialize)]
struct LinkCrossing<'a> {
    name: &'a str,
    /// The index in the polyline of the link's near end. Its far end comes next.
    at: usize,
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let map = Map::load(&args.map, None)?;
    let queries = queries(&args, &map)?;
    let nav = map.navigator(&[args.class.into()])?;
    let pathfinder = Pathfinder::new(&nav, Size::ALL[usize::from(args.size) - 1], args.algo.into())?;
    let canvas = args.png.as_ref().map(|_| Canvas::of_map(nav.bounds(), args.scale, |cell| nav.terrain(cell)));
    let details =
        if args.show.is_empty() { PictureDetail::defaults(pathfinder.method, queries.len()) } else { &args.show };
    let mut picture = canvas.transpose()?.map(|canvas| PathPicture::new(canvas, &pathfinder, details));

    let mut found = 0;
    let mut total_micros = 0.0;
    for query in &queries {
        let (path, micros) = answer(&pathfinder, query, context)?;
        found += usize::from(path.is_some());
        total_micros += micros;
        if let Some(picture) = &mut picture {
            picture.add([query.start, query.goal], path.map_or_else(Vec::new, |path| path.segments));
        }
    }
    if args.scen.is_some() {
        let mean = total_micros / queries.len().max(1) as f64;
        context
            .output
            .print_text(format_args!("{found} of {} queries have a route; {mean:.1} µs a query", queries.len()))?;
    }
    if let Some((picture, file)) = picture.zip(args.png) {
        picture.finish().save(&file)?;
    }
    Ok(())
}

fn queries(args: &Args, map: &Map) -> Result<Vec<PathQuery>, Failure> {
    let listed = args.scen.as_ref().map(|file| read_queries(file, map)).transpose()?.unwrap_or_default();
    let listed =
        listed.into_iter().map(|row| PathQuery { start: row.start, goal: row.goal, listed: Some(row.optimum) });
    Ok(listed.chain(args.from.zip(args.to).map(|(start, goal)| PathQuery { start, goal, listed: None })).collect())
}

/// Finds and prints one path, and returns it with its time in microseconds.
fn answer(
    pathfinder: &Pathfinder,
    query: &PathQuery,
    context: &CommandContext,
) -> Result<(Option<FoundPath>, f64), Failure> {
    let &PathQuery { start, goal, listed } = query;
    let began = Instant::now();
    let found = pathfinder.find(start, goal, listed.is_none())?;
    let micros = began.elapsed().as_nanos() as f64 / 1e3;

    let path = found.as_ref();
    let nodes = |path: &FoundPath| Vec::from_iter(path.positions().map(|position| pathfinder.size.node_at(position)));
    let links = path.map_or_else(Vec::new, |path| crossings(pathfinder, path));
    let mut outcome = match (path, listed) {
        (None, _) if !pathfinder.layer.is_open(start) => "no route, as the unit does not fit on the start".to_owned(),
        (None, _) => "no route".to_owned(),
        (Some(path), _) if path.partial => {
            format!("partial, length {:.2} as far as {}", path.length(), nodes(path).pop().unwrap_or(start))
        }
        (Some(path), Some(listed)) => format!("length {:.2} (listed {listed:.2})", path.length()),
        (Some(path), None) => format!("length {:.2}", path.length()),
    };
    outcome.extend(links.iter().map(|link| format!(", through {:?}", link.name)));
    let line = match pathfinder.method {
        SearchMethod::Grid(_) => Polyline::Cells(path.map(|path| nodes(path).iter().map(|it| [it.x, it.y]).collect())),
        SearchMethod::Mesh(_) => Polyline::Points(path.map(|path| path.positions().map(point_of).collect())),
    };
    let answer = PathResult {
        line,
        links,
        length: path.map(FoundPath::length),
        partial: path.is_some_and(|it| it.partial),
        micros,
    };
    context.output.emit(&answer, format_args!("{start} to {goal}: {outcome}, {micros:.1} µs"))?;
    Ok((found, micros))
}

fn crossings<'a>(pathfinder: &Pathfinder<'a>, path: &FoundPath) -> Vec<LinkCrossing<'a>> {
    let mut crossings = Vec::new();
    let mut count = 0;
    for (segment, edge) in path.segments.iter().zip(&path.links) {
        count += segment.len();
        crossings.push(LinkCrossing { name: &pathfinder.nav.links()[usize::from(edge.link)].name, at: count - 1 });
    }
    crossings
}

/// Parses `12,40`, and also a cell as this command prints it: `(12, 40)`.
fn parse_cell(text: &str) -> Result<Cell, &'static str> {
    let parts = text.trim().trim_matches(['(', ')', '[', ']']).split_once(',');
    let cell = parts.and_then(|(x, y)| Some(Cell::new(x.trim().parse().ok()?, y.trim().parse().ok()?)));
    cell.ok_or("a cell is two whole numbers, such as 12,40")
}
