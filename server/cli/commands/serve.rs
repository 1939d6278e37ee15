//! `phalanx serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use phalanx_host::{Host, HostConfig, HostedMatch, MatchConfig, MatchEvent, MatchId, MatchSummary, Pace, SeatEvent};
use phalanx_lockstep::{Conclusion, Game, PlayerId};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::task::{JoinSet, spawn_blocking};
use tracing::{error, warn};

use super::Context;
use crate::failure::Failure;
use crate::options::{self, MatchArgs};
use crate::output::Output;

/// Host matches: print a join URL, start when the seats are taken, and record the replay
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The UDP address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = listen_address)]
    listen: SocketAddr,

    /// The folder for the host's key and the replays
    #[arg(long, value_name = "DIR", default_value = "phalanx-data")]
    data: PathBuf,

    #[command(flatten)]
    game: MatchArgs,

    /// The number of seats
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = options::players())]
    players: u8,

    /// The first match's seed; each further match has the next [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Run the clock at this multiple of real time
    #[arg(long, value_name = "N", default_value = "1")]
    speed: NonZeroU16,

    /// Exit after one match: the data folder's unfinished one, if it has one
    #[arg(long)]
    once: bool,

    /// The match's name, in its URL and its replay's file name [default: random]
    #[arg(long = "match", value_name = "NAME", requires = "once")]
    name: Option<MatchId>,
}

fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => port.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()),
        None => text.parse().ok(),
    };
    address.ok_or("give an IP address and a port: 127.0.0.1:7777 for this machine only, or 0.0.0.0:7777 for others too")
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    options::block_on(serve(Arc::new(game), args, context.output))
}

async fn serve<G: Game>(game: Arc<G>, args: Args, output: Output) -> Result<(), Failure> {
    let mut seed = args.seed.map_or_else(|| getrandom::u32().map(u64::from), Ok).map_err(Failure::could_not_run)?;
    // First, so that a wrong map leaves no data folder behind.
    let mut setup = game.setup(&args.game.options(args.players, seed))?;
    let mut config = HostConfig::new(args.listen, &args.data);
    config.pace = Pace::Clock(args.speed);
    let (host, resumed) = Host::start(Arc::clone(&game), config).await?;

    let mut matches = JoinSet::new();
    for hosted in resumed {
        warn!("resuming the unfinished match {}, with the map and the settings that it had", hosted.url().match_id);
        matches.spawn_local(follow(hosted, output, None));
    }
    while !args.once || matches.is_empty() {
        let mut config = MatchConfig::new(setup.clone());
        config.id = args.name.clone();
        let (ended, has_ended) = oneshot::channel();
        matches.spawn_local(follow(host.open(config).await?, output, Some(ended)));
        if args.once {
            break;
        }
        // The next match opens while this one still waits for its last clients.
        let _ = has_ended.await;
        while let Some(followed) = matches.try_join_next() {
            match followed? {
                Err(Failure::Wrong(message)) => error!("{message}"),
                result => result?,
            }
        }
        seed = seed.wrapping_add(1);
        let (game, options) = (Arc::clone(&game), args.game.options(args.players, seed));
        setup = spawn_blocking(move || game.setup(&options)).await??;
    }
    let results = matches.join_all().await;
    host.shut_down().await;
    results.into_iter().collect()
}

/// Prints what happens in a match until it is closed.
async fn follow(
    mut hosted: HostedMatch,
    output: Output,
    mut ended: Option<oneshot::Sender<()>>,
) -> Result<(), Failure> {
    let (url, id) = (hosted.url().to_string(), hosted.url().match_id.to_string());
    let announce = |(mut fields, text): (Value, String)| {
        fields["match"] = json!(id);
        output.announce(&fields, format_args!("match {id}: {text}"))
    };
    announce((json!({"event": "listening", "url": url}), format!("join at {url}")))?;
    let mut result = Err(Failure::wrong(format!("match {id} stopped without an end")));
    while let Some(event) = hosted.next_event().await {
        match event {
            MatchEvent::Started => announce((json!({"event": "match_started"}), "started".to_owned()))?,
            MatchEvent::Seat(player, event) => describe_seat(player, &event).map_or(Ok(()), announce)?,
            MatchEvent::Ended(summary) => {
                announce(describe_end(&summary))?;
                result = match summary.end.conclusion {
                    Conclusion::Decided(_) => Ok(()),
                    Conclusion::Aborted(reason) => Err(Failure::wrong(format!("match {id} was aborted: {reason}"))),
                };
                ended.take();
            }
            MatchEvent::Failed(error) => result = Err(error.into()),
            _ => {}
        }
    }
    result
}

fn describe_seat(player: PlayerId, event: &SeatEvent) -> Option<(Value, String)> {
    let (mut fields, text) = match event {
        SeatEvent::Joined(name) => (json!({"event": "player_joined", "name": name}), format!("joined as {name:?}")),
        SeatEvent::Left => (json!({"event": "player_left"}), "lost the connection".to_owned()),
        SeatEvent::Rejoined => (json!({"event": "player_rejoined"}), "is back".to_owned()),
        SeatEvent::Desynced(tick) => (json!({"event": "desync", "tick": tick}), format!("desynced at tick {tick}")),
        _ => return None,
    };
    fields["player"] = json!(player);
    Some((fields, format!("player {player} {text}")))
}

fn describe_end(MatchSummary { end, replay, commands }: &MatchSummary) -> (Value, String) {
    let replay = replay.display().to_string();
    let text = format!("{} at tick {}, hash {}; the replay is {replay}", end.conclusion, end.ticks, end.hash);
    let mut fields = json!({"event": "match_ended", "replay": replay, "commands": commands});
    super::add_fields(&mut fields, end);
    (fields, text)
}
