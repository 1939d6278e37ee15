//! One tab: where it looks, and what it has been told.

use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Narrator, Panicked, PlayerId, Simulation, Tick, catch_panic};
use phalanx_scene::Viewpoint;
use serde_json::json;
use tokio::sync::mpsc;

use crate::frame::{self, Framing};
use crate::message::{Batch, Wish};
use crate::show::{Moment, Show};

/// The minimap need not follow every tick.
const MINIMAP_INTERVAL: Duration = Duration::from_millis(200);
/// How many of the selected units are described in full.
const INSPECTED: usize = 16;
const MAX_DENIALS: usize = 8;

pub(crate) struct Screen<G: Game> {
    outbox: mpsc::Sender<Batch>,
    /// Whether it has drawn all that it was sent. Nothing is prepared or kept for one that has not.
    is_ready: bool,
    viewpoint: Viewpoint,
    /// In id order.
    selection: Vec<u32>,
    denials: Vec<String>,
    told: Told<G::Sim>,
}

struct Told<S> {
    /// The seat that the opening was for.
    opening: Option<Option<PlayerId>>,
    status: String,
    log: u64,
    survey: u32,
    /// The tick of the last frame, unless the viewpoint has changed since.
    frame: Option<Tick>,
    minimap: Option<(Tick, Instant)>,
    /// With the number of jumps that it has seen.
    narrator: Option<(u32, Box<dyn Narrator<S>>)>,
}

impl<S> Told<S> {
    fn nothing() -> Self {
        Self { opening: None, status: String::new(), log: 0, survey: 0, frame: None, minimap: None, narrator: None }
    }
}

impl<G: Game> Screen<G> {
    pub(crate) fn new(outbox: mpsc::Sender<Batch>) -> Self {
        let (viewpoint, selection, denials) = Default::default();
        Self { outbox, is_ready: false, viewpoint, selection, denials, told: Told::nothing() }
    }

    /// For another show.
    pub(crate) fn start_over(&mut self) {
        self.told = Told::nothing();
    }

    pub(crate) fn deny(&mut self, reason: String) {
        self.denials.truncate(MAX_DENIALS - 1);
        self.denials.push(reason);
    }

    pub(crate) fn heed(&mut self, wish: &Wish) {
        match wish {
            Wish::Ready => self.is_ready = true,
            Wish::Look { window, eyes, overlays } => {
                if self.viewpoint.player != *eyes {
                    self.told.minimap = None;
                }
                (self.viewpoint.window, self.viewpoint.player, self.told.frame) = (*window, *eyes, None);
                self.viewpoint.overlays.clone_from(overlays);
                self.viewpoint.overlays.truncate(16);
            }
            Wish::Select { units } => {
                self.viewpoint.inspected = units.iter().copied().take(INSPECTED).collect();
                self.selection.clone_from(units);
                self.selection.sort_unstable();
                self.told.frame = None;
            }
            Wish::Act { .. } => {}
        }
    }

    /// Sends what is new, if the tab is ready for it. It never waits.
    pub(crate) fn refresh(&mut self, game: &G, show: &dyn Show<G>) {
        if !self.is_ready || self.outbox.capacity() == 0 {
            return;
        }
        let mut batch = Batch::default();
        // The status decides the page's layout, which the camera needs at the opening.
        let status = json!({"type": "status", "status": show.status()}).to_string();
        if status != self.told.status {
            batch.texts.push(status.clone());
            self.told.status = status;
        }
        if let Some(moment) = show.moment()
            && let Err(panicked) = self.draw(game, &moment, &mut batch)
        {
            self.deny(panicked.to_string());
        }
        let entries = show.log().unread(&mut self.told.log);
        batch.texts.extend((!entries.is_empty()).then(|| json!({"type": "log", "entries": entries}).to_string()));
        batch.texts.extend(self.denials.drain(..).map(|text| json!({"type": "denied", "reason": text}).to_string()));
        if let Some((revision, survey)) = show.survey(self.told.survey) {
            self.told.survey = revision;
            batch.texts.push(survey);
        }
        if !batch.texts.is_empty() || !batch.frame.is_empty() {
            self.is_ready = false;
            // A tab that is gone is about to be reported as closed.
            let _ = self.outbox.try_send(batch);
        }
    }

    fn draw(&mut self, game: &G, moment: &Moment<'_, G::Sim>, batch: &mut Batch) -> Result<(), Panicked> {
        let (told, tick, setup) = (&mut self.told, moment.sim.tick(), moment.setup);
        let is_new_seat = told.opening.replace(moment.player) != Some(moment.player);
        if is_new_seat || told.narrator.as_ref().is_none_or(|(jumps, _)| *jumps != moment.jumps) {
            (told.narrator, told.frame, told.minimap) = (game.narrator().map(|it| (moment.jumps, it)), None, None);
        }
        let Some((_, narrator)) = &mut told.narrator else { return Ok(()) };
        if is_new_seat {
            let (map, legend) = catch_panic(|| (narrator.map(moment.sim), narrator.legend(moment.sim)))?;
            let opening = json!({
                "game": setup.game, "map": map, "legend": legend, "me": moment.player,
                "teams": setup.teams, "tick_rate": setup.tick_rate,
            });
            batch.texts.push(json!({"type": "opening", "opening": opening}).to_string());
        }
        let wants_minimap = told.minimap.is_none_or(|(of, at)| of != tick && at.elapsed() >= MINIMAP_INTERVAL);
        if told.frame.replace(tick) == Some(tick) && !wants_minimap {
            return Ok(());
        }
        if wants_minimap {
            told.minimap = Some((tick, Instant::now()));
        }
        let mut viewpoint = self.viewpoint.clone();
        viewpoint.player = moment
            .player
            .map(|player| player.0)
            .or(viewpoint.player.filter(|&eyes| usize::from(eyes) < setup.players()));
        if moment.player.is_some() {
            // Even one's own routes bend around buildings in the fog.
            viewpoint.overlays.clear();
        }
        let mut scene = catch_panic(|| narrator.scene(moment.sim, &viewpoint))?;
        moment.scouting.inspect(|scouting| scouting.recall_into(&mut scene));
        let hash = moment.player.is_none().then_some(moment.hash);
        let (window, selection, jumps) = (viewpoint.window, &self.selection[..], moment.jumps);
        batch.frame = frame::encode(
            scene,
            &Framing { tick, hash, player: moment.player, jumps, window, selection, wants_minimap },
        );
        Ok(())
    }
}
