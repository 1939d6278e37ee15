//! `phalanx serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use phalanx_host::{
    DesyncReport, Host, HostConfig, HostedMatch, Limits, Lobby, MatchConfig, MatchEvent, MatchId, MatchSummary, Pace,
    Takeover,
};
use phalanx_lockstep::{Conclusion, Game, Tick};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tracing::{error, warn};

use super::Context;
use crate::failure::Failure;
use crate::lobby::{LobbyArgs, TokenFiles};
use crate::options::{self, MatchArgs};
use crate::output::Output;

const RETRY: Duration = Duration::from_secs(2);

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

    /// Start each match from a moment of this replay or save, with its map, rules, seed, seats and teams
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["map", "rules", "max_ticks", "tick_rate", "players", "seed", "teams"])]
    from: Option<PathBuf>,

    /// The tick of that moment [default: the last one before the match is decided]
    #[arg(long, value_name = "TICK", requires = "from")]
    at: Option<u32>,

    /// Run the clock at this multiple of real time
    #[arg(long, value_name = "N", default_value = "1")]
    speed: NonZeroU16,

    /// Exit after one match: the data folder's unfinished one, if it has one
    #[arg(long)]
    once: bool,

    /// The match's name, in its URL and its replay's file name [default: random]
    #[arg(long = "match", value_name = "NAME", requires = "once")]
    name: Option<MatchId>,

    /// How many matches to keep open at a time
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "once")]
    matches: NonZeroU16,

    /// The most connections in all
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: usize,

    /// The most connections from one address
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections_per_address)]
    max_per_address: usize,

    #[command(flatten)]
    lobby: LobbyArgs,
}

impl Args {
    /// Whether a host with these options could have opened the lobby. A new map or password must not go unheeded.
    fn would_open(&self, game: &impl Game, takeover: Option<&Takeover>, lobby: &Lobby) -> bool {
        let seed = lobby.setup.seed;
        let Ok(mut config) = self.config(game, takeover, seed) else { return false };
        config.id = self.name.clone();
        let is_in_sequence = |first| seed == first || (seed > first && !self.once);
        self.seed.is_none_or(is_in_sequence) && !self.lobby.reserves_seats() && lobby.fits(&config)
    }

    /// A match without its name and its tokens. The seed is only used if it takes nothing over.
    fn config(&self, game: &impl Game, takeover: Option<&Takeover>, seed: u64) -> Result<MatchConfig, Failure> {
        self.lobby.apply(match takeover {
            Some(takeover) => MatchConfig::taking_over(takeover.clone()),
            None => MatchConfig::new(game.setup(&self.game.options(self.players, seed))?),
        })
    }
}

fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => port.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()),
        None => text.parse().ok(),
    };
    address.ok_or("give an IP address and a port: 127.0.0.1:7777 for this machine only, or 0.0.0.0:7777 for others too")
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    options::block_on(serve(Arc::new(game), Arc::new(args), context.output))
}

async fn serve<G: Game>(game: Arc<G>, args: Arc<Args>, output: Output) -> Result<(), Failure> {
    let mut seed = args.seed.map_or_else(|| getrandom::u32().map(u64::from), Ok).map_err(Failure::could_not_run)?;
    if let Some(strategy) = args.lobby.bot_strategy() {
        options::strategy(&*game, Some(strategy))?;
    }
    // First, so that a wrong map, replay or setting leaves no data folder behind.
    let takeover =
        args.from.as_deref().map(|path| Takeover::from_replay(&*game, path, args.at.map(Tick))).transpose()?;
    let first = args.config(&*game, takeover.as_ref(), seed)?;
    first.check(&*game)?;
    let mut config = HostConfig::new(args.listen, &args.data);
    config.pace = Pace::Clock(args.speed);
    (config.limits.connections, config.limits.connections_per_address) = (args.max_connections, args.max_per_address);
    let keep = |lobby: &Lobby| {
        let keeps = lobby.has_reserved_seats() || args.would_open(&*game, takeover.as_ref(), lobby);
        if !keeps {
            warn!("giving up match {}, which had not started, and was opened with other options", lobby.id);
        }
        keeps
    };
    let (host, resumed) = Host::start_choosing(Arc::clone(&game), config, keep).await?;

    let (ended, mut has_ended) = mpsc::unbounded_channel();
    let mut matches = JoinSet::new();
    for hosted in resumed.into_iter().filter(|hosted| !hosted.was_over()) {
        warn!("resuming the unfinished match {}, with the map and the settings that it had", hosted.url().match_id);
        matches.spawn_local(follow(hosted, Vec::new(), output, Slot(ended.clone())));
    }
    let (mut open, mut first) = (matches.len(), Some(first));
    while !args.once || matches.is_empty() {
        // The next match opens while the last still waits for its clients.
        while open >= usize::from(args.matches.get()) {
            has_ended.recv().await;
            open -= 1;
        }
        match open_next(&host, &game, &args, takeover.as_ref(), seed, first.take()).await {
            Ok((hosted, tokens)) => _ = matches.spawn_local(follow(hosted, tokens, output, Slot(ended.clone()))),
            // A full disk or a missing map is no reason to drop the matches that are being played.
            Err(failure) if open > 0 => {
                error!("the next match can't be opened, and is tried again in {} s: {failure}", RETRY.as_secs());
                tokio::time::sleep(RETRY).await;
                continue;
            }
            Err(failure) => return Err(failure),
        }
        open += 1;
        if args.once {
            break;
        }
        while let Some(followed) = matches.try_join_next() {
            match followed? {
                Err(Failure::Wrong(message)) => error!("{message}"),
                Err(failure) if open > 1 => error!("{failure}"),
                result => result?,
            }
        }
        seed = seed.wrapping_add(1);
    }
    let results = matches.join_all().await;
    host.shut_down().await;
    results.into_iter().collect()
}

