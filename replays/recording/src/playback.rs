//! Simulating a replay again, and checking it against its hashes.

use std::io::BufRead;
use std::sync::Arc;

use phalanx_lockstep::{
    EndStatus, Game, GameError, MatchEnd, OldMatch, Refusal, Simulation, StateHash, Tick, Turn, catch_panic,
};

use phalanx_match::MatchCore;

use crate::reader::PatchMode;
use crate::version::{ActiveVersion, RecordedVersion};
use crate::{Header, ReadError, Reader, Record, Rejected, RepeatedUpgrade, ReplayFault, Upgrade, Verified};

/// Simulates a whole replay again, and compares every tick's hash and the result.
pub fn verify<G: Game>(game: &G, source: impl BufRead) -> Result<Verified, Rejected> {
    let (reader, header) = Reader::new(source)?;
    verify_rest(game, reader, header)
}

/// Like [`verify`], after [`Reader::new`]. So the caller can inspect the header of a source that can be read only once.
pub fn verify_rest<G: Game>(game: &G, reader: Reader<impl BufRead>, header: Header) -> Result<Verified, Rejected> {
    let mut playback = Playback::at_start(game, &header, reader)?;
    let mut upgrades = Vec::new();
    loop {
        if let Some(upgrade) = playback.step_upgrade()? {
            upgrades.push(RepeatedUpgrade { tick: upgrade.snapshot.tick, game_version: upgrade.version });
        } else if let PlaybackStep::End(end) = playback.step()? {
            return Ok(Verified { header, end, upgrades });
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
///
/// It repeats each upgrade, and goes on in the new version. That takes a game with all of the replay's versions, as
/// `phalanx_engines::SimVersions` gives. Any other plays only the part that is in its own version.
pub struct Playback<S, R> {
    reader: Reader<R>,
    version: ActiveVersion<S>,
    core: MatchCore<S>,
    /// The last tick whose hash was confirmed.
    verified_to: Option<Tick>,
    /// The record after the turn that was last applied, or the error in its place.
    lookahead: Option<Result<Option<Record>, ReadError>>,
}

impl<S: Simulation + 'static, R: BufRead> Playback<S, R> {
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
        let start = || -> Result<_, ReplayFault> {
            let version = ActiveVersion::new(game, &RecordedVersion::first(header))?;
            let create = || -> Result<_, ReplayFault> {
                Ok(catch_panic(|| MatchCore::create(version.game(game), &header.setup))??)
            };
            Ok((create().map_err(|fault| version.attribute_to_build(fault))?, version))
        };
        match start() {
            Ok((core, version)) => Ok(Self { reader, version, core, verified_to: None, lookahead: None }),
            Err(fault) => match reader.skip_to_signature() {
                Err(forged @ ReadError::Forged { .. }) => Err(forged.into()),
                _ => Err(fault.into()),
            },
        }
    }

    /// Restores the match, for a reader that is positioned just before a snapshot or an upgrade. It gives the reader's
    /// source back if the game does not accept that state.
    pub(crate) fn at_snapshot<G: Game<Sim = S>>(
        game: &G,
        recorded: &RecordedVersion,
        mut reader: Reader<R>,
        limit_bytes: usize,
    ) -> Result<Result<Self, R>, Rejected> {
        let tick = reader.position().tick;
        let version = ActiveVersion::new(game, recorded).map_err(ReplayFault::from)?;
        let (Some(Record::Snapshot(snapshot)) | Some(Record::Upgrade(Upgrade { snapshot, .. }))) =
            reader.next_with(PatchMode::Apply)?
        else {
            return Err(ReplayFault::WrongSnapshot(tick).into());
        };
        let state = reader.state_of(&snapshot, limit_bytes);
        let core = catch_panic(|| MatchCore::restore(version.game(game), &recorded.setup, &state?).ok());
        Ok(match core.ok().flatten().filter(|core| core.tick() == tick) {
            Some(core) => Ok(Self { reader, version, core, verified_to: None, lookahead: None }),
            None => Err(reader.into_source()),
        })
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

    /// Repeats the next upgrade at the current tick, if there is one, and returns its record. [`step`](Self::step) and
    /// [`advance_to`](Self::advance_to) repeat all of them by themselves.
    fn step_upgrade(&mut self) -> Result<Option<Upgrade>, Rejected> {
        self.guarded(Self::try_step_upgrade)
    }

    /// The hash of the state at the current tick.
    pub fn hash(&self) -> StateHash {
        self.core.hash()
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
            _ => self.version.attribute_to_build(fault),
        };
        let position = self.reader.position();
        if matches!(fault, ReplayFault::Read(ReadError::Forged { .. })) {
            return Rejected { verified_to: self.verified_to.min(position.signed_to), signed_to: None, fault };
        }
        let signed_to = position.awaits_signature().then(|| position.signed_to.unwrap_or(Tick(0)));
        Rejected { verified_to: self.verified_to, signed_to, fault }
    }

    /// Checks the snapshots and repeats the upgrades of this tick, and returns the record after them.
    fn check_states(&mut self) -> Result<Result<Option<Record>, ReadError>, ReplayFault> {
        while self.try_step_upgrade()?.is_some() {}
        Ok(self.lookahead.take().unwrap_or_else(|| self.read()))
    }

    /// Checks the snapshots up to the next other record. If that is an upgrade it repeats it, and otherwise keeps it.
    fn try_step_upgrade(&mut self) -> Result<Option<Upgrade>, ReplayFault> {
        loop {
            match self.lookahead.take().unwrap_or_else(|| self.read()) {
                Ok(Some(Record::Snapshot(snapshot))) => {
                    let ours = self.core.sim().snapshot();
                    if self.reader.state_of(&snapshot, ours.len()).as_deref() != Some(&ours) {
                        return Err(ReplayFault::WrongSnapshot(self.core.tick()));
                    }
                }
                Ok(Some(Record::Upgrade(upgrade))) => return self.repeat_upgrade(&upgrade).map(|()| Some(upgrade)),
                other => {
                    self.lookahead = Some(other);
                    return Ok(None);
                }
            }
        }
    }

    /// Converts the state as the record's version does, and checks that the record has the same setup and state.
    fn repeat_upgrade(&mut self, upgrade: &Upgrade) -> Result<(), ReplayFault> {
        self.check_hash(upgrade.old_hash)?;
        let tick = self.core.tick();
        let (resolver, old_game, old) = match &self.version {
            ActiveVersion::Resolved { resolver, game, recorded } => (Arc::clone(resolver), game, recorded),
            ActiveVersion::Single { version, .. } => {
                return Err(GameError::other_version(upgrade.version, *version).into());
            }
        };
        let new = RecordedVersion::upgraded(&old.setup, tick, upgrade.version, upgrade.build, &upgrade.setup)?;
        let old_match = OldMatch::capture(&**old_game, &old.setup, self.core.sim())?;
        let game = resolver.resolve(&new.setup, new.build)?;
        self.version = ActiveVersion::Resolved { resolver, game: Arc::clone(&game), recorded: new.clone() };
        let (setup, core) = MatchCore::upgrade(&*game, old_match)?;
        let state = core.sim().snapshot();
        if setup != new.setup || upgrade.snapshot.state.unpack(state.len()).as_ref() != Ok(&state) {
            return Err(ReplayFault::WrongUpgrade(tick));
        }
        self.core = core;
        Ok(())
    }

    /// Checks the current state against the next record, without consuming that.
    ///
    /// A replay that is truncated here has no hash for this tick, which is only an error of the next step.
    fn check_lookahead(&mut self) -> Result<(), ReplayFault> {
        let record = self.check_states()?;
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
        let record = self.check_states()??;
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
                Some(Record::Note(_) | Record::Session(_)) => {}
                record => return Ok(record),
            }
        }
    }
}
