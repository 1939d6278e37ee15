//! A [`Design`] as a [`Game`], which is what a host, a client or a verifier runs.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use phalanx_lockstep::{
    Archived, Bot, BuildFingerprint, CoverageObserver, Game, GameError, Interpreter, MapPreview, MatchOptions,
    MatchSetup, Narrator, OldMatch, PlayerId, SeatOption, TeamId, codec, rules,
};
use phalanx_maps::{Map, MapError, TomlFile};
use phalanx_nav::Navigator;
use phalanx_sim::{ComputePool, Observer, Sim, encode_named, fingerprint};
use serde::Deserialize;
use serde_json::Value;

use crate::bots::{StrategyBot, upgrade_memory};
use crate::coverage::DesignCoverage;
use crate::json::JsonAdapter;
use crate::{Design, preview};

/// Adapter that implements [`Game`] for a [`Design`].
pub struct Kit<D> {
    pool: ComputePool,
    design: PhantomData<fn() -> D>,
}

impl<D> Kit<D> {
    /// Spreads each match's heavy work over this many threads. No result depends on it. With 0, large matches use the
    /// idle cores.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { pool: ComputePool::new(threads), ..self }
    }
}

impl<D> Default for Kit<D> {
    fn default() -> Self {
        Self { pool: ComputePool::default(), design: PhantomData }
    }
}

impl<D> Clone for Kit<D> {
    fn clone(&self) -> Self {
        Self { pool: self.pool.clone(), design: PhantomData }
    }
}

impl<D: Design> fmt::Debug for Kit<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kit").field(&D::NAME).finish()
    }
}

impl<D: Design> Kit<D> {
    /// Like [`Game::setup`], with a map and rules that are already loaded. Those that `options` name are not read.
    pub fn setup_with(&self, map: &Map, rules: &D::Rules, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        let map = D::furnish(with_starts_for(map, options.players.into()).map_err(GameError::invalid)?, rules)?;
        let map = map.keeping_only(D::OBJECT_CLASSES, D::MAP_PROPERTIES);
        let setup = MatchSetup {
            game: D::NAME.to_owned(),
            version: D::VERSION,
            seed: options.seed,
            tick_rate: options.tick_rate,
            max_ticks: options.max_ticks.unwrap_or(D::seconds(rules).saturating_mul(options.tick_rate.into())),
            teams: (0..options.players).map(TeamId).collect(),
            map_name: map.name().to_owned(),
            map: map.to_bytes(),
            rules: rules::encode(rules)?,
        };
        if codec::encode(&rules::decode::<D::Rules>(&setup.rules)?) != codec::encode(rules) {
            return Err(GameError::invalid(
                "the rules lose a value as JSON: their `Deserialize` must read all that they hold",
            ));
        }
        Self::decode_logic(&setup)?;
        Ok(setup)
    }

    /// Decodes and validates an untrusted setup.
    fn decode_logic(setup: &MatchSetup) -> Result<D, GameError> {
        setup.check(D::NAME, D::VERSION)?;
        setup.seat_choices().iter().try_for_each(|seat| SeatOption::check(D::SEAT_OPTIONS, seat))?;
        let map = Map::from_bytes(&setup.map).and_then(|map| with_starts_for(&map, setup.players()));
        D::new(rules::decode(&setup.rules)?, map.map_err(GameError::invalid)?)
    }

    /// Reads a rules file, or the game's own rules.
    fn read_rules(path: Option<&Path>) -> Result<D::Rules, GameError> {
        let file = path.map_or_else(|| Ok(TomlFile::new("the rules", D::RULES)), TomlFile::read);
        file.and_then(|file| D::read_rules(&file)).map_err(GameError::invalid)
    }

    /// Builds a match's logic and its prepared navigator from a setup.
    fn decode_setup(setup: &MatchSetup) -> Result<(D, Navigator), GameError> {
        let logic = Self::decode_logic(setup)?;
        let navigator = logic.map().navigator(&logic.classes()).map_err(GameError::invalid)?;
        logic.prepare(&navigator);
        Ok((logic, navigator))
    }
}

/// Returns the map with exactly one start for each player.
fn with_starts_for(map: &Map, players: usize) -> Result<Map, MapError> {
    map.clone().with_starts(map.starts_for(players)?)
}

