//! Requests from the admin handle to a match, and their replies.

use phalanx_protocol::{AdminCommand, AdminCommandError, MatchInfo};
use tokio::sync::oneshot;

use crate::net::transport::ConnectionInfo;
use crate::{Sanction, SanctionTarget};

/// A request from the [`AdminHandle`](crate::AdminHandle) to a match's task, with the channel for its reply.
pub(crate) enum AdminRequest {
    Inspect(oneshot::Sender<MatchDetails>),
    Execute(AdminCommand, oneshot::Sender<Result<(), AdminCommandError>>),
    /// End the match undecided, for this reason.
    End(String, oneshot::Sender<Result<(), AdminCommandError>>),
    /// Cancel the match for this reason, unless it has started. The reply says whether it was cancelled.
    EndLobby(String, oneshot::Sender<bool>),
    /// Apply a sanction that has been imposed for this reason, or with `None` lifted, to whoever it is meant for.
    ApplySanction(Sanction, SanctionTarget, Option<String>),
}

/// An open match, as an admin sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchDetails {
    /// The status of the match and its seats.
    pub info: MatchInfo,
    /// Each seat's connection.
    pub connections: Vec<Option<ConnectionInfo>>,
}
