//! A WebAssembly module as a game.

use std::fmt;
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flate2::read::GzDecoder;
use phalanx_lockstep::{
    Archived, BuildFingerprint, Game, GameError, MatchOptions, MatchSetup, Narrator, OldMatch, codec,
};
use phalanx_module::interface::{Call, ModuleDescription};

use crate::instance::{Instance, SMALL_FUEL, decode, or_raise};
use crate::limits::MAX_MODULE_BYTES;
use crate::narrator::ModuleNarrator;
use crate::{ModuleError, ModuleLimits, ModuleSim};

/// A simulation that runs in an interpreter, and can reach nothing outside it.
///
/// Where it fails, its methods [raise](phalanx_lockstep::Panicked::raise) the reason, for
/// [`catch_panic`](phalanx_lockstep::catch_panic) to catch. It has no bots, and makes no setups.
#[derive(Clone)]
pub struct Module {
    code: wasmi::Module,
    description: ModuleDescription,
    limits: ModuleLimits,
    fingerprint: Arc<OnceLock<Option<BuildFingerprint>>>,
}

impl Module {
    /// The largest size of a module, compressed or not.
    pub const MAX_BYTES: usize = MAX_MODULE_BYTES;

    /// Reads and checks a module, which may be compressed with gzip.
    pub fn read(source: impl Read, limits: ModuleLimits) -> Result<Self, ModuleError> {
        let mut bytes = read_bounded(source)?;
        if bytes.starts_with(b"\x1f\x8b") {
            bytes = read_bounded(GzDecoder::new(bytes.as_slice()))?;
        }
        if !bytes.starts_with(b"\0asm") {
            return Err(ModuleError::NotWasm);
        }
        let mut config = wasmi::Config::default();
        // Translated at once, so that the fuel of a call does not depend on the calls before it.
        config.consume_fuel(true).compilation_mode(wasmi::CompilationMode::Eager).ignore_custom_sections(true);
        let code = wasmi::Module::new(&wasmi::Engine::new(&config), bytes);
        let code = code.map_err(|error| ModuleError::Invalid(error.to_string()))?;
        if let Some(import) = code.imports().next() {
            return Err(ModuleError::Imports(format!("{}.{}", import.module(), import.name())));
        }
        let mut instance = Instance::new(&code, ModuleLimits { fuel: SMALL_FUEL, ..limits })?;
        let description = decode(Call::Describe, instance.answer(Call::Describe, &[])?)?;
        Ok(Self { code, description, limits, fingerprint: Arc::default() })
    }

    /// Loads a module of the archive, and checks that it is what it is listed as. Each is translated once in a process.
    pub fn from_archive(archived: &Archived, limits: ModuleLimits) -> Result<Self, ModuleError> {
        static LOADED: Mutex<Vec<(&[u8], Module)>> = Mutex::new(Vec::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match loaded.iter().find(|(bytes, _)| std::ptr::eq(*bytes, archived.bytes)) {
            Some((_, module)) => module.clone(),
            None => {
                let module = Self::read(archived.bytes, limits)?;
                loaded.push((archived.bytes, module.clone()));
                module
            }
        };
        if (module.name(), module.version()) != (archived.game, archived.version) {
            return Err(ModuleError::Mislabelled { game: module.name().to_owned(), version: module.version() });
        }
        Ok(Self { limits, fingerprint: Arc::new(archived.build.into()), ..module })
    }

    fn start(&self, call: Call, setup: &MatchSetup, snapshot: &[u8]) -> Result<ModuleSim, GameError> {
        setup.check(self.name(), self.version())?;
        let mut instance = Instance::start(&self.code, self.limits);
        let answer = or_raise(instance.call(call, &[&codec::encode(setup), snapshot])).map_err(GameError::invalid)?;
        let status = or_raise(decode(call, answer));
        Ok(ModuleSim::new(instance, status))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.description).field(&self.limits).finish()
    }
}

impl Game for Module {
    type Sim = ModuleSim;

    fn name(&self) -> &str {
        &self.description.game
    }

    fn version(&self) -> u32 {
        self.description.version
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        *self.fingerprint.get_or_init(|| {
            let mut instance = Instance::start(&self.code, self.limits);
            let answer = or_raise(instance.call(Call::Fingerprint, &[])).ok()?;
            or_raise(decode(Call::Fingerprint, answer))
        })
    }

    fn setup(&self, _: &MatchOptions) -> Result<MatchSetup, GameError> {
        Err(GameError::invalid("a module reads no maps or rules, and plays only a match that is already set up"))
    }

    fn create(&self, setup: &MatchSetup) -> Result<ModuleSim, GameError> {
        self.start(Call::Create, setup, &[])
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<ModuleSim, GameError> {
        self.start(Call::Load, setup, snapshot)
    }

    fn upgrade(&self, old: OldMatch) -> Result<(MatchSetup, ModuleSim), GameError> {
        let state = serde_json::to_vec(&old.state).map_err(GameError::invalid)?;
        let input = [&codec::encode(&(&old.setup, &old.initial_components))[..], &state];
        let mut instance = Instance::start(&self.code, self.limits);
        let answer = or_raise(instance.call(Call::Upgrade, &input)).map_err(GameError::invalid)?;
        let (setup, status) = or_raise(decode(Call::Upgrade, answer));
        Ok((setup, ModuleSim::new(instance, status)))
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<ModuleSim>>> {
        self.description.narrates.then(|| Box::new(ModuleNarrator::new(self.code.clone(), self.limits)) as _)
    }
}

fn read_bounded(source: impl Read) -> Result<Vec<u8>, ModuleError> {
    let mut bytes = Vec::new();
    source.take(Module::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > Module::MAX_BYTES { Err(ModuleError::TooLarge) } else { Ok(bytes) }
}
