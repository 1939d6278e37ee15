//! The interface between the host and the protocol that carries a connection.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, DisconnectReason};

/// The address and the round trip of a player's connection.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ConnectionInfo {
    /// The client's address.
    pub address: SocketAddr,
    /// The transport's estimate of the round trip.
    pub round_trip: Duration,
}

/// One client's connection after its handshake. It has one reliable stream, and datagrams that may be lost.
///
/// The methods that never wait can be called through `dyn Transport`, which is all that a match needs.
pub(crate) trait Transport: Send + Sync + 'static {
    type Writer: StreamWriter
    where
        Self: Sized;
    type Reader: StreamReader
    where
        Self: Sized;

    /// Waits for the client to open the stream. `None` if the connection is lost first.
    fn accept_stream(&self) -> impl Future<Output = Option<(Self::Writer, Self::Reader)>> + Send
    where
        Self: Sized;

    /// Waits for the next datagram, or gives `None` once the connection is lost. Dropping the future loses nothing.
    fn read_datagram(&self) -> impl Future<Output = Option<Bytes>> + Send
    where
        Self: Sized;

    /// Waits until either side has closed the connection, or it is lost.
    fn closed(&self) -> impl Future<Output = ()> + Send
    where
        Self: Sized;

    /// Sends a datagram, or drops it if it can't be sent now.
    fn send_datagram(&self, datagram: Bytes);

    /// Limits how much of the stream the transport holds unacknowledged.
    fn set_send_window(&self, bytes: u64);

    /// The value that a client signs to prove its key on this connection.
    fn binding(&self) -> ChannelBinding;

    fn info(&self) -> ConnectionInfo;

    /// Closes the connection and tells the client why. It does nothing if the connection is closed already.
    fn close(&self, reason: &DisconnectReason);
}

/// The error of a stream whose connection is lost.
#[derive(Debug)]
pub(crate) struct StreamClosed;

/// The sending half of a connection's stream. Dropping it ends the stream.
pub(crate) trait StreamWriter: Send {
    /// Waits until the transport has taken the bytes.
    fn write(&mut self, bytes: Bytes) -> impl Future<Output = Result<(), StreamClosed>> + Send;
}

/// The receiving half of a connection's stream.
pub(crate) trait StreamReader: Send {
    /// Waits for the next bytes, or gives `None` at the stream's end. Dropping the future loses nothing.
    fn read(&mut self) -> impl Future<Output = Option<Bytes>> + Send;
}
