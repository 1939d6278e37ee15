//! The threads that share a simulation's heavy passes.

use std::sync::Arc;
use std::thread;

use bevy_ecs::prelude::Resource;
use phalanx_lockstep::cpu;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How many units make one job. Small enough to share out evenly, large enough to be worth handing over.
pub(crate) const BATCH_UNITS: usize = 512;

/// A pool of threads, which many matches may share. No result depends on its size.
#[derive(Resource, Clone, Debug, Default)]
pub struct ComputePool {
    pool: Option<Arc<ThreadPool>>,
    portable: bool,
}

impl ComputePool {
    /// A pool of `threads` threads. With one, or where none can be started, the calling thread does the work.
    pub fn new(threads: usize) -> Self {
        let build = || ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("sim-{n}")).build().ok();
        Self { pool: (threads > 1).then(build).flatten().map(Arc::new), portable: false }
    }

    /// Restricts SIMD to the instructions that every CPU of the target has. No result depends on it, and this lets a
    /// test show that.
    #[must_use]
    pub fn portable(self) -> Self {
        Self { portable: true, ..self }
    }

    pub(crate) fn is_portable(&self) -> bool {
        self.portable
    }

    /// Whether it has threads of its own.
    pub(crate) fn is_parallel(&self) -> bool {
        self.pool.is_some()
    }

    /// Runs every job and returns their results in the jobs' order.
    pub fn map<T: Send, R: Send>(&self, jobs: impl IntoIterator<Item = T>, run: impl Fn(T) -> R + Sync) -> Vec<R> {
        let Some(pool) = &self.pool else { return jobs.into_iter().map(run).collect() };
        let jobs: Vec<T> = jobs.into_iter().collect();
        if jobs.len() < 2 {
            return jobs.into_iter().map(run).collect();
        }
        let caller = thread::current().id();
        let run_timed = |job| match thread::current().id() == caller {
            true => (run(job), Default::default()),
            false => cpu::measure(|| run(job)),
        };
        let timed: Vec<_> = pool.install(|| jobs.into_par_iter().with_max_len(1).map(run_timed).collect());
        cpu::charge(timed.iter().map(|(_, time)| *time).sum());
        timed.into_iter().map(|(result, _)| result).collect()
    }

    /// Runs `work` on one of the pool's threads, from where its parallel passes are dispatched much faster. With few
    /// `units`, or without threads, it runs on the calling thread.
    pub(crate) fn enter<R: Send>(&self, units: usize, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) if units > BATCH_UNITS && pool.current_thread_index().is_none() => {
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
        for (_, time) in [cpu::measure(pass), cpu::measure(|| pool.enter(BATCH_UNITS + 1, pass))] {
            assert!((4 * job..5 * job).contains(&time), "{time:?}");
        }
    }
}
