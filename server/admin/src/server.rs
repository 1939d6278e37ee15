//! The API's settings and its listener.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use phalanx_host::{Host, HostedMatch, Password};
use phalanx_lockstep::{Game, MatchOptions, MatchSettings, TeamId};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, broadcast, mpsc};
use tokio::task::{JoinHandle, JoinSet};

use crate::create_match::HostMatchFactory;
use crate::routes::{self, ApiState};
use crate::{AdminError, ManagedMatches, Metrics};

const MIN_TOKEN_CHARS: usize = 16;
/// With this many open, a new connection waits.
const MAX_CONNECTIONS: usize = 256;
/// The time limit for a request's head, and so also for a connection that sends nothing.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 << 10;
/// A reader of the event stream that is this far behind misses some, and is told so.
const UNREAD_EVENTS: usize = 4096;

/// The settings of an [`AdminServer`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AdminConfig {
    /// The TCP address. It speaks plain HTTP, so anything but loopback belongs behind a proxy or on a private network.
    pub listen: SocketAddr,
    /// The folder whose files a request may name as a map or as rules. By default, there is none.
    pub map_folder: Option<PathBuf>,
    /// Whether a name is that of a map which needs no file. By default, none is.
    pub is_built_in_map: fn(&str) -> bool,
    /// The map, the rules, the number of seats, the tick rate and the tick limit, where a request gives none.
    pub options: MatchOptions,
    /// Each seat's team, in a match with this many seats. By default, everyone is alone.
    pub teams: Vec<TeamId>,
    /// The match settings, where a request gives none.
    pub settings: MatchSettings,
    /// The password of a match whose request gives none.
    pub password: Option<Password>,
    token: blake3::Hash,
    data: PathBuf,
}

impl AdminConfig {
    /// Creates the default settings, with the bearer token and the host's data folder.
    pub fn new(listen: SocketAddr, token: &str, data: impl Into<PathBuf>) -> Result<Self, AdminError> {
        if token.len() < MIN_TOKEN_CHARS || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(AdminError::WeakToken(MIN_TOKEN_CHARS));
        }
        let token = blake3::hash(token.as_bytes());
        let data = data.into();
        Ok(Self {
            listen,
            map_folder: None,
            is_built_in_map: |_| false,
            options: MatchOptions::default(),
            teams: Vec::new(),
            settings: MatchSettings::default(),
            password: None,
            token,
            data,
        })
    }
}

/// The running admin API server. Dropping it closes its port and its connections.
pub struct AdminServer {
    state: Arc<ApiState>,
    address: SocketAddr,
    listener: JoinHandle<()>,
}

impl AdminServer {
    /// Starts to listen, on the caller's runtime. The receiver yields each match that is opened through the API, for
    /// the caller to read its events.
    pub async fn start<G: Game>(
        game: Arc<G>,
        host: Arc<Host<G>>,
        metrics: Arc<Metrics>,
        config: AdminConfig,
    ) -> Result<(Self, mpsc::UnboundedReceiver<HostedMatch>), AdminError> {
        let AdminConfig { listen, map_folder, is_built_in_map, options, teams, settings, password, token, data } =
            config;
        if let Some(folder) = &map_folder {
            folder.read_dir().map_err(|error| AdminError::Folder(folder.clone(), error))?;
        }
        let listener = TcpListener::bind(listen).await.map_err(|error| AdminError::Listen(listen, error))?;
        let address = listener.local_addr().map_err(|error| AdminError::Listen(listen, error))?;
        let (opened, to_follow) = mpsc::unbounded_channel();
        let state = Arc::new(ApiState {
            token,
            admin_handle: host.admin_handle(),
            match_factory: Arc::new(HostMatchFactory {
                game,
                host,
                map_folder,
                is_built_in_map,
                options,
                teams,
                settings,
                password,
                managed_matches: ManagedMatches::new(&data),
            }),
            opened: Mutex::new(opened),
            metrics,
            events: broadcast::Sender::new(UNREAD_EVENTS),
            is_draining: AtomicBool::new(false),
        });
        let listener = tokio::spawn(accept_all(listener, routes::router(Arc::clone(&state))));
        Ok((Self { state, address, listener }, to_follow))
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Broadcasts an event to the readers of the event stream. It never blocks.
    pub fn publish_event(&self, event: &Value) {
        if self.state.events.receiver_count() > 0 {
            let _ = self.state.events.send(event.to_string().into());
        }
    }

    /// Starts draining: the API opens no more matches, and reports that it is not ready.
    pub fn drain(&self) {
        self.state.is_draining.store(true, Ordering::Relaxed);
    }
}

impl std::fmt::Debug for AdminServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Admin").field(&self.address).finish()
    }
}

impl Drop for AdminServer {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

/// Accepts and serves connections. `axum::serve` would limit neither their number nor the time for a request's head.
async fn accept_all(listener: TcpListener, router: Router) {
    let mut connections = JoinSet::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((stream, _)) => {
                connections
                    .spawn(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())));
            }
            // Such as no file descriptor being free, which will not change at once.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}
