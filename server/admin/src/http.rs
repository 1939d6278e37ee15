//! The HTTP client of the admin client, the webhook and Agones.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::AdminError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Builds an HTTP client for one URL. It follows no redirect and uses no proxy, so that a secret goes only where it was
/// meant to.
pub(crate) fn agent(url: &str, answer_timeout: Duration) -> Result<ureq::Agent, AdminError> {
    let roots = if parse_url(url)?.scheme_str() == Some("https") { trusted_roots()? } else { RootCerts::from([]) };
    #[allow(deprecated, reason = "it only lacks post-quantum key exchange, and builds without CMake")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots);
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    let config = config.timeout_resolve(Some(CONNECT_TIMEOUT)).timeout_connect(Some(CONNECT_TIMEOUT));
    Ok(config.timeout_recv_response(Some(answer_timeout)).tls_config(tls.build()).build().into())
}

/// The platform's trust store, or what `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn trusted_roots() -> Result<RootCerts, AdminError> {
    let found = rustls_native_certs::load_native_certs();
    if found.certs.is_empty() {
        let cause = found.errors.first().map_or("there are none".to_owned(), ToString::to_string);
        return Err(AdminError::NoTrustedRoots(cause));
    }
    Ok(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into())
}

pub(crate) fn parse_url(url: &str) -> Result<Uri, AdminError> {
    let is_http = |uri: &Uri| uri.host().is_some() && matches!(uri.scheme_str(), Some("http" | "https"));
    url.parse().ok().filter(is_http).ok_or_else(|| AdminError::BadUrl(url.to_owned()))
}

/// The `Authorization` header for the credentials in a URL, if it has any. ureq would send them still percent-encoded.
pub(crate) fn basic_authorization(url: &Uri) -> Option<String> {
    let (credentials, _) = url.authority()?.as_str().rsplit_once('@')?;
    let mut decoded = Vec::from_iter(percent_decode_str(credentials));
    if !credentials.contains(':') {
        decoded.push(b':');
    }
    Some(format!("Basic {}", STANDARD.encode(decoded)))
}
