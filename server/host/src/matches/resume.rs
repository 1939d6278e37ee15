//! Resuming a match that an earlier host left, and upgrading it if that host had an earlier version. Everything here runs
//! on a worker.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use phalanx_engines::Resumed;
use phalanx_lockstep::{Game, GameError, MatchEnd, MatchSetup, PlayerId, catch_panic};
use phalanx_protocol::{Fingerprint, MatchId, MatchManifest, MatchPhase, SeatOwner, SessionRecovery};
use phalanx_recording::{Header, ReadError, Reader, Record, ReplayFault, ReplayPosition, Seeker, Snapshot, Upgrade};
use tracing::warn;

use crate::HostError;
use crate::matches::open::{HostContext, OpenedMatch};
use crate::matches::takeover::ReplayPrefix;
use crate::matches::worker::{MatchWorker, strategy_named};
use crate::storage::access::AccessFile;
use crate::storage::journal::Journal;
use crate::storage::journal_file::JournalFile;
use crate::storage::torn_write::{back_up_torn_end, is_torn, is_unstarted};

/// What a journal holds, apart from the simulation's state.
struct JournalContents {
    recovery: SessionRecovery,
    end: Option<MatchEnd>,
    /// The position after the last intact record.
    position: ReplayPosition,
}

impl<G: Game> HostContext<G> {
    /// Resumes a match that has a manifest. If that fails, its files are left as they are. One that is over and can't be
    /// served any more only loses its manifest.
    pub(crate) fn resume(&self, id: &MatchId, now: impl Fn() -> Instant) -> Result<OpenedMatch<G>, HostError> {
        let (setup, manifest, prefix) = self.folder.read_manifest(id)?;
        let opened = match self.open_journal(id, &setup, prefix.is_some())? {
            Some((file, header)) => self.resume_journal(id, file, &header, &manifest, now)?,
            None => self.reopen_lobby(id, &setup, &manifest, prefix.as_ref(), now())?,
        };
        self.folder.mark_manifest_restorable(id, &setup, &manifest, prefix.as_ref());
        for player in (0..manifest.seats.len() as u8).map(PlayerId) {
            self.folder.mark_existing_restorable(&self.folder.token(id, player));
        }
        if opened.session.phase() != MatchPhase::Lobby {
            let path = self.folder.access(id);
            let access = AccessFile::encode(&manifest, opened.spectator_key);
            // A match that release 1 started has no such file.
            if !path.exists()
                && let Err(error) = self.folder.write_restorable(&path, access.clone())
            {
                warn!("{error}");
            }
            self.folder.mark_restorable(&path, access);
        }
        Ok(opened)
    }

    /// Opens a stored lobby. One of an earlier version is upgraded in memory, and its file changes only at its start.
    fn reopen_lobby(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        manifest: &MatchManifest,
        prefix: Option<&ReplayPrefix>,
        now: Instant,
    ) -> Result<OpenedMatch<G>, HostError> {
        let game = &*self.game;
        let refused = |error: GameError| HostError::Resume(self.folder.manifest(id), ReplayFault::from(error).into());
        if setup.game != game.name() || setup.version >= game.version() {
            return self.create(id, setup, manifest.clone(), prefix, now).map_err(|error| match error {
                HostError::Game(error) => refused(error),
                error => error,
            });
        }
        self.check_strategies(setup.version, manifest).map_err(refused)?;
        let upgraded = catch_panic(|| game.upgrade_setup(setup))?;
        let upgraded = upgraded.map_err(|error| refused(GameError::upgrade(setup.version, game.version(), error)))?;
        self.create(id, &upgraded, manifest.clone(), prefix, now)
    }

