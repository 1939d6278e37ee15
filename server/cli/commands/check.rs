//! `phalanx check`.

use phalanx_lockstep::{Game, MatchOptions, Simulation};
use serde_json::json;

use super::Context;
use crate::failure::Failure;

/// Check that a match can start on a map, and that its first state is the same twice
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A map file, or the name of a built-in map
    map: String,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let setup = game.setup(&MatchOptions { map: Some(args.map), ..MatchOptions::default() })?;
    let hash = game.create(&setup)?.hash();
    if game.create(&setup)?.hash() != hash {
        return Err(Failure::wrong("the same setup gave two different states"));
    }
    context.output.emit(&json!({"event": "checked", "hash": hash}), format_args!("{} starts at {hash}", setup.map_name))
}
