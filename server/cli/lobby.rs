//! The options of `serve` that say who may join a match, and by which rules it is run.

use std::path::{Path, PathBuf};

use phalanx_host::{MatchConfig, SeatPlan};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{Absence, MatchSettings, TeamId};

use crate::failure::Failure;
use crate::secrets::{self, PasswordArgs};

/// Each reserved seat, with the file of its token.
pub(crate) type TokenFiles = Vec<(usize, PathBuf)>;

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
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = Absent::Forfeit)]
    absent: Absent,

    /// How many may watch
    #[arg(long, value_name = "N", default_value_t = MatchSettings::default().spectators)]
    spectators: u16,

    /// How far behind the players they are
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().spectator_delay_s)]
    spectator_delay: u32,

    /// How much of the game lies between two snapshots in the replay
    #[arg(long, value_name = "SECONDS", default_value_t = MatchSettings::default().snapshot_interval_s)]
    snapshot_interval: u32,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Absent {
    /// The player is out of the match
    Forfeit,
    /// A bot plays until the player is back
    Bot,
}

impl LobbyArgs {
    pub(crate) fn bot_strategy(&self) -> Option<&str> {
        self.bot_strategy.as_deref()
    }

    /// Empty for the game's own.
    pub(crate) fn teams(&self) -> Vec<TeamId> {
        self.teams.iter().copied().map(TeamId).collect()
    }

    pub(crate) fn reserves_seats(&self) -> bool {
        self.tokens
    }

    /// Applies the options to a match with the defaults, apart from its name and its tokens.
    pub(crate) fn apply(&self, mut config: MatchConfig) -> Result<MatchConfig, Failure> {
        let (players, teams) = (config.setup.players(), &self.teams);
        if !teams.is_empty() {
            if teams.len() != players || teams.iter().all(|team| *team == teams[0]) {
                let message = format!("--teams needs a team for each of the {players} players, and two that differ");
                return Err(Failure::could_not_run(message));
            }
            config.setup.teams = self.teams();
        }
        let open: Vec<_> = config.seats.iter_mut().filter(|plan| **plan == SeatPlan::Open).collect();
        let (seats, which) = (open.len(), if open.len() < players { " that are not defeated" } else { "" });
        let too_many =
            || Failure::could_not_run(format!("--bots is {}, and there are {seats} seats{which}", self.bots));
        let people = seats.checked_sub(self.bots.into()).ok_or_else(too_many)?;
        config.password = self.password.read()?;
        let settings = &mut config.settings;
        settings.stand_in = self.bot_strategy.clone().unwrap_or_default();
        (settings.lobby_wait_s, settings.load_deadline_s) = (self.lobby_wait, self.load_deadline);
        (settings.pauses, settings.pause_budget_s, settings.grace_s) = (self.pauses, self.pause_budget, self.grace);
        settings.absence = match self.absent {
            Absent::Forfeit => Absence::Forfeit,
            Absent::Bot => Absence::Bot,
        };
        (settings.spectators, settings.spectator_delay_s) = (self.spectators, self.spectator_delay);
        settings.snapshot_interval_s = self.snapshot_interval;
        open.into_iter().skip(people).for_each(|plan| *plan = SeatPlan::Bot(settings.stand_in.clone()));
        Ok(config)
    }

    /// If seats are to be reserved, gives each open one the token in a file of this folder, and lists the files by seat.
    pub(crate) fn reserve(&self, config: &mut MatchConfig, folder: &Path) -> Result<TokenFiles, Failure> {
        let open = config.seats.iter_mut().enumerate().filter(|(_, plan)| self.tokens && **plan == SeatPlan::Open);
        open.map(|(seat, plan)| {
            let path = folder.join(format!("seat-{seat}"));
            *plan = SeatPlan::Reserved(secrets::token(&path)?);
            Ok((seat, path))
        })
        .collect()
    }
}
