//! Looking at a simulation between the systems of one step.

use std::sync::Arc;

use crate::{StateDump, StateHash};

/// A callback that a simulation calls after each system, with that system's name and the state so far.
pub type StepProbe = Arc<dyn Fn(&str, &dyn StateReader) + Send + Sync>;

/// Read access to a state in the middle of a step.
pub trait StateReader {
    /// The hash of the state.
    fn hash(&self) -> StateHash;
    /// The state in readable form.
    fn dump(&self) -> StateDump;
}
