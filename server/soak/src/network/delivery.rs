//! Packet delivery on the simulated network: routing, delay, loss and duplication.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use phalanx_math::Rng;
use tokio::time::Instant;

/// The size of the IPv4 and UDP headers.
const HEADER_BYTES: u64 = 28;

/// The delay, jitter, loss and duplication of one client's link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkConditions {
    /// The minimum one-way delay.
    pub delay: Duration,
    /// The maximum random extra delay. It reorders packets.
    pub jitter: Duration,
    /// The percentage of packets that are lost.
    pub loss_percent: u32,
    /// The percentage of packets that are duplicated.
    pub duplicate_percent: u32,
}

impl LinkConditions {
    /// Everything arrives, in order and at once.
    pub const PERFECT: Self =
        Self { delay: Duration::ZERO, jitter: Duration::ZERO, loss_percent: 0, duplicate_percent: 0 };

    /// Nothing arrives.
    pub const CUT: Self = Self { loss_percent: 100, ..Self::PERFECT };
}

/// The bytes sent over one client's link, including lost packets and the IPv4 and UDP headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TrafficCounts {
    /// Sent by the client.
    pub up_bytes: u64,
    /// Sent by the host.
    pub down_bytes: u64,
}

/// A machine on the simulated network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Host,
    Client(u8),
}

/// The links, routes and packets in flight of a simulated network.
#[derive(Debug)]
pub(super) struct NetworkState {
    pub(super) rng: Rng,
    links: BTreeMap<Node, Link>,
    pub(super) queues: BTreeMap<Node, ReceiveQueue>,
    pub(super) routes: BTreeMap<SocketAddr, Node>,
    /// The last serial number given to a packet or a socket.
    pub(super) serial: u64,
    /// The counter from which each new address gets its port.
    ports: u16,
}

/// The link between one node and the network. It outlasts the node's sockets.
#[derive(Debug, Default)]
pub(super) struct Link {
    pub(super) conditions: LinkConditions,
    cut_until: Option<Instant>,
    pub(super) stalled_until: Option<Instant>,
    pub(super) traffic: TrafficCounts,
}

/// The packets in flight to a node's current socket.
#[derive(Debug)]
pub(super) struct ReceiveQueue {
    pub(super) serial: u64,
    /// The address that others see.
    pub(super) address: SocketAddr,
    /// Each packet and its sender, by arrival time and then by sending order.
    pub(super) packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    pub(super) waker: Option<Waker>,
}

impl NetworkState {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            rng: Rng::new(seed),
            links: BTreeMap::new(),
            queues: BTreeMap::new(),
            routes: BTreeMap::new(),
            serial: 0,
            ports: 0,
        }
    }

    pub(super) fn lock(state: &Mutex<Self>) -> MutexGuard<'_, Self> {
        state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn queue(&mut self, node: Node, serial: u64) -> Option<&mut ReceiveQueue> {
        self.queues.get_mut(&node).filter(|queue| queue.serial == serial)
    }

    /// Queues a packet for delivery, unless a link loses it. Returns `None` if either end has no socket.
    pub(super) fn send(&mut self, from: Node, address: SocketAddr, packet: &[u8]) -> Option<()> {
        let bytes = HEADER_BYTES + packet.len() as u64;
        self.link(from).traffic.up_bytes += bytes;
        let to = *self.routes.get(&address)?;
        let sender = self.queues.get(&from)?.address;
        self.link(to).traffic.down_bytes += bytes;
        let duplicate_percent = self.link(from.max(to)).conditions.duplicate_percent;
        for _ in 0..=u8::from(self.rng.chance(duplicate_percent, 100)) {
            let Some(arrival) = self.traverse_link(from, Instant::now()).and_then(|at| self.traverse_link(to, at))
            else {
                continue;
            };
            self.serial += 1;
            let queue = self.queues.get_mut(&to).filter(|queue| queue.address == address)?;
            queue.packets.insert((arrival, self.serial), (sender, packet.to_vec()));
            if let Some(waker) = queue.waker.take() {
                waker.wake();
            }
        }
        Some(())
    }

    /// Returns when a packet leaves one node's link, or `None` if it is lost there.
    fn traverse_link(&mut self, node: Node, enters: Instant) -> Option<Instant> {
        let &mut Link { conditions, cut_until, stalled_until, .. } = self.link(node);
        let lost = self.rng.chance(conditions.loss_percent, 100) || cut_until.is_some_and(|until| enters < until);
        let delay = conditions.delay + conditions.jitter * self.rng.below(1001) / 1000;
        (!lost).then(|| enters.max(stalled_until.unwrap_or(enters)) + delay)
    }

    /// Loses every packet to and from a node until then, also those to it that a stall elsewhere still holds.
    pub(super) fn cut(&mut self, node: Node, until: Instant) {
        self.link(node).cut_until = Some(until);
        if let Some(queue) = self.queues.get_mut(&node) {
            queue.packets.retain(|&(arrival, _), _| arrival >= until);
        }
    }

    pub(super) fn link(&mut self, node: Node) -> &mut Link {
        self.links.entry(node).or_default()
    }

    pub(super) fn new_address(&mut self, subnet: u8, number: u8) -> SocketAddr {
        self.ports = (self.ports + 1) % 20_000;
        (Ipv4Addr::new(127, subnet, 0, number), 40_000 + self.ports).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_also_loses_what_a_stall_still_holds() {
        let mut state = NetworkState::new(1);
        let (host, client) = (Node::Host, Node::Client(0));
        let [to, _] = [host, client].map(|node| {
            let address = state.new_address(1, 1);
            state.queues.insert(node, ReceiveQueue { serial: 0, address, packets: BTreeMap::new(), waker: None });
            state.routes.insert(address, node);
            address
        });
        let after = |seconds| Instant::now() + Duration::from_secs(seconds);
        state.link(client).stalled_until = Some(after(100));
        state.send(client, to, b"held").unwrap();
        state.cut(host, after(50));
        assert_eq!(state.queues[&host].packets.len(), 1);
        state.cut(host, after(200));
        assert!(state.queues[&host].packets.is_empty());
    }
}
