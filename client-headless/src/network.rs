//! The task that keeps a session connected, whatever the game loop is doing.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use phalanx_protocol::limits::{KEEP_ALIVE, MAX_HOST_FRAME_BYTES, SILENCE_THRESHOLD};
use phalanx_protocol::{
    ClientSession, DisconnectCode, DisconnectReason, FrameReader, JoinUrl, ProtocolViolation, Transmit,
};
use tokio::sync::Notify;
use tracing::debug;

use crate::platform::{
    Connection, Dialer, Instant, StreamReader, StreamWriter, Transport, run_blocking, sleep, sleep_until,
};
use crate::{ClientConfig, ClientError, ReplayError, replay_check};

/// The delay before reconnecting, so that a host that accepts connections and drops them is not dialled in a tight
/// loop.
const RECONNECT_DELAY: Duration = Duration::from_millis(50);
/// The delay before reconnecting to a host that is busy or has suspended the match.
const BUSY_RECONNECT_DELAY: Duration = Duration::from_secs(1);
/// Added to the host's reconnect window, which for a restarted host begins later than we lost the connection.
const RECONNECT_MARGIN: Duration = Duration::from_secs(60);

/// The state and the wake-up signals that the game loop shares with the network task.
#[derive(Debug)]
pub(crate) struct SharedSession {
    state: Mutex<NetworkState>,
    /// Wakes the network task: the session may have something to send.
    pub(crate) outgoing: Notify,
    /// Wakes the game loop: the session may have an event.
    pub(crate) incoming: Notify,
    /// Ends the network task: the client has been dropped.
    pub(crate) dropped: Notify,
}

/// The part of [`SharedSession`] that is behind its lock.
#[derive(Debug)]
pub(crate) struct NetworkState {
    pub(crate) session: ClientSession,
    /// When to wake the game loop, for a turn that the jitter buffer holds.
    pub(crate) wake_at: Option<web_time::Instant>,
    /// How the network task ended, once it has.
    pub(crate) result: Option<Result<(), ClientError>>,
    pub(crate) connection: Option<Connection>,
    /// Whether the session is done, and the task keeps running only to download the replay.
    pub(crate) is_downloading_replay: bool,
    pub(crate) replay: Option<Result<Vec<u8>, ReplayError>>,
}

