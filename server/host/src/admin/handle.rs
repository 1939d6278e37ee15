//! The API for administering a host and its matches.

use std::sync::Arc;

use phalanx_lockstep::text::sanitize;
use phalanx_protocol::club::{Room, RoomId};
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use phalanx_protocol::{AdminCommand, HostUrl, JoinUrl, MatchId};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::admin::request::AdminRequest;
use crate::club::ClubNotice;
use crate::matches::registry::MatchRegistry;
use crate::storage::folder::DataFolder;
use crate::{AdminHandleError, DataStore, HostError, HostLoad, MatchDetails};

/// A handle to a [`Host`](crate::Host) of any game. It keeps the data folder locked, but does not keep the host running.
#[derive(Clone, Debug)]
pub struct AdminHandle {
    pub(crate) registry: Arc<MatchRegistry>,
    pub(crate) folder: Arc<DataFolder>,
    pub(crate) url: HostUrl,
}

impl AdminHandle {
    /// The names of the open matches, in order.
    pub fn matches(&self) -> Vec<MatchId> {
        self.registry.matches().keys().cloned().collect()
    }

    /// The URL with which players join a match.
    pub fn url(&self, id: &MatchId) -> JoinUrl {
        self.url.join_url(id.clone())
    }

    /// The host's URL, with which players see its rooms and its public matches.
    pub fn host_url(&self) -> &HostUrl {
        &self.url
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

    /// The club's rooms.
    pub async fn rooms(&self) -> Vec<Room> {
        let (reply, rooms) = oneshot::channel();
        self.registry.notify_club(ClubNotice::ListRooms(reply));
        rooms.await.unwrap_or_default()
    }

    /// Puts every member out of a room, and returns whether there was one. A match that it is playing goes on.
    pub async fn close_room(&self, room: RoomId) -> bool {
        let (reply, existed) = oneshot::channel();
        self.registry.notify_club(ClubNotice::CloseRoom(room, reply));
        existed.await.unwrap_or(false)
    }

    /// Puts a message into the chat of the club and of each of its rooms.
    pub fn announce_in_club(&self, text: &str) {
        let text = sanitize(text, MAX_CHAT_CHARS);
        if !text.is_empty() {
            self.registry.notify_club(ClubNotice::Announce(text));
        }
    }

    /// Has rooms open no more matches, since the host is about to stop.
    pub fn drain_club(&self) {
        self.registry.drain();
    }
}
