//! Opening the match that a request describes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use phalanx_host::{
    Host, HostError, HostedMatch, MatchConfig, MatchId, Password, SeatLabel, SeatPlan, SeatToken, Takeover,
};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{DisconnectPolicy, Game, MatchOptions, MatchSettings, PlayerId, TeamId, Tick};
use serde::Deserialize;

use crate::ManagedMatches;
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
    /// If it is left out, a takeover's seat stays as it was.
    reserved: Option<bool>,
    bot: Option<String>,
    name: Option<String>,
    entrant: Option<String>,
}

impl Seat {
    fn apply(self, plan: &mut SeatPlan, label: &mut SeatLabel) -> Result<(), Problem> {
        let new_plan = match (self.bot, self.reserved) {
            (Some(_), Some(true)) => return Err(Problem::invalid("seats: a bot's seat can't be reserved")),
            (Some(strategy), _) => Some(SeatPlan::Bot(strategy)),
            (None, Some(true)) => Some(SeatPlan::Reserved(SeatToken(random()?))),
            (None, Some(false)) if *plan != SeatPlan::Defeated => Some(SeatPlan::Open),
            (None, _) => None,
        };
        if let Some(new_plan) = new_plan {
            // The original's name and entrant must not be credited with what a bot or a stranger does.
            let is_other_player = matches!(new_plan, SeatPlan::Bot(_))
                || matches!(plan, SeatPlan::Bot(_))
                || (plan.is_reserved() && !new_plan.is_reserved());
            if is_other_player && new_plan != *plan {
                *label = SeatLabel::default();
            }
            *plan = new_plan;
        }
        if let Some(name) = self.name {
            label.name = name.trim().to_owned();
            label.is_name_fixed = true;
        }
        label.entrant = self.entrant.or(label.entrant.take());
        Ok(())
    }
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
    open_spectating: Option<bool>,
    snapshot_interval: Option<u32>,
    outage_wait: Option<u32>,
    record_team_chat: Option<bool>,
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
        to.disconnect_policy = self.absent.map_or(to.disconnect_policy, |it| {
            if matches!(it, Absent::Bot) { DisconnectPolicy::Bot } else { DisconnectPolicy::Forfeit }
        });
        to.replacement_bot = self.bot_strategy.unwrap_or(to.replacement_bot.clone());
        to.spectators = self.spectators.unwrap_or(to.spectators);
        to.spectator_delay_s = self.spectator_delay.unwrap_or(to.spectator_delay_s);
        to.open_spectating = self.open_spectating.unwrap_or(to.open_spectating);
        to.records_team_chat = self.record_team_chat.unwrap_or(to.records_team_chat);
        to.outage_wait_s = self.outage_wait.unwrap_or(to.outage_wait_s);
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
    pub register: ManagedMatches,
}

impl<G: Game> Founder for Venue<G> {
    fn check_room(&self) -> Result<(), HostError> {
        self.host.check_room()
    }

    fn open(self: Arc<Self>, wanted: NewMatch) -> BoxFuture<'static, Result<HostedMatch, Problem>> {
        Box::pin(async move {
            let (venue, is_public) = (Arc::clone(&self), wanted.public);
            let mut config = blocking(move || venue.config(wanted)).await?;
            config.check(&*self.game)?;
            let id = config.id.take().map_or_else(|| self.host.unused_id(), Ok)?;
            self.host.check_name(&id)?;
            config.id = Some(id.clone());
            // Opening comes last, since a match of bots starts at once and would leave a replay if anything failed later.
            let (venue, name, seats) = (Arc::clone(&self), id.clone(), config.seats.clone());
            let opened = match blocking(move || venue.file(&name, &seats, is_public)).await {
                Ok(()) => self.host.open(config).await.map_err(Problem::from),
                Err(problem) => Err(problem),
            };
            if opened.is_err() {
                self.register.remove(&self.host.admin_handle().store(), &id);
                // Tokens that stay are of no match, and the next of this name replaces them.
                let _ = self.host.admin_handle().store().remove_tokens(&id);
            } else if is_public {
                self.host.admin_handle().publish(&id);
            }
            opened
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
        match wanted.password.as_deref().map(str::trim) {
            Some("") => config.remove_password(),
            Some(text) => config.password = Some(Password::new(text)),
            None if config.has_password() => {}
            None => config.password = self.password,
        }
        config.reset_settings(self.settings.clone());
        wanted.settings.apply(&mut config.settings);
        let seats = wanted.seats.unwrap_or_else(|| vec![Seat::default(); config.seats.len()]);
        if seats.len() != config.seats.len() {
            return Err(Problem::invalid(format!("seats: the replay has {}", config.seats.len())));
        }
        for (at, seat) in seats.into_iter().enumerate() {
            config.setup.teams[at] = seat.team.map_or(config.setup.teams[at], TeamId);
            seat.apply(&mut config.seats[at], &mut config.labels[at])?;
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
            Takeover::from_replay(&*self.game, &self.host.admin_handle().store().replay(&id), moment.at.map(Tick));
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

    /// Only once the name is known to be free, or a request could replace another match's tokens.
    fn file(&self, id: &MatchId, seats: &[SeatPlan], is_public: bool) -> Result<(), Problem> {
        let store = self.host.admin_handle().store();
        store.remove_tokens(id)?;
        for (player, plan) in (0..=u8::MAX).map(PlayerId).zip(seats) {
            if let SeatPlan::Reserved(token) = plan {
                store.store_token(id, player, token)?;
            }
        }
        self.register
            .add(&store, id, is_public)
            .map_err(|error| Problem::ours(format!("cannot register the match: {error}")))
    }
}

fn random<const N: usize>() -> Result<[u8; N], Problem> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))
}
