//! The threads that share a simulation's heavy passes.

use std::sync::{Arc, Mutex, OnceLock, TryLockError};
use std::thread;

use bevy_ecs::prelude::Resource;
use phalanx_lockstep::cpu;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How many units make one job. Small enough to share out evenly, large enough to be worth handing over.
pub(crate) const BATCH_UNITS: usize = 512;
/// A pool that chooses its own size serves only matches with more units than this. Threads make smaller ones a little
/// quicker, but at a cost in CPU time that a host with many matches can't spare.
const LARGE_MATCH_UNITS: usize = 8192;
/// The most threads of such a pool.
const MAX_AUTOMATIC_THREADS: usize = 8;

/// A set of SIMD instructions. Each has those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What every CPU of the target has.
    Baseline,
    /// AVX2, on x86-64.
    Avx2,
    /// AVX-512, on x86-64.
    #[default]
    Avx512,
}

/// A pool of threads, which many matches may share. No result depends on its size.
///
/// It serves one step at a time. A match that finds it busy does that step on its own thread.
#[derive(Resource, Clone, Debug, Default)]
pub struct ComputePool {
    threads: Option<Arc<LazyThreadPool>>,
    simd_limit: SimdLevel,
}

/// A thread pool that can be started late. Its threads inherit the priority of the thread that starts it.
#[derive(Debug)]
struct LazyThreadPool {
    size: usize,
    /// A match needs more units than this to use it.
    threshold_units: usize,
    pool: OnceLock<Option<ThreadPool>>,
    /// Held by the match that is using it.
    in_use: Mutex<()>,
}

impl LazyThreadPool {
    /// The pool, which the first call starts. `None` where no threads can be started.
    fn start(&self) -> Option<&ThreadPool> {
        let build = || ThreadPoolBuilder::new().num_threads(self.size).thread_name(|n| format!("sim-{n}")).build().ok();
        self.pool.get_or_init(build).as_ref()
    }
}

impl ComputePool {
    /// A pool of `threads` threads. With one, or where none can be started, the calling thread does the work.
    ///
    /// With 0 it has a thread for each core, up to 8, and only matches of more than 8,192 units use it. The first of those
    /// starts it, so on a host it has the low priority of a large match.
    pub fn new(threads: usize) -> Self {
        let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_AUTOMATIC_THREADS));
        let (size, threshold_units) = if threads == 0 { (cores(), LARGE_MATCH_UNITS) } else { (threads, BATCH_UNITS) };
        if size == 1 {
            return Self::default();
        }
        let pool = LazyThreadPool { size, threshold_units, pool: OnceLock::new(), in_use: Mutex::new(()) };
        if threads > 0 {
            pool.start();
        }
        Self { threads: Some(Arc::new(pool)), ..Self::default() }
    }

    /// Uses no SIMD instructions above this level. No result depends on it, and this lets a test show that.
    #[must_use]
    pub fn with_simd_limit(self, simd_limit: SimdLevel) -> Self {
        Self { simd_limit, ..self }
    }

    pub(crate) fn simd_limit(&self) -> SimdLevel {
        self.simd_limit
    }

    /// The number of threads that [`map`](Self::map) spreads jobs over, if it is called from this thread.
    pub(crate) fn active_threads(&self) -> usize {
        let pool = self.threads.as_ref().and_then(|threads| threads.pool.get()?.as_ref());
        pool.filter(|pool| pool.current_thread_index().is_some()).map_or(1, ThreadPool::current_num_threads)
    }

    /// Runs every job and returns their results in the jobs' order. They run in parallel in the systems of a match that
    /// is large enough to use the pool.
    pub fn map<T: Send, R: Send>(&self, jobs: impl IntoIterator<Item = T>, run: impl Fn(T) -> R + Sync) -> Vec<R> {
        if self.active_threads() == 1 {
            return jobs.into_iter().map(run).collect();
        }
        let jobs: Vec<T> = jobs.into_iter().collect();
        if jobs.len() < 2 {
            return jobs.into_iter().map(run).collect();
        }
        let caller = thread::current().id();
        let run_timed = |job| match thread::current().id() == caller {
            true => (run(job), Default::default()),
            false => cpu::measure(|| run(job)),
        };
        let timed: Vec<_> = jobs.into_par_iter().with_max_len(1).map(run_timed).collect();
        cpu::charge(timed.iter().map(|(_, time)| *time).sum());
        timed.into_iter().map(|(result, _)| result).collect()
    }

    /// Runs `work` on one of the pool's threads, so that its passes are parallel. With few `units`, or without idle
    /// threads, it runs on the calling thread.
    pub(crate) fn enter<R: Send>(&self, units: usize, work: impl FnOnce() -> R + Send) -> R {
        let Some(threads) = self.threads.as_ref().filter(|threads| units > threads.threshold_units) else {
            return work();
        };
        // A match that has panicked leaves the lock poisoned, but the threads as they were.
        let guard = threads.in_use.try_lock();
        match threads.start() {
            Some(pool) if !matches!(guard, Err(TryLockError::WouldBlock)) => {
                let (result, time) = pool.install(|| cpu::measure(work));
                cpu::charge(time);
                result
            }
            _ => work(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_cpu_time_of_every_thread_is_charged_to_the_caller() {
        let (pool, job) = (ComputePool::new(3), Duration::from_secs(10));
        let pass = || pool.map(0..4, |_| cpu::charge(job));
        let (_, time) = cpu::measure(|| pool.enter(BATCH_UNITS + 1, pass));
        assert!((4 * job..5 * job).contains(&time), "{time:?}");
    }

    #[test]
    fn only_a_large_match_gets_the_threads_and_only_while_they_are_idle() {
        let pool = ComputePool::new(3);
        let threads_for = |units| pool.enter(units, || pool.active_threads());
        assert_eq!([BATCH_UNITS, BATCH_UNITS + 1].map(threads_for), [1, 3]);
        let beside = || thread::scope(|scope| scope.spawn(|| threads_for(BATCH_UNITS + 1)).join().unwrap());
        assert_eq!(pool.enter(BATCH_UNITS + 1, beside), 1);
        assert!(phalanx_lockstep::catch_panic(|| pool.enter(BATCH_UNITS + 1, || panic!("a game's bug"))).is_err());
        assert_eq!(threads_for(BATCH_UNITS + 1), 3);

        let automatic = ComputePool::new(0);
        let cores = thread::available_parallelism().unwrap().get().min(8);
        assert_eq!([8192, 8193].map(|units| automatic.enter(units, || automatic.active_threads())), [1, cores]);
    }
}
