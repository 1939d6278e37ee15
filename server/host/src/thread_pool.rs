//! The threads that simulate and journal, away from the network.

use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use phalanx_lockstep::catch_panic;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::HostError;
use crate::matches::cpu_load::CpuLoad;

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

/// The source of the timing of a host's worker threads in virtual time. They then run one at a time, so a run can be repeated.
pub trait JobScheduler: Debug + Send + Sync {
    /// Calls `run` later, on the runtime's thread. That hands a job to its worker thread, and blocks until it is done.
    fn schedule(&self, run: Box<dyn FnOnce() + Send>);

    /// Whether matches count as large. It replaces the measured cost of their ticks, which differs from run to run.
    fn are_matches_heavy(&self) -> bool;
}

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
    /// Reads and writes the history. It is one thread, so its jobs run in order.
    pub(crate) history: ThreadPool,
}

impl ThreadPools {
    pub(crate) fn start(workers: WorkerThreads, scheduler: Option<Arc<dyn JobScheduler>>) -> Result<Self, HostError> {
        let one_thread =
            if workers == WorkerThreads::Inline { workers } else { WorkerThreads::Threads(NonZeroUsize::MIN) };
        let start = |workers, name, prepare| ThreadPool::start(workers, scheduler.clone(), name, prepare);
        Ok(Self {
            journals: start(workers, "write", || {})?,
            matches: start(workers, "sim", || lower_priority(7))?,
            heavy: start(workers, "heavy", || lower_priority(17))?,
            desync_reports: start(one_thread, "desync", || lower_priority(17))?,
            replays: start(one_thread, "replay", || {})?,
            // A scheduler would reorder its jobs.
            history: match scheduler {
                Some(_) => ThreadPool::start(WorkerThreads::Inline, None, "history", || {})?,
                None => start(one_thread, "history", || lower_priority(17))?,
            },
        })
    }

    /// Whether the host runs under a virtual clock, where nothing may depend on real time.
    pub(crate) fn is_in_virtual_time(&self) -> bool {
        self.is_inline() || self.matches.scheduler.is_some()
    }

    /// Whether jobs run on the task that spawns them.
    pub(crate) fn is_inline(&self) -> bool {
        self.matches.sender.is_none()
    }

    /// Whether a match with this load is simulated on [`heavy`](Self::heavy).
    pub(crate) fn is_heavy(&self, load: &CpuLoad) -> bool {
        self.matches.scheduler.as_ref().map_or(load.is_heavy(), |scheduler| scheduler.are_matches_heavy())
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
    scheduler: Option<Arc<dyn JobScheduler>>,
    threads: usize,
    /// How many jobs are queued or running.
    unfinished_jobs: Arc<AtomicUsize>,
}

impl ThreadPool {
    fn start(
        workers: WorkerThreads,
        scheduler: Option<Arc<dyn JobScheduler>>,
        name: &str,
        prepare: fn(),
    ) -> Result<Self, HostError> {
        let unfinished_jobs = Arc::new(AtomicUsize::new(0));
        let WorkerThreads::Threads(count) = workers else {
            return Ok(Self { sender: None, scheduler: None, threads: 1, unfinished_jobs });
        };
        let (sender, receiver) = mpsc::channel::<Job>();
        let receiver = Arc::new(Mutex::new(receiver));
        for number in 0..count.get() {
            let receiver = Arc::clone(&receiver);
            let next_job = move || receiver.lock().ok()?.recv().ok();
            let work = move || {
                prepare();
                while let Some(job) = next_job() {
                    job();
                }
            };
            let builder = thread::Builder::new().name(format!("phalanx-{name}-{number}"));
            builder.spawn(work).map_err(HostError::system("start a thread"))?;
        }
        Ok(Self { sender: Some(sender), scheduler, threads: count.get(), unfinished_jobs })
    }

    /// Whether a new job would start at once.
    pub(crate) fn has_idle_thread(&self) -> bool {
        self.unfinished_jobs.load(Ordering::Relaxed) < self.threads
    }

    pub(crate) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let Some(sender) = &self.sender else { return job() };
        self.unfinished_jobs.fetch_add(1, Ordering::Relaxed);
        let unfinished_jobs = Arc::clone(&self.unfinished_jobs);
        let job = move || {
            let _ = catch_panic(job);
            unfinished_jobs.fetch_sub(1, Ordering::Relaxed);
        };
        let Some(scheduler) = &self.scheduler else { return send(sender, job) };
        let sender = sender.clone();
        scheduler.schedule(Box::new(move || run_and_wait(&sender, job)));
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

fn send(sender: &mpsc::Sender<Job>, job: impl FnOnce() + Send + 'static) {
    sender.send(Box::new(job)).expect("the threads outlive every sender");
}

/// Runs a job on a pool's thread, with the calling runtime's clock, and blocks until it is done.
fn run_and_wait(sender: &mpsc::Sender<Job>, job: impl FnOnce() + Send + 'static) {
    let runtime = Handle::current();
    let (done_sender, done) = mpsc::channel();
    send(sender, move || {
        let _context = runtime.enter();
        job();
        let _ = done_sender.send(());
    });
    let _ = done.recv();
}
