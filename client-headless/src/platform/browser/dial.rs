//! Making tunnels to the host that has served the page.

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::limits::{IDLE_TIMEOUT, KEEP_ALIVE};
use phalanx_protocol::{DisconnectCode, DisconnectReason, HostUrl};
use phalanx_tunnel::{Tunnel, handshake};
use rustls::ClientConnection;

use super::carrier::BrowserCarrier;
use super::{Instant, sleep, sleep_until};
use crate::key_pinning::PinnedKeyVerifier;
use crate::{ClientError, ClientSocket};

/// The least time between two attempts.
const DIAL_INTERVAL: Duration = Duration::from_secs(1);

/// Makes tunnels to one host, and has one at a time.
pub struct Dialer {
    url: HostUrl,
    verifier: Arc<PinnedKeyVerifier>,
    tls: Arc<rustls::ClientConfig>,
    keep_alive: Duration,
    tunnel: Option<Tunnel>,
}

impl Dialer {
    pub(crate) fn new(url: impl Into<HostUrl>, socket: ClientSocket) -> Result<Self, ClientError> {
        Self::with_keep_alive(url.into(), socket, KEEP_ALIVE)
    }

    pub(crate) fn with_keep_alive(url: HostUrl, _: ClientSocket, keep_alive: Duration) -> Result<Self, ClientError> {
        let (verifier, tls) =
            PinnedKeyVerifier::with_tls(url.fingerprint).map_err(ClientError::system("set up TLS"))?;
        Ok(Self { url, verifier, tls: Arc::new(tls), keep_alive, tunnel: None })
    }

    /// Tries until the host has proven its key. A host with another key is not tried again.
    pub(crate) async fn dial(&mut self, deadline: Instant) -> Result<Tunnel, ClientError> {
        self.close().await;
        let mut cause = "no answer".to_owned();
        while Instant::now() < deadline {
            let started = Instant::now();
            let attempt = tokio::select! {
                attempt = self.attempt() => attempt,
                () = sleep_until(deadline.min(started + IDLE_TIMEOUT)) => Err(cause),
            };
            match (attempt, self.verifier.rejection()) {
                (Ok(tunnel), _) => return Ok(self.tunnel.insert(tunnel).clone()),
                (Err(_), Some(rejection)) => return Err(rejection),
                (Err(failure), None) => cause = failure,
            }
            sleep_until(deadline.min(started + DIAL_INTERVAL)).await;
        }
        Err(self.unreachable(cause))
    }

    pub(crate) fn unreachable(&self, cause: String) -> ClientError {
        ClientError::Unreachable { address: self.url.authority(), cause }
    }

    /// Closes the tunnel. Its driver goes on until the host has been told.
    pub(crate) async fn close(&self) {
        if let Some(tunnel) = &self.tunnel {
            tunnel.close(DisconnectReason::new(DisconnectCode::Interrupted, ""));
        }
    }

    async fn attempt(&self) -> Result<Tunnel, String> {
        let name = "phalanx".try_into().expect("it is a valid name");
        let tls = ClientConnection::new(Arc::clone(&self.tls), name).map_err(|error| error.to_string())?;
        let (tunnel, driver) =
            handshake(BrowserCarrier::open().await?, tls.into()).await.map_err(|end| end.to_string())?;
        wasm_bindgen_futures::spawn_local(driver.run(self.keep_alive, sleep));
        Ok(tunnel)
    }
}
