//! Panic isolation, so that a game's panic affects only its own match.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The error of game code that panicked or was stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Panicked {
    /// The game panicked, with this message. The panic recurs wherever the same match is run.
    #[error("the simulation panicked: {0}")]
    InGame(String),
    /// The runtime stopped the game, for example at a resource limit. That says nothing about the match.
    #[error("the simulation was stopped: {0}")]
    Stopped(String),
}

impl Panicked {
    /// Unwinds to the enclosing [`catch_panic`], which returns this error. Nothing is printed.
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }

    /// Prefixes the message with `place`.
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
