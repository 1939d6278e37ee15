//! HTTPS with a certificate from files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use tracing::warn;

use crate::WebError;

/// How often the files are read again, since a certificate is renewed while the host runs.
const RELOAD_INTERVAL: Duration = Duration::from_secs(60);

/// A certificate chain and its key, from two PEM files.
pub(crate) struct CertificateFiles {
    paths: (PathBuf, PathBuf),
    acceptor: TlsAcceptor,
    read_at: Instant,
}

impl CertificateFiles {
    pub(crate) fn read(paths: (PathBuf, PathBuf)) -> Result<Self, WebError> {
        Ok(Self { acceptor: acceptor_of(&paths.0, &paths.1)?, paths, read_at: Instant::now() })
    }

    /// The acceptor with the newest certificate that could be read.
    pub(crate) async fn acceptor(&mut self) -> TlsAcceptor {
        if self.read_at.elapsed() >= RELOAD_INTERVAL {
            self.read_at = Instant::now();
            let (chain, key) = self.paths.clone();
            match tokio::task::spawn_blocking(move || acceptor_of(&chain, &key)).await {
                Ok(Ok(acceptor)) => self.acceptor = acceptor,
                Ok(Err(error)) => warn!("the page keeps its certificate: {error}"),
                Err(_) => {}
            }
        }
        self.acceptor.clone()
    }
}

fn acceptor_of(chain_path: &Path, key_path: &Path) -> Result<TlsAcceptor, WebError> {
    let chain =
        CertificateDer::pem_file_iter(chain_path).and_then(Iterator::collect).map_err(WebError::file(chain_path))?;
    let key = PrivateKeyDer::from_pem_file(key_path).map_err(WebError::file(key_path))?;
    #[allow(deprecated, reason = "it only lacks post-quantum key exchange, and builds without CMake")]
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = builder
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, key));
    Ok(Arc::new(config.map_err(WebError::file(chain_path))?).into())
}
