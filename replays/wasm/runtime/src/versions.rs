//! Selects the simulation version that a match was played with.

use std::sync::OnceLock;

use phalanx_lockstep::{Game, MatchSetup};

use crate::{Module, ModuleError, ModuleLimits, NoSimVersion, SimSource, SimVersion};

/// A module that is built into a program. It is not unpacked until a replay needs it.
#[derive(Clone, Copy)]
pub struct Archived {
    game: &'static str,
    version: u32,
    bytes: &'static [u8],
}

impl Archived {
    /// Lists the module of one version of a game, plain or compressed with gzip.
    pub const fn new(game: &'static str, version: u32, bytes: &'static [u8]) -> Self {
        Self { game, version, bytes }
    }

    /// Loads it, and checks that it is what it is listed as.
    pub fn load(&self, limits: ModuleLimits) -> Result<Module, ModuleError> {
        let module = Module::read(self.bytes, limits)?;
        if (module.name(), module.version()) != (self.game, self.version) {
            return Err(ModuleError::Mislabelled { game: module.name().to_owned(), version: module.version() });
        }
        Ok(module)
    }
}

impl std::fmt::Debug for Archived {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Archived").field(&self.game).field(&self.version).finish()
    }
}

/// The registry of every simulation version that a program can run.
#[derive(Debug, Default)]
pub struct SimVersions {
    native: Vec<SimVersion>,
    archive: Vec<(Archived, OnceLock<SimVersion>)>,
    named: Vec<SimVersion>,
    limits: ModuleLimits,
}

impl SimVersions {
    /// Adds a game's current version.
    #[must_use]
    pub fn with_native(mut self, game: impl Game) -> Self {
        self.native.push(SimVersion::new(game, SimSource::Native));
        self
    }

    /// Adds earlier versions.
    #[must_use]
    pub fn with_archive(mut self, archive: &[Archived]) -> Self {
        self.archive.extend(archive.iter().map(|&archived| (archived, OnceLock::new())));
        self
    }

    /// Sets the resource limits of the archive's modules.
    #[must_use]
    pub fn with_limits(self, limits: ModuleLimits) -> Self {
        Self { limits, ..self }
    }

    /// Adds a module that the user chose. From then on only such modules are used, so that none is silently passed over.
    #[must_use]
    pub fn with_named(mut self, module: Module) -> Self {
        self.named.push(SimVersion::new(module, SimSource::Named));
        self
    }

    /// Returns the simulation for a match's game and version: a named one, or else the native one, or else the
    /// archive's.
    pub fn for_match(&self, setup: &MatchSetup) -> Result<SimVersion, NoSimVersion> {
        let game = setup.game.as_str();
        let version = setup.version;
        let fits = |sim_version: &&SimVersion| (sim_version.name(), sim_version.version()) == (game, version);
        if !self.named.is_empty() {
            let named = self.named.iter().map(|it| format!("version {} of {:?}", it.version(), it.name())).collect();
            let none = NoSimVersion::NotNamed { game: game.to_owned(), version, named };
            return self.named.iter().find(fits).cloned().ok_or(none);
        }
        if let Some(sim_version) = self.native.iter().find(fits) {
            return Ok(sim_version.clone());
        }
        let Some((archived, loaded)) = self.archive.iter().find(|(it, _)| (it.game, it.version) == (game, version))
        else {
            return Err(self.missing_version_error(setup));
        };
        if let Some(sim_version) = loaded.get() {
            return Ok(sim_version.clone());
        }
        let module = archived.load(self.limits).map_err(|error| NoSimVersion::Unusable(version, error))?;
        Ok(loaded.get_or_init(|| SimVersion::new(module, SimSource::Archive)).clone())
    }

    fn missing_version_error(&self, setup: &MatchSetup) -> NoSimVersion {
        let needed = setup.version;
        match self.native.iter().find(|sim_version| sim_version.name() == setup.game).map(SimVersion::version) {
            Some(current) if current < needed => NoSimVersion::Newer { needed, current },
            Some(current) => NoSimVersion::NotArchived { needed, current },
            None => {
                let known = self.native.iter().map(|sim_version| format!("{:?}", sim_version.name())).collect();
                NoSimVersion::OtherGame { game: setup.game.clone(), known }
            }
        }
    }
}
