//! Reaching a tick from the last snapshot before it.

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{BuildFingerprint, Compressed, Game, MatchSetup, Refusal, StateHash, Tick, Turn, catch_panic};
use phalanx_match::MatchCore;

use crate::version::RecordedVersion;
use crate::{Header, Record, ReplayFault, Upgrade};

/// Buffer of the last snapshot and the turns since, which is enough to rebuild the state after the records so far.
///
/// If that fails, its [`fallback`](Self::fallback) is given the same records, and starts from an earlier snapshot.
#[derive(Debug)]
pub struct Seeker {
    version: RecordedVersion,
    snapshot: Option<(Tick, Compressed)>,
    turns: Vec<(StateHash, Turn)>,
    /// The hash of the state after the turns, if a record gives it.
    last_hash: Option<StateHash>,
    /// The ticks of the snapshots that were taken since the start or the last upgrade.
    snapshot_ticks: Vec<Tick>,
    /// Snapshots from this tick on are passed over.
    skip_from: Tick,
    /// How many snapshots a fallback goes back. It doubles, so that all tries together cost at most twice the last.
    fallback_step: usize,
}

impl Seeker {
    /// A seeker at tick 0 of a replay.
    pub fn new(header: &Header) -> Self {
        Self {
            version: RecordedVersion::first(header),
            snapshot: None,
            turns: Vec::new(),
            last_hash: None,
            snapshot_ticks: Vec::new(),
            skip_from: Tick(u32::MAX),
            fallback_step: 1,
        }
    }

    /// A new seeker for the same replay, which passes over the snapshot that this one starts from. `None` if this one
    /// starts from tick 0 or from an upgrade.
    pub fn fallback(&self, header: &Header) -> Option<Self> {
        let skip_from = *self.snapshot_ticks.get(self.snapshot_ticks.len().saturating_sub(self.fallback_step))?;
        Some(Self { skip_from, fallback_step: 2 * self.fallback_step, ..Self::new(header) })
    }

    /// Like [`fallback`](Self::fallback), and passes over all snapshots.
    pub fn without_snapshots(&self, header: &Header) -> Option<Self> {
        self.fallback(header).map(|seeker| Self { skip_from: Tick(0), ..seeker })
    }

    /// Sets the hash that the state after the last turn must have.
    pub fn expect_hash(&mut self, hash: StateHash) {
        self.last_hash = Some(hash);
    }

    /// Whether this is a snapshot that the seeker passes over.
    pub fn skips(&self, record: &Record) -> bool {
        matches!(record, Record::Snapshot(snapshot) if snapshot.tick >= self.skip_from)
    }

    /// Adds a replay's next record. Nothing is simulated yet.
    pub fn push(&mut self, record: Record) -> Result<(), ReplayFault> {
        let snapshot = match record {
            _ if self.skips(&record) => return Ok(()),
            Record::Turn { hash, turn } => {
                self.turns.push((hash, turn));
                return Ok(());
            }
            Record::Snapshot(snapshot) => {
                self.snapshot_ticks.push(snapshot.tick);
                snapshot
            }
            Record::Upgrade(Upgrade { version, build, setup, snapshot, .. }) => {
                self.version = RecordedVersion::upgraded(self.setup(), snapshot.tick, version, build, &setup)?;
                self.snapshot_ticks.clear();
                snapshot
            }
            Record::Note(_) | Record::Session(_) | Record::End(_) => return Ok(()),
        };
        self.snapshot = Some((snapshot.tick, snapshot.state));
        self.turns.clear();
        Ok(())
    }

    /// The tick that the records so far lead to.
    pub fn tick(&self) -> Tick {
        Tick(self.start().0 + self.turns.len() as u32)
    }

    /// The tick from which it simulates.
    pub fn start(&self) -> Tick {
        self.snapshot.as_ref().map_or(Tick(0), |(tick, _)| *tick)
    }

    /// The setup after the last upgrade so far.
    pub fn setup(&self) -> &MatchSetup {
        &self.version.setup
    }

    /// The fingerprint that is recorded with that setup.
    pub fn build(&self) -> Option<BuildFingerprint> {
        self.version.build
    }

    /// Restores the snapshot and simulates the turns, checking each state against its recorded hash. `game` has the
    /// version of [`setup`](Self::setup).
    ///
    /// `on_step` is called with every turn, and the inputs of it that the game refused.
    pub fn simulate<G: Game>(
        &self,
        game: &G,
        mut on_step: impl FnMut(&Turn, &[Refusal]),
    ) -> Result<MatchCore<G::Sim>, ReplayFault> {
        let mut core = match &self.snapshot {
            None => catch_panic(|| MatchCore::create(game, self.setup()))??,
            Some((tick, state)) => {
                let state = state.unpack(MAX_SNAPSHOT_BYTES).map_err(|_| ReplayFault::WrongSnapshot(*tick))?;
                let core = catch_panic(|| MatchCore::restore(game, self.setup(), &state))??;
                if core.tick() != *tick {
                    return Err(ReplayFault::WrongSnapshot(*tick));
                }
                core
            }
        };
        for (recorded, turn) in &self.turns {
            if core.hash() != *recorded {
                return Err(ReplayFault::Diverged { tick: turn.tick, recorded: *recorded, simulated: core.hash() });
            }
            if core.outcome().is_some() {
                return Err(ReplayFault::WrongEnd(turn.tick));
            }
            on_step(turn, &core.step(turn)?);
        }
        match self.last_hash.filter(|&recorded| recorded != core.hash()) {
            Some(recorded) => Err(ReplayFault::Diverged { tick: core.tick(), recorded, simulated: core.hash() }),
            None => Ok(core),
        }
    }
}
