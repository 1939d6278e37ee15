//! A WebSocket as the carrier of a tunnel.

use axum::extract::ws::{Message, WebSocket};
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use phalanx_tunnel::Carrier;
use tokio::sync::Mutex;

/// A message holds one TLS record, or a flight of the handshake.
pub(crate) const MAX_MESSAGE_BYTES: usize = 32 << 10;
/// The library clears its whole buffer for each read, and a player's messages are small.
pub(crate) const READ_BUFFER_BYTES: usize = 2 << 10;

/// The two halves of a WebSocket.
pub(crate) struct WebSocketCarrier {
    sink: Mutex<SplitSink<WebSocket, Message>>,
    stream: Mutex<SplitStream<WebSocket>>,
}

impl WebSocketCarrier {
    pub(crate) fn new(socket: WebSocket) -> Self {
        let (sink, stream) = socket.split();
        Self { sink: sink.into(), stream: stream.into() }
    }
}

impl Carrier for WebSocketCarrier {
    async fn read(&self) -> Option<Bytes> {
        loop {
            match self.stream.lock().await.next().await?.ok()? {
                Message::Binary(bytes) => return Some(bytes),
                // A proxy may send these.
                Message::Ping(_) | Message::Pong(_) => {}
                Message::Text(_) | Message::Close(_) => return None,
            }
        }
    }

    async fn write(&self, bytes: Bytes) -> Option<()> {
        self.sink.lock().await.send(Message::Binary(bytes)).await.ok()
    }
}
