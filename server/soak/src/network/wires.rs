//! The packets on their way, and what each line does to them.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use phalanx_math::Rng;
use tokio::time::Instant;

/// Of IPv4 and UDP.
const HEADER_BYTES: u64 = 28;

/// What happens to the packets to and from one client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    /// How long a packet takes, at the least.
    pub delay: Duration,
    /// Up to how much longer. Packets overtake each other by it.
    pub jitter: Duration,
    /// How many of a hundred packets are lost.
    pub loss_percent: u32,
    /// How many of a hundred are sent twice.
    pub duplicate_percent: u32,
}

impl Conditions {
    /// Everything arrives, in order and at once.
    pub const PERFECT: Self =
        Self { delay: Duration::ZERO, jitter: Duration::ZERO, loss_percent: 0, duplicate_percent: 0 };

    /// Nothing arrives.
    pub const CUT: Self = Self { loss_percent: 100, ..Self::PERFECT };
}

/// What has been put on one client's line, lost or not, with the headers of IPv4 and UDP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// By the client.
    pub up_bytes: u64,
    /// By the host.
    pub down_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Host,
    Client(u8),
}

#[derive(Debug)]
pub(super) struct Wires {
    pub(super) rng: Rng,
    lines: BTreeMap<Node, Line>,
    pub(super) mailboxes: BTreeMap<Node, Mailbox>,
    pub(super) routes: BTreeMap<SocketAddr, Node>,
    /// Counts packets and sockets.
    pub(super) serial: u64,
    /// Counts addresses.
    ports: u16,
}

/// It outlasts its node's sockets.
#[derive(Debug, Default)]
pub(super) struct Line {
    pub(super) conditions: Conditions,
    pub(super) cut_until: Option<Instant>,
    pub(super) stalled_until: Option<Instant>,
    pub(super) traffic: Traffic,
}

#[derive(Debug)]
pub(super) struct Mailbox {
    pub(super) serial: u64,
    /// The address that others see.
    pub(super) address: SocketAddr,
    /// Each packet and its sender, by arrival time and then by sending order.
    pub(super) packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    pub(super) reader: Option<Waker>,
}

impl Wires {
    pub(super) fn new(seed: u64) -> Self {
        let (lines, mailboxes, routes) = Default::default();
        Self { rng: Rng::new(seed), lines, mailboxes, routes, serial: 0, ports: 0 }
    }

    pub(super) fn lock(wires: &Mutex<Self>) -> MutexGuard<'_, Self> {
        wires.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn mailbox(&mut self, node: Node, serial: u64) -> Option<&mut Mailbox> {
        self.mailboxes.get_mut(&node).filter(|mailbox| mailbox.serial == serial)
    }

    pub(super) fn send(&mut self, from: Node, address: SocketAddr, packet: &[u8]) -> Option<()> {
        let bytes = HEADER_BYTES + packet.len() as u64;
        self.line(from).traffic.up_bytes += bytes;
        let (to, sender) = (*self.routes.get(&address)?, self.mailboxes.get(&from)?.address);
        self.line(to).traffic.down_bytes += bytes;
        let duplicate_percent = self.line(from.max(to)).conditions.duplicate_percent;
        for _ in 0..=u8::from(self.rng.chance(duplicate_percent, 100)) {
            let Some(arrival) = self.cross(from, Instant::now()).and_then(|at| self.cross(to, at)) else { continue };
            self.serial += 1;
            let mailbox = self.mailboxes.get_mut(&to).filter(|mailbox| mailbox.address == address)?;
            mailbox.packets.insert((arrival, self.serial), (sender, packet.to_vec()));
            mailbox.reader.take().into_iter().for_each(Waker::wake);
        }
        Some(())
    }

    /// When a packet leaves one node's line, or `None` if it is lost there.
    fn cross(&mut self, node: Node, enters: Instant) -> Option<Instant> {
        let &mut Line { conditions, cut_until, stalled_until, .. } = self.line(node);
        let lost = self.rng.chance(conditions.loss_percent, 100) || cut_until.is_some_and(|until| enters < until);
        let delay = conditions.delay + conditions.jitter * self.rng.below(1001) / 1000;
        (!lost).then(|| enters.max(stalled_until.unwrap_or(enters)) + delay)
    }

    pub(super) fn line(&mut self, node: Node) -> &mut Line {
        self.lines.entry(node).or_default()
    }

    pub(super) fn new_address(&mut self, subnet: u8, number: u8) -> SocketAddr {
        self.ports = (self.ports + 1) % 20_000;
        (Ipv4Addr::new(127, subnet, 0, number), 40_000 + self.ports).into()
    }
}
