//! The platform of a client in a browser: a [tunnel](phalanx_tunnel), and the event loop of a Web Worker.

mod carrier;
mod dial;
mod timer;

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, DisconnectReason};
pub(crate) use phalanx_tunnel::Tunnel as Connection;
use phalanx_tunnel::{TunnelEnd, TunnelReader, TunnelWriter};

pub use self::dial::Dialer;
pub(crate) use self::timer::{Instant, sleep, sleep_until};
use super::{StreamReader, StreamWriter, Transport};
use crate::ClientError;

/// Runs a network task on the worker's event loop.
pub(crate) fn spawn_network(task: impl Future<Output = ()> + 'static) -> Result<(), ClientError> {
    wasm_bindgen_futures::spawn_local(task);
    Ok(())
}

/// Runs long work at once, since there is no other thread.
pub(crate) async fn run_blocking<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    Ok(work())
}

impl Transport for Connection {
    type Writer = TunnelWriter;
    type Reader = TunnelReader;

    async fn open_stream(&self) -> Option<(TunnelWriter, TunnelReader)> {
        self.take_stream().await
    }

    async fn next_datagram(&self) -> Option<Bytes> {
        self.read_datagram().await
    }

    fn offer_datagram(&self, datagram: Bytes) {
        self.send_datagram(datagram);
    }

    fn channel_binding(&self) -> ChannelBinding {
        self.binding()
    }

    fn smoothed_round_trip(&self) -> Duration {
        self.round_trip()
    }

    fn packets_received(&self) -> u64 {
        self.records_received()
    }

    fn end_cause(&self) -> Result<DisconnectReason, String> {
        match self.end() {
            Some(TunnelEnd::ClosedByPeer(reason)) => Ok(reason),
            end => Err(end.map_or_else(|| "the stream was closed".to_owned(), |end| end.to_string())),
        }
    }

    async fn wait_for_end(&self) {
        self.ended().await;
    }
}

impl StreamWriter for TunnelWriter {
    async fn write_from(&mut self, unsent: &mut VecDeque<Bytes>) -> Option<()> {
        self.write_some(unsent.front_mut()?).await?;
        unsent.pop_front_if(|frame| frame.is_empty());
        Some(())
    }
}

impl StreamReader for TunnelReader {
    async fn next_bytes(&mut self) -> Option<Bytes> {
        self.read().await
    }
}