/// Opens a match with a configuration that is ready, or else with a new one. Also gives the files of its tokens.
async fn open_next<G: Game>(
    host: &Host<G>,
    game: &Arc<G>,
    args: &Arc<Args>,
    takeover: Option<&Takeover>,
    seed: u64,
    ready: Option<MatchConfig>,
) -> Result<(HostedMatch, TokenFiles), Failure> {
    let mut config = match ready {
        Some(config) => config,
        None => {
            let (game, args, takeover) = (Arc::clone(game), Arc::clone(args), takeover.cloned());
            spawn_blocking(move || args.config(&*game, takeover.as_ref(), seed)).await??
        }
    };
    let id = args.name.clone().map_or_else(|| host.unused_id(), Ok)?;
    let tokens = args.lobby.reserve(&mut config, &args.data.join("tokens").join(id.to_string()))?;
    config.id = Some(id);
    Ok((host.open(config).await?, tokens))
}

/// A match's place among those that are kept open. Dropping it makes room for the next.
struct Slot(mpsc::UnboundedSender<()>);

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// Prints what happens in a match until it is closed.
async fn follow(mut hosted: HostedMatch, tokens: TokenFiles, output: Output, slot: Slot) -> Result<(), Failure> {
    let (url, id, mut slot) = (hosted.url().to_string(), hosted.url().match_id.to_string(), Some(slot));
    let print = |(mut fields, text): (Value, String)| {
        fields["match"] = json!(id);
        output.announce(&fields, format_args!("match {id}: {text}"))
    };
    print((json!({"event": "listening", "url": url}), format!("join at {url}")))?;
    for (player, file) in tokens.iter().map(|(player, path)| (player, path.display().to_string())) {
        let text = format!("seat {player} is reserved for the token in {file}");
        print((json!({"event": "seat_reserved", "player": player, "token_file": file}), text))?;
    }
    // The output may be a file on the disk that has just filled up, which the match has to outlast.
    let mut warned = false;
    let mut announce = |line| {
        if let Err(Failure::CouldNotRun(message)) = print(line)
            && !std::mem::replace(&mut warned, true)
        {
            warn!("match {id} goes on, and some of its events may be missing: {message}");
        }
    };
    let mut result = Err(Failure::wrong(format!("match {id} stopped without an end")));
    while let Some(event) = hosted.next_event().await {
        match event {
            MatchEvent::Started => announce((json!({"event": "match_started"}), "started".to_owned())),
            MatchEvent::Note(note) => announce((json!(note), note.to_string())),
            MatchEvent::NotesMissed(count) => {
                let text = format!("{count} notes are left out here, because the output was not being read");
                announce((json!({"event": "notes_missed", "count": count}), text));
            }
            MatchEvent::DesyncReport(report) => announce(describe_desync(&report)),
            MatchEvent::Ended(summary) => {
                announce(describe_end(&summary));
                result = match summary.end.conclusion {
                    Conclusion::Decided(_) => Ok(()),
                    Conclusion::Aborted(reason) => Err(Failure::wrong(format!("match {id} was aborted: {reason}"))),
                };
                slot.take();
            }
            MatchEvent::Failed(error) => result = Err(error.into()),
            _ => {}
        }
    }
    result
}

fn describe_desync(DesyncReport { player, tick, finding, file }: &DesyncReport) -> (Value, String) {
    let mut fields = json!({"event": "desync_report", "player": player, "tick": tick, "finding": finding});
    let whereabouts = match file {
        Ok(path) => {
            fields["report"] = json!(path.display().to_string());
            format!("the report is {}", path.display())
        }
        Err(error) => error.to_string(),
    };
    (fields, format!("player {player} at tick {tick}: {finding}; {whereabouts}"))
}

fn describe_end(MatchSummary { end, replay, commands }: &MatchSummary) -> (Value, String) {
    let replay = replay.display().to_string();
    let text = format!("{} at tick {}, hash {}; the replay is {replay}", end.conclusion, end.ticks, end.hash);
    let mut fields = json!({"event": "match_ended", "replay": replay, "commands": commands});
    super::add_fields(&mut fields, end);
    (fields, text)
}
