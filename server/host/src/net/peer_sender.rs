//! Sending from a match or the club to one client. Sending never blocks, and the queue for a slow client is bounded.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use phalanx_protocol::limits::REPLAY_TRANSFER_TIMEOUT;
use phalanx_protocol::{DisconnectCode, DisconnectReason, TransferDeadline, Transmit};

use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep};

use crate::net::replay_sender::{REPLAY_SEND_WINDOW_BYTES, ReplayAnswer, send_replay, too_slow};
use crate::net::transport::{ConnectionInfo, StreamWriter, Transport};

/// Frames queue only once QUIC's own send window is full, so a client that has this much waiting is not reading.
const MAX_QUEUED_BYTES: usize = 6 << 20;
/// The limit for a spectator or a club's member, of whom there may be many.
const SMALL_QUEUE_BYTES: usize = 512 << 10;
/// The most bulk frames in a queue: a setup, a snapshot and a repair.
const MAX_QUEUED_BULK: usize = 3;
/// The memory that a queued frame takes besides its bytes.
const FRAME_OVERHEAD_BYTES: usize = 128;
const SMALL_SEND_WINDOW_BYTES: u64 = 256 << 10;

/// The handle for sending to one client.
pub(crate) struct PeerSender {
    connection: Arc<dyn Transport>,
    frames: mpsc::UnboundedSender<SendQueueItem>,
    /// Notified when a replay has been queued.
    replay_queued: Arc<Notify>,
    limit_bytes: usize,
    queued_bytes: Arc<AtomicUsize>,
    queued_bulk: Arc<AtomicUsize>,
    host_queued_bytes: Arc<AtomicUsize>,
}

/// An item in a client's send queue.
enum SendQueueItem {
    Frame(QueuedFrame),
    /// The replay, which is the last item to be sent.
    Replay(ReplayAnswer, TransferDeadline),
}

/// A frame in the send queue. It counts against the peer's and the host's totals until QUIC has taken it.
struct QueuedFrame {
    frame: Bytes,
    _guards: [CounterGuard; 2],
}

/// A guard that adds an amount to a shared counter until it is dropped.
struct CounterGuard {
    counter: Arc<AtomicUsize>,
    amount: usize,
}

impl CounterGuard {
    fn new(counter: &Arc<AtomicUsize>, amount: usize) -> Self {
        counter.fetch_add(amount, Relaxed);
        Self { counter: Arc::clone(counter), amount }
    }
}

impl Drop for CounterGuard {
    fn drop(&mut self) {
        self.counter.fetch_sub(self.amount, Relaxed);
    }
}

impl PeerSender {
    /// Returns the sender, and the future that writes its frames. That ends when the sender is dropped or the stream fails.
    pub(crate) fn new(
        connection: Arc<dyn Transport>,
        mut stream: impl StreamWriter,
        has_small_queue: bool,
        host_queued_bytes: Arc<AtomicUsize>,
    ) -> (Self, impl Future<Output = ()>) {
        if has_small_queue {
            connection.set_send_window(SMALL_SEND_WINDOW_BYTES);
        }
        let (frames, mut queue) = mpsc::unbounded_channel();
        let limit_bytes = if has_small_queue { SMALL_QUEUE_BYTES } else { MAX_QUEUED_BYTES };
        let queued_bytes = Arc::default();
        let queued_bulk = Arc::default();
        let replay_queued = Arc::new(Notify::new());
        let transport = connection.clone();
        let replay_signal = Arc::clone(&replay_queued);
        let write_all = async move {
            let write_frames = async {
                loop {
                    match queue.recv().await? {
                        SendQueueItem::Frame(queued) => stream.write(queued.frame.clone()).await.ok()?,
                        SendQueueItem::Replay(answer, deadline) => return Some((answer, deadline)),
                    }
                }
            };
            // The match waits for a client that fetches, so the frames before its replay share its deadline.
            let overdue = async {
                replay_signal.notified().await;
                sleep(REPLAY_TRANSFER_TIMEOUT).await;
            };
            let replay = tokio::select! {
                biased;
                replay = write_frames => replay,
                () = overdue => return transport.close(&too_slow()),
            };
            if let Some((answer, deadline)) = replay {
                transport.set_send_window(REPLAY_SEND_WINDOW_BYTES);
                transport.close(&send_replay(answer, deadline, &mut stream).await);
            }
        };
        (
            Self { connection, frames, replay_queued, limit_bytes, queued_bytes, queued_bulk, host_queued_bytes },
            write_all,
        )
    }

    /// Sends a datagram or queues a frame. If the queue is full, it returns the reason to close the connection with.
    pub(crate) fn send(&self, transmit: Transmit) -> Result<(), DisconnectReason> {
        let (frame, counter, amount, host_bytes, limit) = match transmit {
            // A datagram that can't be sent is as good as lost, which the protocol expects.
            Transmit::Datagram(bytes) => {
                self.connection.send_datagram(bytes);
                return Ok(());
            }
            Transmit::Bulk(frame) => (frame, &self.queued_bulk, 1, 0, MAX_QUEUED_BULK),
            Transmit::Stream(frame) => {
                let bytes = frame.len() + FRAME_OVERHEAD_BYTES;
                (frame, &self.queued_bytes, bytes, bytes, self.limit_bytes)
            }
        };
        if counter.load(Relaxed) >= limit {
            return Err(DisconnectReason::new(DisconnectCode::FellBehind, "the stream is not being read"));
        }
        let guards = [CounterGuard::new(counter, amount), CounterGuard::new(&self.host_queued_bytes, host_bytes)];
        // If the connection is gone, its match is about to hear of it.
        let _ = self.frames.send(SendQueueItem::Frame(QueuedFrame { frame, _guards: guards }));
        Ok(())
    }

    /// Queues the replay behind the frames so far, or a frame that says why there is none.
    pub(crate) fn send_replay(&self, answer: ReplayAnswer) {
        let _ = self.frames.send(SendQueueItem::Replay(answer, TransferDeadline::new(Instant::now().into_std())));
        self.replay_queued.notify_one();
    }

    pub(crate) fn info(&self) -> ConnectionInfo {
        self.connection.info()
    }

    pub(crate) fn close(&self, reason: &DisconnectReason) {
        self.connection.close(reason);
    }
}
