//! A network in memory, under tokio's clock.

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use phalanx_client::Socket;
use phalanx_host::Listen;
use phalanx_math::Rng;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::{Instant, Sleep, sleep};

const HOST_PORT: u16 = 7777;

/// What happens to the packets to and from one socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conditions {
    /// How long a packet takes, at the least.
    pub delay: Duration,
    /// Up to how much longer. Packets overtake each other by it.
    pub jitter: Duration,
    /// How many of a hundred packets are lost.
    pub loss_percent: u32,
}

impl Conditions {
    /// Everything arrives, in order and at once.
    pub const PERFECT: Self = Self { delay: Duration::ZERO, jitter: Duration::ZERO, loss_percent: 0 };

    /// Nothing arrives.
    pub const CUT: Self = Self { loss_percent: 100, ..Self::PERFECT };
}

/// Sockets for one host and its clients. On one thread with a paused clock, its seed decides all that happens.
#[derive(Clone, Debug)]
pub struct Network(Arc<Mutex<Wires>>);

#[derive(Debug)]
struct Wires {
    rng: Rng,
    /// By port.
    mailboxes: BTreeMap<u16, Mailbox>,
    /// Counts packets and sockets.
    serial: u64,
}

#[derive(Debug)]
struct Mailbox {
    /// Which socket has the port now.
    owner: u64,
    conditions: Conditions,
    /// Each packet and its sender, by arrival time and then by sending order.
    packets: BTreeMap<(Instant, u64), (u16, Vec<u8>)>,
    reader: Option<Waker>,
}

impl Network {
    /// A network without sockets.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Wires { rng: Rng::new(seed), mailboxes: BTreeMap::new(), serial: 0 })))
    }

    /// The host's socket. An earlier one goes dead without a word, as that of a crashed host does.
    pub fn host(&self) -> Listen {
        let (socket, seed) = self.bind(HOST_PORT);
        Listen::Simulated { socket, seed }
    }

    /// The socket of the client with this number, on a perfect line. An earlier one goes dead.
    pub fn client(&self, number: u8) -> Socket {
        let (socket, seed) = self.bind(client_port(number));
        Socket::Simulated { socket, seed }
    }

    /// Changes a client's line, in both directions.
    pub fn set_conditions(&self, number: u8, conditions: Conditions) {
        if let Some(mailbox) = self.lock().mailboxes.get_mut(&client_port(number)) {
            mailbox.conditions = conditions;
        }
    }

    fn bind(&self, port: u16) -> (Arc<dyn AsyncUdpSocket>, [u8; 32]) {
        let mut wires = self.lock();
        wires.serial += 1;
        let owner = wires.serial;
        let mailbox = Mailbox { owner, conditions: Conditions::PERFECT, packets: BTreeMap::new(), reader: None };
        wires.mailboxes.insert(port, mailbox);
        let timer = Mutex::new(Box::pin(sleep(Duration::ZERO)));
        let seed = blake3::hash(&wires.rng.next_u64().to_le_bytes()).into();
        (Arc::new(SimulatedSocket { network: self.clone(), port, owner, timer }), seed)
    }

    fn lock(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wires {
    /// How long a packet takes over one socket's line, or `None` if it is lost there.
    fn cross(&mut self, port: u16) -> Option<Duration> {
        let Conditions { delay, jitter, loss_percent } = self.mailboxes.get(&port)?.conditions;
        let lost = self.rng.chance(loss_percent, 100);
        (!lost).then(|| delay + jitter * self.rng.below(1001) / 1000)
    }

    fn send(&mut self, from: u16, to: u16, packet: &[u8]) -> Option<()> {
        let arrival = Instant::now() + self.cross(from)? + self.cross(to)?;
        self.serial += 1;
        let mailbox = self.mailboxes.get_mut(&to)?;
        mailbox.packets.insert((arrival, self.serial), (from, packet.to_vec()));
        mailbox.reader.take().map(Waker::wake)
    }
}

#[derive(Debug)]
struct SimulatedSocket {
    network: Network,
    port: u16,
    owner: u64,
    timer: Mutex<Pin<Box<Sleep>>>,
}

impl SimulatedSocket {
    fn mailbox<'a>(&self, wires: &'a mut Wires) -> Option<&'a mut Mailbox> {
        wires.mailboxes.get_mut(&self.port).filter(|mailbox| mailbox.owner == self.owner)
    }
}

impl AsyncUdpSocket for SimulatedSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let mut wires = self.network.lock();
        if self.mailbox(&mut wires).is_some() {
            wires.send(self.port, transmit.destination.port(), transmit.contents);
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut wires = self.network.lock();
        let Some(mailbox) = self.mailbox(&mut wires) else { return Poll::Pending };
        mailbox.reader = Some(cx.waker().clone());
        let Some(next) = mailbox.packets.first_entry() else { return Poll::Pending };
        let (arrival, _) = *next.key();
        if arrival > Instant::now() {
            let mut timer = self.timer.lock().unwrap_or_else(PoisonError::into_inner);
            timer.as_mut().reset(arrival);
            std::task::ready!(timer.as_mut().poll(cx));
        }
        let (from, packet) = next.remove();
        let len = packet.len().min(buffers[0].len());
        buffers[0][..len].copy_from_slice(&packet[..len]);
        metas[0] = RecvMeta { addr: address(from), len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(address(self.port))
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

fn client_port(number: u8) -> u16 {
    40_000 + u16::from(number)
}

fn address(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}
