//! `phalanx replay diff`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use phalanx_engines::SimVersions;
use phalanx_lockstep::{Input, Simulation, StateDump, StateHash, Tick, catch_panic};
use phalanx_maps::read_text;
use phalanx_recording::{ReadError, Reader, Record};
use serde_json::{Value, json};

use super::file::{IndexedReplay, open_reader};
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::output::Output;

/// Room for the dump of as many units as a match can hold.
const MAX_STATE_BYTES: u64 = 2 << 30;

/// Find the first tick, unit and field at which two replays or states part
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A replay, or a state from `replay dump FILE state`
    first: PathBuf,
    /// The same
    second: PathBuf,
}

/// One of the two files that are compared.
enum DiffInput {
    Replay(Box<IndexedReplay>),
    State(StateDump),
}

impl DiffInput {
    fn open(path: &Path) -> Result<Self, Failure> {
        if !matches!(Reader::new(open_reader(path)?), Err(ReadError::NotAReplay)) {
            return Ok(Self::Replay(Box::new(IndexedReplay::open(path)?)));
        }
        let neither = "it is not a Phalanx replay, nor a state from `replay dump FILE state`";
        let text = read_text(path, MAX_STATE_BYTES);
        let text = text.map_err(|error| Failure::could_not_run(format!("{error}\nso {neither}")))?;
        let wrong = |error| Failure::could_not_run(format!("{}: {neither}: {error}", path.display()));
        parse_state(&text).map(Self::State).map_err(wrong)
    }

    fn state_at(&self, sim_versions: &SimVersions, tick: Tick) -> Result<Cow<'_, StateDump>, Failure> {
        match self {
            Self::State(state) => Ok(Cow::Borrowed(state)),
            Self::Replay(replay) => {
                let playback = replay.seek(&replay.sim_version(sim_versions)?, replay.tick(Some(tick.0))?)?;
                // Through text, like a state from a file, so that equal numbers compare equal.
                Ok(Cow::Owned(parse_state(&serde_json::to_string(&catch_panic(|| playback.sim().dump())?)?)?))
            }
        }
    }

    fn check_intact(&self) -> Result<(), Failure> {
        if let Self::Replay(replay) = self { replay.check_intact() } else { Ok(()) }
    }
}

/// Parses a state dump. Tools that rewrite JSON turn 3.0 into 3 or the reverse, so both are read as 3.
fn parse_state(text: &str) -> serde_json::Result<StateDump> {
    fn make_whole(value: &mut Value) {
        const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match value {
            Value::Array(items) => {
                for item in items {
                    make_whole(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    make_whole(field);
                }
            }
            _ => {
                if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT_BELOW) {
                    *value = (whole as i64).into();
                }
            }
        }
    }
    let mut state = serde_json::from_str(text)?;
    make_whole(&mut state);
    serde_json::from_value(state)
}

pub(super) fn run(sim_versions: &SimVersions, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let (first, second) = (DiffInput::open(&args.first)?, DiffInput::open(&args.second)?);
    let compared = compare(&first, &second, sim_versions, context.output);
    first.check_intact().and(second.check_intact()).and(compared)
}

fn compare(first: &DiffInput, second: &DiffInput, sim_versions: &SimVersions, output: Output) -> Result<(), Failure> {
    let same = |tick: Tick, text: &str| {
        output.emit(&json!({"event": "same", "tick": tick}), format_args!("{text} tick {tick}"))
    };
    let (tick, cause) = match (first, second) {
        (DiffInput::Replay(ours), DiffInput::Replay(theirs)) => match first_divergence(ours, theirs)? {
            Some((tick, cause)) => (tick, Some(cause)),
            None => {
                let tick = ours.index.last_tick().min(theirs.index.last_tick());
                return same(tick, "they agree as far as both go, up to");
            }
        },
        (DiffInput::State(state), _) | (_, DiffInput::State(state)) => (state.tick, None),
    };
    let states = first.state_at(sim_versions, tick).and_then(|ours| Ok((ours, second.state_at(sim_versions, tick)?)));
    let difference = states.as_ref().ok().and_then(|(ours, theirs)| ours.first_difference(theirs));
    if difference.is_none() && cause.is_none() {
        return states.and_then(|_| same(tick, "the states agree at"));
    }
    let words = cause.map(str::to_owned).into_iter().chain(difference.as_ref().map(ToString::to_string));
    output.emit(
        &json!({"event": "different", "tick": tick, "cause": cause, "difference": difference}),
        format_args!("they part at tick {tick}: {}", Vec::from_iter(words).join("; ")),
    )?;
    Err(Failure::check_failed(
        states.map_or_else(|why| format!("they differ, and {why}"), |_| "they differ".to_owned()),
    ))
}

/// Returns the first tick whose recorded hashes differ, and the likely cause. Failing that, returns where the commands
/// or the results differ.
fn first_divergence(ours: &IndexedReplay, theirs: &IndexedReplay) -> Result<Option<(Tick, &'static str)>, Failure> {
    if ours.index.header().setup != theirs.index.header().setup {
        return Ok(Some((Tick(0), "their maps, rules, seeds, teams, limits or versions differ")));
    }
    let mut were_alike = true;
    let mut first_unlike = None;
    for (tick, ((our_hash, our_inputs), (their_hash, their_inputs))) in
        (0..).zip(recorded_ticks(ours)?.zip(recorded_ticks(theirs)?))
    {
        if our_hash != their_hash {
            let upgraded_to = |replay: &IndexedReplay| {
                replay.index.upgrades().iter().rfind(|upgrade| upgrade.tick.0 <= tick).map(|upgrade| upgrade.version)
            };
            let cause = match were_alike {
                _ if upgraded_to(ours) != upgraded_to(theirs) => "one of them was upgraded to another version there",
                true => "the same commands led there",
                false => "other commands led there",
            };
            return Ok(Some((Tick(tick), cause)));
        }
        were_alike = our_inputs.zip(their_inputs).is_none_or(|(ours, theirs)| ours == theirs);
        if !were_alike && first_unlike.is_none() {
            first_unlike = Some((Tick(tick), "their commands differ, and no hash does"));
        }
    }
    let ends = ours.index.end().ok().zip(theirs.index.end().ok());
    let ends = ends.filter(|(ours, theirs)| ours != theirs);
    Ok(first_unlike.or(ends.map(|(ours, theirs)| (ours.ticks.min(theirs.ticks), "their results differ"))))
}

/// Returns each tick's hash, and its inputs unless the match ends there, as far as the replay is intact.
fn recorded_ticks(replay: &IndexedReplay) -> Result<impl Iterator<Item = (StateHash, Option<Vec<Input>>)>, Failure> {
    let (mut reader, _) = Reader::new(open_reader(&replay.path)?)?;
    let records = std::iter::from_fn(move || reader.next_record().ok()?);
    let recorded_ticks = records.filter_map(|record| match record {
        Record::Turn { hash, turn } => Some((hash, Some(turn.inputs))),
        Record::End(end) => Some((end.hash, None)),
        _ => None,
    });
    Ok(recorded_ticks.take(replay.index.last_tick().0 as usize + 1))
}
