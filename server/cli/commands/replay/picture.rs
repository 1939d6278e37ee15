//! `phalanx replay png`.

use std::path::PathBuf;

use phalanx_engines::SimVersions;
use phalanx_lockstep::{PlayerId, catch_panic};
use phalanx_nav::{Cell, Rect, Terrain};
use serde::Deserialize;
use serde_json::{Value, json};

use super::file::{Replay, narrator};
use crate::context::Context;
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

#[derive(Deserialize)]
struct Ground {
    width: u16,
    height: u16,
    rows: Vec<String>,
}

#[derive(Deserialize)]
struct Scene {
    units: Vec<Thing>,
    #[serde(default)]
    missiles: Vec<Thing>,
}

#[derive(Deserialize)]
struct Thing {
    owner: Option<u8>,
    at: Place,
    radius: Option<f64>,
    cells: Option<Cells>,
    health: Option<[f64; 2]>,
}

#[derive(Deserialize)]
struct Place {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
struct Cells {
    x: u16,
    y: u16,
    width: u16,
    height: u16,
}

pub(super) fn run(engines: &SimVersions, args: &Args, context: &Context) -> Result<(), Failure> {
    Canvas::check_target(&args.picture)?;
    let replay = Replay::open(&args.file)?;
    let game = &replay.engine(engines)?;
    let (narrator, tick) = (narrator(game)?, replay.tick(args.at)?);
    let playback = replay.seek(game, tick)?;
    let (ground, scene) = catch_panic(|| (narrator.map(playback.sim()), narrator.view(playback.sim())))?;
    draw(&Ground::deserialize(ground)?, &Scene::deserialize(Value::Object(scene))?, args.scale)?.save(&args.picture)?;
    let file = args.picture.display().to_string();
    context.output.emit(
        &json!({"event": "picture_written", "file": file, "tick": tick}),
        format_args!("{file}: tick {tick}, at {}", replay.clock(tick)),
    )?;
    replay.close()
}

/// Buildings are squares and units discs. The hurt are paler.
fn draw(ground: &Ground, scene: &Scene, scale: Option<u32>) -> Result<Canvas, Failure> {
    let terrain = |cell: Cell| {
        let sign = char::from(*ground.rows.get(cell.y as usize)?.as_bytes().get(cell.x as usize)?);
        (0..).map_while(Terrain::from_index).find(|terrain| terrain.sign() == sign)
    };
    let mut canvas = Canvas::of_map(Rect::new(0, 0, ground.width.into(), ground.height.into()), scale, terrain)?;
    let colour = |thing: &Thing| {
        let vigour = thing.health.map_or(1.0, |[left, most]| 0.4 + 0.6 * left / most);
        thing.owner.map_or(UNOWNED, |owner| Colour::of_player(PlayerId(owner))).faded(vigour)
    };
    for (thing, Cells { x, y, width, height }) in scene.units.iter().filter_map(|it| Some((it, it.cells.as_ref()?))) {
        let [x, y, width, height] = [x, y, width, height].map(|&part| i32::from(part));
        Rect::new(x, y, width, height).cells().for_each(|cell| canvas.fill(cell, colour(thing)));
    }
    for unit in scene.units.iter().filter(|unit| unit.cells.is_none()) {
        let (at, radius) = ([unit.at.x, unit.at.y], unit.radius.unwrap_or(0.5));
        canvas.disc(at, radius + 1.0 / canvas.scale(), OUTLINE);
        canvas.disc(at, radius, colour(unit));
    }
    scene.missiles.iter().for_each(|missile| canvas.disc([missile.at.x, missile.at.y], 0.15, MISSILE));
    Ok(canvas)
}
