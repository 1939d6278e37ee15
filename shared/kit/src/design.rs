//! What a game says about its matches.

use bincode::{Decode, Encode};
use phalanx_lockstep::{GameError, PlayerId};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Rng;
use phalanx_nav::{MoveClass, Navigator};
use phalanx_sim::{News, View, Viewed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Legend;

/// A game's name, rules and bots. One value of it is the [`Logic`](phalanx_sim::Logic) of one match.
pub trait Design: Viewed<Command: Encode + Serialize + DeserializeOwned> + Sized {
    /// A short name, such as `skirmish`.
    const NAME: &str;
    /// Raise this with every change that gives the same match other hashes.
    const VERSION: u32;
    /// The TOML text of the rules that apply unless `--rules` names a file.
    const RULES: &str;
    /// The names of the built-in bots. The first is the default.
    const STRATEGIES: &[&str] = &[];
    /// The classes of the [map objects](Map::objects) that the game reads. Only those travel with a match.
    const OBJECT_CLASSES: &[&str] = &[];
    /// The names of the [map properties](Map::properties) that the game reads. Only those travel with a match.
    const MAP_PROPERTIES: &[&str] = &[];

    /// Every number of the game. They travel with each match and its replay.
    type Rules: Encode + Decode<()> + Serialize;

    /// Reads a rules file. [`TomlFile`] makes errors that name the line.
    fn read_rules(file: &TomlFile) -> Result<Self::Rules, TomlError>;

    /// How long a match lasts at most, unless its host says otherwise.
    fn seconds(rules: &Self::Rules) -> u32;

    /// Completes the map, once, on the host, or says why it won't do. It has exactly one start for each player,
    /// and still has all its objects and properties.
    fn furnish(map: Map, _rules: &Self::Rules) -> Result<Map, GameError> {
        Ok(map)
    }

    /// The logic of a match. The rules may come from a stranger's replay: refuse what a system would panic on.
    fn new(rules: Self::Rules, map: Map) -> Result<Self, GameError>;

    /// The match's rules.
    fn rules(&self) -> &Self::Rules;

    /// The match's map, as it was at the start.
    fn map(&self) -> &Map;

    /// The ways of moving, which a [`Body`](phalanx_sim::Body) names by their place in this list.
    fn classes(&self) -> Vec<MoveClass> {
        vec![MoveClass::ground()]
    }

    /// [Prepares](Navigator::prepare) the map for the game's units, so that no first order holds up its tick.
    fn prepare(&self, _navigator: &Navigator) {}

    /// How the game looks and is played in the browser.
    fn legend(&self) -> Legend {
        Legend::default()
    }

    /// One of the [strategies](Self::STRATEGIES), for one seat.
    fn strategy(_name: &str, _player: PlayerId, _rng: Rng) -> Option<Box<dyn Strategy<Self>>> {
        None
    }
}

/// A way to play. It is shown what a person in its seat would see, and nothing else.
pub trait Strategy<D: Design>: Send {
    /// Gives orders, at the first tick and then once or twice a second. `game` has the rules and the map.
    fn decide(&mut self, game: &D, view: &View<'_, D>, news: &News<D::Event>) -> Vec<D::Command>;

    /// What it has learnt and planned, for a saved match. Without that, it starts afresh at every save.
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    /// Makes a new strategy go on as the one did whose [memory](Self::memory) this is.
    fn recall(&mut self, _memory: &[u8]) -> Result<(), GameError> {
        Ok(())
    }
}
