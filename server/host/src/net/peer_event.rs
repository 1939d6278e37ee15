//! The way from a connection to its match.

use bytes::Bytes;
use phalanx_protocol::{Hello, PeerAddress, PeerId};
use tokio::sync::mpsc;

use crate::net::peer_sender::PeerSender;

/// When a match has this many arrivals unread, its connections wait, and QUIC slows their peers.
const INBOX_ARRIVALS: usize = 64;

/// What a connection tells its match.
pub(crate) enum PeerEvent {
    Hello(Box<Hello>, PeerAddress, PeerSender),
    Frame(Bytes),
    Datagram(Bytes),
    Disconnected,
}

/// One for a match's players and one for its spectators, so that no player queues behind a spectator.
#[derive(Clone, Debug)]
pub(crate) struct ByRole<T> {
    pub(crate) players: T,
    pub(crate) spectators: T,
}

pub(crate) type Inbox = mpsc::Sender<(PeerId, PeerEvent)>;

pub(crate) type PeerEventReceivers = ByRole<mpsc::Receiver<(PeerId, PeerEvent)>>;

pub(crate) fn inboxes() -> (ByRole<Inbox>, PeerEventReceivers) {
    let (players, spectators) = (mpsc::channel(INBOX_ARRIVALS), mpsc::channel(INBOX_ARRIVALS));
    (ByRole { players: players.0, spectators: spectators.0 }, ByRole { players: players.1, spectators: spectators.1 })
}
