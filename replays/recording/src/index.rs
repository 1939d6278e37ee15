//! The seek index: where a replay's snapshots are, so that any tick can be reached from the last one before it.

use std::io::{BufRead, Seek};
use std::ops::Range;

use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{BuildFingerprint, Compressed, Game, MatchEnd, MatchSetup, Tick};

use crate::reader::PatchMode;
use crate::version::RecordedVersion;
use crate::{
    FORMAT_VERSION, Header, Playback, ReadError, Reader, Record, Rejected, ReplayFault, ReplayPosition, Snapshot,
};

/// The prefix that tells a save's session state from a host's.
pub const SAVE_MAGIC: &[u8] = b"phalanx save";

/// A replay's seek index, built in one pass without simulating. It is never stored, so it can't be stale or forged.
#[derive(Debug)]
pub struct Index {
    header: Header,
    /// The keyframes: one after the header, and one before each later tick's last upgrade, or else its first snapshot.
    keyframes: Vec<Keyframe>,
    /// The position before each snapshot.
    snapshots: Vec<ReplayPosition>,
    upgrades: Vec<VersionChange>,
    last_tick: Tick,
    signed_to: Option<Tick>,
    /// How much of the file the last good signature covers.
    pub(crate) signed_bytes: u64,
    end: Result<MatchEnd, ReadError>,
    is_save: bool,
}

/// A position from which playback can start.
#[derive(Debug)]
struct Keyframe {
    position: ReplayPosition,
    /// The range of `Index::snapshots` that the snapshot here is a patch to, oldest first.
    bases: Range<usize>,
    /// How many upgrades the state here has been through.
    upgrades: usize,
}

/// An upgrade in a replay, without its state.
#[derive(Debug)]
pub struct VersionChange {
    /// The tick from which the new version simulates.
    pub tick: Tick,
    /// The new version.
    pub version: u32,
    /// The fingerprint of the build that made the upgrade.
    pub build: Option<BuildFingerprint>,
    setup: Compressed,
}

impl Index {
    /// Reads a replay as far as it is intact, and checks its hash chain and signatures. Only a bad header is an error.
    pub fn build(source: impl BufRead) -> Result<Self, ReadError> {
        Self::build_with(source, |_| {})
    }

    /// Like [`build`](Self::build), and calls `visit` with every record but the snapshots.
    pub fn build_with(source: impl BufRead, mut visit: impl FnMut(&Record)) -> Result<Self, ReadError> {
        Self::build_with_offsets(source, |record, _| visit(record))
    }

    pub(crate) fn build_with_offsets(
        source: impl BufRead,
        mut visit: impl FnMut(&Record, u64),
    ) -> Result<Self, ReadError> {
        let (mut reader, header) = Reader::new(source)?;
        let mut keyframes = vec![Keyframe { position: reader.position(), bases: 0..0, upgrades: 0 }];
        let mut upgrades = Vec::new();
        let mut snapshots = Vec::new();
        let mut ends_with_save = false;
        let end = loop {
            let before = reader.position();
            let record = reader.next_with(PatchMode::Count);
            if let Ok(Some(record)) = &record {
                ends_with_save = matches!(
                    record,
                    Record::Snapshot(Snapshot { session_state, .. }) | Record::Session(session_state)
                        if session_state.starts_with(SAVE_MAGIC)
                );
                if !matches!(record, Record::Snapshot(_)) {
                    visit(record, before.offset_bytes);
                }
            }
            match record {
                Ok(Some(Record::Snapshot(_))) => {
                    let is_first = keyframes.last().is_some_and(|last| last.position.tick < before.tick);
                    // Any number of snapshots may share a tick, so only those stay that a patch could build on.
                    if !is_first && reader.base_count() == 0 {
                        snapshots.truncate(keyframes.last().map_or(0, |last| last.bases.end + 1));
                    }
                    let bases = snapshots.len() - reader.base_count()..snapshots.len();
                    if is_first {
                        keyframes.push(Keyframe { position: before, bases, upgrades: upgrades.len() });
                    }
                    snapshots.push(before);
                }
                Ok(Some(Record::Upgrade(upgrade))) => {
                    let tick = before.tick;
                    upgrades.push(VersionChange {
                        tick,
                        version: upgrade.version,
                        build: upgrade.build,
                        setup: upgrade.setup,
                    });
                    // Playback from the first keyframe repeats an upgrade at tick 0, and so does not trust it.
                    if tick > Tick(0) {
                        keyframes.pop_if(|last| last.position.tick == tick);
                        let bases = snapshots.len()..snapshots.len();
                        keyframes.push(Keyframe { position: before, bases, upgrades: upgrades.len() });
                    }
                }
                Ok(Some(Record::End(end))) => break reader.next_record().map(|_| end),
                Ok(_) => {}
                Err(error) => break Err(error),
            }
        };
        // A turn that made the host's simulation panic is on record, but led to no tick.
        let last_tick = end.as_ref().map_or(Tick(u32::MAX), |end| end.ticks).min(reader.position().tick);
        let signed_to = reader.position().signed_to.min(Some(last_tick));
        let signed_bytes = reader.position().signed_bytes;
        let is_save = ends_with_save && header.signer().is_none() && matches!(end, Err(ReadError::CutShort { .. }));
        Ok(Self { header, keyframes, snapshots, upgrades, last_tick, signed_to, signed_bytes, end, is_save })
    }

