//! The way from the console to a match, and what comes back.

use phalanx_protocol::{Declined, Directive, Origin, Situation};
use tokio::sync::oneshot;

use crate::link::Line;

/// What the console asks of a match's task.
pub(crate) enum Errand {
    Inspect(oneshot::Sender<Inspection>),
    Direct(Directive, oneshot::Sender<Result<(), Declined>>),
    End(String, oneshot::Sender<Result<(), Declined>>),
    EndLobby(String, oneshot::Sender<bool>),
    Expel(Origin, String),
}

/// An open match, as an admin sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// How it stands.
    pub situation: Situation,
    /// Each seat's connection.
    pub lines: Vec<Option<Line>>,
}
