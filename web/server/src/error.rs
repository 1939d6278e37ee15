//! The errors of the web server and of the static site.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// Why the page can't be served or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// The address is taken, or not this machine's.
    #[error("cannot serve the page on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// A file can't be read or written, or does not hold what it should.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, String),
    /// The browser module is damaged.
    #[error("the browser module is damaged: {0}")]
    Module(io::Error),
}

impl WebError {
    pub(crate) fn file<E: ToString>(path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::File(path.to_owned(), cause.to_string())
    }
}
