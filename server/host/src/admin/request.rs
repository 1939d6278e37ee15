//! The way from the console to a match, and what comes back.

use phalanx_protocol::{AddressKey, AdminCommand, AdminCommandError, MatchInfo};
use tokio::sync::oneshot;

use crate::net::transport::ConnectionInfo;

/// What the console asks of a match's task.
pub(crate) enum AdminRequest {
    Inspect(oneshot::Sender<MatchDetails>),
    Direct(AdminCommand, oneshot::Sender<Result<(), AdminCommandError>>),
    End(String, oneshot::Sender<Result<(), AdminCommandError>>),
    EndLobby(String, oneshot::Sender<bool>),
    Expel(AddressKey, String),
}

/// An open match, as an admin sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchDetails {
    /// How it stands.
    pub info: MatchInfo,
    /// Each seat's connection.
    pub lines: Vec<Option<ConnectionInfo>>,
}
