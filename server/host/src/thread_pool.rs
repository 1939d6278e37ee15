//! The threads that simulate and journal, away from the network.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use phalanx_lockstep::catch_panic;
use tokio::sync::oneshot;

use crate::HostError;

/// The threads on which a host simulates its matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkerThreads {
    /// On this many threads, shared by all small matches, as many for the large ones, and as many to write journals.
    Threads(NonZeroUsize),
    /// On the match's own task. This is for virtual time, where real threads would make runs differ.
    #[doc(hidden)]
    Inline,
}

type Job = Box<dyn FnOnce() + Send>;

/// A host's thread pools.
#[derive(Clone, Debug)]
pub(crate) struct ThreadPools {
    /// Writes a turn that would otherwise queue behind a simulation. It has a higher priority than any simulation.
    pub(crate) journals: ThreadPool,
    /// Simulates small matches.
    pub(crate) matches: ThreadPool,
    /// Simulates large matches, and opens new ones. It has a lower priority than `matches`.
    pub(crate) heavy: ThreadPool,
    /// Writes desync reports. One takes many ticks' work, which no match may have to queue behind.
    pub(crate) desync_reports: ThreadPool,
    /// Reads replays for clients.
    pub(crate) replays: ThreadPool,
}

impl ThreadPools {
    pub(crate) fn start(workers: WorkerThreads) -> Result<Self, HostError> {
        let one_thread =
            if workers == WorkerThreads::Inline { workers } else { WorkerThreads::Threads(NonZeroUsize::MIN) };
        Ok(Self {
            journals: ThreadPool::start(workers, "write", || {})?,
            matches: ThreadPool::start(workers, "sim", || lower_priority(7))?,
            heavy: ThreadPool::start(workers, "heavy", || lower_priority(17))?,
            desync_reports: ThreadPool::start(one_thread, "desync", || lower_priority(17))?,
            replays: ThreadPool::start(one_thread, "replay", || {})?,
        })
    }
}

/// Lowers the calling thread's priority, where threads have their own.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn lower_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    if let Ok(niceness) = rustix::process::getpriority_process(Some(rustix::thread::gettid())) {
        // If this fails, the threads still run, at equal priority.
        let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), niceness + steps);
    }
}

/// A thread pool that starts jobs in FIFO order. Its threads end when the last clone is dropped.
#[derive(Clone, Debug)]
pub(crate) struct ThreadPool {
    /// `None` if jobs run on the caller's thread.
    sender: Option<mpsc::Sender<Job>>,
    threads: usize,
    /// How many jobs are queued or running.
    unfinished_jobs: Arc<AtomicUsize>,
}

impl ThreadPool {
    fn start(workers: WorkerThreads, name: &str, prepare: fn()) -> Result<Self, HostError> {
        let unfinished_jobs = Arc::new(AtomicUsize::new(0));
        let WorkerThreads::Threads(count) = workers else {
            return Ok(Self { sender: None, threads: 1, unfinished_jobs });
        };
        let (sender, receiver) = mpsc::channel::<Job>();
        let receiver = Arc::new(Mutex::new(receiver));
        for number in 0..count.get() {
            let receiver = Arc::clone(&receiver);
            let next_job = move || receiver.lock().ok()?.recv().ok();
            let unfinished_jobs = Arc::clone(&unfinished_jobs);
            let work = move || {
                prepare();
                while let Some(job) = next_job() {
                    let _ = catch_panic(job);
                    unfinished_jobs.fetch_sub(1, Ordering::Relaxed);
                }
            };
            let builder = thread::Builder::new().name(format!("phalanx-{name}-{number}"));
            builder.spawn(work).map_err(HostError::system("start a thread"))?;
        }
        Ok(Self { sender: Some(sender), threads: count.get(), unfinished_jobs })
    }

    pub(crate) fn is_inline(&self) -> bool {
        self.sender.is_none()
    }

    /// Whether a new job would start at once.
    pub(crate) fn has_idle_thread(&self) -> bool {
        self.unfinished_jobs.load(Ordering::Relaxed) < self.threads
    }

    pub(crate) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let Some(sender) = &self.sender else { return job() };
        self.unfinished_jobs.fetch_add(1, Ordering::Relaxed);
        sender.send(Box::new(job)).expect("the threads outlive every sender");
    }

    /// Runs a job and waits for its result. A panic is an error.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, HostError> + Send + 'static,
    ) -> Result<T, HostError> {
        let (sender, receiver) = oneshot::channel();
        self.spawn(move || {
            // Sending fails only if the caller no longer waits.
            let _ = sender.send(catch_panic(job));
        });
        receiver.await.map_err(HostError::system("run a job"))??
    }
}
