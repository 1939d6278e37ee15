//! Accepting connections, and carrying bytes between each and its match.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use phalanx_protocol::limits::{IDLE_TIMEOUT, MAX_CLIENT_FRAME_BYTES, MAX_HELLO_BYTES};
use phalanx_protocol::{Dismissal, DismissalKind, FrameReader, Hello, MatchId, PeerId, Transmit};
use quinn::{Connection, Endpoint, Incoming, RecvStream, SendStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::debug;

const MAX_CONNECTIONS: usize = 8192;
/// Frames queue only once QUIC's own send window is full, so a client that has this many is not reading.
const MAX_QUEUED_FRAMES: usize = 1024;

/// What a connection tells its match.
pub(crate) enum Arrival {
    Hello(Box<Hello>, Link),
    Frame(Bytes),
    Datagram(Bytes),
    Disconnected,
}

pub(crate) type Inbox = mpsc::Sender<(PeerId, Arrival)>;

/// The open matches, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Directory(Arc<Mutex<BTreeMap<MatchId, Inbox>>>);

impl Directory {
    pub(crate) fn lock(&self) -> MutexGuard<'_, BTreeMap<MatchId, Inbox>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A match's way to one client. Nothing on it ever waits.
pub(crate) struct Link {
    connection: Connection,
    frames: mpsc::Sender<Bytes>,
}

impl Link {
    pub(crate) fn send(&self, transmit: Transmit) {
        match transmit {
            // A datagram that can't be sent is as good as lost, which the protocol expects.
            Transmit::Datagram(bytes) => drop(self.connection.send_datagram(bytes)),
            Transmit::Stream(bytes) => {
                if let Err(mpsc::error::TrySendError::Full(_)) = self.frames.try_send(bytes) {
                    self.close(&Dismissal::new(DismissalKind::FellBehind, "the stream is not being read"));
                }
            }
        }
    }

    pub(crate) fn close(&self, dismissal: &Dismissal) {
        close(&self.connection, dismissal);
    }
}

/// Serves every connection to the endpoint. Dropping the future drops them all.
pub(crate) async fn accept_all(endpoint: Endpoint, directory: Directory) {
    let mut connections = JoinSet::new();
    for peer in (0..).map(PeerId) {
        let Some(incoming) = endpoint.accept().await else { return };
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS {
            incoming.refuse();
        } else {
            connections.spawn(serve(incoming, peer, directory.clone()));
        }
    }
}

/// Why a connection is not read any further.
enum Stop {
    Gone,
    Dismiss(Dismissal),
}

async fn serve(incoming: Incoming, peer: PeerId, directory: Directory) {
    let address = incoming.remote_address();
    let Ok(Ok(connection)) = timeout(IDLE_TIMEOUT, incoming).await else {
        return debug!(%address, "a handshake failed");
    };
    if let Stop::Dismiss(dismissal) = converse(&connection, peer, &directory).await {
        close(&connection, &dismissal);
    }
}

async fn converse(connection: &Connection, peer: PeerId, directory: &Directory) -> Stop {
    let (send, mut frames, hello) = match timeout(IDLE_TIMEOUT, greet(connection)).await {
        Ok(Ok(greeted)) => greeted,
        Ok(Err(stop)) => return stop,
        Err(_) => return Stop::Dismiss(Dismissal::new(DismissalKind::Interrupted, "no hello came in time")),
    };
    let id = &hello.credentials.match_id;
    let no_match = Stop::Dismiss(Dismissal::new(DismissalKind::NoSuchMatch, format!("there is no open match {id}")));
    let Some(inbox) = directory.lock().get(id).cloned() else { return no_match };
    let (sender, queued) = mpsc::channel(MAX_QUEUED_FRAMES);
    let link = Link { connection: connection.clone(), frames: sender };
    if inbox.send((peer, Arrival::Hello(Box::new(hello), link))).await.is_err() {
        return no_match;
    }
    let stop = tokio::select! {
        biased;
        () = write_all(send, queued) => Stop::Gone,
        stop = read_all(connection, &mut frames, peer, &inbox) => stop,
    };
    // If the match is gone, so is its interest in this.
    let _ = inbox.send((peer, Arrival::Disconnected)).await;
    stop
}

async fn greet(connection: &Connection) -> Result<(SendStream, Frames, Hello), Stop> {
    let (send, stream) = connection.accept_bi().await.map_err(|_| Stop::Gone)?;
    let mut frames = Frames { stream, reader: FrameReader::default() };
    let hello = Hello::from_frame(&frames.next(MAX_HELLO_BYTES).await?).map_err(Stop::Dismiss)?;
    Ok((send, frames, hello))
}

async fn write_all(mut stream: SendStream, mut queued: mpsc::Receiver<Bytes>) {
    while let Some(frame) = queued.recv().await
        && stream.write_chunk(frame).await.is_ok()
    {}
}

async fn read_all(connection: &Connection, frames: &mut Frames, peer: PeerId, inbox: &Inbox) -> Stop {
    loop {
        let arrival = tokio::select! {
            biased;
            frame = frames.next(MAX_CLIENT_FRAME_BYTES) => frame.map(Arrival::Frame),
            datagram = connection.read_datagram() => datagram.map(Arrival::Datagram).map_err(|_| Stop::Gone),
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

fn close(connection: &Connection, dismissal: &Dismissal) {
    debug!(address = %connection.remote_address(), "closing a connection: {dismissal}");
    connection.close(dismissal.code().into(), dismissal.reason.as_bytes());
}
