//! The events that a hosted match reports to the program that opened it.

use std::path::PathBuf;
use std::sync::Arc;

use phalanx_lockstep::{MatchEnd, Note, PlayerId, PlayerInfo, Tick};
use phalanx_protocol::{JoinUrl, SpectatorKey};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::HostError;

/// Only notes need a limit. Of any other event a match has one, or a few for each seat.
const MAX_UNREAD_NOTES: usize = 1024;

/// An event in the queue. A note holds a permit, which counts it against `MAX_UNREAD_NOTES`.
type QueuedEvent = (MatchEvent, Option<OwnedSemaphorePermit>);

/// A view of one match on a host. The match goes on if this is dropped, or not read.
#[derive(Debug)]
pub struct HostedMatch {
    url: JoinUrl,
    spectator_key: SpectatorKey,
    was_over: bool,
    pub(crate) is_from_room: bool,
    events: mpsc::UnboundedReceiver<QueuedEvent>,
}

impl HostedMatch {
    pub(crate) fn new(url: JoinUrl, spectator_key: SpectatorKey, was_over: bool) -> (Self, EventSender) {
        let (sender, events) = mpsc::unbounded_channel();
        let event_sender =
            EventSender { sender, note_permits: Arc::new(Semaphore::new(MAX_UNREAD_NOTES)), missed_notes: 0 };
        (Self { url, spectator_key, was_over, is_from_room: false, events }, event_sender)
    }

    /// The URL with which players join.
    pub fn url(&self) -> &JoinUrl {
        &self.url
    }

    /// The URL with which spectators watch. It shows the match without fog, so keep it from the players.
    pub fn spectator_url(&self) -> JoinUrl {
        JoinUrl { spectator_key: Some(self.spectator_key), ..self.url.clone() }
    }

    /// Whether an earlier host had ended it. It is then served only for clients that have not heard.
    pub fn was_over(&self) -> bool {
        self.was_over
    }

    /// Whether a room of the club opened it.
    pub fn is_from_room(&self) -> bool {
        self.is_from_room
    }

    /// Waits for the next event. `None` once the match is over and waits for no client any more.
    pub async fn next_event(&mut self) -> Option<MatchEvent> {
        self.events.recv().await.map(|(event, _)| event)
    }
}

/// The match's end of a [`HostedMatch`]. It never waits, and sending may fail: nobody has to follow a match.
pub(crate) struct EventSender {
    sender: mpsc::UnboundedSender<QueuedEvent>,
    note_permits: Arc<Semaphore>,
    /// How many notes have been dropped since the last event that was sent.
    missed_notes: u64,
}

impl EventSender {
    /// Sends an event. A note is dropped and counted if too many are unread.
    pub(crate) fn send(&mut self, event: MatchEvent) {
        let permit = if matches!(event, MatchEvent::Note(_)) {
            let Ok(permit) = Arc::clone(&self.note_permits).try_acquire_owned() else {
                self.missed_notes += 1;
                return;
            };
            Some(permit)
        } else {
            None
        };
        self.send_missed();
        let _ = self.sender.send((event, permit));
    }

    /// Returns a callback that sends one desync report. The stream of events stays open until it is called or dropped.
    pub(crate) fn desync_report_sender(&self) -> impl FnOnce(DesyncReport) + use<> {
        let sender = self.sender.clone();
        move |report| {
            let _ = sender.send((MatchEvent::DesyncReport(report), None));
        }
    }

    fn send_missed(&mut self) {
        if self.missed_notes > 0 {
            let _ = self.sender.send((MatchEvent::NotesMissed(std::mem::take(&mut self.missed_notes)), None));
        }
    }
}

impl Drop for EventSender {
    fn drop(&mut self) {
        self.send_missed();
    }
}

/// An event of a hosted match.
#[derive(Debug)]
#[non_exhaustive]
pub enum MatchEvent {
    /// A session event outside the simulation, such as a join, a pause or a chat message.
    Note(Note),
    /// This many notes were left out here, because 1,024 were waiting to be read. The replay is not affected.
    NotesMissed(u64),
    /// A desync has been analysed.
    DesyncReport(DesyncReport),
    /// The match has started, or is running again after a restart. It then still waits for its players.
    Started,
    /// The last turn has been simulated, and the replay is complete.
    Ended(MatchSummary),
    /// It was ended before its start, and leaves no replay.
    Cancelled(Cancellation),
    /// The match can have no journal, so it was stopped. A disk that is full or fails only pauses it.
    Failed(HostError),
}

/// The result of comparing a desynced client's state with the host's.
#[derive(Debug)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The player whose state differed.
    pub player: PlayerId,
    /// The first tick at which it differed.
    pub tick: Tick,
    /// The first unit, component and field that differ, or why there is none to name.
    pub finding: String,
    /// The whole report, as JSON.
    pub file: Result<PathBuf, HostError>,
}

/// A match that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchSummary {
    /// The final tick, hash and status.
    pub end: MatchEnd,
    /// Its replay.
    pub replay: PathBuf,
    /// How many commands the simulation applied.
    pub commands: u64,
    /// The players, by seat.
    pub players: Vec<PlayerInfo>,
    /// The match's [metadata](crate::MatchConfig::metadata).
    pub metadata: Option<serde_json::Value>,
}

/// A match that was ended in its lobby.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cancellation {
    /// The reason that was given.
    pub reason: String,
    /// Whether an admin [ended](crate::AdminHandle::end) it.
    pub by_admin: bool,
    /// The players who had joined or were expected, by seat.
    pub players: Vec<PlayerInfo>,
    /// The match's [metadata](crate::MatchConfig::metadata).
    pub metadata: Option<serde_json::Value>,
}
