//! Asking a host for its public matches.

use std::time::Duration;

use phalanx_protocol::{HostUrl, MatchListing};
use tokio::time::{Instant, timeout_at};

use crate::platform::{Connection, Transport};
use crate::{ClientError, ClientSocket, Dialer};

/// Lists the public matches of a host, those with open seats first. Any of its join URLs will do.
pub async fn list_matches(url: impl Into<HostUrl>, timeout: Duration) -> Result<Vec<MatchListing>, ClientError> {
    let mut dialer = Dialer::new(url, ClientSocket::Udp)?;
    let deadline = Instant::now() + timeout;
    let connection = dialer.dial(deadline).await?;
    let answer = timeout_at(deadline, request_listing(&connection)).await;
    let closed = connection.end_cause();
    dialer.close().await;
    match (answer, closed) {
        (Ok(Some(answer)), _) => Ok(MatchListing::from_answer(&answer)?),
        (_, Ok(reason)) => Err(reason.into()),
        _ => Err(dialer.unreachable("it gave no list".to_owned())),
    }
}

async fn request_listing(connection: &Connection) -> Option<Vec<u8>> {
    let (mut send, mut receive) = connection.open_bi().await.ok()?;
    send.write_chunk(MatchListing::request()).await.ok()?;
    receive.read_to_end(MatchListing::MAX_ANSWER_BYTES).await.ok()
}
