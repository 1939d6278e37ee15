//! The short-lived certificates for WebTransport. A browser pins only a P-256 certificate that lasts under 14 days.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use ring::digest::{SHA256, digest};
use rustls::crypto::ring::sign::any_ecdsa_type;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;
use tracing::error;

const DAY: Duration = Duration::from_secs(86_400);
pub(super) const MAX_INTERVAL: Duration = DAY.saturating_mul(4);
/// How far a browser's clock may be wrong. A certificate is the next for one interval and in use for another, so it
/// lasts 12 days.
const CLOCK_LEEWAY: Duration = DAY.saturating_mul(2);

type Failure = Box<dyn std::error::Error>;

/// The certificate that is in use, and the next. Both are published, so a page that has just read them can connect
/// across a change. A change drops no connection, since only a handshake shows a certificate.
#[derive(Debug)]
pub(crate) struct WebCertificates {
    interval: Duration,
    /// The two, and when the next was made.
    current: Mutex<([Arc<CertifiedKey>; 2], SystemTime)>,
}

impl WebCertificates {
    pub(crate) fn new(interval: Duration) -> Result<Self, Failure> {
        let now = SystemTime::now();
        Ok(Self { interval: interval.min(MAX_INTERVAL), current: Mutex::new(([generate(now)?, generate(now)?], now)) })
    }

    pub(crate) fn in_use(&self) -> Arc<CertifiedKey> {
        let [in_use, _] = self.at(SystemTime::now());
        in_use
    }

    pub(super) fn hashes(&self) -> Vec<[u8; 32]> {
        let hash = |key: Arc<CertifiedKey>| digest(&SHA256, &key.cert[0]).as_ref().try_into().expect("it has 32 bytes");
        self.at(SystemTime::now()).map(hash).into()
    }

    /// Returns the two, after replacing what is due. It goes by the wall clock, as the certificates do.
    fn at(&self, now: SystemTime) -> [Arc<CertifiedKey>; 2] {
        let (pair, made) = &mut *self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let age = now.duration_since(*made).unwrap_or(Duration::MAX);
        if age >= self.interval {
            let successor = if age < self.interval * 2 { Ok(Arc::clone(&pair[1])) } else { generate(now) };
            match successor.and_then(|successor| Ok([successor, generate(now)?])) {
                // The successor has to be retired on time, however late it comes into use.
                Ok(renewed) if age < self.interval * 2 => (*pair, *made) = (renewed, *made + self.interval),
                Ok(renewed) => (*pair, *made) = (renewed, now),
                Err(cause) => error!("cannot make a certificate for WebTransport: {cause}"),
            }
        }
        pair.clone()
    }
}

fn generate(now: SystemTime) -> Result<Arc<CertifiedKey>, Failure> {
    let pair = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    let mut fields = CertificateParams::new(["phalanx".to_owned()])?;
    fields.not_before = (now - CLOCK_LEEWAY).into();
    fields.not_after = (now + MAX_INTERVAL * 2 + CLOCK_LEEWAY).into();
    let key = any_ecdsa_type(&PrivatePkcs8KeyDer::from(pair.serialize_der()).into())?;
    Ok(Arc::new(CertifiedKey::new(vec![fields.self_signed(&pair)?.der().clone()], key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_certificate_takes_over_and_none_is_used_for_longer_than_it_lasts() {
        let certificates = WebCertificates::new(MAX_INTERVAL).unwrap();
        let start = SystemTime::now();
        let on = |day| certificates.at(start + DAY * day).map(|key| key.cert[0].clone());
        let [first, day_3, day_7, day_8, day_30, clock_set_back] = [0, 3, 7, 8, 30, 1].map(on);
        assert_eq!((&day_3, &day_7[0], &day_8[0]), (&first, &first[1], &day_7[1]));
        assert!(!day_8.contains(&day_30[0]) && !day_30.contains(&clock_set_back[0]));
    }
}
