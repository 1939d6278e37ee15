//! `phalanx demo`.

use std::net::Ipv4Addr;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};

use phalanx_client::{Client, ClientConfig, Event, JoinUrl, Summary, play};
use phalanx_host::{Host, HostConfig, HostPace, MatchConfig, MatchEvent, MatchSummary};
use phalanx_lockstep::{Game, MatchSetup, Note, NoteKind, Simulation};
use serde_json::json;

use super::verify;
use crate::context::Context;
use crate::failure::Failure;
use crate::known_hosts::{self, KnownHostSource};
use crate::options::{self, MatchArgs};
use crate::output::{Output, add_fields};
use crate::runtime::block_on;
use crate::scratch;

/// How much of the game lies between two reports.
const REPORT_INTERVAL_S: u32 = 30;

/// Host a match on loopback, play it with bots over QUIC, and verify its replay
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The number of bots
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = options::players())]
    players: u8,

    /// The match's seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Run the clock at this multiple of real time
    #[arg(long, value_name = "N", default_value = "30")]
    speed: NonZeroU16,

    /// Keep the host's key and the replay in this folder [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    #[command(flatten)]
    game: MatchArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (game, output) = (Arc::new(game), context.output);
    options::strategy(&*game, None)?;
    let setup = game.setup(&args.game.options(args.players, args.seed))?;
    let scratch;
    let data = match &args.data {
        Some(data) => data.clone(),
        None => {
            scratch = scratch::folder(|| ())?;
            // Not the folder itself, which a running host would create again while it is being removed.
            scratch.path().join("data")
        }
    };
    let MatchSetup { game: name, map_name, seed, .. } = &setup;
    output.say(format_args!("A match of {name} on {map_name}, with {} bots and seed {seed}.", args.players))?;

    let (host, mut bots) = thread::scope(|scope| {
        let mut bots = Vec::new();
        let seat = |url: &JoinUrl| {
            if args.data.is_some() {
                known_hosts::remember(url, KnownHostSource::Ran);
            }
            bots.extend((0..args.players).map(|number| spawn_bot(scope, &game, url, number, output)));
        };
        let host = block_on(host_match(&game, setup, &data, args.speed, output, seat))?;
        let joined = bots.into_iter().map(|bot| bot.join().unwrap_or_else(|_| Err(Failure::wrong("a bot panicked"))));
        Ok::<_, Failure>((host, joined.collect::<Result<Vec<Summary>, Failure>>()?))
    })?;

    bots.sort_by_key(|bot| bot.player);
    let end = &host.end;
    output.say(format_args!("The match ended at tick {}: {end}.", end.ticks))?;
    output.say(format_args!("  the host    has hash {}, and applied {} commands", end.hash, host.commands))?;
    for (player, Summary { hash, commands, .. }) in bots.iter().enumerate() {
        output.say(format_args!("  player {player:<4} has hash {hash}, and gave {commands} of them"))?;
    }
    if bots.iter().any(|bot| bot.desyncs > 0 || bot.hash != end.hash) {
        return Err(Failure::wrong("a bot's simulation desynced from the host's"));
    }
    let bytes = host.replay.metadata()?.len();
    output.say(format_args!("Simulating the replay again ({bytes} bytes, with the map and the rules in it)."))?;
    let rejected = |error| Failure::wrong(format!("{}: {error}", host.replay.display()));
    let verified = verify::verify_file(&*game, &host.replay, NonZeroUsize::MIN).map_err(rejected)?.end;
    if verified != *end {
        return Err(Failure::wrong("the replay ends otherwise than the match did"));
    }
    let mut fields = json!({"event": "verified", "file": host.replay.display().to_string()});
    add_fields(&mut fields, end);
    output
        .emit(&fields, format_args!("  the replay  has hash {}, and matches at every tick: verified", verified.hash))?;
    match args.data {
        Some(_) => output.say(format_args!("The replay is {}.", host.replay.display())),
        None => output.say("Next: run `phalanx serve`, and `phalanx bot URL` in two other terminals."),
    }
}

/// Hosts the match to its end. `seat` is to bring the players.
async fn host_match<G: Game>(
    game: &Arc<G>,
    setup: MatchSetup,
    data: &Path,
    speed: NonZeroU16,
    output: Output,
    seat: impl FnOnce(&JoinUrl),
) -> Result<MatchSummary, Failure> {
    let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
    config.pace = HostPace::Clock(speed);
    if data.join("running").read_dir().is_ok_and(|mut unfinished| unfinished.next().is_some()) {
        return Err(Failure::could_not_run(format!(
            "{} holds an unfinished match: use another folder",
            data.display()
        )));
    }
    let (host, _) = Host::start(Arc::clone(game), config).await?;
    let mut hosted = host.open(MatchConfig::new(setup)).await?;
    output.say(format_args!("The host listens at {}", hosted.url()))?;
    seat(hosted.url());

    let mut summary = Err(Failure::wrong("the match stopped without an end"));
    while let Some(event) = hosted.next_event().await {
        // The bots' threads are waited for, so the match has to reach its end even if nobody reads.
        let _ = match event {
            MatchEvent::Note(Note { player: Some(player), kind: NoteKind::Joined { name }, .. }) => {
                output.say(format_args!("  player {player} ({name}) joined over QUIC, and gets the map and the rules"))
            }
            MatchEvent::Started => output.say(format_args!("The match runs at {speed} times real time.")),
            MatchEvent::Ended(ended) => {
                summary = Ok(ended);
                continue;
            }
            MatchEvent::Failed(error) => {
                summary = Err(error.into());
                continue;
            }
            _ => continue,
        };
    }
    host.shut_down().await;
    summary
}

/// A bot on a thread of its own, as if it were another process. The first one reports on the match.
fn spawn_bot<'scope, G: Game>(
    scope: &'scope Scope<'scope, '_>,
    game: &'scope Arc<G>,
    url: &JoinUrl,
    number: u8,
    output: Output,
) -> ScopedJoinHandle<'scope, Result<Summary, Failure>> {
    let strategy = game.strategies()[usize::from(number) % game.strategies().len()];
    let mut config = ClientConfig::new(url.clone());
    (config.name, config.jitter_buffer) = (strategy.to_owned(), false);
    scope.spawn(move || {
        let client = Client::connect(Arc::clone(game), config)?;
        let tick_rate = std::cell::Cell::new(1);
        let make_bot = |setup: &MatchSetup, player| {
            tick_rate.set(u32::from(setup.tick_rate));
            game.bot(strategy, player, setup.bot_seed(player))
        };
        let report = |event: &Event, sim: &G::Sim| {
            if let (0, Event::Stepped(tick)) = (number, event)
                && tick.0.is_multiple_of(REPORT_INTERVAL_S * tick_rate.get())
            {
                let (seconds, units) = (tick.0 / tick_rate.get(), sim.dump().units.len());
                let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
                let _ = output.say(format_args!("  {clock}  tick {:>5}  hash {}  {units} units", tick.0, sim.hash()));
            }
        };
        block_on(async { Ok(play(client, make_bot, report).await?) })
    })
}
