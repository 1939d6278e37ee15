//! One browser tab: its viewport, and what it has been sent.

use std::time::Duration;

use phalanx_lockstep::{Game, Narrator, Panicked, PlayerId, Simulation, Tick, catch_panic};
use phalanx_scene::Viewpoint;
use serde_json::json;
use tokio::sync::mpsc;
use web_time::Instant;

use crate::frame::{self, FrameOptions};
use crate::message::{TabMessage, TabUpdate, UnitFilter};
use crate::source::{CurrentState, Source};

/// The minimap need not follow every tick.
const MINIMAP_INTERVAL: Duration = Duration::from_millis(200);
/// How many of the selected units are described in full.
const MAX_INSPECTED: usize = 32;
/// The most error messages that are queued for one tab.
const MAX_DENIALS: usize = 8;

/// The server's state for one browser tab.
pub(crate) struct Tab<G: Game> {
    outbox: mpsc::Sender<TabUpdate>,
    /// Whether it has drawn all that it was sent. Nothing is prepared or kept for one that has not.
    is_ready: bool,
    viewpoint: Viewpoint,
    /// The selected units, in id order.
    selection: Vec<u32>,
    /// The search for units that the next frame answers.
    filter: Option<UnitFilter>,
    /// The greatest change of the source since the last update.
    source_change: Option<SourceChange>,
    /// The error messages that are still to be sent.
    denials: Vec<String>,
    sent: SentState<G::Sim>,
}

/// A change of what the tabs are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SourceChange {
    /// From a match to its replay, or back.
    SameMatch,
    NewMatch,
}

/// The record of what a tab has been sent, so that only changes follow.
struct SentState<S> {
    /// The seat and the simulation version for which the `opening` message was sent, if it was. A spectator has no seat.
    opening: Option<(Option<PlayerId>, u32)>,
    status: String,
    /// The tab's cursor in the event log.
    log: u64,
    /// The revision of the source's versioned message.
    revision: u32,
    /// The tick of the last frame and the revision of its pending orders, unless the viewpoint has changed since.
    frame: Option<(Tick, u32)>,
    /// The tick and time of the last minimap.
    minimap: Option<(Tick, Instant)>,
    /// The tab's narrator, and the seek count at which it was created.
    narrator: Option<(u32, Box<dyn Narrator<S>>)>,
}

impl<S> SentState<S> {
    fn new() -> Self {
        Self { opening: None, status: String::new(), log: 0, revision: 0, frame: None, minimap: None, narrator: None }
    }
}

impl<G: Game> Tab<G> {
    pub(crate) fn new(outbox: mpsc::Sender<TabUpdate>) -> Self {
        Self {
            outbox,
            is_ready: false,
            viewpoint: Viewpoint::default(),
            selection: Vec::new(),
            filter: None,
            source_change: None,
            denials: Vec::new(),
            sent: SentState::new(),
        }
    }

    /// Forgets what was sent, and has the page do the same.
    pub(crate) fn handle_source_change(&mut self, change: SourceChange) {
        self.source_change = self.source_change.max(Some(change));
        self.sent = SentState::new();
    }

    /// Queues an error message for the tab.
    pub(crate) fn deny(&mut self, reason: String) {
        self.denials.truncate(MAX_DENIALS - 1);
        self.denials.push(reason);
    }

    pub(crate) fn handle_message(&mut self, message: &TabMessage) {
        match message {
            TabMessage::Ready => self.is_ready = true,
            TabMessage::Look { window, eyes, overlays } => {
                if self.viewpoint.player != *eyes {
                    self.sent.minimap = None;
                }
                self.viewpoint.window = *window;
                self.viewpoint.player = *eyes;
                self.sent.frame = None;
                self.viewpoint.overlays.clone_from(overlays);
                self.viewpoint.overlays.truncate(16);
            }
            TabMessage::Select { units } => {
                self.viewpoint.inspected = units.iter().copied().take(MAX_INSPECTED).collect();
                self.selection.clone_from(units);
                self.selection.sort_unstable();
                self.sent.frame = None;
            }
            TabMessage::Find(filter) => {
                self.filter = Some(filter.clone());
                self.sent.frame = None;
            }
            TabMessage::Act { .. } => {}
        }
    }

