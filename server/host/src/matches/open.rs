//! Creating a match, or resuming one that an earlier host left. Everything here runs on a worker.

use std::fs;
use std::io::{self, BufReader, ErrorKind};
use std::sync::Arc;
use std::time::Instant;

use phalanx_lockstep::{Game, MatchEnd, MatchSetup, PlayerId, codec};
use phalanx_match::MatchCore;
use phalanx_protocol::{
    Fingerprint, HostPace, HostSession, MatchId, MatchManifest, MatchPhase, SessionRecovery, SpectatorKey,
};
use phalanx_recording::{ReadError, Reader, Record, ReplayFault, Seeker, Signer};
use tracing::warn;

use crate::matches::takeover::ReplayPrefix;
use crate::matches::worker::MatchWorker;
use crate::storage::access::AccessFile;
use crate::storage::folder::DataFolder;
use crate::storage::journal::Journal;
use crate::storage::journal_file::JournalFile;
use crate::storage::torn_write::{back_up_torn_end, is_torn, is_unstarted};
use crate::{HostError, MetricsSink};

/// The resources that all of a host's matches share.
pub(crate) struct HostContext<G> {
    pub(crate) game: Arc<G>,
    pub(crate) folder: Arc<DataFolder>,
    pub(crate) signer: Signer,
    /// The secret from which each match's spectator key is derived.
    pub(crate) spectator_secret: [u8; 32],
    pub(crate) pace: HostPace,
    pub(crate) metrics: Arc<dyn MetricsSink>,
}

/// A match that has been created or resumed, and has no task yet.
pub(crate) struct OpenedMatch<G: Game> {
    pub(crate) session: HostSession,
    pub(crate) worker: MatchWorker<G>,
    /// The result, if it ended under an earlier host. That host's clients may not all have received it.
    pub(crate) end: Option<MatchEnd>,
    pub(crate) spectator_key: SpectatorKey,
}

