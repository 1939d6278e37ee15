//! Carrying out the actions of a club's session.

use std::sync::Arc;
use std::time::Duration;

use phalanx_lockstep::Game;
use phalanx_protocol::club::{ClubAction, MatchSetupKey, Room, RoomMatch};
use phalanx_protocol::{MatchId, MatchListing, Transmit};
use tracing::warn;

use super::{ClubConfig, ClubNotice, ClubTask, rooms_file};
use crate::admin::request::AdminRequest;
use crate::history::HistoryReader;
use crate::matches::launcher::MatchLauncher;
use crate::{HostError, SeatConfig};

/// The least time between two writes of the rooms.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);

impl<G: Game> ClubTask<G> {
    pub(super) fn perform(&mut self, action: ClubAction) {
        let history = || self.registry.history.clone();
        match action {
            ClubAction::Send(peer, frame) => {
                if let Some(Err(reason)) = self.peers.get(&peer).map(|sender| sender.send(Transmit::Stream(frame))) {
                    self.close(peer, &reason);
                }
            }
            ClubAction::Disconnect(peer, reason) => self.close(peer, &reason),
            ClubAction::CheckSetup(choice) => self.check_setup(choice),
            ClubAction::OpenMatch(room) => self.open_match(*room),
            ClubAction::CancelMatch(id, reason) => self.cancel_match(id, reason),
            ClubAction::ReadRatings(key) => {
                let history = history();
                self.jobs
                    .spawn(async move { Some(ClubNotice::Ratings(vec![(key, logged(history.ratings(key).await)?)])) });
            }
            ClubAction::ReadLeaderboard(peer, mode) => {
                let history = history();
                self.jobs.spawn(async move {
                    Some(ClubNotice::Leaderboard(peer, mode, logged(history.leaderboard(mode, 0).await)))
                });
            }
            ClubAction::ReadHistory(peer, key) => {
                let Some(reader) = self.session.player_of(peer).map(|it| HistoryReader::Player(it.key)) else { return };
                let history = history();
                self.jobs.spawn(async move {
                    Some(ClubNotice::History(peer, key, logged(history.matches(key, 0, reader).await)))
                });
            }
        }
    }

    /// Starts to write the rooms, if they have changed and no write is under way.
    pub(super) fn save_rooms(&mut self) {
        let Some(launcher) = self.launcher.upgrade().filter(|_| !self.is_saving) else { return };
        let Some(rooms) = self.session.take_changed_rooms() else { return };
        let (folder, pool) = (Arc::clone(&launcher.context.folder), launcher.pools.replays.clone());
        self.is_saving = true;
        self.jobs.spawn(async move {
            logged(pool.run(move || rooms_file::write(&folder, &rooms)).await);
            tokio::time::sleep(SAVE_INTERVAL).await;
            Some(ClubNotice::RoomsSaved)
        });
    }

    pub(super) fn list_public_matches(&mut self) {
        let registry = Arc::clone(&self.registry);
        self.jobs.spawn(async move {
            Some(ClubNotice::PublicMatches(MatchListing::from_answer(&registry.listing().await).unwrap_or_default()))
        });
    }

    fn check_setup(&mut self, choice: MatchSetupKey) {
        let Some(launcher) = self.launcher.upgrade() else { return };
        let (game, config, pool) =
            (Arc::clone(&launcher.context.game), Arc::clone(&self.config), launcher.pools.heavy.clone());
        self.jobs.spawn(async move {
            let checked_choice = choice.clone();
            let result = logged(pool.run(move || Ok(config.check_setup(&*game, &checked_choice))).await);
            Some(ClubNotice::SetupChecked(
                choice,
                result.unwrap_or_else(|| Err("the game fails on that choice".to_owned())),
            ))
        });
    }

    fn open_match(&mut self, room: Room) {
        let Some(launcher) = self.launcher.upgrade() else { return };
        let config = Arc::clone(&self.config);
        let seed = config.seed.map(|first| first.wrapping_add(self.matches_opened));
        self.matches_opened += 1;
        self.jobs.spawn(async move {
            let id = room.id;
            let result = open(&launcher, config, room, seed).await.map_err(|error| match error {
                HostError::Full(_) | HostError::Draining => error.to_string(),
                error => {
                    warn!("room {id} can't open its match: {error}");
                    "the host's log says why".to_owned()
                }
            });
            Some(ClubNotice::MatchOpened(id, result))
        });
    }

    fn cancel_match(&mut self, id: MatchId, reason: &'static str) {
        let registry = Arc::clone(&self.registry);
        self.jobs.spawn(async move {
            let is_gone =
                registry.request(&id, |reply| AdminRequest::EndLobby(reason.to_owned(), reply)).await.is_err();
            is_gone.then(|| ClubNotice::MatchEnded(id, Some(reason.to_owned())))
        });
    }
}

async fn open<G: Game>(
    launcher: &MatchLauncher<G>,
    club: Arc<ClubConfig>,
    room: Room,
    seed: Option<u64>,
) -> Result<RoomMatch, HostError> {
    if launcher.context.registry.is_draining() {
        return Err(HostError::Draining);
    }
    let seed =
        seed.map_or_else(|| getrandom::u32().map(u64::from), Ok).map_err(HostError::system("get random bytes"))?;
    let allows_spectators = room.settings.allows_spectators;
    let (game, maker) = (Arc::clone(&launcher.context.game), Arc::clone(&club));
    let config = launcher.pools.heavy.run(move || maker.match_config(&*game, &room, seed)).await?;
    let token_of = |(seat, key): (&SeatConfig, &Option<_>)| match seat {
        SeatConfig::Reserved(token) => Some(((*key)?, *token)),
        _ => None,
    };
    let tokens = config.seats.iter().zip(&config.member_keys).filter_map(token_of).collect();
    let hosted = launcher.open(config).await?;
    let spectator_key = hosted.spectator_url().spectator_key.filter(|_| allows_spectators);
    let opened = RoomMatch { id: hosted.url().match_id.clone(), tokens, spectator_key };
    if let Some(sender) = &club.opened {
        // Nobody has to read a match's events.
        let _ = sender.send(hosted);
    }
    Ok(opened)
}

fn logged<T>(result: Result<T, HostError>) -> Option<T> {
    result.inspect_err(|error| warn!("{error}")).ok()
}
