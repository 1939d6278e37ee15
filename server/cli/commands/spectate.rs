//! `phalanx spectate`.

use std::sync::Arc;

use phalanx_client::Client;
use phalanx_lockstep::Game;

use super::bot::attend;
use crate::context::Context;
use crate::failure::Failure;
use crate::joining::JoinArgs;
use crate::ticket::Ticket;

/// Follow a match without a seat: simulate it, and print what happens around it
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The spectator URL that `serve` printed: phalanx://HOST:PORT/MATCH?watch=KEY#FINGERPRINT
    url: String,

    #[command(flatten)]
    join: JoinArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let mut config = args.join.config(&args.url)?;
    let ticket = Ticket::to_watch(&mut config);
    attend(Client::connect(Arc::new(game), config)?, |_, _| None, &ticket, context)
}
