//! How a client shows a host who its player is.

use phalanx_protocol::{ChannelBinding, IdentityProof, JoinTicket, PlayerIdentity};

use crate::ClientError;

/// The identity with which a client joins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Identity {
    /// None. A guest owns no name, has no rating, and can't enter a club.
    #[default]
    Guest,
    /// The player's own key, which the client proves on each connection.
    Key(PlayerIdentity),
    /// A ticket from a studio's backend, for a host that takes those.
    Ticket(JoinTicket),
}

impl Identity {
    /// Makes a new key. Keep [its text](PlayerIdentity::reveal) private, and use it for every match from then on.
    pub fn generate_key() -> Result<PlayerIdentity, ClientError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(ClientError::system("get random bytes"))?;
        Ok(PlayerIdentity::from_seed(seed))
    }

    /// The proof for the connection with this binding.
    #[doc(hidden)]
    pub fn proof_for(&self, binding: &ChannelBinding) -> IdentityProof {
        match self {
            Self::Guest => IdentityProof::Guest,
            Self::Ticket(ticket) => IdentityProof::Ticket(ticket.clone()),
            Self::Key(identity) => identity.prove(binding),
        }
    }
}
