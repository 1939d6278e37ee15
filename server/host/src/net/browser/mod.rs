//! Clients in browsers. Each has a [tunnel](phalanx_tunnel) in a WebTransport session or a WebSocket.

mod certificates;
mod web_transport;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::limits::IDLE_TIMEOUT;
use phalanx_protocol::{ChannelBinding, DisconnectCode, DisconnectReason, PeerAddress};
use phalanx_tunnel::{Carrier, Tunnel, TunnelReader, TunnelWriter, handshake};
use rustls::{ServerConfig, ServerConnection};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tracing::debug;

pub(crate) use self::certificates::WebCertificates;
pub(crate) use self::web_transport::H3_ALPN;
use crate::Metric;
use crate::matches::registry::MatchRegistry;
use crate::net::admission::{Admission, ConnectionPermit};
use crate::net::connection::serve_connection;
use crate::net::transport::{ConnectionInfo, StreamClosed, StreamReader, StreamWriter, Transport};

/// How long a tunnel may be quiet before the host pings. A client pings sooner, so this only finds one that is gone.
const KEEP_ALIVE: Duration = Duration::from_secs(2);

/// The settings of a host that takes clients in browsers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BrowserConfig {
    /// How often the certificate for WebTransport is replaced. By default, every 4 days, which is also the most.
    pub certificate_interval: Duration,
    /// The origins whose pages may connect, beside those at the host's own name or address. By default, none.
    pub origins: Vec<String>,
}

impl Default for BrowserConfig {
    fn default() -> Self {
        Self { certificate_interval: certificates::MAX_INTERVAL, origins: Vec::new() }
    }
}

/// A host's acceptor of browser connections. A web server publishes its WebTransport settings, and hands it WebSockets.
#[derive(Clone)]
pub struct BrowserGateway {
    pub(crate) tls: Arc<ServerConfig>,
    pub(crate) certificates: Arc<WebCertificates>,
    pub(crate) registry: Arc<MatchRegistry>,
    pub(crate) origins: Arc<[String]>,
    /// The name or address that the host advertises.
    pub(crate) advertised_name: Option<String>,
    pub(crate) is_closed: watch::Sender<bool>,
}

/// A place among a host's handshakes, for one WebSocket.
pub struct HandshakePermit(ConnectionPermit);

impl BrowserGateway {
    /// The SHA-256 hashes of the present and the next certificate for WebTransport.
    pub fn certificate_hashes(&self) -> Vec<[u8; 32]> {
        self.certificates.hashes()
    }

    /// Has the history link its matches to the page, whose link to the host this is. Only the first call counts.
    pub fn set_host_link(&self, link: String) {
        self.registry.history.host_link.get_or_init(|| link);
    }

    /// Whether a page of this origin may connect, when it asks for the host by this name and perhaps port.
    ///
    /// Any other site can make its own name lead here (DNS rebinding), so the name has to be one that it can't have.
    pub fn allows_origin(&self, origin: &str, requested_authority: &str) -> bool {
        let authority = origin.strip_prefix("https://").or(origin.strip_prefix("http://"));
        let name = requested_authority.split(':').next().unwrap_or_default().to_ascii_lowercase();
        let is_address = name.starts_with('[') || name.parse::<Ipv4Addr>().is_ok();
        let is_advertised = self.advertised_name.as_ref().is_some_and(|ours| ours.eq_ignore_ascii_case(&name));
        let is_own_name = is_address || is_advertised || name == "localhost" || name.ends_with(".local");
        (is_own_name && authority.is_some_and(|authority| authority.eq_ignore_ascii_case(requested_authority)))
            || self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
    }

    /// Counts a handshake from this address, unless that exceeds [a limit](crate::HostLimits).
    pub fn admit(&self, address: SocketAddr) -> Option<HandshakePermit> {
        match self.registry.admission.check_handshake(address.ip().into(), true, Instant::now().into_std()) {
            Admission::Accept(permit) => Some(HandshakePermit(permit)),
            Admission::Retry | Admission::Refuse => {
                self.registry.metrics.record(Metric::RefusedHandshake);
                None
            }
        }
    }

    /// Serves a client until its connection ends. It came from `remote` to the address `local`.
    pub async fn serve(&self, carrier: impl Carrier, permit: HandshakePermit, remote: SocketAddr, local: SocketAddr) {
        self.serve_carrier(carrier, permit.0, remote, PeerAddress::new(remote.ip(), Some(local.ip()))).await;
    }

    async fn serve_carrier(
        &self,
        carrier: impl Carrier,
        permit: ConnectionPermit,
        address: SocketAddr,
        source: PeerAddress,
    ) {
        let Ok(tls) = ServerConnection::new(Arc::clone(&self.tls)) else { return };
        let Ok(Ok((tunnel, driver))) = timeout(IDLE_TIMEOUT, handshake(carrier, tls.into())).await else {
            return debug!(%address, "a handshake failed");
        };
        let serve = async {
            let transport = TunnelTransport { tunnel: tunnel.clone(), address };
            serve_connection(transport, source, permit, &self.registry).await;
            tunnel.close(DisconnectReason::new(DisconnectCode::Interrupted, ""));
        };
        let close_with_host = async {
            let mut is_closed = self.is_closed.subscribe();
            tokio::select! {
                _ = tunnel.ended() => {}
                _ = is_closed.wait_for(|is_closed| *is_closed) => {}
            }
            tunnel.close(DisconnectReason::new(DisconnectCode::Interrupted, "the host is shutting down"));
        };
        tokio::join!(serve, driver.run(KEEP_ALIVE, sleep), close_with_host);
    }
}

impl std::fmt::Debug for BrowserGateway {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("BrowserGateway").finish_non_exhaustive()
    }
}

/// A tunnel as a [`Transport`].
struct TunnelTransport {
    tunnel: Tunnel,
    address: SocketAddr,
}

impl Transport for TunnelTransport {
    type Writer = TunnelWriter;
    type Reader = TunnelReader;

    async fn accept_stream(&self) -> Option<(TunnelWriter, TunnelReader)> {
        self.tunnel.take_stream().await
    }

    async fn read_datagram(&self) -> Option<Bytes> {
        self.tunnel.read_datagram().await
    }

    async fn closed(&self) {
        self.tunnel.ended().await;
    }

    fn send_datagram(&self, datagram: Bytes) {
        self.tunnel.send_datagram(datagram);
    }

    /// It does nothing, since a carrier's window is fixed when that is set up.
    fn set_send_window(&self, _: u64) {}

    fn binding(&self) -> ChannelBinding {
        self.tunnel.binding()
    }

    fn info(&self) -> ConnectionInfo {
        ConnectionInfo { address: self.address, round_trip: self.tunnel.round_trip() }
    }

    fn close(&self, reason: &DisconnectReason) {
        self.tunnel.close(reason.clone());
    }
}

impl StreamWriter for TunnelWriter {
    async fn write(&mut self, mut bytes: Bytes) -> Result<(), StreamClosed> {
        while !bytes.is_empty() {
            self.write_some(&mut bytes).await.ok_or(StreamClosed)?;
        }
        Ok(())
    }
}

impl StreamReader for TunnelReader {
    async fn read(&mut self) -> Option<Bytes> {
        TunnelReader::read(self).await
    }
}
