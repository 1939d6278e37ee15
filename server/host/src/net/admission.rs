//! Admission control: the limits on handshakes and connections.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use phalanx_protocol::{AddressKey, DisconnectCode, DisconnectReason, TokenBucket};

use crate::HostLimits;

/// Beyond this many addresses with recent handshakes, new ones are refused until some are forgotten.
const MAX_TRACKED_ADDRESSES: usize = 1 << 16;

/// The decision on a client's first packet.
pub(crate) enum Admission {
    Accept(ConnectionPermit),
    /// Validate its address first with a QUIC Retry, which costs the host no memory.
    Retry,
    Refuse,
}

/// The enforcer of the [`HostLimits`] on handshakes and connections. Its clones share their counts.
#[derive(Clone, Debug)]
pub(crate) struct AdmissionControl(Arc<Mutex<AdmissionCounts>>);

/// The current handshakes and connections, and the rate limiters for new handshakes.
#[derive(Debug)]
struct AdmissionCounts {
    limits: HostLimits,
    handshakes: usize,
    connections: usize,
    /// The rate limiter that all unvalidated addresses share. With one each, a spoofer could lock others out.
    unvalidated_handshakes: TokenBucket,
    handshakes_by_address: BTreeMap<AddressKey, TokenBucket>,
    connections_by_address: BTreeMap<AddressKey, usize>,
    /// When full buckets are next removed from `handshakes_by_address`.
    next_sweep: Instant,
}

/// A guard that counts one handshake, and then its connection, against the limits until it is dropped.
pub(crate) struct ConnectionPermit {
    admission: AdmissionControl,
    /// The address that the connection counts against. `None` during the handshake.
    admitted: Option<AddressKey>,
}

impl AdmissionControl {
    pub(crate) fn new(limits: HostLimits, now: Instant) -> Self {
        Self(Arc::new(Mutex::new(AdmissionCounts {
            limits,
            handshakes: 0,
            connections: 0,
            unvalidated_handshakes: TokenBucket::new(limits.unproven_handshake_rate, now),
            handshakes_by_address: BTreeMap::new(),
            connections_by_address: BTreeMap::new(),
            next_sweep: now,
        })))
    }

    /// Decides whether to answer a handshake. `is_validated` says whether the client has proved its address.
    pub(crate) fn check_handshake(&self, address: AddressKey, is_validated: bool, now: Instant) -> Admission {
        let mut counts = self.lock();
        let limits = counts.limits;
        if !is_validated && (counts.handshakes >= limits.handshakes / 8 || !counts.unvalidated_handshakes.take(1, now))
        {
            return Admission::Retry;
        }
        if is_validated && (counts.handshakes >= limits.handshakes || !counts.take_handshake_token(address, now)) {
            return Admission::Refuse;
        }
        counts.handshakes += 1;
        Admission::Accept(ConnectionPermit { admission: self.clone(), admitted: None })
    }

    pub(crate) fn connections(&self) -> usize {
        self.lock().connections
    }

    fn lock(&self) -> MutexGuard<'_, AdmissionCounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AdmissionCounts {
    /// Takes a token from the address's bucket, and returns whether there was one.
    fn take_handshake_token(&mut self, address: AddressKey, now: Instant) -> bool {
        let rate = self.limits.handshake_rate;
        if now >= self.next_sweep {
            self.handshakes_by_address.retain(|_, bucket| !bucket.is_full(now));
            self.next_sweep = now + rate.refill * 10;
        }
        (self.handshakes_by_address.len() < MAX_TRACKED_ADDRESSES || self.handshakes_by_address.contains_key(&address))
            && self.handshakes_by_address.entry(address).or_insert(TokenBucket::new(rate, now)).take(1, now)
    }
}

impl ConnectionPermit {
    /// Counts a finished handshake as a connection, unless that exceeds a limit.
    ///
    /// The check comes this late because only now is the address validated, and the client can be given a reason.
    pub(crate) fn admit(&mut self, address: AddressKey) -> Result<(), DisconnectReason> {
        let mut counts = self.admission.lock();
        let HostLimits { connections, connections_per_address, .. } = counts.limits;
        let busy = |reason| Err(DisconnectReason::new(DisconnectCode::Busy, reason));
        if counts.connections >= connections {
            return busy(format!("the host is at its limit of {connections} connections"));
        }
        if counts.connections_by_address.get(&address).copied().unwrap_or(0) >= connections_per_address {
            return busy(format!("the host allows {connections_per_address} connections from one address"));
        }
        *counts.connections_by_address.entry(address).or_default() += 1;
        counts.handshakes -= 1;
        counts.connections += 1;
        self.admitted = Some(address);
        Ok(())
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        let mut counts = self.admission.lock();
        let Some(address) = self.admitted else {
            counts.handshakes -= 1;
            return;
        };
        counts.connections -= 1;
        if let Some(count) = counts.connections_by_address.remove(&address).filter(|&count| count > 1) {
            counts.connections_by_address.insert(address, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;
    use std::time::Duration;

    use super::*;

    fn address_key(address: &str) -> AddressKey {
        address.parse::<IpAddr>().unwrap().into()
    }

    #[test]
    fn forged_handshakes_bring_on_retries_and_lock_nobody_out() {
        let (now, victim) = (Instant::now(), address_key("127.0.0.9"));
        let admission = AdmissionControl::new(HostLimits::default(), now);
        let forged: Vec<_> = (0..5000).map(|_| admission.check_handshake(victim, false, now)).collect();
        assert_eq!(forged.iter().filter(|decision| matches!(decision, Admission::Accept(_))).count(), 64);
        assert!(matches!(admission.check_handshake(victim, false, now), Admission::Retry));
        assert!(matches!(admission.check_handshake(victim, true, now), Admission::Accept(_)));
    }

    #[test]
    fn one_network_has_one_rate_of_handshakes() {
        let now = Instant::now();
        let admission = AdmissionControl::new(HostLimits::default(), now);
        let accepts = |address: &str, now| {
            matches!(admission.check_handshake(address_key(address), true, now), Admission::Accept(_))
        };
        assert_eq!((0..1000).filter(|host| accepts(&format!("2001:db8::{host:x}"), now)).count(), 256);
        assert!(accepts("2001:db8:0:1::1", now));
        assert!(accepts("2001:db8::1", now + Duration::from_secs(1)));
    }
}
