//! Public key pinning: authenticating a host by its key alone.

use std::sync::{Arc, OnceLock};

use phalanx_protocol::{ALPN, Fingerprint};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, PeerIncompatible, SignatureScheme};

use crate::ClientError;

/// The bytes before an Ed25519 key in a certificate's SubjectPublicKeyInfo (RFC 8410).
const ED25519_PREFIX: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];

/// TLS certificate verifier that accepts only the pinned key. It ignores names, dates and authorities.
#[derive(Debug)]
pub(crate) struct PinnedKeyVerifier {
    expected: Fingerprint,
    algorithms: WebPkiSupportedAlgorithms,
    /// The key of the first host that was rejected. It is `None` if that was not an Ed25519 key.
    found: OnceLock<Option<Fingerprint>>,
}

impl PinnedKeyVerifier {
    /// Creates a verifier, and the TLS settings that use it.
    pub(crate) fn with_tls(expected: Fingerprint) -> Result<(Arc<Self>, rustls::ClientConfig), Error> {
        #[allow(deprecated, reason = "it only lacks post-quantum key exchange, and builds without CMake")]
        let provider = rustls::crypto::ring::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Arc::new(Self { expected, algorithms, found: OnceLock::new() });
        let mut tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone())
            .with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        tls.enable_sni = false;
        tls.resumption = rustls::client::Resumption::disabled();
        Ok((verifier, tls))
    }

    /// Returns the error to report, if a host has been rejected.
    pub(crate) fn rejection(&self) -> Option<ClientError> {
        let found = self.found.get()?.map_or_else(|| "not an Ed25519 key".to_owned(), |found| found.to_string());
        Some(ClientError::FingerprintMismatch { expected: self.expected, found })
    }
}

impl ServerCertVerifier for PinnedKeyVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let info = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        let found = info.strip_prefix(&ED25519_PREFIX).and_then(|key| key.try_into().ok()).map(Fingerprint);
        if found == Some(self.expected) {
            return Ok(ServerCertVerified::assertion());
        }
        self.found.get_or_init(|| found);
        Err(CertificateError::ApplicationVerificationFailure.into())
    }

    /// Checks that the host has the private key, since anyone can present the certificate.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }
}
