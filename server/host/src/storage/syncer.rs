//! Syncing a journal in the background, so that a slow disk delays no turn.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::Instant;
use tracing::warn;

use crate::storage::journal_file::JournalFile;

/// Under a second, to leave the sync itself some time.
const SYNC_INTERVAL: Duration = Duration::from_millis(800);
/// How soon a sync that has outlasted the interval is looked at again.
const BUSY_INTERVAL: Duration = Duration::from_millis(20);

pub(crate) struct Syncer {
    file: Arc<JournalFile>,
    /// Under a virtual clock, a real thread would make runs differ.
    inline: bool,
    dirty: bool,
    next: Instant,
    running: Option<JoinHandle<()>>,
}

impl Syncer {
    pub(crate) fn new(file: Arc<JournalFile>, inline: bool) -> Self {
        Self { file, inline, dirty: false, next: Instant::now(), running: None }
    }

    /// The journal may have grown.
    pub(crate) fn touch(&mut self) {
        self.dirty = true;
    }

    /// When to [`poll`](Self::poll).
    pub(crate) fn due(&self) -> Option<Instant> {
        self.dirty.then_some(self.next)
    }

    /// Starts a sync if one is due. `failed` is called if the file then has to be mended.
    pub(crate) fn poll(&mut self, now: Instant, failed: impl FnOnce() + Send + 'static) {
        if !self.dirty || now < self.next {
            return;
        }
        if self.running.as_ref().is_some_and(|running| !running.is_finished()) {
            return self.next = now + BUSY_INTERVAL;
        }
        let file = Arc::clone(&self.file);
        let sync = move || {
            if !file.is_in_doubt()
                && let Err(error) = file.sync()
            {
                warn!("{error}; what was not synced is written again");
                failed();
            }
        };
        (self.dirty, self.next) = (false, now + SYNC_INTERVAL);
        if self.inline { sync() } else { self.running = Some(spawn_blocking(sync)) }
    }
}
