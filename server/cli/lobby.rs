//! The options of `serve` that say who may join a match, and by which rules it is run.

use std::path::PathBuf;

use phalanx_host::{DataStore, MatchConfig, MatchId, Password, SeatConfig, SeatLabel};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{DisconnectPolicy, MatchSettings, PlayerId, TeamId};

use crate::failure::Failure;
use crate::secrets::{self, PasswordArgs};

/// Each reserved seat, with the file of its token.
pub(crate) type TokenFiles = Vec<(PlayerId, PathBuf)>;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Lobby and house rules")]
pub(crate) struct LobbyArgs {
    /// Each seat's team, such as 0,0,1,1 [default: everyone alone]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(0..MAX_PLAYERS as i64))]
    teams: Vec<u8>,

    /// Give this many of the last seats to bots on the host
    #[arg(long, value_name = "N", default_value_t = 0)]
    bots: u8,

    /// How bots on the host play [default: the game's first strategy]
    #[arg(long, value_name = "NAME")]
    bot_strategy: Option<String>,

    /// Reserve each seat for a token, and write the tokens to files in the data folder
    #[arg(long)]
    tokens: bool,

    #[command(flatten)]
    password: PasswordArgs,

    /// With --from, let anyone play: keep none of the original's tokens, password and names
    #[arg(long, requires = "from")]
    open_seats: bool,
    /// Start this long after the first player has joined, with bots in the open seats [default: wait for all]
    #[arg(long, value_name = "SECONDS")]
    lobby_wait: Option<u32>,

    /// How long a full lobby waits for its players to load
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().load_deadline_s)]
    load_deadline: u32,

    /// How often each player may pause
    #[arg(long, value_name = "N", default_value_t = MatchSettings::default().pauses)]
    pauses: u8,

    /// For how long in all each player may pause
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().pause_budget_s)]
    pause_budget: u32,

    /// How much of the game a dropped player may miss
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().grace_s)]
    grace: u32,

    /// What then becomes of its seat
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = DisconnectPolicyArg::Forfeit)]
    absent: DisconnectPolicyArg,

    /// How long, in real time, a match waits for its players after an outage before it is abandoned
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().outage_wait_s)]
    outage_wait: u32,
    /// How many may watch [default: 128, or as in the match that is taken over]
    #[arg(long, value_name = "N")]
    spectators: Option<u16>,
    /// How far behind the players they are [default: 30, or as in the match that is taken over]
    #[arg(long, value_name = "SECONDS")]
    spectator_delay: Option<u32>,
    /// Let anyone watch with the join URL, the players too [default: false, or as in the match that is taken over]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    open_spectating: Option<bool>,

    /// Keep team chat in the replay, where opponents and spectators can read it afterwards
    #[arg(long)]
    record_team_chat: bool,
    /// Let no result change the players' ratings; in a club, that is how a new room begins
    #[arg(long)]
    unrated: bool,
    /// How much of the game lies between two snapshots in the replay
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().snapshot_interval_s)]
    snapshot_interval: u32,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum DisconnectPolicyArg {
    /// The player is out of the match
    Forfeit,
    /// A bot plays until the player is back
    Bot,
}

impl LobbyArgs {
    pub(crate) fn bot_strategy(&self) -> Option<&str> {
        self.bot_strategy.as_deref()
    }

    /// Returns each seat's team, or nothing for the game's default.
    pub(crate) fn teams(&self) -> Vec<TeamId> {
        self.teams.iter().copied().map(TeamId).collect()
    }

    pub(crate) fn reserves_seats(&self) -> bool {
        self.tokens
    }

    /// Applies the options to a match with the defaults, apart from its name and its tokens.
    pub(crate) fn apply(&self, mut config: MatchConfig) -> Result<MatchConfig, Failure> {
        let players = config.setup.players();
        let teams = &self.teams;
        if !teams.is_empty() {
            if teams.len() != players || teams.iter().all(|team| *team == teams[0]) {
                let message = format!("--teams needs a team for each of the {players} players, and two that differ");
                return Err(Failure::could_not_run(message));
            }
            config.setup.teams = self.teams();
        }
        let live: Vec<usize> = (0..players).filter(|&seat| config.seats[seat] != SeatConfig::Defeated).collect();
        let seats = live.len();
        let which = if live.len() < players { " that are not defeated" } else { "" };
        let too_many =
            || Failure::could_not_run(format!("--bots is {}, and there are {seats} seats{which}", self.bots));
        let people = seats.checked_sub(self.bots.into()).ok_or_else(too_many)?;
        if self.open_seats {
            config.remove_password();
            config.labels.fill(SeatLabel::default());
            for &seat in &live {
                config.seats[seat] = SeatConfig::Open;
            }
        }
        config.password = self.password()?;
        config.reset_settings(self.settings());
        self.apply_spectator_options(&mut config.settings);
        for &seat in &live[people..] {
            config.seats[seat] = SeatConfig::Bot(config.settings.replacement_bot.clone());
            config.labels[seat] = SeatLabel::default();
        }
        Ok(config)
    }

    pub(crate) fn password(&self) -> Result<Option<Password>, Failure> {
        self.password.read()
    }

    /// Returns the settings of a match that is not a takeover.
    pub(crate) fn settings(&self) -> MatchSettings {
        let mut settings = MatchSettings::default();
        settings.replacement_bot = self.bot_strategy.clone().unwrap_or_default();
        settings.lobby_wait_s = self.lobby_wait;
        settings.load_deadline_s = self.load_deadline;
        settings.pauses = self.pauses;
        settings.pause_budget_s = self.pause_budget;
        settings.grace_s = self.grace;
        settings.disconnect_policy = match self.absent {
            DisconnectPolicyArg::Forfeit => DisconnectPolicy::Forfeit,
            DisconnectPolicyArg::Bot => DisconnectPolicy::Bot,
        };
        settings.outage_wait_s = self.outage_wait;
        settings.records_team_chat = self.record_team_chat;
        settings.is_rated = !self.unrated;
        settings.snapshot_interval_s = self.snapshot_interval;
        self.apply_spectator_options(&mut settings);
        settings
    }

    fn apply_spectator_options(&self, settings: &mut MatchSettings) {
        settings.spectators = self.spectators.unwrap_or(settings.spectators);
        settings.spectator_delay_s = self.spectator_delay.unwrap_or(settings.spectator_delay_s);
        settings.open_spectating = self.open_spectating.unwrap_or(settings.open_spectating);
    }

    /// With `--tokens`, reserves each open seat. Keeps every reserved seat's token in a file, and lists the files.
    pub(crate) fn reserve(
        &self,
        config: &mut MatchConfig,
        store: &DataStore,
        id: &MatchId,
    ) -> Result<TokenFiles, Failure> {
        let mut files = Vec::new();
        for (player, plan) in (0..=u8::MAX).map(PlayerId).zip(&mut config.seats) {
            let path = store.token_file(id, player);
            match plan {
                SeatConfig::Open if self.tokens => *plan = SeatConfig::Reserved(secrets::token(&path)?),
                SeatConfig::Reserved(token) => store.store_token(id, player, token)?,
                _ => continue,
            }
            files.push((player, path));
        }
        Ok(files)
    }
}
