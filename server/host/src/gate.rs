//! Which handshakes are answered, and which connections may stay.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use phalanx_protocol::{Allowance, Dismissal, DismissalKind, Origin};

use crate::Limits;

/// Beyond this many addresses with recent handshakes, new ones are refused until some are forgotten.
const MAX_ORIGINS: usize = 1 << 16;

/// What to do with a client's first packet.
pub(crate) enum Verdict {
    Accept(Pass),
    /// Have it prove its address first, which costs the host no memory.
    Retry,
    Refuse,
}

#[derive(Clone, Debug)]
pub(crate) struct Gate(Arc<Mutex<Books>>);

#[derive(Debug)]
struct Books {
    limits: Limits,
    handshakes: usize,
    connections: usize,
    /// Shared by all addresses that are not proven. Charging each its own would let a forger lock others out.
    unproven: Allowance,
    handshakes_by: BTreeMap<Origin, Allowance>,
    connections_by: BTreeMap<Origin, usize>,
    next_sweep: Instant,
}

/// One connection's place in the books, for as long as it lasts.
pub(crate) struct Pass {
    gate: Gate,
    /// `None` during the handshake.
    admitted: Option<Origin>,
}

impl Gate {
    pub(crate) fn new(limits: Limits, now: Instant) -> Self {
        Self(Arc::new(Mutex::new(Books {
            limits,
            handshakes: 0,
            connections: 0,
            unproven: Allowance::new(limits.unproven_handshake_rate, now),
            handshakes_by: BTreeMap::new(),
            connections_by: BTreeMap::new(),
            next_sweep: now,
        })))
    }

    pub(crate) fn judge(&self, origin: Origin, proven: bool, now: Instant) -> Verdict {
        let mut books = self.lock();
        let limits = books.limits;
        if !proven && (books.handshakes >= limits.handshakes / 8 || !books.unproven.take(1, now)) {
            return Verdict::Retry;
        }
        if proven && (books.handshakes >= limits.handshakes || !books.charge(origin, now)) {
            return Verdict::Refuse;
        }
        books.handshakes += 1;
        Verdict::Accept(Pass { gate: self.clone(), admitted: None })
    }

    pub(crate) fn connections(&self) -> usize {
        self.lock().connections
    }

    fn lock(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
    fn charge(&mut self, origin: Origin, now: Instant) -> bool {
        let rate = self.limits.handshake_rate;
        if now >= self.next_sweep {
            self.handshakes_by.retain(|_, allowance| !allowance.is_full(now));
            self.next_sweep = now + rate.refill * 10;
        }
        (self.handshakes_by.len() < MAX_ORIGINS || self.handshakes_by.contains_key(&origin))
            && self.handshakes_by.entry(origin).or_insert(Allowance::new(rate, now)).take(1, now)
    }
}

impl Pass {
    /// The handshake is done, so the address is proven and the client can be given a reason.
    pub(crate) fn admit(&mut self, origin: Origin) -> Result<(), Dismissal> {
        let mut books = self.gate.lock();
        let Limits { connections, connections_per_address, .. } = books.limits;
        let busy = |reason| Err(Dismissal::new(DismissalKind::Busy, reason));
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

impl Drop for Pass {
    fn drop(&mut self) {
        let mut books = self.gate.lock();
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

    fn origin(address: &str) -> Origin {
        address.parse::<IpAddr>().unwrap().into()
    }

    #[test]
    fn forged_handshakes_bring_on_retries_and_lock_nobody_out() {
        let (now, victim) = (Instant::now(), origin("127.0.0.9"));
        let gate = Gate::new(Limits::default(), now);
        let forged: Vec<_> = (0..5000).map(|_| gate.judge(victim, false, now)).collect();
        assert_eq!(forged.iter().filter(|verdict| matches!(verdict, Verdict::Accept(_))).count(), 64);
        assert!(matches!(gate.judge(victim, false, now), Verdict::Retry));
        assert!(matches!(gate.judge(victim, true, now), Verdict::Accept(_)));
    }

    #[test]
    fn one_network_has_one_rate_of_handshakes() {
        let now = Instant::now();
        let gate = Gate::new(Limits::default(), now);
        let accepts = |address: &str, now| matches!(gate.judge(origin(address), true, now), Verdict::Accept(_));
        assert_eq!((0..1000).filter(|host| accepts(&format!("2001:db8::{host:x}"), now)).count(), 256);
        assert!(accepts("2001:db8:0:1::1", now));
        assert!(accepts("2001:db8::1", now + Duration::from_secs(1)));
    }
}
