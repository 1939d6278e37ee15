//! `phalanx play`.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use phalanx_client::{HostUrl, JoinUrl, Offline, Pace};
use phalanx_lockstep::Game;
use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
use phalanx_maps::Map;
use phalanx_viewer::{ClubLogin, LiveMatch, MatchChoice, OfflineConfig, REPLAY_NAME};

use super::watch;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::joining::{JoinArgs, SeatArgs};
use crate::options::{self, MatchArgs};
use crate::page::LiveArgs;
use crate::seat_token::SeatTokenFile;

/// Play in a browser: in a host's match or club, or without a URL against bots or on a host nearby
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The URL that `serve` printed: a match's, phalanx://HOST:PORT/MATCH#FINGERPRINT, or the host's, without /MATCH
    #[arg(conflicts_with_all = ["bots", "seed", "map", "rules", "max_ticks", "tick_rate"])]
    url: Option<String>,

    /// Your name [default: the one that you used last on the host, or else one made from your seat's number]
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

    /// Don't look for hosts on the local network
    #[arg(long, env = "PHALANX_NO_MDNS", value_parser = clap::builder::FalseyValueParser::new(), help_heading = "Without a URL")]
    no_mdns: bool,

    #[command(flatten, next_help_heading = "Without a URL")]
    game: MatchArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let Some(url) = &args.url else { return against_bots(game, &args, context) };
    if let (Ok(host_url), Err(_)) = (url.parse::<HostUrl>(), url.parse::<JoinUrl>()) {
        let login = club_login(&args)?;
        return args.live.serve(Arc::new(game), REPLAY_NAME, SeatTokenFile::default(), context.output, || {
            Ok(LiveMatch::Club(host_url, login))
        });
    }
    let mut config = args.join.config(url)?;
    config.identity = args.join.identity.or_own()?;
    let mut seat_token = args.seat.apply(&mut config)?;
    seat_token.keep_in(&args.live.out, &mut config);
    config.name = args.name.unwrap_or_default();
    watch::join_in_browser(game, config, seat_token, &args.live, context)
}

fn club_login(args: &Args) -> Result<ClubLogin, Failure> {
    if args.seat.is_given() {
        return Err(Failure::could_not_run("--seat, --team and --token-file need a join URL"));
    }
    let identity = args.join.identity.clone();
    Ok(ClubLogin {
        identity: Rc::new(move || identity.or_own().map_err(|failure| failure.to_string())),
        name: args.name.clone().unwrap_or_default(),
        password: args.join.password.read()?,
        connect_timeout: args.join.connect_timeout(),
    })
}

fn against_bots<G: Game>(game: G, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let login = club_login(args)?;
    let game = Arc::new(game);
    let config = offline_config(&*game, args)?;
    let offline = match &args.resume {
        Some(path) => Offline::resume(Arc::clone(&game), path, Pace::REAL_TIME)?,
        None => config.create(&game).map_err(Failure::could_not_run)?,
    };
    args.live.serve(game, REPLAY_NAME, SeatTokenFile::default(), context.output, || {
        Ok(LiveMatch::Offline(Box::new(offline), Box::new(config), login))
    })
}

fn offline_config(game: &impl Game, args: &Args) -> Result<OfflineConfig, Failure> {
    let mut bots = Vec::new();
    for name in &args.bots {
        bots.push(options::strategy(game, Some(name))?.to_owned());
    }
    // A saved match may be of a game that has no bots.
    if bots.is_empty() && (args.resume.is_none() || !game.strategies().is_empty()) {
        bots.push(options::strategy(game, None)?.to_owned());
    }
    let options = args.game.options(0, 0);
    let own_map = options.map.clone().filter(|map| Map::built_in_names().all(|name| name != map));
    let name = args.name.as_deref().map(|name| sanitize(name, MAX_NAME_CHARS)).filter(|name| !name.is_empty());
    Ok(OfflineConfig {
        name: name.unwrap_or_else(|| "player 0".to_owned()),
        seed: args.seed,
        maps: own_map.into_iter().chain(Map::built_in_names().map(str::to_owned)).collect(),
        choice: MatchChoice {
            map: options.map.clone(),
            teams: (0..=u8::MAX).take(bots.len() + 1).collect(),
            bots,
            options: Vec::new(),
        },
        searches_lan: !args.no_mdns,
        options,
        folder: Rc::new(args.live.out.clone()),
    })
}