    /// The replay's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The replay's format. One that began in an earlier format has the current one from its first upgrade on.
    pub fn format(&self) -> u16 {
        if self.upgrades.is_empty() { self.header.format } else { FORMAT_VERSION }
    }

    /// The changes of the simulation's version, in order.
    pub fn upgrades(&self) -> &[VersionChange] {
        &self.upgrades
    }

    /// The setup with which the turn of a tick was simulated, and the fingerprint of that build.
    pub fn setup_at(&self, tick: Tick) -> Result<(MatchSetup, Option<BuildFingerprint>), ReplayFault> {
        let version = self.version_after(self.upgrades.partition_point(|upgrade| upgrade.tick <= tick))?;
        Ok((version.setup, version.build))
    }

    fn version_after(&self, upgrades: usize) -> Result<RecordedVersion, ReplayFault> {
        match self.upgrades[..upgrades].last() {
            None => Ok(RecordedVersion::first(&self.header)),
            Some(last) => {
                RecordedVersion::upgraded(&self.header.setup, last.tick, last.version, last.build, &last.setup)
            }
        }
    }

    /// The last tick that can be reached.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// The tick of the last good signature. Only up to there is the replay known to be its [signer](Header::signer)'s.
    pub fn signed_to(&self) -> Option<Tick> {
        self.signed_to
    }

    /// How the match ended, or why the replay does not get that far. Neither has been simulated.
    pub fn end(&self) -> Result<&MatchEnd, &ReadError> {
        self.end.as_ref()
    }

    /// Whether the file is a saved match. A save has no [end](Self::end), although nothing is missing from it.
    pub fn is_save(&self) -> bool {
        self.is_save
    }

    /// The ticks that can be reached without simulating: 0, and those of the snapshots.
    pub fn keyframes(&self) -> impl ExactSizeIterator<Item = Tick> {
        self.keyframes.iter().map(|keyframe| keyframe.position.tick)
    }

    /// Returns a playback at `tick`, or at the [last tick](Self::last_tick) if that is earlier.
    ///
    /// `source` is the same replay. The state is checked against the replay's hash, but the history before it is not.
    pub fn seek<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        source: R,
        tick: Tick,
    ) -> Result<Playback<G::Sim, R>, Rejected> {
        let tick = tick.min(self.last_tick);
        let keyframe = self.keyframes.partition_point(|keyframe| keyframe.position.tick <= tick) - 1;
        let mut playback = self.play_from_or_before(game, source, keyframe)?;
        playback.advance_to(tick)?;
        Ok(playback)
    }

    /// Returns a playback at one of the [keyframes](Self::keyframes). If that snapshot does not load, the playback is at an
    /// earlier one, and has to be advanced.
    pub(crate) fn play_from_or_before<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        mut source: R,
        mut keyframe: usize,
    ) -> Result<Playback<G::Sim, R>, Rejected> {
        let mut step = 1;
        loop {
            match self.play_from(game, source, keyframe, MAX_SNAPSHOT_BYTES)? {
                Ok(playback) => return Ok(playback),
                Err(unused) => source = unused,
            }
            keyframe = keyframe.saturating_sub(step);
            step *= 2;
        }
    }

    /// Returns a playback at one of the keyframes, or gives the source back if its snapshot does not load within
    /// `limit_bytes`.
    pub(crate) fn play_from<G: Game, R: BufRead + Seek>(
        &self,
        game: &G,
        source: R,
        keyframe: usize,
        limit_bytes: usize,
    ) -> Result<Result<Playback<G::Sim, R>, R>, Rejected> {
        let Keyframe { position, bases, upgrades } = &self.keyframes[keyframe];
        let reader = Reader::resume(source, &self.snapshots[bases.clone()], *position, &self.header)?;
        match keyframe {
            0 => Playback::at_start(game, &self.header, reader).map(Ok),
            _ => Playback::at_snapshot(game, &self.version_after(*upgrades)?, reader, limit_bytes),
        }
    }
}
