//! The handles through which a session uses a tunnel.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, DisconnectReason};
use tokio::sync::{Mutex, mpsc, watch};

use crate::record::{MAX_PAYLOAD_BYTES, Record};

/// Why a tunnel has ended, or has not come about.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TunnelEnd {
    /// The other end has closed it.
    #[error(transparent)]
    ClosedByPeer(DisconnectReason),
    /// This end has closed it.
    #[error("it was closed here")]
    ClosedHere(DisconnectReason),
    /// The carrier or TLS has failed, or the other end has been silent.
    #[error("{0}")]
    Lost(String),
}

impl TunnelEnd {
    pub(crate) fn carrier_closed() -> Self {
        Self::Lost("the connection was cut".to_owned())
    }
}

/// The state that a tunnel's handles share with its driver.
#[derive(Debug)]
pub(crate) struct TunnelState {
    pub(crate) binding: ChannelBinding,
    pub(crate) end: watch::Sender<Option<TunnelEnd>>,
    /// The records that may be lost.
    pub(crate) unreliable: mpsc::Sender<Record>,
    pub(crate) datagrams: Mutex<mpsc::Receiver<Bytes>>,
    pub(crate) stream: Mutex<Option<(TunnelWriter, TunnelReader)>>,
    pub(crate) received: AtomicU64,
    pub(crate) round_trip_us: AtomicU64,
}

impl TunnelState {
    /// Records the end, unless there has been one.
    pub(crate) fn finish(&self, end: TunnelEnd) {
        self.end.send_if_modified(|slot| slot.is_none() && slot.replace(end).is_none());
    }
}

/// One end of a tunnel. It has one reliable stream, and datagrams that may be lost. Its clones share the tunnel.
#[derive(Clone, Debug)]
pub struct Tunnel(pub(crate) Arc<TunnelState>);

impl Tunnel {
    /// The two halves of the stream, the first time that it is called.
    pub async fn take_stream(&self) -> Option<(TunnelWriter, TunnelReader)> {
        self.0.stream.lock().await.take()
    }

    /// Sends a datagram, or drops it if earlier ones still wait.
    pub fn send_datagram(&self, datagram: Bytes) {
        let _ = self.0.unreliable.try_send(Record::Datagram(datagram));
    }

    /// Waits for the next datagram. `None` once the tunnel has ended. Dropping the future loses nothing.
    pub async fn read_datagram(&self) -> Option<Bytes> {
        self.0.datagrams.lock().await.recv().await
    }

    /// The value that a client signs to prove its key on this connection.
    pub fn binding(&self) -> ChannelBinding {
        self.0.binding
    }

    /// The smoothed time until a ping is answered.
    pub fn round_trip(&self) -> Duration {
        Duration::from_micros(self.0.round_trip_us.load(Relaxed))
    }

    /// The number of records that have arrived.
    pub fn records_received(&self) -> u64 {
        self.0.received.load(Relaxed)
    }

    /// Ends the tunnel, and tells the other end why. It does nothing if the tunnel has ended already.
    pub fn close(&self, reason: DisconnectReason) {
        self.0.finish(TunnelEnd::ClosedHere(reason));
    }

    /// Why the tunnel has ended, if it has.
    pub fn end(&self) -> Option<TunnelEnd> {
        self.0.end.borrow().clone()
    }

    /// Waits for the end.
    pub async fn ended(&self) -> TunnelEnd {
        let end = self.0.end.subscribe().wait_for(Option::is_some).await.ok().and_then(|end| end.clone());
        end.expect("this handle keeps the sender")
    }
}

/// The sending half of a tunnel's stream.
#[derive(Debug)]
pub struct TunnelWriter(pub(crate) mpsc::Sender<Record>);

impl TunnelWriter {
    /// Waits until the tunnel has taken some of the bytes, and removes those. `None` once it has ended.
    /// Dropping the future loses nothing.
    pub async fn write_some(&mut self, bytes: &mut Bytes) -> Option<()> {
        self.0.reserve().await.ok()?.send(Record::Stream(bytes.split_to(bytes.len().min(MAX_PAYLOAD_BYTES))));
        Some(())
    }
}

/// The receiving half of a tunnel's stream.
#[derive(Debug)]
pub struct TunnelReader(pub(crate) mpsc::Receiver<Bytes>);

impl TunnelReader {
    /// Waits for the next bytes. `None` once the tunnel has ended. Dropping the future loses nothing.
    pub async fn read(&mut self) -> Option<Bytes> {
        self.0.recv().await
    }
}
