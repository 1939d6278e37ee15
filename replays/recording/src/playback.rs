//! Simulating a replay again, and checking it against its hashes.

use std::io::BufRead;

use phalanx_lockstep::{EndStatus, Game, MatchEnd, Refusal, Simulation, StateHash, Tick, Turn, catch_panic};

use phalanx_match::MatchCore;

use crate::reader::PatchMode;
use crate::{Header, ReadError, Reader, Record, Rejected, ReplayFault, Verified};

/// Simulates a whole replay again, and compares every tick's hash and the result.
pub fn verify<G: Game>(game: &G, source: impl BufRead) -> Result<Verified, Rejected> {
    let (reader, header) = Reader::new(source)?;
    verify_rest(game, reader, header)
}

/// Like [`verify`], after [`Reader::new`]. So the caller can inspect the header of a source that can be read only once.
pub fn verify_rest<G: Game>(game: &G, reader: Reader<impl BufRead>, header: Header) -> Result<Verified, Rejected> {
    let mut playback = Playback::at_start(game, &header, reader)?;
    loop {
        if let PlaybackStep::End(end) = playback.step()? {
            return Ok(Verified { header, end });
        }
    }
}

/// The result of [`Playback::step`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlaybackStep {
    /// This turn was applied.
    #[non_exhaustive]
    Turn {
        /// The players' inputs.
        turn: Turn,
        /// The inputs that the game refused.
        refusals: Vec<Refusal>,
        /// The hash of the state after it.
        hash: StateHash,
    },
    /// The replay is over, and all of it verified.
    End(MatchEnd),
}

/// A replay being simulated, a turn at a time. It is not to be stepped again after an end or a rejection.
pub struct Playback<S, R> {
    reader: Reader<R>,
    core: MatchCore<S>,
    /// The last tick whose hash was confirmed.
    verified_to: Option<Tick>,
    /// The record after the turn that was last applied, or the error in its place.
    lookahead: Option<Result<Option<Record>, ReadError>>,
}

impl<S: Simulation, R: BufRead> Playback<S, R> {
    /// Reads the header, and creates the match at tick 0.
    pub fn new<G: Game<Sim = S>>(game: &G, source: R) -> Result<(Self, Header), Rejected> {
        let (reader, header) = Reader::new(source)?;
        Ok((Self::at_start(game, &header, reader)?, header))
    }

    /// Creates the match, for a reader that is positioned just after the header.
    pub(crate) fn at_start<G: Game<Sim = S>>(
        game: &G,
        header: &Header,
        mut reader: Reader<R>,
    ) -> Result<Self, Rejected> {
        let start = || -> Result<_, ReplayFault> { Ok(catch_panic(|| MatchCore::create(game, &header.setup))??) };
        match start() {
            Ok(core) => Ok(Self { reader, core, verified_to: None, lookahead: None }),
            Err(fault) => match reader.skip_to_signature() {
                Err(forged @ ReadError::Forged { .. }) => Err(forged.into()),
                _ => Err(fault.into()),
            },
        }
    }

    /// Restores the match, for a reader that is positioned just before a snapshot.
    pub(crate) fn at_snapshot<G: Game<Sim = S>>(
        game: &G,
        header: &Header,
        mut reader: Reader<R>,
        limit_bytes: usize,
    ) -> Result<Self, Rejected> {
        let tick = reader.position().tick;
        let start = || -> Result<_, ReplayFault> {
            header.setup.check(game.name(), game.version())?;
            let Some(Record::Snapshot(snapshot)) = reader.next_with(PatchMode::Apply)? else {
                return Err(ReplayFault::WrongSnapshot(tick));
            };
            let state = reader.state_of(&snapshot, limit_bytes);
            let core = catch_panic(|| MatchCore::restore(game, &header.setup, &state?).ok())?;
            let core = core.filter(|core| core.tick() == tick).ok_or(ReplayFault::WrongSnapshot(tick))?;
            Ok(Self { reader, core, verified_to: None, lookahead: None })
        };
        start().map_err(Rejected::from)
    }

    /// Steps to a tick, and checks the state there against the replay's snapshot and hash for it.
    ///
    /// It stops early at the replay's end, and returns that.
    pub fn advance_to(&mut self, tick: Tick) -> Result<Option<MatchEnd>, Rejected> {
        while self.core.tick() < tick {
            if let PlaybackStep::End(end) = self.step()? {
                return Ok(Some(end));
            }
        }
        self.guarded(Self::check_lookahead)?;
        Ok(None)
    }

    /// Checks the current state against the replay, and applies the next turn.
    pub fn step(&mut self) -> Result<PlaybackStep, Rejected> {
        self.guarded(Self::try_step)
    }

    /// The simulation at the current tick.
    pub fn sim(&self) -> &S {
        self.core.sim()
    }