impl<D: Design> Game for Kit<D> {
    type Sim = Sim<D>;

    fn name(&self) -> &str {
        D::NAME
    }

    fn version(&self) -> u32 {
        D::VERSION
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        fingerprint(self, || D::canned_match(self))
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        let rules = Self::read_rules(options.rules.as_deref())?;
        let players = usize::from(options.players);
        let map = options.map.as_ref().map_or_else(|| Map::default_for(players), |name| Map::load(name, None));
        self.setup_with(&map.map_err(GameError::invalid)?, &rules, options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<Sim<D>, GameError> {
        let (logic, navigator) = Self::decode_setup(setup)?;
        Sim::new(logic, setup, navigator, self.pool.clone())
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<Sim<D>, GameError> {
        let (logic, navigator) = Self::decode_setup(setup)?;
        Sim::restore(logic, setup, navigator, self.pool.clone(), snapshot)
    }

    fn archive(&self) -> Vec<Archived> {
        // No module holds its predecessors. A browser loads one only when a replay needs it.
        if cfg!(target_arch = "wasm32") { Vec::new() } else { D::ARCHIVE.to_vec() }
    }

    fn upgrade_setup(&self, old: &MatchSetup) -> Result<MatchSetup, GameError> {
        let mut old_rules = if rules::is_positional(&old.rules) {
            D::read_positional_rules(&old.rules)?
        } else {
            rules::decode(&old.rules)?
        };
        D::upgrade_rules(old.version, &mut old_rules)?;
        let defaults = serde_json::to_value(Self::read_rules(None)?).map_err(GameError::invalid)?;
        let rules = rules::upgrade::<D::Rules>(old_rules, &defaults)?;
        let mut setup = MatchSetup { version: D::VERSION, rules, ..old.clone() };
        setup.set_seat_choices(D::SEAT_OPTIONS, old.seat_choices())?;
        Self::decode_logic(&setup)?;
        Ok(setup)
    }

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, Sim<D>), GameError> {
        let setup = self.upgrade_setup(&old.setup)?;
        let (logic, navigator) = Self::decode_setup(&setup)?;
        let sim = Sim::upgrade(logic, &setup, navigator, self.pool.clone(), old, D::upgrade_state)?;
        Ok((setup, sim))
    }

    fn upgrade_command(&self, version: u32, mut command: Value) -> Result<Vec<u8>, GameError> {
        D::upgrade_command(version, &mut command)?;
        let is_whole = |new: &D::Command| {
            serde_json::to_value(new).is_ok_and(|new| rules::first_lost_key(&command, &new).is_none())
        };
        match D::Command::deserialize(&command).ok().filter(is_whole) {
            Some(command) => Ok(codec::encode(&command)),
            // This fills in a new field that has no serde default, and names one that is gone.
            None => encode_named::<D::Command>(&command).map_err(GameError::invalid),
        }
    }

    fn upgrade_memory(&self, version: u32, strategy: &str, memory: Vec<u8>) -> Result<Option<Vec<u8>>, GameError> {
        upgrade_memory::<D>(version, strategy, &memory)
    }

    fn object_classes(&self) -> &[&str] {
        D::OBJECT_CLASSES
    }

    fn seat_options(&self) -> &[SeatOption] {
        D::SEAT_OPTIONS
    }

    fn map_preview(&self, setup: &MatchSetup) -> Option<MapPreview> {
        Map::from_bytes(&setup.map).ok().as_ref().map(preview::of)
    }

    fn strategies(&self) -> &[&str] {
        D::STRATEGIES
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<Sim<D>>>> {
        StrategyBot::new(strategy, player, seed).map(|bot| Box::new(bot) as _)
    }

    fn soak_setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        D::soak_match(self, options)
    }

    fn coverage(&self) -> Option<Box<dyn CoverageObserver<Sim<D>>>> {
        Some(Box::new(DesignCoverage::new::<D>()))
    }

    fn interpreter(&self, player: PlayerId) -> Option<Box<dyn Interpreter<Sim<D>>>> {
        Some(Box::new(JsonAdapter::new(Observer::Player(player))))
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<Sim<D>>>> {
        Some(Box::new(JsonAdapter::new(Observer::All)))
    }
}
