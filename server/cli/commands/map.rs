//! `phalanx map`: makes, checks, converts and draws maps.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use phalanx_lockstep::{Game, GameError, MatchOptions};
use phalanx_maps::{Map, MapCheckReport, UnusedObject};
use phalanx_nav::{OffMeshLink, Rect, Size, Terrain};
use serde_json::json;

use super::CommandContext;
use crate::drawing::{Canvas, draw_map_objects};
use crate::failure::Failure;
use crate::output::add_fields;

/// The picture of the tileset, which is written beside a Tiled file.
const TILESET: &str = "phalanx-terrain.png";

/// Make, check, convert and draw maps
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: MapSubcommand,
}

#[derive(Debug, clap::Subcommand)]
enum MapSubcommand {
    /// Write a fair map to a new file
    Generate {
        /// A .tmx or .map file
        file: PathBuf,
        /// How many starts it has
        #[arg(long, value_name = "N", default_value_t = 2)]
        players: usize,
        /// The same seed gives the same map
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
    },
    /// Report unreachable starts and resources, unfair distances and unused objects
    Check {
        /// A file or a built-in name
        map: PathBuf,
        /// How many play [default: as many as it has starts, or 2]
        #[arg(long, value_name = "N")]
        players: Option<u8>,
        /// The side of the square that each resource blocks
        #[arg(long, value_name = "CELLS", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=16))]
        resource_size: u8,
        /// The rules under which the game must be able to start on it [default: the game's own]
        #[arg(long, value_name = "FILE")]
        rules: Option<PathBuf>,
    },
    /// Write a map to a new file in another format
    Convert {
        /// A file or a built-in name
        map: PathBuf,
        /// A .tmx or .map file
        file: PathBuf,
    },
    /// Draw a map with its starts, resources, links and waypoints
    Png {
        /// A file or a built-in name
        map: PathBuf,
        /// The picture
        file: PathBuf,
        /// Show the starts that this many players would get [default: the map's own]
        #[arg(long, value_name = "N")]
        players: Option<usize>,
        /// Pixels a cell [default: to suit the map]
        #[arg(long, value_name = "PIXELS")]
        scale: Option<u32>,
    },
}

pub(crate) fn run(game: &impl Game, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let (map, file) = match args.task {
        MapSubcommand::Check { map: name, players, resource_size, rules } => {
            let map = Map::load(&name, None)?;
            let players = players.unwrap_or(map.starts().len().max(2) as u8);
            let mut options = MatchOptions::default();
            options.rules = rules;
            // Rules that fail on the game's own map are no fault of this one.
            game.setup(&options)?;
            let setup = game.setup(&options.with_map(name.to_string_lossy()).with_players(players));
            let unused = map.unused_objects(game.object_classes());
            return check(&map, &map.check(players.into(), resource_size)?, &unused, setup.err(), context);
        }
        MapSubcommand::Generate { file, players, seed } => (save(Map::generate(players, seed)?, &file)?, file),
        MapSubcommand::Convert { map, file } => (save(Map::load(map, None)?, &file)?, file),
        MapSubcommand::Png { map, file, players, scale } => {
            let map = Map::load(map, None)?;
            draw(&map, players, scale)?.save(&file)?;
            (map, file)
        }
    };
    let file = file.display().to_string();
    let width = map.width();
    let height = map.height();
    context.output.emit(
        &json!({"event": "map_written", "file": file, "width": width, "height": height}),
        format_args!("{file}: {width} by {height} cells"),
    )
}

/// Writes a new file in the format that its name asks for.
fn save(map: Map, path: &Path) -> Result<Map, Failure> {
    let failure = |cause: &str| Failure::could_not_run(format_args!("{}: {cause}", path.display()));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let text = match extension.as_str() {
        "tmx" => map.to_tiled(TILESET),
        "map" => map.to_moving_ai(),
        _ => return Err(failure("the name must end in .tmx for Tiled, or in .map for the Moving AI format")),
    };
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        match error.kind() {
            ErrorKind::AlreadyExists => failure("the file exists, and a map never overwrites one"),
            _ => failure(&format!("the map can't be written: {error}")),
        }
    })?;
    let tileset = path.with_file_name(TILESET);
    if extension == "tmx" && !tileset.exists() {
        let row = Rect::new(0, 0, Terrain::NAMED.len() as i32, 1);
        Canvas::of_map(row, Some(Map::TILE_PIXELS), |cell| Some(Terrain::NAMED[cell.x as usize].1))?.save(&tileset)?;
    } else if extension == "map" && Map::from_moving_ai(map.name(), &text)? != map {
        tracing::warn!(
            "the Moving AI format has no roads, rough ground, starts, resources, links, waypoints or objects; .tmx keeps them"
        );
    }
    Ok(map)
}

