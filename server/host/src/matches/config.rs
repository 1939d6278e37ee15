//! A match's configuration.

use phalanx_lockstep::limits::{COLOURS, MAX_ENTRANT_CHARS, MAX_NAME_CHARS};
use phalanx_lockstep::text::{distinct_names, printable, sanitize};
use phalanx_lockstep::{DisconnectPolicy, Game, MatchSettings, MatchSetup, PlayerId, PlayerKey};
use phalanx_protocol::{
    MatchId, MatchManifest, Password, SeatAssignment, SeatLabel, SeatOwner, SeatToken, SecretDigest,
};

use crate::matches::takeover::{OriginalPassword, ReplayPrefix};
use crate::matches::worker::strategy_named;
use crate::{HostError, Takeover};

/// The most bytes of a match's metadata, as JSON.
const MAX_METADATA_BYTES: usize = 16 << 10;

/// The settings of one match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchConfig {
    /// The game, map, rules, seed and teams.
    pub setup: MatchSetup,
    /// Its name in the join URL, and that of its replay. By default, a random one.
    pub id: Option<MatchId>,
    /// The session's settings, such as those for pauses, disconnects and spectators.
    pub settings: MatchSettings,
    /// The password for taking an open seat, or for watching. By default none, or in a takeover the original's password.
    pub password: Option<Password>,
    /// The plan for each of the setup's seats. By default, all are open.
    pub seats: Vec<SeatConfig>,
    /// Each seat's name and entrant. By default, players name themselves.
    pub labels: Vec<SeatLabel>,
    /// The organiser's own data, of up to 16 KiB. It comes back with the result, and is in no replay. By default, none.
    pub metadata: Option<serde_json::Value>,
    /// In a room's match, the key of each seat's member. It is empty in any other.
    pub(crate) member_keys: Vec<Option<PlayerKey>>,
    takeover: Option<Takeover>,
    /// The password of the match that is taken over. It applies unless `password` is set.
    original_password: OriginalPassword,
}

/// The intended occupant of a seat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeatConfig {
    /// The first player to ask for it.
    Open,
    /// Whoever shows this token.
    Reserved(SeatToken),
    /// Whoever shows the token that the seat had in the match which is taken over. The host has only its digest.
    ReservedAsBefore(SecretDigest),
    /// A bot on the host, with this strategy. An empty one is the game's first.
    Bot(String),
    /// Nobody: it was defeated before the match [took over](MatchConfig::taking_over).
    Defeated,
}

impl SeatConfig {
    /// Whether a token is needed for the seat.
    pub fn is_reserved(&self) -> bool {
        self.token_digest().is_some()
    }

    fn token_digest(&self) -> Option<SecretDigest> {
        match self {
            Self::Reserved(token) => Some(token.digest()),
            Self::ReservedAsBefore(digest) => Some(*digest),
            _ => None,
        }
    }
}

impl MatchConfig {
    /// The default configuration for a setup.
    pub fn new(setup: MatchSetup) -> Self {
        Self {
            id: None,
            settings: MatchSettings::default(),
            password: None,
            seats: vec![SeatConfig::Open; setup.players()],
            labels: vec![SeatLabel::default(); setup.players()],
            metadata: None,
            member_keys: Vec::new(),
            takeover: None,
            original_password: OriginalPassword::None,
            setup,
        }
    }

    /// A match that starts from a moment of a replay. Its setup has to stay as it is.
    ///
    /// It keeps the original's reserved seats, password, names, entrants and settings for spectators.
    pub fn taking_over(takeover: Takeover) -> Self {
        let mut config = Self::new(takeover.setup().clone());
        config.seats.clone_from(&takeover.original.seats);
        config.labels.clone_from(&takeover.original.labels);
        config.original_password = takeover.original.password;
        for player in takeover.defeated() {
            config.seats[player.index()] = SeatConfig::Defeated;
        }
        config.takeover = Some(takeover);
        config.reset_settings(MatchSettings::default());
        config
    }

    /// Replaces the settings, apart from those for spectators that a takeover keeps from a hosted match.
    pub fn reset_settings(&mut self, settings: MatchSettings) {
        self.settings = settings;
        if let Some(original) = self.takeover.as_ref().and_then(|takeover| takeover.original.settings.as_ref()) {
            self.settings.spectators = original.spectators;
            self.settings.spectator_delay_s = original.spectator_delay_s;
            self.settings.open_spectating = original.open_spectating;
        }
    }

    /// Whether the match has a password, including one that a takeover keeps.
    pub fn has_password(&self) -> bool {
        self.password_digest().is_some()
    }

    /// Leaves the match without a password, even if it takes over from one that had one.
    pub fn remove_password(&mut self) {
        self.password = None;
        self.original_password = OriginalPassword::None;
    }

