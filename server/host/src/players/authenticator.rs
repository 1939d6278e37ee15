//! Deciding who a client is, and by which name it may go.

use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
use phalanx_protocol::{
    AddressKey, ChannelBinding, DisconnectCode, DisconnectReason, Fingerprint, IdentityProof, PeerIdentity,
    PerAddressLimiter, RateLimit,
};

use super::names::{NameBinding, NameRegistry, skeleton_of};
use super::sanctions::SanctionList;
use crate::storage::folder::DataFolder;
use crate::{HostError, HostLimits, Sanction, SanctionTarget, TicketKeys};

/// What a guest's name ends with if a key has that name.
const GUEST_SUFFIX: &str = " (guest)";
/// How often an address that has taken as many new names as it may have connections can take another.
const NEW_NAME_INTERVAL: Duration = Duration::from_secs(60);

/// The checks of a client's identity, with the host's names, bans and mutes.
#[derive(Debug)]
pub(crate) struct Authenticator {
    host: Fingerprint,
    /// If there are any, every player needs a ticket, and the backend decides the names.
    ticket_keys: Option<TicketKeys>,
    pub(crate) names: NameRegistry,
    new_name_limiter: Mutex<PerAddressLimiter>,
    bans: SanctionList,
    mutes: SanctionList,
}

impl Authenticator {
    pub(crate) fn load(
        folder: &DataFolder,
        host: Fingerprint,
        ticket_keys: Option<TicketKeys>,
        limits: &HostLimits,
    ) -> Result<Self, HostError> {
        let burst = limits.connections_per_address.clamp(16, 1 << 20) as u32;
        Ok(Self {
            host,
            ticket_keys,
            names: NameRegistry::load(folder)?,
            new_name_limiter: Mutex::new(PerAddressLimiter::new(RateLimit { burst, refill: NEW_NAME_INTERVAL })),
            bans: SanctionList::load(folder, folder.bans())?,
            mutes: SanctionList::load(folder, folder.mutes())?,
        })
    }

    pub(crate) fn list(&self, sanction: Sanction) -> &SanctionList {
        match sanction {
            Sanction::Ban => &self.bans,
            Sanction::Mute => &self.mutes,
        }
    }

    pub(crate) fn is_muted(&self, key: Option<PlayerKey>, address: AddressKey) -> bool {
        let mut targets = key.map(SanctionTarget::Key).into_iter().chain([SanctionTarget::Address(address)]);
        targets.any(|target| self.mutes.reason(target).is_some())
    }

    /// Checks a client's proof, and replaces `name` with the one that it is to go by. An error ends the connection.
    ///
    /// Once the client is admitted, call [`claim_name`](Self::claim_name) without waiting for anything in between.
    pub(crate) fn authenticate(
        &self,
        (proof, binding): (&IdentityProof, &ChannelBinding),
        name: &mut String,
        address: AddressKey,
        now: Instant,
    ) -> Result<PeerIdentity, DisconnectReason> {
        let refused = |reason| DisconnectReason::new(DisconnectCode::Identity, reason);
        let mut key = match proof {
            IdentityProof::Signature(signature) => Some(
                signature
                    .verify(binding)
                    .ok_or_else(|| refused("the proof of your key was not made for this connection"))?,
            ),
            IdentityProof::Guest | IdentityProof::Ticket(_) => None,
        };
        let verdict = match (proof, &self.ticket_keys) {
            (IdentityProof::Ticket(ticket), Some(keys)) => {
                keys.verify(ticket, self.host).map_err(refused).map(|account| {
                    key = Some(account.0);
                    *name = sanitize(&account.1, MAX_NAME_CHARS);
                })
            }
            (IdentityProof::Ticket(_), None) => Err(refused("this host takes no tickets")),
            (_, Some(_)) => {
                key = None;
                Err(refused("this host needs a join ticket"))
            }
            (_, None) => self.settle_name(name, key, address, now),
        };
        if let Some(reason) = key.and_then(|key| self.bans.reason(SanctionTarget::Key(key))) {
            return Err(DisconnectReason::kicked(&reason));
        }
        Ok(PeerIdentity { key, is_muted: self.is_muted(key, address), refusal: verdict.err() })
    }

    /// Records that an admitted player uses a name, which from then on is its key's.
    pub(crate) fn claim_name(&self, name: &str, identity: &PeerIdentity, address: AddressKey, now: Instant) {
        let is_claim = identity.refusal.is_none() && self.ticket_keys.is_none() && !name.is_empty();
        let Some(key) = identity.key.filter(|_| is_claim) else { return };
        match self.names.find(name) {
            Some(binding) if binding.key != key => return,
            Some(_) => {}
            None => self.limiter().charge(address, now),
        }
        self.names.bind(NameBinding { name: name.to_owned(), key });
    }

    fn settle_name(
        &self,
        name: &mut String,
        key: Option<PlayerKey>,
        address: AddressKey,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        *name = sanitize(name, MAX_NAME_CHARS);
        if skeleton_of(name).is_empty() {
            *name = key.and_then(|key| self.names.latest(key)).unwrap_or_default();
            return Ok(());
        }
        let refuse = |reason: String| Err(DisconnectReason::new(DisconnectCode::Name, reason));
        match (self.names.find(name), key) {
            // An admin who bans by name must not hit an address instead.
            (_, Some(_)) if name.parse::<IpAddr>().is_ok() => refuse("a name can't be an IP address".to_owned()),
            // A script's bot has no key, and must not fail because somebody has taken its name since.
            (Some(_), None) => {
                *name = name.chars().take(MAX_NAME_CHARS - GUEST_SUFFIX.len()).chain(GUEST_SUFFIX.chars()).collect();
                Ok(())
            }
            (Some(binding), Some(key)) if binding.key != key && binding.name == *name => {
                refuse(format!("the name {name:?} belongs to another player"))
            }
            (Some(binding), Some(key)) if binding.key != key => {
                refuse(format!("the name {name:?} looks like {:?}, which belongs to another player", binding.name))
            }
            (None, Some(_)) if !self.limiter().allows(address, now) => {
                refuse("your address has taken too many new names: try again in a minute".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn limiter(&self) -> MutexGuard<'_, PerAddressLimiter> {
        self.new_name_limiter.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
