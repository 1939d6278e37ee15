//! Playing one match of a soak: a host and its bots on one thread.

use std::net::Ipv4Addr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, Summary, play};
use phalanx_host::{Host, HostConfig, MatchConfig, MatchEvent, MatchId, MatchSummary, Pace, SeatEvent, Workers};
use phalanx_lockstep::{Bot, Game, MatchSetup, PlayerId, Simulation, Tick};
use phalanx_recording::EXTENSION;
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

use crate::plan::Plan;
use crate::{Fault, Net, Network};

/// How much longer than its tick limit a match may take before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(120);

/// A command, as its bot gave it.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub(crate) player: PlayerId,
    pub(crate) tick: Tick,
    pub(crate) command: Vec<u8>,
}

/// What each party to a match says about it.
#[derive(Clone, Debug)]
pub(crate) struct Testimony {
    pub(crate) host: MatchSummary,
    pub(crate) clients: Vec<Summary>,
    pub(crate) orders: Vec<Order>,
}

/// Where [`play_match`] leaves the replay, however the match goes.
pub(crate) fn replay_in(data: &Path) -> PathBuf {
    data.join("replays").join(format!("{}.{EXTENSION}", match_id()))
}

fn match_id() -> MatchId {
    MatchId::from_number(0)
}

pub(crate) fn play_match<G: Game>(game: &Arc<G>, plan: &Plan, net: Net, data: &Path) -> Result<Testimony, Fault> {
    let mut builder = Builder::new_current_thread();
    match net {
        Net::Perfect => builder.enable_time().start_paused(true),
        Net::Quic => builder.enable_all(),
    };
    let limit = Duration::from_secs((plan.setup.max_ticks / u32::from(plan.setup.tick_rate)).into()) + PATIENCE;
    let trial = async { tokio::time::timeout(limit, host_and_play(game, plan, net, data)).await };
    builder.build().map_err(Fault::System)?.block_on(trial).map_err(|_| Fault::Hung(limit.as_secs()))?
}

async fn host_and_play<G: Game>(game: &Arc<G>, plan: &Plan, net: Net, data: &Path) -> Result<Testimony, Fault> {
    let network = (net != Net::Quic).then(|| Network::new(plan.setup.seed));
    let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
    config.durable = false;
    match &network {
        Some(network) => (config.listen, config.workers) = (network.host(), Workers::Inline),
        // Real sockets have real timing, which a stepped match doesn't depend on.
        None => (config.pace, config.workers) = (Pace::Stepped, Workers::Threads(NonZeroUsize::MIN)),
    }
    let (host, _) = Host::start(Arc::clone(game), config).await?;
    let mut config = MatchConfig::new(plan.setup.clone());
    config.id = Some(match_id());
    let mut hosted = host.open(config).await?;

    let (log, orders) = mpsc::channel();
    let mut bots = JoinSet::new();
    for number in 0..plan.setup.players() as u8 {
        let mut config = ClientConfig::new(hosted.url().clone());
        if let Some(network) = &network {
            config.socket = network.client(number);
        }
        let client = Client::connect_on(&Handle::current(), Arc::clone(game), config)?;
        let (game, strategies, log) = (Arc::clone(game), plan.bots.clone(), log.clone());
        let make_bot = move |_: &MatchSetup, player: PlayerId| {
            let (strategy, seed) = &strategies[player.index()];
            Some(Box::new(Logged { bot: game.bot(strategy, player, *seed)?, player, log }) as Box<dyn Bot<G::Sim>>)
        };
        bots.spawn(play(client, make_bot, |_, _| {}));
    }

    // A fault does not stop the match, so that the replay which is kept is a whole one.
    let (mut ended, mut clients, mut fault) = (None, Vec::new(), None);
    loop {
        let found = tokio::select! {
            biased;
            Some(event) = hosted.next_event() => match event {
                MatchEvent::Ended(summary) => ended.replace(summary).and(None),
                MatchEvent::Failed(error) => Some(error.into()),
                MatchEvent::Seat(player, SeatEvent::Desynced(tick)) => Some(Fault::Desync { player, tick }),
                _ => None,
            },
            Some(joined) = bots.join_next() => match joined {
                Ok(Ok(summary)) => {
                    clients.push(summary);
                    None
                }
                // Without this client the match may never start, or never be left.
                Ok(Err(error)) => return Err(fault.unwrap_or(error.into())),
                Err(error) => return Err(Fault::Crashed(error.to_string())),
            },
            else => break,
        };
        fault = fault.or(found);
    }
    fault.map_or(Ok(()), Err)?;
    let host = ended.ok_or_else(|| Fault::Crashed("the host's match stopped without an end".to_owned()))?;
    Ok(Testimony { host, clients, orders: orders.try_iter().collect() })
}

/// A bot whose commands are noted before the client gets them.
struct Logged<S> {
    bot: Box<dyn Bot<S>>,
    player: PlayerId,
    log: mpsc::Sender<Order>,
}

impl<S: Simulation> Bot<S> for Logged<S> {
    fn think(&mut self, sim: &S) -> Vec<Vec<u8>> {
        let commands = self.bot.think(sim);
        for command in &commands {
            // The log is gone only once the match has been given up.
            let _ = self.log.send(Order { player: self.player, tick: sim.tick(), command: command.clone() });
        }
        commands
    }
}
