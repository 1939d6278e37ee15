//! Accepting QUIC connections, and QUIC as a [`Transport`].

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use phalanx_protocol::limits::IDLE_TIMEOUT;
use phalanx_protocol::{ChannelBinding, DisconnectCode, DisconnectReason, PeerAddress};
use quinn::crypto::rustls::HandshakeData;
use quinn::{Connection, Endpoint, Incoming, RecvStream, SendStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};
use tracing::debug;

use crate::matches::registry::MatchRegistry;
use crate::net::admission::{Admission, ConnectionPermit};
use crate::net::browser::{BrowserGateway, H3_ALPN, WebCertificates};
use crate::net::connection::serve_connection;
use crate::net::identity::Identity;
use crate::net::quic_config;
use crate::net::transport::{ConnectionInfo, StreamClosed, StreamReader, StreamWriter, Transport};
use crate::{HostError, ListenSocket, Metric};

/// The host's QUIC endpoint. Its clones share one socket.
#[derive(Clone)]
pub(crate) struct QuicListener(Endpoint);

impl QuicListener {
    pub(crate) fn bind(
        listen: ListenSocket,
        identity: &Identity,
        web: Option<Arc<WebCertificates>>,
    ) -> Result<Self, HostError> {
        quic_config::bind(listen, identity, web).map(Self)
    }

    pub(crate) fn local_address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// Serves every connection. Dropping the future drops them all.
    pub(crate) async fn accept_all(self, registry: Arc<MatchRegistry>, browsers: Option<BrowserGateway>) {
        let mut connections = JoinSet::new();
        while let Some(incoming) = self.0.accept().await {
            while connections.try_join_next().is_some() {}
            let address = incoming.remote_address().ip().into();
            match registry.admission.check_handshake(
                address,
                incoming.remote_address_validated(),
                Instant::now().into_std(),
            ) {
                Admission::Accept(permit) => {
                    connections.spawn(handshake(incoming, permit, Arc::clone(&registry), browsers.clone()));
                }
                Admission::Retry => {
                    // It fails only for an address that is validated already.
                    let _ = incoming.retry();
                }
                Admission::Refuse => {
                    registry.metrics.record(Metric::RefusedHandshake);
                    incoming.refuse();
                }
            }
        }
    }

    /// Closes every connection, and accepts no more.
    pub(crate) fn close(&self) {
        self.0.close((DisconnectCode::Interrupted as u32).into(), b"the host is shutting down");
    }

    /// Waits until the clients have been told of the [close](Self::close).
    pub(crate) async fn wait_idle(&self) {
        self.0.wait_idle().await;
    }
}

async fn handshake(
    incoming: Incoming,
    permit: ConnectionPermit,
    registry: Arc<MatchRegistry>,
    browsers: Option<BrowserGateway>,
) {
    let address = incoming.remote_address();
    let source = PeerAddress::new(address.ip(), incoming.local_ip());
    match timeout(IDLE_TIMEOUT, incoming).await {
        Ok(Ok(connection)) => match browsers.filter(|_| protocol_of(&connection).as_deref() == Some(H3_ALPN)) {
            // Boxed, so that a native client's task does not have its size.
            Some(browsers) => Box::pin(browsers.serve_web_transport(connection, permit, source)).await,
            None => serve_connection(connection, source, permit, &registry).await,
        },
        _ => debug!(%address, "a handshake failed"),
    }
}

fn protocol_of(connection: &Connection) -> Option<Vec<u8>> {
    connection.handshake_data()?.downcast::<HandshakeData>().ok()?.protocol
}

impl Transport for Connection {
    type Writer = SendStream;
    type Reader = RecvStream;

    async fn accept_stream(&self) -> Option<(SendStream, RecvStream)> {
        self.accept_bi().await.ok()
    }

    async fn read_datagram(&self) -> Option<Bytes> {
        Connection::read_datagram(self).await.ok()
    }

    async fn closed(&self) {
        Connection::closed(self).await;
    }

    fn send_datagram(&self, datagram: Bytes) {
        let _ = Connection::send_datagram(self, datagram);
    }

    fn set_send_window(&self, bytes: u64) {
        Connection::set_send_window(self, bytes);
    }

    fn binding(&self) -> ChannelBinding {
        let mut binding = ChannelBinding([0; 32]);
        self.export_keying_material(&mut binding.0, ChannelBinding::TLS_LABEL, b"").expect("the handshake is done");
        binding
    }

    fn info(&self) -> ConnectionInfo {
        ConnectionInfo { address: self.remote_address(), round_trip: self.rtt() }
    }

    fn close(&self, reason: &DisconnectReason) {
        if self.close_reason().is_none() {
            debug!(address = %self.remote_address(), "closing a connection: {reason}");
            Connection::close(self, reason.code().into(), reason.reason.as_bytes());
        }
    }
}

impl StreamWriter for SendStream {
    async fn write(&mut self, bytes: Bytes) -> Result<(), StreamClosed> {
        self.write_chunk(bytes).await.map_err(|_| StreamClosed)
    }
}

impl StreamReader for RecvStream {
    async fn read(&mut self) -> Option<Bytes> {
        Some(self.read_chunk(usize::MAX, true).await.ok()??.bytes)
    }
}
