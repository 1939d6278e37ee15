//! `phalanx play`.

use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::Game;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::text::cleaned;
use phalanx_viewer::Table;

use super::watch;
use crate::context::Context;
use crate::failure::Failure;
use crate::joining::{JoinArgs, SeatArgs};
use crate::options::{self, MatchArgs};
use crate::page::LiveArgs;
use crate::ticket::Ticket;

/// As many as a host keeps of a name.
const MAX_NAME_CHARS: usize = 32;

/// Play in a browser: in a host's match, or without a URL against a bot
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The join URL that `serve` printed: phalanx://HOST:PORT/MATCH#FINGERPRINT
    #[arg(conflicts_with_all = ["bots", "seed", "map", "rules", "max_ticks", "tick_rate"])]
    url: Option<String>,

    /// Your name [default: made from your seat's number]
    #[arg(long)]
    name: Option<String>,

    #[command(flatten)]
    live: LiveArgs,

    #[command(flatten, next_help_heading = "With a URL")]
    seat: SeatArgs,

    #[command(flatten)]
    join: JoinArgs,

    /// An opponent's strategy; may be repeated. A wrong name lists the right ones [default: the game's first]
    #[arg(long = "bot", value_name = "NAME", help_heading = "Without a URL")]
    bots: Vec<String>,

    /// The match's seed [default: random]
    #[arg(long, value_name = "N", help_heading = "Without a URL")]
    seed: Option<u64>,

    #[command(flatten, next_help_heading = "Without a URL")]
    game: MatchArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let Some(url) = &args.url else { return against_bots(game, &args, context) };
    let mut config = args.join.config(url)?;
    let mut ticket = args.seat.apply(&mut config)?;
    ticket.keep_in(&args.live.out, &mut config);
    config.name = args.name.unwrap_or_default();
    watch::attend(game, config, &ticket, &args.live, context)
}

fn against_bots<G: Game>(game: G, args: &Args, context: &Context) -> Result<(), Failure> {
    if args.seat.is_given() {
        return Err(Failure::could_not_run("--seat, --team and --token-file need a join URL"));
    }
    if args.bots.len() >= MAX_PLAYERS {
        return Err(Failure::could_not_run(format!("a match has room for {} bots beside you", MAX_PLAYERS - 1)));
    }
    let name = args.name.as_deref().map(|name| cleaned(name, MAX_NAME_CHARS)).unwrap_or_default();
    let mut seats = vec![Participant::Local(if name.is_empty() { "player 0".to_owned() } else { name })];
    for seat in 0..args.bots.len().max(1) {
        seats.push(Participant::Bot(options::strategy(&game, args.bots.get(seat).map(String::as_str))?.to_owned()));
    }
    let seed = args.seed.map_or_else(getrandom::u64, Ok).map_err(Failure::could_not_run)?;
    let (setup, game) = (game.setup(&args.game.options(seats.len() as u8, seed))?, Arc::new(game));
    let offline = Offline::new(Arc::clone(&game), setup, seats, Pace::REAL_TIME)?;
    args.live.serve(game, "offline", &Ticket::default(), context.output, || Ok(Table::Offline(Box::new(offline))))
}
