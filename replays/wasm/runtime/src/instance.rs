//! One running copy of a module, and the calls into it.

use phalanx_lockstep::Panicked;
use phalanx_lockstep::codec::{self, Decode};
use phalanx_lockstep::limits::MAX_TURN_BYTES;
use phalanx_module::interface::{Call, DONE, INPUT_EXPORT, PANIC_EXPORT, REFUSED, SimQuery, VERSION, VERSION_EXPORT};
use serde::de::DeserializeOwned;
use wasmi::errors::{ErrorKind, InstantiationError, MemoryError};
use wasmi::{Memory, Store, StoreLimits, StoreLimitsBuilder, TrapCode, TypedFunc, WasmParams, WasmResults};

use crate::{ModuleError, ModuleLimits};

/// The fuel for small calls, such as reading a module's version or a panic's message.
pub(crate) const SMALL_FUEL: u64 = 100_000_000;
/// The most functions that a module can call through pointers.
const MAX_TABLE_ENTRIES: usize = 1 << 20;
/// The most of a module's message that is passed on.
const MAX_MESSAGE_BYTES: usize = 1024;

/// An instantiated module, with its memory and its exports.
pub(crate) struct Instance {
    store: Store<StoreLimits>,
    limits: ModuleLimits,
    memory: Memory,
    input: TypedFunc<u32, u32>,
    panic: TypedFunc<(), u64>,
    /// Those that its version of the interface has, in the order of [`Call::ALL`].
    calls: Vec<TypedFunc<(), u64>>,
}

impl Instance {
    pub(crate) fn new(code: &wasmi::Module, limits: ModuleLimits) -> Result<Self, ModuleError> {
        let store_limits = StoreLimitsBuilder::new().memory_size(limits.memory_bytes).table_elements(MAX_TABLE_ENTRIES);
        let mut store =
            Store::new(code.engine(), store_limits.memories(1).tables(1).trap_on_grow_failure(true).build());
        store.limiter(|store_limits| store_limits);
        let fail = |error| stopped(&error, ModuleLimits { fuel: SMALL_FUEL, ..limits });
        store.set_fuel(SMALL_FUEL).map_err(fail)?;
        let instance = wasmi::Instance::new(&mut store, code, &[]).map_err(fail)?;
        // Asked first, since another version may have other exports.
        let version = export::<(), u32>(&instance, &store, VERSION_EXPORT)?.call(&mut store, ()).map_err(fail)?;
        if !(1..=VERSION).contains(&version) {
            return Err(ModuleError::OtherInterface(version));
        }
        Ok(Self {
            limits,
            memory: instance.get_memory(&store, "memory").ok_or(ModuleError::Lacks("memory"))?,
            input: export(&instance, &store, INPUT_EXPORT)?,
            panic: export(&instance, &store, PANIC_EXPORT)?,
            calls: Call::ALL
                .iter()
                .filter(|call| call.since() <= version)
                .map(|call| export(&instance, &store, call.export()))
                .collect::<Result<_, _>>()?,
            store,
        })
    }

    /// Instantiates a module that has been checked. A failure is [raised](Panicked::raise).
    pub(crate) fn start(code: &wasmi::Module, limits: ModuleLimits) -> Self {
        Self::new(code, limits).unwrap_or_else(|error| Panicked::Stopped(error.to_string()).raise())
    }

    /// Makes a call whose input is the concatenated parts. Returns the module's answer, or its reason for refusing.
    pub(crate) fn call(&mut self, call: Call, input: &[&[u8]]) -> Result<Result<&[u8], String>, Panicked> {
        if call as usize >= self.calls.len() {
            return Ok(Err(format!("the module's interface is older than {}", call.export())));
        }
        let pointer = self.run(call, input).map_err(|error| self.cause_of(&error))?;
        match self.bytes_at(pointer).and_then(<[u8]>::split_first) {
            Some((&DONE, answer)) => Ok(Ok(answer)),
            Some((&REFUSED, reason)) => Ok(Err(message(reason))),
            _ => Err(malformed(call, "it is not a reply")),
        }
    }

