//! `phalanx replay diff`.

use std::path::{Path, PathBuf};

use phalanx_engines::Engines;
use phalanx_lockstep::{Input, Simulation, StateDump, StateHash, Tick, guard};
use phalanx_maps::read_text;
use phalanx_recording::{ReadError, Reader, Record};
use serde_json::{Value, json};

use super::file::{Replay, source};
use crate::commands::Context;
use crate::failure::Failure;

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

enum Side {
    Replay(Box<Replay>),
    State(StateDump),
}

impl Side {
    fn open(path: &Path) -> Result<Self, Failure> {
        if !matches!(Reader::new(source(path)?), Err(ReadError::NotAReplay)) {
            return Ok(Self::Replay(Box::new(Replay::open(path)?)));
        }
        let neither = "it is not a Phalanx replay, nor a state from `replay dump FILE state`";
        let text = read_text(path, MAX_STATE_BYTES);
        let text = text.map_err(|error| Failure::could_not_run(format!("{error}\nso {neither}")))?;
        let wrong = |error| Failure::could_not_run(format!("{}: {neither}: {error}", path.display()));
        parse_state(&text).map(Self::State).map_err(wrong)
    }

    fn state_at(self, engines: &Engines, tick: Tick) -> Result<StateDump, Failure> {
        match self {
            Self::State(state) => Ok(state),
            Self::Replay(replay) => {
                let playback = replay.seek(&replay.engine(engines)?, replay.tick(Some(tick.0))?)?;
                // Through text, like a state from a file, so that equal numbers compare equal.
                Ok(parse_state(&serde_json::to_string(&guard(|| playback.sim().dump())?)?)?)
            }
        }
    }
}

/// Tools that rewrite JSON turn 3.0 into 3 or the other way, so both are read as 3.
fn parse_state(text: &str) -> serde_json::Result<StateDump> {
    fn make_whole(value: &mut Value) {
        const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match value {
            Value::Array(items) => items.iter_mut().for_each(make_whole),
            Value::Object(fields) => fields.values_mut().for_each(make_whole),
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

pub(super) fn run(engines: &Engines, args: &Args, context: &Context) -> Result<(), Failure> {
    let (first, second, output) = (Side::open(&args.first)?, Side::open(&args.second)?, context.output);
    let same = |tick: Tick, text: &str| {
        output.emit(&json!({"event": "same", "tick": tick}), format_args!("{text} tick {tick}"))
    };
    let (tick, cause) = match (&first, &second) {
        (Side::Replay(ours), Side::Replay(theirs)) => match parting(ours, theirs)? {
            Some((tick, cause)) => (tick, Some(cause)),
            None => {
                return same(
                    ours.index.last_tick().min(theirs.index.last_tick()),
                    "they agree as far as both go, up to",
                );
            }
        },
        (Side::State(state), _) | (_, Side::State(state)) => (state.tick, None),
    };
    let difference = first.state_at(engines, tick)?.first_difference(&second.state_at(engines, tick)?);
    if difference.is_none() && cause.is_none() {
        return same(tick, "the states agree at");
    }
    let words = cause.map(str::to_owned).into_iter().chain(difference.as_ref().map(ToString::to_string));
    output.emit(
        &json!({"event": "different", "tick": tick, "cause": cause, "difference": difference}),
        format_args!("they part at tick {tick}: {}", Vec::from_iter(words).join("; ")),
    )?;
    Err(Failure::wrong("they differ"))
}

/// The first tick whose recorded hashes differ, and why they may.
fn parting(ours: &Replay, theirs: &Replay) -> Result<Option<(Tick, &'static str)>, Failure> {
    if ours.index.header().setup != theirs.index.header().setup {
        return Ok(Some((Tick(0), "their maps, rules, seeds, teams, limits or versions differ")));
    }
    let mut were_alike = true;
    for (tick, ((our_hash, our_inputs), (their_hash, their_inputs))) in (0..).zip(steps(ours)?.zip(steps(theirs)?)) {
        if our_hash != their_hash {
            return Ok(Some((
                Tick(tick),
                if were_alike { "the same commands led there" } else { "other commands led there" },
            )));
        }
        were_alike = our_inputs == their_inputs;
    }
    Ok(None)
}

/// Each tick's hash and inputs, as far as the replay is whole.
fn steps(replay: &Replay) -> Result<impl Iterator<Item = (StateHash, Vec<Input>)>, Failure> {
    let (mut reader, _) = Reader::new(source(&replay.path)?)?;
    let records = std::iter::from_fn(move || reader.next_record().ok()?);
    let steps = records.filter_map(|record| match record {
        Record::Turn { hash, turn } => Some((hash, turn.inputs)),
        Record::End(end) => Some((end.hash, Vec::new())),
        _ => None,
    });
    Ok(steps.take(replay.index.last_tick().0 as usize + 1))
}
