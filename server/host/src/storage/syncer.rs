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

/// The scheduler of one journal's background syncs.
pub(crate) struct JournalSyncer {
    file: Arc<JournalFile>,
    /// Whether to sync on the caller's thread. Under a virtual clock, a real thread would make runs differ.
    is_inline: bool,
    /// Whether the journal may have grown since the last sync began.
    is_dirty: bool,
    next_sync: Instant,
    running: Option<JoinHandle<()>>,
}

impl JournalSyncer {
    pub(crate) fn new(file: Arc<JournalFile>, is_inline: bool) -> Self {
        Self { file, is_inline, is_dirty: false, next_sync: Instant::now(), running: None }
    }

    /// Notes that the journal may have grown.
    pub(crate) fn mark_dirty(&mut self) {
        self.is_dirty = true;
    }

    /// When to [`poll`](Self::poll) next, if there is anything to sync.
    pub(crate) fn due(&self) -> Option<Instant> {
        self.is_dirty.then_some(self.next_sync)
    }

    /// Starts a sync if one is due. `on_failure` is called if it fails, and the unsynced bytes have to be written again.
    pub(crate) fn poll(&mut self, now: Instant, on_failure: impl FnOnce() + Send + 'static) {
        if !self.is_dirty || now < self.next_sync {
            return;
        }
        if self.running.as_ref().is_some_and(|running| !running.is_finished()) {
            self.next_sync = now + BUSY_INTERVAL;
            return;
        }
        let file = Arc::clone(&self.file);
        let sync = move || {
            if !file.is_in_doubt()
                && let Err(error) = file.sync()
            {
                warn!("{error}; what was not synced is written again");
                on_failure();
            }
        };
        self.is_dirty = false;
        self.next_sync = now + SYNC_INTERVAL;
        if self.is_inline {
            sync();
        } else {
            self.running = Some(spawn_blocking(sync));
        }
    }
}
