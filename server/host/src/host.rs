//! The host: one endpoint, one data folder, and the matches on them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use phalanx_lockstep::Game;
use phalanx_lockstep::text::printable;
use phalanx_protocol::{Fingerprint, HostUrl, MatchId};
use tokio::sync::watch;
use tracing::{error, warn};

use crate::club::ClubTask;
use crate::matches::launcher::{MatchLauncher, now};
use crate::matches::open::HostContext;
use crate::matches::registry::MatchRegistry;
use crate::net::admission::AdmissionControl;
use crate::net::browser::{BrowserGateway, WebCertificates};
use crate::net::identity::Identity;
use crate::net::mdns_responder::MdnsResponder;
use crate::net::quic_config::tls_config;
use crate::net::quic_listener::QuicListener;
use crate::players::authenticator::Authenticator;
use crate::storage::folder::{DataFolder, FolderLayout};
use crate::thread_pool::ThreadPools;
use crate::{AdminHandle, HostConfig, HostError, HostLoad, HostedMatch, Lobby, MatchConfig};

/// How long a shutdown waits for clients to be told that their connections are closed.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// How often the host saves new names, and looks for files of its own that have been deleted.
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(1);

/// A running host. Dropping it stops every match where it is, to be resumed by the next host on its data folder.
pub struct Host<G> {
    launcher: Arc<MatchLauncher<G>>,
    listener: QuicListener,
    address: SocketAddr,
    browsers: Option<BrowserGateway>,
    announcement: Mutex<Option<MdnsResponder>>,
}

impl<G: Game> Host<G> {
    /// Starts listening, and resumes and returns the matches that an earlier host left in the data folder.
    ///
    /// A match of an earlier version is [upgraded](Game::upgrade). One that can't be resumed is logged and left as it is.
    pub async fn start(game: Arc<G>, config: HostConfig) -> Result<(Self, Vec<HostedMatch>), HostError> {
        Self::start_choosing(game, config, |_| true).await
    }

    /// Like [`start`](Self::start), but discards each unstarted match for which `keep` returns false.
    pub async fn start_choosing(
        game: Arc<G>,
        config: HostConfig,
        keep: impl FnMut(&Lobby) -> bool,
    ) -> Result<(Self, Vec<HostedMatch>), HostError> {
        let HostConfig { listen, data, workers, limits, .. } = config;
        let folder = Arc::new(DataFolder::open(&data, config.disk)?);
        let identity = Identity::load_or_create(&folder)?;
        let fingerprint = Fingerprint(identity.signer.public_key());
        let web_certificates =
            config.browsers.as_ref().map(|browsers| WebCertificates::new(browsers.certificate_interval).map(Arc::new));
        let web_certificates = web_certificates.transpose().map_err(HostError::system("make a certificate"))?;
        let listener = QuicListener::bind(listen, &identity, web_certificates.clone())?;
        let address = listener.local_address().map_err(HostError::system("learn the socket's address"))?;
        let pools = ThreadPools::start(workers, config.job_scheduler)?;
        let (registry, club_receivers) = MatchRegistry::new(
            AdmissionControl::new(limits, now()),
            Authenticator::load(&folder, fingerprint, config.ticket_keys, &limits)?,
            config.metrics,
            FolderLayout::new(&data),
            fingerprint,
            &pools,
        );
        let browsers = match config.browsers.zip(web_certificates) {
            Some((browsers, certificates)) => Some(BrowserGateway {
                tls: Arc::new(tls_config(&identity, None).map_err(HostError::system("set up TLS"))?),
                certificates,
                registry: Arc::clone(&registry),
                origins: browsers.origins.into(),
                advertised_name: config.advertise.as_ref().map(|(name, _)| name.clone()),
                is_closed: watch::Sender::new(false),
            }),
            None => None,
        };
        let job_game = Arc::clone(&game);
        let context = HostContext {
            build: pools.matches.run(move || Ok(job_game.fingerprint())).await?,
            game,
            folder,
            spectator_secret: identity.derive("phalanx spectator keys 1"),
            signer: identity.signer,
            pace: config.pace,
            registry: Arc::clone(&registry),
        };
        let url = url_of(address, config.advertise, fingerprint);
        let launcher = Arc::new(MatchLauncher::new(context, url, pools, workers, limits));
        let resumed = Self::resume_all(&launcher, keep).await?;
        launcher.spawn(ClubTask::new(&launcher, config.club, &resumed).run(club_receivers));
        // Accept connections only now, or a returning client would be told that its match is gone.
        launcher.spawn(listener.clone().accept_all(Arc::clone(&registry), browsers.clone()));
        launcher.spawn(maintain_periodically(Arc::downgrade(&launcher.context.folder), registry));
        let announcement = config.announce_as.and_then(|name| {
            let started = MdnsResponder::start(address, fingerprint, launcher.context.game.name(), &name);
            started.inspect_err(|error| warn!("the host is not announced on its network: {error}")).ok()?
        });
        Ok((Self { launcher, listener, address, browsers, announcement: Mutex::new(announcement) }, resumed))
    }

