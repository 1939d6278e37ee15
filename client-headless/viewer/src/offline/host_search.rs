//! The start screen's search for hosts on the local network. A browser can't search, and finds none.

#[cfg(not(target_arch = "wasm32"))]
use phalanx_client::{LanHost, LanSearch};
use serde_json::Value;

/// A search that runs only while it is wanted.
#[derive(Default)]
pub(super) struct HostSearch {
    /// The hosts that it has found, as the page is told them.
    pub(super) hosts: Vec<Value>,
    #[cfg(not(target_arch = "wasm32"))]
    is_allowed: bool,
    #[cfg(not(target_arch = "wasm32"))]
    running: Option<LanSearch>,
}

#[cfg(target_arch = "wasm32")]
impl HostSearch {
    pub(super) fn new(_is_allowed: bool) -> Self {
        Self::default()
    }

    pub(super) fn poll(&mut self, _is_wanted: bool, _game: &str) -> bool {
        false
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl HostSearch {
    pub(super) fn new(is_allowed: bool) -> Self {
        Self { is_allowed, ..Self::default() }
    }

    /// Starts or stops the search, and returns whether the hosts of this game have changed.
    pub(super) fn poll(&mut self, is_wanted: bool, game: &str) -> bool {
        if !self.is_allowed || !is_wanted {
            self.running = None;
            return false;
        }
        self.running = self.running.take().or_else(|| LanSearch::start().ok());
        // A machine that can't search only has no hosts to offer.
        self.is_allowed = self.running.is_some();
        let describe = |host: LanHost| serde_json::json!({"name": host.name, "address": host.url.authority(), "url": host.url.to_string()});
        let found = self.running.iter_mut().flat_map(LanSearch::hosts).filter(|host| host.game == game);
        std::mem::replace(&mut self.hosts, found.map(describe).collect()) != self.hosts
    }
}
