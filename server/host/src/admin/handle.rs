//! The API for administering a host and its matches.

use std::net::IpAddr;
use std::sync::Arc;

use phalanx_lockstep::PlayerId;
use phalanx_protocol::{AddressKey, AdminCommand, AdminCommandError, JoinUrl, MatchId};
use tokio::task::spawn_blocking;

use crate::admin::request::AdminRequest;
use crate::matches::registry::MatchRegistry;
use crate::storage::folder::DataFolder;
use crate::{AdminHandleError, DataStore, HostError, HostLoad, MatchDetails};

/// A handle to a [`Host`](crate::Host) of any game. It keeps the data folder locked, but does not keep the host running.
#[derive(Clone, Debug)]
pub struct AdminHandle {
    pub(crate) registry: Arc<MatchRegistry>,
    pub(crate) folder: Arc<DataFolder>,
    /// The template for join URLs. Its match id is a placeholder.
    pub(crate) url: JoinUrl,
}

impl AdminHandle {
    /// The names of the open matches, in order.
    pub fn matches(&self) -> Vec<MatchId> {
        self.registry.matches().keys().cloned().collect()
    }

    /// The URL with which players join a match.
    pub fn url(&self, id: &MatchId) -> JoinUrl {
        JoinUrl { match_id: id.clone(), ..self.url.clone() }
    }

    /// The URL with which spectators watch an open match. Keep it from the players.
    pub fn spectator_url(&self, id: &MatchId) -> Option<JoinUrl> {
        let spectator_key = self.registry.matches().get(id)?.spectator_key;
        Some(JoinUrl { spectator_key: Some(spectator_key), ..self.url(id) })
    }

    /// Checks that the data folder is there and is this host's, and creates it again if it has been deleted.
    pub async fn check_folder(&self) -> Result<(), HostError> {
        let folder = Arc::clone(&self.folder);
        spawn_blocking(move || folder.restore_folders()).await.map_err(HostError::system("check the data folder"))?
    }

    /// The host's current load.
    pub fn load(&self) -> HostLoad {
        self.registry.load()
    }

    /// The replays and the seat tokens in the data folder.
    pub fn store(&self) -> DataStore {
        DataStore(Arc::clone(&self.folder))
    }

    /// Puts a match into the list that anyone can ask the host for, until the host stops.
    pub fn publish(&self, id: &MatchId) {
        if let Some(handle) = self.registry.matches().get_mut(id) {
            handle.is_public = true;
        }
    }

    /// Whether a match is [published](Self::publish).
    pub fn is_public(&self, id: &MatchId) -> bool {
        self.registry.matches().get(id).is_some_and(|handle| handle.is_public)
    }

    /// Returns a match's current status and connections.
    pub async fn inspect(&self, id: &MatchId) -> Result<MatchDetails, AdminHandleError> {
        self.registry.request(id, AdminRequest::Inspect).await
    }

    /// Executes an admin command in a match.
    pub async fn execute(&self, id: &MatchId, command: AdminCommand) -> Result<(), AdminHandleError> {
        Ok(self.registry.request(id, |reply| AdminRequest::Execute(command, reply)).await??)
    }

    /// Ends a match undecided, with the reason in its replay. One that had not started leaves none.
    pub async fn end(&self, id: &MatchId, reason: &str) -> Result<(), AdminHandleError> {
        Ok(self.registry.request(id, |reply| AdminRequest::End(reason.to_owned(), reply)).await??)
    }

    /// Cancels a match unless it has started, and returns whether it did.
    pub async fn end_lobby(&self, id: &MatchId, reason: &str) -> Result<bool, AdminHandleError> {
        self.registry.request(id, |reply| AdminRequest::EndLobby(reason.to_owned(), reply)).await
    }

    /// [Bans](Self::ban) the address that a player is connected from, and returns it.
    pub async fn ban_player(
        &self,
        id: &MatchId,
        player: PlayerId,
        reason: &str,
    ) -> Result<AddressKey, AdminHandleError> {
        let connection =
            *self.inspect(id).await?.connections.get(player.index()).ok_or(AdminCommandError::NoSuchSeat(player))?;
        Ok(self.ban(connection.ok_or(AdminHandleError::NotConnected(player))?.address.ip(), reason).await?)
    }

    /// Refuses an address from now on, and kicks whoever is connected from it. For IPv6 that is a network of 64 bits.
    pub async fn ban(&self, address: IpAddr, reason: &str) -> Result<AddressKey, HostError> {
        self.set_ban(address, Some(reason.to_owned())).await?;
        let senders: Vec<_> = self.registry.matches().values().map(|handle| handle.admin_requests.clone()).collect();
        for sender in senders {
            // A match that has closed meanwhile has nobody to kick.
            let _ = sender.send(AdminRequest::KickAddress(address.into(), reason.to_owned())).await;
        }
        Ok(address.into())
    }

    /// Lifts a ban, and returns whether there was one.
    pub async fn unban(&self, address: IpAddr) -> Result<bool, HostError> {
        self.set_ban(address, None).await
    }

    /// The banned addresses, with the reasons.
    pub fn bans(&self) -> Vec<(AddressKey, String)> {
        self.registry.bans.all().into_iter().collect()
    }

    async fn set_ban(&self, address: IpAddr, reason: Option<String>) -> Result<bool, HostError> {
        let bans = Arc::clone(&self.registry.bans);
        let folder = Arc::clone(&self.folder);
        let stored = spawn_blocking(move || bans.set(&folder, address.into(), reason.as_deref()));
        stored.await.map_err(HostError::system("store a ban"))?
    }
}
