//! `phalanx serve`.

mod address;
mod args;
mod club;
mod match_events;
mod port_mapping;
mod printer;
mod service;
mod web;

use std::net::{SocketAddr, UdpSocket};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use phalanx_admin::{Agones, ManagedMatches, Metrics};
use phalanx_host::{Host, HostConfig, HostError, HostedMatch, Lobby, MatchConfig, MatchPhase, Takeover};
use phalanx_lockstep::{Game, Tick};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, interval, sleep, sleep_until};
use tracing::{error, warn};

pub(crate) use self::args::Args;
use self::match_events::{OpenMatchGuard, follow};
use self::port_mapping::PortMapping;
use self::service::ServiceContext;
pub(super) use self::service::TOKEN_FILE;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::known_hosts::{self, KnownHostSource};
use crate::lobby::TokenFiles;
use crate::options;
use crate::runtime::block_on;
use crate::signals::{Signal, Signals};

/// How long to wait before trying again to open a match.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// How often the host's state is reported to Agones.
const FLEET_REPORT_INTERVAL: Duration = Duration::from_millis(250);
/// How often a host that is stopping checks whether its work is done.
const DRAIN_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a host that is stopping waits for webhook deliveries. The next start posts those that are left.
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    block_on(async {
        let (mut server, opened) = Server::start(Arc::new(game), Arc::new(args), context).await?;
        // Only now, so that a signal still ends a start that takes long.
        let result = server.run(opened, &mut Signals::listen()?).await;
        server.stop().await;
        result
    })
}

/// Has the router forward the host's ports, and advertises the router's address. Without one, the host serves its LAN.
async fn map_port(
    listen: SocketAddr,
    web: Option<SocketAddr>,
    config: &mut HostConfig,
) -> Result<Option<PortMapping>, Failure> {
    if listen.ip().to_canonical().is_loopback() || listen.port() == 0 {
        return Err(Failure::could_not_run(
            "--upnp needs a fixed port that others can reach, as in --listen 0.0.0.0:7777",
        ));
    }
    // Otherwise a second host would close the port of the first when it fails to start.
    UdpSocket::bind(listen).map_err(|cause| HostError::Listen(listen, cause))?;
    let web_port = web.filter(|web| !web.ip().to_canonical().is_loopback() && web.port() != 0).map(|web| web.port());
    let mapping = spawn_blocking(move || PortMapping::open(listen, web_port)).await?;
    let mapping = mapping.inspect_err(|error| warn!("the port is not open to the internet, since {error}")).ok();
    match &mapping {
        Some(mapping) if mapping.is_public() => {
            _ = config.advertise.get_or_insert((mapping.external.to_string(), None))
        }
        Some(PortMapping { external, .. }) => {
            warn!(
                "the router forwards the port, but its address {external} is behind another NAT, which has to forward it too"
            );
        }
        None => {}
    }
    Ok(mapping)
}

/// The state of `phalanx serve`, which keeps matches open on a host until it is stopped.
struct Server<G> {
    game: Arc<G>,
    args: Arc<Args>,
    host: Arc<Host<G>>,
    service: Rc<ServiceContext>,
    agones: Option<Agones>,
    port_mapping: Option<PortMapping>,
    /// The matches that the club's rooms open.
    room_matches: mpsc::UnboundedReceiver<HostedMatch>,
    takeover: Option<Takeover>,
    /// The next match of those that `--matches` keeps open: its seed, and its configuration if that is ready.
    next: (u64, Option<MatchConfig>),
    /// How many of those matches have not ended. Under Agones, all matches count.
    open: usize,
    /// Channel on which each counted match signals its end.
    ended: (mpsc::UnboundedSender<()>, mpsc::UnboundedReceiver<()>),
    /// A task for each match, which reports its events.
    followers: JoinSet<Result<(), Failure>>,
}

