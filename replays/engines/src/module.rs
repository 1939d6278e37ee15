//! A WebAssembly module as a game.

use std::cell::RefCell;
use std::fmt;
use std::io::Read;

use flate2::read::GzDecoder;
use phalanx_lockstep::{
    Bot, Game, GameError, MatchOptions, MatchSetup, Narrator, Outcome, Panicked, PlayerId, Refusal, Simulation,
    StateDump, StateHash, Tick, Turn, codec,
};
use phalanx_module::interface::{Call, Description, Query, Status};
use serde::de::DeserializeOwned;

use crate::instance::{Instance, SMALL_FUEL, decode, malformed};
use crate::narrator::ModuleNarrator;
use crate::{Limits, ModuleError};

/// A simulation that runs in an interpreter, and can reach nothing outside it.
///
/// Where it fails, its methods [raise](Panicked::raise) the reason, for [`guard`](phalanx_lockstep::guard) to catch. It has no
/// bots, and makes no setups.
#[derive(Clone)]
pub struct Module {
    code: wasmi::Module,
    description: Description,
    limits: Limits,
}

impl Module {
    /// The largest module, packed or unpacked.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Reads and checks a module, which may be packed with gzip.
    pub fn read(source: impl Read, limits: Limits) -> Result<Self, ModuleError> {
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
        let mut instance = Instance::new(&code, Limits { fuel: SMALL_FUEL, ..limits })?;
        let description = decode(Call::Describe, instance.answer(Call::Describe, &[])?)?;
        Ok(Self { code, description, limits })
    }

    pub(crate) fn instance(&self) -> Instance {
        Instance::new(&self.code, self.limits).unwrap_or_else(|error| Panicked::Stopped(error.to_string()).raise())
    }

    fn start(&self, call: Call, setup: &MatchSetup, snapshot: &[u8]) -> Result<ModuleSim, GameError> {
        setup.check(self.name(), self.version())?;
        let mut instance = self.instance();
        let answer = or_raise(instance.call(call, &[&codec::encode(setup), snapshot])).map_err(GameError::invalid)?;
        Ok(ModuleSim { status: or_raise(decode(call, answer)), instance: RefCell::new(instance) })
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

    fn setup(&self, _: &MatchOptions) -> Result<MatchSetup, GameError> {
        Err(GameError::invalid("a module reads no maps or rules, and plays only a match that is already set up"))
    }

    fn create(&self, setup: &MatchSetup) -> Result<ModuleSim, GameError> {
        self.start(Call::Create, setup, &[])
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<ModuleSim, GameError> {
        self.start(Call::Load, setup, snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &[]
    }

    fn bot(&self, _: &str, _: PlayerId, _: u64) -> Option<Box<dyn Bot<ModuleSim>>> {
        None
    }

    fn narrator(&self) -> Option<Box<dyn Narrator<ModuleSim>>> {
        self.description.narrates.then(|| Box::new(ModuleNarrator::new(self.clone())) as _)
    }
}

/// A match in a [`Module`], with a memory of its own.
pub struct ModuleSim {
    instance: RefCell<Instance>,
    status: Status,
}

impl ModuleSim {
    pub(crate) fn view<T: DeserializeOwned>(&self, query: &Query) -> T {
        view(&mut self.instance.borrow_mut(), query)
    }
}

impl fmt::Debug for ModuleSim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ModuleSim").field(&self.status).finish()
    }
}

impl Simulation for ModuleSim {
    fn tick(&self) -> Tick {
        self.status.tick
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        let answer = or_raise(self.instance.get_mut().answer(Call::Step, &codec::encode(turn)));
        let (status, refusals): (Status, Vec<Refusal>) = or_raise(decode(Call::Step, answer));
        // Callers count on both, to end their loops and to find the input.
        if status.tick != turn.tick.next() || refusals.iter().any(|refusal| refusal.input >= turn.inputs.len()) {
            malformed(Call::Step, "it is for another turn").raise();
        }
        self.status = status;
        refusals
    }

    fn hash(&self) -> StateHash {
        let bytes = self.instance.borrow_mut().answer(Call::Hash, &[]).and_then(|answer| decode(Call::Hash, answer));
        StateHash(u64::from_le_bytes(or_raise(bytes)))
    }

    fn snapshot(&self) -> Vec<u8> {
        or_raise(self.instance.borrow_mut().answer(Call::Save, &[])).to_vec()
    }

    fn dump(&self) -> StateDump {
        self.view(&Query::State)
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.status.defeated.contains(&player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.status.outcome.clone()
    }
}

pub(crate) fn view<T: DeserializeOwned>(instance: &mut Instance, query: &Query) -> T {
    let text = or_raise(instance.answer(Call::View, &codec::encode(query)));
    or_raise(serde_json::from_slice(text).map_err(|error| malformed(Call::View, error)))
}

fn or_raise<T>(result: Result<T, Panicked>) -> T {
    result.unwrap_or_else(|panicked| panicked.raise())
}

fn read_bounded(source: impl Read) -> Result<Vec<u8>, ModuleError> {
    let mut bytes = Vec::new();
    source.take(Module::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > Module::MAX_BYTES { Err(ModuleError::TooLarge) } else { Ok(bytes) }
}
