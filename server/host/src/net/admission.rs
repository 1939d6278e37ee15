//! Which handshakes are answered, and which connections may stay.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use phalanx_protocol::{AddressKey, DisconnectCode, DisconnectReason, TokenBucket};

use crate::Limits;

/// Beyond this many addresses with recent handshakes, new ones are refused until some are forgotten.
const MAX_ORIGINS: usize = 1 << 16;

/// What to do with a client's first packet.
pub(crate) enum Admission {
    Accept(ConnectionPermit),
    /// Have it prove its address first, which costs the host no memory.
    Retry,
    Refuse,
}

#[derive(Clone, Debug)]
pub(crate) struct AdmissionControl(Arc<Mutex<Books>>);

#[derive(Debug)]
struct Books {
    limits: Limits,
    handshakes: usize,
    connections: usize,
    /// Shared by all addresses that are not proven. Charging each its own would let a forger lock others out.
    unproven: TokenBucket,
    handshakes_by: BTreeMap<AddressKey, TokenBucket>,
    connections_by: BTreeMap<AddressKey, usize>,
    next_sweep: Instant,
}

/// One connection's place in the books, for as long as it lasts.
pub(crate) struct ConnectionPermit {
    admission: AdmissionControl,
    /// `None` during the handshake.
    admitted: Option<AddressKey>,
}

impl AdmissionControl {
    pub(crate) fn new(limits: Limits, now: Instant) -> Self {
        Self(Arc::new(Mutex::new(Books {
            limits,
            handshakes: 0,
            connections: 0,
            unproven: TokenBucket::new(limits.unproven_handshake_rate, now),
            handshakes_by: BTreeMap::new(),
            connections_by: BTreeMap::new(),
            next_sweep: now,
        })))
    }

    pub(crate) fn judge(&self, origin: AddressKey, proven: bool, now: Instant) -> Admission {
        let mut books = self.lock();
        let limits = books.limits;
        if !proven && (books.handshakes >= limits.handshakes / 8 || !books.unproven.take(1, now)) {
            return Admission::Retry;
        }
        if proven && (books.handshakes >= limits.handshakes || !books.charge(origin, now)) {
            return Admission::Refuse;
        }
        books.handshakes += 1;
        Admission::Accept(ConnectionPermit { admission: self.clone(), admitted: None })
    }

    pub(crate) fn connections(&self) -> usize {
        self.lock().connections
    }

    fn lock(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
    fn charge(&mut self, origin: AddressKey, now: Instant) -> bool {
        let rate = self.limits.handshake_rate;
        if now >= self.next_sweep {
            self.handshakes_by.retain(|_, bucket| !bucket.is_full(now));
            self.next_sweep = now + rate.refill * 10;
        }
        (self.handshakes_by.len() < MAX_ORIGINS || self.handshakes_by.contains_key(&origin))
            && self.handshakes_by.entry(origin).or_insert(TokenBucket::new(rate, now)).take(1, now)
    }
}

impl ConnectionPermit {
    /// The handshake is done, so the address is proven and the client can be given a reason.
    pub(crate) fn admit(&mut self, origin: AddressKey) -> Result<(), DisconnectReason> {
        let mut books = self.admission.lock();
        let Limits { connections, connections_per_address, .. } = books.limits;
        let busy = |reason| Err(DisconnectReason::new(DisconnectCode::Busy, reason));
        if books.connections >= connections {
            return busy(format!("the host is at its limit of {connections} connections"));
        }
        if books.connections_by.get(&origin).copied().unwrap_or(0) >= connections_per_address {
            return busy(format!("the host allows {connections_per_address} connections from one address"));
        }
        *books.connections_by.entry(origin).or_default() += 1;
        (books.handshakes, books.connections) = (books.handshakes - 1, books.connections + 1);
        self.admitted = Some(origin);
        Ok(())
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        let mut books = self.admission.lock();
        let Some(origin) = self.admitted else { return books.handshakes -= 1 };
        books.connections -= 1;
        if let Some(count) = books.connections_by.remove(&origin).filter(|&count| count > 1) {
            books.connections_by.insert(origin, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;
    use std::time::Duration;

    use super::*;

    fn origin(address: &str) -> AddressKey {
        address.parse::<IpAddr>().unwrap().into()
    }

    #[test]
    fn forged_handshakes_bring_on_retries_and_lock_nobody_out() {
        let (now, victim) = (Instant::now(), origin("127.0.0.9"));
        let admission = AdmissionControl::new(Limits::default(), now);
        let forged: Vec<_> = (0..5000).map(|_| admission.judge(victim, false, now)).collect();
        assert_eq!(forged.iter().filter(|verdict| matches!(verdict, Admission::Accept(_))).count(), 64);
        assert!(matches!(admission.judge(victim, false, now), Admission::Retry));
        assert!(matches!(admission.judge(victim, true, now), Admission::Accept(_)));
    }

    #[test]
    fn one_network_has_one_rate_of_handshakes() {
        let now = Instant::now();
        let admission = AdmissionControl::new(Limits::default(), now);
        let accepts = |address: &str, now| matches!(admission.judge(origin(address), true, now), Admission::Accept(_));
        assert_eq!((0..1000).filter(|host| accepts(&format!("2001:db8::{host:x}"), now)).count(), 256);
        assert!(accepts("2001:db8:0:1::1", now));
        assert!(accepts("2001:db8::1", now + Duration::from_secs(1)));
    }
}
