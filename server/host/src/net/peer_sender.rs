//! A match's way to one client. Nothing on it ever waits, and what it holds for a slow client is bounded.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use phalanx_protocol::limits::REPLAY_PATIENCE;
use phalanx_protocol::{DisconnectCode, DisconnectReason, TransferDeadline, Transmit};

use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep};

use crate::net::replay_sender::{REPLAY_SEND_WINDOW_BYTES, ReplayAnswer, deliver, too_slow};
use crate::net::transport::{ConnectionInfo, StreamWriter, Transport};

/// Frames queue only once QUIC's own send window is full, so a client that has this much waiting is not reading.
const MAX_QUEUED_BYTES: usize = 6 << 20;
const MAX_SPECTATOR_QUEUED_BYTES: usize = 512 << 10;
/// A setup, a snapshot and a repair.
const MAX_QUEUED_BULK: usize = 3;
/// What a frame takes in a queue besides its bytes.
const FRAME_OVERHEAD_BYTES: usize = 128;
const SPECTATOR_SEND_WINDOW_BYTES: u64 = 256 << 10;

/// A match's handle for sending to one client.
pub(crate) struct PeerSender {
    connection: Arc<dyn Transport>,
    frames: mpsc::UnboundedSender<Outgoing>,
    /// A replay has been queued.
    fetches: Arc<Notify>,
    limit_bytes: usize,
    queued_bytes: Arc<AtomicUsize>,
    queued_bulk: Arc<AtomicUsize>,
    host_queued_bytes: Arc<AtomicUsize>,
}

enum Outgoing {
    Frame(Queued),
    /// Nothing follows it.
    Replay(ReplayAnswer, TransferDeadline),
}

/// A frame, and what it counts for until QUIC has taken it.
struct Queued {
    frame: Bytes,
    _charges: [Charge; 2],
}

struct Charge(Arc<AtomicUsize>, usize);

impl Charge {
    fn new(account: &Arc<AtomicUsize>, amount: usize) -> Self {
        account.fetch_add(amount, Relaxed);
        Self(Arc::clone(account), amount)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl PeerSender {
    /// The link, and the work of writing its frames, which ends when the link is dropped or the stream fails.
    pub(crate) fn new(
        connection: Arc<dyn Transport>,
        mut stream: impl StreamWriter,
        watches: bool,
        host_queued_bytes: Arc<AtomicUsize>,
    ) -> (Self, impl Future<Output = ()>) {
        if watches {
            connection.set_send_window(SPECTATOR_SEND_WINDOW_BYTES);
        }
        let (frames, mut queue) = mpsc::unbounded_channel();
        let limit_bytes = if watches { MAX_SPECTATOR_QUEUED_BYTES } else { MAX_QUEUED_BYTES };
        let (queued_bytes, queued_bulk) = Default::default();
        let fetches = Arc::new(Notify::new());
        let (line, fetching) = (connection.clone(), Arc::clone(&fetches));
        let write_all = async move {
            let write_frames = async {
                loop {
                    match queue.recv().await? {
                        Outgoing::Frame(queued) => stream.write(queued.frame.clone()).await.ok()?,
                        Outgoing::Replay(answer, deadline) => return Some((answer, deadline)),
                    }
                }
            };
            // The match waits for a client that fetches, so the frames before its replay share its deadline.
            let overdue = async {
                fetching.notified().await;
                sleep(REPLAY_PATIENCE).await;
            };
            let replay = tokio::select! {
                biased;
                replay = write_frames => replay,
                () = overdue => return line.close(&too_slow()),
            };
            if let Some((answer, deadline)) = replay {
                line.set_send_window(REPLAY_SEND_WINDOW_BYTES);
                line.close(&deliver(answer, deadline, &mut stream).await);
            }
        };
        (Self { connection, frames, fetches, limit_bytes, queued_bytes, queued_bulk, host_queued_bytes }, write_all)
    }

    pub(crate) fn send(&self, transmit: Transmit) {
        let (frame, account, amount, own_bytes, limit) = match transmit {
            // A datagram that can't be sent is as good as lost, which the protocol expects.
            Transmit::Datagram(bytes) => return self.connection.send_datagram(bytes),
            Transmit::Bulk(frame) => (frame, &self.queued_bulk, 1, 0, MAX_QUEUED_BULK),
            Transmit::Stream(frame) => {
                let bytes = frame.len() + FRAME_OVERHEAD_BYTES;
                (frame, &self.queued_bytes, bytes, bytes, self.limit_bytes)
            }
        };
        if account.load(Relaxed) >= limit {
            return self.close(&DisconnectReason::new(DisconnectCode::FellBehind, "the stream is not being read"));
        }
        let charges = [Charge::new(account, amount), Charge::new(&self.host_queued_bytes, own_bytes)];
        // If the connection is gone, its match is about to hear of it.
        let _ = self.frames.send(Outgoing::Frame(Queued { frame, _charges: charges }));
    }

    /// Sends the replay behind the frames so far, or word that there is none.
    pub(crate) fn send_replay(&self, answer: ReplayAnswer) {
        let _ = self.frames.send(Outgoing::Replay(answer, TransferDeadline::new(Instant::now().into_std())));
        self.fetches.notify_one();
    }

    pub(crate) fn info(&self) -> ConnectionInfo {
        self.connection.info()
    }

    pub(crate) fn close(&self, reason: &DisconnectReason) {
        self.connection.close(reason);
    }
}
