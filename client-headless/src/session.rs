//! The interface that online and offline matches have in common.

use phalanx_lockstep::{Game, MatchSetup, StateHash};
use phalanx_protocol::{CommandId, Request, Status, SubmitError};

use crate::{Client, ClientError, Event, Offline};

/// One player's side of a match, wherever it runs. A game loop over `&mut dyn Session<G>` serves both kinds.
pub trait Session<G: Game> {
    /// Does one unit of work, and returns the next event. Call it until it returns `None`. It never blocks.
    fn poll(&mut self) -> Result<Option<Event>, ClientError>;

    /// Submits a command. It is applied exactly once, after all earlier ones, or else [refused](Event::Refused).
    fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError>;

    /// Whether a submitted command has been applied to [`sim`](Self::sim), or refused.
    fn is_settled(&self, command: CommandId) -> bool;

    /// Asks to pause, unpause, surrender or chat. The answer is an [`Event::Note`] or an [`Event::Denied`].
    fn request(&mut self, request: Request) -> Result<(), SubmitError>;

    /// The state of the seats, and whether the match is paused.
    fn status(&self) -> &Status;

    /// The simulation as of the last poll. It is available from [`Event::Joined`] on.
    fn sim(&self) -> Option<&G::Sim>;

    /// The match's setup. It is available from [`Event::Joined`] on.
    fn setup(&self) -> Option<&MatchSetup>;

    /// The hash of [`sim`](Self::sim).
    fn hash(&self) -> Option<StateHash>;

    /// The interpolation factor for drawing between two ticks, from 0 at the last step to 1 at the next.
    fn tick_fraction(&self) -> f32;
}

/// Implements [`Session`] by forwarding to a type's inherent methods.
///
/// An offline match has its state from the start, so its methods return no `Option`, and `into` wraps their results.
macro_rules! session {
    ($kind:ident) => {
        impl<G: Game> Session<G> for $kind<G> {
            fn poll(&mut self) -> Result<Option<Event>, ClientError> {
                Self::poll(self)
            }

            fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError> {
                Self::submit(self, command)
            }

            fn is_settled(&self, command: CommandId) -> bool {
                Self::is_settled(self, command)
            }

            fn request(&mut self, request: Request) -> Result<(), SubmitError> {
                Self::request(self, request)
            }

            fn status(&self) -> &Status {
                Self::status(self)
            }

            fn sim(&self) -> Option<&G::Sim> {
                Self::sim(self).into()
            }

            fn setup(&self) -> Option<&MatchSetup> {
                Self::setup(self).into()
            }

            fn hash(&self) -> Option<StateHash> {
                Self::hash(self).into()
            }

            fn tick_fraction(&self) -> f32 {
                Self::tick_fraction(self)
            }
        }
    };
}

session!(Client);
session!(Offline);
