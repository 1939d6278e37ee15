//! `phalanx replay dump`.

use std::path::PathBuf;

use phalanx_engines::{Engine, Engines};
use phalanx_lockstep::{Action, Game, Simulation, Tick, guard};
use serde_json::json;

use super::file::{Replay, narrator};
use crate::failure::Failure;
use crate::output::Output;

/// Print the commands, the events or one tick's state, as lines of JSON
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The replay
    file: PathBuf,
    /// What to print
    #[arg(value_enum, default_value_t = What::Commands)]
    what: What,
    /// The tick of the state [default: the last]
    #[arg(long, value_name = "TICK", conflicts_with_all = ["from", "to"])]
    at: Option<u32>,
    /// Start with the step from this tick [default: 0]
    #[arg(long, value_name = "TICK")]
    from: Option<u32>,
    /// End with the step to this tick [default: the last]
    #[arg(long, value_name = "TICK")]
    to: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum What {
    /// What each player ordered, and what was refused
    Commands,
    /// Shots, deaths and whatever else the game tells
    Events,
    /// Every resource and every unit's components, in one line
    State,
}

pub(super) fn run(engines: &Engines, args: &Args) -> Result<(), Failure> {
    if args.what == What::State && args.from.or(args.to).is_some() || args.what != What::State && args.at.is_some() {
        return Err(Failure::could_not_run("--at is for the state, and --from and --to are for commands and events"));
    }
    let (replay, output) = (Replay::open(&args.file)?, Output::new(true));
    let game = &replay.engine(engines)?;
    let from = replay.tick(Some(args.from.unwrap_or(0)))?;
    let span = (from, args.to.map_or(Tick(u32::MAX), Tick).min(replay.index.last_tick()));
    match args.what {
        What::State => {
            let playback = replay.seek(game, replay.tick(args.at)?)?;
            output.emit(&guard(|| playback.sim().dump())?, "")?;
        }
        What::Events => {
            let mut narrator = narrator(game)?;
            replay.play(game, span, |_, _, sim| {
                // The first call also brings what led up to the first tick.
                let events = guard(|| narrator.events(sim))?.into_iter();
                events.filter(|event| event["tick"] == sim.tick().0).try_for_each(|event| output.emit(&event, ""))
            })?;
        }
        What::Commands => commands(game, &replay, span, output)?,
    }
    replay.close()
}

fn commands(game: &Engine, replay: &Replay, span: (Tick, Tick), output: Output) -> Result<(), Failure> {
    let narrator = game.narrator();
    replay.play(game, span, |turn, refusals, _| {
        for (place, input) in turn.inputs.iter().enumerate() {
            let mut line = json!({"tick": turn.tick, "player": input.player});
            match &input.action {
                Action::Resign => line["resigned"] = true.into(),
                Action::Command(bytes) | Action::Proxy(bytes) => match guard(|| narrator.as_ref()?.command(bytes))? {
                    Some(command) => line["command"] = command,
                    None => line["bytes"] = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into(),
                },
            }
            if matches!(input.action, Action::Proxy(_)) {
                line["by_bot"] = true.into();
            }
            if let Some(refusal) = refusals.iter().find(|refusal| refusal.input == place) {
                line["refused"] = refusal.reason.as_str().into();
            }
            output.emit(&line, "")?;
        }
        Ok(())
    })
}