    /// Makes a call that a correct module never refuses, and returns its answer.
    pub(crate) fn answer(&mut self, call: Call, input: &[u8]) -> Result<&[u8], Panicked> {
        let refused = |reason| Panicked::Stopped(format!("the module refused {}: {reason}", call.export()));
        self.call(call, &[input])?.map_err(refused)
    }

    /// Makes a query, and decodes its JSON answer. A failure is [raised](Panicked::raise).
    pub(crate) fn view<T: DeserializeOwned>(&mut self, query: &SimQuery) -> T {
        let text = or_raise(self.answer(Call::View, &codec::encode(query)));
        or_raise(serde_json::from_slice(text).map_err(|error| malformed(Call::View, error)))
    }

    fn run(&mut self, call: Call, input: &[&[u8]]) -> Result<u64, wasmi::Error> {
        self.store.set_fuel(self.limits.fuel)?;
        let length = u32::try_from(input.iter().map(|part| part.len()).sum::<usize>());
        let length = length.map_err(|_| TrapCode::GrowthOperationLimited)?;
        let mut address = self.input.call(&mut self.store, length)? as usize;
        for part in input {
            self.memory.write(&mut self.store, address, part)?;
            address += part.len();
        }
        self.calls[call as usize].call(&mut self.store, ())
    }

    fn bytes_at(&self, pointer: u64) -> Option<&[u8]> {
        self.memory.data(&self.store).get((pointer >> 32) as usize..)?.get(..pointer as u32 as usize)
    }

    /// Returns the cause of a trap. A panic ends in a trap too, and leaves its message in the module.
    fn cause_of(&mut self, error: &wasmi::Error) -> Panicked {
        if error.as_trap_code() == Some(TrapCode::UnreachableCodeReached) {
            let pointer = self.store.set_fuel(SMALL_FUEL).and_then(|()| self.panic.call(&mut self.store, ()));
            if let Some(text) = pointer.ok().and_then(|pointer| self.bytes_at(pointer)).filter(|text| !text.is_empty())
            {
                return Panicked::InGame(message(text));
            }
        }
        stopped(error, self.limits)
    }
}

/// Decodes an answer. No valid one is larger than a turn and a reason for each of its inputs.
pub(crate) fn decode<T: Decode<()>>(call: Call, answer: &[u8]) -> Result<T, Panicked> {
    codec::decode_large::<T, { 32 * MAX_TURN_BYTES }>(answer).map_err(|error| malformed(call, error))
}

pub(crate) fn or_raise<T>(result: Result<T, Panicked>) -> T {
    result.unwrap_or_else(|panicked| panicked.raise())
}

pub(crate) fn malformed(call: Call, cause: impl ToString) -> Panicked {
    Panicked::Stopped(format!("the module's answer to {} is wrong: {}", call.export(), cause.to_string()))
}

fn export<P: WasmParams, R: WasmResults>(
    instance: &wasmi::Instance,
    store: &Store<StoreLimits>,
    name: &'static str,
) -> Result<TypedFunc<P, R>, ModuleError> {
    instance.get_typed_func(store, name).map_err(|_| ModuleError::Lacks(name))
}

fn stopped(error: &wasmi::Error, limits: ModuleLimits) -> Panicked {
    let is_too_large = matches!(
        error.kind(),
        ErrorKind::Instantiation(InstantiationError::FailedToInstantiateMemory(
            MemoryError::ResourceLimiterDeniedAllocation
        ))
    );
    Panicked::Stopped(match error.as_trap_code() {
        Some(TrapCode::OutOfFuel) => format!("the module used up its fuel, {} for one call", limits.fuel),
        trap if is_too_large || trap == Some(TrapCode::GrowthOperationLimited) => {
            format!("the module needs more memory than its {} MiB", limits.memory_bytes >> 20)
        }
        _ => format!("the module failed: {error}"),
    })
}

fn message(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_MESSAGE_BYTES)]).into_owned()
}