    /// Sends what is new, if the tab is ready for it. It never waits.
    pub(crate) fn refresh(&mut self, game: &G, source: &dyn Source<G>) {
        if !self.is_ready || self.outbox.capacity() == 0 {
            return;
        }
        let mut update = TabUpdate::default();
        if let Some(change) = self.source_change.take() {
            let is_new_match = change == SourceChange::NewMatch;
            update.texts.push(json!({"type": "reset", "is_new_match": is_new_match}).to_string());
        }
        // The status decides the page's layout, which the camera needs when `opening` arrives.
        let status = json!({"type": "status", "status": source.status()}).to_string();
        if status != self.sent.status {
            update.texts.push(status.clone());
            self.sent.status = status;
        }
        if let Some(message) = source.versioned_message(&mut self.sent.revision) {
            update.texts.push(message);
            // A replay's analysis may have found ghosts for the tick that is shown.
            self.sent.frame = None;
            self.sent.minimap = None;
        }
        if let Some(current) = source.current()
            && let Err(panicked) = self.draw(game, &current, &mut update)
        {
            self.deny(panicked.to_string());
        }
        let entries = source.log().map_or(Vec::new(), |log| log.unread(&mut self.sent.log));
        if !entries.is_empty() {
            update.texts.push(json!({"type": "log", "entries": entries}).to_string());
        }
        update.texts.extend(self.denials.drain(..).map(|text| json!({"type": "denied", "reason": text}).to_string()));
        if !update.texts.is_empty() || !update.frame.is_empty() {
            self.is_ready = false;
            // A tab that is gone is about to be reported as closed.
            let _ = self.outbox.try_send(update);
        }
    }

    /// Adds the `opening` message and a frame to the update, each only if it is due.
    fn draw(&mut self, game: &G, current: &CurrentState<'_, G::Sim>, update: &mut TabUpdate) -> Result<(), Panicked> {
        let sent = &mut self.sent;
        let tick = current.sim.tick();
        let setup = current.setup;
        let opened_for = (current.player, current.version);
        let is_opening_due = sent.opening.replace(opened_for) != Some(opened_for);
        if is_opening_due || sent.narrator.as_ref().is_none_or(|(seeks, _)| *seeks != current.seeks) {
            sent.narrator = game.narrator().map(|it| (current.seeks, it));
            sent.frame = None;
            sent.minimap = None;
        }
        let Some((_, narrator)) = &mut sent.narrator else { return Ok(()) };
        if is_opening_due {
            let (map, legend) = catch_panic(|| (narrator.map(current.sim), narrator.legend(current.sim)))?;
            let opening = json!({
                "game": setup.game, "map": map, "legend": legend, "me": current.player,
                "teams": setup.teams, "tick_rate": setup.tick_rate, "options": setup.seat_choices(),
            });
            update.texts.push(json!({"type": "opening", "opening": opening}).to_string());
        }
        let wants_minimap = sent.minimap.is_none_or(|(of, at)| of != tick && at.elapsed() >= MINIMAP_INTERVAL);
        let frame = (tick, current.pending.map_or(0, |pending| pending.revision));
        if sent.frame.replace(frame) == Some(frame) && !wants_minimap {
            return Ok(());
        }
        if wants_minimap {
            sent.minimap = Some((tick, Instant::now()));
        }
        let mut viewpoint = self.viewpoint.clone();
        viewpoint.player = current
            .player
            .map(|player| player.0)
            .or(viewpoint.player.filter(|&eyes| usize::from(eyes) < setup.players()));
        if current.player.is_some() {
            // A player gets no overlays: they show the actual map, and every team's routes.
            viewpoint.overlays.clear();
        }
        let mut scene = catch_panic(|| narrator.scene(current.sim, &viewpoint))?;
        if let Some(player) = viewpoint.player {
            current.ghosts.add_to_scene(&mut scene, PlayerId(player), tick);
        }
        let hash = current.player.is_none().then_some(current.hash);
        let options = FrameOptions {
            tick,
            hash,
            player: current.player,
            seeks: current.seeks,
            window: viewpoint.window,
            selection: &self.selection,
            filter: self.filter.take(),
            pending: current.pending,
            wants_minimap,
        };
        update.frame = frame::encode(scene, &options);
        Ok(())
    }
}
