//! Selects the simulation version that a match was played with.

use std::sync::Arc;

use phalanx_lockstep::{Archived, BuildFingerprint, Game, GameError, MatchSetup, VersionResolver, rules};

use crate::{DynSim, Module, ModuleLimits, NoSimVersion, SimSource, SimVersion};

/// The registry of every simulation version that a program can run.
#[derive(Clone, Debug, Default)]
pub struct SimVersions {
    native: Vec<SimVersion>,
    archive: Vec<Archived>,
    named: Vec<SimVersion>,
    limits: ModuleLimits,
}

impl SimVersions {
    /// Adds a game's current version, and the earlier ones in its [archive](Game::archive).
    #[must_use]
    pub fn with_native(mut self, game: impl Game) -> Self {
        self.archive.extend(game.archive());
        self.native.push(SimVersion::new(game, SimSource::Native));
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

    /// Returns the simulation for a match's game and version: a named one, or else the native one, or else the archive's.
    ///
    /// `build` is the fingerprint that the match's replay records. If the native simulation has that version but another
    /// build, the archive's comes first.
    pub fn for_match(&self, setup: &MatchSetup, build: Option<BuildFingerprint>) -> Result<SimVersion, NoSimVersion> {
        Ok(self.find(setup, build)?.with_resolver(Arc::new(self.clone())))
    }

    fn find(&self, setup: &MatchSetup, build: Option<BuildFingerprint>) -> Result<SimVersion, NoSimVersion> {
        let game = setup.game.as_str();
        let version = setup.version;
        let fits = |sim_version: &&SimVersion| (sim_version.name(), sim_version.version()) == (game, version);
        if !self.named.is_empty() {
            let named = self.named.iter().map(|it| format!("version {} of {:?}", it.version(), it.name())).collect();
            let none = NoSimVersion::NotNamed { game: game.to_owned(), version, named };
            return self.named.iter().find(fits).cloned().ok_or(none);
        }
        let is_other_build = |native: &SimVersion| {
            let is_from_release_1 = build.is_none() && rules::is_positional(&setup.rules);
            native.fingerprint().is_some_and(|ours| is_from_release_1 || build.is_some_and(|theirs| theirs != ours))
        };
        match (self.native.iter().find(fits), find_archived(&self.archive, game, version)) {
            (Some(native), archived) if archived.is_none() || !is_other_build(native) => Ok(native.clone()),
            (_, Some(archived)) => Ok(SimVersion::new(load(archived, self.limits)?, SimSource::Archive)),
            (_, None) => Err(self.missing_version_error(setup)),
        }
    }

    fn missing_version_error(&self, setup: &MatchSetup) -> NoSimVersion {
        match self.native.iter().find(|sim_version| sim_version.name() == setup.game) {
            Some(native) => not_archived(setup.version, native.version()),
            None => {
                let known = self.native.iter().map(|sim_version| format!("{:?}", sim_version.name())).collect();
                NoSimVersion::OtherGame { game: setup.game.clone(), known }
            }
        }
    }
}

impl VersionResolver<DynSim> for SimVersions {
    fn resolve(
        &self,
        setup: &MatchSetup,
        build: Option<BuildFingerprint>,
    ) -> Result<Arc<dyn Game<Sim = DynSim>>, GameError> {
        Ok(Arc::new(self.find(setup, build)?))
    }
}

/// Loads the module of one of a game's earlier versions from its [archive](Game::archive).
pub fn earlier_version(game: &impl Game, version: u32) -> Result<Module, NoSimVersion> {
    match find_archived(&game.archive(), game.name(), version).filter(|_| version < game.version()) {
        Some(archived) => load(archived, ModuleLimits::default()),
        None => Err(not_archived(version, game.version())),
    }
}

fn find_archived<'a>(archive: &'a [Archived], game: &str, version: u32) -> Option<&'a Archived> {
    archive.iter().find(|archived| (archived.game, archived.version) == (game, version))
}

fn load(archived: &Archived, limits: ModuleLimits) -> Result<Module, NoSimVersion> {
    Module::from_archive(archived, limits).map_err(|error| NoSimVersion::Unusable(archived.version, error))
}

fn not_archived(needed: u32, current: u32) -> NoSimVersion {
    if current < needed {
        NoSimVersion::Newer { needed, current }
    } else {
        NoSimVersion::NotArchived { needed, current }
    }
}
