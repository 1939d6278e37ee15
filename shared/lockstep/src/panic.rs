//! Keeping a game's panic inside its own match.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Why a game's code did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Panicked {
    /// The game panicked, with this message. It does so wherever the same match is run.
    #[error("the simulation panicked: {0}")]
    InGame(String),
    /// What runs the game stopped it, at a limit for example. That says nothing about the match.
    #[error("the simulation was stopped: {0}")]
    Stopped(String),
}

impl Panicked {
    /// Leaves the code that [`catch_panic`] runs with this error, and prints nothing.
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }

    /// The same, with `place` before the message.
    #[must_use]
    #[doc(hidden)]
    pub fn within(mut self, place: &str) -> Self {
        let (Self::InGame(message) | Self::Stopped(message)) = &mut self;
        *message = format!("in {place}: {message}");
        self
    }
}

/// Runs a game's code and turns its panic into an error. A simulation that panicked must not be used again.
///
/// ```
/// let caught = phalanx_lockstep::catch_panic(|| panic!("no such unit"));
/// assert_eq!(caught.unwrap_err().to_string(), "the simulation panicked: no such unit");
/// ```
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panicked> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let in_game = || Panicked::InGame(message.unwrap_or("no message").to_owned());
        payload.downcast_ref::<Panicked>().cloned().unwrap_or_else(in_game)
    })
}
