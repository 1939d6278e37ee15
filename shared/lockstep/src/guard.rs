//! Keeping a game's panic inside its own match.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A game's code panicked, with this message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the simulation panicked: {0}")]
pub struct Panicked(pub String);

/// Runs a game's code and turns its panic into an error. A simulation that panicked must not be used again.
///
/// ```
/// let caught = phalanx_lockstep::guard(|| panic!("no such unit"));
/// assert_eq!(caught.unwrap_err().to_string(), "the simulation panicked: no such unit");
/// ```
pub fn guard<T>(work: impl FnOnce() -> T) -> Result<T, Panicked> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Panicked(message.unwrap_or("no message").to_owned())
    })
}
