//! What differs between a native client and one in a browser: the transport, timers and tasks.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod native;

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, DisconnectReason};

#[cfg(target_arch = "wasm32")]
pub use self::browser::*;
#[cfg(not(target_arch = "wasm32"))]
pub use self::native::*;

/// A connection whose host has proven its key. It has one reliable stream, and datagrams that may be lost.
///
/// The methods that wait give `None` once it has ended. Dropping their futures loses nothing.
pub(crate) trait Transport {
    type Writer: StreamWriter;
    type Reader: StreamReader;

    async fn open_stream(&self) -> Option<(Self::Writer, Self::Reader)>;

    async fn next_datagram(&self) -> Option<Bytes>;

    /// Sends a datagram, or drops it if it can't be sent now.
    fn offer_datagram(&self, datagram: Bytes);

    /// The value that a player signs to prove its key on this connection.
    fn channel_binding(&self) -> ChannelBinding;

    fn smoothed_round_trip(&self) -> Duration;

    /// A count that rises whenever anything comes from the host.
    fn packets_received(&self) -> u64;

    /// The host's reason for closing it, or else what has become of it.
    fn end_cause(&self) -> Result<DisconnectReason, String>;

    async fn wait_for_end(&self);
}

/// The sending half of a connection's stream.
pub(crate) trait StreamWriter {
    /// Waits until the transport has taken some bytes from the front of the queue, and removes those.
    async fn write_from(&mut self, unsent: &mut VecDeque<Bytes>) -> Option<()>;

    /// Writes all of a frame. Dropping the future leaves the stream unusable.
    async fn write_frame(&mut self, frame: Bytes) -> Option<()> {
        let mut unsent = VecDeque::from([frame]);
        while !unsent.is_empty() {
            self.write_from(&mut unsent).await?;
        }
        Some(())
    }
}

/// The receiving half of a connection's stream.
pub(crate) trait StreamReader {
    async fn next_bytes(&mut self) -> Option<Bytes>;
}
