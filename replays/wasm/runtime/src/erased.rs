//! Type erasure for games, so that a tool can pick one after it has read a replay's header.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use phalanx_lockstep::{
    Game, GameError, MatchOptions, MatchSetup, Narrator, Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash,
    Tick, Turn,
};
use phalanx_scene::{Scene, Viewpoint};
use serde::Serialize;
use serde_json::{Map, Value};

/// One version of a game's simulation, type-erased, for playing replays. It has no bots.
#[derive(Clone)]
pub struct SimVersion {
    game: Arc<dyn Game<Sim = DynSim>>,
    source: SimSource,
}

/// Where a [`SimVersion`]'s code comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SimSource {
    /// The program itself.
    Native,
    /// A module in the program's archive.
    Archive,
    /// A module that the user named.
    Named,
}

impl SimVersion {
    pub(crate) fn new(game: impl Game, source: SimSource) -> Self {
        Self { game: Arc::new(Erased(game)), source }
    }

    /// Where its code comes from.
    pub fn source(&self) -> SimSource {
        self.source
    }
}

impl fmt::Debug for SimVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SimVersion").field(&self.name()).field(&self.version()).field(&self.source).finish()
    }
}

impl Game for SimVersion {
    type Sim = DynSim;

    fn name(&self) -> &str {
        self.game.name()
    }

    fn version(&self) -> u32 {
        self.game.version()
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.game.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<DynSim, GameError> {
        self.game.create(setup)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<DynSim, GameError> {
        self.game.restore(setup, snapshot)
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<DynSim>>> {
        self.game.narrator()
    }
}

trait AnySim: Simulation + Any {}

impl<S: Simulation + Any> AnySim for S {}

/// The type-erased simulation of a match in a [`SimVersion`].
pub struct DynSim(Box<dyn AnySim>);

impl DynSim {
    fn inner<S: Any>(&self) -> &S {
        (&*self.0 as &dyn Any).downcast_ref().expect("a narrator is shown only the matches of its own engine")
    }
}

impl fmt::Debug for DynSim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DynSim").field(&self.tick()).finish()
    }
}

impl Simulation for DynSim {
    fn tick(&self) -> Tick {
        self.0.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.0.step(turn)
    }

    fn hash(&self) -> StateHash {
        self.0.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        self.0.snapshot()
    }

    fn dump(&self) -> StateDump {
        self.0.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.0.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.0.outcome()
    }

    fn check_invariants(&self) -> Result<(), String> {
        self.0.check_invariants()
    }
}

/// Adapts a game or a narrator to [`DynSim`].
struct Erased<T>(T);

impl<G: Game> Game for Erased<G> {
    type Sim = DynSim;

    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> u32 {
        self.0.version()
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.0.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<DynSim, GameError> {
        Ok(DynSim(Box::new(self.0.create(setup)?)))
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<DynSim, GameError> {
        Ok(DynSim(Box::new(self.0.restore(setup, snapshot)?)))
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<DynSim>>> {
        Some(Box::new(Erased(self.0.narrator()?)))
    }
}

impl<S: Any> Narrator<DynSim> for Erased<Box<dyn Narrator<S>>> {
    fn map(&self, sim: &DynSim) -> Value {
        self.0.map(sim.inner())
    }

    fn view(&self, sim: &DynSim) -> Map<String, Value> {
        self.0.view(sim.inner())
    }

    fn events(&mut self, sim: &DynSim) -> Vec<Value> {
        self.0.events(sim.inner())
    }

    fn scene(&mut self, sim: &DynSim, viewpoint: &Viewpoint) -> Scene {
        self.0.scene(sim.inner(), viewpoint)
    }

    fn legend(&self, sim: &DynSim) -> Value {
        self.0.legend(sim.inner())
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        self.0.command(bytes)
    }
}
