//! `phalanx watch`.

use std::sync::Arc;

use phalanx_client::{Client, ClientConfig};
use phalanx_lockstep::Game;
use phalanx_viewer::Table;

use crate::context::Context;
use crate::failure::Failure;
use crate::joining::JoinArgs;
use crate::page::LiveArgs;
use crate::ticket::Ticket;

/// Watch a live match in a browser, as a spectator
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The spectator URL that `serve` printed: phalanx://HOST:PORT/MATCH?watch=KEY#FINGERPRINT
    url: String,

    #[command(flatten)]
    join: JoinArgs,

    #[command(flatten)]
    live: LiveArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let mut config = args.join.config(&args.url)?;
    let ticket = Ticket::to_watch(&mut config);
    attend(game, config, &ticket, &args.live, context)
}

/// Joins a match, with the page as the screen.
pub(super) fn attend<G: Game>(
    game: G,
    mut config: ClientConfig,
    ticket: &Ticket,
    live: &LiveArgs,
    context: &Context,
) -> Result<(), Failure> {
    (config.jitter_buffer, config.fetch_replay) = (true, true);
    let (game, name) = (Arc::new(game), config.url.match_id.to_string());
    live.serve(Arc::clone(&game), &name, ticket, context.output, || {
        Ok(Table::Online(Box::new(Client::connect(game, config)?)))
    })
}
