//! The traits that a game implements: [`Design`] for the game itself, and [`Strategy`] for its bots.

use bincode::{Decode, Encode};
use phalanx_lockstep::limits::{MAX_PLAYERS, MAX_RULES_BYTES};
use phalanx_lockstep::{Archived, Game, GameError, MatchOptions, MatchSetup, OldMatch, PlayerId, SeatOption, codec};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Rng;
use phalanx_nav::{MoveClass, Navigator};
use phalanx_sim::{News, View, Viewed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use serde_json::Value;

use crate::{CoverageProbe, Kit, Legend};

/// The length of the default [canned match](Design::canned_match): a minute of play.
const CANNED_MATCH_TICKS: u32 = 1200;

/// Game definition: a game's name, rules and bots. One value of it is the [`Logic`](phalanx_sim::Logic) of one match.
pub trait Design: Viewed<Command: Encode + Serialize + DeserializeOwned> + Sized {
    /// A short name, such as `skirmish`.
    const NAME: &str;
    /// The simulation version. Raise it with every change that gives the same match other hashes.
    const VERSION: u32;
    /// The TOML text of the rules that apply unless `--rules` names a file.
    const RULES: &str;
    /// The names of the built-in bots. The first is the default.
    const STRATEGIES: &[&str] = &[];
    /// The options that are chosen for each seat, such as a faction. The game reads the choices from [`SeatOptionChoices`](phalanx_sim::SeatOptionChoices).
    const SEAT_OPTIONS: &[SeatOption] = &[];
    /// The classes of the [map objects](Map::objects) that the game reads. Only those travel with a match.
    const OBJECT_CLASSES: &[&str] = &[];
    /// The names of the [map properties](Map::properties) that the game reads. Only those travel with a match.
    const MAP_PROPERTIES: &[&str] = &[];

    /// The conditions that a soak test should reach.
    const PROBES: &[CoverageProbe] = &[];

    /// The modules of the game's earlier versions. `phalanx::run_with_archive` adds to them.
    const ARCHIVE: &[Archived] = &[];

    /// The game's tunable numbers. They are sent with each match and stored in its replay, as JSON.
    type Rules: Encode + Decode<()> + Serialize + DeserializeOwned;

    /// Reads a rules file. [`TomlFile`] makes errors that name the line.
    fn read_rules(file: &TomlFile) -> Result<Self::Rules, TomlError>;

    /// The default time limit of a match, in seconds. The host may override it.
    fn seconds(rules: &Self::Rules) -> u32;

    /// Prepares the map for a match, or says why it is unsuitable. Called once, on the host. The map has exactly one
    /// start for each player, and still has all its objects and properties.
    fn furnish(map: Map, _rules: &Self::Rules) -> Result<Map, GameError> {
        Ok(map)
    }

    /// Creates the logic of a match. The rules may come from an untrusted replay: refuse what a system would panic on.
    fn new(rules: Self::Rules, map: Map) -> Result<Self, GameError>;

    /// The match's rules.
    fn rules(&self) -> &Self::Rules;

    /// The match's map, as it was at the start.
    fn map(&self) -> &Map;

    /// The movement classes, which a [`Body`](phalanx_sim::Body) refers to by index.
    fn classes(&self) -> Vec<MoveClass> {
        vec![MoveClass::ground()]
    }

    /// [Prepares](Navigator::prepare) the map for the game's units, so that no first order holds up its tick.
    fn prepare(&self, _navigator: &Navigator) {}

    /// The description of the game's icons and order buttons for the browser.
    fn legend(&self) -> Legend {
        Legend::default()
    }

    /// Creates one of the [strategies](Self::STRATEGIES), for one seat.
    fn strategy(_name: &str, _player: PlayerId, _rng: Rng) -> Option<Box<dyn Strategy<Self>>> {
        None
    }

    /// The match from which the build's [fingerprint](Game::fingerprint) is computed, with bots in all seats. It is played
    /// once in every process, so it should be short and still reach most of the game's systems.
    fn canned_match(game: &Kit<Self>) -> Result<MatchSetup, GameError> {
        let options = MatchOptions::default().with_max_ticks(CANNED_MATCH_TICKS);
        let with_more_players = |players| game.setup(&options.clone().with_players(players)).ok();
        game.setup(&options).or_else(|error| (3..=MAX_PLAYERS as u8).find_map(with_more_players).ok_or(error))
    }

    /// The match that a soak test plays, if no map or rules were named. It should vary with the seed, and reach most of the
    /// game within a minute.
    fn soak_match(game: &Kit<Self>, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        game.setup(options)
    }

    /// Edits an earlier version's state where matching by name is not enough, as after a field was renamed or removed.
    fn upgrade_state(_old: &mut OldMatch) -> Result<(), GameError> {
        Ok(())
    }

    /// Edits the rules of an earlier `version`. A new key needs nothing here: it takes its serde default, or else its value
    /// in [`RULES`](Self::RULES). There, an item of a list is found by its `name`.
    fn upgrade_rules(_version: u32, _rules: &mut Value) -> Result<(), GameError> {
        Ok(())
    }

    /// Edits a command that waited for its turn in a save of an earlier `version`.
    fn upgrade_command(_version: u32, _command: &mut Value) -> Result<(), GameError> {
        Ok(())
    }

    /// Converts a strategy's [memory](Strategy::memory) from an earlier `version`. With `None`, it starts afresh.
    fn upgrade_memory(_version: u32, _strategy: &str, memory: Vec<u8>) -> Result<Option<Vec<u8>>, GameError> {
        Ok(Some(memory))
    }

    /// Reads rules that release 1 of the engine wrote, by position and without names. Once [`Rules`](Self::Rules) has
    /// other fields than it had then, decode them into a copy of the struct as it was.
    fn read_positional_rules(bytes: &[u8]) -> Result<Value, GameError> {
        let rules = codec::decode::<Self::Rules, MAX_RULES_BYTES>(bytes).map_err(|error| {
            GameError::invalid(format!("its rules have no names, and need `Design::read_positional_rules`: {error}"))
        })?;
        serde_json::to_value(rules).map_err(GameError::invalid)
    }
}

/// A bot's decision logic. It is shown what a person in its seat would see, and nothing else.
pub trait Strategy<D: Design>: Send {
    /// Gives orders, at the first tick and then once or twice a second. `game` has the rules and the map.
    fn decide(&mut self, game: &D, view: &View<'_, D>, news: &News<D::Event>) -> Vec<D::Command>;

    /// Saves the strategy's state, for a saved match. With `None`, it starts afresh at every save.
    ///
    /// In a form with names, such as JSON, it outlasts most patches without [`Design::upgrade_memory`].
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    /// Loads the state that [`memory`](Self::memory) saved into a new strategy.
    fn recall(&mut self, _memory: &[u8]) -> Result<(), GameError> {
        Ok(())
    }
}
