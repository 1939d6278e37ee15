//! The charts and marks of a whole replay, found by playing it once on a thread of its own.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Note, Simulation, Tick, catch_panic};
use phalanx_recording::{Fault, Rejected};
use phalanx_scene::Viewpoint;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Recording;

/// About one for every other pixel of a chart.
const MAX_SAMPLES: u32 = 300;
const MAX_BATTLES: usize = 2000;
const MAX_NOTES: usize = 2000;
/// A battle is at least this many deaths, with no longer gap than this many seconds.
const BATTLE: (u32, u32) = (3, 10);
/// Nor further from the first than this many cells.
const BATTLE_CELLS: f64 = 20.0;
const REPORT_INTERVAL: Duration = Duration::from_millis(400);

type Latest = Mutex<Report>;

#[derive(Default)]
struct Report {
    number: u32,
    message: String,
    fault: Option<(Tick, String)>,
}

/// Dropping it stops the work.
pub(crate) struct Survey(Arc<Latest>);

#[derive(Default, Serialize)]
struct Findings<'a> {
    /// How far it has come.
    done: Tick,
    /// Each is a `tick`, and the game's figures for the `players`.
    samples: Vec<Value>,
    battles: Vec<Battle>,
    notes: &'a [Note],
    fault: Option<String>,
}

#[derive(Serialize)]
struct Battle {
    from: Tick,
    to: Tick,
    deaths: u32,
    /// Where the first fell.
    at: Value,
}

impl Survey {
    pub(crate) fn start<G: Game>(game: Arc<G>, recording: Arc<Recording>) -> Self {
        let latest = Arc::default();
        let board = Arc::downgrade(&latest);
        // Without a thread there are no charts, and the replay plays all the same.
        let _ = thread::Builder::new().name("phalanx-survey".to_owned()).spawn(move || {
            let notes = &recording.overview.notes;
            let mut findings = Findings { notes: &notes[..notes.len().min(MAX_NOTES)], ..Findings::default() };
            let result = catch_panic(|| findings.gather(&*game, &recording, &board));
            findings.fault = result.unwrap_or_else(|it| Err(Fault::from(it).into())).err().map(|it| it.to_string());
            findings.battles.retain(|battle| battle.deaths >= BATTLE.0);
            findings.report(&board);
        });
        Self(latest)
    }

    /// The message for the page and its number, if that is another than `known`.
    pub(crate) fn newer_than(&self, known: u32) -> Option<(u32, String)> {
        let latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (latest.number != known).then(|| (latest.number, latest.message.clone()))
    }

    /// The last tick that holds and what is wrong after it, once that has been found.
    pub(crate) fn fault(&self) -> Option<(Tick, String)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).fault.clone()
    }
}

impl Findings<'_> {
    fn gather<G: Game>(&mut self, game: &G, recording: &Recording, board: &Weak<Latest>) -> Result<(), Rejected> {
        let (index, setup) = (&recording.overview.index, &recording.header().setup);
        let (Some(mut listener), Some(mut sampler)) = (game.narrator(), game.narrator()) else { return Ok(()) };
        let (rate, last) = (u32::from(setup.tick_rate), index.last_tick());
        let (stride, mut reported) = (last.0.div_ceil(MAX_SAMPLES * rate).max(1) * rate, Instant::now());
        let mut playback = index.seek(game, recording.source()?, Tick(0))?;
        while board.strong_count() > 0 {
            let sim = playback.sim();
            self.done = sim.tick();
            if self.done.0.is_multiple_of(stride) || self.done == last {
                let players = sampler.scene(sim, &Viewpoint::default()).detail.remove("players");
                self.samples.push(json!({"tick": self.done, "players": players}));
            }
            for death in listener.events(sim).into_iter().filter(|event| event["event"] == "death") {
                // What is removed with a beaten player did not fall in battle.
                let owner = serde_json::from_value(death["owner"].clone());
                if !owner.is_ok_and(|owner| sim.is_defeated(owner)) {
                    self.count(&death, BATTLE.1 * rate);
                }
            }
            if self.done >= last {
                break;
            }
            if reported.elapsed() > REPORT_INTERVAL {
                self.report(board);
                reported = Instant::now();
            }
            if playback.advance_to(self.done.next())?.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn count(&mut self, death: &Value, gap_ticks: u32) {
        let (now, at) = (self.done, &death["at"]);
        let goes_on = |battle: &Battle| now.0 - battle.to.0 <= gap_ticks;
        let apart = |battle: &Battle, axis: &str| Some(battle.at[axis].as_f64()? - at[axis].as_f64()?);
        let is_near = |battle: &Battle| {
            apart(battle, "x").zip(apart(battle, "y")).is_none_or(|(x, y)| x.hypot(y) <= BATTLE_CELLS)
        };
        if let Some(battle) = self.battles.iter_mut().rfind(|battle| goes_on(battle) && is_near(battle)) {
            (battle.to, battle.deaths) = (now, battle.deaths.saturating_add(1));
            return;
        }
        self.battles.retain(|battle| goes_on(battle) || battle.deaths >= BATTLE.0);
        if self.battles.len() < MAX_BATTLES {
            self.battles.push(Battle { from: now, to: now, deaths: 1, at: at.clone() });
        }
    }

    fn report(&self, board: &Weak<Latest>) {
        if let Some(board) = board.upgrade() {
            let message = json!({"type": "survey", "survey": self}).to_string();
            let mut latest = board.lock().unwrap_or_else(PoisonError::into_inner);
            *latest =
                Report { number: latest.number + 1, message, fault: self.fault.clone().map(|why| (self.done, why)) };
        }
    }
}
