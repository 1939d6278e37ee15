//! Sending a finished match's replay to a client, a piece at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use phalanx_protocol::limits::MAX_SENT_REPLAY_BYTES;
use phalanx_protocol::{DisconnectCode, DisconnectReason, ReplayFrame, ReplayRequest, TransferDeadline};

use tokio::time::{Instant, sleep_until, timeout_at};
use tracing::warn;

use crate::HostError;
use crate::matches::registry::MatchRegistry;
use crate::net::transport::{StreamWriter, Transport};
use crate::storage::access::{authorize, is_withheld};
use crate::thread_pool::ThreadPool;

const PIECE_BYTES: u64 = 64 << 10;

/// The send window of a replay transfer, and so what QUIC still holds when the last piece has been written.
/// At the lowest rate allowed, delivering that takes half of the transfer's timeout.
pub(crate) const REPLAY_SEND_WINDOW_BYTES: u64 = 256 << 10;

/// The answer to a client that wants a replay.
#[derive(Clone)]
pub(crate) enum ReplayAnswer {
    Send(Arc<ReplaySender>),
    Withheld,
    Unavailable,
}

/// The source of one match's replay for transfers. They share one file handle, which the first of them opens.
pub(crate) struct ReplaySender {
    path: PathBuf,
    file: Mutex<Option<File>>,
    pool: ThreadPool,
}

impl ReplaySender {
    pub(crate) fn new(path: PathBuf, pool: ThreadPool) -> Arc<Self> {
        Arc::new(Self { path, file: Mutex::default(), pool })
    }

    /// Reads the next frame to send: the file's size if that is not known yet, and otherwise the piece at the offset.
    async fn read(self: &Arc<Self>, offset_bytes: u64, size_bytes: Option<u64>) -> ReplayFrame {
        let replay_sender = Arc::clone(self);
        let read = move || {
            replay_sender.read_blocking(offset_bytes, size_bytes).map_err(HostError::file("send", &replay_sender.path))
        };
        match self.pool.run(read).await {
            Ok(frame) => frame,
            Err(error) => {
                warn!("{error}");
                ReplayFrame::Unavailable
            }
        }
    }

    fn read_blocking(&self, offset_bytes: u64, size_bytes: Option<u64>) -> io::Result<ReplayFrame> {
        let mut slot = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *slot {
            Some(file) => file,
            slot => slot.insert(File::open(&self.path)?),
        };
        let Some(size_bytes) = size_bytes else { return Ok(ReplayFrame::Size(file.metadata()?.len())) };
        let mut piece = vec![0; PIECE_BYTES.min(size_bytes - offset_bytes) as usize];
        file.seek(SeekFrom::Start(offset_bytes))?;
        file.read_exact(&mut piece)?;
        Ok(ReplayFrame::Piece(piece))
    }
}

/// Answers a request for the replay of a match that is over. If it returns, the connection is to be closed.
pub(crate) async fn answer_request(
    request: ReplayRequest,
    connection: &dyn Transport,
    mut stream: impl StreamWriter,
    registry: &MatchRegistry,
) -> DisconnectReason {
    let folder = registry.folder.clone();
    let pool = registry.replay_pool.clone();
    let decide = move || {
        let id = &request.match_id;
        Ok(authorize(&folder, &request).map(|end| match is_withheld(&folder, id, &end) {
            true => ReplayAnswer::Withheld,
            false => ReplayAnswer::Send(ReplaySender::new(folder.replay(id), pool)),
        }))
    };
    match registry.replay_pool.run(decide).await.unwrap_or(Ok(ReplayAnswer::Unavailable)) {
        Ok(answer) => {
            connection.set_send_window(REPLAY_SEND_WINDOW_BYTES);
            send_replay(answer, TransferDeadline::new(Instant::now().into_std()), &mut stream).await
        }
        Err(reason) => reason,
    }
}

/// Sends a replay, and waits for the client to hang up. If it returns, the connection is to be closed.
pub(crate) async fn send_replay(
    answer: ReplayAnswer,
    mut deadline: TransferDeadline,
    stream: &mut impl StreamWriter,
) -> DisconnectReason {
    let mut offset_bytes = 0;
    let mut size_bytes = None;
    while size_bytes.is_none_or(|size_bytes| offset_bytes < size_bytes) {
        let before_bytes = offset_bytes;
        let due = deadline.at().into();
        let step = async {
            let frame = match &answer {
                ReplayAnswer::Send(replay_sender) => replay_sender.read(offset_bytes, size_bytes).await,
                ReplayAnswer::Withheld => ReplayFrame::Withheld,
                ReplayAnswer::Unavailable => ReplayFrame::Unavailable,
            };
            match &frame {
                ReplayFrame::Size(size) if *size <= MAX_SENT_REPLAY_BYTES => size_bytes = Some(*size),
                ReplayFrame::Piece(piece) => offset_bytes += piece.len() as u64,
                // The client learns from this frame why nothing follows.
                ReplayFrame::Size(_) | ReplayFrame::Unavailable | ReplayFrame::Withheld => size_bytes = Some(0),
            }
            stream.write(frame.into_bytes()).await
        };
        if !matches!(timeout_at(due, step).await, Ok(Ok(()))) {
            return too_slow();
        }
        deadline.extend((offset_bytes - before_bytes) as usize, Instant::now().into_std());
    }
    // Closing now would lose what QUIC has still to deliver.
    sleep_until(deadline.at().into()).await;
    too_slow()
}

pub(crate) fn too_slow() -> DisconnectReason {
    DisconnectReason::new(DisconnectCode::MatchOver, "the replay is being read too slowly")
}
