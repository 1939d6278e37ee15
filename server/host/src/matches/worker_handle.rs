//! Running a match's worker on the host's thread pools.
//!
//! An ordinary tick is one job on one thread, which writes the turn and simulates it. Clients wait for the write, so
//! if that job would have to queue behind other matches, a journal thread does the write first.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use phalanx_lockstep::Game;
use tokio::sync::mpsc;
use tracing::Span;

use crate::matches::worker::{MatchWorker, WorkerEvent, WorkerRequest};
use crate::thread_pool::{ThreadPool, ThreadPools};

/// The task's end of a [`MatchWorker`]. Dropping it discards the requests that have not been started.
pub(crate) struct WorkerHandle<G: Game> {
    shared: Arc<SharedWorker<G>>,
    pools: ThreadPools,
}

struct SharedWorker<G: Game> {
    /// Only the one job that is scheduled locks it.
    worker: Mutex<MatchWorker<G>>,
    mailbox: Mutex<Mailbox>,
    events: mpsc::UnboundedSender<Vec<WorkerEvent>>,
    span: Span,
}

#[derive(Default)]
struct Mailbox {
    requests: VecDeque<WorkerRequest>,
    /// Whether a job is queued or running. It goes on until it finds no request.
    is_scheduled: bool,
    /// While this is `Some`, the results of simulating wait here for the task to collect them.
    deferred: Option<Vec<WorkerEvent>>,
}

impl<G: Game> WorkerHandle<G> {
    /// The worker sends a batch of events, which may be empty, for each request and for each turn that it simulates.
    /// The latter may be [deferred](Self::defer_results).
    pub(crate) fn new(
        worker: MatchWorker<G>,
        pools: ThreadPools,
        events: mpsc::UnboundedSender<Vec<WorkerEvent>>,
        span: Span,
    ) -> Self {
        let shared = SharedWorker { worker: Mutex::new(worker), mailbox: Mutex::default(), events, span };
        Self { shared: Arc::new(shared), pools }
    }

    /// Queues a request. It is handled after the next [`schedule`](Self::schedule) at the latest.
    pub(crate) fn push(&self, request: WorkerRequest) {
        lock(&self.shared.mailbox).requests.push_back(request);
    }

    /// Keeps the results of simulating back until [`collect_results`](Self::collect_results) or the next request, which
    /// spares the task a wake-up.
    pub(crate) fn defer_results(&self) {
        lock(&self.shared.mailbox).deferred.get_or_insert_default();
    }

    /// Sends the results that were kept back, and lets later ones through.
    pub(crate) fn collect_results(&self) {
        let mut mailbox = lock(&self.shared.mailbox);
        if let Some(events) = mailbox.deferred.take().filter(|events| !events.is_empty()) {
            self.shared.send(events);
        }
    }

    /// Starts a job for the queued requests, unless there are none or a job is under way.
    pub(crate) fn schedule(&self, is_heavy: bool) {
        let requests_to_write = {
            let mut mailbox = lock(&self.shared.mailbox);
            if mailbox.is_scheduled || mailbox.requests.is_empty() {
                return;
            }
            mailbox.is_scheduled = true;
            // The notes before a turn, such as a surrender's, are written with it.
            let notes = mailbox.requests.iter().take_while(|request| matches!(request, WorkerRequest::Note(_))).count();
            if matches!(mailbox.requests.get(notes), Some(WorkerRequest::Turn(_))) { notes + 1 } else { 0 }
        };
        let shared = Arc::clone(&self.shared);
        let pool = if is_heavy { &self.pools.heavy } else { &self.pools.matches };
        if requests_to_write > 0 && (is_heavy || !pool.has_idle_thread()) {
            let pool = pool.clone();
            self.pools.journals.spawn(move || {
                for _ in 0..requests_to_write {
                    shared.handle_next_request();
                }
                shared.spawn_on(&pool);
            });
        } else {
            shared.spawn_on(pool);
        }
    }
}

impl<G: Game> Drop for WorkerHandle<G> {
    fn drop(&mut self) {
        lock(&self.shared.mailbox).requests.clear();
    }
}

impl<G: Game> SharedWorker<G> {
    fn spawn_on(self: Arc<Self>, pool: &ThreadPool) {
        pool.spawn(move || {
            self.simulate();
            while self.handle_next_request() {
                self.simulate();
            }
        });
    }

    /// Returns false, and ends the job, if there is no request.
    fn handle_next_request(&self) -> bool {
        let request = {
            let mut mailbox = lock(&self.mailbox);
            let request = mailbox.requests.pop_front();
            mailbox.is_scheduled = request.is_some();
            // Events must reach the task in order.
            if let Some(events) = mailbox.deferred.as_mut().filter(|events| request.is_some() && !events.is_empty()) {
                self.send(std::mem::take(events));
            }
            request
        };
        let Some(request) = request else { return false };
        self.send(self.span.in_scope(|| lock(&self.worker).handle_request(request)));
        true
    }

    fn simulate(&self) {
        let mut worker = lock(&self.worker);
        if worker.is_simulating() {
            let events = self.span.in_scope(|| worker.simulate());
            match &mut lock(&self.mailbox).deferred {
                Some(deferred) => deferred.extend(events),
                None => self.send(events),
            }
        }
    }

    fn send(&self, events: Vec<WorkerEvent>) {
        // Sending fails only if the match has been dropped.
        let _ = self.events.send(events);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
