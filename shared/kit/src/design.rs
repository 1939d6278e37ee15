//! The traits that a game implements: [`Design`] for the game itself, and [`Strategy`] for its bots.

use bincode::{Decode, Encode};
use phalanx_lockstep::{GameError, PlayerId};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Rng;
use phalanx_nav::{MoveClass, Navigator};
use phalanx_sim::{News, View, Viewed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Legend;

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
    /// The classes of the [map objects](Map::objects) that the game reads. Only those travel with a match.
    const OBJECT_CLASSES: &[&str] = &[];
    /// The names of the [map properties](Map::properties) that the game reads. Only those travel with a match.
    const MAP_PROPERTIES: &[&str] = &[];

    /// The game's tunable numbers. They are sent with each match and stored in its replay.
    type Rules: Encode + Decode<()> + Serialize;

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
}

/// A bot's decision logic. It is shown what a person in its seat would see, and nothing else.
pub trait Strategy<D: Design>: Send {
    /// Gives orders, at the first tick and then once or twice a second. `game` has the rules and the map.
    fn decide(&mut self, game: &D, view: &View<'_, D>, news: &News<D::Event>) -> Vec<D::Command>;

    /// Saves the strategy's state, for a saved match. With `None`, it starts afresh at every save.
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    /// Loads the state that [`memory`](Self::memory) saved into a new strategy.
    fn recall(&mut self, _memory: &[u8]) -> Result<(), GameError> {
        Ok(())
    }
}
