//! The file `access/MATCH`: who has access to a match. Unlike `running/MATCH`, it stays for as long as the replay.

use std::fs::File;
use std::io::{BufReader, Read};

use phalanx_lockstep::{EndStatus, MatchEnd, codec};
use phalanx_protocol::{
    DisconnectCode, DisconnectReason, MatchId, MatchManifest, ReplayRequest, SeatOwner, SecretDigest, SpectatorKey,
};
use phalanx_recording::Index;

use crate::storage::folder::FolderLayout;
use crate::storage::manifest_file::MANIFEST_VERSION;

const MAX_ACCESS_BYTES: usize = 1 << 20;

/// The digests of a started match's secrets.
pub(crate) struct AccessFile {
    pub(crate) manifest: MatchManifest,
    spectator_key: SecretDigest,
}

impl AccessFile {
    pub(crate) fn encode(manifest: &MatchManifest, spectator_key: SpectatorKey) -> Vec<u8> {
        codec::encode(&(MANIFEST_VERSION, manifest, spectator_key.digest()))
    }

    /// `None` if the match has no such file, or none that this program can read.
    pub(crate) fn read(folder: &FolderLayout, id: &MatchId) -> Option<Self> {
        let mut bytes = Vec::new();
        File::open(folder.access(id)).ok()?.take(MAX_ACCESS_BYTES as u64).read_to_end(&mut bytes).ok()?;
        let (version, manifest, spectator_key) = codec::decode::<(u16, _, _), MAX_ACCESS_BYTES>(&bytes).ok()?;
        (version == MANIFEST_VERSION).then_some(Self { manifest, spectator_key })
    }

    /// Whether the request proves a right to the replay. A password is never enough, since nothing limits the guesses here.
    fn admits(&self, request: &ReplayRequest) -> bool {
        let owner = request.token.map(|token| SeatOwner::Token(token.digest()));
        let has_played = self.manifest.seats.iter().any(|seat| Some(&seat.owner) == owner.as_ref());
        let may_watch = request.spectator_key.is_some_and(|key| key.digest() == self.spectator_key);
        let has_link = request.spectator_key.is_some_and(|key| key.digest() == self.replay_key().digest());
        has_played || has_link || self.is_public() || (self.manifest.settings.spectators > 0 && may_watch)
    }

    /// Whether anybody may have the replay.
    pub(crate) fn is_public(&self) -> bool {
        let settings = &self.manifest.settings;
        settings.spectators > 0 && settings.open_spectating && self.manifest.password.is_none()
    }

    /// The key in the history's link to the replay.
    pub(crate) fn replay_key(&self) -> SpectatorKey {
        self.spectator_key.replay_key()
    }
}

/// Whether a replay is withheld from clients: its match was aborted, and no admin has released it.
///
/// Such a match may yet be taken over, and its replay shows it without fog.
pub(crate) fn is_withheld(folder: &FolderLayout, id: &MatchId, end: &MatchEnd) -> bool {
    matches!(end.conclusion, EndStatus::Aborted(_)) && !folder.released(id).exists()
}

/// Checks a client's right to a replay, and returns how its match ended. It reads the whole replay.
pub(crate) fn authorize(folder: &FolderLayout, request: &ReplayRequest) -> Result<MatchEnd, DisconnectReason> {
    let id = &request.match_id;
    let no_replay = || DisconnectReason::new(DisconnectCode::NoSuchMatch, format!("there is no finished match {id}"));
    if !AccessFile::read(folder, id).ok_or_else(no_replay)?.admits(request) {
        let reason = "the replay takes the token of one of the match's seats, or its spectator URL";
        return Err(DisconnectReason::new(DisconnectCode::SpectatorKey, reason));
    }
    let file = File::open(folder.replay(id)).map_err(|_| no_replay())?;
    let index = Index::build(BufReader::new(file)).map_err(|_| no_replay())?;
    index.end().cloned().map_err(|_| no_replay())
}
