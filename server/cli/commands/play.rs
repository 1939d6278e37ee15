//! `phalanx play`.

use std::path::PathBuf;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::Game;
use phalanx_lockstep::limits::{MAX_NAME_CHARS, MAX_PLAYERS};
use phalanx_lockstep::text::sanitize;
use phalanx_viewer::LiveSession;

use super::watch;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::joining::{JoinArgs, SeatArgs};
use crate::options::{self, MatchArgs};
use crate::page::LiveArgs;
use crate::seat_token::SeatTokenFile;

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

    /// Go on with an offline match from its unfinished replay, or from a save
    #[arg(long, value_name = "FILE", help_heading = "Without a URL")]
    #[arg(conflicts_with_all = ["url", "name", "bots", "seed", "map", "rules", "max_ticks", "tick_rate"])]
    resume: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Without a URL")]
    game: MatchArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let Some(url) = &args.url else { return against_bots(game, &args, context) };
    let mut config = args.join.config(url)?;
    let mut seat_token = args.seat.apply(&mut config)?;
    seat_token.keep_in(&args.live.out, &mut config);
    config.name = args.name.unwrap_or_default();
    watch::join_in_browser(game, config, &seat_token, &args.live, context)
}

fn against_bots<G: Game>(game: G, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    if args.seat.is_given() {
        return Err(Failure::could_not_run("--seat, --team and --token-file need a join URL"));
    }
    let game = Arc::new(game);
    let offline = match &args.resume {
        Some(path) => Offline::resume(Arc::clone(&game), path, Pace::REAL_TIME)?,
        None => new_match(&game, args)?,
    };
    args.live.serve(game, "offline", &SeatTokenFile::default(), context.output, || {
        Ok(LiveSession::Offline(Box::new(offline)))
    })
}

fn new_match<G: Game>(game: &Arc<G>, args: &Args) -> Result<Offline<G>, Failure> {
    if args.bots.len() >= MAX_PLAYERS {
        return Err(Failure::could_not_run(format!("a match has room for {} bots beside you", MAX_PLAYERS - 1)));
    }
    let name = args.name.as_deref().map(|name| sanitize(name, MAX_NAME_CHARS)).unwrap_or_default();
    let mut seats = vec![Participant::Local(if name.is_empty() { "player 0".to_owned() } else { name })];
    for seat in 0..args.bots.len().max(1) {
        seats.push(Participant::Bot(options::strategy(&**game, args.bots.get(seat).map(String::as_str))?.to_owned()));
    }
    let seed = args.seed.map_or_else(getrandom::u64, Ok).map_err(Failure::could_not_run)?;
    let setup = game.setup(&args.game.options(seats.len() as u8, seed))?;
    Ok(Offline::new(Arc::clone(game), setup, seats, Pace::REAL_TIME)?)
}
