//! The key by which clients know a host, and with which it signs its replays.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};

use phalanx_recording::Signer;
use rcgen::{CertificateParams, KeyPair, PKCS_ED25519};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use crate::HostError;

use crate::storage::folder::DataFolder;

/// Far more than any Ed25519 key file holds.
const MAX_KEY_BYTES: u64 = 4096;

/// An Ed25519 key, and a self-signed certificate for it.
pub(crate) struct Identity {
    pub(crate) key: PrivatePkcs8KeyDer<'static>,
    pub(crate) certificate: CertificateDer<'static>,
    pub(crate) signer: Signer,
}

impl Identity {
    /// Reads the folder's key, or makes one if there is none. A key that can't be read is never replaced.
    pub(crate) fn load_or_create(folder: &DataFolder) -> Result<Self, HostError> {
        let path = folder.key();
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| file.take(MAX_KEY_BYTES).read_to_end(&mut bytes)) {
            Ok(_) => folder.mark_restorable(&path, bytes.clone()),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bytes = KeyPair::generate_for(&PKCS_ED25519).map_err(HostError::system("make a key"))?.serialize_der();
                folder.write_restorable(&path, bytes.clone())?;
            }
            Err(error) => return Err(HostError::file("read", &path)(error)),
        }
        let key = PrivatePkcs8KeyDer::from(bytes);
        let bad_key = || HostError::BadKey(path.clone());
        let pair = KeyPair::from_pkcs8_der_and_sign_algo(&key, &PKCS_ED25519).map_err(|_| bad_key())?;
        let signer = Signer::from_pkcs8(key.secret_pkcs8_der()).ok_or_else(bad_key)?;

        // Clients look only at the key. With fixed fields, the certificate is the same at every start.
        let mut fields = CertificateParams::default();
        fields.distinguished_name.push(rcgen::DnType::CommonName, "Phalanx host");
        fields.serial_number = Some(1.into());
        let certificate = fields.self_signed(&pair).map_err(HostError::system("make a certificate"))?.der().clone();
        // A host whose disk is full must still be able to start.
        if fs::read(folder.certificate()).ok().as_deref() != Some(&*certificate) {
            fs::write(folder.certificate(), &certificate).map_err(HostError::file("write", &folder.certificate()))?;
        }
        Ok(Self { key, certificate, signer })
    }

    /// Derives a secret for one purpose from the key, so it is the same after a restart.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        blake3::derive_key(purpose, self.key.secret_pkcs8_der())
    }
}
