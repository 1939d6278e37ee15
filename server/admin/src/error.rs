//! The errors of the admin API, its client, the webhook and Agones.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// Why the API or the webhook can't start, or an [`AdminClient`](crate::AdminClient) got no good answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdminError {
    /// The address is taken, or not this machine's.
    #[error("the admin API cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The token could be guessed, or not be sent in a header.
    #[error("the admin token must have at least {0} characters, all of them visible ASCII")]
    WeakToken(usize),
    /// A folder can't be used.
    #[error("cannot use the folder {}: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    /// A URL is not one of HTTP.
    #[error("{0:?} is not a URL that starts with http:// or https://")]
    BadUrl(String),
    /// An HTTPS URL can't be used, since no certificate authority is trusted.
    #[error("cannot load any trusted certificate ({0}); install ca-certificates, or name a PEM file in SSL_CERT_FILE")]
    NoTrustedRoots(String),
    /// The request did not get through.
    #[error("cannot reach the admin API at {0}: {1}")]
    Unreachable(String, String),
    /// The API answered with an error status.
    #[error("the host answered {status}: {reason}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The error message.
        reason: String,
    },
    /// A request to Agones's sidecar, at this URL, has failed.
    #[error("Agones's sidecar at {0}: {1}")]
    Agones(String, String),
}
