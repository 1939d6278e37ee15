//! Opening the match that a request describes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use phalanx_host::{Host, HostError, HostedMatch, MatchConfig, MatchId, Password, SeatPlan, SeatToken, Takeover};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{Absence, Game, MatchOptions, MatchSettings, PlayerId, TeamId, Tick};
use serde::Deserialize;

use crate::Register;
use crate::problem::{Problem, blocking};

/// The body of `POST /v1/matches`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NewMatch {
    #[serde(rename = "match")]
    name: Option<String>,
    map: Option<String>,
    rules: Option<String>,
    seed: Option<u64>,
    tick_rate: Option<u16>,
    max_ticks: Option<u32>,
    from: Option<Moment>,
    seats: Option<Vec<Seat>>,
    password: Option<String>,
    public: bool,
    settings: Settings,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Moment {
    replay: String,
    at: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Seat {
    team: Option<u8>,
    reserved: bool,
    bot: Option<String>,
}

/// Named like the options of `serve`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    lobby_wait: Option<u32>,
    load_deadline: Option<u32>,
    pauses: Option<u8>,
    pause_budget: Option<u32>,
    grace: Option<u32>,
    absent: Option<Absent>,
    bot_strategy: Option<String>,
    spectators: Option<u16>,
    spectator_delay: Option<u32>,
    snapshot_interval: Option<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Absent {
    Forfeit,
    Bot,
}

impl Settings {
    fn apply(self, to: &mut MatchSettings) {
        to.lobby_wait_s = self.lobby_wait.or(to.lobby_wait_s);
        to.load_deadline_s = self.load_deadline.unwrap_or(to.load_deadline_s);
        to.pauses = self.pauses.unwrap_or(to.pauses);
        to.pause_budget_s = self.pause_budget.unwrap_or(to.pause_budget_s);
        to.grace_s = self.grace.unwrap_or(to.grace_s);
        to.absence = self
            .absent
            .map_or(to.absence, |it| if matches!(it, Absent::Bot) { Absence::Bot } else { Absence::Forfeit });
        to.stand_in = self.bot_strategy.unwrap_or(to.stand_in.clone());
        to.spectators = self.spectators.unwrap_or(to.spectators);
        to.spectator_delay_s = self.spectator_delay.unwrap_or(to.spectator_delay_s);
        to.snapshot_interval_s = self.snapshot_interval.unwrap_or(to.snapshot_interval_s);
    }
}

/// A host of any game.
pub(crate) trait Founder: Send + Sync {
    fn check_room(&self) -> Result<(), HostError>;

    fn open(self: Arc<Self>, wanted: NewMatch) -> BoxFuture<'static, Result<HostedMatch, Problem>>;
}

pub(crate) struct Venue<G> {
    pub game: Arc<G>,
    pub host: Arc<Host<G>>,
    pub map_folder: Option<PathBuf>,
    pub is_built_in_map: fn(&str) -> bool,
    pub options: MatchOptions,
    pub teams: Vec<TeamId>,
    pub settings: MatchSettings,
    pub password: Option<Password>,
    pub register: Register,
}

impl<G: Game> Founder for Venue<G> {
    fn check_room(&self) -> Result<(), HostError> {
        self.host.check_room()
    }

    fn open(self: Arc<Self>, wanted: NewMatch) -> BoxFuture<'static, Result<HostedMatch, Problem>> {
        Box::pin(async move {
            let (venue, is_public) = (Arc::clone(&self), wanted.public);
            let config = blocking(move || venue.config(wanted)).await?;
            let (seats, console) = (config.seats.clone(), self.host.console());
            let hosted = self.host.open(config).await?;
            let (venue, id) = (Arc::clone(&self), hosted.url().match_id.clone());
            if let Err(problem) = blocking(move || venue.file(&id, &seats, is_public)).await {
                console.end(&hosted.url().match_id, "its tokens could not be stored").await?;
                return Err(problem);
            }
            if is_public {
                console.publish(&hosted.url().match_id);
            }
            Ok(hosted)
        })
    }
}

