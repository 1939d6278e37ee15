//! Serving one connection over any [`Transport`]: reading its first frame, and then moving bytes between it and its match or the club.

use std::sync::Arc;

use bytes::Bytes;
use phalanx_protocol::club::ClubHello;
use phalanx_protocol::club::limits::MAX_REQUEST_BYTES;
use phalanx_protocol::limits::{IDLE_TIMEOUT, MAX_CLIENT_FRAME_BYTES, MAX_HELLO_BYTES, MAX_SPECTATOR_FRAME_BYTES};
use phalanx_protocol::{
    DisconnectCode, DisconnectReason, FrameReader, Hello, MatchListing, PeerAddress, PeerId, ReplayRequest, SeatRequest,
};
use tokio::time::timeout;
use tracing::{Instrument, debug, debug_span};

use crate::matches::registry::MatchRegistry;
use crate::net::admission::ConnectionPermit;
use crate::net::peer_event::{ByRole, Inbox, NewPeer, PeerEvent};
use crate::net::peer_sender::PeerSender;
use crate::net::replay_sender::answer_request;
use crate::net::transport::{StreamReader, StreamWriter, Transport};
use crate::{Metric, Sanction, SanctionTarget};

/// Why a connection is not read any further.
enum ConnectionEnd {
    /// It is closed or lost.
    Gone,
    /// The host is to close it.
    Close(DisconnectReason),
}

/// The request in a connection's first frame, unless that asked for the list of matches.
enum FirstFrame {
    Hello(Hello),
    Club(ClubHello),
    Replay(ReplayRequest),
}

/// Serves a connection whose handshake is done, until it ends.
pub(crate) async fn serve_connection(
    transport: impl Transport,
    source: PeerAddress,
    mut permit: ConnectionPermit,
    registry: &MatchRegistry,
) {
    let connection = ConnectionTask { transport: Arc::new(transport), source, peer: registry.next_peer_id(), registry };
    let span = debug_span!("connection", peer = connection.peer.0, address = %connection.transport.info().address);
    let admitted = match registry.authenticator.list(Sanction::Ban).reason(SanctionTarget::Address(source.key())) {
        Some(reason) => Err(DisconnectReason::kicked(&reason)),
        None => permit.admit(source.key()),
    };
    let end = match admitted {
        Ok(()) => connection.serve().instrument(span).await,
        Err(reason) => ConnectionEnd::Close(reason),
    };
    connection.finish(end);
}

/// The state of the task that serves one connection.
struct ConnectionTask<'a, T> {
    transport: Arc<T>,
    source: PeerAddress,
    peer: PeerId,
    registry: &'a MatchRegistry,
}

