//! Playing one match of a soak: a host and its clients on one thread.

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
    Host, HostConfig, HostPace, HostedMatch, MatchConfig, MatchEvent, MatchId, MatchSummary, SeatPlan, Workers,
};
use phalanx_lockstep::{Game, Note, NoteKind, PlayerId, Tick};
use phalanx_math::Rng;
use phalanx_recording::EXTENSION;
use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::actor::{Actor, Cue};
use crate::discrepancies::Discrepancies;
use crate::plan::Plan;
use crate::stage::Stage;
use crate::testimony::Testimony;
use crate::troubled::Troubled;
use crate::{Fault, Net};

/// How much longer than thrice its tick limit a match may take before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(800);

/// A match that is being played.
struct Trial<'a, G> {
    game: &'a Arc<Troubled<G>>,
    data: &'a Path,
    stage: Arc<Stage>,
    rng: Rng,
    /// `None` while it is down.
    host: Option<Host<Troubled<G>>>,
    /// `None` once the match is closed.
    hosted: Option<HostedMatch>,
    cues: Vec<mpsc::UnboundedSender<Cue>>,
    calm_since: Vec<Instant>,
    undone: Vec<RangeInclusive<Tick>>,
    next_trouble: Option<Instant>,
    long_outages: u8,
    summary: Option<MatchSummary>,
    desyncs: Vec<(PlayerId, Tick)>,
}

/// Where [`play_match`] leaves the replay, however the match goes.
pub(crate) fn replay_in(data: &Path) -> PathBuf {
    data.join("replays").join(format!("{}.{EXTENSION}", MatchId::from_number(0)))
}

pub(crate) fn play_match<G: Game>(game: &Arc<Troubled<G>>, plan: &Plan, data: &Path) -> Result<Testimony, Fault> {
    let mut builder = Builder::new_current_thread();
    if plan.net == Net::Quic {
        builder.enable_all()
    } else {
        builder.enable_time().start_paused(true)
    };
    let limit = 3 * Duration::from_secs((plan.setup.max_ticks / u32::from(plan.setup.tick_rate)).into()) + PATIENCE;
    let trial = async { tokio::time::timeout(limit, Trial::new(game, plan, data).run()).await };
    builder.build().map_err(Fault::System)?.block_on(trial).map_err(|_| Fault::Hung(limit.as_secs()))?
}

impl<'a, G: Game> Trial<'a, G> {
    fn new(game: &'a Arc<Troubled<G>>, plan: &Plan, data: &'a Path) -> Self {
        Self {
            game,
            data,
            stage: Arc::new(Stage::new(plan)),
            rng: Rng::stream(plan.setup.seed, u64::from_le_bytes(*b"troubles")),
            host: None,
            hosted: None,
            cues: Vec::new(),
            calm_since: vec![Instant::now(); plan.parts.len()],
            undone: Vec::new(),
            next_trouble: None,
            long_outages: 0,
            summary: None,
            desyncs: Vec::new(),
        }
    }

