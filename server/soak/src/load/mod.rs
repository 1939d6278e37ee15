//! A load generator. Its clients give the commands of recorded matches over real QUIC, and simulate nothing, so one
//! core can keep a much larger host busy.

mod lateness;
mod script;
mod stub_game;

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::{Client, ClientConfig, Event, Request, SeatRequest};
use phalanx_lockstep::{EndStatus, MatchSetup, NoteKind, PlayerId, Tick};
use tokio::runtime::Handle;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

pub use self::lateness::LatenessHistogram;
use self::lateness::TurnTimer;
pub use self::script::LoadScript;

/// A client gives up if nothing happens for this long, as in a lobby that never fills.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// The configuration of a load test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadConfig {
    /// The scripts, which the matches use round-robin.
    pub scripts: Vec<Arc<LoadScript>>,
    /// How many matches in all.
    pub matches: u32,
    /// How many of them at a time.
    pub at_once: u32,
    /// The time over which the first `at_once` matches start, evenly spaced.
    pub ramp: Duration,
}

impl LoadConfig {
    /// Creates a load of one match for each script, all at once.
    pub fn new(scripts: Vec<Arc<LoadScript>>) -> Self {
        let matches = scripts.len() as u32;
        Self { scripts, matches, at_once: matches, ramp: Duration::ZERO }
    }
}

/// The results of a load test, or of one of its matches.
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
    /// The lateness of every turn at every client.
    pub lateness: LatenessHistogram,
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
/// `open` has the host open a match for a script, and returns the configuration for joining it. It may block. `failed`
/// is called with the number of each match that fails, and why.
pub async fn load(
    load: &LoadConfig,
    open: impl Fn(&LoadScript) -> Result<ClientConfig, String> + Send + Sync + 'static,
    mut failed: impl FnMut(u32, &str),
) -> LoadReport {
    let open = Arc::new(open);
    let mut running = JoinSet::new();
    let mut total = LoadReport::default();
    let mut waiting = (0..load.matches).zip(load.scripts.iter().cycle());
    loop {
        while running.len() < load.at_once as usize
            && let Some((number, script)) = waiting.next()
        {
            let wait = if number < load.at_once { load.ramp * number / load.at_once } else { Duration::ZERO };
            let open = Arc::clone(&open);
            let script = Arc::clone(script);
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
    script: Arc<LoadScript>,
    open: impl FnOnce(&LoadScript) -> Result<ClientConfig, String> + Send + 'static,
) -> Result<LoadReport, String> {
    let wanted = Arc::clone(&script);
    let config = spawn_blocking(move || open(&wanted)).await.map_err(|error| error.to_string())??;
    let mut seats = JoinSet::new();
    for player in (0..script.setup().players() as u8).map(PlayerId) {
        let mut config = config.clone();
        config.seat_request = SeatRequest::Seat(player);
        config.name = format!("load {player}");
        config.jitter_buffer = false;
        seats.spawn(play_seat(Arc::clone(&script), player, config));
    }
    let mut report = LoadReport::default();
    while let Some(seat) = seats.join_next().await {
        report.merge(seat.map_err(|error| error.to_string())??);
    }
    Ok(LoadReport { played: 1, mismatched: report.mismatched.min(1), ..report })
}

async fn play_seat(script: Arc<LoadScript>, player: PlayerId, config: ClientConfig) -> Result<LoadReport, String> {
    let client = Client::connect_on(&Handle::current(), Arc::clone(&script.game), config);
    let mut client = client.map_err(|error| error.to_string())?;
    let mut report = LoadReport::default();
    let mut timer = TurnTimer::default();
    loop {
        let event = timeout(IDLE_TIMEOUT, client.next_event()).await;
        let event = event.map_err(|_| format!("nothing happened for {} s", IDLE_TIMEOUT.as_secs()))?;
        let tick = match event.map_err(|error| error.to_string())? {
            Event::Started(_) => Tick(0),
            Event::Stepped(tick) => {
                timer.record_arrival(Instant::now(), client.turn_period());
                tick
            }
            Event::Note(note) if restarts_the_clock(&note.kind) => {
                timer.close_window(client.turn_period());
                continue;
            }
            Event::Ended(summary) => {
                if let EndStatus::Aborted(reason) = summary.end.conclusion {
                    return Err(format!("it was aborted: {reason}"));
                }
                report.mismatched = client.setup().is_some_and(|setup| !is_equivalent(setup, script.setup())).into();
                let lateness = timer.finish(client.turn_period());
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

/// Whether two setups give the same commands the same meaning.
fn is_equivalent(a: &MatchSetup, b: &MatchSetup) -> bool {
    (a.seed, a.tick_rate, &a.teams, &a.map, &a.rules) == (b.seed, b.tick_rate, &b.teams, &b.map, &b.rules)
}
