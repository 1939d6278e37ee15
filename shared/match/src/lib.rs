//! The match core: the one implementation of running a match. It has no I/O, clock, thread or async runtime.
//!
//! It has two parts, since a host runs them on different threads:
//!
//! - The [`Sequencer`] queues each seat's commands, and seals them into turns.
//! - The [`MatchCore`] owns the simulation, the built-in bots, the [`Recorder`] and the result.
//!
//! A host and an offline match drive both. A client's replica and the verifier get their turns from elsewhere, so
//! they drive only a `MatchCore`, without bots or a recorder.
//!
//! # Calling contract
//!
//! The driver decides when a tick happens. For each tick it calls, in this order:
//!
//! 1. [`MatchCore::run_bots`], and gives the commands to [`Sequencer::push_bot_command`]. Players' commands go to
//!    [`Sequencer::push_command`] at any time.
//! 2. [`Sequencer::seal`], for the turn.
//! 3. [`MatchCore::record_turn`]. A host shows the turn to no client until the recorder has written it.
//! 4. [`MatchCore::step`].
//! 5. [`MatchCore::end_if_decided`]. Once that gives a result, no turn follows. [`MatchCore::abort`] ends a match at any other time.
//!
//! # Invariants
//!
//! - A turn depends only on the tick and on the order of each seat's own commands. So the same commands give the same
//!   turns under every driver.
//! - A command is sealed once, after all earlier ones of the same player or bot. A seat's bot goes before its player.
//! - [`MatchCore::tick`] and [`MatchCore::hash`] describe the last whole step, also after the game has panicked.
//! - A match ends once. Its result is the one that a reader of the replay works out.
//!
//! ```
//! use phalanx_lockstep::testing::{Order, Tally};
//! use phalanx_lockstep::{Game, MatchOptions, PlayerId};
//! use phalanx_match::{MatchCore, Sequencer};
//!
//! let game = Tally::default();
//! let setup = game.setup(&MatchOptions::default())?;
//! let mut core = MatchCore::create(&game, &setup)?;
//! let mut sequencer = Sequencer::new(&setup);
//! sequencer.push_command(PlayerId(0), Order::add(PlayerId(0), 5))?;
//! while core.end_if_decided()?.is_none() {
//!     let turn = sequencer.seal(core.tick(), |_, _| false);
//!     core.record_turn(&turn)?;
//!     core.step(&turn)?;
//! }
//! assert_eq!(core.sim().counter(PlayerId(0)), 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command_queue;
pub mod limits;
mod match_core;
mod recorder;
mod sequencer;

pub use command_queue::{CommandQueue, QueueError};
pub use match_core::{BotOutput, MatchCore, SnapshotError, input_results};
pub use recorder::{NoRecorder, Recorder};
pub use sequencer::Sequencer;
