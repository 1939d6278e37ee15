//! Access control for the server. Loopback alone does not keep out other users, or the pages of other sites.

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

use crate::ViewerError;

/// The secret that every URL's path starts with. It is in the path, since a cookie would also go to other ports.
#[derive(Clone)]
pub(crate) struct AccessToken(String);

impl AccessToken {
    pub(crate) fn random() -> Result<Self, ViewerError> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| ViewerError::Random(error.to_string()))?;
        Ok(Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Checks a request's host, origin and token. The error is the reason for rejecting it.
    pub(crate) fn admit(&self, path: &str, headers: &HeaderMap) -> Result<(), &'static str> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).filter(|host| is_loopback(host));
        let host = host.ok_or("This server answers only as 127.0.0.1 or localhost.")?;
        if headers.get_all(ORIGIN).iter().any(|origin| origin.as_bytes() != format!("http://{host}").as_bytes()) {
            return Err("This server answers only its own page.");
        }
        let given = path.split('/').nth(1).unwrap_or_default();
        // Hashes compare in constant time.
        if blake3::hash(given.as_bytes()) != blake3::hash(self.0.as_bytes()) {
            return Err("The token is missing or wrong. Open the whole address that the program printed.");
        }
        Ok(())
    }
}

/// Whether a `Host` header names loopback. Any other name may come from DNS rebinding. Any port is allowed, for `ssh
/// -L`.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
