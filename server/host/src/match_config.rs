//! What a match is opened with.

use phalanx_lockstep::{Absence, Game, MatchSettings, MatchSetup, PlayerId};
use phalanx_protocol::{Charter, Holder, MatchId, Occupant, Password, SeatToken};

use crate::referee::strategy_named;
use crate::takeover::Past;
use crate::{HostError, Takeover};

/// The settings of one match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchConfig {
    /// What is played.
    pub setup: MatchSetup,
    /// Its name in the join URL, and that of its replay. By default, a random one.
    pub id: Option<MatchId>,
    /// The house rules.
    pub settings: MatchSettings,
    /// What it takes to get an open seat, or to watch. By default, nothing.
    pub password: Option<Password>,
    /// Who each of the setup's seats is for. By default, all are open.
    pub seats: Vec<SeatPlan>,
    takeover: Option<Takeover>,
}

/// Who a seat is for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeatPlan {
    /// The first comer.
    Open,
    /// Whoever shows this token.
    Reserved(SeatToken),
    /// A bot on the host, with this strategy. An empty one is the game's first.
    Bot(String),
    /// Nobody: it was defeated before the match [took over](MatchConfig::taking_over).
    Defeated,
}

impl MatchConfig {
    /// The defaults.
    pub fn new(setup: MatchSetup) -> Self {
        let seats = vec![SeatPlan::Open; setup.players()];
        Self { setup, id: None, settings: MatchSettings::default(), password: None, seats, takeover: None }
    }

    /// The defaults, for a match that starts from a moment of a replay. Its setup has to stay as it is.
    pub fn taking_over(takeover: Takeover) -> Self {
        let mut config = Self::new(takeover.setup().clone());
        takeover.defeated().iter().for_each(|player| config.seats[player.index()] = SeatPlan::Defeated);
        Self { takeover: Some(takeover), ..config }
    }

    /// Checks that the game can run a match with these settings and seats.
    pub fn check(&self, game: &impl Game) -> Result<(), HostError> {
        self.settings.check()?;
        if self.seats.len() != self.setup.players() {
            let (plans, players) = (self.seats.len(), self.setup.players());
            return Err(HostError::Seats(format!("there are {plans} seats for {players} players")));
        }
        if self.takeover.as_ref().is_some_and(|takeover| *takeover.setup() != self.setup) {
            return Err(HostError::ChangedSetup);
        }
        let defeated = self.takeover.as_ref().map_or(&[][..], Takeover::defeated);
        let stands_in = self.settings.absence == Absence::Bot || self.settings.lobby_wait_s.is_some();
        let mut strategies = Vec::from_iter(stands_in.then_some(&self.settings.stand_in));
        for (seat, plan) in self.seats.iter().enumerate() {
            let is_defeated = defeated.contains(&PlayerId(seat as u8));
            match plan {
                _ if is_defeated != (*plan == SeatPlan::Defeated) => {
                    let state = if is_defeated { "is defeated, and can't be taken" } else { "is not defeated" };
                    return Err(HostError::Seats(format!("seat {seat} {state}")));
                }
                SeatPlan::Bot(strategy) => strategies.push(strategy),
                SeatPlan::Reserved(_) if self.seats[..seat].contains(plan) => {
                    return Err(HostError::Seats(format!("seat {seat} has the token of an earlier seat")));
                }
                _ => {}
            }
        }
        let unknown = strategies.into_iter().find(|name| strategy_named(game, name).is_none());
        let known = || game.strategies().join(", ");
        unknown.map_or(Ok(()), |name| {
            Err(HostError::Seats(format!("there is no strategy {name:?}; there are {}", known())))
        })
    }

    pub(crate) fn past(&self) -> Option<&Past> {
        self.takeover.as_ref().map(|takeover| &takeover.past)
    }

    pub(crate) fn charter(&self) -> Charter {
        let occupant = |plan: &SeatPlan| match plan {
            SeatPlan::Open => Occupant::default(),
            SeatPlan::Reserved(token) => Occupant { name: String::new(), holder: Holder::Token(token.digest()) },
            SeatPlan::Bot(strategy) => Occupant { name: strategy.clone(), holder: Holder::Bot(strategy.clone()) },
            // Nobody waits for a bot's seat or can take it, and a defeated bot never thinks.
            SeatPlan::Defeated => Occupant { name: "defeated".to_owned(), holder: Holder::Bot(String::new()) },
        };
        let (settings, password) = (self.settings.clone(), self.password.map(|password| password.digest()));
        Charter { settings, password, seats: self.seats.iter().map(occupant).collect() }
    }
}
