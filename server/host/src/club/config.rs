//! A club's configuration.

use std::collections::BTreeMap;
use std::path::PathBuf;

use phalanx_lockstep::{Game, MatchOptions, MatchSettings};
use phalanx_protocol::club::{ClubCatalog, ClubPolicy, RoomSettings};
use phalanx_protocol::{GameBuild, Password};
use tokio::sync::mpsc;

use crate::HostedMatch;

/// The settings of a host whose players create rooms and open matches themselves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClubConfig {
    /// The maps that rooms can choose: each one's name for players, with its [`MatchOptions::map`]. By default, none.
    pub maps: BTreeMap<String, String>,
    /// The rules that rooms can choose: each one's name for players, with its file. By default, none.
    pub rules: BTreeMap<String, PathBuf>,
    /// The default map and rules, the tick rate and the tick limit. Its seed and its players are not used.
    pub options: MatchOptions,
    /// The seed of the first match. Each further one has the next. By default, each has a random one.
    pub seed: Option<u64>,
    /// The house rules. A room can change [some of them](RoomSettings).
    pub settings: MatchSettings,
    /// The password that it takes to connect to the club. By default, none.
    pub password: Option<Password>,
    /// The most rooms that players have created. By default, 256.
    pub max_rooms: usize,
    /// The most rooms that were created from one address. By default, 16.
    pub max_rooms_per_address: usize,
    /// Where to send each match that a room opens, for its events to be read. By default, nowhere.
    pub opened: Option<mpsc::UnboundedSender<HostedMatch>>,
}

impl Default for ClubConfig {
    fn default() -> Self {
        Self {
            maps: BTreeMap::new(),
            rules: BTreeMap::new(),
            options: MatchOptions::default(),
            seed: None,
            settings: MatchSettings::default(),
            password: None,
            max_rooms: 256,
            max_rooms_per_address: 16,
            opened: None,
        }
    }
}

impl ClubConfig {
    pub(super) fn policy(&self, game: &impl Game, build: GameBuild, has_rooms: bool) -> ClubPolicy {
        let offer = ClubCatalog {
            has_rooms,
            maps: self.maps.keys().cloned().collect(),
            rules: self.rules.keys().cloned().collect(),
            strategies: game.strategies().iter().map(ToString::to_string).collect(),
            seat_options: game.seat_options().iter().map(Into::into).collect(),
        };
        ClubPolicy {
            build,
            offer,
            settings: RoomSettings::new(&self.settings),
            password: self.password.as_ref().map(Password::digest),
            max_rooms: self.max_rooms,
            max_rooms_per_address: self.max_rooms_per_address,
        }
    }
}
