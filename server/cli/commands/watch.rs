//! `phalanx watch`.

use std::sync::Arc;

use phalanx_client::{Client, ClientConfig};
use phalanx_lockstep::Game;
use phalanx_viewer::LiveMatch;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::joining::JoinArgs;
use crate::page::LiveArgs;
use crate::seat_token::SeatTokenFile;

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

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let mut config = args.join.config(&args.url)?;
    let seat_token = SeatTokenFile::for_spectator(&mut config);
    join_in_browser(game, config, seat_token, &args.live, context)
}

/// Joins a match, and shows it in the browser.
pub(super) fn join_in_browser<G: Game>(
    game: G,
    mut config: ClientConfig,
    seat_token: SeatTokenFile,
    live: &LiveArgs,
    context: &CommandContext,
) -> Result<(), Failure> {
    config.jitter_buffer = true;
    config.fetch_replay = true;
    // The page says when it is open.
    config.ready = false;
    let game = Arc::new(game);
    let name = config.url.match_id.to_string();
    live.serve(Arc::clone(&game), &name, seat_token, context.output, || {
        Ok(LiveMatch::Online(Box::new(Client::connect(game, config)?)))
    })
}
