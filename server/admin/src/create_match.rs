//! Creates the match that a `POST /v1/matches` request describes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use phalanx_host::{
    Host, HostError, HostedMatch, MatchConfig, MatchId, Password, SeatConfig, SeatLabel, SeatToken, Takeover,
};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{DisconnectPolicy, Game, MatchOptions, MatchSettings, PlayerId, SeatChoices, TeamId, Tick};
use serde::Deserialize;

use crate::ManagedMatches;
use crate::response::{ApiError, blocking};

/// The body of `POST /v1/matches`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CreateMatchRequest {
    #[serde(rename = "match")]
    name: Option<String>,
    map: Option<String>,
    rules: Option<String>,
    seed: Option<u64>,
    tick_rate: Option<u16>,
    max_ticks: Option<u32>,
    from: Option<TakeoverPoint>,
    seats: Option<Vec<SeatSpec>>,
    password: Option<String>,
    public: bool,
    settings: SettingsOverrides,
    metadata: Option<serde_json::Value>,
}

/// The replay and the tick that a takeover starts from.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TakeoverPoint {
    replay: String,
    at: Option<u32>,
}

/// One seat of a [`CreateMatchRequest`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SeatSpec {
    team: Option<u8>,
    /// If it is left out, a takeover's seat stays as it was.
    reserved: Option<bool>,
    bot: Option<String>,
    name: Option<String>,
    entrant: Option<String>,
    colour: Option<u8>,
    /// If they are left out, a takeover's seat keeps its choices.
    options: Option<SeatChoices>,
}

impl SeatSpec {
    fn apply(self, plan: &mut SeatConfig, label: &mut SeatLabel) -> Result<(), ApiError> {
        let new_plan = match (self.bot, self.reserved) {
            (Some(_), Some(true)) => return Err(ApiError::invalid("seats: a bot's seat can't be reserved")),
            (Some(strategy), _) => Some(SeatConfig::Bot(strategy)),
            (None, Some(true)) => Some(SeatConfig::Reserved(SeatToken(random()?))),
            (None, Some(false)) if *plan != SeatConfig::Defeated => Some(SeatConfig::Open),
            (None, _) => None,
        };
        if let Some(new_plan) = new_plan {
            // The original's name and entrant must not be credited with what a bot or a stranger does.
            let is_other_player = matches!(new_plan, SeatConfig::Bot(_))
                || matches!(plan, SeatConfig::Bot(_))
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
        label.colour = self.colour.or(label.colour);
        Ok(())
    }
}

/// Overrides of the default match settings, named like the options of `serve`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SettingsOverrides {
    lobby_wait: Option<u32>,
    load_deadline: Option<u32>,
    pauses: Option<u8>,
    pause_budget: Option<u32>,
    grace: Option<u32>,
    absent: Option<DisconnectPolicyName>,
    bot_strategy: Option<String>,
    spectators: Option<u16>,
    spectator_delay: Option<u32>,
    open_spectating: Option<bool>,
    snapshot_interval: Option<u32>,
    outage_wait: Option<u32>,
    record_team_chat: Option<bool>,
    rated: Option<bool>,
}

/// The JSON form of [`DisconnectPolicy`].
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DisconnectPolicyName {
    Forfeit,
    Bot,
}

impl SettingsOverrides {
    fn apply(self, to: &mut MatchSettings) {
        to.lobby_wait_s = self.lobby_wait.or(to.lobby_wait_s);
        to.load_deadline_s = self.load_deadline.unwrap_or(to.load_deadline_s);
        to.pauses = self.pauses.unwrap_or(to.pauses);
        to.pause_budget_s = self.pause_budget.unwrap_or(to.pause_budget_s);
        to.grace_s = self.grace.unwrap_or(to.grace_s);
        to.disconnect_policy = self.absent.map_or(to.disconnect_policy, |it| {
            if matches!(it, DisconnectPolicyName::Bot) { DisconnectPolicy::Bot } else { DisconnectPolicy::Forfeit }
        });
        to.replacement_bot = self.bot_strategy.unwrap_or(to.replacement_bot.clone());
        to.spectators = self.spectators.unwrap_or(to.spectators);
        to.spectator_delay_s = self.spectator_delay.unwrap_or(to.spectator_delay_s);
        to.open_spectating = self.open_spectating.unwrap_or(to.open_spectating);
        to.records_team_chat = self.record_team_chat.unwrap_or(to.records_team_chat);
        to.is_rated = self.rated.unwrap_or(to.is_rated);
        to.outage_wait_s = self.outage_wait.unwrap_or(to.outage_wait_s);
        to.snapshot_interval_s = self.snapshot_interval.unwrap_or(to.snapshot_interval_s);
    }
}

