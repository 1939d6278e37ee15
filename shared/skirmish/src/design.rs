//! Skirmish's [`Design`]: its rules, its maps and its bots.

use std::sync::Arc;

use phalanx_kit::{CoverageProbe, Design, Strategy};
use phalanx_lockstep::{Archived, GameError, MatchOptions, MatchSetup, OldMatch, PlayerId, SeatOption};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Rng;
use phalanx_nav::graph::Waypoints;
use phalanx_nav::{MoveClass, Navigator};

use crate::rules::{self, SharedRules};
use crate::start_layout::{self, StartLayout};
use crate::{Rules, Skirmish, SkirmishLogic, bots, canned_match, handicap, migration, soak_match};

impl Design for SkirmishLogic {
    const NAME: &str = "skirmish";
    const VERSION: u32 = 2;
    const ARCHIVE: &[Archived] = phalanx_archive::SKIRMISH;
    const RULES: &str = Rules::DEFAULT_TEXT;
    const STRATEGIES: &[&str] = &bots::STRATEGIES;
    const SEAT_OPTIONS: &[SeatOption] = &[handicap::HANDICAP];

    const PROBES: &[CoverageProbe] = soak_match::PROBES;

    type Rules = Rules;

    fn read_rules(file: &TomlFile) -> Result<Rules, TomlError> {
        rules::read(file)
    }

    fn seconds(rules: &Rules) -> u32 {
        rules.seconds
    }

    fn furnish(map: Map, rules: &Rules) -> Result<Map, GameError> {
        if !map.deposits().is_empty() || !rules.is_valid() {
            return Ok(map);
        }
        let deposits = start_layout::generate_deposits(&map, rules).map_err(GameError::invalid)?;
        map.with_deposits(deposits).map_err(GameError::invalid)
    }

    fn new(rules: Rules, map: Map) -> Result<Self, GameError> {
        if !rules.is_valid() {
            return Err(GameError::invalid("the rules hold a value that is outside its limits"));
        }
        let start_layout = StartLayout::new(&map, &rules).map_err(GameError::invalid)?;
        Ok(Self {
            rules: SharedRules(Arc::new(rules)),
            waypoints: Waypoints::of_lines(map.waypoints()),
            map,
            start_layout,
        })
    }

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn map(&self) -> &Map {
        &self.map
    }

    fn classes(&self) -> Vec<MoveClass> {
        self.rules.classes.clone()
    }

    fn prepare(&self, navigator: &Navigator) {
        for body in self.rules.kinds.iter().filter_map(|kind| kind.body) {
            body.prepare(navigator);
        }
    }

    fn legend(&self) -> phalanx_kit::Legend {
        crate::legend::of(&self.rules, &self.map)
    }

    fn strategy(name: &str, player: PlayerId, rng: Rng) -> Option<Box<dyn Strategy<Self>>> {
        bots::create(name, player, rng)
    }

    fn canned_match(game: &Skirmish) -> Result<MatchSetup, GameError> {
        canned_match::setup(game)
    }

    fn soak_match(game: &Skirmish, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        soak_match::setup(game, options)
    }

    fn read_positional_rules(bytes: &[u8]) -> Result<serde_json::Value, GameError> {
        migration::read_positional_rules(bytes)
    }

    fn upgrade_state(old: &mut OldMatch) -> Result<(), GameError> {
        migration::upgrade_state(old);
        Ok(())
    }

    fn upgrade_memory(version: u32, strategy: &str, memory: Vec<u8>) -> Result<Option<Vec<u8>>, GameError> {
        migration::upgrade_memory(version, strategy, memory).map(Some)
    }
}