    /// Starts a host, which takes up the match if an earlier one left it.
    async fn start_host(&mut self) -> Result<&Host<Troubled<G>>, Fault> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), self.data);
        config.disk = self.stage.disk.clone();
        match &self.stage.network {
            Some(network) => (config.listen, config.workers) = (network.host(), Workers::Inline),
            // Real sockets have real timing, which a stepped match doesn't depend on.
            None => (config.pace, config.workers) = (HostPace::Stepped, Workers::Threads(NonZeroUsize::MIN)),
        }
        let (host, mut resumed) = Host::start(Arc::clone(self.game), config).await?;
        self.hosted = resumed.pop();
        Ok(self.host.insert(host))
    }

    async fn run(mut self) -> Result<Testimony, Fault> {
        let config = self.match_config();
        let hosted = self.start_host().await?.open(config).await?;
        let mut actors = self.cast(&hosted);
        self.hosted = Some(hosted);
        while self.hosted.is_some() || !actors.is_empty() {
            tokio::select! {
                biased;
                Some(event) = async { Some(self.hosted.as_mut()?.next_event().await) } => self.hear(event).await?,
                Some(joined) = actors.join_next() => joined.map_err(|error| Fault::Crashed(error.to_string()))??,
                () = sleep_until(self.next_trouble.unwrap_or_else(Instant::now)), if self.next_trouble.is_some() => {
                    self.cause_trouble().await?;
                    self.plan_trouble();
                }
            }
        }
        let unfinished = || Fault::Crashed("the host's match stopped without an end".to_owned());
        let (host, ended_at) = self.summary.zip(self.stage.ended_at()).ok_or_else(unfinished)?;
        let diaries = (0..self.cues.len() as u8).map(|number| self.stage.diary(number, std::mem::take)).collect();
        Ok(Testimony {
            host,
            ended_at,
            diaries,
            calm_since: self.calm_since,
            desyncs: self.desyncs,
            undone: self.undone,
        })
    }

    async fn hear(&mut self, event: Option<MatchEvent>) -> Result<(), Fault> {
        match event {
            None => (self.hosted, self.next_trouble) = (None, None),
            Some(MatchEvent::Started) if self.next_trouble.is_none() => self.plan_trouble(),
            Some(MatchEvent::Failed(error)) => return Err(error.into()),
            Some(MatchEvent::Note(Note { tick, player: Some(player), kind: NoteKind::Desynced })) => {
                self.desyncs.push((player, tick));
            }
            Some(MatchEvent::Ended(summary)) => {
                if let Some(earlier) = &self.summary {
                    let mut found = Discrepancies::default();
                    found.compare_ends(&summary.end, &earlier.end);
                    found.compare("count of applied commands", summary.commands, earlier.commands);
                    found.compare("replay", summary.replay.to_string_lossy(), earlier.replay.to_string_lossy());
                    found.blame("a restarted host")?;
                }
                let is_news = self.stage.end();
                (self.summary, self.next_trouble) = (Some(summary), None);
                // The worst moment for a crash: the result is on record, and no client has heard of it.
                if is_news && self.stage.plan.net == Net::Chaos && self.rng.chance(1, 10) {
                    self.crash_host(false).await?;
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn plan_trouble(&mut self) {
        let wait = Duration::from_millis(self.rng.below(10_000).into());
        let goes_on = self.stage.plan.net == Net::Chaos && self.summary.is_none();
        self.next_trouble = goes_on.then(|| Instant::now() + wait);
    }

    fn match_config(&self) -> MatchConfig {
        let plan = &self.stage.plan;
        let mut config = MatchConfig::new(plan.setup.clone());
        (config.id, config.settings) = (Some(MatchId::from_number(0)), plan.settings.clone());
        config.password = (!plan.reserved).then(password);
        for (number, (seat, part)) in (0..).zip(config.seats.iter_mut().zip(&plan.parts)) {
            if part.on_host {
                *seat = SeatPlan::Bot(part.strategy.clone());
            } else if plan.reserved {
                *seat = SeatPlan::Reserved(token(number));
            }
        }
        config
    }

    fn cast(&mut self, hosted: &HostedMatch) -> JoinSet<Result<(), ClientError>> {
        let mut actors = JoinSet::new();
        for (number, part) in (0..).zip(&self.stage.plan.parts) {
            let (cue, cues) = mpsc::unbounded_channel();
            self.cues.push(cue);
            if part.on_host {
                continue;
            }
            self.stage.network.iter().for_each(|network| network.set_conditions(number, part.line));
            let watches = usize::from(number) >= self.stage.plan.setup.players();
            let mut config = ClientConfig::new(if watches { hosted.spectator_url() } else { hosted.url().clone() });
            (config.token, config.password) = (Some(token(number)), Some(password()));
            config.place = if watches { SeatRequest::Spectator } else { SeatRequest::Seat(PlayerId(number)) };
            config.connect_timeout = PATIENCE;
            config.jitter_buffer = part.jitter_buffer;
            let (stage, rng) = (Arc::clone(&self.stage), Rng::stream(part.seed, number.into()));
            let actor = Actor { number, game: self.game.twin(), config, stage: Arc::clone(&stage), cues, rng };
            let late = Duration::from_secs(if watches { self.rng.below(60).into() } else { 0 });
            actors.spawn(async move {
                if watches {
                    sleep(late).await;
                }
                match actor.run().await {
                    // A match that is over does not wait for a spectator who is not there.
                    Err(ClientError::Dismissed(why)) if watches && stage.ended_at().is_some() && why.is_too_late() => {
                        Ok(())
                    }
                    result => result,
                }
            });
        }
        actors
    }
}

fn token(number: u8) -> SeatToken {
    SeatToken([number; 16])
}

fn password() -> Password {
    Password::new("soak")
}
