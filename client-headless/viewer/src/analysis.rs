//! The analysis of a whole replay for the charts and the timeline, made by playing it once on a background thread.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Note, Simulation, Tick, catch_panic};
use phalanx_recording::{Rejected, ReplayFault};
use phalanx_scene::Viewpoint;
use serde::Serialize;
use serde_json::{Value, json};

use crate::IndexedReplay;

/// The most samples in a chart: about one for every other pixel.
const MAX_SAMPLES: u32 = 300;
const MAX_BATTLES: usize = 2000;
const MAX_NOTES: usize = 2000;
/// The fewest deaths that count as a battle.
const BATTLE_MIN_DEATHS: u32 = 3;
/// The longest gap between two deaths of one battle.
const BATTLE_MAX_GAP_S: u32 = 10;
/// The greatest distance of a battle's deaths from its first.
const BATTLE_RADIUS_CELLS: f64 = 20.0;
const PUBLISH_INTERVAL: Duration = Duration::from_millis(400);

/// The latest results that the background thread has published.
#[derive(Default)]
struct PublishedResults {
    revision: u32,
    message: String,
    fault: Option<(Tick, String)>,
}

/// The handle of a background analysis. Dropping it stops the thread.
pub(crate) struct ReplayAnalysis(Arc<Mutex<PublishedResults>>);

/// The results so far, which are the body of the `analysis` message.
#[derive(Default, Serialize)]
struct AnalysisResults<'a> {
    /// The tick that the analysis has reached.
    done: Tick,
    /// The chart samples. Each has a `tick`, and the game's statistics for the `players`.
    samples: Vec<Value>,
    battles: Vec<Battle>,
    notes: &'a [Note],
    fault: Option<String>,
}

/// A cluster of deaths that are close in time and space.
#[derive(Serialize)]
struct Battle {
    from: Tick,
    to: Tick,
    deaths: u32,
    /// The position of the first death.
    at: Value,
}

impl ReplayAnalysis {
    pub(crate) fn start<G: Game>(game: Arc<G>, recording: Arc<IndexedReplay>) -> Self {
        let latest = Arc::default();
        let published = Arc::downgrade(&latest);
        // Without a thread there are no charts, and the replay plays all the same.
        let _ = thread::Builder::new().name("phalanx-analysis".to_owned()).spawn(move || {
            let notes = &recording.overview.notes;
            let mut results =
                AnalysisResults { notes: &notes[..notes.len().min(MAX_NOTES)], ..AnalysisResults::default() };
            let result = catch_panic(|| results.analyse(&*game, &recording, &published));
            results.fault =
                result.unwrap_or_else(|it| Err(ReplayFault::from(it).into())).err().map(|it| it.to_string());
            results.battles.retain(|battle| battle.deaths >= BATTLE_MIN_DEATHS);
            results.publish(&published);
        });
        Self(latest)
    }

    /// Returns the revision and the message for the page, unless the revision is `known`.
    pub(crate) fn newer_than(&self, known: u32) -> Option<(u32, String)> {
        let latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (latest.revision != known).then(|| (latest.revision, latest.message.clone()))
    }

    /// Returns the last valid tick and the error that follows it, if the analysis has found one.
    pub(crate) fn fault(&self) -> Option<(Tick, String)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).fault.clone()
    }
}

impl AnalysisResults<'_> {
    fn analyse<G: Game>(
        &mut self,
        game: &G,
        recording: &IndexedReplay,
        published: &Weak<Mutex<PublishedResults>>,
    ) -> Result<(), Rejected> {
        let index = &recording.overview.index;
        let setup = &recording.header().setup;
        let (Some(mut listener), Some(mut sampler)) = (game.narrator(), game.narrator()) else { return Ok(()) };
        let rate = u32::from(setup.tick_rate);
        let last = index.last_tick();
        let stride = last.0.div_ceil(MAX_SAMPLES * rate).max(1) * rate;
        let mut published_at = Instant::now();
        let mut playback = index.seek(game, recording.reader()?, Tick(0))?;
        while published.strong_count() > 0 {
            let sim = playback.sim();
            self.done = sim.tick();
            if self.done.0.is_multiple_of(stride) || self.done == last {
                let players = sampler.scene(sim, &Viewpoint::default()).detail.remove("players");
                self.samples.push(json!({"tick": self.done, "players": players}));
            }
            // After an upgrade, the earlier deaths are reported again.
            let is_new_death = |event: &Value| event["event"] == "death" && event["tick"] == sim.tick().0;
            for death in listener.events(sim).into_iter().filter(is_new_death) {
                // Units that are removed with a defeated player did not die in battle.
                let owner = serde_json::from_value(death["owner"].clone());
                if !owner.is_ok_and(|owner| sim.is_defeated(owner)) {
                    self.add_death(&death, BATTLE_MAX_GAP_S * rate);
                }
            }
            if self.done >= last {
                break;
            }
            if published_at.elapsed() > PUBLISH_INTERVAL {
                self.publish(published);
                published_at = Instant::now();
            }
            if playback.advance_to(self.done.next())?.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Adds a death to a nearby battle that is still going on, or starts a new one.
    fn add_death(&mut self, death: &Value, gap_ticks: u32) {
        let now = self.done;
        let at = &death["at"];
        let goes_on = |battle: &Battle| now.0 - battle.to.0 <= gap_ticks;
        let apart = |battle: &Battle, axis: &str| Some(battle.at[axis].as_f64()? - at[axis].as_f64()?);
        let is_near = |battle: &Battle| {
            apart(battle, "x").zip(apart(battle, "y")).is_none_or(|(x, y)| x.hypot(y) <= BATTLE_RADIUS_CELLS)
        };
        if let Some(battle) = self.battles.iter_mut().rfind(|battle| goes_on(battle) && is_near(battle)) {
            battle.to = now;
            battle.deaths = battle.deaths.saturating_add(1);
            return;
        }
        self.battles.retain(|battle| goes_on(battle) || battle.deaths >= BATTLE_MIN_DEATHS);
        if self.battles.len() < MAX_BATTLES {
            self.battles.push(Battle { from: now, to: now, deaths: 1, at: at.clone() });
        }
    }

    fn publish(&self, published: &Weak<Mutex<PublishedResults>>) {
        if let Some(published) = published.upgrade() {
            let message = json!({"type": "survey", "survey": self}).to_string();
            let mut latest = published.lock().unwrap_or_else(PoisonError::into_inner);
            *latest = PublishedResults {
                revision: latest.revision + 1,
                message,
                fault: self.fault.clone().map(|why| (self.done, why)),
            };
        }
    }
}
