//! A network in memory, under tokio's clock.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use phalanx_client::Socket;
use phalanx_host::Listen;
use phalanx_math::Rng;
use quinn::AsyncUdpSocket;
use tokio::time::Instant;

use crate::socket::SimulatedSocket;

const HOST_PORT: u16 = 7777;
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

/// Sockets for one host and its clients. On one thread with a paused clock, its seed decides all that happens.
#[derive(Clone, Debug)]
pub struct Network(Arc<Mutex<Wires>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Node {
    Host,
    Client(u8),
}

#[derive(Debug)]
pub(crate) struct Wires {
    rng: Rng,
    lines: BTreeMap<Node, Line>,
    mailboxes: BTreeMap<Node, Mailbox>,
    routes: BTreeMap<SocketAddr, Node>,
    /// Counts packets and sockets.
    serial: u64,
    /// Counts addresses.
    ports: u16,
}

/// It outlasts its node's sockets.
#[derive(Debug, Default)]
struct Line {
    conditions: Conditions,
    cut_until: Option<Instant>,
    stalled_until: Option<Instant>,
    traffic: Traffic,
}

#[derive(Debug)]
pub(crate) struct Mailbox {
    serial: u64,
    /// The address that others see.
    address: SocketAddr,
    /// Each packet and its sender, by arrival time and then by sending order.
    pub(crate) packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    pub(crate) reader: Option<Waker>,
}

impl Network {
    /// A network without sockets.
    pub fn new(seed: u64) -> Self {
        let (lines, mailboxes, routes) = Default::default();
        Self(Arc::new(Mutex::new(Wires { rng: Rng::new(seed), lines, mailboxes, routes, serial: 0, ports: 0 })))
    }

    /// The host's socket. An earlier one goes dead.
    pub fn host(&self) -> Listen {
        let (socket, seed) = self.bind(Node::Host, (Ipv4Addr::LOCALHOST, HOST_PORT).into());
        Listen::Simulated { socket, seed }
    }

    /// A socket for the client with this number, at an IP address of its own. An earlier one goes dead.
    pub fn client(&self, number: u8) -> Socket {
        self.client_behind(number, number)
    }

    /// The same, at the IP address of another client.
    pub fn client_behind(&self, number: u8, other: u8) -> Socket {
        let address = self.lock().new_address(1, other);
        let (socket, seed) = self.bind(Node::Client(number), address);
        Socket::Simulated { socket, seed }
    }

    /// The host's socket goes dead without a word, as in a crash.
    pub fn unplug_host(&self) {
        self.lock().mailboxes.remove(&Node::Host);
    }

    /// The same for a client's.
    pub fn unplug_client(&self, number: u8) {
        self.lock().mailboxes.remove(&Node::Client(number));
    }

    /// Gives a client's socket another address without telling it, as a NAT or a change of networks does.
    pub fn move_client(&self, number: u8) {
        let wires = &mut *self.lock();
        let subnet = 1 + wires.rng.below(2) as u8;
        let (node, address) = (Node::Client(number), wires.new_address(subnet, number));
        if let Some(mailbox) = wires.mailboxes.get_mut(&node) {
            mailbox.address = address;
            wires.routes.insert(address, node);
        }
    }

    /// Changes a client's line, in both directions.
    pub fn set_conditions(&self, number: u8, conditions: Conditions) {
        self.lock().line(Node::Client(number)).conditions = conditions;
    }

    /// Loses every packet to and from a client for a time.
    pub fn cut_client(&self, number: u8, time: Duration) {
        self.lock().line(Node::Client(number)).cut_until = Some(Instant::now() + time);
    }

    /// Holds every packet to and from a client for a time, and then lets all of them go.
    pub fn stall_client(&self, number: u8, time: Duration) {
        self.lock().line(Node::Client(number)).stalled_until = Some(Instant::now() + time);
    }

    /// The same for the host.
    pub fn stall_host(&self, time: Duration) {
        self.lock().line(Node::Host).stalled_until = Some(Instant::now() + time);
    }

    /// What has crossed a client's line so far.
    pub fn traffic(&self, number: u8) -> Traffic {
        self.lock().line(Node::Client(number)).traffic
    }

    fn bind(&self, node: Node, address: SocketAddr) -> (Arc<dyn AsyncUdpSocket>, [u8; 32]) {
        let mut wires = self.lock();
        wires.serial += 1;
        let serial = wires.serial;
        wires.mailboxes.insert(node, Mailbox { serial, address, packets: BTreeMap::new(), reader: None });
        wires.routes.insert(address, node);
        let seed = blake3::hash(&wires.rng.next_u64().to_le_bytes()).into();
        (Arc::new(SimulatedSocket::new(self.clone(), node, serial, address)), seed)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wires {
    pub(crate) fn mailbox(&mut self, node: Node, serial: u64) -> Option<&mut Mailbox> {
        self.mailboxes.get_mut(&node).filter(|mailbox| mailbox.serial == serial)
    }

    pub(crate) fn send(&mut self, from: Node, address: SocketAddr, packet: &[u8]) -> Option<()> {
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

    fn line(&mut self, node: Node) -> &mut Line {
        self.lines.entry(node).or_default()
    }

    fn new_address(&mut self, subnet: u8, number: u8) -> SocketAddr {
        self.ports = (self.ports + 1) % 20_000;
        (Ipv4Addr::new(127, subnet, 0, number), 40_000 + self.ports).into()
    }
}
