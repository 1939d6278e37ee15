//! The file `running/MATCH`: a match's charter, its setup, and until the start what it takes over.

use std::error::Error;
use std::fs::File;
use std::io::{self, Read};

use phalanx_lockstep::limits::MAX_SETUP_BYTES;
use phalanx_lockstep::{MatchSetup, Packed, PlayerId, codec};
use phalanx_protocol::{Charter, Holder, MatchId, Occupant, SecretDigest};
use phalanx_recording::SettingsV1;
use tracing::warn;

use crate::HostError;
use crate::folder::DataFolder;
use crate::takeover::{MAX_PAST_BYTES, Past};

/// The version of a [`Charter`]'s encoding.
pub(crate) const CHARTER_VERSION: u16 = 2;
const MAX_CHARTER_BYTES: usize = 2 * MAX_SETUP_BYTES;

/// The settings, the password, and each seat's name and holder.
type CharterV1 = (SettingsV1, Option<SecretDigest>, Vec<(String, Holder)>);

impl DataFolder {
    /// The setup and any past are kept with it, for a match whose journal does not hold them yet.
    pub(crate) fn write_charter(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        charter: &Charter,
        past: Option<&Past>,
    ) -> Result<(), HostError> {
        self.write_restorable(&self.charter(id), encode(setup, charter, past))
    }

    /// Has the file of a resumed match written again if it goes missing.
    pub(crate) fn mark_charter_restorable(
        &self,
        id: &MatchId,
        setup: &MatchSetup,
        charter: &Charter,
        past: Option<&Past>,
    ) {
        self.mark_restorable(&self.charter(id), encode(setup, charter, past));
    }

    pub(crate) fn read_charter(&self, id: &MatchId) -> Result<(MatchSetup, Charter, Option<Past>), HostError> {
        let path = self.charter(id);
        let read = || -> Result<_, Box<dyn Error + Send + Sync>> {
            let mut bytes = Vec::new();
            File::open(&path)?.take((MAX_CHARTER_BYTES + MAX_PAST_BYTES) as u64).read_to_end(&mut bytes)?;
            let mut rest = bytes.as_slice();
            let charter = match codec::decode_next::<u16, 16>(&mut rest)? {
                1 => self.migrate_v1(id, codec::decode_next::<_, MAX_CHARTER_BYTES>(&mut rest)?),
                CHARTER_VERSION => codec::decode_next::<_, MAX_CHARTER_BYTES>(&mut rest)?,
                other => {
                    return Err(format!(
                        "it has format {other}, and this program reads up to format {CHARTER_VERSION}"
                    )
                    .into());
                }
            };
            let setup = codec::decode_next::<Packed, MAX_CHARTER_BYTES>(&mut rest)?.to_setup()?;
            charter.settings.check()?;
            if charter.seats.len() == setup.players() {
                Ok((setup, charter, (!rest.is_empty()).then(|| Past(rest.into()))))
            } else {
                Err("its seats are wrong".into())
            }
        };
        read().map_err(io::Error::other).map_err(HostError::file("resume from", &path))
    }

    /// A charter that stays does no harm: the next host finds the journal's end, and tries again.
    pub(crate) fn remove_charter(&self, id: &MatchId) {
        self.unmark_restorable(&self.access(id));
        self.unmark_restorable(&self.tokens(id));
        if let Err(error) = self.remove(&self.charter(id)) {
            warn!("{error}");
        }
    }

    fn migrate_v1(&self, id: &MatchId, (settings, password, seats): CharterV1) -> Charter {
        let occupant = |(player, (name, holder)): (PlayerId, (String, Holder))| {
            // Format 1 does not say which seats were reserved. An open seat gets a token and a name together.
            let was_issued = name.is_empty() || self.read_token(id, player).is_some();
            let is_reserved = matches!(holder, Holder::Token(_)) && was_issued;
            Occupant { name, holder, is_reserved, ..Occupant::default() }
        };
        let seats = (0..=u8::MAX).map(PlayerId).zip(seats).map(occupant).collect();
        Charter { settings: settings.into(), password, seats }
    }
}

fn encode(setup: &MatchSetup, charter: &Charter, past: Option<&Past>) -> Vec<u8> {
    let mut bytes = codec::encode(&(CHARTER_VERSION, charter, Packed::from_setup(setup)));
    if let Some(past) = past {
        bytes.extend_from_slice(&past.0);
    }
    bytes
}