    /// Checks that the game still has the bots of a match of an earlier version.
    fn check_strategies(&self, version: u32, manifest: &MatchManifest) -> Result<(), GameError> {
        let seated = manifest.seats.iter().filter_map(|seat| match &seat.owner {
            SeatOwner::Bot(strategy) => Some(strategy),
            _ => None,
        });
        let mut named = seated.chain([&manifest.settings.replacement_bot]).filter(|name| !name.is_empty());
        match named.find(|name| strategy_named(&*self.game, name).is_none()) {
            Some(name) => Err(GameError::upgrade(version, self.game.version(), format!("it has no strategy {name:?}"))),
            None => Ok(()),
        }
    }

    /// Locks a match's journal, and checks its header. `None` if the match has not started.
    fn open_journal(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        has_prefix: bool,
    ) -> Result<Option<(File, Header)>, HostError> {
        let path = self.folder.replay(id);
        let file = match JournalFile::claim(&path) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(HostError::JournalInUse(path)),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file.map_err(HostError::file("resume", &path))?,
        };
        let discard = |file: File| {
            drop(file);
            fs::remove_file(&path).map(|()| None).map_err(HostError::file("remove", &path))
        };
        let header = match Reader::new(BufReader::new(&file)) {
            Ok((_, header)) => header,
            // No turn is sealed before the header is synced, so the match can start afresh.
            Err(error) if is_unstarted(&path, &error, has_prefix) => {
                // A file that does not even start as a replay may be somebody's own.
                if !back_up_torn_end(&path, 0) && matches!(error, ReadError::NotAReplay) {
                    return Err(rejected(&path, error.into()));
                }
                return discard(file);
            }
            Err(error) => return Err(rejected(&path, error.into())),
        };
        // The manifest of a takeover that has not started has the setup after its upgrades, and the header the first.
        let is_same_match = match has_prefix {
            true => header.match_id == id.to_string() && (header.setup == *setup || setup.is_upgrade_of(&header.setup)),
            false => header.setup == *setup,
        };
        if !is_same_match {
            return Err(HostError::file("resume", &path)(io::Error::other("it is the replay of another match")));
        }
        if header.host_key != self.signer.public_key() {
            return Err(HostError::OtherHost {
                path,
                theirs: header.signer().map(Fingerprint),
                ours: self.fingerprint(),
            });
        }
        // The manifest keeps a prefix until all of it is synced in the journal, and nobody hears of the start before.
        if has_prefix { discard(file) } else { Ok(Some((file, header))) }
    }

    /// Restores the journal's last usable snapshot, and simulates the turns since.
    fn resume_journal(
        &self,
        id: &MatchId,
        file: File,
        header: &Header,
        manifest: &MatchManifest,
        now: impl Fn() -> Instant,
    ) -> Result<OpenedMatch<G>, HostError> {
        let path = self.folder.replay(id);
        let (JournalContents { mut recovery, end, position }, Resumed { core, setup, upgrade }) =
            phalanx_engines::resume(
                &*self.game,
                header,
                |seeker| {
                    let recovery = SessionRecovery::new(&header.setup, manifest.clone(), self.pace, now());
                    self.read_journal(id, &file, recovery, seeker)
                },
                |contents, turn, refusals| contents.recovery.simulated(turn, refusals),
                |fault| rejected(&path, fault),
            )?;
        let journal = match (&end, upgrade) {
            (Some(_), _) => {
                // The earlier host may have stopped before the end was synced.
                let file = JournalFile::reopen(&self.folder, &path, file, position.offset_bytes());
                if let Err(error) = file.and_then(|file| file.rewrite_unsynced()) {
                    warn!("{error}");
                }
                Journal::closed(&self.folder, id)
            }
            (None, None) => Journal::reopen(&self.folder, id, file, position, &self.signer)?,
            (None, Some((old_game, mut upgrade))) => {
                let from = old_game.version();
                self.check_strategies(from, manifest).map_err(|error| rejected(&path, error.into()))?;
                recover_upgrade(&mut recovery, &setup, &mut upgrade).map_err(|fault| rejected(&path, fault))?;
                let copy = self.folder.keep_original(id, from, &file)?;
                let mut journal = Journal::reopen(&self.folder, id, file, position, &self.signer)?;
                journal.upgrade(&upgrade)?;
                warn!(
                    "match {id} is upgraded from simulation version {from} to {} at tick {}; until it ends, {} is a copy \
                     of its journal as it was",
                    setup.version,
                    core.tick(),
                    copy.display()
                );
                journal
            }
        };
        let session = recovery.finish(now(), core.hash(), &core.defeated(), end.clone());
        let worker = MatchWorker::new(Arc::clone(&self.game), &setup, core, journal);
        Ok(OpenedMatch { session, worker, end, spectator_key: self.spectator_key(id, &header.setup) })
    }

    /// Reads a journal from its start, up to its end or a torn write.
    fn read_journal(
        &self,
        id: &MatchId,
        mut file: &File,
        mut recovery: SessionRecovery,
        seeker: &mut Seeker,
    ) -> Result<JournalContents, HostError> {
        let path = self.folder.replay(id);
        file.rewind().map_err(HostError::file("resume", &path))?;
        let (mut reader, _) = Reader::new(BufReader::new(file)).map_err(|error| rejected(&path, error.into()))?;
        let end = loop {
            match reader.next_record() {
                Ok(Some(Record::End(end))) => break Some(end),
                Ok(Some(record)) => recover_record(&mut recovery, seeker, record).map_err(|it| rejected(&path, it))?,
                Ok(None) | Err(ReadError::CutShort { .. }) => break None,
                Err(error @ ReadError::Damaged { offset_bytes, .. }) => {
                    if !is_torn(&path, offset_bytes).map_err(HostError::file("resume", &path))? {
                        return Err(rejected(&path, error.into()));
                    }
                    back_up_torn_end(&path, offset_bytes);
                    break None;
                }
                Err(error) => return Err(rejected(&path, error.into())),
            }
        };
        let closed_because = match &end {
            // Its last turn made the simulation panic, and would again.
            Some(end) if end.ticks != seeker.tick() => "the match was aborted",
            // Only clients of that version could be waiting for its end, and they can't join this host.
            Some(_) if seeker.setup().version < self.game.version() => "the match had ended, in an earlier version",
            _ => return Ok(JournalContents { recovery, end, position: reader.position() }),
        };
        self.folder.remove_manifest(id);
        Err(HostError::file("resume", &path)(io::Error::other(closed_because)))
    }
}

