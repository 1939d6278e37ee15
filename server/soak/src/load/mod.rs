//! A load generator. Its clients give the commands of recorded matches over real QUIC, and simulate nothing, so one
//! core can keep a much larger host busy.

mod blind;
mod lateness;
mod script;

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::{Client, ClientConfig, Event, Request, SeatRequest};
use phalanx_lockstep::{EndStatus, MatchSetup, NoteKind, PlayerId, Tick};
use tokio::runtime::Handle;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

pub use self::lateness::Lateness;
use self::lateness::Stopwatch;
pub use self::script::Script;

/// A client gives up if nothing happens for this long, as in a lobby that never fills.
const PATIENCE: Duration = Duration::from_secs(60);

/// What to play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Load {
    /// The matches take these in turn.
    pub scripts: Vec<Arc<Script>>,
    /// How many matches in all.
    pub matches: u32,
    /// How many of them at a time.
    pub at_once: u32,
    /// The first of those start evenly over this time.
    pub ramp: Duration,
}

impl Load {
    /// One match for each script, all at once.
    pub fn new(scripts: Vec<Arc<Script>>) -> Self {
        let matches = scripts.len() as u32;
        Self { scripts, matches, at_once: matches, ramp: Duration::ZERO }
    }
}

/// What came of one match, or of all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadReport {
    /// The matches that were played to their end.
    pub played: u32,
    /// Those of them whose map, rules or seed were not their script's.
    pub mismatched: u32,
    /// The matches that could not be opened, or did not end well.
    pub failed: u32,
    /// The commands that were sent.
    pub commands: u64,
    /// How often a connection had to be made again.
    pub reconnects: u32,
    /// Of every turn at every client.
    pub lateness: Lateness,
}

impl LoadReport {
    fn merge(&mut self, other: Self) {
        self.played += other.played;
        self.mismatched += other.mismatched;
        self.failed += other.failed;
        self.commands += other.commands;
        self.reconnects += other.reconnects;
        self.lateness.merge(other.lateness);
    }
}

/// Plays the matches on the current runtime.
///
/// `open` has the host open a match for a script, and says how to join it. It may block. `failed` is told the number of
/// each match that fails, and why.
pub async fn load(
    load: &Load,
    open: impl Fn(&Script) -> Result<ClientConfig, String> + Send + Sync + 'static,
    mut failed: impl FnMut(u32, &str),
) -> LoadReport {
    let (open, mut running, mut total) = (Arc::new(open), JoinSet::new(), LoadReport::default());
    let mut waiting = (0..load.matches).zip(load.scripts.iter().cycle());
    loop {
        while running.len() < load.at_once as usize
            && let Some((number, script)) = waiting.next()
        {
            let wait = if number < load.at_once { load.ramp * number / load.at_once } else { Duration::ZERO };
            let (open, script) = (Arc::clone(&open), Arc::clone(script));
            running.spawn(async move {
                tokio::time::sleep(wait).await;
                (number, play_match(script, move |script| open(script)).await)
            });
        }
        match running.join_next().await.map(|joined| joined.expect("a load's task does not panic")) {
            None => return total,
            Some((_, Ok(report))) => total.merge(report),
            Some((number, Err(reason))) => {
                total.failed += 1;
                failed(number, &reason);
            }
        }
    }
}

async fn play_match(
    script: Arc<Script>,
    open: impl FnOnce(&Script) -> Result<ClientConfig, String> + Send + 'static,
) -> Result<LoadReport, String> {
    let wanted = Arc::clone(&script);
    let config = spawn_blocking(move || open(&wanted)).await.map_err(|error| error.to_string())??;
    let mut seats = JoinSet::new();
    for player in (0..script.setup().players() as u8).map(PlayerId) {
        let mut config = config.clone();
        (config.place, config.name, config.jitter_buffer) =
            (SeatRequest::Seat(player), format!("load {player}"), false);
        seats.spawn(play_seat(Arc::clone(&script), player, config));
    }
    let mut report = LoadReport::default();
    while let Some(seat) = seats.join_next().await {
        report.merge(seat.map_err(|error| error.to_string())??);
    }
    Ok(LoadReport { played: 1, mismatched: report.mismatched.min(1), ..report })
}

async fn play_seat(script: Arc<Script>, player: PlayerId, config: ClientConfig) -> Result<LoadReport, String> {
    let client = Client::connect_on(&Handle::current(), Arc::clone(&script.game), config);
    let mut client = client.map_err(|error| error.to_string())?;
    let (mut report, mut watch) = (LoadReport::default(), Stopwatch::default());
    loop {
        let event = timeout(PATIENCE, client.next_event()).await;
        let event = event.map_err(|_| format!("nothing happened for {} s", PATIENCE.as_secs()))?;
        let tick = match event.map_err(|error| error.to_string())? {
            Event::Started(_) => Tick(0),
            Event::Stepped(tick) => {
                watch.arrived(Instant::now(), client.turn_period());
                tick
            }
            Event::Note(note) if restarts_the_clock(&note.kind) => {
                watch.close_stretch(client.turn_period());
                continue;
            }
            Event::Ended(summary) => {
                if let EndStatus::Aborted(reason) = summary.end.conclusion {
                    return Err(format!("it was aborted: {reason}"));
                }
                report.mismatched = client.setup().is_some_and(|setup| !is_alike(setup, script.setup())).into();
                let lateness = watch.finish(client.turn_period());
                return Ok(LoadReport { reconnects: summary.reconnects, lateness, ..report });
            }
            _ => continue,
        };
        // Either fails only if the match has just ended, or the host is too far behind to take more.
        for command in script.commands(player, tick) {
            report.commands += u64::from(client.submit(command.clone()).is_ok());
        }
        if tick == script.ticks() {
            let _ = client.request(Request::Surrender);
        }
    }
}

fn restarts_the_clock(kind: &NoteKind) -> bool {
    matches!(
        kind,
        NoteKind::Unpaused { .. }
            | NoteKind::AdminUnpaused
            | NoteKind::HostResumed
            | NoteKind::Resumed
            | NoteKind::OutageEnded { .. }
    )
}

/// Whether the same commands mean the same in both.
fn is_alike(a: &MatchSetup, b: &MatchSetup) -> bool {
    (a.seed, a.tick_rate, &a.teams, &a.map, &a.rules) == (b.seed, b.tick_rate, &b.teams, &b.map, &b.rules)
}