impl<G: Game> Venue<G> {
    fn config(&self, wanted: NewMatch) -> Result<MatchConfig, Problem> {
        let mut config = match &wanted.from {
            Some(moment) => self.taking_over(moment, &wanted)?,
            None => self.anew(&wanted)?,
        };
        config.id = wanted
            .name
            .map(|name| name.parse().map_err(|error| Problem::invalid(format!("match: {error}"))))
            .transpose()?;
        config.password = match wanted.password.as_deref().map(str::trim) {
            Some("") => None,
            text => text.map(Password::new).or(self.password),
        };
        config.settings = self.settings.clone();
        wanted.settings.apply(&mut config.settings);
        let seats = wanted.seats.unwrap_or_else(|| vec![Seat::default(); config.seats.len()]);
        if seats.len() != config.seats.len() {
            return Err(Problem::invalid(format!("seats: the replay has {}", config.seats.len())));
        }
        for ((seat, plan), team) in seats.into_iter().zip(&mut config.seats).zip(&mut config.setup.teams) {
            *team = seat.team.map_or(*team, TeamId);
            *plan = match (seat.bot, seat.reserved) {
                (Some(_), true) => return Err(Problem::invalid("seats: a bot's seat can't be reserved")),
                (Some(strategy), false) => SeatPlan::Bot(strategy),
                (None, true) => SeatPlan::Reserved(SeatToken(random()?)),
                (None, false) => continue,
            };
        }
        if config.setup.teams.iter().all(|team| *team == config.setup.teams[0]) {
            return Err(Problem::invalid("seats: at least two teams have to differ"));
        }
        Ok(config)
    }

    fn anew(&self, wanted: &NewMatch) -> Result<MatchConfig, Problem> {
        let players = wanted.seats.as_ref().map_or(self.options.players.into(), Vec::len);
        if !(2..=MAX_PLAYERS).contains(&players) {
            return Err(Problem::invalid(format!("seats: a match has 2 to {MAX_PLAYERS}, not {players}")));
        }
        let map = |name: &String| match (self.is_built_in_map)(name) {
            true => Ok(name.clone()),
            false => self.file_named("map", name).map(|path| path.display().to_string()),
        };
        let mut options = self.options.clone().with_players(players as u8);
        options.map = wanted.map.as_ref().map(map).transpose()?.or(options.map);
        options.rules = wanted.rules.as_ref().map(|name| self.file_named("rules", name)).transpose()?.or(options.rules);
        options.seed = wanted.seed.map_or_else(|| random().map(|bytes| u32::from_le_bytes(bytes).into()), Ok)?;
        options.tick_rate = wanted.tick_rate.unwrap_or(options.tick_rate);
        options.max_ticks = wanted.max_ticks.or(options.max_ticks);
        let mut setup = self.game.setup(&options).map_err(Problem::invalid)?;
        if self.teams.len() == players {
            setup.teams.clone_from(&self.teams);
        }
        Ok(MatchConfig::new(setup))
    }

    fn taking_over(&self, moment: &Moment, wanted: &NewMatch) -> Result<MatchConfig, Problem> {
        let NewMatch { map: None, rules: None, seed: None, tick_rate: None, max_ticks: None, .. } = wanted else {
            return Err(HostError::ChangedSetup.into());
        };
        let id = moment.replay.parse().map_err(|error| Problem::invalid(format!("from.replay: {error}")))?;
        let takeover =
            Takeover::from_replay(&*self.game, &self.host.console().shelf().replay(&id), moment.at.map(Tick));
        takeover.map(MatchConfig::taking_over).map_err(Problem::invalid)
    }

    /// A plain file in the map folder. Whatever else is named gets the same answer, whether or not it exists.
    fn file_named(&self, field: &str, name: &str) -> Result<PathBuf, Problem> {
        let inside = |folder: &Path| {
            let is_plain = Path::new(name).file_name().is_some_and(|last| last == name) && !name.contains('#');
            let (path, folder) =
                (is_plain.then(|| folder.join(name))?.canonicalize().ok()?, folder.canonicalize().ok()?);
            (path.starts_with(folder) && path.is_file()).then_some(path)
        };
        let built_in = if field == "map" { "no built-in map, and " } else { "" };
        let unknown = || Problem::invalid(format!("{field}: {name:?} is {built_in}no file in the host's map folder"));
        self.map_folder.as_deref().and_then(inside).ok_or_else(unknown)
    }

    /// Only once the name is ours, or a request could replace another match's tokens.
    fn file(&self, id: &MatchId, seats: &[SeatPlan], is_public: bool) -> Result<(), Problem> {
        let shelf = self.host.console().shelf();
        shelf.remove_tokens(id)?;
        for (player, plan) in (0..=u8::MAX).map(PlayerId).zip(seats) {
            if let SeatPlan::Reserved(token) = plan {
                shelf.store_token(id, player, token)?;
            }
        }
        self.register.add(id, is_public).map_err(|error| Problem::ours(format!("cannot register the match: {error}")))
    }
}

fn random<const N: usize>() -> Result<[u8; N], Problem> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))
}
