//! Following a match from outside.

use std::path::PathBuf;
use std::sync::Arc;

use phalanx_lockstep::{MatchEnd, Note, PlayerId, PlayerInfo, Tick};
use phalanx_protocol::{JoinUrl, SpectatorKey};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::HostError;

/// Only notes need a limit. Of any other event a match has one, or a few for each seat.
const MAX_UNREAD_NOTES: usize = 1024;

/// An event, and for a note its room in the queue.
type Queued = (MatchEvent, Option<OwnedSemaphorePermit>);

/// A view of one match on a host. The match goes on if this is dropped, or not read.
#[derive(Debug)]
pub struct HostedMatch {
    url: JoinUrl,
    spectator_key: SpectatorKey,
    was_over: bool,
    events: mpsc::UnboundedReceiver<Queued>,
}

impl HostedMatch {
    pub(crate) fn new(url: JoinUrl, spectator_key: SpectatorKey, was_over: bool) -> (Self, EventSender) {
        let (sender, events) = mpsc::unbounded_channel();
        let teller = EventSender { sender, room: Arc::new(Semaphore::new(MAX_UNREAD_NOTES)), missed: 0 };
        (Self { url, spectator_key, was_over, events }, teller)
    }

    /// What players join with.
    pub fn url(&self) -> &JoinUrl {
        &self.url
    }

    /// What spectators watch with. It shows the match without fog, so keep it from the players.
    pub fn spectator_url(&self) -> JoinUrl {
        JoinUrl { spectator_key: Some(self.spectator_key), ..self.url.clone() }
    }

    /// Whether an earlier host had ended it. It is then served only for clients that have not heard.
    pub fn was_over(&self) -> bool {
        self.was_over
    }

    /// The next thing that happens. `None` once the match is over and waits for no client any more.
    pub async fn next_event(&mut self) -> Option<MatchEvent> {
        self.events.recv().await.map(|(event, _)| event)
    }
}

/// The match's end of a [`HostedMatch`]. It never waits, and sending may fail: nobody has to follow a match.
pub(crate) struct EventSender {
    sender: mpsc::UnboundedSender<Queued>,
    room: Arc<Semaphore>,
    missed: u64,
}

impl EventSender {
    pub(crate) fn tell(&mut self, event: MatchEvent) {
        let room = matches!(event, MatchEvent::Note(_)).then(|| Arc::clone(&self.room).try_acquire_owned());
        let Ok(room) = room.transpose() else { return self.missed += 1 };
        self.tell_missed();
        let _ = self.sender.send((event, room));
    }

    /// A way to tell of one report later. The events don't end before it is used or dropped.
    pub(crate) fn promise_report(&self) -> impl FnOnce(DesyncReport) + use<> {
        let sender = self.sender.clone();
        move |report| drop(sender.send((MatchEvent::DesyncReport(report), None)))
    }

    fn tell_missed(&mut self) {
        if self.missed > 0 {
            let _ = self.sender.send((MatchEvent::NotesMissed(std::mem::take(&mut self.missed)), None));
        }
    }
}

impl Drop for EventSender {
    fn drop(&mut self) {
        self.tell_missed();
    }
}

/// What happens in a hosted match.
#[derive(Debug)]
#[non_exhaustive]
pub enum MatchEvent {
    /// Something happened around the match.
    Note(Note),
    /// This many notes were left out here, because 1,024 were waiting to be read. The replay is not affected.
    NotesMissed(u64),
    /// A desync has been looked into.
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

/// What the host found out about a desync.
#[derive(Debug)]
#[non_exhaustive]
pub struct DesyncReport {
    /// Whose state differed.
    pub player: PlayerId,
    /// Where it first did.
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
    /// Where and how.
    pub end: MatchEnd,
    /// Its replay.
    pub replay: PathBuf,
    /// How many commands the simulation applied.
    pub commands: u64,
    /// Who played, by seat.
    pub players: Vec<PlayerInfo>,
}

/// A match that was ended in its lobby.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cancellation {
    /// Why.
    pub reason: String,
    /// Whether an admin [ended](crate::AdminHandle::end) it.
    pub by_admin: bool,
    /// Who had come or was expected, by seat.
    pub players: Vec<PlayerInfo>,
}
