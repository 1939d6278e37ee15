//! The traits that a game implements: [`Game`], and optionally [`Bot`], [`Interpreter`] and [`Narrator`].

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{
    Archived, BuildFingerprint, GameError, MapPreview, MatchOptions, MatchSetup, OldMatch, PlayerId, SeatOption,
    Simulation,
};

const NO_UPGRADE: &str = "the game converts no matches of earlier versions";
use phalanx_scene::{Scene, Viewpoint};

/// A game's entry point: the factory for its match setups, simulations and bots.
///
/// The host, the client, the verifier and the command line use a game through this trait.
pub trait Game: Send + Sync + 'static {
    /// The game's simulation type, which holds the state of one match.
    type Sim: Simulation + 'static;

    /// The game's short name, such as `skirmish`.
    fn name(&self) -> &str;

    /// The simulation's version. It must change whenever the same match would give different hashes.
    fn version(&self) -> u32;

    /// A hash of this build's behaviour, by which a change without a new version is caught. Peers compare it when they
    /// join, and files record it. It is asked for often, so keep it once it is computed.
    fn fingerprint(&self) -> Option<BuildFingerprint> {
        None
    }

    /// Builds a match's setup: reads and validates the map and the rules that `options` name.
    ///
    /// This is the only method that may touch files.
    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError>;

    /// Creates the simulation at tick 0. The setup may come from an untrusted peer or file.
    fn create(&self, setup: &MatchSetup) -> Result<Self::Sim, GameError>;

    /// Restores a simulation from a [snapshot](Simulation::snapshot). It must continue exactly as the original does.
    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<Self::Sim, GameError>;

    /// The modules of the game's earlier versions. They play those versions' replays, and their matches up to an upgrade.
    fn archive(&self) -> Vec<Archived> {
        Vec::new()
    }

    /// Converts the setup of an earlier version's match, as for a lobby that has no state yet.
    fn upgrade_setup(&self, _old: &MatchSetup) -> Result<MatchSetup, GameError> {
        Err(GameError::invalid(NO_UPGRADE))
    }

    /// Converts a match of an earlier version. It returns the [new setup](Self::upgrade_setup), and the simulation at
    /// the same tick.
    ///
    /// The result must depend on `old` alone, since every verifier of the replay repeats the call.
    fn upgrade(&self, _old: OldMatch) -> Result<(MatchSetup, Self::Sim), GameError> {
        Err(GameError::invalid(NO_UPGRADE))
    }

    /// Encodes a command that waited for its turn in a save of an earlier version. `command` is what that version's
    /// [narrator](Narrator::command) made of it.
    fn upgrade_command(&self, _version: u32, _command: Value) -> Result<Vec<u8>, GameError> {
        Err(GameError::invalid(NO_UPGRADE))
    }

    /// Converts a [bot's memory](Bot::memory) from a save of an earlier version. With `None`, the bot starts afresh.
    fn upgrade_memory(&self, _version: u32, _strategy: &str, memory: Vec<u8>) -> Result<Option<Vec<u8>>, GameError> {
        Ok(Some(memory))
    }

    /// The source of the game's other versions, for playing a replay across an upgrade. Only type-erased games have one.
    #[doc(hidden)]
    fn resolver(&self) -> Option<Arc<dyn VersionResolver<Self::Sim>>> {
        None
    }

    /// The classes of map objects that the game reads, beside starts, resources, links and waypoints.
    fn object_classes(&self) -> &[&str] {
        &[]
    }

    /// The options that are chosen for each seat, such as a faction. The [setup](MatchSetup::seat_choices) has the choices.
    fn seat_options(&self) -> &[SeatOption] {
        &[]
    }

    /// Makes a small picture of a setup's map, for a lobby.
    fn map_preview(&self, _setup: &MatchSetup) -> Option<MapPreview> {
        None
    }

    /// The names of the built-in bots. The first is the default.
    fn strategies(&self) -> &[&str] {
        &[]
    }

    /// Creates a built-in bot for one seat. Returns `None` for a name not among the [strategies](Self::strategies).
    fn bot(&self, _strategy: &str, _player: PlayerId, _seed: u64) -> Option<Box<dyn Bot<Self::Sim>>> {
        None
    }

    /// Makes the setup of a soak test's match, if no map or rules were named. It should vary with the seed, and reach most of
    /// the game within a minute.
    fn soak_setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.setup(options)
    }

    /// Creates the observer that tells a soak test what one match has covered.
    fn coverage(&self) -> Option<Box<dyn crate::CoverageObserver<Self::Sim>>> {
        None
    }

    /// Creates the JSON adapter through which an external bot, in any language, plays one seat.
    ///
    /// Returns `None` if the game does not support external bots.
    fn interpreter(&self, _player: PlayerId) -> Option<Box<dyn Interpreter<Self::Sim>>> {
        None
    }

    /// Creates the spectator view that the replay tools and the viewer use.
    ///
    /// Returns `None` if the game has none. Tools then get only the bytes of commands, and state dumps.
    fn narrator(&self) -> Option<Box<dyn Narrator<Self::Sim>>> {
        None
    }
}

