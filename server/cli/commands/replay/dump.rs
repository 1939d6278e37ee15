//! `phalanx replay dump`.

use std::path::PathBuf;

use phalanx_engines::{SimVersion, SimVersions};
use phalanx_lockstep::{Action, EndStatus, Game, Refusal, Simulation, Tick, Turn, catch_panic};
use phalanx_recording::{Index, Record};
use serde_json::json;

use super::file::{IndexedReplay, failure, narrator, open_reader};
use crate::failure::Failure;
use crate::output::Output;

/// Print the commands, the events, the hashes or one tick's state, as lines of JSON
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The replay
    file: PathBuf,
    /// What to print
    #[arg(value_enum, default_value_t = DumpKind::Commands)]
    what: DumpKind,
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
enum DumpKind {
    /// What each player ordered, and what was refused
    Commands,
    /// Shots, deaths and whatever else the game tells
    Events,
    /// The hash of each tick's state
    Hashes,
    /// Every resource and every unit's components, in one line
    State,
}

pub(super) fn run(sim_versions: &SimVersions, args: &Args) -> Result<(), Failure> {
    if args.what == DumpKind::State && args.from.or(args.to).is_some()
        || args.what != DumpKind::State && args.at.is_some()
    {
        return Err(Failure::could_not_run("--at is for the state, and --from and --to are for the rest"));
    }
    let replay = IndexedReplay::open(&args.file)?;
    let output = Output::new(true);
    let game = &replay.sim_version(sim_versions)?;
    let from = replay.tick(Some(args.from.unwrap_or(0)))?;
    let to = args.to.map_or(Tick(u32::MAX), Tick);
    if to < from {
        return Err(Failure::could_not_run(format!("--to {to} is before --from {from}")));
    }
    let span = (from, to.min(replay.index.last_tick()));
    match args.what {
        DumpKind::State => {
            let playback = replay.seek(game, replay.tick(args.at)?)?;
            output.emit(&catch_panic(|| playback.sim().dump())?, "")?;
        }
        DumpKind::Events => {
            let mut narrator = narrator(game)?;
            replay.play(game, span, |_, _, sim| {
                // The first call also brings what led up to the first tick.
                let events = catch_panic(|| narrator.events(sim))?.into_iter();
                for event in events.filter(|event| event["tick"] == sim.tick().0) {
                    output.emit(&event, "")?;
                }
                Ok(())
            })?;
        }
        DumpKind::Hashes => {
            let mut playback = replay.seek(game, from)?;
            for tick in (from.0..=span.1.0).map(Tick) {
                playback.advance_to(tick).map_err(|rejected| failure(&replay.path, rejected))?;
                output.emit(&json!({"tick": tick, "hash": catch_panic(|| playback.sim().hash())?}), "")?;
            }
        }
        DumpKind::Commands => commands(sim_versions, game, &replay, (from, to), output)?,
    }
    replay.check_intact()
}

fn commands(
    sim_versions: &SimVersions,
    game: &SimVersion,
    replay: &IndexedReplay,
    span: (Tick, Tick),
    output: Output,
) -> Result<(), Failure> {
    // Each command is in the encoding of the version that simulated its turn.
    let narrator_at = |tick| -> Result<_, Failure> {
        let (setup, build) = replay.index.setup_at(tick).map_err(|fault| failure(&replay.path, fault.into()))?;
        Ok(sim_versions.for_match(&setup, build)?.narrator())
    };
    let mut narrator = narrator_at(span.0)?;
    let is_unsigned = |tick| replay.index.signed_to().is_some_and(|signed_to| tick >= signed_to);
    let mut print = |turn: &Turn, refusals: Option<&[Refusal]>| {
        if replay.index.upgrades().iter().any(|upgrade| upgrade.tick == turn.tick) {
            narrator = narrator_at(turn.tick)?;
        }
        for (position, input) in turn.inputs.iter().enumerate() {
            let mut line = json!({"tick": turn.tick, "player": input.player});
            match &input.action {
                Action::Resign => line["resigned"] = true.into(),
                Action::Command(bytes) | Action::BotCommand(bytes) => match catch_panic(|| {
                    narrator.as_ref()?.command(bytes)
                })? {
                    Some(command) => line["command"] = command,
                    None => line["bytes"] = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into(),
                },
            }
            let is_by_bot = matches!(input.action, Action::BotCommand(_));
            let flags = [("by_bot", is_by_bot), ("unsigned", is_unsigned(turn.tick)), ("aborted", refusals.is_none())];
            for (name, _) in flags.into_iter().filter(|(_, is_set)| *is_set) {
                line[name] = true.into();
            }
            if let Some(refusal) = refusals.into_iter().flatten().find(|refusal| refusal.input == position) {
                line["refused"] = refusal.reason.as_str().into();
            }
            output.emit(&line, "")?;
        }
        Ok(())
    };
    replay
        .play(game, (span.0, span.1.min(replay.index.last_tick())), |turn, refusals, _| print(turn, Some(refusals)))?;
    if let Some(turn) = fatal_turn(replay)?
        && turn.tick < span.1
    {
        print(&turn, None)?;
    }
    Ok(())
}

/// Returns the turn in which the host's simulation panicked, if any. It is recorded, but led to no tick.
fn fatal_turn(replay: &IndexedReplay) -> Result<Option<Turn>, Failure> {
    if !replay.index.end().is_ok_and(|end| matches!(end.conclusion, EndStatus::Aborted(_))) {
        return Ok(None);
    }
    let mut fatal = None;
    Index::build_with(open_reader(&replay.path)?, |record| match record {
        Record::Turn { turn, .. } if turn.tick == replay.index.last_tick() => fatal = Some(turn.clone()),
        _ => {}
    })?;
    Ok(fatal)
}
