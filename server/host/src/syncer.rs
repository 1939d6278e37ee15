//! Syncing a journal in the background, so that a slow disk delays no turn.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::Instant;
use tracing::error;

use crate::Disk;

/// Under a second, to leave the sync itself some time.
const SYNC_INTERVAL: Duration = Duration::from_millis(800);
/// How soon a sync that has outlasted the interval is looked at again.
const BUSY_INTERVAL: Duration = Duration::from_millis(20);

pub(crate) struct Syncer {
    target: Arc<(Arc<dyn Disk>, PathBuf, Arc<File>)>,
    /// Under a virtual clock, a real thread would make runs differ.
    inline: bool,
    dirty: bool,
    next: Instant,
    running: Option<JoinHandle<()>>,
}

impl Syncer {
    pub(crate) fn new(disk: Arc<dyn Disk>, path: PathBuf, file: Arc<File>, inline: bool) -> Self {
        Self { target: Arc::new((disk, path, file)), inline, dirty: false, next: Instant::now(), running: None }
    }

    /// The journal may have grown.
    pub(crate) fn touch(&mut self) {
        self.dirty = true;
    }

    /// When to [`poll`](Self::poll).
    pub(crate) fn due(&self) -> Option<Instant> {
        self.dirty.then_some(self.next)
    }

    pub(crate) fn poll(&mut self, now: Instant) {
        if !self.dirty || now < self.next {
            return;
        }
        if self.running.as_ref().is_some_and(|running| !running.is_finished()) {
            return self.next = now + BUSY_INTERVAL;
        }
        let target = Arc::clone(&self.target);
        let sync = move || {
            let (disk, path, file) = &*target;
            disk.sync(path, file).unwrap_or_else(|error| error!("cannot sync {}: {error}", path.display()));
        };
        (self.dirty, self.next) = (false, now + SYNC_INTERVAL);
        if self.inline { sync() } else { self.running = Some(spawn_blocking(sync)) }
    }
}
