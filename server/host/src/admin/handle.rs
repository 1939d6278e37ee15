//! Steering a host and its matches from outside.

use std::net::IpAddr;
use std::sync::Arc;

use phalanx_lockstep::PlayerId;
use phalanx_protocol::{AddressKey, AdminCommand, AdminCommandError, JoinUrl, MatchId};
use tokio::task::spawn_blocking;

use crate::admin::request::AdminRequest;
use crate::matches::registry::MatchRegistry;
use crate::storage::folder::DataFolder;
use crate::{AdminHandleError, DataStore, HostError, Load, MatchDetails};

/// A handle to a [`Host`](crate::Host) of any game. It keeps the data folder locked, and the host not running.
#[derive(Clone, Debug)]
pub struct AdminHandle {
    pub(crate) registry: Arc<MatchRegistry>,
    pub(crate) folder: Arc<DataFolder>,
    /// With any match's name.
    pub(crate) url: JoinUrl,
}

impl AdminHandle {
    /// The names of the open matches, in order.
    pub fn matches(&self) -> Vec<MatchId> {
        self.registry.matches().keys().cloned().collect()
    }

    /// What players join a match with.
    pub fn url(&self, id: &MatchId) -> JoinUrl {
        JoinUrl { match_id: id.clone(), ..self.url.clone() }
    }

    /// What spectators watch an open match with. Keep it from the players.
    pub fn spectator_url(&self, id: &MatchId) -> Option<JoinUrl> {
        let spectator_key = self.registry.matches().get(id)?.spectator_key;
        Some(JoinUrl { spectator_key: Some(spectator_key), ..self.url(id) })
    }

    /// Checks that the data folder is there and is this host's, and creates it again if it has been deleted.
    pub async fn check_folder(&self) -> Result<(), HostError> {
        let folder = Arc::clone(&self.folder);
        spawn_blocking(move || folder.restore_folders()).await.map_err(HostError::system("check the data folder"))?
    }

    /// What the host is carrying now.
    pub fn load(&self) -> Load {
        self.registry.load()
    }

    /// The replays and the seat tokens in the data folder.
    pub fn store(&self) -> DataStore {
        DataStore(Arc::clone(&self.folder))
    }

    /// Puts a match into the list that anyone can ask the host for, until the host stops.
    pub fn publish(&self, id: &MatchId) {
        self.registry.matches().get_mut(id).into_iter().for_each(|desk| desk.is_public = true);
    }

    /// Whether a match is [published](Self::publish).
    pub fn is_public(&self, id: &MatchId) -> bool {
        self.registry.matches().get(id).is_some_and(|desk| desk.is_public)
    }

    /// How a match stands.
    pub async fn inspect(&self, id: &MatchId) -> Result<MatchDetails, AdminHandleError> {
        self.registry.ask(id, AdminRequest::Inspect).await
    }

    /// Has a match do what an admin says.
    pub async fn execute(&self, id: &MatchId, command: AdminCommand) -> Result<(), AdminHandleError> {
        Ok(self.registry.ask(id, |answer| AdminRequest::Direct(command, answer)).await??)
    }

    /// Ends a match undecided, with the reason in its replay. One that had not started leaves none.
    pub async fn end(&self, id: &MatchId, reason: &str) -> Result<(), AdminHandleError> {
        Ok(self.registry.ask(id, |answer| AdminRequest::End(reason.to_owned(), answer)).await??)
    }

    /// Cancels a match unless it has started, and says whether it did.
    pub async fn end_lobby(&self, id: &MatchId, reason: &str) -> Result<bool, AdminHandleError> {
        self.registry.ask(id, |answer| AdminRequest::EndLobby(reason.to_owned(), answer)).await
    }

    /// [Bans](Self::ban) the address that a player is connected from, and gives it.
    pub async fn ban_player(
        &self,
        id: &MatchId,
        player: PlayerId,
        reason: &str,
    ) -> Result<AddressKey, AdminHandleError> {
        let line = *self.inspect(id).await?.lines.get(player.index()).ok_or(AdminCommandError::NoSuchSeat(player))?;
        Ok(self.ban(line.ok_or(AdminHandleError::NotConnected(player))?.address.ip(), reason).await?)
    }

    /// Refuses an address from now on, and kicks whoever is connected from it. For IPv6 that is a network of 64 bits.
    pub async fn ban(&self, address: IpAddr, reason: &str) -> Result<AddressKey, HostError> {
        self.set_ban(address, Some(reason.to_owned())).await?;
        let desks: Vec<_> = self.registry.matches().values().map(|desk| desk.errands.clone()).collect();
        for errands in desks {
            // A match that has closed meanwhile has nobody to send away.
            let _ = errands.send(AdminRequest::Expel(address.into(), reason.to_owned())).await;
        }
        Ok(address.into())
    }

    /// Lifts a ban, and says whether there was one.
    pub async fn unban(&self, address: IpAddr) -> Result<bool, HostError> {
        self.set_ban(address, None).await
    }

    /// The banned addresses, with the reasons.
    pub fn bans(&self) -> Vec<(AddressKey, String)> {
        self.registry.bans.all().into_iter().collect()
    }

    async fn set_ban(&self, address: IpAddr, reason: Option<String>) -> Result<bool, HostError> {
        let (bans, folder) = (Arc::clone(&self.registry.bans), Arc::clone(&self.folder));
        let stored = spawn_blocking(move || bans.set(&folder, address.into(), reason.as_deref()));
        stored.await.map_err(HostError::system("store a ban"))?
    }
}