    /// Checks that the game can run a match with these settings and seats.
    pub fn check(&self, game: &impl Game) -> Result<(), HostError> {
        self.settings.check()?;
        if self.seats.len() != self.setup.players() {
            let plans = self.seats.len();
            let players = self.setup.players();
            return Err(HostError::Seats(format!("there are {plans} seats for {players} players")));
        }
        self.check_labels()?;
        if self.metadata.as_ref().is_some_and(|metadata| metadata.to_string().len() > MAX_METADATA_BYTES) {
            return Err(HostError::MetadataTooLarge(MAX_METADATA_BYTES));
        }
        if self.password.is_none() && self.original_password == OriginalPassword::Lost {
            return Err(HostError::PasswordLost);
        }
        if self.takeover.as_ref().is_some_and(|takeover| *takeover.setup() != self.setup) {
            return Err(HostError::ChangedSetup);
        }
        let defeated = self.takeover.as_ref().map_or(&[][..], Takeover::defeated);
        let uses_replacement_bot =
            self.settings.disconnect_policy == DisconnectPolicy::Bot || self.settings.lobby_wait_s.is_some();
        let mut strategies = Vec::new();
        if uses_replacement_bot {
            strategies.push(&self.settings.replacement_bot);
        }
        for (seat, plan) in self.seats.iter().enumerate() {
            let is_defeated = defeated.contains(&PlayerId(seat as u8));
            match plan {
                _ if is_defeated != (*plan == SeatConfig::Defeated) => {
                    let state = if is_defeated { "is defeated, and can't be taken" } else { "is not defeated" };
                    return Err(HostError::Seats(format!("seat {seat} {state}")));
                }
                SeatConfig::Bot(strategy) => strategies.push(strategy),
                _ if plan.is_reserved()
                    && self.seats[..seat].iter().any(|it| it.token_digest() == plan.token_digest()) =>
                {
                    return Err(HostError::Seats(format!("seat {seat} has the token of an earlier seat")));
                }
                _ => {}
            }
        }
        if let Some(name) = strategies.into_iter().find(|name| strategy_named(game, name).is_none()) {
            let known = game.strategies().join(", ");
            return Err(HostError::Seats(format!("there is no strategy {name:?}; there are {known}")));
        }
        Ok(())
    }

    pub(crate) fn prefix(&self) -> Option<&ReplayPrefix> {
        self.takeover.as_ref().map(|takeover| &takeover.prefix)
    }

    pub(crate) fn manifest(&self) -> MatchManifest {
        let assignment = |(plan, label): (&SeatConfig, &SeatLabel)| {
            let (name, owner) = match (plan, plan.token_digest()) {
                (_, Some(digest)) => ("", SeatOwner::Token(digest)),
                (SeatConfig::Bot(strategy), _) => (strategy.as_str(), SeatOwner::Bot(strategy.clone())),
                // Nobody waits for a bot's seat or can take it, and a defeated bot never thinks.
                (SeatConfig::Defeated, _) => ("defeated", SeatOwner::Bot(String::new())),
                _ => ("", SeatOwner::Nobody),
            };
            let name = if label.is_name_fixed { "" } else { name };
            SeatAssignment {
                name: name.to_owned(),
                owner,
                is_reserved: plan.is_reserved(),
                label: label.clone(),
                key: None,
            }
        };
        let mut seats: Vec<SeatAssignment> = self.seats.iter().zip(&self.labels).map(assignment).collect();
        let names = distinct_names(&Vec::from_iter(seats.iter().map(SeatAssignment::shown_name)), MAX_NAME_CHARS);
        for (seat, name) in seats.iter_mut().zip(names) {
            if seat.name.is_empty() {
                seat.label.name = name;
            } else {
                seat.name = name;
            }
        }
        for (seat, key) in seats.iter_mut().zip(&self.member_keys) {
            seat.key = *key;
        }
        MatchManifest {
            metadata: self.metadata.as_ref().map(ToString::to_string),
            is_from_room: !self.member_keys.is_empty(),
            ..MatchManifest::new(self.settings.clone(), self.password_digest(), seats)
        }
    }

    fn password_digest(&self) -> Option<SecretDigest> {
        match (self.password, self.original_password) {
            (Some(password), _) => Some(password.digest()),
            (None, OriginalPassword::Known(digest)) => Some(digest),
            (None, OriginalPassword::None | OriginalPassword::Lost) => None,
        }
    }

    /// Checks the labels' number and lengths. A long one is refused and not cut, since its organiser expects to find it in the result.
    fn check_labels(&self) -> Result<(), HostError> {
        if self.labels.len() != self.seats.len() {
            return Err(HostError::Seats(format!(
                "there are {} labels for {} seats",
                self.labels.len(),
                self.seats.len()
            )));
        }
        for (seat, SeatLabel { name, is_name_fixed, entrant, colour, .. }) in self.labels.iter().enumerate() {
            let refuse = |what, limit| {
                let rule = format!("must have 1 to {limit} characters, and no control characters");
                Err(HostError::Seats(format!("the {what} of seat {seat} {rule}")))
            };
            if *name != sanitize(name, MAX_NAME_CHARS) || (*is_name_fixed && name.is_empty()) {
                return refuse("name", MAX_NAME_CHARS);
            }
            let colour_of = |seat: usize| self.labels[seat].colour.unwrap_or(seat as u8);
            if colour.is_some_and(|colour| colour >= COLOURS)
                || (0..seat).any(|other| colour_of(other) == colour_of(seat))
            {
                return Err(HostError::Seats(format!(
                    "the colour of seat {seat} must be below {COLOURS}, and no other seat's"
                )));
            }
            let is_valid = |id: &String| (1..=MAX_ENTRANT_CHARS).contains(&id.chars().count()) && printable(id) == *id;
            if !entrant.iter().all(is_valid) {
                return refuse("entrant", MAX_ENTRANT_CHARS);
            }
        }
        Ok(())
    }
}
