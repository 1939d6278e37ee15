//! A native client's platform: QUIC, and tokio.

mod dial;

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, DisconnectReason};
pub(crate) use quinn::Connection;
use quinn::{ConnectionError, RecvStream, SendStream};
pub(crate) use tokio::time::{Instant, sleep, sleep_until};

pub use self::dial::Dialer;
use super::{StreamReader, StreamWriter, Transport};
use crate::ClientError;

/// Runs a network task on a thread and a runtime of its own.
pub(crate) fn spawn_network(task: impl Future<Output = ()> + Send + 'static) -> Result<(), ClientError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(ClientError::system("start the network"))?;
    let thread = std::thread::Builder::new().name("phalanx-client".to_owned()).spawn(move || runtime.block_on(task));
    thread.map(|_| ()).map_err(ClientError::system("start a thread"))
}

/// Runs long work off the runtime's thread, which may be the game's. The error is the work's panic.
pub(crate) async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())
}

impl Transport for Connection {
    type Writer = SendStream;
    type Reader = RecvStream;

    async fn open_stream(&self) -> Option<(SendStream, RecvStream)> {
        self.open_bi().await.ok()
    }

    async fn next_datagram(&self) -> Option<Bytes> {
        self.read_datagram().await.ok()
    }

    fn offer_datagram(&self, datagram: Bytes) {
        let _ = self.send_datagram(datagram);
    }

    fn channel_binding(&self) -> ChannelBinding {
        let mut binding = ChannelBinding([0; 32]);
        self.export_keying_material(&mut binding.0, ChannelBinding::TLS_LABEL, b"").expect("the handshake is done");
        binding
    }

    fn smoothed_round_trip(&self) -> Duration {
        self.rtt()
    }

    fn packets_received(&self) -> u64 {
        self.stats().udp_rx.datagrams
    }

    fn end_cause(&self) -> Result<DisconnectReason, String> {
        match self.close_reason() {
            Some(ConnectionError::ApplicationClosed(close)) => {
                Ok(DisconnectReason::from_close(close.error_code.into_inner(), &close.reason))
            }
            Some(error) => Err(error.to_string()),
            None => Err("the stream was closed".to_owned()),
        }
    }

    async fn wait_for_end(&self) {
        self.closed().await;
    }
}

impl StreamWriter for SendStream {
    async fn write_from(&mut self, unsent: &mut VecDeque<Bytes>) -> Option<()> {
        let written = self.write_chunks(unsent.make_contiguous()).await.ok()?;
        unsent.drain(..written.chunks);
        Some(())
    }
}

impl StreamReader for RecvStream {
    async fn next_bytes(&mut self) -> Option<Bytes> {
        Some(self.read_chunk(usize::MAX, true).await.ok()??.bytes)
    }
}
