//! A game's earlier simulation versions, as WebAssembly modules that are built into the program.

use std::fmt;

use serde_json::Value;

use crate::{
    Bot, BuildFingerprint, CoverageObserver, Game, GameError, Interpreter, MapPreview, MatchOptions, MatchSetup,
    Narrator, OldMatch, PlayerId, SeatOption,
};

/// The module of one version of a game. It is not unpacked until a match needs it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Archived {
    /// The game's name.
    pub game: &'static str,
    /// The simulation's version.
    pub version: u32,
    /// The module, plain or compressed with gzip.
    pub bytes: &'static [u8],
    /// The fingerprint of the build that the module was made from. Release 1 had none.
    pub build: Option<BuildFingerprint>,
}

impl Archived {
    /// Lists the module of one version of a game.
    pub const fn new(game: &'static str, version: u32, bytes: &'static [u8]) -> Self {
        Self { game, version, bytes, build: None }
    }

    /// Sets the fingerprint, which would take seconds to compute in the module.
    #[must_use]
    pub const fn with_build(self, fingerprint: u64) -> Self {
        Self { build: Some(BuildFingerprint(fingerprint)), ..self }
    }
}

impl fmt::Debug for Archived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Archived").field(&self.game).field(&self.version).finish()
    }
}

/// A game with more modules in its [archive](Game::archive). In all else it is the game that it wraps.
#[derive(Clone, Debug)]
pub struct WithArchive<G> {
    game: G,
    archive: &'static [Archived],
}

impl<G> WithArchive<G> {
    /// Adds modules to a game's archive.
    pub fn new(game: G, archive: &'static [Archived]) -> Self {
        Self { game, archive }
    }
}

impl<G: Game> Game for WithArchive<G> {
    type Sim = G::Sim;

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

    fn create(&self, setup: &MatchSetup) -> Result<G::Sim, GameError> {
        self.game.create(setup)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<G::Sim, GameError> {
        self.game.restore(setup, snapshot)
    }

    fn archive(&self) -> Vec<Archived> {
        [self.archive, &self.game.archive()].concat()
    }

    fn upgrade_setup(&self, old: &MatchSetup) -> Result<MatchSetup, GameError> {
        self.game.upgrade_setup(old)
    }

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, G::Sim), GameError> {
        self.game.upgrade(old)
    }

    fn upgrade_command(&self, version: u32, command: Value) -> Result<Vec<u8>, GameError> {
        self.game.upgrade_command(version, command)
    }

    fn upgrade_memory(&self, version: u32, strategy: &str, memory: Vec<u8>) -> Result<Option<Vec<u8>>, GameError> {
        self.game.upgrade_memory(version, strategy, memory)
    }

    fn object_classes(&self) -> &[&str] {
        self.game.object_classes()
    }

    fn seat_options(&self) -> &[SeatOption] {
        self.game.seat_options()
    }

    fn map_preview(&self, setup: &MatchSetup) -> Option<MapPreview> {
        self.game.map_preview(setup)
    }

    fn strategies(&self) -> &[&str] {
        self.game.strategies()
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<G::Sim>>> {
        self.game.bot(strategy, player, seed)
    }

    fn soak_setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.game.soak_setup(options)
    }

    fn coverage(&self) -> Option<Box<dyn CoverageObserver<G::Sim>>> {
        self.game.coverage()
    }

    fn interpreter(&self, player: PlayerId) -> Option<Box<dyn Interpreter<G::Sim>>> {
        self.game.interpreter(player)
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<G::Sim>>> {
        self.game.narrator()
    }
}
