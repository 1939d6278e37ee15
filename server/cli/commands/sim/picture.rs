//! A run in one picture: tracks, where the units ended, and where they were held up.

use phalanx_lockstep::Simulation;
use phalanx_nav::{Cell, Rect, Terrain};
use phalanx_sandbox::SandboxSim;
use phalanx_sim::{Activity, Body, Clock, Motion, Navigation, Owner, Position, UnitId, Units};

use crate::drawing::{Canvas, Colour, Point, point_of};
use crate::failure::Failure;

/// The most tracks that are drawn. More would hide each other, so a larger crowd is sampled.
const MAX_TRACKS: usize = 400;
/// A track gets a new point when its unit has gone this many cells. At `MAX_POINTS`, every other point is dropped.
const TRACK_STEP: f64 = 0.4;
const MAX_POINTS: usize = 8192;
/// The seconds lost in one cell at which the heat map starts, and the least at which it is darkest.
const HEAT_SECONDS: (f64, f64) = (0.5, 20.0);

/// Collects tracks and congestion during a run, and draws them at the end.
pub(super) struct RunPicture {
    scale: Option<u32>,
    bounds: Rect,
    tracks: Vec<(UnitId, Vec<Point>)>,
    /// For each cell, the time that moving units lost there to congestion.
    lost_seconds: Vec<f32>,
}

impl RunPicture {
    pub(super) fn new(sim: &SandboxSim, scale: Option<u32>) -> Result<Self, Failure> {
        let units = sim.world().units();
        let bounds = sim.world().resource::<Navigation>().bounds();
        // A wrong scale is refused before the run.
        Canvas::of_map(bounds, scale, |_| None)?;
        let tracks = units.iter().step_by(units.len().div_ceil(MAX_TRACKS).max(1)).map(|&(id, _)| (id, Vec::new()));
        Ok(Self {
            scale,
            bounds,
            tracks: tracks.collect(),
            lost_seconds: vec![0.0; (bounds.width * bounds.height) as usize],
        })
    }

    pub(super) fn add(&mut self, sim: &SandboxSim) {
        let world = sim.world();
        for (id, track) in &mut self.tracks {
            let Some(at) = world.unit::<Position>(*id).map(|position| point_of(position.0)) else { continue };
            if track.len() >= MAX_POINTS {
                *track = track.iter().copied().step_by(2).collect();
            }
            let is_new = track.last().is_none_or(|last| (at[0] - last[0]).hypot(at[1] - last[1]) >= TRACK_STEP);
            if is_new || sim.outcome().is_some() {
                track.push(at);
            }
        }
        let tick_seconds = 1.0 / f64::from(world.resource::<Clock>().rate());
        for (_, entity) in world.units() {
            let (Some(position), Some(motion)) = (world.get::<Position>(entity), world.get::<Motion>(entity)) else {
                continue;
            };
            let cell = Cell::of(position.0);
            if motion.activity() == Activity::Travelling && self.bounds.contains(cell) {
                self.lost_seconds[(cell.y * self.bounds.width + cell.x) as usize] +=
                    (motion.speed_loss().to_f64() * tick_seconds) as f32;
            }
        }
    }

    /// Draws everything over the map as it is at the end of the run.
    pub(super) fn finish(self, sim: &SandboxSim) -> Result<Canvas, Failure> {
        let world = sim.world();
        let navigation = sim.world().resource::<Navigation>();
        let terrain = |cell| if navigation.is_blocked(cell) { Some(Terrain::WALL) } else { navigation.terrain(cell) };
        let mut canvas = Canvas::of_map(self.bounds, self.scale, terrain)?;
        let colour = |id| Colour::of_player(world.unit::<Owner>(id).map(|owner| owner.0).unwrap_or_default());

        let width = (canvas.scale() / 12.0).max(1.0);
        let opacity = (2.0 / (self.tracks.len() as f64).sqrt()).min(0.7);
        for (id, track) in &self.tracks {
            for step in track.windows(2) {
                canvas.line(step[0], step[1], width, colour(*id).faded(opacity));
            }
        }
        let worst = self.lost_seconds.iter().fold(HEAT_SECONDS.1, |worst, &lost| worst.max(lost.into()));
        for (cell, lost) in self.bounds.cells().zip(self.lost_seconds.iter().map(|&lost| f64::from(lost))) {
            if lost >= HEAT_SECONDS.0 {
                let heat = (lost / worst).sqrt();
                canvas.fill(cell, Colour::heat(heat).faded((0.2 + heat).min(0.85)));
            }
        }
        for (id, _) in world.units() {
            let (Some(position), Some(body)) = (world.unit::<Position>(id), world.unit::<Body>(id)) else { continue };
            canvas.disc(point_of(position.0), body.radius().to_f64(), Colour::hex(0xffffff));
            canvas.disc(point_of(position.0), body.radius().to_f64() - 1.0 / canvas.scale(), colour(id));
        }
        Ok(canvas)
    }
}
