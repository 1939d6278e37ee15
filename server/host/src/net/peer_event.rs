//! The channels that carry events from connections to their match, or to the club.

use bytes::Bytes;
use phalanx_protocol::{ChannelBinding, Hello, PeerAddress, PeerId};
use tokio::sync::mpsc;

use crate::net::peer_sender::PeerSender;

/// When a match has this many events unread, its connections wait, and QUIC slows their peers.
pub(crate) const INBOX_CAPACITY: usize = 64;

/// A connection that has sent its hello.
pub(crate) struct NewPeer<H> {
    pub(crate) hello: H,
    pub(crate) address: PeerAddress,
    pub(crate) binding: ChannelBinding,
    pub(crate) sender: PeerSender,
}

/// An event from a connection to its match, or with another kind of hello to the club.
pub(crate) enum PeerEvent<H = Hello> {
    Hello(Box<NewPeer<H>>),
    Frame(Bytes),
    Datagram(Bytes),
    Disconnected,
}

/// A pair of channel ends, one for a match's players and one for its spectators, so that no player queues
/// behind a spectator.
#[derive(Clone, Debug)]
pub(crate) struct ByRole<T> {
    pub(crate) players: T,
    pub(crate) spectators: T,
}

/// The sending end of a channel of peer events.
pub(crate) type Inbox<H = Hello> = mpsc::Sender<(PeerId, PeerEvent<H>)>;

pub(crate) type PeerEventReceivers = ByRole<mpsc::Receiver<(PeerId, PeerEvent)>>;

/// Creates a match's two channels of peer events.
pub(crate) fn inboxes() -> (ByRole<Inbox>, PeerEventReceivers) {
    let (player_inbox, player_events) = mpsc::channel(INBOX_CAPACITY);
    let (spectator_inbox, spectator_events) = mpsc::channel(INBOX_CAPACITY);
    let inboxes = ByRole { players: player_inbox, spectators: spectator_inbox };
    let receivers = ByRole { players: player_events, spectators: spectator_events };
    (inboxes, receivers)
}
