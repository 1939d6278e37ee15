//! The part of the admin handle that is about players: sanctions, names, ratings, and rulings on their matches.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;
use std::time::SystemTime;

use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{PlayerId, PlayerKey};
use phalanx_protocol::club::{LeaderboardEntry, PastMatch, RatingMode, Ratings};
use phalanx_protocol::limits::MAX_CHAT_CHARS;
use phalanx_protocol::{AdminCommandError, MatchId};
use phalanx_recording::Index;
use tokio::task::spawn_blocking;

use super::request::AdminRequest;
use crate::club::ClubNotice;
use crate::history::HistoryReader;
use crate::matches::registry::MatchRegistry;
use crate::players::names::skeleton_of;
use crate::storage::folder::DataFolder;
use crate::{AdminHandle, AdminHandleError, HostError, NameBinding, Ruling, Sanction, SanctionTarget};

impl AdminHandle {
    /// Whom a sanction on a seat's player is to go by: its key, or for a guest the address that it is connected from.
    pub async fn target_of(&self, id: &MatchId, player: PlayerId) -> Result<SanctionTarget, AdminHandleError> {
        let details = self.inspect(id).await?;
        let key = details.info.players.get(player.index()).ok_or(AdminCommandError::NoSuchSeat(player))?.key;
        let address = details.connections[player.index()].map(|connection| connection.address.ip().into());
        key.map(SanctionTarget::Key).or(address).ok_or(AdminHandleError::NotConnected(player))
    }

    /// Bans or mutes a key or an address from now on. A ban kicks whoever is connected.
    pub async fn impose(&self, sanction: Sanction, target: SanctionTarget, reason: &str) -> Result<(), HostError> {
        self.set_sanction(sanction, target, Some(reason.to_owned())).await.map(|_| ())
    }

    /// Lifts a sanction, and returns whether there was one.
    pub async fn lift(&self, sanction: Sanction, target: SanctionTarget) -> Result<bool, HostError> {
        self.set_sanction(sanction, target, None).await
    }

    /// All who are under a sanction, with the reasons.
    pub fn sanctioned(&self, sanction: Sanction) -> Vec<(SanctionTarget, String)> {
        self.registry.authenticator.list(sanction).all().into_iter().collect()
    }

    /// The binding of a name, or of one that looks like it.
    pub fn find_name(&self, name: &str) -> Option<NameBinding> {
        self.registry.authenticator.names.find(name)
    }

    /// The name that a key used last.
    pub fn name_of(&self, key: PlayerKey) -> Option<String> {
        self.registry.authenticator.names.latest(key)
    }

    /// Every name that belongs to a key.
    pub fn names(&self) -> Vec<NameBinding> {
        self.registry.authenticator.names.all()
    }

    /// Gives a name to a key, or with `None` frees it for whoever uses it next. Returns whose it was.
    pub async fn rebind_name(&self, name: &str, key: Option<PlayerKey>) -> Result<Option<PlayerKey>, AdminHandleError> {
        if name != sanitize(name, MAX_NAME_CHARS) || skeleton_of(name).is_empty() {
            return Err(AdminHandleError::InvalidName);
        }
        let names = &self.registry.authenticator.names;
        let before = names.release(name).map(|binding| binding.key);
        if let Some(key) = key {
            names.bind(NameBinding { name: name.to_owned(), key });
        }
        self.registry.notify_club(ClubNotice::NameRebound);
        self.blocking(|registry, folder| registry.authenticator.names.save(folder)).await?;
        Ok(before)
    }

    /// A player's ratings.
    pub async fn ratings(&self, key: PlayerKey) -> Result<Ratings, HostError> {
        self.registry.history.ratings(key).await
    }

    /// Up to 100 entries of a leaderboard, after the best `offset`.
    pub async fn leaderboard(&self, mode: RatingMode, offset: u32) -> Result<Vec<LeaderboardEntry>, HostError> {
        self.registry.history.leaderboard(mode, offset).await
    }

    /// Up to 100 of a player's matches, before its latest `offset`.
    pub async fn past_matches(&self, key: PlayerKey, offset: u32) -> Result<Vec<PastMatch>, HostError> {
        self.registry.history.matches(key, offset, HistoryReader::Admin).await
    }

    /// Awards a finished match to the teams of these seats, or with `None` voids it. The replay stays as it is.
    pub async fn rule(
        &self,
        id: &MatchId,
        winners: Option<Vec<PlayerId>>,
        reason: &str,
    ) -> Result<(), AdminHandleError> {
        let (id, reason) = (id.clone(), sanitize(reason, MAX_CHAT_CHARS));
        self.blocking(move |registry, folder| {
            let index = File::open(folder.replay(&id)).ok().and_then(|file| Index::build(BufReader::new(file)).ok());
            let index = index.filter(|index| index.end().is_ok()).ok_or(AdminHandleError::NoResult(id.clone()))?;
            let teams = &index.header().setup.teams;
            if let Some(&seat) = winners.iter().flatten().find(|seat| seat.index() >= teams.len()) {
                return Err(AdminCommandError::NoSuchSeat(seat).into());
            }
            let with_allies = |named: Vec<PlayerId>| {
                let has_won = |seat: &PlayerId| named.iter().any(|winner| teams[winner.index()] == teams[seat.index()]);
                (0..teams.len() as u8).map(PlayerId).filter(has_won).collect()
            };
            let made = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
            folder.write_restorable_json(
                &folder.ruling(&id),
                &Ruling { winners: winners.map(with_allies), reason, made },
            )?;
            registry.history.update(id);
            Ok(())
        })
        .await
    }

    /// Withdraws a [ruling](Self::rule), so that the signed result counts again. Returns whether there was one.
    pub async fn withdraw_ruling(&self, id: &MatchId) -> Result<bool, HostError> {
        let id = id.clone();
        self.blocking(move |registry, folder| {
            let existed = folder.ruling(&id).exists();
            if existed {
                folder.remove(&folder.ruling(&id))?;
                registry.history.update(id);
            }
            Ok(existed)
        })
        .await
    }

    async fn set_sanction(
        &self,
        sanction: Sanction,
        target: SanctionTarget,
        reason: Option<String>,
    ) -> Result<bool, HostError> {
        let stored = reason.clone();
        let existed = self
            .blocking(move |registry, folder| {
                registry.authenticator.list(sanction).set(folder, target, stored.as_deref())
            })
            .await?;
        let senders: Vec<_> = self.registry.matches().values().map(|handle| handle.admin_requests.clone()).collect();
        for sender in senders {
            // A match that has closed meanwhile has nobody left.
            let _ = sender.send(AdminRequest::ApplySanction(sanction, target, reason.clone())).await;
        }
        self.registry.notify_club(ClubNotice::Sanctioned(sanction, target, reason));
        Ok(existed)
    }

    /// Runs work that waits for the disk, off the network's thread.
    async fn blocking<T: Send + 'static, E: From<HostError> + Send + 'static>(
        &self,
        work: impl FnOnce(&MatchRegistry, &DataFolder) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let (registry, folder) = (Arc::clone(&self.registry), Arc::clone(&self.folder));
        spawn_blocking(move || work(&registry, &folder)).await.map_err(HostError::system("use the data folder"))?
    }
}
