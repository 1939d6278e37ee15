//! What the routes work with.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use phalanx_host::{AdminHandle, HostedMatch};
use tokio::sync::{Mutex, broadcast, mpsc};

use crate::Metrics;
use crate::founder::Founder;

pub(crate) struct Shared {
    /// Hashes compare in constant time.
    pub token: blake3::Hash,
    pub admin_handle: AdminHandle,
    pub founder: Arc<dyn Founder>,
    /// Held while a match is opened. So each is judged by the load that the last has added.
    pub opened: Mutex<mpsc::UnboundedSender<HostedMatch>>,
    pub metrics: Arc<Metrics>,
    pub events: broadcast::Sender<Arc<str>>,
    pub is_draining: AtomicBool,
}
