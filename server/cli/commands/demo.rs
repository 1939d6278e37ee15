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
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::known_hosts::{self, KnownHostSource};
use crate::options::{self, MatchArgs};
use crate::output::{Output, add_fields};
use crate::runtime::block_on;
use crate::scratch;

/// Game time between two progress lines.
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

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let game = Arc::new(game);
    let output = context.output;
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
    output.print_text(format_args!("A match of {name} on {map_name}, with {} bots and seed {seed}.", args.players))?;

    let (host, mut bots) = thread::scope(|scope| {
        let mut bots = Vec::new();
        let start_players = |url: &JoinUrl| {
            if args.data.is_some() {
                known_hosts::remember(&url.host_url(), KnownHostSource::Ran);
            }
            bots.extend((0..args.players).map(|number| spawn_bot(scope, &game, url, number, output)));
        };
        let host = block_on(host_match(&game, setup, &data, args.speed, output, start_players))?;
        let joined =
            bots.into_iter().map(|bot| bot.join().unwrap_or_else(|_| Err(Failure::check_failed("a bot panicked"))));
        Ok::<_, Failure>((host, joined.collect::<Result<Vec<Summary>, Failure>>()?))
    })?;

    bots.sort_by_key(|bot| bot.player);
    let end = &host.end;
    output.print_text(format_args!("The match ended at tick {}: {end}.", end.ticks))?;
    output.print_text(format_args!("  the host    has hash {}, and applied {} commands", end.hash, host.commands))?;
    for (player, Summary { hash, commands, .. }) in bots.iter().enumerate() {
        output.print_text(format_args!("  player {player:<4} has hash {hash}, and gave {commands} of them"))?;
    }
    if bots.iter().any(|bot| bot.desyncs > 0 || bot.hash != end.hash) {
        return Err(Failure::check_failed("a bot's simulation desynced from the host's"));
    }
    let bytes = host.replay.metadata()?.len();
    output
        .print_text(format_args!("Simulating the replay again ({bytes} bytes, with the map and the rules in it)."))?;
    let rejected = |error| Failure::check_failed(format!("{}: {error}", host.replay.display()));
    let verified = verify::verify_file(&*game, &host.replay, NonZeroUsize::MIN).map_err(rejected)?.end;
    if verified != *end {
        return Err(Failure::check_failed("the replay ends otherwise than the match did"));
    }
    let mut fields = json!({"event": "verified", "file": host.replay.display().to_string()});
    add_fields(&mut fields, end);
    output
        .emit(&fields, format_args!("  the replay  has hash {}, and matches at every tick: verified", verified.hash))?;
    match args.data {
        Some(_) => output.print_text(format_args!("The replay is {}.", host.replay.display())),
        None => output.print_text("Next: run `phalanx serve`, and `phalanx bot URL` in two other terminals."),
    }
}

/// Hosts the match to its end. `start_players` is called with the join URL once the match is open.
async fn host_match<G: Game>(
    game: &Arc<G>,
    setup: MatchSetup,
    data: &Path,
    speed: NonZeroU16,
    output: Output,
    start_players: impl FnOnce(&JoinUrl),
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
    output.print_text(format_args!("The host listens at {}", hosted.url()))?;
    start_players(hosted.url());

    let mut summary = Err(Failure::check_failed("the match stopped without an end"));
    while let Some(event) = hosted.next_event().await {
        // The bots' threads are waited for, so the match has to reach its end even if nobody reads.
        let _ = match event {
            MatchEvent::Note(Note { player: Some(player), kind: NoteKind::Joined { name }, .. }) => output.print_text(
                format_args!("  player {player} ({name}) joined over QUIC, and gets the map and the rules"),
            ),
            MatchEvent::Started => output.print_text(format_args!("The match runs at {speed} times real time.")),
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

/// Starts a bot on a thread of its own, as if it were another process. Bot 0 prints the match's progress.
fn spawn_bot<'scope, G: Game>(
    scope: &'scope Scope<'scope, '_>,
    game: &'scope Arc<G>,
    url: &JoinUrl,
    number: u8,
    output: Output,
) -> ScopedJoinHandle<'scope, Result<Summary, Failure>> {
    let strategy = game.strategies()[usize::from(number) % game.strategies().len()];
    let mut config = ClientConfig::new(url.clone());
    config.name = strategy.to_owned();
    config.jitter_buffer = false;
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
                let seconds = tick.0 / tick_rate.get();
                let units = sim.dump().units.len();
                let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
                let _ = output.print_text(format_args!(
                    "  {clock}  tick {:>5}  hash {}  {units} units",
                    tick.0,
                    sim.hash()
                ));
            }
        };
        block_on(async { Ok(play(client, make_bot, report).await?) })
    })
}