fn check(
    map: &Map,
    report: &MapCheckReport,
    unused: &[UnusedObject],
    unplayable: Option<GameError>,
    context: &CommandContext,
) -> Result<(), Failure> {
    let name = map.name();
    let width = map.width();
    let height = map.height();
    let resources = map.deposits().len();
    let mut fields =
        json!({"event": "map_checked", "name": name, "width": width, "height": height, "resources": resources});
    let waypoints = BTreeSet::from_iter(map.waypoints().iter().flatten()).len();
    fields["links"] = json!(map.outline())["links"].take();
    fields["waypoints"] = json!(waypoints);
    fields["unused_objects"] = json!(unused);
    add_fields(&mut fields, report);
    if let Some((error, problems)) = unplayable.as_ref().zip(fields["problems"].as_array_mut()) {
        problems.push(json!({"kind": "unplayable", "reason": error.to_string()}));
    }
    let chosen =
        if map.starts().len() < report.starts.len() { "; it has too few starts, so these were chosen" } else { "" };
    context.output.emit(&fields, format_args!("{name}: {width} by {height} cells, {resources} resources{chosen}"))?;
    for (number, start) in (1..).zip(&report.starts) {
        let distances = [(start.to_rival, "rival"), (start.to_resource, "resource")];
        let distances =
            distances.iter().filter_map(|(cells, what)| Some(format!(", {} cells from a {what}", (*cells)?)));
        context.output.print_text(format_args!("start {number} at {}{}", start.cell, String::from_iter(distances)))?;
    }
    for (number, link) in (1..).zip(map.links()) {
        context.output.print_text(format_args!("link {number}: {}", describe(link)))?;
    }
    if waypoints > 0 {
        context.output.print_text(format_args!("{waypoints} waypoints"))?;
    }
    for line in describe_unused(unused) {
        context.output.print_text(format_args!("{line}"))?;
    }
    let problems = report.problems.iter().map(ToString::to_string).chain(unplayable.map(|error| error.to_string()));
    let problems: Vec<String> = problems.collect();
    for problem in &problems {
        context.output.print_text(format_args!("problem: {problem}"))?;
    }
    match problems.len() {
        0 => context.output.print_text("no problems"),
        1 => Err(Failure::check_failed("the map has a problem")),
        count => Err(Failure::check_failed(format!("the map has {count} problems"))),
    }
}

/// Returns a line for each class of unused objects, with the likely typing errors first.
fn describe_unused(unused: &[UnusedObject]) -> Vec<String> {
    let mut groups = BTreeMap::new();
    for object in unused {
        groups.entry((object.suggestion.is_none(), object.suggestion, object.class)).or_insert((object, 0)).1 += 1;
    }
    let describe = |(first, count): (&UnusedObject, usize)| {
        let (objects, first_is) = if count == 1 { ("object", "it is") } else { ("objects", "the first is") };
        let class =
            if first.class.is_empty() { "without a class".to_owned() } else { format!("of class {:?}", first.class) };
        let name = if first.name.is_empty() { String::new() } else { format!(" {:?}", first.name) };
        let hint = first.suggestion.map_or(String::new(), |class| format!("; did you mean {class:?}?"));
        format!("unused: {count} {objects} {class} ({first_is} object {}{name} at {}){hint}", first.id, first.cell)
    };
    groups.into_values().map(describe).collect()
}

fn describe(link: &OffMeshLink) -> String {
    let limits = [
        (!link.two_way).then(|| ", one way".to_owned()),
        (link.largest < Size::Large).then(|| format!(", up to size {}", link.largest.cells())),
        link.owner.map(|seat| format!(", only for start {}", u32::from(seat) + 1)),
    ];
    let limits = String::from_iter(limits.into_iter().flatten());
    format!("the {} {:?} from {} to {}{limits}", link.kind.name(), link.name, link.from, link.to)
}

fn draw(map: &Map, players: Option<usize>, scale: Option<u32>) -> Result<Canvas, Failure> {
    let starts = players.map_or_else(|| Ok(map.starts().to_vec()), |players| map.starts_for(players))?;
    let mut canvas = Canvas::of_map(map.grid().bounds(), scale, |cell| map.grid().get(cell))?;
    draw_map_objects(&mut canvas, &map.clone().with_starts(starts)?);
    Ok(canvas)
}
