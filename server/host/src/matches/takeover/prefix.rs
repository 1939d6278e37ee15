//! The part of a replay that a takeover copies, and making it by simulating that replay again.

use std::fmt;
use std::io::{self, BufRead};
use std::sync::Arc;

use phalanx_engines::earlier_version;
use phalanx_lockstep::{
    BuildFingerprint, Game, GameError, MatchSettings, MatchSetup, Note, OldMatch, PlayerId, StateHash, Tick,
};
use phalanx_match::MatchCore;
use phalanx_protocol::SessionRecovery;
use phalanx_recording::{Header, ReadError, Reader, Record, Rejected, ReplayFault, Snapshot, Upgrade, Writer};

use super::TakeoverFault;

/// The largest [`ReplayPrefix`]. It is held in memory until the match starts.
pub(crate) const MAX_PREFIX_BYTES: usize = 256 << 20;

/// The part of a replay that a takeover copies to the start of its own journal.
///
/// It is encoded as a replay without a host or an end: the notes that say where the turns are from, the turns, and
/// snapshots and upgrades with a blank session state, of which the last is the state to start from.
///
/// The notes come first, so that no cut copy of a journal shows the turns without them.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ReplayPrefix(pub(crate) Arc<[u8]>);

impl ReplayPrefix {
    pub(crate) fn header(&self) -> Result<Header, ReadError> {
        Reader::new(&*self.0).map(|(_, header)| header)
    }

    pub(crate) fn records(&self) -> Result<impl Iterator<Item = Result<Record, ReadError>>, ReadError> {
        let (mut reader, _) = Reader::new(&*self.0)?;
        Ok(std::iter::from_fn(move || self.next_record(&mut reader).transpose()))
    }

    /// How many turns it has.
    pub(crate) fn turns(&self) -> usize {
        let records = self.records().into_iter().flatten().map_while(Result::ok);
        records.filter(|record| matches!(record, Record::Turn { .. })).count()
    }

    /// The same prefix with an upgrade at its end.
    pub(crate) fn with_upgrade(&self, upgrade: &Upgrade) -> Result<Self, ReadError> {
        let (mut reader, _) = Reader::new(&*self.0)?;
        while self.next_record(&mut reader)?.is_some() {}
        let mut writer = Writer::resume(self.0.to_vec(), reader.position());
        writer.upgrade(upgrade).map_err(ReadError::Io)?;
        Ok(Self(writer.get_ref().as_slice().into()))
    }

    fn next_record(&self, reader: &mut Reader<&[u8]>) -> Result<Option<Record>, ReadError> {
        if reader.position().offset_bytes() < self.0.len() as u64 { reader.next_record() } else { Ok(None) }
    }
}

impl fmt::Debug for ReplayPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReplayPrefix({} bytes)", self.0.len())
    }
}

/// A prefix, with the state that it leads to.
pub(super) struct CopiedPrefix {
    pub(super) prefix: ReplayPrefix,
    /// The setup in the game's current version.
    pub(super) setup: MatchSetup,
    pub(super) defeated: Vec<PlayerId>,
}

/// Simulates a replay up to a tick, each part in its own version, and copies it. It trusts none of the replay's snapshots
/// and upgrades, but makes its own. If the tick is in an earlier version, the prefix ends with an upgrade.
pub(super) fn copy(
    game: &impl Game,
    replay: impl BufRead,
    notes: &[Note],
    until: Tick,
) -> Result<CopiedPrefix, TakeoverFault> {
    let (reader, header) = Reader::new(replay).map_err(Rejected::from)?;
    let mut version = header.setup.version;
    if header.setup.game != game.name() || version > game.version() {
        header.setup.check(game.name(), game.version()).map_err(rejected)?;
    }
    let earlier = |version| earlier_version(game, version).map_err(|error| rejected(GameError::from(error)));
    let build = if version == game.version() { game.fingerprint() } else { earlier(version)?.fingerprint() };
    let writer = Writer::new(Vec::new(), &Header::new(header.setup.clone()).with_build(build));
    let writer = writer.map_err(too_large(Tick(0)))?;
    let mut copier = PrefixCopier { reader, writer, until, setup: header.setup, recorded_build: header.build };
    for note in notes {
        copier.writer.note(note).map_err(too_large(Tick(0)))?;
    }
    let mut old = None;
    while version != game.version() {
        let old_game = earlier(version)?;
        let (core, next_version) = copier.copy_version(&old_game, old)?;
        old = Some((OldMatch::capture(&old_game, &copier.setup, core.sim()).map_err(rejected)?, core.hash()));
        version = next_version.unwrap_or(game.version());
    }
    let (mut core, next_version) = copier.copy_version(game, old)?;
    if let Some(newer) = next_version {
        return Err(rejected(GameError::other_version(newer, game.version())));
    }
    let state = core.snapshot().map_err(|error| TakeoverFault::NoSnapshot(until, error.to_string()))?;
    copier.write_snapshot(until, state)?;
    let prefix = ReplayPrefix(copier.writer.get_ref().as_slice().into());
    Ok(CopiedPrefix { prefix, setup: copier.setup, defeated: core.defeated() })
}