/// Opens matches on a host. It erases the game's type, so that the routes need not be generic.
pub(crate) trait MatchFactory: Send + Sync {
    /// Fails if the host has no capacity for another match.
    fn check_capacity(&self) -> Result<(), HostError>;

    fn open(self: Arc<Self>, request: CreateMatchRequest) -> BoxFuture<'static, Result<HostedMatch, ApiError>>;
}

/// The [`MatchFactory`] of one game: a host, and the defaults for what a request leaves out.
pub(crate) struct HostMatchFactory<G> {
    pub game: Arc<G>,
    pub host: Arc<Host<G>>,
    pub map_folder: Option<PathBuf>,
    pub is_built_in_map: fn(&str) -> bool,
    pub options: MatchOptions,
    pub teams: Vec<TeamId>,
    pub settings: MatchSettings,
    pub password: Option<Password>,
    pub managed_matches: ManagedMatches,
}

impl<G: Game> MatchFactory for HostMatchFactory<G> {
    fn check_capacity(&self) -> Result<(), HostError> {
        self.host.check_capacity()
    }

    fn open(self: Arc<Self>, request: CreateMatchRequest) -> BoxFuture<'static, Result<HostedMatch, ApiError>> {
        Box::pin(async move {
            let factory = Arc::clone(&self);
            let is_public = request.public;
            let mut config = blocking(move || factory.config(request)).await?;
            config.check(&*self.game)?;
            let id = config.id.take().map_or_else(|| self.host.unused_id(), Ok)?;
            self.host.check_name(&id)?;
            config.id = Some(id.clone());
            // Opening comes last, since a match of bots starts at once and would leave a replay if anything failed
            // later.
            let factory = Arc::clone(&self);
            let name = id.clone();
            let seats = config.seats.clone();
            let opened = match blocking(move || factory.persist(&name, &seats, is_public)).await {
                Ok(()) => self.host.open(config).await.map_err(ApiError::from),
                Err(error) => Err(error),
            };
            if opened.is_err() {
                self.managed_matches.remove(&self.host.admin_handle().store(), &id);
                // Tokens that can't be removed belong to no match, and the next match of this name replaces them.
                let _ = self.host.admin_handle().store().remove_tokens(&id);
            } else if is_public {
                self.host.admin_handle().publish(&id);
            }
            opened
        })
    }
}

impl<G: Game> HostMatchFactory<G> {
    fn config(&self, request: CreateMatchRequest) -> Result<MatchConfig, ApiError> {
        let mut config = match &request.from {
            Some(point) => self.taking_over(point, &request)?,
            None => self.new_match_config(&request)?,
        };
        config.id = request
            .name
            .map(|name| name.parse().map_err(|error| ApiError::invalid(format!("match: {error}"))))
            .transpose()?;
        match request.password.as_deref().map(str::trim) {
            Some("") => config.remove_password(),
            Some(text) => config.password = Some(Password::new(text)),
            None if config.has_password() => {}
            None => config.password = self.password,
        }
        config.reset_settings(self.settings.clone());
        request.settings.apply(&mut config.settings);
        let seats = request.seats.unwrap_or_else(|| vec![SeatSpec::default(); config.seats.len()]);
        if seats.len() != config.seats.len() {
            return Err(ApiError::invalid(format!("seats: the replay has {}", config.seats.len())));
        }
        let mut choices = config.setup.seat_choices();
        for (at, mut seat) in seats.into_iter().enumerate() {
            if let Some(options) = seat.options.take() {
                choices[at] = options;
            }
            config.setup.teams[at] = seat.team.map_or(config.setup.teams[at], TeamId);
            seat.apply(&mut config.seats[at], &mut config.labels[at])?;
        }
        let chosen = config.setup.set_seat_choices(self.game.seat_options(), choices);
        chosen.map_err(|error| ApiError::invalid(format!("seats: {error}")))?;
        config.metadata = request.metadata;
        if config.setup.teams.iter().all(|team| *team == config.setup.teams[0]) {
            return Err(ApiError::invalid("seats: at least two teams have to differ"));
        }
        Ok(config)
    }

