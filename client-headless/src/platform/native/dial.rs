//! Making connections to one host.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::HostUrl;
use phalanx_protocol::limits::{IDLE_TIMEOUT, INITIAL_RTT, KEEP_ALIVE};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{Connection, Endpoint, EndpointConfig, TokioRuntime, TransportConfig};
use tokio::net::lookup_host;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::key_pinning::PinnedKeyVerifier;
use crate::{ClientError, ClientSocket};

/// The interval between new handshakes. QUIC backs off exponentially, so a new one finds a restarted host sooner.
const DIAL_INTERVAL: Duration = Duration::from_secs(1);
const RECEIVE_WINDOW_BYTES: u32 = 4 << 20;
const DATAGRAM_RECEIVE_BYTES: usize = 256 << 10;
/// The datagram send buffer. Each datagram repeats the ones before it, so a long queue would hold only stale copies.
const DATAGRAM_SEND_BYTES: usize = 4 << 10;
/// How long to wait for the host to be told that a connection is closed.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(200);

/// Makes QUIC connections to one host, for a program that drives a session itself. A [`Client`](crate::Client) has its own.
#[derive(Debug)]
pub struct Dialer {
    url: HostUrl,
    socket: ClientSocket,
    verifier: Arc<PinnedKeyVerifier>,
    config: quinn::ClientConfig,
    /// The IPv4 and the IPv6 endpoint, each bound on first use.
    endpoints: [Option<Endpoint>; 2],
    attempts: usize,
}

impl Dialer {
    /// Creates a dialer that accepts only the host with the URL's fingerprint.
    pub fn new(url: impl Into<HostUrl>, socket: ClientSocket) -> Result<Self, ClientError> {
        Self::with_keep_alive(url.into(), socket, KEEP_ALIVE)
    }

    pub(crate) fn with_keep_alive(
        url: HostUrl,
        socket: ClientSocket,
        keep_alive: Duration,
    ) -> Result<Self, ClientError> {
        let (verifier, tls) =
            PinnedKeyVerifier::with_tls(url.fingerprint).map_err(ClientError::system("set up TLS"))?;
        let tls = QuicClientConfig::try_from(tls).map_err(ClientError::system("set up TLS"))?;
        let mut transport = TransportConfig::default();
        transport
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
            .receive_window(RECEIVE_WINDOW_BYTES.into())
            .datagram_receive_buffer_size(Some(DATAGRAM_RECEIVE_BYTES))
            .datagram_send_buffer_size(DATAGRAM_SEND_BYTES)
            .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
            .keep_alive_interval(Some(keep_alive))
            .initial_rtt(INITIAL_RTT)
            .mtu_discovery_config(None);
        let mut config = quinn::ClientConfig::new(Arc::new(tls));
        config.transport_config(Arc::new(transport));
        Ok(Self { url, socket, verifier, config, endpoints: [None, None], attempts: 0 })
    }

    /// Tries the host's addresses in rotation until one answers. Earlier attempts keep running beside later ones.
    pub async fn dial(&mut self, deadline: Instant) -> Result<Connection, ClientError> {
        let mut handshakes = JoinSet::new();
        let mut cause = format!("no answer; {}", troubleshooting_hint(&self.url.host, self.url.port));
        while Instant::now() < deadline {
            let next_try = deadline.min(Instant::now() + DIAL_INTERVAL);
            match timeout_at(deadline, self.start_handshake()).await {
                Ok(Ok(connecting)) => {
                    handshakes.spawn(connecting);
                }
                Ok(Err(error)) => cause = error.to_string(),
                Err(_) => cause = "looking up its name took too long".to_owned(),
            }
            while let Ok(Some(Ok(handshake))) = timeout_at(next_try, handshakes.join_next()).await {
                match (handshake, self.verifier.rejection()) {
                    (Ok(connection), _) => return Ok(connection),
                    (Err(_), Some(rejection)) => return Err(rejection),
                    (Err(quinn::ConnectionError::TimedOut), None) => {}
                    (Err(error), None) => cause = error.to_string(),
                }
            }
            sleep_until(next_try).await;
        }
        Err(self.unreachable(cause))
    }

    pub(crate) fn unreachable(&self, cause: String) -> ClientError {
        ClientError::Unreachable { address: self.url.authority(), cause }
    }

    /// Closes all connections, and waits briefly for the host to be told.
    pub(crate) async fn close(&self) {
        for endpoint in self.endpoints.iter().flatten() {
            endpoint.close(0u8.into(), b"");
            // If the close frame is lost, the host's idle timeout ends the connection.
            let _ = timeout(CLOSE_TIMEOUT, endpoint.wait_idle()).await;
        }
    }

    /// Resolves the host's name, and starts a handshake with its next address.
    async fn start_handshake(&mut self) -> io::Result<quinn::Connecting> {
        let addresses: Vec<SocketAddr> = lookup_host((self.url.host.as_str(), self.url.port)).await?.collect();
        let address = self.attempts.checked_rem(addresses.len()).map(|at| addresses[at]);
        let address = address.ok_or_else(|| io::Error::other("its name has no address"))?;
        self.attempts += 1;
        let endpoint = match &mut self.endpoints[usize::from(address.is_ipv6())] {
            Some(endpoint) => endpoint,
            slot => slot.insert(bind(&self.socket, address.ip())?),
        };
        endpoint.connect_with(self.config.clone(), address, "phalanx").map_err(io::Error::other)
    }
}

/// Returns troubleshooting advice for a host that does not answer.
fn troubleshooting_hint(host: &str, port: u16) -> String {
    if host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        "check that the host is running on this machine; for another, put that one's address into the URL".into()
    } else {
        format!("check that the host is running, and that its firewall and its router let UDP port {port} through")
    }
}

fn bind(socket: &ClientSocket, remote: IpAddr) -> io::Result<Endpoint> {
    let mut config = EndpointConfig::default();
    let runtime = Arc::new(TokioRuntime);
    if let ClientSocket::Simulated { socket, seed } = socket {
        config.rng_seed(Some(*seed));
        return Endpoint::new_with_abstract_socket(config, None, Arc::clone(socket), runtime);
    }
    // A match on this machine opens no port to the outside.
    let local: IpAddr = match (remote, remote.is_loopback()) {
        (IpAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (IpAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (IpAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (IpAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    Endpoint::new(config, None, UdpSocket::bind((local, 0))?, runtime)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hint_names_a_loopback_address_or_else_a_firewall() {
        assert!(
            ["127.0.0.1", "::1", "localhost"]
                .iter()
                .all(|host| troubleshooting_hint(host, 7000).contains("this machine"))
        );
        assert!(
            ["192.0.2.7", "play.example.org"]
                .iter()
                .all(|host| troubleshooting_hint(host, 7000).contains("UDP port 7000"))
        );
    }
}