/// Lookup of the simulation version that a part of a replay was played with.
pub trait VersionResolver<S>: Send + Sync {
    /// The game in the setup's version. `build` is the fingerprint that the replay records for it.
    fn resolve(&self, setup: &MatchSetup, build: Option<BuildFingerprint>)
    -> Result<Arc<dyn Game<Sim = S>>, GameError>;
}

/// Spectator view of a match: presents its state, events and commands as JSON, and as scenes to draw.
///
/// `docs/replays.md` says which fields the tools use.
pub trait Narrator<S>: Send {
    /// The map as it was at the start.
    fn map(&self, sim: &S) -> Value;

    /// The current state, as a spectator sees it.
    fn view(&self, sim: &S) -> Map<String, Value>;

    /// The events since the last call, oldest first. Each is an object with a `tick`.
    fn events(&mut self, sim: &S) -> Vec<Value>;

    /// Decodes a command into JSON. Returns `None` if the bytes are not a command of this game.
    fn command(&self, bytes: &[u8]) -> Option<Value>;

    /// Builds the scene to draw from a viewpoint.
    ///
    /// A narrator may keep state from earlier calls, so a viewer creates a new one after a seek.
    fn scene(&mut self, sim: &S, viewpoint: &Viewpoint) -> Scene;

    /// The UI description: how units look and which orders they take, as `docs/viewer.md` defines it.
    ///
    /// The default, `null`, gives plain shapes.
    fn legend(&self, _sim: &S) -> Value {
        Value::Null
    }
}

/// JSON adapter for an external bot: turns one player's view into observations, and its orders into commands.
pub trait Interpreter<S>: Send {
    /// The initial observation: what a player knows from the start, such as the map and the rules.
    fn briefing(&self, sim: &S) -> Map<String, Value>;

    /// The next observation: what the player sees now, and the events that it has seen since the last call.
    ///
    /// Refused commands are not included. The caller reports those.
    fn observe(&mut self, sim: &S) -> Map<String, Value>;

    /// Encodes a JSON order as a command, or says why it is malformed. The simulation decides whether it is legal.
    fn command(&self, order: &Value) -> Result<Vec<u8>, String>;
}

/// A built-in AI player. Its commands must depend only on its seed and the states that it was shown.
pub trait Bot<S>: Send {
    /// Reads the state and returns the encoded commands to send. Ticks may be skipped between calls.
    fn think(&mut self, sim: &S) -> Vec<Vec<u8>>;

    /// Serializes the bot's own state for a saved match. A bot that returns `None` starts afresh at every save.
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    /// Loads the state that [`memory`](Self::memory) saved into a new bot, which then continues as the original did.
    ///
    /// The bytes come from a file, so they may be malformed.
    fn recall(&mut self, _memory: &[u8]) -> Result<(), GameError> {
        Ok(())
    }
}