fn rejected(path: &Path, fault: ReplayFault) -> HostError {
    HostError::Resume(path.to_owned(), fault.into())
}

/// Passes a journal's record on to the session's recovery and to the seeker.
pub(super) fn recover_record(
    recovery: &mut SessionRecovery,
    seeker: &mut Seeker,
    record: Record,
) -> Result<(), ReplayFault> {
    match &record {
        _ if seeker.skips(&record) => {}
        Record::Turn { hash, turn } => recovery.turn(*hash, turn),
        Record::Note(note) => recovery.note(note),
        Record::Snapshot(snapshot) => recover_snapshot(recovery, snapshot)?,
        Record::Upgrade(upgrade) => {
            let snapshot = upgrade.snapshot.clone();
            seeker.push(record)?;
            recovery.upgrade(seeker.setup());
            return recover_snapshot(recovery, &snapshot);
        }
        _ => {}
    }
    seeker.push(record)
}

/// Passes a new upgrade on to the session's recovery, and completes its record with the session's state.
pub(super) fn recover_upgrade(
    recovery: &mut SessionRecovery,
    setup: &MatchSetup,
    upgrade: &mut Upgrade,
) -> Result<(), ReplayFault> {
    upgrade.snapshot.session_state = recovery.session_state();
    recovery.upgrade(setup);
    recover_snapshot(recovery, &upgrade.snapshot)
}

fn recover_snapshot(recovery: &mut SessionRecovery, snapshot: &Snapshot) -> Result<(), ReplayFault> {
    let recovered = recovery.snapshot(snapshot.state.clone(), &snapshot.session_state);
    recovered.map_err(|_| ReplayFault::WrongSnapshot(snapshot.tick))
}