impl<G: Game> HostContext<G> {
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.signer.public_key())
    }

    /// Derives a match's spectator key. It is the same after a restart, and differs for a later match of the same name with another setup.
    fn spectator_key(&self, id: &MatchId, setup: &MatchSetup) -> SpectatorKey {
        let hash = blake3::keyed_hash(&self.spectator_secret, &codec::encode(&(id, setup)));
        SpectatorKey(std::array::from_fn(|at| hash.as_bytes()[at]))
    }

    /// Creates a match in its lobby. With a replay prefix, the match takes over from the end of that.
    pub(crate) fn create(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        manifest: MatchManifest,
        prefix: Option<&ReplayPrefix>,
        now: Instant,
    ) -> Result<OpenedMatch<G>, HostError> {
        let spectator_key = self.spectator_key(id, setup);
        let journal = Journal::plan(&self.folder, id, setup, &self.signer, spectator_key, prefix.cloned());
        let (session, core) = match prefix {
            Some(prefix) => self
                .take_over(setup, SessionRecovery::new(setup, manifest, self.pace, now), prefix)
                .map_err(|fault| HostError::Resume(self.folder.replay(id), fault.into()))?,
            None => {
                let core = MatchCore::create(&*self.game, setup)?;
                (HostSession::new(setup, manifest, self.pace, core.hash(), now), core)
            }
        };
        let worker = MatchWorker::new(Arc::clone(&self.game), setup, core, journal);
        Ok(OpenedMatch { session, worker, end: None, spectator_key })
    }

    /// Builds the lobby and the core of a match that starts from the prefix's last snapshot.
    fn take_over(
        &self,
        setup: &MatchSetup,
        mut recovery: SessionRecovery,
        prefix: &ReplayPrefix,
    ) -> Result<(HostSession, MatchCore<G::Sim>), ReplayFault> {
        let mut seeker = Seeker::default();
        let mut ends_with_snapshot = false;
        for record in prefix.records()? {
            let record = record?;
            recover_record(&mut recovery, &record)?;
            ends_with_snapshot = matches!(record, Record::Snapshot(_));
            seeker.push(record);
        }
        if !ends_with_snapshot {
            return Err(ReplayFault::WrongSnapshot(seeker.tick()));
        }
        let core = seeker.simulate(&*self.game, setup, |_, _| {})?;
        Ok((recovery.into_lobby(core.hash(), &core.defeated()), core))
    }

    /// Resumes a match that has a manifest. If that fails, the manifest is left as it is.
    pub(crate) fn resume(&self, id: &MatchId, now: impl Fn() -> Instant) -> Result<OpenedMatch<G>, HostError> {
        let (setup, manifest, prefix) = self.folder.read_manifest(id)?;
        setup.check(self.game.name(), self.game.version())?;
        let opened = self.read_journal(id, &setup, manifest.clone(), prefix.as_ref(), now)?;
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

    /// Restores the journal's last snapshot, and simulates the turns since. Without a journal, it opens the lobby.
    fn read_journal(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        manifest: MatchManifest,
        prefix: Option<&ReplayPrefix>,
        now: impl Fn() -> Instant,
    ) -> Result<OpenedMatch<G>, HostError> {
        let path = self.folder.replay(id);
        let rejected = |fault: ReplayFault| HostError::Resume(path.clone(), fault.into());
        let file = match JournalFile::claim(&path) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(HostError::JournalInUse(path)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return self.create(id, setup, manifest, prefix, now());
            }
            file => file.map_err(HostError::file("resume", &path))?,
        };
        let (mut reader, header) = match Reader::new(BufReader::new(&file)) {
            Ok(read) => read,
            // No turn is sealed before the header is synced, so the match can start afresh.
            Err(error) if is_unstarted(&path, &error, prefix.is_some()) => {
                // A file that does not even start as a replay may be somebody's own.
                if !back_up_torn_end(&path, 0) && matches!(error, ReadError::NotAReplay) {
                    return Err(rejected(error.into()));
                }
                fs::remove_file(&path).map_err(HostError::file("remove", &path))?;
                return self.create(id, setup, manifest, prefix, now());
            }
            Err(error) => return Err(rejected(error.into())),
        };
        if header.setup != *setup || (prefix.is_some() && header.match_id != id.to_string()) {
            return Err(HostError::file("resume", &path)(io::Error::other("it is the replay of another match")));
        }
        if header.host_key != self.signer.public_key() {
            return Err(HostError::OtherHost {
                path,
                theirs: header.signer().map(Fingerprint),
                ours: self.fingerprint(),
            });
        }
        if prefix.is_some() {
            // The manifest keeps a prefix until all of it is synced in the journal, and nobody hears of the start before.
            drop(reader);
            drop(file);
            fs::remove_file(&path).map_err(HostError::file("remove", &path))?;
            return self.create(id, setup, manifest, prefix, now());
        }

        let mut recovery = SessionRecovery::new(setup, manifest, self.pace, now());
        let mut seeker = Seeker::default();
        let end = loop {
            let record = match reader.next_record() {
                Ok(Some(record)) => record,
                Ok(None) | Err(ReadError::CutShort { .. }) => break None,
                Err(error @ ReadError::Damaged { offset_bytes, .. }) => {
                    if !is_torn(&path, offset_bytes).map_err(HostError::file("resume", &path))? {
                        return Err(rejected(error.into()));
                    }
                    back_up_torn_end(&path, offset_bytes);
                    break None;
                }
                Err(error) => return Err(rejected(error.into())),
            };
            if let Record::End(end) = record {
                break Some(end);
            }
            recover_record(&mut recovery, &record).map_err(rejected)?;
            seeker.push(record);
        };
        if end.as_ref().is_some_and(|end| end.ticks != seeker.tick()) {
            // Its last turn made the simulation panic, and would again.
            self.folder.remove_manifest(id);
            return Err(HostError::file("resume", &path)(io::Error::other("the match was aborted")));
        }
        let core = seeker.simulate(&*self.game, setup, |turn, refusals| recovery.simulated(turn, refusals));
        let core = core.map_err(rejected)?;
        let position = reader.position();
        let journal = match end {
            Some(_) => {
                // The earlier host may have stopped before the end was synced.
                let file = JournalFile::reopen(&self.folder, &path, file, position.offset_bytes());
                if let Err(error) = file.and_then(|file| file.rewrite_unsynced()) {
                    warn!("{error}");
                }
                Journal::closed(&self.folder, id)
            }
            None => Journal::reopen(&self.folder, id, file, position, &self.signer)?,
        };
        let session = recovery.finish(now(), core.hash(), &core.defeated(), end.clone());
        let worker = MatchWorker::new(Arc::clone(&self.game), setup, core, journal);
        Ok(OpenedMatch { session, worker, end, spectator_key: self.spectator_key(id, setup) })
    }
}

/// Passes a journal's record on to the session's recovery.
fn recover_record(recovery: &mut SessionRecovery, record: &Record) -> Result<(), ReplayFault> {
    match record {
        Record::Turn { hash, turn } => recovery.turn(*hash, turn),
        Record::Note(note) => recovery.note(note),
        Record::Snapshot(snapshot) => recovery
            .snapshot(snapshot.state.clone(), &snapshot.session_state)
            .map_err(|_| ReplayFault::WrongSnapshot(snapshot.tick))?,
        _ => {}
    }
    Ok(())
}
