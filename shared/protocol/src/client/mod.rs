//! A client's side of the protocol, across all of its connections. See [`ClientSession`].

mod command_outbox;
mod download;
mod event;
mod jitter_buffer;
mod receive;

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Compressed, MatchEnd, PlayerId, StateHash, Tick, codec};
use tracing::debug;
use web_time::Instant;

pub use self::command_outbox::CommandIds;
use self::command_outbox::CommandOutbox;
use self::download::DownloadState;
pub use self::download::{ReplayDownload, TransferError};
pub use self::event::{ClientEvent, SubmitError};
use self::jitter_buffer::JitterBuffer;
use crate::channel::{SendBuffer, SendCursor};
use crate::limits::{HEARTBEAT_INTERVAL, MAX_CHAT_CHARS, MAX_DESYNC_DUMP_BYTES, MAX_NAME_CHARS};
use crate::message::{ClientDatagram, ClientFrame, SetupId, Snapshot, TurnChainHash};
use crate::{CommandId, Credentials, Hello, IdentityProof, PROTOCOL_VERSION, Request, SeatRequest, Transmit};

/// How often unacknowledged items are resent. It is a little over a tick at the default rate, so that in steady play
/// each tick's own datagram is the only one.
const RESEND_INTERVAL: Duration = Duration::from_millis(60);
/// Commands that follow each other more closely share a datagram, which keeps us within the host's byte rate.
const COMMAND_INTERVAL: Duration = Duration::from_millis(10);
/// The space for commands in a datagram.
const COMMAND_BUDGET_BYTES: u64 = 750;
/// The space for hashes in a datagram.
const HASH_BUDGET_BYTES: u64 = 300;
const DESYNC_DUMP_PIECE_BYTES: usize = 64 << 10;

/// The protocol's state machine for one player or spectator. It has no socket, clock or simulation, and outlives its connections.
///
/// # Calling contract
///
/// Two drivers share it, and may run on different threads under one lock.
///
/// The network driver:
///
/// 1. calls [`handle_connected`](Self::handle_connected) for each new connection, and
///    [`handle_disconnected`](Self::handle_disconnected) when it is lost;
/// 2. passes on what arrives, to [`handle_frame`](Self::handle_frame) and [`handle_datagram`](Self::handle_datagram).
///    After a [`ProtocolViolation`](crate::ProtocolViolation) it closes the connection for good;
/// 3. calls [`poll_transmit`](Self::poll_transmit) until `None` after every call of either driver, and at
///    [`next_timeout`](Self::next_timeout);
/// 4. closes the connection once the session [is done](Self::is_done), and [awaits no replay](Self::awaits_replay).
///
/// The game's driver calls [`poll_event`](Self::poll_event), and does what each [`ClientEvent`] says. It
/// [submits](Self::submit) the commands that a tick gave rise to before it [reports](Self::report_hash) that tick's hash.
///
/// # Invariants
///
/// - The first event is the setup, and there is only one.
/// - Turns come once and in order. Only a snapshot moves the tick elsewhere.
/// - A submitted command reaches the host's turns exactly once and in order, across reconnects and restarts of the host.
/// - Whatever a host sends, the unread events stay within a fixed amount of memory.
#[derive(Debug)]
pub struct ClientSession {
    credentials: Credentials,
    /// Whether the current connection has been welcomed.
    welcomed: bool,
    /// Whether the current connection has been reported as lost, although it may yet recover.
    silent: bool,
    player: Option<PlayerId>,
    setup: Option<SetupId>,
    loaded: bool,
    is_ready: bool,
    /// What the last hello said of that.
    hello_was_ready: bool,
    started: bool,
    end: Option<MatchEnd>,
    /// Whether the game has simulated the last turn.
    finished: bool,
    /// Our surrender or forfeit, which is repeated on every new connection.
    resignation: Option<Request>,
    reconnect_window: Duration,
    goodbye_received: bool,
    download: DownloadState,
    /// A snapshot that waits for its `Welcome` or `Repair`.
    snapshot: Option<Snapshot>,
    /// The number of snapshots among the events. While there is one, any reported hash is of the state that it
    /// replaces.
    snapshots_unread: usize,
    /// The number of repairs on the current connection.
    epoch: u8,
    turns_received: u64,
    chain_hash: TurnChainHash,
    uses_jitter_buffer: bool,
    turn_period: Duration,
    jitter_buffer: JitterBuffer,
    outbox: CommandOutbox,
    /// Reported hashes that the host has not acknowledged, by tick.
    hashes: SendBuffer<StateHash>,
    hashes_cursor: SendCursor,
    /// Each event, with the memory that it takes.
    events: VecDeque<(ClientEvent, usize)>,
    /// The tick that the host's notes and statuses belong to, while they come ahead of their turns.
    hold_until: Tick,
    /// The events that wait for their turns, each with its tick and memory.
    held_events: VecDeque<(Tick, ClientEvent, usize)>,
    unread_bytes: usize,
    /// Frames and datagrams that wait for `poll_transmit`.
    transmits: VecDeque<Transmit>,
    owes_acknowledgement: bool,
    /// The delay from the last datagram to the next, if there is something to send.
    send_delay: Duration,
    last_datagram: Option<Instant>,
}

