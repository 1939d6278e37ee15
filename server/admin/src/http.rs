//! The HTTP client of the remote, the webhook and Agones.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::TlsConfig;

use crate::AdminError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// An HTTP client that follows no redirect and uses no proxy, so that a secret goes only where it was meant to.
pub(crate) fn agent(answer_timeout: Duration) -> ureq::Agent {
    #[allow(deprecated, reason = "it only lacks post-quantum key exchange, and builds without CMake")]
    let tls =
        TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    let config = config.timeout_resolve(Some(CONNECT_TIMEOUT)).timeout_connect(Some(CONNECT_TIMEOUT));
    config.timeout_recv_response(Some(answer_timeout)).tls_config(tls.build()).build().into()
}

pub(crate) fn check_url(url: &str) -> Result<(), AdminError> {
    let is_http = |uri: Uri| uri.host().is_some() && matches!(uri.scheme_str(), Some("http" | "https"));
    if url.parse().is_ok_and(is_http) { Ok(()) } else { Err(AdminError::BadUrl(url.to_owned())) }
}
