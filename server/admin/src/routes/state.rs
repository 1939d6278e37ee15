//! The state that the route handlers share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use phalanx_host::{AdminHandle, HostedMatch};
use tokio::sync::{Mutex, broadcast, mpsc};

use crate::Metrics;
use crate::create_match::MatchFactory;

/// The state of the admin API, shared by all route handlers.
pub(crate) struct ApiState {
    /// The hash of the bearer token. Hashes compare in constant time.
    pub token: blake3::Hash,
    pub admin_handle: AdminHandle,
    pub match_factory: Arc<dyn MatchFactory>,
    /// The channel for newly opened matches. It is locked while a match is opened, so that each capacity check sees the
    /// load of the previous match.
    pub opened: Mutex<mpsc::UnboundedSender<HostedMatch>>,
    pub metrics: Arc<Metrics>,
    pub events: broadcast::Sender<Arc<str>>,
    pub is_draining: AtomicBool,
}
