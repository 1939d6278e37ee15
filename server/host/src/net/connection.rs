//! Accepting connections, and carrying bytes between each and its match.

use std::sync::Arc;

use bytes::Bytes;
use phalanx_protocol::limits::{IDLE_TIMEOUT, MAX_CLIENT_FRAME_BYTES, MAX_HELLO_BYTES, MAX_SPECTATOR_FRAME_BYTES};
use phalanx_protocol::{
    DisconnectCode, DisconnectReason, FrameReader, Hello, Listing, PeerAddress, PeerId, ReplayRequest, SeatRequest,
};
use quinn::{Connection, Endpoint, Incoming, RecvStream, SendStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};
use tracing::debug;

use crate::Metric;
use crate::matches::registry::MatchRegistry;
use crate::net::admission::{Admission, ConnectionPermit};
use crate::net::peer_event::{ByRole, Inbox, PeerEvent};
use crate::net::peer_sender::{PeerSender, close};
use crate::net::replay_sender::answer_request;

/// Serves every connection to the endpoint. Dropping the future drops them all.
pub(crate) async fn accept_all(endpoint: Endpoint, registry: Arc<MatchRegistry>) {
    let mut connections = JoinSet::new();
    for peer in (0..).map(PeerId) {
        let Some(incoming) = endpoint.accept().await else { return };
        while connections.try_join_next().is_some() {}
        let (origin, proven) = (incoming.remote_address().ip().into(), incoming.remote_address_validated());
        match registry.admission.judge(origin, proven, Instant::now().into_std()) {
            Admission::Accept(pass) => drop(connections.spawn(serve(incoming, pass, peer, Arc::clone(&registry)))),
            // Only a proven address can't be told to retry.
            Admission::Retry => drop(incoming.retry()),
            Admission::Refuse => {
                registry.meter.record(Metric::RefusedHandshake);
                incoming.refuse();
            }
        }
    }
}

/// Why a connection is not read any further.
enum Stop {
    Gone,
    Dismiss(DisconnectReason),
}

/// What a connection's first frame asks for.
enum Greeting {
    Hello(Hello),
    Replay(ReplayRequest),
}

async fn serve(incoming: Incoming, mut pass: ConnectionPermit, peer: PeerId, registry: Arc<MatchRegistry>) {
    let address = incoming.remote_address();
    let source = PeerAddress::new(address.ip(), incoming.local_ip());
    let Ok(Ok(connection)) = timeout(IDLE_TIMEOUT, incoming).await else {
        return debug!(%address, "a handshake failed");
    };
    let origin = source.origin();
    let admitted =
        registry.bans.reason(origin).map_or_else(|| pass.admit(origin), |why| Err(DisconnectReason::kicked(&why)));
    let stop = match admitted {
        Ok(()) => converse(&connection, source, peer, &registry).await,
        Err(dismissal) => Stop::Dismiss(dismissal),
    };
    if let Stop::Dismiss(dismissal) = stop {
        registry.meter.record(Metric::Disconnect(dismissal.kind));
        close(&connection, &dismissal);
    }
}

async fn converse(connection: &Connection, source: PeerAddress, peer: PeerId, registry: &MatchRegistry) -> Stop {
    let (send, mut frames, hello) = match timeout(IDLE_TIMEOUT, greet(connection, registry)).await {
        Ok(Ok((send, frames, Greeting::Hello(hello)))) => (send, frames, hello),
        Ok(Ok((send, _frames, Greeting::Replay(request)))) => {
            return tokio::select! {
                biased;
                _ = connection.closed() => Stop::Gone,
                dismissal = answer_request(request, connection, send, registry) => Stop::Dismiss(dismissal),
            };
        }
        Ok(Err(stop)) => return stop,
        Err(_) => return Stop::Dismiss(DisconnectReason::new(DisconnectCode::Interrupted, "no hello came in time")),
    };
    let (id, watches) = (&hello.credentials.match_id, hello.credentials.place == SeatRequest::Spectator);
    let no_match = Stop::Dismiss(registry.not_open(id));
    let inboxes = registry.matches().get(id).map(|desk| desk.inboxes.clone());
    let Some(ByRole { players, spectators }) = inboxes else { return no_match };
    let (inbox, limit_bytes) =
        if watches { (spectators, MAX_SPECTATOR_FRAME_BYTES) } else { (players, MAX_CLIENT_FRAME_BYTES) };
    let (link, write_all) = PeerSender::new(connection.clone(), send, watches, Arc::clone(&registry.queued_bytes));
    if inbox.send((peer, PeerEvent::Hello(Box::new(hello), source, link))).await.is_err() {
        return no_match;
    }
    let stop = tokio::select! {
        biased;
        () = write_all => Stop::Gone,
        stop = read_all(connection, &mut frames, limit_bytes, peer, &inbox) => stop,
    };
    // Before the match hears of it and drops the link, which would close the stream without a reason.
    if let Stop::Dismiss(dismissal) = &stop {
        registry.meter.record(Metric::Disconnect(dismissal.kind));
        close(connection, dismissal);
    }
    // If the match is gone, so is its interest in this.
    let _ = inbox.send((peer, PeerEvent::Disconnected)).await;
    Stop::Gone
}

/// Reads the first frame, and answers a request for the list of matches.
async fn greet(connection: &Connection, registry: &MatchRegistry) -> Result<(SendStream, Frames, Greeting), Stop> {
    let (mut send, stream) = connection.accept_bi().await.map_err(|_| Stop::Gone)?;
    let mut frames = Frames { stream, reader: FrameReader::default() };
    let first = frames.next(MAX_HELLO_BYTES).await?;
    if Listing::is_request(&first) {
        send.write_chunk(registry.listing().await).await.map_err(|_| Stop::Gone)?;
        drop(send);
        // Closing first would throw away what is still on its way.
        connection.closed().await;
        return Err(Stop::Gone);
    }
    let greeting = match ReplayRequest::from_frame(&first) {
        Some(request) => Greeting::Replay(request),
        None => Greeting::Hello(Hello::from_frame(&first).map_err(Stop::Dismiss)?),
    };
    Ok((send, frames, greeting))
}

async fn read_all(
    connection: &Connection,
    frames: &mut Frames,
    limit_bytes: usize,
    peer: PeerId,
    inbox: &Inbox,
) -> Stop {
    loop {
        let arrival = tokio::select! {
            biased;
            frame = frames.next(limit_bytes) => frame.map(PeerEvent::Frame),
            datagram = connection.read_datagram() => datagram.map(PeerEvent::Datagram).map_err(|_| Stop::Gone),
        };
        let arrival = match arrival {
            Ok(arrival) => arrival,
            Err(stop) => return stop,
        };
        if inbox.send((peer, arrival)).await.is_err() {
            return Stop::Gone;
        }
    }
}

struct Frames {
    stream: RecvStream,
    reader: FrameReader,
}

impl Frames {
    /// Nothing is lost if the future is dropped.
    async fn next(&mut self, limit_bytes: usize) -> Result<Bytes, Stop> {
        loop {
            if let Some(frame) = self.reader.next_frame(limit_bytes).map_err(|error| Stop::Dismiss(error.into()))? {
                return Ok(frame);
            }
            let chunk = self.stream.read_chunk(usize::MAX, true).await.ok().flatten().ok_or(Stop::Gone)?;
            self.reader.push(&chunk.bytes);
        }
    }
}