impl<G: Game> Server<G> {
    async fn start(
        game: Arc<G>,
        args: Arc<Args>,
        context: &CommandContext,
    ) -> Result<(Self, mpsc::UnboundedReceiver<HostedMatch>), Failure> {
        let seed = args.seed.map_or_else(|| getrandom::u32().map(u64::from), Ok).map_err(Failure::could_not_run)?;
        if let Some(strategy) = args.lobby.bot_strategy() {
            options::strategy(&*game, Some(strategy))?;
        }
        if args.matches == 0 && !args.service.has_admin() && !args.club.club {
            return Err(Failure::could_not_run(
                "--matches 0 needs --admin or --club, or no match could ever be opened",
            ));
        }
        if args.service.agones && (args.matches > 0 || args.once) {
            return Err(Failure::could_not_run(
                "with --agones only the admin API opens matches, so leave out --matches and --once",
            ));
        }
        // First, so that a wrong map, replay or setting leaves no data folder behind.
        let read = |path| Takeover::from_replay_with_secrets(&*game, path, args.at.map(Tick), Some(&args.data));
        let takeover = args.from.as_deref().map(read).transpose()?;
        let first = args.config(&*game, takeover.as_ref(), seed)?;
        first.check(&*game).map_err(|error| match error {
            HostError::PasswordLost => Failure::could_not_run(format!("{error} with --open-seats")),
            error => error.into(),
        })?;
        let browser_module = args.web.module(&*game, context)?;
        let metrics = Arc::new(Metrics::default());
        let mut config = args.host_config()?;
        let (room_match_sender, room_matches) = mpsc::unbounded_channel();
        if let Some(club) = &mut config.club {
            club.opened = Some(room_match_sender);
        }
        let web_address = args.web.address(args.listen);
        let port_mapping = if args.upnp { map_port(args.listen, web_address, &mut config).await? } else { None };
        if web_address.is_some() && args.listen.ip().is_unspecified() && config.advertise.is_none() {
            config.advertise = address::lan_address().map(|address| (address.to_string(), None));
        }
        let managed_matches = ManagedMatches::new(&args.data);
        config.metrics = metrics.clone();
        let agones = args.service.join_fleet(&mut config).await?;
        let mut given_up = Vec::new();
        let keep = |lobby: &Lobby| {
            let is_promised = lobby.has_reserved_seats() || managed_matches.find(&lobby.id).is_some();
            let keeps = is_promised || args.matches > 0 && args.would_open(&*game, takeover.as_ref(), lobby);
            if !keeps {
                warn!("giving up match {}, which had not started, and was opened with other options", lobby.id);
                given_up.push((lobby.id.clone(), lobby.players(), lobby.metadata()));
            }
            keeps
        };
        let hides_its_address = args.listen.ip().is_unspecified() && config.advertise.is_none();
        let (host, resumed) = Host::start_choosing(Arc::clone(&game), config, keep).await?;
        if hides_its_address {
            warn!(
                "the join URL has a loopback address, which only works on this machine; for other players, give \
                 --advertise this machine's name or address, and open UDP port {} in the firewall",
                host.address().port()
            );
        }
        known_hosts::remember(host.url(), KnownHostSource::Ran);
        let host = Arc::new(host);
        let (mut service, opened) = args
            .service
            .start((&game, &host), metrics, (&args.data, &args.lobby), args.defaults(), context.output)
            .await?;
        if let Some(webhook) = &service.webhook {
            for (id, players, metadata) in given_up {
                webhook.post_cancellation(
                    &id,
                    "the host was started with other options",
                    false,
                    &players,
                    metadata.as_ref(),
                );
            }
        }
        if let Some((module, gateway)) = browser_module.zip(host.browser_gateway()) {
            let page = service.page.insert(args.web.start(module, gateway, host.url(), host.address()).await?);
            let url = page.host_link(host.url());
            let text = match args.club.club || args.public {
                true => format!("in a browser, players come in at {url}"),
                false => "browsers can join, by each match's own link".to_owned(),
            };
            service.printer.print(json!({"event": "web_listening", "url": url}), text);
        }
        let service = Rc::new(service);
        let next = (seed, Some(first));
        let ended = mpsc::unbounded_channel();
        let mut server = Self {
            game,
            args,
            host,
            service,
            agones,
            port_mapping,
            room_matches,
            takeover,
            next,
            open: 0,
            ended,
            followers: JoinSet::new(),
        };
        if server.args.club.club {
            let url = server.host.url().to_string();
            server.publish_event(json!({"event": "club_listening", "url": url}), &format!("the club is at {url}"));
        }
        for hosted in resumed {
            server.resume(hosted);
        }
        if let Some(agones) = &server.agones {
            agones.advertise(server.host.fingerprint().to_string())?;
        }
        Ok((server, opened))
    }

