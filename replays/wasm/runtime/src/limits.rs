//! The resource limits of a module.

/// The largest size of a module, compressed or not.
pub(crate) const MAX_MODULE_BYTES: usize = 64 << 20;

/// The resource limits of a module. A match that needs more is [stopped](phalanx_lockstep::Panicked::Stopped), and its
/// verification is inconclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleLimits {
    /// The fuel for one call, such as a step. An instruction costs about one.
    pub fuel: u64,
    /// The memory for one match.
    pub memory_bytes: usize,
}

impl Default for ModuleLimits {
    fn default() -> Self {
        Self { fuel: 100_000_000_000, memory_bytes: 2 << 30 }
    }
}
