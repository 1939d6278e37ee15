//! Creating a match. Everything here runs on a worker.

use std::sync::Arc;
use std::time::Instant;

use phalanx_lockstep::{BuildFingerprint, Game, MatchEnd, MatchSetup, codec};
use phalanx_match::MatchCore;
use phalanx_protocol::{Fingerprint, HostPace, HostSession, MatchId, MatchManifest, SessionRecovery, SpectatorKey};
use phalanx_recording::{Header, Record, ReplayFault, Seeker, Signer};

use crate::HostError;
use crate::matches::registry::MatchRegistry;
use crate::matches::resume::{recover_record, recover_upgrade};
use crate::matches::takeover::ReplayPrefix;
use crate::matches::worker::MatchWorker;
use crate::storage::folder::DataFolder;
use crate::storage::journal::Journal;

/// The resources that all of a host's matches share.
pub(crate) struct HostContext<G> {
    pub(crate) game: Arc<G>,
    pub(crate) build: Option<BuildFingerprint>,
    pub(crate) folder: Arc<DataFolder>,
    pub(crate) signer: Signer,
    /// The secret from which each match's spectator key is derived.
    pub(crate) spectator_secret: [u8; 32],
    pub(crate) pace: HostPace,
    pub(crate) registry: Arc<MatchRegistry>,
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

    /// Derives a match's spectator key. It is the same after a restart or an upgrade, and differs for a later match of the
    /// same name with another seed or map.
    pub(super) fn spectator_key(&self, id: &MatchId, setup: &MatchSetup) -> SpectatorKey {
        let identity = (id, &setup.game, setup.seed, &setup.teams, &setup.map);
        let hash = blake3::keyed_hash(&self.spectator_secret, &codec::encode(&identity));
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
        if let Some(prefix) = prefix {
            let opened = self.take_over(id, &manifest, prefix, now);
            return opened.map_err(|fault| HostError::Resume(self.folder.replay(id), fault.into()));
        }
        let core = MatchCore::create(&*self.game, setup)?;
        let session = HostSession::new(setup, manifest, self.pace, core.hash(), now);
        Ok(self.open_lobby(id, Header::new(setup.clone()).with_build(self.build), None, session, core))
    }

    /// Opens the lobby of a match that starts from the prefix's last state, and upgrades that if it has to.
    fn take_over(
        &self,
        id: &MatchId,
        manifest: &MatchManifest,
        prefix: &ReplayPrefix,
        now: Instant,
    ) -> Result<OpenedMatch<G>, ReplayFault> {
        let header = prefix.header()?;
        let read = |seeker: &mut Seeker| {
            let mut recovery = SessionRecovery::new(&header.setup, manifest.clone(), self.pace, now);
            let mut ends_with_state = false;
            for record in prefix.records()? {
                let record = record?;
                ends_with_state = matches!(record, Record::Snapshot(_) | Record::Upgrade(_));
                recover_record(&mut recovery, seeker, record)?;
            }
            if ends_with_state { Ok(recovery) } else { Err(ReplayFault::WrongSnapshot(seeker.tick())) }
        };
        // The commands before a takeover are nobody's, so their results are not counted.
        let (mut recovery, resumed) = phalanx_engines::resume(&*self.game, &header, read, |_, _, _| {}, |fault| fault)?;
        let prefix = match resumed.upgrade {
            Some((_, mut upgrade)) => {
                recover_upgrade(&mut recovery, &resumed.setup, &mut upgrade)?;
                prefix.with_upgrade(&upgrade)?
            }
            None => prefix.clone(),
        };
        let session = recovery.into_lobby(resumed.core.hash(), &resumed.core.defeated());
        Ok(self.open_lobby(id, header, Some(prefix), session, resumed.core))
    }

    /// `header` has the setup and the build that the journal starts with.
    fn open_lobby(
        &self,
        id: &MatchId,
        header: Header,
        prefix: Option<ReplayPrefix>,
        session: HostSession,
        core: MatchCore<G::Sim>,
    ) -> OpenedMatch<G> {
        let spectator_key = self.spectator_key(id, &header.setup);
        let journal = Journal::plan(&self.folder, id, header.clone(), &self.signer, spectator_key, prefix);
        let worker = MatchWorker::new(Arc::clone(&self.game), &header.setup, core, journal);
        OpenedMatch { session, worker, end: None, spectator_key }
    }
}
