//! The hosts that this user has run or been in a match on, by fingerprint, like ssh's `known_hosts`.
//!
//! Anyone can sign a replay with a key of their own, so a signature only means something if its key is in here.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use phalanx_host::{Fingerprint, HostUrl};
use phalanx_lockstep::text::sanitize;
use phalanx_maps::read_text;
use serde::Serialize;
use tracing::warn;

const PATH_VARIABLE: &str = "PHALANX_KNOWN_HOSTS";
/// The file's size limit, which is enough for 600,000 hosts.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_REMARK_CHARS: usize = 300;

/// How this user came to know a host.
#[derive(Clone, Copy, Debug)]
pub(crate) enum KnownHostSource {
    Ran,
    Played,
    Watched,
}

/// The file's entries. Each line is a fingerprint, and then a remark on how it is known.
#[derive(Debug, Default)]
pub(crate) struct KnownHosts(Vec<(Fingerprint, String)>);

impl KnownHosts {
    /// Reads the user's file. If that fails, it logs a warning, and no host is known.
    pub(crate) fn load() -> Self {
        let Some(path) = path().filter(|path| path.exists()) else { return Self::default() };
        match read_text(&path, MAX_FILE_BYTES) {
            Ok(text) => Self(text.lines().filter_map(parse_line).collect()),
            Err(error) => {
                warn!("no host counts as known: {error}");
                Self::default()
            }
        }
    }

    /// Looks up the key that signed a replay, which is `None` for an unsigned one.
    pub(crate) fn signer(&self, key: Option<Fingerprint>) -> Signer {
        let Some(key) = key else { return Signer::Absent };
        match self.0.iter().find(|(known, _)| *known == key) {
            Some((_, remark)) if remark.is_empty() => Signer::Known(key, "in your known hosts".to_owned()),
            Some((_, remark)) => Signer::Known(key, remark.clone()),
            None => Signer::Unknown(key),
        }
    }
}

/// Who signed a replay, as far as this user can tell.
#[derive(Clone, Debug)]
pub(crate) enum Signer {
    /// A key in the known hosts, with the remark on how it is known.
    Known(Fingerprint, String),
    Unknown(Fingerprint),
    Absent,
}

/// The JSON of a [`Signer`].
#[derive(Debug, Serialize)]
pub(crate) struct SignerFields<'a> {
    signer_status: &'static str,
    signer: Option<String>,
    signer_known_as: Option<&'a str>,
}

impl Signer {
    pub(crate) fn fields(&self) -> SignerFields<'_> {
        let (signer_status, key, signer_known_as) = match self {
            Self::Known(key, remark) => ("known", Some(key), Some(remark.as_str())),
            Self::Unknown(key) => ("unknown", Some(key), None),
            Self::Absent => ("absent", None, None),
        };
        SignerFields { signer_status, signer: key.map(Fingerprint::to_string), signer_known_as }
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(key, remark) => write!(f, "known signer {key} ({remark})"),
            Self::Unknown(key) => write!(f, "UNKNOWN signer {key}, so anyone could have made it"),
            Self::Absent => f.write_str("unsigned, so anyone could have made it"),
        }
    }
}

/// Adds the URL's host, unless it is known already. A failure is only warned of, since no match depends on it.
pub(crate) fn remember(url: &HostUrl, how: KnownHostSource) {
    let Some(path) = path() else { return };
    if matches!(KnownHosts::load().signer(Some(url.fingerprint)), Signer::Known(..)) {
        return;
    }
    let verb = match how {
        KnownHostSource::Ran => "ran it",
        KnownHostSource::Played => "played on it",
        KnownHostSource::Watched => "watched on it",
    };
    match append(&path, &format!("{} you {verb} at {}\n", url.fingerprint, url.authority())) {
        // A service's user often has no home to write to, and verifies nothing.
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            tracing::info!("the host is not added to {path:?}: {error}");
        }
        Err(error) => warn!("the host is not added to {path:?}: {error}"),
        Ok(()) => {}
    }
}

fn path() -> Option<PathBuf> {
    let named = std::env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(dirs::config_dir()?.join("phalanx").join("known_hosts")))
}

fn parse_line(line: &str) -> Option<(Fingerprint, String)> {
    let line = line.trim();
    let (key, remark) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    Some((key.parse().ok()?, sanitize(remark, MAX_REMARK_CHARS)))
}

/// Appends a line in one write, so that the lines of several programs don't mix.
fn append(path: &Path, line: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    let mut bytes = Vec::new();
    (&file).take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    // An editor may have left the last line without its end.
    let separator = if bytes.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
    file.write_all(format!("{separator}{line}").as_bytes())
}
