//! Verifying one replay on several threads.
//!
//! Each segment starts from a snapshot, and ends by comparing its state with the next segment's. So if all hold, every
//! snapshot is the state that the turns lead to. If not, the first that fails started from a true state, and its
//! finding is the one that a single pass would make.

use std::io::{self, BufRead, Seek};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Game, MatchEnd, Simulation, Tick};

use crate::{Fault, Index, ReadError, Rejected, Verified};

/// Enough for the threads to finish together, and few enough that restoring costs little.
const SEGMENTS_A_THREAD: usize = 16;
/// Larger snapshots are unpacked one at a time, or a small file could claim the limit once for every thread.
const SMALL_SNAPSHOT_BYTES: usize = 16 << 20;
/// The ticks between two reports of progress.
const STRIDE_TICKS: u32 = 256;

impl Index {
    /// Like [`verify`](crate::verify), on up to `threads` threads, each of which holds one simulation.
    ///
    /// `open` gives the indexed replay anew. `progress` is told how many more ticks have held.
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
            keyframes.div_ceil(threads.get().saturating_mul(SEGMENTS_A_THREAD))
        };
        let segments: Vec<(usize, Tick)> = self.keyframes().enumerate().step_by(stride).collect();
        let (next, first_end, large) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX), Mutex::new(()));

        // A segment gives nothing if it held and the match goes on, or if an earlier one has made it pointless.
        let check = |number: usize| -> Result<Option<MatchEnd>, Rejected> {
            let start = |limit| self.play_from(game, open().map_err(ReadError::Io)?, segments[number].0, limit);
            let mut playback = match start(SMALL_SNAPSHOT_BYTES) {
                Err(Rejected { fault: Fault::WrongSnapshot(_), .. }) => {
                    let _turn = large.lock().unwrap_or_else(PoisonError::into_inner);
                    if number > first_end.load(Ordering::Relaxed) {
                        return Ok(None);
                    }
                    start(MAX_SNAPSHOT_BYTES).inspect_err(|_| _ = first_end.fetch_min(number, Ordering::Relaxed))?
                }
                small => small?,
            };
            let until = segments.get(number + 1).map_or(Tick(u32::MAX), |&(_, tick)| tick);
            let (mut tick, mut end) = (segments[number].1, None);
            while tick < until && end.is_none() && number < first_end.load(Ordering::Relaxed) {
                end = playback.advance_to(until.min(Tick(tick.0 + STRIDE_TICKS)))?;
                progress(playback.sim().tick().0 - tick.0);
                tick = playback.sim().tick();
            }
            Ok(end)
        };
        let work = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let mut numbers =
                numbers.take_while(|&number| number < segments.len().min(first_end.load(Ordering::Relaxed)));
            let found = numbers.find_map(|number| Some((number, check(number).transpose()?)));
            found.inspect(|&(number, _)| _ = first_end.fetch_min(number, Ordering::Relaxed))
        };
        let first = thread::scope(|scope| {
            // Where no more threads can be had, those that there are do all the work.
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
        let held_before = segments[number].1.0.checked_sub(1).map(Tick);
        let end = result.map_err(|rejected| Rejected { held_to: rejected.held_to.or(held_before), ..rejected })?;
        Ok(Verified { header: self.header().clone(), end })
    }
}
