//! `phalanx spectate`.

use std::sync::Arc;

use phalanx_client::Client;
use phalanx_lockstep::Game;

use super::bot::run_client;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::joining::JoinArgs;
use crate::seat_token::SeatTokenFile;

/// Follow a match without a seat: simulate it, and print what happens around it
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The spectator URL that `serve` printed: phalanx://HOST:PORT/MATCH?watch=KEY#FINGERPRINT
    url: String,

    #[command(flatten)]
    join: JoinArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let mut config = args.join.config(&args.url)?;
    let seat_token = SeatTokenFile::for_spectator(&mut config);
    run_client(Client::connect(Arc::new(game), config)?, |_, _| None, &seat_token, context)
}
