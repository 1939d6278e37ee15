//! A simulated in-memory network that runs on tokio's clock.

mod delivery;
mod socket;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use phalanx_client::ClientSocket;
use phalanx_host::ListenSocket;
use quinn::AsyncUdpSocket;
use tokio::time::Instant;

pub use self::delivery::{LinkConditions, TrafficCounts};
use self::delivery::{NetworkState, Node, ReceiveQueue};
use self::socket::SimulatedSocket;

const HOST_PORT: u16 = 7777;

/// A simulated network for one host and its clients. On one thread with a paused clock, its seed decides all that
/// happens.
#[derive(Clone, Debug)]
pub struct SimulatedNetwork(Arc<Mutex<NetworkState>>);

impl SimulatedNetwork {
    /// Creates a network with no sockets yet.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(NetworkState::new(seed))))
    }

    /// Binds the host's socket. Its previous socket stops working.
    pub fn host(&self) -> ListenSocket {
        let (socket, seed) = self.bind(Node::Host, (Ipv4Addr::LOCALHOST, HOST_PORT).into());
        ListenSocket::Simulated { socket, seed }
    }

    /// Binds a socket for the client with this number, at an IP address of its own. Its previous socket stops working.
    pub fn client(&self, number: u8) -> ClientSocket {
        self.client_behind(number, number)
    }

    /// Binds a client's socket at the IP address of client `other`, as if both were behind one NAT.
    pub fn client_behind(&self, number: u8, other: u8) -> ClientSocket {
        let address = self.lock().new_address(1, other);
        let (socket, seed) = self.bind(Node::Client(number), address);
        ClientSocket::Simulated { socket, seed }
    }

    /// Makes the host's socket stop working without notice, as in a crash.
    pub fn unplug_host(&self) {
        self.lock().queues.remove(&Node::Host);
    }

    /// Makes a client's socket stop working without notice, as in a crash.
    pub fn unplug_client(&self, number: u8) {
        self.lock().queues.remove(&Node::Client(number));
    }

    /// Gives a client's socket another address without telling it, as a NAT or a change of networks does.
    pub fn move_client(&self, number: u8) {
        let state = &mut *self.lock();
        let subnet = 1 + state.rng.below(2) as u8;
        let node = Node::Client(number);
        let address = state.new_address(subnet, number);
        if let Some(queue) = state.queues.get_mut(&node) {
            queue.address = address;
            state.routes.insert(address, node);
        }
    }

    /// Sets the conditions of a client's link, in both directions.
    pub fn set_conditions(&self, number: u8, conditions: LinkConditions) {
        self.lock().link(Node::Client(number)).conditions = conditions;
    }

    /// Loses every packet to and from a client for a time.
    pub fn cut_client(&self, number: u8, time: Duration) {
        self.lock().cut(Node::Client(number), Instant::now() + time);
    }

    /// Loses every packet to and from the host for a time.
    pub fn cut_host(&self, time: Duration) {
        self.lock().cut(Node::Host, Instant::now() + time);
    }

    /// Holds every packet to and from a client for a time, and then lets all of them go.
    pub fn stall_client(&self, number: u8, time: Duration) {
        self.lock().link(Node::Client(number)).stalled_until = Some(Instant::now() + time);
    }

    /// Holds every packet to and from the host for a time, and then lets all of them go.
    pub fn stall_host(&self, time: Duration) {
        self.lock().link(Node::Host).stalled_until = Some(Instant::now() + time);
    }

    /// Returns the bytes sent over a client's link so far.
    pub fn traffic(&self, number: u8) -> TrafficCounts {
        self.lock().link(Node::Client(number)).traffic
    }

    /// Returns a node's new socket, and a random seed for its QUIC endpoint.
    fn bind(&self, node: Node, address: SocketAddr) -> (Arc<dyn AsyncUdpSocket>, [u8; 32]) {
        let mut state = self.lock();
        state.serial += 1;
        let serial = state.serial;
        state.queues.insert(node, ReceiveQueue { serial, address, packets: BTreeMap::new(), waker: None });
        state.routes.insert(address, node);
        let seed = blake3::hash(&state.rng.next_u64().to_le_bytes()).into();
        (Arc::new(SimulatedSocket::new(Arc::clone(&self.0), node, serial, address)), seed)
    }

    fn lock(&self) -> MutexGuard<'_, NetworkState> {
        NetworkState::lock(&self.0)
    }
}