    fn resume(&mut self, hosted: HostedMatch) {
        let id = hosted.url().match_id.clone();
        if hosted.was_over() {
            return self.service.managed_matches.remove(&self.host.admin_handle().store(), &id);
        }
        warn!("resuming the unfinished match {id}, with the map and the settings that it had");
        self.service.managed_matches.keep(&self.host.admin_handle().store(), &id);
        let managed = self.service.managed_matches.find(&id);
        if managed.unwrap_or(self.args.public && !hosted.is_from_room()) {
            self.host.admin_handle().publish(&id);
        }
        let is_kept_open = managed.is_none() && !hosted.is_from_room();
        self.follow(hosted, Vec::new(), is_kept_open);
    }

    fn follow(&mut self, hosted: HostedMatch, tokens: TokenFiles, is_kept_open: bool) {
        let is_counted = is_kept_open || self.agones.is_some();
        self.open += usize::from(is_counted);
        if let Some(agones) = &self.agones {
            agones.match_opened();
        }
        let guard = is_counted.then(|| OpenMatchGuard(self.ended.0.clone()));
        self.followers.spawn_local(follow(hosted, tokens, Rc::clone(&self.service), guard));
    }

    /// Keeps matches open until a signal, or with `--once` until they have closed.
    async fn run(
        &mut self,
        mut opened: mpsc::UnboundedReceiver<HostedMatch>,
        signals: &mut Signals,
    ) -> Result<(), Failure> {
        let once = self.args.once;
        let mut open_at = Instant::now();
        let mut results = Ok(());
        let mut reports = interval(FLEET_REPORT_INTERVAL);
        if once && self.followers.is_empty() {
            self.open_next().await?;
        }
        while !once || !self.followers.is_empty() {
            // The next match opens while the last still waits for its clients.
            let wants_more = !once && self.open < usize::from(self.args.matches);
            tokio::select! {
                biased;
                signal = signals.next() => match self.drain(signal, &mut opened, signals).await? {
                    _ if !once => return Ok(()),
                    // With `--once`, the exit code says how the matches ended.
                    0 => {}
                    _ => return Err(Failure::Interrupted(signal as u8)),
                },
                Some(hosted) = opened.recv() => self.follow(hosted, Vec::new(), false),
                Some(hosted) = self.room_matches.recv() => self.follow(hosted, Vec::new(), false),
                Some(()) = self.ended.1.recv() => self.handle_match_end(),
                _ = reports.tick(), if self.agones.is_some() => self.report_to_fleet(self.host.check_capacity().is_ok()),
                Some(followed) = self.followers.join_next() => match followed? {
                    result if once => results = results.and(result),
                    Err(failure @ Failure::CouldNotRun(_)) if !self.has_work() => return Err(failure),
                    result => result.unwrap_or_else(|failure| error!("{failure}")),
                },
                () = sleep_until(open_at), if wants_more => match self.open_next().await {
                    // A full disk or a missing map is no reason to drop the matches that are being played.
                    Err(failure) if self.has_work() => {
                        error!("the next match can't be opened, and is tried again in {} s: {failure}", RETRY_INTERVAL.as_secs());
                        open_at = Instant::now() + RETRY_INTERVAL;
                    }
                    result => result?,
                },
            }
        }
        results
    }

    fn handle_match_end(&mut self) {
        self.open -= 1;
        if let Some(agones) = &self.agones {
            agones.match_ended();
        }
    }

    fn report_to_fleet(&self, has_room: bool) {
        let has_pending_results = self.service.webhook.as_ref().is_some_and(|webhook| !webhook.is_idle());
        if let Some(agones) = &self.agones {
            agones.report(has_room, has_pending_results);
        }
    }

    /// Returns whether no started match is left. A pod's lobbies and replays are lost with it, so under Agones this
    /// waits for those too.
    async fn is_drained(&self) -> bool {
        self.report_to_fleet(false);
        self.agones.as_ref().is_none_or(Agones::is_idle)
            && self.count(|progress| progress != MatchPhase::Lobby).await == 0
    }

