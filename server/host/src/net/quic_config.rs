//! Setting up the QUIC endpoint: its socket, TLS, and the limits on the memory that a peer can take.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use phalanx_protocol::ALPN;
use phalanx_protocol::limits::{IDLE_TIMEOUT, INITIAL_RTT};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig};
use quinn_proto::HashedConnectionIdGenerator;
use ring::hmac;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use socket2::{Domain, Socket, Type};
use tracing::{info, warn};

use crate::net::browser::{H3_ALPN, WebCertificates};
use crate::net::identity::Identity;
use crate::{HostError, ListenSocket};

const SOCKET_BUFFER_BYTES: usize = 4 << 20;
const RECEIVE_WINDOW_BYTES: u32 = 512 << 10;
const SEND_WINDOW_BYTES: u64 = 1 << 20;
const DATAGRAM_RECEIVE_BYTES: usize = 64 << 10;
/// Each datagram repeats the ones before it, so a long queue would hold nothing but stale copies.
const DATAGRAM_SEND_BYTES: usize = 4 << 10;
const MAX_WAITING_HANDSHAKES: usize = 1024;
const HANDSHAKE_BUFFER_BYTES: u64 = 16 << 10;

pub(crate) fn bind(
    listen: ListenSocket,
    identity: &Identity,
    web: Option<Arc<WebCertificates>>,
) -> Result<Endpoint, HostError> {
    // With the same two keys, a restarted host tells its old clients at once that their connections are gone.
    let reset_key = hmac::Key::new(hmac::HMAC_SHA256, &identity.derive("phalanx stateless reset 1"));
    let id_key = identity.derive("phalanx connection ids 1");
    let id_key = u64::from_le_bytes(std::array::from_fn(|at| id_key[at]));
    let mut config = EndpointConfig::new(Arc::new(reset_key));
    config.cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)));

    let server = Some(server_config(identity, web).map_err(HostError::system("set up TLS"))?);
    let runtime = Arc::new(TokioRuntime);
    match listen {
        ListenSocket::Udp(address) => udp_socket(address)
            .and_then(|socket| Endpoint::new(config, server, socket, runtime))
            .map_err(|error| HostError::Listen(address, error)),
        ListenSocket::Simulated { socket, seed } => {
            config.rng_seed(Some(seed));
            Endpoint::new_with_abstract_socket(config, server, socket, runtime).map_err(HostError::system("listen"))
        }
    }
}

fn udp_socket(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // Both options are best effort: `[::]` should serve IPv4 too, and a burst from many clients should find room.
    if address.is_ipv6() {
        let _ = socket.set_only_v6(false);
    }
    let _ = socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    // Linux reports twice what it grants, since it counts its own bookkeeping.
    let reported = socket.recv_buffer_size().unwrap_or(usize::MAX);
    match small_buffer_message(if cfg!(target_os = "linux") { reported / 2 } else { reported }) {
        Some(message) if address.ip().is_loopback() => info!("{message}"),
        Some(message) => warn!("{message}"),
        None => {}
    }
    socket.bind(&address.into()).map(|()| socket.into())
}

fn small_buffer_message(granted_bytes: usize) -> Option<String> {
    let setting = if cfg!(target_os = "linux") { "net.core.rmem_max" } else { "the system's limit" };
    (granted_bytes < SOCKET_BUFFER_BYTES).then(|| {
        format!(
            "{setting} caps the UDP receive buffer at {granted_bytes} bytes, so a host with many clients may drop \
             packets; raise it to {SOCKET_BUFFER_BYTES}"
        )
    })
}

/// The choice of a certificate: the short-lived one for a browser's HTTP/3, and otherwise the host's own.
#[derive(Debug)]
struct CertificateByProtocol {
    own: Arc<CertifiedKey>,
    web: Option<Arc<WebCertificates>>,
}

impl ResolvesServerCert for CertificateByProtocol {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        match &self.web {
            Some(web) if !hello.alpn()?.any(|protocol| protocol == ALPN) => Some(web.in_use()),
            _ => Some(Arc::clone(&self.own)),
        }
    }
}

/// The TLS settings with the host's own key. With `web`, they also serve HTTP/3.
pub(crate) fn tls_config(
    identity: &Identity,
    web: Option<Arc<WebCertificates>>,
) -> Result<rustls::ServerConfig, rustls::Error> {
    #[allow(deprecated, reason = "it only lacks post-quantum key exchange, and builds without CMake")]
    let provider = rustls::crypto::ring::default_provider();
    let own = CertifiedKey::from_der(vec![identity.certificate.clone()], identity.key.clone_key().into(), &provider)?;
    let protocols = [ALPN].into_iter().chain(web.is_some().then_some(H3_ALPN)).map(<[u8]>::to_vec).collect();
    let mut tls = rustls::ServerConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(CertificateByProtocol { own: Arc::new(own), web }));
    tls.alpn_protocols = protocols;
    tls.send_tls13_tickets = 0;
    Ok(tls)
}

fn server_config(
    identity: &Identity,
    web: Option<Arc<WebCertificates>>,
) -> Result<ServerConfig, Box<dyn std::error::Error>> {
    // A browser gives up unless the handshake allows HTTP/3's three streams. A native client's are never read.
    let uni_streams: u8 = if web.is_some() { 3 } else { 0 };
    let tls = tls_config(identity, web)?;
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(uni_streams.into())
        .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
        .receive_window(RECEIVE_WINDOW_BYTES.into())
        .send_window(SEND_WINDOW_BYTES)
        .datagram_receive_buffer_size(Some(DATAGRAM_RECEIVE_BYTES))
        .datagram_send_buffer_size(DATAGRAM_SEND_BYTES)
        .max_idle_timeout(Some(IDLE_TIMEOUT.try_into()?))
        .initial_rtt(INITIAL_RTT)
        .mtu_discovery_config(None);

    let mut server = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    server
        .transport_config(Arc::new(transport))
        .max_incoming(MAX_WAITING_HANDSHAKES)
        .incoming_buffer_size(HANDSHAKE_BUFFER_BYTES);
    // Whether quinn hands out tokens for later connections would otherwise depend on the features that other crates enable.
    server.validation_token.sent(0).log(Arc::new(quinn::NoneTokenLog));
    Ok(server)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_capped_buffer_is_reported_with_the_setting_that_caps_it() {
        assert!(
            small_buffer_message(212_992)
                .unwrap()
                .starts_with("net.core.rmem_max caps the UDP receive buffer at 212992")
        );
        assert_eq!(small_buffer_message(SOCKET_BUFFER_BYTES), None);
    }
}
