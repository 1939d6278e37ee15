//! The file `running/MATCH`: a match's manifest, its setup, and until the start what it takes over.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};

use phalanx_lockstep::limits::MAX_SETUP_BYTES;
use phalanx_lockstep::{Compressed, MatchSetup, PlayerId, codec};
use phalanx_protocol::{MatchId, MatchManifest, SeatAssignment, SeatOwner, SecretDigest};
use phalanx_recording::SettingsV1;
use tracing::warn;

use crate::HostError;
use crate::matches::takeover::{MAX_PREFIX_BYTES, ReplayPrefix};
use crate::storage::folder::DataFolder;

/// The version of a [`MatchManifest`]'s encoding.
pub(crate) const MANIFEST_VERSION: u16 = 2;
const MAX_MANIFEST_BYTES: usize = 2 * MAX_SETUP_BYTES;

/// A manifest in format 1: the settings, the password, and each seat's name and owner.
type ManifestV1 = (SettingsV1, Option<SecretDigest>, Vec<(String, SeatOwner)>);

impl DataFolder {
    /// Writes a match's manifest. The setup and any replay prefix are kept with it,
    /// for a match whose journal does not hold them yet.
    pub(crate) fn write_manifest(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        manifest: &MatchManifest,
        prefix: Option<&ReplayPrefix>,
    ) -> Result<(), HostError> {
        self.write_restorable(&self.manifest(id), encode(setup, manifest, prefix))
    }

    /// Registers a match's manifest file to be written again if it goes missing.
    pub(crate) fn mark_manifest_restorable(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        manifest: &MatchManifest,
        prefix: Option<&ReplayPrefix>,
    ) {
        self.mark_restorable(&self.manifest(id), encode(setup, manifest, prefix));
    }

    pub(crate) fn read_manifest(
        &self,
        id: &MatchId,
    ) -> Result<(MatchSetup, MatchManifest, Option<ReplayPrefix>), HostError> {
        let path = self.manifest(id);
        let read = || -> Result<_, Box<dyn Error + Send + Sync>> {
            let mut bytes = Vec::new();
            File::open(&path)?.take((MAX_MANIFEST_BYTES + MAX_PREFIX_BYTES) as u64).read_to_end(&mut bytes)?;
            let mut rest = bytes.as_slice();
            let manifest = match codec::decode_next::<u16, 16>(&mut rest)? {
                1 => self.migrate_v1(id, codec::decode_next::<_, MAX_MANIFEST_BYTES>(&mut rest)?),
                MANIFEST_VERSION => codec::decode_next::<_, MAX_MANIFEST_BYTES>(&mut rest)?,
                other => {
                    return Err(format!(
                        "it has format {other}, and this program reads up to format {MANIFEST_VERSION}"
                    )
                    .into());
                }
            };
            let setup = codec::decode_next::<Compressed, MAX_MANIFEST_BYTES>(&mut rest)?.to_setup()?;
            manifest.settings.check()?;
            if manifest.seats.len() == setup.players() {
                Ok((setup, manifest, (!rest.is_empty()).then(|| ReplayPrefix(rest.into()))))
            } else {
                Err("its seats are wrong".into())
            }
        };
        read().map_err(io::Error::other).map_err(HostError::file("resume from", &path))
    }

    /// Removes a closed match's manifest and the copies from before its upgrades, and stops restoring its files.
    ///
    /// A failure is only logged: the next host finds the journal's end, and tries again.
    pub(crate) fn remove_manifest(&self, id: &MatchId) {
        self.unmark_restorable(&self.access(id));
        self.unmark_restorable(&self.tokens(id));
        let originals = self.originals(id);
        if originals.exists()
            && let Err(error) = fs::remove_dir_all(&originals)
        {
            warn!("cannot remove {}: {error}", originals.display());
        }
        if let Err(error) = self.remove(&self.manifest(id)) {
            warn!("{error}");
        }
    }

    fn migrate_v1(&self, id: &MatchId, (settings, password, seats): ManifestV1) -> MatchManifest {
        let assignment = |(player, (name, owner)): (PlayerId, (String, SeatOwner))| {
            // Format 1 does not say which seats were reserved. An open seat gets a token and a name together.
            let was_issued = name.is_empty() || self.read_token(id, player).is_some();
            let is_reserved = matches!(owner, SeatOwner::Token(_)) && was_issued;
            SeatAssignment { name, owner, is_reserved, ..SeatAssignment::default() }
        };
        let seats = (0..=u8::MAX).map(PlayerId).zip(seats).map(assignment).collect();
        MatchManifest::new(settings.into(), password, seats)
    }
}

fn encode(setup: &MatchSetup, manifest: &MatchManifest, prefix: Option<&ReplayPrefix>) -> Vec<u8> {
    let mut bytes = codec::encode(&(MANIFEST_VERSION, manifest, Compressed::from_setup(setup)));
    if let Some(prefix) = prefix {
        bytes.extend_from_slice(&prefix.0);
    }
    bytes
}
