//! Skirmish as a [`Game`], which is what a host, a client or a verifier runs.

use phalanx_lockstep::{Bot, Game, GameError, MatchOptions, MatchSetup, PlayerId, TeamId, codec};
use phalanx_maps::Map;
use phalanx_nav::Navigator;
use phalanx_sim::{Sim, Workers};

use crate::{Rules, SkirmishLogic, bots};

const NAME: &str = "skirmish";
/// Raise this with every change that gives the same match other hashes.
const VERSION: u32 = 1;

/// A running skirmish.
pub type SkirmishSim = Sim<SkirmishLogic>;

/// The built-in game.
#[derive(Clone, Debug, Default)]
pub struct Skirmish {
    workers: Workers,
}

impl Skirmish {
    /// Spreads each match's heavy work over this many threads. No result depends on it.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { workers: Workers::new(threads) }
    }
}

impl Game for Skirmish {
    type Sim = SkirmishSim;

    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> u32 {
        VERSION
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        let players = usize::from(options.players);
        let rules = options.rules.as_deref().map_or_else(|| Ok(Rules::default()), Rules::load);
        let rules = rules.map_err(GameError::invalid)?;
        let map = options.map.as_ref().map_or_else(|| Map::default_for(players), |name| Map::load(name, None));
        // The starts are chosen here, once, and stored with the map.
        let map = map.and_then(|map| {
            Map::new(map.name(), map.grid().clone(), map.starts_for(players)?)?.with_deposits(map.deposits().to_vec())
        });
        let map = map.map_err(GameError::invalid)?;
        let setup = MatchSetup {
            game: NAME.to_owned(),
            version: VERSION,
            seed: options.seed,
            tick_rate: options.tick_rate,
            max_ticks: options.max_ticks.unwrap_or(rules.seconds().saturating_mul(options.tick_rate.into())),
            teams: (0..options.players).map(TeamId).collect(),
            map_name: map.name().to_owned(),
            map: map.to_bytes(),
            rules: codec::encode(&rules),
        };
        setup.check(NAME, VERSION).map(|()| setup)
    }

    fn create(&self, setup: &MatchSetup) -> Result<SkirmishSim, GameError> {
        let (map, rules, navigator) = unpack(setup)?;
        let starts = map.starts_for(setup.players()).map_err(GameError::invalid)?;
        Sim::new(SkirmishLogic { rules, starts }, setup, navigator, self.workers.clone())
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<SkirmishSim, GameError> {
        let (_, rules, navigator) = unpack(setup)?;
        Sim::restore(SkirmishLogic { rules, starts: Vec::new() }, setup, navigator, self.workers.clone(), snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &bots::STRATEGIES
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<SkirmishSim>>> {
        bots::named(strategy, player, seed)
    }
}

/// Decodes and checks a setup, which may come from anywhere.
fn unpack(setup: &MatchSetup) -> Result<(Map, Rules, Navigator), GameError> {
    setup.check(NAME, VERSION)?;
    let map = Map::from_bytes(&setup.map).map_err(GameError::invalid)?;
    let rules = Rules::from_bytes(&setup.rules).map_err(GameError::invalid)?;
    let navigator = Navigator::new(map.grid(), rules.classes()).map_err(GameError::invalid)?;
    // Prepared now, so that the first order does not hold up its tick.
    for unit in rules.units().iter().filter(|unit| unit.at_start > 0) {
        navigator.prepare(unit.body.class(), unit.body.size());
    }
    Ok((map, rules, navigator))
}