    async fn resume_all(
        launcher: &MatchLauncher<G>,
        mut keep: impl FnMut(&Lobby) -> bool,
    ) -> Result<Vec<HostedMatch>, HostError> {
        let mut resuming = Vec::new();
        for id in launcher.context.folder.unclosed()? {
            // A room's players have to be ready again after a restart.
            if launcher.lobby(&id).is_some_and(|lobby| lobby.manifest.is_from_room || !keep(&lobby)) {
                launcher.context.folder.remove_manifest(&id);
                continue;
            }
            let context = Arc::clone(&launcher.context);
            let name = id.clone();
            let pool = launcher.pools.matches.clone();
            resuming.push(async move { (id, pool.run(move || context.resume(&name, now)).await) });
        }
        let mut opened = Vec::new();
        // All workers share this work, since an upgrade simulates in an interpreter and takes seconds.
        for (id, result) in join_all(resuming).await {
            match result {
                Ok(resumed) => opened.push((id, resumed)),
                Err(error @ HostError::JournalInUse(_)) => return Err(error),
                Err(error) => {
                    let reason = printable(&error.to_string()).to_string();
                    warn!("{reason}");
                    launcher.context.registry.mark_suspended(id, reason);
                }
            }
        }
        // Launch them all together, or the first would use up its wait for players while the others are restored.
        opened.into_iter().map(|(id, opened)| launcher.launch(id, opened)).collect()
    }

    /// Why a match in the data folder could not be resumed when the host started, if that is so.
    pub fn resume_failure(&self, id: &MatchId) -> Option<String> {
        self.launcher.context.registry.resume_failure(id)
    }

    /// Opens a match's lobby, which outlasts a restart of the host as the match does.
    pub async fn open(&self, config: MatchConfig) -> Result<HostedMatch, HostError> {
        self.launcher.open(config).await
    }

    /// Checks that no match has this name: no open one, no suspended one, and none with a replay.
    pub fn check_name(&self, id: &MatchId) -> Result<(), HostError> {
        self.launcher.check_name(id)
    }

    /// A random name that no match of this host has had.
    pub fn unused_id(&self) -> Result<MatchId, HostError> {
        self.launcher.unused_id()
    }

    /// The host's current load.
    pub fn load(&self) -> HostLoad {
        self.launcher.context.registry.load()
    }

    /// Checks that the host has the capacity for another match.
    pub fn check_capacity(&self) -> Result<(), HostError> {
        self.launcher.check_capacity()
    }

    /// A handle for administering the host and its matches.
    pub fn admin_handle(&self) -> AdminHandle {
        let HostContext { registry, folder, .. } = &*self.launcher.context;
        AdminHandle { registry: Arc::clone(registry), folder: Arc::clone(folder), url: self.url().clone() }
    }

    /// The host's URL, with which players see its rooms and its public matches.
    pub fn url(&self) -> &HostUrl {
        &self.launcher.url
    }

    /// The way in for browsers, if the host [takes them](HostConfig::browsers).
    pub fn browser_gateway(&self) -> Option<BrowserGateway> {
        self.browsers.clone()
    }

    /// The address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The fingerprint of the host's key, by which clients identify it.
    pub fn fingerprint(&self) -> Fingerprint {
        self.url().fingerprint
    }

    /// Like dropping the host, but tells its clients first.
    pub async fn shut_down(self) {
        self.suspend().await;
    }

    /// Like [`shut_down`](Self::shut_down), for a host that is shared. Its data folder stays locked until it is dropped.
    pub async fn suspend(&self) {
        self.listener.close();
        if let Some(browsers) = &self.browsers {
            browsers.is_closed.send_replace(true);
        }
        self.announcement.lock().unwrap_or_else(PoisonError::into_inner).take();
        // Restore deleted files while the matches still have their journals open.
        let context = Arc::clone(&self.launcher.context);
        if let Err(error) = self.launcher.pools.replays.run(move || maintain(&context.folder, &context.registry)).await
        {
            error!("{error}");
        }
        self.launcher.stop_tasks().await;
        // A client that doesn't hear of it in time finds out by its own timeout.
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.listener.wait_idle()).await;
    }
}

/// The URL of a host that is bound to `address`.
fn url_of(address: SocketAddr, advertise: Option<(String, Option<u16>)>, fingerprint: Fingerprint) -> HostUrl {
    // A host on every address doesn't know which one others reach it by. Loopback at least works here.
    let ip = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    let (host, port) = advertise.unwrap_or((ip.to_string(), None));
    HostUrl { host, port: port.unwrap_or(address.port()), fingerprint }
}

/// Writes the names if they have changed, and whatever has been deleted from the data folder.
fn maintain(folder: &DataFolder, registry: &MatchRegistry) -> Result<(), HostError> {
    folder.restore().and(registry.authenticator.names.save(folder))
}

/// Maintains the data folder until it is closed, and logs the first failure of each series.
async fn maintain_periodically(folder: Weak<DataFolder>, registry: Arc<MatchRegistry>) {
    let mut was_failing = false;
    loop {
        tokio::time::sleep(MAINTENANCE_INTERVAL).await;
        let Some(folder) = folder.upgrade() else { return };
        let job_registry = Arc::clone(&registry);
        let result = registry.replay_pool.run(move || maintain(&folder, &job_registry)).await;
        if let Err(error) = &result
            && !was_failing
        {
            error!("{error}; the host keeps trying");
        }
        was_failing = result.is_err();
    }
}
