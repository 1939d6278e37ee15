//! Verifying one replay on several threads.
//!
//! Each segment starts from a snapshot, and ends by comparing its state with the next segment's. So if all pass, every
//! snapshot is the state that the turns lead to. If not, the first that fails started from a correct state, and its
//! fault is the one that a single pass would find.

use std::io::{self, BufRead, Seek};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use phalanx_lockstep::{Game, MatchEnd, Simulation, Tick};

use crate::{Index, ReadError, Rejected, RepeatedUpgrade, Verified};

/// Segments for each thread: enough for the threads to finish together, and few enough that restoring costs little.
const SEGMENTS_PER_THREAD: usize = 16;
/// The largest snapshot that is unpacked in parallel.
/// Otherwise a small file could claim the limit once for every thread.
const SMALL_SNAPSHOT_BYTES: usize = 16 << 20;
/// The ticks between two reports of progress.
const PROGRESS_INTERVAL_TICKS: u32 = 256;

impl Index {
    /// Like [`verify`](crate::verify), on up to `threads` threads, each of which holds one simulation.
    ///
    /// `open` opens the indexed replay again. `progress` is called with each number of newly verified ticks.
    pub fn verify<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        open: impl Fn() -> io::Result<R> + Sync,
        threads: NonZeroUsize,
        progress: impl Fn(u32) + Sync,
    ) -> Result<Verified, Rejected> {
        let keyframes = self.keyframes().len();
        let stride = if threads.get() == 1 {
            keyframes
        } else {
            keyframes.div_ceil(threads.get().saturating_mul(SEGMENTS_PER_THREAD))
        };
        let segments: Vec<(usize, Tick)> = self.keyframes().enumerate().step_by(stride).collect();
        let next_segment = AtomicUsize::new(0);
        // The earliest segment that has found a fault or the match's end.
        let first_end = AtomicUsize::new(usize::MAX);
        let large_snapshot_lock = Mutex::new(());

        // A segment returns `None` if it passed and the match goes on, or if an earlier one has ended the verification.
        let check = |number: usize| -> Result<Option<MatchEnd>, Rejected> {
            let keyframe = segments[number].0;
            let mut playback =
                match self.play_from(game, open().map_err(ReadError::Io)?, keyframe, SMALL_SNAPSHOT_BYTES)? {
                    Ok(playback) => playback,
                    Err(source) => {
                        let _guard = large_snapshot_lock.lock().unwrap_or_else(PoisonError::into_inner);
                        if number > first_end.load(Ordering::Relaxed) {
                            return Ok(None);
                        }
                        let playback = self.play_from_or_before(game, source, keyframe).and_then(|mut playback| {
                            playback.advance_to(segments[number].1)?;
                            Ok(playback)
                        });
                        if playback.is_err() {
                            first_end.fetch_min(number, Ordering::Relaxed);
                        }
                        playback?
                    }
                };
            let until = segments.get(number + 1).map_or(Tick(u32::MAX), |&(_, tick)| tick);
            let mut tick = segments[number].1;
            let mut end = None;
            while tick < until && end.is_none() && number < first_end.load(Ordering::Relaxed) {
                end = playback.advance_to(until.min(Tick(tick.0 + PROGRESS_INTERVAL_TICKS)))?;
                progress(playback.sim().tick().0 - tick.0);
                tick = playback.sim().tick();
            }
            Ok(end)
        };
        let work = || loop {
            let number = next_segment.fetch_add(1, Ordering::Relaxed);
            if number >= segments.len().min(first_end.load(Ordering::Relaxed)) {
                return None;
            }
            if let Some(result) = check(number).transpose() {
                first_end.fetch_min(number, Ordering::Relaxed);
                return Some((number, result));
            }
        };
        let first = thread::scope(|scope| {
            // If a thread can't be spawned, the others do its work.
            let helpers = (1..threads.get().min(segments.len()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok());
            let helpers: Vec<_> = helpers.collect();
            let ours = work();
            let theirs = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            theirs.chain([ours]).flatten().min_by_key(|&(number, _)| number)
        });
        let (number, result) = first.expect("the last segment reaches the end, or a fault");
        let verified_before = segments[number].1.0.checked_sub(1).map(Tick);
        let end = result
            .map_err(|rejected| Rejected { verified_to: rejected.verified_to.or(verified_before), ..rejected })?;
        let upgrades = self.upgrades().iter().map(|it| RepeatedUpgrade { tick: it.tick, game_version: it.version });
        Ok(Verified { header: self.header().clone(), end, upgrades: upgrades.collect() })
    }
}
