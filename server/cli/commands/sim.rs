//! `phalanx sim`: runs a movement scenario.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use phalanx_lockstep::{Game, Simulation};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario, positions};
use phalanx_sim::{Activity, Ending, Endings, Motion, Units};
use serde_json::json;

use super::Context;
use crate::failure::Failure;

/// How every line of a trace begins.
const LINE_START: &str = r#"{"tick": "#;

/// Run a movement scenario: the engine alone, with no combat
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The scenario, a TOML file
    scenario: PathBuf,

    /// Write every unit's place at every tick, as JSON lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let scenario = Scenario::load(&args.scenario)?;
    let mut sim = Sandbox::default().with_threads(context.threads).create(scenario.setup())?;
    let mut trace = args.trace.as_deref().map(Trace::create).transpose()?;
    let mut endings = Vec::new();
    loop {
        trace.as_mut().map(|trace| trace.add(&sim)).transpose()?;
        if sim.outcome().is_some() {
            break;
        }
        for refusal in sim.step(&scenario.turn(sim.tick())) {
            tracing::warn!("an order before tick {} was refused: {}", sim.tick(), refusal.reason);
        }
        endings.extend(sim.world().resource::<Endings>().iter().map(|(_, ending)| ending));
    }
    trace.map(Trace::finish).transpose()?;
    report(&sim, &endings, context)
}

fn report(sim: &SandboxSim, endings: &[Ending], context: &Context) -> Result<(), Failure> {
    let (world, ticks, hash) = (sim.world(), sim.tick(), sim.hash());
    let units = world.units();
    let motions = units.iter().filter_map(|&(_, entity)| world.get::<Motion>(entity));
    let (units, travelling) = (units.len(), motions.filter(|motion| motion.activity() == Activity::Travelling).count());
    let count = |wanted| endings.iter().filter(|&&ending| ending == wanted).count();
    let [arrived, unreachable, stuck] = [Ending::Arrived, Ending::Unreachable, Ending::Stuck].map(count);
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

struct Trace<'a> {
    path: &'a Path,
    file: BufWriter<File>,
}

impl<'a> Trace<'a> {
    /// Replaces an earlier trace, but no other file: a slip of the hand must not cost a scenario, a map or a replay.
    fn create(path: &'a Path) -> Result<Self, Failure> {
        let mut start = Vec::new();
        if path.is_file() {
            let read = File::open(path).and_then(|file| file.take(LINE_START.len() as u64).read_to_end(&mut start));
            read.map_err(|error| unwritable(path, &error))?;
        }
        if !LINE_START.as_bytes().starts_with(&start) {
            let path = path.display();
            return Err(Failure::could_not_run(format!(
                "{path}: the trace would overwrite a file that is not a trace"
            )));
        }
        File::create(path)
            .map(|file| Self { path, file: BufWriter::new(file) })
            .map_err(|error| unwritable(path, &error))
    }

    fn add(&mut self, sim: &SandboxSim) -> Result<(), Failure> {
        let mut write = || {
            write!(self.file, r#"{LINE_START}{}, "hash": "{}", "units": ["#, sim.tick(), sim.hash())?;
            for (number, (id, at)) in positions(sim).into_iter().enumerate() {
                write!(self.file, "{}[{id}, {:.4}, {:.4}]", if number == 0 { "" } else { ", " }, at.x, at.y)?;
            }
            writeln!(self.file, "]}}")
        };
        write().map_err(|error| unwritable(self.path, &error))
    }

    fn finish(mut self) -> Result<(), Failure> {
        self.file.flush().map_err(|error| unwritable(self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(format_args!("{}: the trace can't be written: {error}", path.display()))
}
