//! The ABI between a module and its runtime. docs/versions.md specifies it for other languages.
//!
//! Archived modules are never built again. So whatever changes a byte of this needs a new [`VERSION`], and the runtime
//! has to go on supporting the old one.

use bincode::{Decode, Encode};
use phalanx_lockstep::{Outcome, PlayerId, Simulation, Tick};

/// The version of this interface. Version 1 lacks [`Call::Upgrade`] and [`Call::Fingerprint`].
pub const VERSION: u32 = 2;

/// The export `() -> i32` that returns the module's [`VERSION`].
pub const VERSION_EXPORT: &str = "phalanx_interface";
/// The export `(i32) -> i32` that allocates the next call's input buffer, and returns its address.
pub const INPUT_EXPORT: &str = "phalanx_input";
/// The export `() -> i64` that returns the [packed pointer](Call) to a panic's message. It is empty if there was none.
pub const PANIC_EXPORT: &str = "phalanx_panic";

/// The first byte of a reply that holds the answer.
pub const DONE: u8 = 0;
/// The first byte of a reply that holds the reason for a refusal, as text.
pub const REFUSED: u8 = 1;

/// The exports `() -> i64`. Each reads the input, and returns a packed pointer to its reply: the address in the high
/// half, and the length in the low one. Values are in the [canonical encoding](phalanx_lockstep::codec). An instance
/// runs one match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Returns a [`ModuleDescription`].
    Describe,
    /// Takes a `MatchSetup`, and returns the [`SimStatus`] at tick 0.
    Create,
    /// Takes a `MatchSetup` followed by a snapshot's bytes, and returns the [`SimStatus`] at that snapshot.
    Load,
    /// Takes a `Turn`, and returns the [`SimStatus`] after it, followed by a list of `Refusal`s.
    Step,
    /// Returns the state hash, as eight little-endian bytes.
    Hash,
    /// Returns a snapshot's bytes.
    Save,
    /// Takes a [`SimQuery`], and returns JSON text.
    View,
    /// Takes an earlier version's `MatchSetup`, the names of its initial components, and then its state as JSON text.
    /// Returns the upgraded `MatchSetup` and the [`SimStatus`].
    Upgrade,
    /// Returns the build's fingerprint, as an optional number.
    Fingerprint,
}

impl Call {
    /// Every call.
    pub const ALL: [Self; 9] = [
        Self::Describe,
        Self::Create,
        Self::Load,
        Self::Step,
        Self::Hash,
        Self::Save,
        Self::View,
        Self::Upgrade,
        Self::Fingerprint,
    ];

    /// The first version of the interface that has it.
    pub const fn since(self) -> u32 {
        if matches!(self, Self::Upgrade | Self::Fingerprint) { 2 } else { 1 }
    }

    /// The name of its export.
    pub const fn export(self) -> &'static str {
        match self {
            Self::Describe => "phalanx_describe",
            Self::Create => "phalanx_create",
            Self::Load => "phalanx_load",
            Self::Step => "phalanx_step",
            Self::Hash => "phalanx_hash",
            Self::Save => "phalanx_save",
            Self::View => "phalanx_view",
            Self::Upgrade => "phalanx_upgrade",
            Self::Fingerprint => "phalanx_fingerprint",
        }
    }
}

/// The game and the simulation version that a module implements.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct ModuleDescription {
    /// The [game's name](phalanx_lockstep::Game::name).
    pub game: String,
    /// The [simulation's version](phalanx_lockstep::Game::version).
    pub version: u32,
    /// Whether it answers more than [`SimQuery::State`].
    pub narrates: bool,
}

/// The progress and the result of a match.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct SimStatus {
    /// How many steps have been taken.
    pub tick: Tick,
    /// The defeated players.
    pub defeated: Vec<PlayerId>,
    /// The result, once there is one.
    pub outcome: Option<Outcome>,
}

impl SimStatus {
    pub(crate) fn of(sim: &impl Simulation, players: usize) -> Self {
        let defeated = (0..=u8::MAX).take(players).map(PlayerId).filter(|&player| sim.is_defeated(player)).collect();
        Self { tick: sim.tick(), defeated, outcome: sim.outcome() }
    }
}

/// The argument of [`Call::View`]. All but the first are a [`Narrator`](phalanx_lockstep::Narrator)'s answers.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum SimQuery {
    /// The [whole state](Simulation::dump).
    State,
    /// A command decoded to JSON, or `null`. It needs no match.
    Command(Vec<u8>),
    /// The map.
    Map,
    /// Everything that there is to see now.
    View,
    /// The events since the reader with this number last asked.
    Events(u32),
    /// The scene for the reader with this number, from a [`Viewpoint`](phalanx_scene::Viewpoint) in JSON.
    Scene(u32, String),
    /// The game's UI specification: its icons and controls.
    Legend,
}
