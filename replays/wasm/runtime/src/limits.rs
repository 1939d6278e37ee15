//! What a module may use.

/// The largest module, packed or unpacked.
pub(crate) const MAX_MODULE_BYTES: usize = 64 << 20;

/// What a module may use. A match that needs more is [stopped](phalanx_lockstep::Panicked::Stopped), and stays unjudged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleLimits {
    /// For one call, such as a step. An instruction costs about one.
    pub fuel: u64,
    /// For one match.
    pub memory_bytes: usize,
}

impl Default for ModuleLimits {
    fn default() -> Self {
        Self { fuel: 100_000_000_000, memory_bytes: 2 << 30 }
    }
}
