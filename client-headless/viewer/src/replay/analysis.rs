//! The analysis of a whole replay, made by playing it once in the background: the charts, the battles, what each
//! player had scouted, and whether it verifies.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Poll;
use std::time::Duration;

use phalanx_lockstep::{Game, Note, PlayerId, Simulation, Tick, catch_panic};
use phalanx_recording::{Rejected, ReplayFault};
use phalanx_scene::Viewpoint;
use serde::Serialize;
use serde_json::{Value, json};
use web_time::Instant;

use super::IndexedReplay;
use super::battles::BattleFinder;
use super::problem::ReplayProblem;
use crate::ghosts::{GhostTracker, Ghosts};
use crate::source::{TIME_SLICE, VersionedMessage};

/// The most samples in a chart: about one for every other pixel.
const MAX_SAMPLES: u32 = 300;
const MAX_NOTES: usize = 2000;
const PUBLISH_INTERVAL: Duration = Duration::from_millis(400);

/// The latest results that the background task has published.
#[derive(Default)]
pub(super) struct PublishedResults {
    pub(super) message: VersionedMessage,
    pub(super) problem: Option<ReplayProblem>,
    /// The whole replay has been simulated, and leads to the result that it records.
    pub(super) is_verified: bool,
}

/// The handle of a background analysis. Dropping it stops it.
pub(super) struct ReplayAnalysis {
    latest: Arc<Mutex<PublishedResults>>,
    pub(super) ghosts: Ghosts,
}

/// The results so far, which are the body of the `survey` message.
#[derive(Serialize)]
struct AnalysisResults<'a> {
    /// The tick that the analysis has reached.
    done: Tick,
    /// The chart samples. Each has a `tick`, and the game's statistics for the `players`.
    samples: Vec<Value>,
    battles: BattleFinder,
    notes: &'a [Note],
}

impl ReplayAnalysis {
    pub(super) fn start<G: Game>(game: Arc<G>, recording: Arc<IndexedReplay>) -> Self {
        let latest = Arc::default();
        let published = Arc::downgrade(&latest);
        let setup = &recording.header().setup;
        let mut tracker = GhostTracker::new(&*game, (0..setup.players() as u8).map(PlayerId));
        let ghosts = tracker.ghosts().clone();
        spawn(move || async move {
            let notes = &recording.overview.notes;
            let mut results = AnalysisResults {
                done: Tick(0),
                samples: Vec::new(),
                battles: BattleFinder::new(recording.header().setup.tick_rate.into()),
                notes: &notes[..notes.len().min(MAX_NOTES)],
            };
            let verdict = {
                let mut analysis = std::pin::pin!(results.analyse(&*game, &recording, &mut tracker, &published));
                poll_fn(|context| {
                    catch_panic(|| analysis.as_mut().poll(context))
                        .map_or_else(|it| Poll::Ready(Err(it)), |it| it.map(Ok))
                })
                .await
            };
            results.publish(&published, verdict.unwrap_or_else(|panicked| Err(ReplayFault::from(panicked).into())));
        });
        Self { latest, ghosts }
    }

    pub(super) fn latest(&self) -> MutexGuard<'_, PublishedResults> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs a task on a thread of its own. Without one there are no charts, and the replay plays all the same.
#[cfg(not(target_arch = "wasm32"))]
fn spawn<F: Future<Output = ()>>(task: impl FnOnce() -> F + Send + 'static) {
    let thread = std::thread::Builder::new().name("phalanx-analysis".to_owned());
    let _ =
        thread.spawn(|| tokio::runtime::Builder::new_current_thread().build().map(|runtime| runtime.block_on(task())));
}

#[cfg(target_arch = "wasm32")]
fn spawn<F: Future<Output = ()> + 'static>(task: impl FnOnce() -> F) {
    wasm_bindgen_futures::spawn_local(task());
}

/// Lets the playback have its turn, where the two share a thread.
async fn yield_now() {
    #[cfg(target_arch = "wasm32")]
    crate::worker::sleep_for(Duration::ZERO).await;
}

impl AnalysisResults<'_> {
    /// Plays the replay as far as it goes. Returns whether it has been verified to its end.
    async fn analyse<G: Game>(
        &mut self,
        game: &G,
        recording: &IndexedReplay,
        tracker: &mut GhostTracker<G::Sim>,
        published: &Weak<Mutex<PublishedResults>>,
    ) -> Result<bool, Rejected> {
        let index = &recording.overview.index;
        let (Some(mut listener), Some(mut sampler)) = (game.narrator(), game.narrator()) else { return Ok(false) };
        let rate = u32::from(recording.header().setup.tick_rate);
        let last = index.last_tick();
        let stride = last.0.div_ceil(MAX_SAMPLES * rate).max(1) * rate;
        let (mut published_at, mut yielded_at) = (Instant::now(), Instant::now());
        let mut playback = recording.seek(game, Tick(0))?;
        while published.strong_count() > 0 {
            let sim = playback.sim();
            self.done = sim.tick();
            if self.done.0.is_multiple_of(stride) || self.done == last {
                let players = sampler.scene(sim, &Viewpoint::default()).detail.remove("players");
                self.samples.push(json!({"tick": self.done, "players": players}));
            }
            self.battles.add_events(sim, &listener.events(sim));
            tracker.update(sim);
            if self.done >= last && index.end().is_err() {
                break;
            }
            if published_at.elapsed() > PUBLISH_INTERVAL {
                self.publish(published, Ok(false));
                published_at = Instant::now();
            }
            if yielded_at.elapsed() > TIME_SLICE {
                yield_now().await;
                yielded_at = Instant::now();
            }
            // After the last tick, this step compares the recorded result with the simulation's.
            if playback.advance_to(self.done.next())?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn publish(&self, published: &Weak<Mutex<PublishedResults>>, is_verified: Result<bool, Rejected>) {
        let Some(published) = published.upgrade() else { return };
        let message = json!({"type": "survey", "survey": self}).to_string();
        let mut latest = published.lock().unwrap_or_else(PoisonError::into_inner);
        latest.message.replace(message);
        latest.problem = is_verified.as_ref().err().map(|rejected| ReplayProblem::of_rejection(rejected, self.done));
        latest.is_verified = is_verified.unwrap_or(false);
    }
}
