//! The interface through which a match is recorded.

use std::convert::Infallible;

use phalanx_lockstep::{Compressed, EndStatus, MatchEnd, Note, StateHash, Tick, Turn};

/// The destination of a match's records, such as a replay in memory or a host's journal. Its methods must not block.
pub trait Recorder {
    /// Why a record was not taken.
    type Error;

    /// Records a turn, with the hash of the state that it is about to be applied to.
    fn record_turn(&mut self, hash: StateHash, turn: &Turn) -> Result<(), Self::Error>;

    /// Records something that happened around the match.
    fn record_note(&mut self, note: &Note) -> Result<(), Self::Error>;

    /// Records the state that the next turn will be applied to, with what the driver needs to go on from there.
    fn record_snapshot(&mut self, tick: Tick, state: Compressed, session_state: Vec<u8>) -> Result<(), Self::Error>;

    /// Records the end, and returns the result as a reader of the records will find it.
    fn record_end(&mut self, ticks: Tick, hash: StateHash, status: EndStatus) -> Result<MatchEnd, Self::Error>;
}

/// The recorder of a match that is not recorded.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoRecorder;

impl Recorder for NoRecorder {
    type Error = Infallible;

    fn record_turn(&mut self, _: StateHash, _: &Turn) -> Result<(), Infallible> {
        Ok(())
    }

    fn record_note(&mut self, _: &Note) -> Result<(), Infallible> {
        Ok(())
    }

    fn record_snapshot(&mut self, _: Tick, _: Compressed, _: Vec<u8>) -> Result<(), Infallible> {
        Ok(())
    }

    fn record_end(&mut self, ticks: Tick, hash: StateHash, status: EndStatus) -> Result<MatchEnd, Infallible> {
        Ok(MatchEnd::new(ticks, hash, status))
    }
}
