//! A network in memory, under tokio's clock.

mod socket;
mod wires;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use phalanx_client::Socket;
use phalanx_host::Listen;
use quinn::AsyncUdpSocket;
use tokio::time::Instant;

use self::socket::SimulatedSocket;
pub use self::wires::{Conditions, Traffic};
use self::wires::{Mailbox, Node, Wires};

const HOST_PORT: u16 = 7777;

/// Sockets for one host and its clients. On one thread with a paused clock, its seed decides all that happens.
#[derive(Clone, Debug)]
pub struct Network(Arc<Mutex<Wires>>);

impl Network {
    /// A network without sockets.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Wires::new(seed))))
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

    /// Loses every packet to and from the host for a time.
    pub fn cut_host(&self, time: Duration) {
        self.lock().line(Node::Host).cut_until = Some(Instant::now() + time);
    }

    /// Holds every packet to and from a client for a time, and then lets all of them go.
    pub fn stall_client(&self, number: u8, time: Duration) {
        self.lock().line(Node::Client(number)).stalled_until = Some(Instant::now() + time);
    }

    /// Holds every packet to and from the host for a time, and then lets all of them go.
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
        (Arc::new(SimulatedSocket::new(Arc::clone(&self.0), node, serial, address)), seed)
    }

    fn lock(&self) -> MutexGuard<'_, Wires> {
        Wires::lock(&self.0)
    }
}