struct PrefixCopier<R> {
    reader: Reader<R>,
    writer: Writer<Vec<u8>>,
    until: Tick,
    /// The setup of the version that is being copied.
    setup: MatchSetup,
    /// The fingerprint that the replay records for that version.
    recorded_build: Option<BuildFingerprint>,
}

impl<R: BufRead> PrefixCopier<R> {
    /// Copies the turns of one version, from tick 0 or from the last state of the version before it.
    ///
    /// Returns its last state, and the version that the replay goes on in if that is before the wanted tick.
    fn copy_version<G: Game>(
        &mut self,
        game: &G,
        old: Option<(OldMatch, StateHash)>,
    ) -> Result<(MatchCore<G::Sim>, Option<u32>), TakeoverFault> {
        let mut core = match old {
            None => MatchCore::create(game, &self.setup).map_err(rejected)?,
            Some((old, old_hash)) => {
                let (setup, core, mut upgrade) = phalanx_engines::upgrade(game, old, old_hash).map_err(rejected)?;
                upgrade.snapshot.session_state = SessionRecovery::empty_session_state(setup.players());
                self.writer.upgrade(&upgrade).map_err(too_large(core.tick()))?;
                self.setup = setup;
                // This was the takeover's own upgrade, so the replay has no hash of its state.
                if core.tick() == self.until {
                    return Ok((core, None));
                }
                core
            }
        };
        let interval_ticks = MatchSettings::default().snapshot_interval_s * u32::from(self.setup.tick_rate);
        loop {
            let tick = core.tick();
            let record = self.next_hashed_record();
            let recorded = match &record {
                Some(Record::Turn { hash, .. } | Record::Upgrade(Upgrade { old_hash: hash, .. })) => Some(*hash),
                Some(Record::End(end)) => Some(end.hash),
                _ => None,
            };
            if let Some(recorded) = recorded.filter(|&recorded| recorded != core.hash()) {
                BuildFingerprint::check(self.recorded_build, game).map_err(rejected)?;
                return Err(rejected(ReplayFault::diverged(tick, recorded, core.hash())));
            }
            let turn = match record {
                _ if core.outcome().is_some() => return Err(TakeoverFault::Decided(tick)),
                _ if tick == self.until => return Ok((core, None)),
                Some(Record::Turn { turn, .. }) => turn,
                Some(Record::Upgrade(upgrade)) if upgrade.version > game.version() => {
                    self.recorded_build = upgrade.build;
                    return Ok((core, Some(upgrade.version)));
                }
                Some(Record::Upgrade(_)) => return Err(rejected(ReplayFault::WrongUpgrade(tick))),
                _ => return Err(TakeoverFault::PastTheEnd { wanted: self.until, last: tick }),
            };
            if tick.0 > 0
                && tick.0.is_multiple_of(interval_ticks)
                && let Some(state) = core.snapshot_if_valid().map_err(rejected)?
            {
                self.write_snapshot(tick, state)?;
            }
            self.writer.turn(core.hash(), &turn).map_err(too_large(tick))?;
            self.check_size(tick)?;
            core.step(&turn).map_err(rejected)?;
        }
    }

    /// The next record that has a state's hash. `None` where the replay is cut or damaged, which its index has shown to be
    /// no earlier than the wanted tick.
    fn next_hashed_record(&mut self) -> Option<Record> {
        let mut records = std::iter::from_fn(|| self.reader.next_record().ok()?);
        records.find(|record| matches!(record, Record::Turn { .. } | Record::Upgrade(_) | Record::End(_)))
    }

    fn write_snapshot(&mut self, tick: Tick, state: phalanx_lockstep::Compressed) -> Result<(), TakeoverFault> {
        let session_state = SessionRecovery::empty_session_state(self.setup.players());
        self.writer.snapshot(&Snapshot { tick, state, session_state }).map_err(too_large(tick))?;
        self.check_size(tick)
    }

    fn check_size(&self, tick: Tick) -> Result<(), TakeoverFault> {
        if self.writer.get_ref().len() > MAX_PREFIX_BYTES { Err(TakeoverFault::TooLarge(tick)) } else { Ok(()) }
    }
}

fn rejected(fault: impl Into<ReplayFault>) -> TakeoverFault {
    Rejected::from(fault.into()).into()
}

fn too_large(tick: Tick) -> impl Fn(io::Error) -> TakeoverFault {
    move |_| TakeoverFault::TooLarge(tick)
}
