//! A UDP socket on the simulated network.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::{Instant, Sleep, sleep};

use super::delivery::{NetworkState, Node};

#[derive(Debug)]
pub(super) struct SimulatedSocket {
    state: Arc<Mutex<NetworkState>>,
    node: Node,
    /// The socket's identity. It stops working once its node has another socket, or none.
    serial: u64,
    address: SocketAddr,
    timer: Mutex<Pin<Box<Sleep>>>,
}

impl SimulatedSocket {
    pub(super) fn new(state: Arc<Mutex<NetworkState>>, node: Node, serial: u64, address: SocketAddr) -> Self {
        Self { state, node, serial, address, timer: Mutex::new(Box::pin(sleep(Duration::ZERO))) }
    }
}

impl AsyncUdpSocket for SimulatedSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let mut state = NetworkState::lock(&self.state);
        if state.queue(self.node, self.serial).is_some() {
            state.send(self.node, transmit.destination, transmit.contents);
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut state = NetworkState::lock(&self.state);
        let Some(queue) = state.queue(self.node, self.serial) else { return Poll::Pending };
        queue.waker = Some(cx.waker().clone());
        let Some(next) = queue.packets.first_entry() else { return Poll::Pending };
        let (arrival, _) = *next.key();
        if arrival > Instant::now() {
            let mut timer = self.timer.lock().unwrap_or_else(PoisonError::into_inner);
            timer.as_mut().reset(arrival);
            std::task::ready!(timer.as_mut().poll(cx));
        }
        let (from, packet) = next.remove();
        let len = packet.len().min(buffers[0].len());
        buffers[0][..len].copy_from_slice(&packet[..len]);
        metas[0] = RecvMeta { addr: from, len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
