//! The report on a failed match that has been shrunk.

use phalanx_soak::ShrunkFailure;
use serde_json::{Value, json};

use super::{Args, FaultList, reproduction};

/// Returns the shrunk match of a seed as JSON and as text.
pub(super) fn describe(shrunk: &ShrunkFailure, seed: u64, args: &Args) -> (Value, String) {
    let ShrunkFailure { fault, players, max_ticks, faults } = shrunk;
    let mut args = args.clone();
    args.players = args.from.is_none().then_some(*players);
    args.game.max_ticks = Some(*max_ticks);
    args.faults = faults.as_ref().map(|faults| FaultList(faults.iter().map(|&(number, _)| number).collect()));
    let command = reproduction(&args, seed);
    let kinds = Vec::from_iter(faults.iter().flatten().map(|&(_, kind)| kind));
    let fields = json!({
        "event": "failure_shrunk", "seed": seed, "reason": fault.to_string(), "tick": fault.tick(), "players": players,
        "max_ticks": max_ticks, "faults": kinds, "reproduce": command,
    });
    let faults = if kinds.is_empty() { "no fault".to_owned() } else { kinds.join(", ") };
    let size = format!("{players} players, a limit of {max_ticks} ticks and {faults}");
    (fields, format!("seed {seed} still fails with {size}: {fault}. To play that: {command}"))
}
