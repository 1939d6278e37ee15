//! Checking that a downloaded replay is the replay of our match.

use phalanx_lockstep::MatchEnd;
use phalanx_lockstep::text::printable;
use phalanx_protocol::{JoinUrl, TransferError};
use phalanx_recording::{Index, ReadError};

/// A failure to download or check the replay for [`Client::take_replay`](crate::Client::take_replay).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// It did not arrive whole.
    #[error(transparent)]
    Transfer(#[from] TransferError),
    /// Its hash chain or a signature is invalid, or it has no end record.
    #[error("the replay that the host sent is unusable: {0}")]
    Unreadable(String),
    /// It is not signed with the key in the join URL.
    #[error("the replay that the host sent is not signed by that host")]
    OtherSigner,
    /// It has another match's name.
    #[error("the replay that the host sent is of another match")]
    OtherMatch,
    /// Its last tick or its last hash is not the one that the host gave at the end.
    #[error("the replay that the host sent does not end as the match did")]
    OtherEnd,
}

/// Checks a replay's hash chain, signer, match id and end, without simulating it.
pub(crate) fn check(replay: &[u8], url: &JoinUrl, end: Option<&MatchEnd>) -> Result<(), ReplayError> {
    let unreadable = |error: &ReadError| ReplayError::Unreadable(printable(&error.to_string()));
    let index = Index::build(replay).map_err(|error| unreadable(&error))?;
    // An end is only read with a good signature of the key that the header names.
    let recorded = index.end().map_err(unreadable)?;
    match index.header() {
        header if header.signer() != Some(url.fingerprint.0) => Err(ReplayError::OtherSigner),
        header if header.match_id != url.match_id.to_string() => Err(ReplayError::OtherMatch),
        _ if end.is_some_and(|end| (recorded.ticks, recorded.hash) != (end.ticks, end.hash)) => {
            Err(ReplayError::OtherEnd)
        }
        _ => Ok(()),
    }
}
