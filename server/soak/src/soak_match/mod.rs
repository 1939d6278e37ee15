//! Plays one soak match: a host and its clients on one thread.

mod chaos;
mod outage;

use std::net::Ipv4Addr;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{ClientConfig, ClientError, Password, SeatRequest, SeatToken};
use phalanx_host::{
    Host, HostConfig, HostPace, HostedMatch, MatchConfig, MatchEvent, MatchId, MatchSummary, SeatConfig, WorkerThreads,
};
use phalanx_lockstep::{Game, Note, NoteKind, PlayerId, Tick};
use phalanx_math::Rng;
use phalanx_recording::EXTENSION;
use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

pub(crate) use self::chaos::FaultKind;
use crate::client::{ClientAction, SoakClient};
use crate::context::MatchContext;
use crate::coverage::{REPAIRS, WORKER_THREADS};
use crate::discrepancies::Discrepancies;
use crate::fault_injection::FaultyGame;
use crate::job_scheduler::SeededScheduler;
use crate::observations::Observations;
use crate::plan::MatchPlan;
use crate::{NetworkProfile, SoakFault};

/// The number of the fault that may kill the host right at the end. The others count on from it.
const FINAL_CRASH: u32 = 0;
/// How much longer than thrice its tick limit a match may take before it counts as hung.
const HANG_MARGIN: Duration = Duration::from_secs(800);

/// The faults that were injected into a match: each one's number and the name of its kind.
pub(crate) type InjectedFaults = Vec<(u32, &'static str)>;

/// The driver of one soak match. It starts the host and the clients, injects faults and collects observations.
struct SoakMatch<'a, G> {
    game: &'a Arc<FaultyGame<G>>,
    data: &'a Path,
    context: Arc<MatchContext>,
    /// The generator of the fault in hand. Each has its own, so that leaving one out changes no other.
    rng: Rng,
    /// The generator of the times between faults.
    timing_rng: Rng,
    /// The number of the next fault.
    next_fault: u32,
    injected: &'a mut InjectedFaults,
    /// `None` while it is down.
    host: Option<Host<FaultyGame<G>>>,
    /// `None` once the match is closed.
    hosted: Option<HostedMatch>,
    /// The channel to each participant's client.
    actions: Vec<mpsc::UnboundedSender<ClientAction>>,
    /// When each client's last disruption ended, or will end.
    stable_since: Vec<Instant>,
    /// The ticks that a power cut undid.
    undone: Vec<RangeInclusive<Tick>>,
    next_fault_at: Option<Instant>,
    long_outages: u8,
    summary: Option<MatchSummary>,
    desyncs: Vec<(PlayerId, Tick)>,
}

/// Returns the path at which [`play_match`] leaves the replay, however the match goes.
pub(crate) fn replay_path(data: &Path) -> PathBuf {
    data.join("replays").join(format!("{}.{EXTENSION}", MatchId::from_number(0)))
}

/// Plays a match on a runtime of its own, in virtual time unless it uses real sockets.
pub(crate) fn play_match<G: Game>(
    game: &Arc<FaultyGame<G>>,
    plan: &MatchPlan,
    data: &Path,
    injected: &mut InjectedFaults,
) -> Result<Observations, SoakFault> {
    let mut builder = Builder::new_current_thread();
    if plan.net == NetworkProfile::Quic {
        builder.enable_all()
    } else {
        builder.enable_time().start_paused(true)
    };
    let limit = 3 * Duration::from_secs((plan.setup.max_ticks / u32::from(plan.setup.tick_rate)).into()) + HANG_MARGIN;
    let soak_match = async { tokio::time::timeout(limit, SoakMatch::new(game, plan, data, injected).run()).await };
    builder.build().map_err(SoakFault::System)?.block_on(soak_match).map_err(|_| SoakFault::Hung(limit.as_secs()))?
}