impl ClientSession {
    /// Creates a session that has not connected yet. It has no jitter buffer, and delivers turns as soon as they
    /// arrive.
    pub fn new(mut credentials: Credentials) -> Self {
        credentials.name = sanitize(&credentials.name, MAX_NAME_CHARS);
        Self {
            credentials,
            welcomed: false,
            silent: false,
            player: None,
            setup: None,
            loaded: false,
            is_ready: true,
            hello_was_ready: true,
            started: false,
            end: None,
            finished: false,
            resignation: None,
            reconnect_window: Duration::ZERO,
            goodbye_received: false,
            download: DownloadState::Unwanted,
            snapshot: None,
            snapshots_unread: 0,
            epoch: 0,
            turns_received: 0,
            chain_hash: TurnChainHash::default(),
            uses_jitter_buffer: false,
            turn_period: Duration::ZERO,
            jitter_buffer: JitterBuffer::new(0),
            outbox: CommandOutbox::new(),
            hashes: SendBuffer::starting_at(0),
            hashes_cursor: SendCursor::default(),
            events: VecDeque::new(),
            hold_until: Tick(0),
            held_events: VecDeque::new(),
            unread_bytes: 0,
            transmits: VecDeque::new(),
            owes_acknowledgement: false,
            send_delay: RESEND_INTERVAL,
            last_datagram: None,
        }
    }

    /// Turns the jitter buffer on or off. It delays turns just enough to deliver them at an even pace.
    #[must_use]
    pub fn with_jitter_buffer(self, uses_jitter_buffer: bool) -> Self {
        Self { uses_jitter_buffer, ..self }
    }

    /// Says whether the match may start. A new session lets it.
    pub fn set_ready(&mut self, is_ready: bool) {
        self.is_ready = is_ready;
        if !self.started {
            self.send_frame(&ClientFrame::Ready(is_ready));
        }
    }

    /// Handles a new connection to the host, and queues the hello. The proof has to be made for this connection.
    pub fn handle_connected(&mut self, proof: IdentityProof) {
        self.hello_was_ready = self.is_ready;
        let hello = Hello {
            credentials: self.credentials.clone(),
            proof,
            is_ready: self.is_ready,
            setup: self.setup,
            turns_received: self.turns_received,
            chain_hash: self.chain_hash,
            first_hash: self.hashes.first(),
        };
        self.transmits = [Transmit::frame(&(PROTOCOL_VERSION, hello))].into();
    }

    /// Handles the loss of the connection. No data is lost if another connection follows.
    pub fn handle_disconnected(&mut self) {
        self.transmits.clear();
        self.snapshot = None;
        self.stop_buffering();
        self.handle_silence();
        self.welcomed = false;
        self.silent = false;
    }

    /// Handles a host that has been silent [for a while](crate::limits::SILENCE_THRESHOLD), on a connection that is kept.
    pub fn handle_silence(&mut self) {
        if self.welcomed && !self.has_ended() && !self.silent {
            self.silent = true;
            self.events.push_back((ClientEvent::Disconnected, 0));
        }
    }

    /// Ends a silence, when any packet has come from the host. Handling a frame or a datagram does this too.
    pub fn handle_sign_of_life(&mut self) {
        if self.silent {
            self.silent = false;
            self.events.push_back((ClientEvent::Recovered, 0));
        }
    }

    /// Whether the current connection has been reported as [silent](Self::handle_silence).
    pub fn is_silent(&self) -> bool {
        self.silent
    }

