//! WebTransport sessions on the host's own QUIC endpoint, as carriers of tunnels.

use bytes::Bytes;
use phalanx_protocol::PeerAddress;
use phalanx_protocol::limits::IDLE_TIMEOUT;
use phalanx_tunnel::Carrier;
use quinn::Connection;
use tokio::sync::Mutex;
use tokio::time::timeout;
use tracing::debug;
use web_transport_quinn::http::{StatusCode, header};
use web_transport_quinn::{RecvStream, Request, SendStream, Session};

use super::BrowserGateway;
use crate::net::admission::ConnectionPermit;
use crate::net::replay_sender::REPLAY_SEND_WINDOW_BYTES;

pub(crate) const H3_ALPN: &[u8] = b"h3";

/// A session, with its one stream.
struct WebTransportCarrier {
    session: Session,
    send: Mutex<SendStream>,
    receive: Mutex<RecvStream>,
}

impl BrowserGateway {
    /// Serves a QUIC connection that has asked for HTTP/3, until it ends.
    pub(crate) async fn serve_web_transport(
        &self,
        connection: Connection,
        permit: ConnectionPermit,
        source: PeerAddress,
    ) {
        let address = connection.remote_address();
        // The session's request takes one stream.
        connection.set_max_concurrent_bi_streams(2u8.into());
        connection.set_send_window(REPLAY_SEND_WINDOW_BYTES);
        match timeout(IDLE_TIMEOUT, self.accept_session(connection.clone())).await {
            Ok(Some(carrier)) => self.serve_carrier(carrier, permit, address, source).await,
            _ => debug!(%address, "no WebTransport session came about"),
        }
        connection.close(0u8.into(), b"");
    }

    async fn accept_session(&self, connection: Connection) -> Option<WebTransportCarrier> {
        let request = Request::accept(connection).await.ok()?;
        let origin = request.headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok()).unwrap_or_default();
        // The page's TCP port has nothing to do with this UDP port.
        let port = origin
            .rfind(':')
            .map(|at| &origin[at..])
            .filter(|port| port[1..].parse::<u16>().is_ok())
            .unwrap_or_default();
        if !self.allows_origin(origin, &format!("{}{port}", request.url.host_str().unwrap_or_default())) {
            request.reject(StatusCode::FORBIDDEN).await.ok()?;
            return None;
        }
        let session = request.ok().await.ok()?;
        let (send, receive) = session.accept_bi().await.ok()?;
        Some(WebTransportCarrier { session, send: send.into(), receive: receive.into() })
    }
}

impl Carrier for WebTransportCarrier {
    async fn read(&self) -> Option<Bytes> {
        Some(self.receive.lock().await.read_chunk(usize::MAX, true).await.ok()??.bytes)
    }

    async fn write(&self, bytes: Bytes) -> Option<()> {
        self.send.lock().await.write_chunk(bytes).await.ok()
    }

    fn has_datagrams(&self) -> bool {
        true
    }

    async fn read_datagram(&self) -> Option<Bytes> {
        self.session.read_datagram().await.ok()
    }

    fn send_datagram(&self, datagram: Bytes) {
        let _ = self.session.send_datagram(datagram);
    }
}
