//! `phalanx sim`: runs a movement scenario.

mod picture;
mod trace;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use phalanx_lockstep::{Compressed, EndStatus, Game, MatchEnd, Simulation};
use phalanx_recording::{Header, Snapshot, Writer};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario};
use phalanx_sim::{Activity, Endings, Motion, MoveResult, Units};
use serde_json::json;

use self::picture::RunPicture;
use self::trace::TraceWriter;
use super::CommandContext;
use crate::drawing::Canvas;
use crate::failure::Failure;

/// Run a movement scenario: the engine alone, with no combat
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The scenario, a TOML file
    scenario: PathBuf,

    /// Write every unit's place at every tick, as JSON lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Draw the units' tracks, and a heat map of where they were held up
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// The side of a cell in the picture
    #[arg(long, value_name = "PIXELS", requires = "png")]
    scale: Option<u32>,

    /// Write a replay to a new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let scenario = Scenario::load(&args.scenario)?;
    let mut sim = Sandbox::default().with_threads(context.threads).create(scenario.setup())?;
    let mut picture = args.png.as_ref().map(|_| RunPicture::new(&sim, args.scale)).transpose()?;
    // Every check comes before the run, and before an earlier trace is emptied.
    if let Some(path) = &args.png {
        Canvas::check_target(path)?;
    }
    if let Some(path) = args.record.as_deref().filter(|path| path.exists()) {
        return Err(unwritable(path, &ErrorKind::AlreadyExists.into()));
    }
    let mut trace = args.trace.as_deref().map(TraceWriter::create).transpose()?;
    let mut replay = args.record.as_deref().map(|path| ScenarioRecorder::create(path, &scenario)).transpose()?;
    let mut move_results = Vec::new();
    let outcome = loop {
        if let Some(trace) = &mut trace {
            trace.add(&sim)?;
        }
        if let Some(picture) = &mut picture {
            picture.add(&sim);
        }
        if let Some(outcome) = sim.outcome() {
            break outcome;
        }
        let turn = scenario.turn(sim.tick());
        if let Some(replay) = &mut replay {
            replay.write(|writer| writer.turn(sim.hash(), &turn))?;
        }
        for refusal in sim.step(&turn) {
            tracing::warn!("an order before tick {} was refused: {}", sim.tick(), refusal.reason);
        }
        if let Some(replay) = &mut replay
            && sim.outcome().is_none()
        {
            replay.snapshot_if_due(&sim)?;
        }
        move_results.extend(sim.world().resource::<Endings>().iter().map(|(_, result)| result));
    };
    let end = MatchEnd::new(sim.tick(), sim.hash(), EndStatus::Decided(outcome));
    if let Some(mut replay) = replay {
        replay.write(|writer| writer.end(&end))?;
    }
    if let Some(trace) = trace {
        trace.finish()?;
    }
    if let Some((picture, path)) = picture.zip(args.png) {
        picture.finish(&sim)?.save(&path)?;
    }
    report(&sim, &move_results, context)
}

fn report(sim: &SandboxSim, move_results: &[MoveResult], context: &CommandContext) -> Result<(), Failure> {
    let world = sim.world();
    let ticks = sim.tick();
    let hash = sim.hash();
    let units = world.units();
    let motions = units.iter().filter_map(|&(_, entity)| world.get::<Motion>(entity));
    let units = units.len();
    let travelling = motions.filter(|motion| motion.activity() == Activity::Travelling).count();
    let count = |wanted| move_results.iter().filter(|&&result| result == wanted).count();
    let [arrived, unreachable, stuck] = [MoveResult::Arrived, MoveResult::Unreachable, MoveResult::Stuck].map(count);
    context.output.emit(
        &json!({
            "event": "sim_ended", "ticks": ticks, "hash": hash, "units": units,
            "arrived": arrived, "unreachable": unreachable, "stuck": stuck, "travelling": travelling,
        }),
        format_args!(
            "{units} units, {ticks} ticks, hash {hash}: {arrived} arrived, {unreachable} stopped short of an \
             unreachable goal, {stuck} gave up, {travelling} still on the way"
        ),
    )
}

/// Writes the replay of a scenario's run.
struct ScenarioRecorder<'a> {
    path: &'a Path,
    writer: Writer<File>,
    snapshot_interval_ticks: u32,
}

impl<'a> ScenarioRecorder<'a> {
    fn create(path: &'a Path, scenario: &Scenario) -> Result<Self, Failure> {
        let header = Header::new(scenario.setup().clone());
        let snapshot_interval_ticks = header.settings.snapshot_interval_s * u32::from(header.setup.tick_rate);
        let writer = Writer::create(path, &header).map_err(|error| unwritable(path, &error))?;
        Ok(Self { path, writer, snapshot_interval_ticks })
    }

    fn snapshot_if_due(&mut self, sim: &SandboxSim) -> Result<(), Failure> {
        if !sim.tick().0.is_multiple_of(self.snapshot_interval_ticks) {
            return Ok(());
        }
        let snapshot =
            Snapshot { tick: sim.tick(), state: Compressed::new(&sim.snapshot()), session_state: Vec::new() };
        self.write(|writer| writer.snapshot(&snapshot))
    }

    fn write(&mut self, record: impl FnOnce(&mut Writer<File>) -> io::Result<()>) -> Result<(), Failure> {
        record(&mut self.writer).map_err(|error| unwritable(self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(match error.kind() {
        ErrorKind::AlreadyExists => format!("{}: the file exists, and a replay never overwrites one", path.display()),
        _ => format!("{}: the replay can't be written: {error}", path.display()),
    })
}