    /// Releases the turns that the jitter buffer holds. Call it when no more will follow soon.
    ///
    /// It has no effect while a spectator [plays out its delay](Self::is_playing_out).
    pub fn stop_buffering(&mut self) {
        if !self.is_playing_out() {
            self.jitter_buffer.reset();
        }
    }

    /// Whether a spectator has all the turns of a decided match, and the jitter buffer is still delivering them at the
    /// match's pace. That needs no connection.
    pub fn is_playing_out(&self) -> bool {
        self.has_ended() && self.jitter_buffer.is_fixed() && !self.events.is_empty()
    }

    /// Tells the host that the simulation has been created from the setup.
    pub fn loaded(&mut self) {
        self.loaded = true;
        self.send_frame(&ClientFrame::Loaded);
    }

    /// Sends a command. It goes into the first turn that it reaches in time, after all earlier ones.
    pub fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError> {
        self.check_playing()?;
        let bytes = command.len();
        let id = self.outbox.push(command)?;
        debug!(command = %id, bytes, "command submitted");
        self.send_delay = self.send_delay.min(COMMAND_INTERVAL);
        Ok(id)
    }

    /// The mapping from commands in turns and tallies to the ids that [`submit`](Self::submit) returned.
    pub fn command_ids(&self) -> CommandIds {
        self.outbox.ids
    }

    /// Sends a request. The answer is a [note](ClientEvent::Note) or a [denial](ClientEvent::Denied).
    pub fn request(&mut self, mut request: Request) -> Result<(), SubmitError> {
        match &mut request {
            Request::Chat(_, text) if self.credentials.seat_request != SeatRequest::Spectator => {
                *text = sanitize(text, MAX_CHAT_CHARS)
            }
            Request::BotFailed(reason) => {
                self.check_playing()?;
                *reason = sanitize(reason, MAX_CHAT_CHARS);
            }
            _ => self.check_playing()?,
        }
        if matches!(request, Request::Surrender | Request::BotFailed(_)) {
            self.resignation.get_or_insert(request.clone());
            self.stream_commands(0);
        } else if !self.welcomed {
            return Err(SubmitError::Disconnected);
        }
        self.send_frame(&ClientFrame::Request(request));
        Ok(())
    }

    /// Sends the hash of a tick, starting with tick 0 or a snapshot's. Submit that tick's commands first.
    pub fn report_hash(&mut self, tick: Tick, hash: StateHash) {
        if self.snapshots_unread == 0 && u64::from(tick.0) == self.hashes.end() {
            self.hashes.push(hash);
            if self.hashes.end() > self.turns_received {
                self.send_delay = Duration::ZERO;
            }
        }
    }

    /// Uploads our state at the tick of a [desync](ClientEvent::Desync). `None` tells the host that we don't have it.
    pub fn send_desync_dump(&mut self, state: Option<&Compressed>) {
        let bytes = state.map(codec::encode).filter(|bytes| bytes.len() <= MAX_DESYNC_DUMP_BYTES).unwrap_or_default();
        for piece in bytes.chunks(DESYNC_DUMP_PIECE_BYTES).chain([[].as_slice()]) {
            self.send_frame(&ClientFrame::DesyncDump(piece.to_vec()));
        }
    }

    /// Tells the host that the last turn has been simulated. Report its hash first.
    ///
    /// A session that [plays out its delay](Self::is_playing_out) has done so already, and ignores the call.
    pub fn finish(&mut self) {
        if std::mem::replace(&mut self.finished, true) {
            return;
        }
        self.stream_hashes(0);
        self.send_frame(&ClientFrame::Finished);
    }

    /// Whether the current connection has been welcomed.
    pub fn is_seated(&self) -> bool {
        self.welcomed
    }

    /// Whether every turn of the match has arrived, so that there is no need to reconnect.
    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The match's result according to the host, once it has arrived.
    pub fn end(&self) -> Option<&MatchEnd> {
        self.end.as_ref()
    }

    /// Whether the host has compared every hash and said goodbye, so that the connection can be closed.
    pub fn is_done(&self) -> bool {
        self.goodbye_received
    }

    /// How long the jitter buffer holds the quickest turns at present.
    pub fn buffer_delay(&self) -> Duration {
        self.jitter_buffer.delay()
    }

