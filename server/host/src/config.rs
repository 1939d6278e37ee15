//! What a host and its matches are started with.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::available_parallelism;

use phalanx_lockstep::{Absence, Game, MatchSettings, MatchSetup, PlayerId};
use phalanx_protocol::{Charter, Holder, MatchId, Occupant, Pace, Password, Rate, SeatToken};
use quinn::AsyncUdpSocket;

use crate::meter::Unmetered;
use crate::referee::strategy_named;
use crate::takeover::Past;
use crate::{Disk, Durable, HostError, Meter, Takeover, Workers};

/// The settings of a [`Host`](crate::Host).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostConfig {
    /// Where clients reach it.
    pub listen: Listen,
    /// The folder for its identity and its replays. It is created if need be.
    pub data: PathBuf,
    /// Where matches are simulated. By default, on a thread for each core.
    pub workers: Workers,
    /// What moves its matches on. By default, real time.
    pub pace: Pace,
    /// What its files are written through. By default, [`Durable`].
    pub disk: Arc<dyn Disk>,
    /// How many peers it deals with.
    pub limits: Limits,
    /// The name or address in its join URLs, and their port if that differs too, as behind a NAT. By default, the socket's.
    pub advertise: Option<(String, Option<u16>)>,
    /// Who is told what it measures. By default, nobody.
    pub meter: Arc<dyn Meter>,
}

/// A host's limits on matches and connections. An IPv6 network of 64 bits counts as one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Matches that are open at a time. Those that it resumes are never refused.
    pub matches: usize,
    /// It opens no match while the others take this share of its [workers](Workers::Threads)' time. By default, no limit.
    pub load_percent: Option<u8>,
    /// Connections in all.
    pub connections: usize,
    /// Connections from one address.
    pub connections_per_address: usize,
    /// Handshakes under way. From an eighth of this on, a client first has to prove its address by a QUIC Retry.
    pub handshakes: usize,
    /// Handshakes without such proof, of all addresses together. Beyond it there is a Retry.
    pub unproven_handshake_rate: Rate,
    /// Handshakes with it, of one address.
    pub handshake_rate: Rate,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            matches: 4096,
            load_percent: None,
            connections: 8192,
            connections_per_address: 256,
            handshakes: 1024,
            unproven_handshake_rate: Rate::per_second(20, 64),
            handshake_rate: Rate::per_second(10, 256),
        }
    }
}

impl HostConfig {
    /// The defaults, on a UDP address. Port 0 picks a free one.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            listen: Listen::Udp(listen),
            data: data.into(),
            workers: Workers::Threads(available_parallelism().unwrap_or(NonZeroUsize::MIN)),
            pace: Pace::REAL_TIME,
            disk: Arc::new(Durable),
            limits: Limits::default(),
            advertise: None,
            meter: Arc::new(Unmetered),
        }
    }
}

/// The socket that a host listens on.
#[derive(Clone, Debug)]
pub enum Listen {
    /// The system's, bound to this address.
    Udp(SocketAddr),
    /// One of a simulated network.
    Simulated {
        /// The socket.
        socket: Arc<dyn AsyncUdpSocket>,
        /// The seed of QUIC's random choices, so that a run can be repeated.
        seed: [u8; 32],
    },
}

/// The settings of one match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchConfig {
    /// What is played.
    pub setup: MatchSetup,
    /// Its name in the join URL, and that of its replay. By default, a random one.
    pub id: Option<MatchId>,
    /// The house rules.
    pub settings: MatchSettings,
    /// What it takes to get an open seat, or to watch. By default, nothing.
    pub password: Option<Password>,
    /// Who each of the setup's seats is for. By default, all are open.
    pub seats: Vec<SeatPlan>,
    takeover: Option<Takeover>,
}

/// Who a seat is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SeatPlan {
    /// The first comer.
    Open,
    /// Whoever shows this token.
    Reserved(SeatToken),
    /// A bot on the host, with this strategy. An empty one is the game's first.
    Bot(String),
    /// Nobody: it was defeated before the match [took over](MatchConfig::taking_over).
    Defeated,
}

impl MatchConfig {
    /// The defaults.
    pub fn new(setup: MatchSetup) -> Self {
        let seats = vec![SeatPlan::Open; setup.players()];
        Self { setup, id: None, settings: MatchSettings::default(), password: None, seats, takeover: None }
    }

    /// The defaults, for a match that starts from a moment of a replay. Its setup has to stay as it is.
    pub fn taking_over(takeover: Takeover) -> Self {
        let mut config = Self::new(takeover.setup().clone());
        takeover.defeated().iter().for_each(|player| config.seats[player.index()] = SeatPlan::Defeated);
        Self { takeover: Some(takeover), ..config }
    }

    /// Checks that the game can run a match with these settings and seats.
    pub fn check(&self, game: &impl Game) -> Result<(), HostError> {
        self.settings.check()?;
        if self.seats.len() != self.setup.players() {
            let (plans, players) = (self.seats.len(), self.setup.players());
            return Err(HostError::Seats(format!("there are {plans} seats for {players} players")));
        }
        if self.takeover.as_ref().is_some_and(|takeover| *takeover.setup() != self.setup) {
            return Err(HostError::ChangedSetup);
        }
        let defeated = self.takeover.as_ref().map_or(&[][..], Takeover::defeated);
        let stands_in = self.settings.absence == Absence::Bot || self.settings.lobby_wait_s.is_some();
        let mut strategies = Vec::from_iter(stands_in.then_some(&self.settings.stand_in));
        for (seat, plan) in self.seats.iter().enumerate() {
            let is_defeated = defeated.contains(&PlayerId(seat as u8));
            match plan {
                _ if is_defeated != (*plan == SeatPlan::Defeated) => {
                    let state = if is_defeated { "is defeated, and can't be taken" } else { "is not defeated" };
                    return Err(HostError::Seats(format!("seat {seat} {state}")));
                }
                SeatPlan::Bot(strategy) => strategies.push(strategy),
                SeatPlan::Reserved(_) if self.seats[..seat].contains(plan) => {
                    return Err(HostError::Seats(format!("seat {seat} has the token of an earlier seat")));
                }
                _ => {}
            }
        }
        let unknown = strategies.into_iter().find(|name| strategy_named(game, name).is_none());
        let known = || game.strategies().join(", ");
        unknown.map_or(Ok(()), |name| {
            Err(HostError::Seats(format!("there is no strategy {name:?}; there are {}", known())))
        })
    }

    pub(crate) fn past(&self) -> Option<&Past> {
        self.takeover.as_ref().map(|takeover| &takeover.past)
    }

    pub(crate) fn charter(&self) -> Charter {
        let occupant = |plan: &SeatPlan| match plan {
            SeatPlan::Open => Occupant::default(),
            SeatPlan::Reserved(token) => Occupant { name: String::new(), holder: Holder::Token(token.digest()) },
            SeatPlan::Bot(strategy) => Occupant { name: strategy.clone(), holder: Holder::Bot(strategy.clone()) },
            // Nobody waits for a bot's seat or can take it, and a defeated bot never thinks.
            SeatPlan::Defeated => Occupant { name: "defeated".to_owned(), holder: Holder::Bot(String::new()) },
        };
        let (settings, password) = (self.settings.clone(), self.password.map(|password| password.digest()));
        Charter { settings, password, seats: self.seats.iter().map(occupant).collect() }
    }
}
