//! What a match on a host and one played offline have in common.

use phalanx_lockstep::{Game, MatchSetup, StateHash};
use phalanx_protocol::{CommandId, Request, Status, SubmitError};

use crate::{Client, ClientError, Event, Offline};

/// One player's side of a match, wherever it runs. A game loop over `&mut dyn Session<G>` serves both kinds.
pub trait Session<G: Game> {
    /// Does the next thing there is to do, and says what it was. Call it until it gives `None`. It never waits.
    fn poll(&mut self) -> Result<Option<Event>, ClientError>;

    /// Gives a command. It is applied exactly once, after all earlier ones, or else [refused](Event::Refused).
    fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError>;

    /// Asks to pause, to go on, to give up or to chat. The answer is an [`Event::Note`] or an [`Event::Denied`].
    fn request(&mut self, request: Request) -> Result<(), SubmitError>;

    /// Who is at the table, and whether the clock runs.
    fn status(&self) -> &Status;

    /// The match as far as it has been polled, from [`Event::Joined`] on.
    fn sim(&self) -> Option<&G::Sim>;

    /// What is being played, from [`Event::Joined`] on.
    fn setup(&self) -> Option<&MatchSetup>;

    /// The hash of [`sim`](Self::sim).
    fn hash(&self) -> Option<StateHash>;

    /// How far the wall clock is from the last step to the next, from 0 to 1.
    fn tick_fraction(&self) -> f32;
}

/// Both types have these methods as their own. Offline, the state is there from the start, and so is no `Option`.
macro_rules! session {
    ($kind:ident) => {
        impl<G: Game> Session<G> for $kind<G> {
            fn poll(&mut self) -> Result<Option<Event>, ClientError> {
                Self::poll(self)
            }

            fn submit(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError> {
                Self::submit(self, command)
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