    /// Runs `work`, and turns a fault or a panic into a rejection.
    fn guarded<T>(&mut self, work: fn(&mut Self) -> Result<T, ReplayFault>) -> Result<T, Rejected> {
        let result = catch_panic(|| work(self)).unwrap_or_else(|panicked| Err(panicked.into()));
        result.map_err(|fault| self.reject(fault))
    }

    /// Builds the rejection for a fault.
    /// It reads on to the next signature, which alone tells a host's fault from a forgery.
    fn reject(&mut self, fault: ReplayFault) -> Rejected {
        let signature = match (&fault, self.lookahead.take()) {
            (ReplayFault::Read(_), _) => Ok(()),
            (_, Some(Err(error))) => Err(error),
            _ => self.reader.skip_to_signature(),
        };
        let fault = match signature {
            Err(ReadError::Forged { offset_bytes, tick, signed_to, .. }) => {
                ReadError::Forged { offset_bytes, tick, signed_to, differs_at: fault.differs_at() }.into()
            }
            _ => fault,
        };
        let position = self.reader.position();
        if matches!(fault, ReplayFault::Read(ReadError::Forged { .. })) {
            return Rejected { verified_to: self.verified_to.min(position.signed_to), signed_to: None, fault };
        }
        let signed_to = position.awaits_signature().then(|| position.signed_to.unwrap_or(Tick(0)));
        Rejected { verified_to: self.verified_to, signed_to, fault }
    }

    /// Checks any snapshots of this tick, and returns the record after them.
    fn check_snapshots(&mut self) -> Result<Result<Option<Record>, ReadError>, ReplayFault> {
        let mut record = self.lookahead.take().unwrap_or_else(|| self.read());
        while let Ok(Some(Record::Snapshot(snapshot))) = record {
            let ours = self.core.sim().snapshot();
            if self.reader.state_of(&snapshot, ours.len()).as_deref() != Some(&ours) {
                return Err(ReplayFault::WrongSnapshot(self.core.tick()));
            }
            record = self.read();
        }
        Ok(record)
    }

    /// Checks the current state against the next record, without consuming that.
    ///
    /// A replay that is truncated here has no hash for this tick, which is only an error of the next step.
    fn check_lookahead(&mut self) -> Result<(), ReplayFault> {
        let record = self.check_snapshots()?;
        match &record {
            Ok(Some(Record::Turn { hash, .. })) => self.check_hash(*hash)?,
            Ok(Some(Record::End(end))) if end.ticks == self.core.tick() => self.check_hash(end.hash)?,
            _ => {}
        }
        self.lookahead = Some(record);
        Ok(())
    }

    fn try_step(&mut self) -> Result<PlaybackStep, ReplayFault> {
        let tick = self.core.tick();
        let record = self.check_snapshots()??;
        let turn = match record {
            Some(Record::Turn { hash, turn }) => {
                self.check_hash(hash)?;
                turn
            }
            Some(Record::End(end)) => return self.finish(end),
            _ => return Err(ReplayFault::WrongEnd(tick)),
        };
        if self.core.outcome().is_some() {
            return Err(ReplayFault::WrongEnd(tick));
        }
        match self.read() {
            // The turn that made the host's simulation panic is on record, but was never completed.
            Ok(Some(Record::End(end))) if end.ticks == tick && matches!(end.conclusion, EndStatus::Aborted(_)) => {
                return self.finish(end);
            }
            lookahead => self.lookahead = Some(lookahead),
        }
        let refusals = self.core.step(&turn)?;
        Ok(PlaybackStep::Turn { turn, refusals, hash: self.core.hash() })
    }

    fn finish(&mut self, end: MatchEnd) -> Result<PlaybackStep, ReplayFault> {
        let tick = self.core.tick();
        if end.ticks != tick {
            return Err(ReplayFault::WrongEnd(tick));
        }
        self.check_hash(end.hash)?;
        let recorded = match &end.conclusion {
            EndStatus::Decided(outcome) => Some(outcome),
            EndStatus::Aborted(_) => None,
        };
        if recorded != self.core.outcome() {
            return Err(ReplayFault::WrongEnd(tick));
        }
        self.read()?;
        Ok(PlaybackStep::End(end))
    }

    fn check_hash(&mut self, recorded: StateHash) -> Result<(), ReplayFault> {
        let tick = self.core.tick();
        if recorded != self.core.hash() {
            return Err(ReplayFault::Diverged { tick, recorded, simulated: self.core.hash() });
        }
        self.verified_to = Some(tick);
        Ok(())
    }

    /// Reads the next record that concerns the simulation.
    ///
    /// A patched state is not compressed again: a compressor for each would cost time, and leave megabytes with the
    /// allocator.
    fn read(&mut self) -> Result<Option<Record>, ReadError> {
        loop {
            match self.reader.next_with(PatchMode::Apply)? {
                Some(Record::Note(_)) => {}
                record => return Ok(record),
            }
        }
    }
}
