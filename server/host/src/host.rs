//! The host: one endpoint, one data folder, and the matches on them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use phalanx_lockstep::Game;
use phalanx_protocol::{DismissalKind, Fingerprint, HostSession, JoinUrl, MatchId, Pace};
use phalanx_recording::Header;
use quinn::Endpoint;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tracing::warn;

use crate::connection::{Directory, accept_all};
use crate::folder::DataFolder;
use crate::identity::Identity;
use crate::journal::Journal;
use crate::referee::Referee;
use crate::runner::Runner;
use crate::workers::Pool;
use crate::{HostConfig, HostError, HostedMatch, MatchConfig, endpoint};

/// When a match has this many arrivals unread, its connections wait, and QUIC slows their peers.
const INBOX_ARRIVALS: usize = 256;

/// How long a host that shuts down spends on telling its clients so.
const FAREWELL: Duration = Duration::from_millis(500);

/// A running host. Dropping it stops every match where it is, to be resumed by the next host on its data folder.
pub struct Host<G> {
    game: Arc<G>,
    endpoint: Endpoint,
    address: SocketAddr,
    fingerprint: Fingerprint,
    folder: Arc<DataFolder>,
    pace: Pace,
    durable: bool,
    pool: Pool,
    directory: Directory,
    tasks: Mutex<JoinSet<()>>,
}

impl<G: Game> Host<G> {
    /// Starts listening, and gives the unfinished matches of the data folder, which it has resumed.
    ///
    /// A journal that can't be resumed is logged and left as it is.
    pub async fn start(game: Arc<G>, config: HostConfig) -> Result<(Self, Vec<HostedMatch>), HostError> {
        let HostConfig { listen, data, workers, pace, durable } = config;
        let folder = Arc::new(DataFolder::open(&data)?);
        let identity = Identity::load_or_create(&folder, durable)?;
        let endpoint = endpoint::bind(listen, &identity)?;
        let host = Self {
            game,
            address: endpoint.local_addr().map_err(HostError::system("learn the socket's address"))?,
            endpoint,
            fingerprint: identity.fingerprint,
            folder,
            pace,
            durable,
            pool: Pool::start(workers)?,
            directory: Directory::default(),
            tasks: Mutex::default(),
        };
        let mut resumed = Vec::new();
        for id in host.folder.unfinished()? {
            match host.resume(id).await {
                Ok(hosted) => resumed.extend(hosted),
                Err(error) => warn!("{}", phalanx_lockstep::text::printable(&error.to_string())),
            }
        }
        // Only now, or a returning client would be told that its match is gone.
        host.spawn(accept_all(host.endpoint.clone(), host.directory.clone()));
        Ok((host, resumed))
    }

    /// Opens a match. It starts when its seats are taken.
    pub async fn open(&self, config: MatchConfig) -> Result<HostedMatch, HostError> {
        let MatchConfig { setup, id } = config;
        let id = id.map_or_else(|| self.unused_id(), Ok)?;
        if self.has_replay(&id) {
            return Err(HostError::ReplayExists(self.folder.replay(&id)));
        }
        let header = Header { match_id: id.to_string(), host_key: self.fingerprint.0, ..Header::new(setup.clone()) };
        let journal = Journal::plan(&self.folder, &id, header, self.durable);
        let (game, pace) = (Arc::clone(&self.game), self.pace);
        let create = move || {
            setup.check(game.name(), game.version())?;
            let referee = Referee::new(game.create(&setup)?, journal);
            Ok((HostSession::new(&setup, referee.hash(), pace), referee))
        };
        let (session, referee) = self.pool.run(create).await?;
        self.launch(id, session, referee)
    }

    /// The address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What clients know this host by.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Like dropping the host, but tells its clients first.
    pub async fn shut_down(self) {
        self.endpoint.close((DismissalKind::Interrupted as u32).into(), b"the host is shutting down");
        self.tasks.into_inner().unwrap_or_else(PoisonError::into_inner).shutdown().await;
        // A client that doesn't hear of it in time finds out by its own timeout.
        let _ = tokio::time::timeout(FAREWELL, self.endpoint.wait_idle()).await;
    }

    async fn resume(&self, id: MatchId) -> Result<Option<HostedMatch>, HostError> {
        let (game, folder, name) = (Arc::clone(&self.game), Arc::clone(&self.folder), id.clone());
        let (pace, durable) = (self.pace, self.durable);
        let resumed = self.pool.run(move || Referee::resume(&*game, &folder, &name, pace, durable)).await?;
        resumed.map(|(referee, session)| self.launch(id, session, referee)).transpose()
    }

    fn launch(&self, id: MatchId, session: HostSession, referee: Referee<G::Sim>) -> Result<HostedMatch, HostError> {
        let (inbox, arrivals) = mpsc::channel(INBOX_ARRIVALS);
        match self.directory.lock() {
            matches if matches.contains_key(&id) => return Err(HostError::MatchExists(id)),
            mut matches => matches.insert(id.clone(), inbox),
        };
        let (teller, events) = mpsc::unbounded_channel();
        let mut runner = Runner::new(session, referee, self.pool.clone(), teller);
        let (directory, name) = (self.directory.clone(), id.clone());
        self.spawn(async move {
            runner.run(arrivals).await;
            directory.lock().remove(&name);
        });
        Ok(HostedMatch { url: self.url(id), events })
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task);
    }

    fn has_replay(&self, id: &MatchId) -> bool {
        self.folder.replay(id).symlink_metadata().is_ok()
    }

    fn unused_id(&self) -> Result<MatchId, HostError> {
        loop {
            let id = MatchId::from_number(getrandom::u32().map_err(HostError::system("get random bytes"))?);
            if !self.has_replay(&id) && !self.directory.lock().contains_key(&id) {
                return Ok(id);
            }
        }
    }

    fn url(&self, match_id: MatchId) -> JoinUrl {
        // A host on every address doesn't know which one others reach it by. Loopback at least works here.
        let address = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            address => address,
        };
        JoinUrl { host: address.to_string(), port: self.address.port(), match_id, fingerprint: self.fingerprint }
    }
}
