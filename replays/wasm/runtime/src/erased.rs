//! Type erasure for games, so that a tool can pick one after it has read a replay's header.

use std::any::{Any, TypeId};
use std::cell::{RefCell, RefMut};
use std::fmt;
use std::sync::Arc;

use phalanx_lockstep::{
    BuildFingerprint, Game, GameError, MatchOptions, MatchSetup, Narrator, OldMatch, Outcome, Panicked, PlayerId,
    Refusal, Simulation, StateDump, StateHash, Tick, Turn, VersionResolver,
};
use phalanx_scene::{Scene, Viewpoint};
use serde::Serialize;
use serde_json::{Map, Value};

/// One version of a game's simulation, type-erased, for playing replays. It has no bots.
///
/// One from [`SimVersions`](crate::SimVersions) also knows the other versions, so a playback of it goes on past an
/// upgrade, and its narrator follows.
#[derive(Clone)]
pub struct SimVersion {
    game: Arc<dyn Game<Sim = DynSim>>,
    source: SimSource,
    resolver: Option<Arc<dyn VersionResolver<DynSim>>>,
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
        Self { game: Arc::new(ErasedGame(Arc::new(game))), source, resolver: None }
    }

    pub(crate) fn with_resolver(self, resolver: Arc<dyn VersionResolver<DynSim>>) -> Self {
        Self { resolver: Some(resolver), ..self }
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

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        self.game.fingerprint()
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

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, DynSim), GameError> {
        self.game.upgrade(old)
    }

    fn resolver(&self) -> Option<Arc<dyn VersionResolver<DynSim>>> {
        self.resolver.clone()
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<DynSim>>> {
        self.game.narrator()
    }
}

/// The type-erased simulation of a match in a [`SimVersion`].
pub struct DynSim {
    sim: Box<dyn AnySim>,
    game: Arc<dyn NarratorSource>,
}

trait AnySim: Simulation + Any {}

impl<S: Simulation + Any> AnySim for S {}

impl DynSim {
    fn inner<S: Any>(&self) -> &S {
        (&*self.sim as &dyn Any).downcast_ref().expect("a narrator is shown only the matches of its own version")
    }
}

impl fmt::Debug for DynSim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DynSim").field(&self.tick()).finish()
    }
}

impl Simulation for DynSim {
    fn tick(&self) -> Tick {
        self.sim.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.sim.step(turn)
    }

    fn hash(&self) -> StateHash {
        self.sim.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        self.sim.snapshot()
    }

    fn dump(&self) -> StateDump {
        self.sim.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.sim.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.sim.outcome()
    }

    fn validate(&self) -> Result<(), String> {
        self.sim.validate()
    }

    fn check_invariants(&self) -> Result<(), String> {
        self.sim.check_invariants()
    }
}

/// Adapts a game to [`DynSim`].
struct ErasedGame<G>(Arc<G>);

impl<G: Game> ErasedGame<G> {
    fn erase(&self, sim: G::Sim) -> DynSim {
        DynSim { sim: Box::new(sim), game: self.0.clone() }
    }
}

impl<G: Game> Game for ErasedGame<G> {
    type Sim = DynSim;

    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> u32 {
        self.0.version()
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        self.0.fingerprint()
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.0.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<DynSim, GameError> {
        Ok(self.erase(self.0.create(setup)?))
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<DynSim, GameError> {
        Ok(self.erase(self.0.restore(setup, snapshot)?))
    }

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, DynSim), GameError> {
        let (setup, sim) = self.0.upgrade(old)?;
        Ok((setup, self.erase(sim)))
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<DynSim>>> {
        Some(Box::new(FollowingNarrator(RefCell::new((self.0.id(), self.0.erased_narrator()?)))))
    }
}

/// A game's type and version, which together decide whose matches a narrator can read.
type VersionId = (TypeId, u32);

/// The game that a [`DynSim`] belongs to.
trait NarratorSource: Send + Sync {
    fn id(&self) -> VersionId;
    fn erased_narrator(&self) -> Option<Box<dyn Narrator<DynSim>>>;
}

impl<G: Game> NarratorSource for G {
    fn id(&self) -> VersionId {
        (TypeId::of::<G>(), self.version())
    }

    fn erased_narrator(&self) -> Option<Box<dyn Narrator<DynSim>>> {
        Some(Box::new(ErasedNarrator(self.narrator()?)))
    }
}

/// Adapts a narrator to [`DynSim`].
struct ErasedNarrator<S>(Box<dyn Narrator<S>>);

impl<S: Any> Narrator<DynSim> for ErasedNarrator<S> {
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

/// A narrator that changes to the version of the match that it is shown. It reads commands in the last one.
struct FollowingNarrator(RefCell<(VersionId, Box<dyn Narrator<DynSim>>)>);

impl FollowingNarrator {
    fn of(&self, sim: &DynSim) -> RefMut<'_, Box<dyn Narrator<DynSim>>> {
        let mut current = self.0.borrow_mut();
        if current.0 != sim.game.id() {
            let no_views = || Panicked::Stopped("this version of the game gives no views".to_owned()).raise();
            *current = (sim.game.id(), sim.game.erased_narrator().unwrap_or_else(no_views));
        }
        RefMut::map(current, |(_, narrator)| narrator)
    }
}

impl Narrator<DynSim> for FollowingNarrator {
    fn map(&self, sim: &DynSim) -> Value {
        self.of(sim).map(sim)
    }

    fn view(&self, sim: &DynSim) -> Map<String, Value> {
        self.of(sim).view(sim)
    }

    fn events(&mut self, sim: &DynSim) -> Vec<Value> {
        self.of(sim).events(sim)
    }

    fn scene(&mut self, sim: &DynSim, viewpoint: &Viewpoint) -> Scene {
        self.of(sim).scene(sim, viewpoint)
    }

    fn legend(&self, sim: &DynSim) -> Value {
        self.of(sim).legend(sim)
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        self.0.borrow().1.command(bytes)
    }
}
