//! Making a room's choices into a match. Everything here blocks.

use std::path::{MAIN_SEPARATOR, Path};

use phalanx_lockstep::{DisconnectPolicy, Game, GameError, MapPreview, MatchOptions};
use phalanx_protocol::club::{MatchSetupKey, Occupant, Room};
use phalanx_protocol::{SeatLabel, SeatToken};

use crate::{ClubConfig, HostError, MatchConfig, SeatConfig};

impl ClubConfig {
    /// Returns the preview of a choice's map, or why the game refuses the choice.
    pub(super) fn check_setup(&self, game: &impl Game, choice: &MatchSetupKey) -> Result<Option<MapPreview>, String> {
        let options = self.options_for(choice);
        game.setup(&options).map(|setup| game.map_preview(&setup)).map_err(|error| without_folders(&error, &options))
    }

    /// Configures the match that a room has agreed on. Each member's seat is reserved for a new token.
    pub(super) fn match_config(&self, game: &impl Game, room: &Room, seed: u64) -> Result<MatchConfig, HostError> {
        let mut options = self.options_for(&room.setup_choice()).with_seed(seed);
        if let Some(minutes) = room.settings.minutes {
            let ticks = 60 * u32::from(minutes) * u32::from(options.tick_rate);
            options.max_ticks = Some(options.max_ticks.map_or(ticks, |limit| limit.min(ticks)));
        }
        let mut setup = game.setup(&options)?;
        setup.teams = room.teams();
        setup.set_seat_choices(game.seat_options(), room.seats.iter().map(|seat| seat.choices.clone()).collect())?;

        let mut config = MatchConfig::new(setup);
        config.settings = self.settings.clone();
        config.settings.is_rated = room.settings.is_rated;
        config.settings.pauses = room.settings.pauses;
        config.settings.disconnect_policy =
            if room.settings.replaces_leavers { DisconnectPolicy::Bot } else { DisconnectPolicy::Forfeit };
        // It starts with everybody or not at all, and only the room decides who watches.
        config.settings.lobby_wait_s = None;
        config.settings.open_spectating = false;
        for (index, seat) in room.seats.iter().enumerate() {
            let mut label = SeatLabel::default();
            label.colour = Some(seat.colour);
            let mut key = None;
            match &seat.occupant {
                Occupant::Bot(strategy) => config.seats[index] = SeatConfig::Bot(strategy.clone()),
                Occupant::Player(player) => {
                    let mut token = SeatToken([0; 16]);
                    getrandom::fill(&mut token.0).map_err(HostError::system("get random bytes"))?;
                    config.seats[index] = SeatConfig::Reserved(token);
                    label.name = room.member(*player).map(|member| member.player.name.clone()).unwrap_or_default();
                    label.is_name_fixed = true;
                    key = Some(*player);
                }
                Occupant::Open => return Err(HostError::Seats(format!("seat {index} is open"))),
            }
            config.labels[index] = label;
            config.member_keys.push(key);
        }
        Ok(config)
    }

    fn options_for(&self, MatchSetupKey { map, rules, players }: &MatchSetupKey) -> MatchOptions {
        let mut options = self.options.clone().with_players(*players);
        options.map = map.as_ref().and_then(|name| self.maps.get(name)).cloned().or(options.map);
        options.rules = rules.as_ref().and_then(|name| self.rules.get(name)).cloned().or(options.rules);
        options
    }
}

/// An error's message, without the folders of the map and the rules, which are nothing that players should learn.
fn without_folders(error: &GameError, options: &MatchOptions) -> String {
    let files = options.map.iter().map(Path::new).chain(options.rules.as_deref());
    let folders = files.filter_map(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    folders.fold(error.to_string(), |text, folder| text.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), ""))
}