    /// The time from one of the host's turns to the next. Zero before the welcome, and at the stepped pace.
    pub fn turn_period(&self) -> Duration {
        self.turn_period
    }

    /// For how long after a lost connection the host may keep our seat. Zero before the first welcome.
    pub fn reconnect_window(&self) -> Duration {
        self.reconnect_window
    }

    /// Returns the next event for the game, unless the jitter buffer still holds it.
    pub fn poll_event(&mut self, now: Instant) -> Option<ClientEvent> {
        if self.next_event_at().is_some_and(|due| now < due) {
            return None;
        }
        let (event, bytes) = self.events.pop_front()?;
        self.unread_bytes -= bytes;
        match event {
            ClientEvent::Turn(..) => self.jitter_buffer.record_delivery(),
            ClientEvent::Snapshot { .. } => self.snapshots_unread -= 1,
            _ => {}
        }
        Some(event)
    }

    /// The time at which the jitter buffer releases the next event, if it holds that back.
    pub fn next_event_at(&self) -> Option<Instant> {
        let (ClientEvent::Turn(turn, _), _) = self.events.front()? else { return None };
        self.jitter_buffer.due(turn.tick.0.into())
    }

    /// Returns the next frame or datagram to send. Call it until `None` after any other call, and at the
    /// [timeout](Self::next_timeout).
    pub fn poll_transmit(&mut self, now: Instant) -> Option<Transmit> {
        if self.datagram_interval().is_some_and(|interval| self.last_datagram.is_none_or(|sent| now >= sent + interval))
        {
            self.stream_commands(COMMAND_BUDGET_BYTES);
            self.stream_hashes(HASH_BUDGET_BYTES);
            self.transmits.push_back(Transmit::datagram(&ClientDatagram {
                epoch: self.epoch,
                turns_received: self.turns_received,
                commands: self.outbox.cursor.datagram_batch(&self.outbox.commands, u64::MAX, COMMAND_BUDGET_BYTES),
                hashes: self.hashes_cursor.datagram_batch(&self.hashes, u64::MAX, HASH_BUDGET_BYTES),
            }));
            self.send_delay = RESEND_INTERVAL;
            self.owes_acknowledgement = false;
            self.last_datagram = Some(now);
        }
        self.transmits.pop_front()
    }

    /// When [`poll_transmit`](Self::poll_transmit) will have something or the replay is overdue, if nothing else
    /// happens first.
    pub fn next_timeout(&self) -> Option<Instant> {
        let datagram_at = self.last_datagram.zip(self.datagram_interval()).map(|(sent, interval)| sent + interval);
        datagram_at.or(self.download.deadline())
    }

    fn check_playing(&self) -> Result<(), SubmitError> {
        match self.credentials.seat_request {
            SeatRequest::Spectator => Err(SubmitError::Spectator),
            _ if !self.started || self.has_ended() => Err(SubmitError::NotRunning),
            _ => Ok(()),
        }
    }

    /// How long after the last datagram the next one is due, if one is.
    fn datagram_interval(&self) -> Option<Duration> {
        if self.has_data_to_send() {
            return Some(self.send_delay);
        }
        let is_playing = self.welcomed && self.player.is_some() && self.started && !self.has_ended();
        is_playing.then_some(HEARTBEAT_INTERVAL)
    }

    fn has_data_to_send(&self) -> bool {
        let has_hashes = self.hashes_cursor.next() < self.hashes.end();
        self.welcomed && !self.finished && (self.owes_acknowledgement || has_hashes || self.outbox.has_unacknowledged())
    }

    /// Moves to the stream the commands that a datagram has no room for.
    fn stream_commands(&mut self, budget_bytes: u64) {
        while let Some(batch) = self.outbox.cursor.next_stream_batch(&self.outbox.commands, u64::MAX, budget_bytes) {
            self.send_frame(&ClientFrame::Commands(batch));
        }
    }

    fn stream_hashes(&mut self, budget_bytes: u64) {
        while let Some(hashes) = self.hashes_cursor.next_stream_batch(&self.hashes, u64::MAX, budget_bytes) {
            self.send_frame(&ClientFrame::Hashes { epoch: self.epoch, hashes });
        }
    }

    fn send_frame(&mut self, frame: &ClientFrame) {
        if self.welcomed {
            self.transmits.push_back(Transmit::frame(frame));
        }
    }
}