impl<'a, G: Game> SoakMatch<'a, G> {
    fn new(game: &'a Arc<FaultyGame<G>>, plan: &MatchPlan, data: &'a Path, injected: &'a mut InjectedFaults) -> Self {
        Self {
            game,
            data,
            context: Arc::new(MatchContext::new(plan)),
            rng: Rng::stream(plan.seed, u64::from_le_bytes(*b"troubles")),
            timing_rng: Rng::stream(plan.seed, u64::from_le_bytes(*b"schedule")),
            next_fault: FINAL_CRASH + 1,
            injected,
            host: None,
            hosted: None,
            actions: Vec::new(),
            stable_since: vec![Instant::now(); plan.participants.len()],
            undone: Vec::new(),
            next_fault_at: None,
            long_outages: 0,
            summary: None,
            desyncs: Vec::new(),
        }
    }

    /// Starts a host, which resumes the match if an earlier one left it.
    async fn start_host(&mut self) -> Result<&Host<FaultyGame<G>>, SoakFault> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), self.data);
        config.disk = self.context.disk.clone();
        match &self.context.network {
            Some(network) if self.context.plan.has_worker_threads => {
                config.listen = network.host();
                config.workers = WorkerThreads::Threads(NonZeroUsize::MIN);
                config.job_scheduler = Some(Arc::new(SeededScheduler::new(self.rng.next_u64())));
            }
            Some(network) => {
                config.listen = network.host();
                config.workers = WorkerThreads::Inline;
            }
            // Real sockets have real timing, which a stepped match doesn't depend on.
            None => {
                config.pace = HostPace::Stepped;
                config.workers = WorkerThreads::Threads(NonZeroUsize::MIN);
            }
        }
        let (host, mut resumed) = Host::start(Arc::clone(self.game), config).await?;
        self.hosted = resumed.pop();
        Ok(self.host.insert(host))
    }

    async fn run(mut self) -> Result<Observations, SoakFault> {
        if self.context.plan.has_worker_threads {
            self.context.coverage().count(WORKER_THREADS);
        }
        let config = self.match_config();
        let hosted = self.start_host().await?.open(config).await?;
        let mut clients = self.spawn_clients(&hosted);
        self.hosted = Some(hosted);
        while self.hosted.is_some() || !clients.is_empty() {
            tokio::select! {
                biased;
                Some(event) = async { Some(self.hosted.as_mut()?.next_event().await) } => self.handle_event(event).await?,
                Some(joined) = clients.join_next() => joined.map_err(|error| SoakFault::Crashed(error.to_string()))??,
                () = sleep_until(self.next_fault_at.unwrap_or_else(Instant::now)), if self.next_fault_at.is_some() => {
                    self.inject_fault().await?;
                    self.schedule_fault();
                }
            }
        }
        let unfinished = || SoakFault::Crashed("the host's match stopped without an end".to_owned());
        let (host, ended_at) = self.summary.zip(self.context.ended_at()).ok_or_else(unfinished)?;
        let client_logs =
            (0..self.actions.len() as u8).map(|number| self.context.with_log(number, std::mem::take)).collect();
        Ok(Observations {
            host,
            ended_at,
            client_logs,
            stable_since: self.stable_since,
            desyncs: self.desyncs,
            undone: self.undone,
            coverage: self.context.coverage().clone(),
        })
    }

    async fn handle_event(&mut self, event: Option<MatchEvent>) -> Result<(), SoakFault> {
        match event {
            None => {
                self.hosted = None;
                self.next_fault_at = None;
            }
            Some(MatchEvent::Started) if self.next_fault_at.is_none() => self.schedule_fault(),
            Some(MatchEvent::Failed(error)) => return Err(error.into()),
            Some(MatchEvent::Note(Note { tick, player: Some(player), kind: NoteKind::Desynced })) => {
                self.desyncs.push((player, tick));
            }
            Some(MatchEvent::Note(Note { kind: NoteKind::Repaired, .. })) => self.context.coverage().count(REPAIRS),
            Some(MatchEvent::Ended(summary)) => {
                if let Some(earlier) = &self.summary {
                    let mut found = Discrepancies::default();
                    found.compare_ends(&summary.end, &earlier.end);
                    found.compare("count of applied commands", summary.commands, earlier.commands);
                    found.compare("replay", summary.replay.to_string_lossy(), earlier.replay.to_string_lossy());
                    found.ensure_none("a restarted host")?;
                }
                let is_first_end = self.context.end();
                self.summary = Some(summary);
                self.next_fault_at = None;
                // The worst moment for a crash: the result is on record, and no client has heard of it.
                let is_chaos = self.context.plan.net == NetworkProfile::Chaos;
                if is_first_end && is_chaos && self.select_fault(FINAL_CRASH) && self.rng.chance(1, 10) {
                    self.record_fault(FINAL_CRASH, FaultKind::HostKill);
                    self.crash_host(false).await?;
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn schedule_fault(&mut self) {
        let wait = Duration::from_millis(self.timing_rng.below(10_000).into());
        let goes_on = self.context.plan.net == NetworkProfile::Chaos && self.summary.is_none();
        self.next_fault_at = goes_on.then(|| Instant::now() + wait);
    }

    fn match_config(&self) -> MatchConfig {
        let plan = &self.context.plan;
        let mut config = MatchConfig::new(plan.setup.clone());
        config.id = Some(MatchId::from_number(0));
        config.settings = plan.settings.clone();
        config.password = (!plan.reserved).then(password);
        for (number, (seat, participant)) in (0..).zip(config.seats.iter_mut().zip(&plan.participants)) {
            if participant.on_host {
                *seat = SeatConfig::Bot(participant.strategy.clone());
            } else if plan.reserved {
                *seat = SeatConfig::Reserved(token(number));
            }
        }
        config
    }

    /// Spawns a client for each participant that is not a bot on the host.
    fn spawn_clients(&mut self, hosted: &HostedMatch) -> JoinSet<Result<(), SoakFault>> {
        let mut clients = JoinSet::new();
        for (number, participant) in (0..).zip(&self.context.plan.participants) {
            let (sender, actions) = mpsc::unbounded_channel();
            self.actions.push(sender);
            if participant.on_host {
                continue;
            }
            if let Some(network) = &self.context.network {
                network.set_conditions(number, participant.conditions);
            }
            let is_spectator = usize::from(number) >= self.context.plan.setup.players();
            let mut config =
                ClientConfig::new(if is_spectator { hosted.spectator_url() } else { hosted.url().clone() });
            config.token = Some(token(number));
            config.password = Some(password());
            config.seat_request =
                if is_spectator { SeatRequest::Spectator } else { SeatRequest::Seat(PlayerId(number)) };
            config.connect_timeout = HANG_MARGIN;
            config.jitter_buffer = participant.jitter_buffer;
            let context = Arc::clone(&self.context);
            let rng = Rng::stream(participant.seed, number.into());
            let client = SoakClient {
                number,
                game: self.game.for_other_peer(),
                config,
                context: Arc::clone(&context),
                actions,
                rng,
            };
            let late = Duration::from_secs(if is_spectator { self.rng.below(60).into() } else { 0 });
            clients.spawn(async move {
                if is_spectator {
                    sleep(late).await;
                }
                match client.run().await {
                    // A match that is over does not wait for a spectator who is not there.
                    Err(SoakFault::Client(ClientError::Disconnected(why)))
                        if is_spectator && context.ended_at().is_some() && why.is_too_late() =>
                    {
                        Ok(())
                    }
                    result => result,
                }
            });
        }
        clients
    }
}

fn token(number: u8) -> SeatToken {
    SeatToken([number; 16])
}

fn password() -> Password {
    Password::new("soak")
}
