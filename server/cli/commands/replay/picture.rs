//! `phalanx replay png`.

use std::path::PathBuf;

use phalanx_engines::SimVersions;
use phalanx_lockstep::{PlayerId, catch_panic};
use phalanx_nav::{Cell, Rect, Terrain};
use serde::Deserialize;
use serde_json::{Value, json};

use super::file::{IndexedReplay, narrator};
use crate::context::CommandContext;
use crate::drawing::{Canvas, Colour};
use crate::failure::Failure;

const UNOWNED: Colour = Colour::hex(0xe69f00);
const OUTLINE: Colour = Colour::hex(0xffffff);
const MISSILE: Colour = Colour::hex(0x202020);

/// Draw one tick
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The replay
    file: PathBuf,
    /// The picture
    picture: PathBuf,
    /// The tick [default: the last]
    #[arg(long, value_name = "TICK")]
    at: Option<u32>,
    /// Pixels a cell [default: to suit the map]
    #[arg(long, value_name = "PIXELS")]
    scale: Option<u32>,
}

/// The terrain in the game's JSON map: a row of characters for each row of cells.
#[derive(Deserialize)]
struct MapJson {
    width: u16,
    height: u16,
    rows: Vec<String>,
}

/// The parts of the game's JSON view that are drawn.
#[derive(Deserialize)]
struct ViewJson {
    units: Vec<ObjectJson>,
    #[serde(default)]
    missiles: Vec<ObjectJson>,
}

/// A unit, a building or a missile. Only a building has `cells`.
#[derive(Deserialize)]
struct ObjectJson {
    owner: Option<u8>,
    at: PointJson,
    radius: Option<f64>,
    cells: Option<RectJson>,
    health: Option<[f64; 2]>,
}

#[derive(Deserialize)]
struct PointJson {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
struct RectJson {
    x: u16,
    y: u16,
    width: u16,
    height: u16,
}

pub(super) fn run(sim_versions: &SimVersions, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    Canvas::check_target(&args.picture)?;
    let replay = IndexedReplay::open(&args.file)?;
    let game = &replay.sim_version(sim_versions)?;
    let narrator = narrator(game)?;
    let tick = replay.tick(args.at)?;
    let playback = replay.seek(game, tick)?;
    let (ground, scene) = catch_panic(|| (narrator.map(playback.sim()), narrator.view(playback.sim())))?;
    draw(&MapJson::deserialize(ground)?, &ViewJson::deserialize(Value::Object(scene))?, args.scale)?
        .save(&args.picture)?;
    let file = args.picture.display().to_string();
    context.output.emit(
        &json!({"event": "picture_written", "file": file, "tick": tick}),
        format_args!("{file}: tick {tick}, at {}", replay.format_time(tick)),
    )?;
    replay.check_intact()
}

/// Draws buildings as squares and units as discs. Damaged ones are paler.
fn draw(ground: &MapJson, scene: &ViewJson, scale: Option<u32>) -> Result<Canvas, Failure> {
    let terrain = |cell: Cell| {
        let sign = char::from(*ground.rows.get(cell.y as usize)?.as_bytes().get(cell.x as usize)?);
        (0..).map_while(Terrain::from_index).find(|terrain| terrain.sign() == sign)
    };
    let mut canvas = Canvas::of_map(Rect::new(0, 0, ground.width.into(), ground.height.into()), scale, terrain)?;
    let colour = |object: &ObjectJson| {
        let opacity = object.health.map_or(1.0, |[left, most]| 0.4 + 0.6 * left / most);
        object.owner.map_or(UNOWNED, |owner| Colour::of_player(PlayerId(owner))).faded(opacity)
    };
    for (object, RectJson { x, y, width, height }) in scene.units.iter().filter_map(|it| Some((it, it.cells.as_ref()?)))
    {
        let [x, y, width, height] = [x, y, width, height].map(|&part| i32::from(part));
        for cell in Rect::new(x, y, width, height).cells() {
            canvas.fill(cell, colour(object));
        }
    }
    for unit in scene.units.iter().filter(|unit| unit.cells.is_none()) {
        let at = [unit.at.x, unit.at.y];
        let radius = unit.radius.unwrap_or(0.5);
        canvas.disc(at, radius + 1.0 / canvas.scale(), OUTLINE);
        canvas.disc(at, radius, colour(unit));
    }
    for missile in &scene.missiles {
        canvas.disc([missile.at.x, missile.at.y], 0.15, MISSILE);
    }
    Ok(canvas)
}