    fn new_match_config(&self, request: &CreateMatchRequest) -> Result<MatchConfig, ApiError> {
        let players = request.seats.as_ref().map_or(self.options.players.into(), Vec::len);
        if !(2..=MAX_PLAYERS).contains(&players) {
            return Err(ApiError::invalid(format!("seats: a match has 2 to {MAX_PLAYERS}, not {players}")));
        }
        let map = |name: &String| match (self.is_built_in_map)(name) {
            true => Ok(name.clone()),
            false => self.resolve_file("map", name).map(|path| path.display().to_string()),
        };
        let mut options = self.options.clone().with_players(players as u8);
        options.map = request.map.as_ref().map(map).transpose()?.or(options.map);
        options.rules =
            request.rules.as_ref().map(|name| self.resolve_file("rules", name)).transpose()?.or(options.rules);
        options.seed = request.seed.map_or_else(|| random().map(|bytes| u32::from_le_bytes(bytes).into()), Ok)?;
        options.tick_rate = request.tick_rate.unwrap_or(options.tick_rate);
        options.max_ticks = request.max_ticks.or(options.max_ticks);
        let mut setup = self.game.setup(&options).map_err(ApiError::invalid)?;
        if self.teams.len() == players {
            setup.teams.clone_from(&self.teams);
        }
        Ok(MatchConfig::new(setup))
    }

    fn taking_over(&self, point: &TakeoverPoint, request: &CreateMatchRequest) -> Result<MatchConfig, ApiError> {
        let CreateMatchRequest { map: None, rules: None, seed: None, tick_rate: None, max_ticks: None, .. } = request
        else {
            return Err(HostError::ChangedSetup.into());
        };
        let id = point.replay.parse().map_err(|error| ApiError::invalid(format!("from.replay: {error}")))?;
        let takeover =
            Takeover::from_replay(&*self.game, &self.host.admin_handle().store().replay(&id), point.at.map(Tick));
        takeover.map(MatchConfig::taking_over).map_err(ApiError::invalid)
    }

    /// Resolves a name to a regular file in the map folder. Any other name gets the same error, whether or not it
    /// exists.
    fn resolve_file(&self, field: &str, name: &str) -> Result<PathBuf, ApiError> {
        let inside = |folder: &Path| {
            let is_plain = Path::new(name).file_name().is_some_and(|last| last == name) && !name.contains('#');
            let path = is_plain.then(|| folder.join(name))?.canonicalize().ok()?;
            let folder = folder.canonicalize().ok()?;
            (path.starts_with(folder) && path.is_file()).then_some(path)
        };
        let built_in = if field == "map" { "no built-in map, and " } else { "" };
        let unknown = || ApiError::invalid(format!("{field}: {name:?} is {built_in}no file in the host's map folder"));
        self.map_folder.as_deref().and_then(inside).ok_or_else(unknown)
    }

    /// Stores the seat tokens, and registers the match as managed. Call it only once the name is known to be free, or a
    /// request could replace another match's tokens.
    fn persist(&self, id: &MatchId, seats: &[SeatConfig], is_public: bool) -> Result<(), ApiError> {
        let store = self.host.admin_handle().store();
        store.remove_tokens(id)?;
        for (player, plan) in (0..=u8::MAX).map(PlayerId).zip(seats) {
            if let SeatConfig::Reserved(token) = plan {
                store.store_token(id, player, token)?;
            }
        }
        self.managed_matches
            .add(&store, id, is_public)
            .map_err(|error| ApiError::internal(format!("cannot register the match: {error}")))
    }
}

fn random<const N: usize>() -> Result<[u8; N], ApiError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))
}
