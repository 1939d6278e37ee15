//! A game: what makes matches, simulations and bots.

use serde_json::{Map, Value};

use crate::{GameError, MatchOptions, MatchSetup, PlayerId, Simulation};
use phalanx_scene::{Scene, Viewpoint};

/// A game, as the host, the client, the verifier and the command line know it.
pub trait Game: Send + Sync + 'static {
    /// A running match of this game.
    type Sim: Simulation + 'static;

    /// A short name, such as `skirmish`.
    fn name(&self) -> &str;

    /// The simulation's version. It changes whenever the same match would give other hashes.
    fn version(&self) -> u32;

    /// Reads and checks the map and the rules that `options` name. The only method that may touch files.
    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError>;

    /// The match at tick 0. The setup may come from an untrusted peer or file.
    fn create(&self, setup: &MatchSetup) -> Result<Self::Sim, GameError>;

    /// The match as it was at a [snapshot](Simulation::snapshot). It goes on exactly as the original does.
    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<Self::Sim, GameError>;

    /// The classes of map objects that the game reads, beside starts, resources, links and waypoints.
    fn object_classes(&self) -> &[&str] {
        &[]
    }

    /// The names of the built-in bots. The first is the default.
    fn strategies(&self) -> &[&str] {
        &[]
    }

    /// A built-in bot for one seat, or `None` for a name not among the [strategies](Self::strategies).
    fn bot(&self, _strategy: &str, _player: PlayerId, _seed: u64) -> Option<Box<dyn Bot<Self::Sim>>> {
        None
    }

    /// What lets a program in any language play one seat, or `None` if the game offers that to nobody.
    fn interpreter(&self, _player: PlayerId) -> Option<Box<dyn Interpreter<Self::Sim>>> {
        None
    }

    /// What lets tools and screens look into a match, or `None` if they get only commands' bytes and dumps of the state.
    fn narrator(&self) -> Option<Box<dyn Narrator<Self::Sim>>> {
        None
    }
}

/// Puts a whole match into JSON, as a spectator sees it. `docs/replays.md` says which fields the tools use.
pub trait Narrator<S>: Send {
    /// The map as it was at the start.
    fn map(&self, sim: &S) -> Value;

    /// Everything that there is to see now.
    fn view(&self, sim: &S) -> Map<String, Value>;

    /// What has happened since the last call, oldest first. Each event is an object with a `tick`.
    fn events(&mut self, sim: &S) -> Vec<Value>;

    /// What a command says, or `None` if it is not one of the game's.
    fn command(&self, bytes: &[u8]) -> Option<Value>;

    /// What to draw. It may remember what earlier calls saw, so a screen takes a new narrator after a jump.
    fn scene(&mut self, sim: &S, viewpoint: &Viewpoint) -> Scene;

    /// How the game's units look and are ordered about, as `docs/viewer.md` defines it. `null` for plain shapes.
    fn legend(&self, _sim: &S) -> Value {
        Value::Null
    }
}

/// Puts one player's side of a match into JSON, and that player's JSON into commands.
pub trait Interpreter<S>: Send {
    /// What a player knows from the start, such as the map and the rules.
    fn briefing(&self, sim: &S) -> Map<String, Value>;

    /// What the player sees now, and has seen happen since the last call. Refusals are the caller's to pass on.
    fn observe(&mut self, sim: &S) -> Map<String, Value>;

    /// Encodes one order, or says what is wrong with its form. Whether it is legal is the simulation's to say.
    fn command(&self, order: &Value) -> Result<Vec<u8>, String>;
}

/// A player that is a program. Its orders are a function of its seed and the states it was shown.
pub trait Bot<S>: Send {
    /// Looks at the match and returns the commands to send. Ticks may be skipped between calls.
    fn think(&mut self, sim: &S) -> Vec<Vec<u8>>;

    /// What the bot has learnt and planned, for a saved match. A bot without one starts afresh at every save.
    fn memory(&self) -> Option<Vec<u8>> {
        None
    }

    /// Makes a new bot go on as the one did whose [memory](Self::memory) this is. The bytes come from a file.
    fn recall(&mut self, _memory: &[u8]) -> Result<(), GameError> {
        Ok(())
    }
}