    fn has_work(&self) -> bool {
        !self.followers.is_empty() || self.service.admin.is_some() || self.args.club.club
    }

    async fn open_next(&mut self) -> Result<(), Failure> {
        self.host.check_capacity()?;
        let seed = self.next.0;
        let args = Arc::clone(&self.args);
        let mut config = match self.next.1.take() {
            Some(config) => config,
            None => {
                let game = Arc::clone(&self.game);
                let args = Arc::clone(&args);
                let takeover = self.takeover.clone();
                spawn_blocking(move || args.config(&*game, takeover.as_ref(), seed)).await??
            }
        };
        let id = args.name.clone().map_or_else(|| self.host.unused_id(), Ok)?;
        // First, or another match's tokens could be replaced.
        self.host.check_name(&id)?;
        let tokens = args.lobby.reserve(&mut config, &self.host.admin_handle().store(), &id)?;
        config.id = Some(id.clone());
        let hosted = self.host.open(config).await?;
        if args.public {
            self.host.admin_handle().publish(&id);
        }
        self.next.0 = seed.wrapping_add(1);
        self.follow(hosted, tokens, true);
        Ok(())
    }

    /// After SIGTERM, waits for the matches that have started, and returns how many matches are left to suspend.
    /// Ctrl-C, or a second signal, does not wait.
    async fn drain(
        &mut self,
        signal: Signal,
        opened: &mut mpsc::UnboundedReceiver<HostedMatch>,
        signals: &mut Signals,
    ) -> Result<usize, Failure> {
        if signal == Signal::Interrupt {
            return Err(Failure::Interrupted(signal as u8));
        }
        if let Some(admin) = &self.service.admin {
            admin.drain();
        }
        self.host.admin_handle().drain_club();
        let seconds = self.args.service.drain_timeout;
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        self.publish_event(
            json!({"event": "draining", "seconds": seconds}),
            &format!("draining: running matches have {seconds} s"),
        );
        while !self.is_drained().await {
            tokio::select! {
                _ = signals.next() => break,
                () = sleep_until(deadline) => break,
                Some(hosted) = opened.recv() => self.follow(hosted, Vec::new(), false),
                Some(hosted) = self.room_matches.recv() => self.follow(hosted, Vec::new(), false),
                Some(()) = self.ended.1.recv() => self.handle_match_end(),
                () = sleep(DRAIN_POLL_INTERVAL) => {}
            }
        }
        let suspended = self.count(|progress| progress != MatchPhase::Ended).await;
        let text = format!("stopping; the next start on this data folder resumes {suspended} of the matches");
        self.publish_event(json!({"event": "stopped", "suspended": suspended}), &text);
        Ok(suspended)
    }

    /// Counts the open matches whose phase is wanted.
    async fn count(&self, is_wanted: impl Fn(MatchPhase) -> bool) -> usize {
        let admin_handle = self.host.admin_handle();
        let mut count = 0;
        for id in admin_handle.matches() {
            count += usize::from(admin_handle.inspect(&id).await.is_ok_and(|found| is_wanted(found.info.phase)));
        }
        count
    }

    /// Sends an event to the API's stream and to standard output.
    fn publish_event(&self, fields: serde_json::Value, text: &str) {
        if let Some(admin) = &self.service.admin {
            admin.publish_event(&fields);
        }
        self.service.printer.print(fields, text.to_owned());
    }

    async fn stop(&mut self) {
        // First, or a follower would take its match's suspension for its close.
        self.followers.shutdown().await;
        self.host.suspend().await;
        let port_mapping = self.port_mapping.take();
        // Closing the port waits for the router. It can't fail.
        let _ = spawn_blocking(|| drop(port_mapping)).await;
        let deadline = Instant::now() + WEBHOOK_TIMEOUT;
        while self.service.webhook.as_ref().is_some_and(|webhook| !webhook.is_idle()) && Instant::now() < deadline {
            sleep(DRAIN_POLL_INTERVAL).await;
        }
        if let Some(agones) = self.agones.take()
            && let Ok(Err(error)) = spawn_blocking(|| agones.shut_down()).await
        {
            warn!("{error}");
        }
        self.service.printer.flush();
    }
}