impl SharedSession {
    pub(crate) fn new(session: ClientSession) -> Arc<Self> {
        let state = Mutex::new(NetworkState {
            session,
            wake_at: None,
            result: None,
            connection: None,
            is_downloading_replay: false,
            replay: None,
        });
        Arc::new(Self { state, outgoing: Notify::new(), incoming: Notify::new(), dropped: Notify::new() })
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, NetworkState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the game loop if a held turn is due. Returns when to call this again.
    fn next_wake_up(&self) -> Option<web_time::Instant> {
        let wake_at = &mut self.lock().wake_at;
        if wake_at.take_if(|wake_at| *wake_at <= Instant::now().into_std()).is_some() {
            self.incoming.notify_one();
        }
        *wake_at
    }
}

/// Runs the network task until the match is over, the client is dropped, or connecting fails for good.
pub(crate) async fn run(shared: Arc<SharedSession>, config: ClientConfig) {
    let mut dialer = match Dialer::new(config.url.clone(), config.socket.clone()) {
        Ok(dialer) => dialer,
        Err(error) => return report_result(&shared, Err(error), config.url).await,
    };
    let (result, is_dropped) = tokio::select! {
        biased;
        () = shared.dropped.notified() => (Ok(()), true),
        result = stay_connected(&shared, &mut dialer, &config) => (result, false),
        never = watch_for_silence(&shared) => match never {},
    };
    shared.lock().connection = None;
    let close = async {
        dialer.close().await;
        report_result(&shared, result, config.url).await;
    };
    if is_dropped {
        close.await;
    } else {
        tokio::join!(close, play_out(&shared));
    }
}

/// Tells the game loop how the connection ended, and then gives it the replay.
async fn report_result(shared: &SharedSession, result: Result<(), ClientError>, url: JoinUrl) {
    {
        let mut state = shared.lock();
        state.session.stop_buffering();
        state.result = Some(result);
    }
    shared.incoming.notify_one();
    let replay = checked_replay(shared, url).await;
    shared.lock().replay = replay;
}

/// Wakes the game loop for each turn that a spectator still has to see after the connection has been closed.
async fn play_out(shared: &SharedSession) {
    while shared.lock().session.is_playing_out() {
        let wake_at = shared.next_wake_up();
        tokio::select! {
            () = shared.dropped.notified() => return,
            () = shared.outgoing.notified() => {}
            () = sleep_until(wake_at.map_or_else(Instant::now, Instant::from_std)), if wake_at.is_some() => {}
        }
    }
}

/// Takes the downloaded replay from the session, and checks it. Returns `None` if there is no download.
async fn checked_replay(shared: &SharedSession, url: JoinUrl) -> Option<Result<Vec<u8>, ReplayError>> {
    let (received, end) = {
        let session = &mut shared.lock().session;
        (session.take_replay(Instant::now().into_std())?, session.end().cloned())
    };
    let bytes = match received {
        Ok(bytes) => bytes,
        Err(error) => return Some(Err(error.into())),
    };
    let end = end.expect("a replay only arrives after the end");
    // Hours of play take a while to read.
    let checked = run_blocking(move || replay_check::check(&bytes, &url, Some(&end)).map(|()| bytes)).await;
    Some(checked.unwrap_or_else(|error| Err(ReplayError::Unreadable(error))))
}

/// Detects a host that has stopped acknowledging our keep-alives, long before the idle timeout.
///
/// It counts checks and not elapsed time, so that a client which was suspended itself doesn't blame the host.
async fn watch_for_silence(shared: &SharedSession) -> Infallible {
    let mut last_packets = None;
    let mut quiet_checks = 0;
    loop {
        sleep(KEEP_ALIVE).await;
        let NetworkState { session, connection, .. } = &mut *shared.lock();
        let packets = connection.as_ref().map(Transport::packets_received);
        quiet_checks = if packets == last_packets { quiet_checks + 1 } else { 0 };
        last_packets = packets;
        let was_silent = session.is_silent();
        if quiet_checks == 0 {
            session.handle_sign_of_life();
        } else if KEEP_ALIVE * quiet_checks >= SILENCE_THRESHOLD {
            session.handle_silence();
        }
        if session.is_silent() != was_silent {
            shared.incoming.notify_one();
        }
    }
}

/// Connects, and reconnects after each loss, until the match ends, the deadline passes or the host rejects us.
async fn stay_connected(shared: &SharedSession, dialer: &mut Dialer, config: &ClientConfig) -> Result<(), ClientError> {
    let mut deadline = Instant::now() + config.connect_timeout;
    loop {
        let connection = dialer.dial(deadline).await?;
        let proof = config.identity.proof_for(&connection.channel_binding());
        shared.lock().session.handle_connected(proof);
        shared.lock().connection = Some(connection.clone());
        drive_connection(shared, &connection).await?;
        {
            let NetworkState { session, connection, .. } = &mut *shared.lock();
            *connection = None;
            if session.has_ended() {
                return Ok(());
            }
            if session.is_seated() {
                deadline =
                    Instant::now() + config.reconnect_timeout.unwrap_or(session.reconnect_window() + RECONNECT_MARGIN);
            }
            session.handle_disconnected();
        }
        shared.incoming.notify_one();
        let (delay, cause) = reconnect_plan(&connection)?;
        drop(connection);
        // A last try that the deadline cuts short would hide the cause.
        if Instant::now() + 2 * delay >= deadline {
            return Err(dialer.unreachable(cause));
        }
        sleep(delay).await;
    }
}

/// Returns how long to wait before dialling again after a lost connection, and why it was lost. It is an error if the
/// host has closed it for a reason that dialling again would not change.
pub(crate) fn reconnect_plan(connection: &Connection) -> Result<(Duration, String), DisconnectReason> {
    let (delay, cause) = match connection.end_cause() {
        Ok(disconnect) if !disconnect.is_temporary() => return Err(disconnect),
        Ok(DisconnectReason { kind: DisconnectCode::Busy | DisconnectCode::Suspended, reason, .. }) => {
            (BUSY_RECONNECT_DELAY, reason)
        }
        Ok(disconnect) => (RECONNECT_DELAY, disconnect.reason),
        Err(cause) => (RECONNECT_DELAY, phalanx_lockstep::text::printable(&cause)),
    };
    debug!("lost the connection: {cause}");
    Ok((delay, cause))
}

/// Passes frames and datagrams between the session and one connection, until that is lost or the session is done.
async fn drive_connection(shared: &SharedSession, connection: &Connection) -> Result<(), ProtocolViolation> {
    let Some((mut send, mut receive)) = connection.open_stream().await else { return Ok(()) };
    let mut reader = FrameReader::default();
    let mut unsent = VecDeque::new();
    let mut timer = std::pin::pin!(sleep(Duration::ZERO));
    loop {
        let wake_at = shared.next_wake_up();
        let timeout = {
            let NetworkState { session, is_downloading_replay, .. } = &mut *shared.lock();
            if session.is_done() {
                if !session.awaits_replay(Instant::now().into_std()) {
                    return Ok(());
                }
                *is_downloading_replay = true;
                shared.incoming.notify_one();
            }
            while let Some(transmit) = session.poll_transmit(Instant::now().into_std()) {
                match transmit {
                    Transmit::Stream(frame) | Transmit::Bulk(frame) => unsent.push_back(frame),
                    // A datagram that can't be sent is as good as lost, which the protocol expects.
                    Transmit::Datagram(datagram) => connection.offer_datagram(datagram),
                }
            }
            session.next_timeout().into_iter().chain(wake_at).min().map(Instant::from_std)
        };
        if let Some(deadline) = timeout.filter(|&deadline| deadline != timer.deadline()) {
            timer.as_mut().reset(deadline);
        }
        let has_unsent = !unsent.is_empty();
        tokio::select! {
            biased;
            written = send.write_from(&mut unsent), if has_unsent => {
                let Some(()) = written else { return Ok(()) };
            }
            chunk = receive.next_bytes() => {
                let Some(chunk) = chunk else { return Ok(()) };
                reader.push(&chunk);
                while let Some(frame) = reader.next_frame(MAX_HOST_FRAME_BYTES)? {
                    shared.lock().session.handle_frame(Instant::now().into_std(), &frame)?;
                    shared.incoming.notify_one();
                }
            }
            datagram = connection.next_datagram() => {
                let Some(datagram) = datagram else { return Ok(()) };
                shared.lock().session.handle_datagram(Instant::now().into_std(), &datagram)?;
                shared.incoming.notify_one();
            }
            () = shared.outgoing.notified() => {}
            () = &mut timer, if timeout.is_some() => {}
        }
    }
}
