//! `phalanx spectate`.

use std::sync::Arc;

use phalanx_client::{Client, Place};
use phalanx_lockstep::Game;

use super::Context;
use super::bot::{JoinArgs, attend};
use crate::failure::Failure;

/// Follow a match without a seat: simulate it, and print what happens around it
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    join: JoinArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let mut config = args.join.config()?;
    config.place = Place::Spectator;
    attend(Client::connect(Arc::new(game), config)?, |_, _| None, context)
}