impl<T: Transport> ConnectionTask<'_, T> {
    async fn serve(&self) -> ConnectionEnd {
        match timeout(IDLE_TIMEOUT, self.read_first_frame()).await {
            Ok(Ok((writer, frames, FirstFrame::Hello(hello)))) => self.join_match(writer, frames, hello).await,
            Ok(Ok((writer, frames, FirstFrame::Club(hello)))) => {
                let stopped = DisconnectReason::new(DisconnectCode::Interrupted, "the host is shutting down");
                let relayed =
                    self.relay((writer, frames), hello, &self.registry.club_inbox, MAX_REQUEST_BYTES, true).await;
                relayed.unwrap_or(ConnectionEnd::Close(stopped))
            }
            Ok(Ok((writer, _frames, FirstFrame::Replay(request)))) => tokio::select! {
                biased;
                () = self.transport.closed() => ConnectionEnd::Gone,
                reason = answer_request(request, &*self.transport, writer, self.registry) => ConnectionEnd::Close(reason),
            },
            Ok(Err(end)) => end,
            Err(_) => ConnectionEnd::Close(DisconnectReason::new(DisconnectCode::Interrupted, "no hello came in time")),
        }
    }

    /// Reads the first frame, and answers a request for the list of matches.
    async fn read_first_frame(&self) -> Result<(T::Writer, FrameStream<T::Reader>, FirstFrame), ConnectionEnd> {
        let (mut writer, stream) = self.transport.accept_stream().await.ok_or(ConnectionEnd::Gone)?;
        let mut frames = FrameStream { stream, reader: FrameReader::default() };
        let first = frames.next(MAX_HELLO_BYTES).await?;
        if MatchListing::is_request(&first) {
            writer.write(self.registry.listing().await).await.map_err(|_| ConnectionEnd::Gone)?;
            drop(writer);
            // Closing first would throw away what is still on its way.
            self.transport.closed().await;
            return Err(ConnectionEnd::Gone);
        }
        let first = match (ReplayRequest::from_frame(&first), ClubHello::from_frame(&first)) {
            (Some(request), _) => FirstFrame::Replay(request),
            (_, Some(hello)) => FirstFrame::Club(hello.map_err(ConnectionEnd::Close)?),
            _ => FirstFrame::Hello(Hello::from_frame(&first).map_err(ConnectionEnd::Close)?),
        };
        Ok((writer, frames, first))
    }

    async fn join_match(&self, writer: T::Writer, frames: FrameStream<T::Reader>, hello: Hello) -> ConnectionEnd {
        let id = &hello.credentials.match_id;
        let is_spectator = hello.credentials.seat_request == SeatRequest::Spectator;
        debug!(r#match = %id, is_spectator, "hello received");
        let no_match = ConnectionEnd::Close(self.registry.not_open_reason(id));
        let inboxes = self.registry.matches().get(id).map(|handle| handle.inboxes.clone());
        let Some(ByRole { players, spectators }) = inboxes else { return no_match };
        let (inbox, limit_bytes) =
            if is_spectator { (spectators, MAX_SPECTATOR_FRAME_BYTES) } else { (players, MAX_CLIENT_FRAME_BYTES) };
        self.relay((writer, frames), hello, &inbox, limit_bytes, is_spectator).await.unwrap_or(no_match)
    }

    /// Passes the hello and all that follows to an inbox, until the connection ends. `None` if the inbox is closed.
    async fn relay<H>(
        &self,
        (writer, mut frames): (T::Writer, FrameStream<T::Reader>),
        hello: H,
        inbox: &Inbox<H>,
        limit_bytes: usize,
        has_small_queue: bool,
    ) -> Option<ConnectionEnd> {
        let queued_bytes = Arc::clone(&self.registry.queued_bytes);
        let (sender, write_all) = PeerSender::new(self.transport.clone(), writer, has_small_queue, queued_bytes);
        let new_peer = NewPeer { hello, address: self.source, binding: self.transport.binding(), sender };
        inbox.send((self.peer, PeerEvent::Hello(Box::new(new_peer)))).await.ok()?;
        let end = tokio::select! {
            biased;
            () = write_all => ConnectionEnd::Gone,
            end = self.read_all(&mut frames, limit_bytes, inbox) => end,
        };
        // Close with the reason first. On `Disconnected` the match drops the sender, which closes the stream without one.
        self.finish(end);
        // Sending fails only if the match is gone.
        let _ = inbox.send((self.peer, PeerEvent::Disconnected)).await;
        Some(ConnectionEnd::Gone)
    }

    async fn read_all<H>(
        &self,
        frames: &mut FrameStream<T::Reader>,
        limit_bytes: usize,
        inbox: &Inbox<H>,
    ) -> ConnectionEnd {
        loop {
            let event = tokio::select! {
                biased;
                frame = frames.next(limit_bytes) => frame.map(PeerEvent::Frame),
                datagram = self.transport.read_datagram() => datagram.map(PeerEvent::Datagram).ok_or(ConnectionEnd::Gone),
            };
            let event = match event {
                Ok(event) => event,
                Err(end) => return end,
            };
            if inbox.send((self.peer, event)).await.is_err() {
                return ConnectionEnd::Gone;
            }
        }
    }

    fn finish(&self, end: ConnectionEnd) {
        if let ConnectionEnd::Close(reason) = end {
            self.registry.metrics.record(Metric::Disconnect(reason.kind));
            self.transport.close(&reason);
        }
    }
}

/// A stream that is read a frame at a time.
struct FrameStream<R> {
    stream: R,
    reader: FrameReader,
}

impl<R: StreamReader> FrameStream<R> {
    /// Waits for the next frame. Dropping the future loses nothing.
    async fn next(&mut self, limit_bytes: usize) -> Result<Bytes, ConnectionEnd> {
        loop {
            if let Some(frame) =
                self.reader.next_frame(limit_bytes).map_err(|error| ConnectionEnd::Close(error.into()))?
            {
                return Ok(frame);
            }
            self.reader.push(&self.stream.read().await.ok_or(ConnectionEnd::Gone)?);
        }
    }
}
