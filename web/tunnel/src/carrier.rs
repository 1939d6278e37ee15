//! The interface of the connection that a tunnel runs in.

use bytes::Bytes;

/// A WebSocket or a WebTransport session. Dropping it closes it.
///
/// Each method is called by one task at a time. A future is dropped unfinished only when the tunnel ends.
pub trait Carrier {
    /// Waits for the next bytes of the reliable stream. `None` once it has ended.
    fn read(&self) -> impl Future<Output = Option<Bytes>>;

    /// Waits until the stream has taken the bytes. `None` if it has ended.
    fn write(&self, bytes: Bytes) -> impl Future<Output = Option<()>>;

    /// Whether it carries datagrams. If not, the two methods for them are never called.
    fn has_datagrams(&self) -> bool {
        false
    }

    /// Waits for the next datagram. `None` once the connection has ended.
    fn read_datagram(&self) -> impl Future<Output = Option<Bytes>> {
        std::future::pending()
    }

    /// Sends a datagram, or drops it.
    fn send_datagram(&self, _datagram: Bytes) {}
}
