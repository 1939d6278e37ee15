//! Asking a host for the replay of a match that is over.

use phalanx_protocol::limits::MAX_HOST_FRAME_BYTES;
use phalanx_protocol::{FrameReader, ProtocolViolation, ReplayDownload, ReplayRequest, TransferError};

use crate::platform::{Connection, Dialer, Instant, StreamReader, StreamWriter, Transport, sleep_until};
use crate::{ClientConfig, ClientError, ReplayError, replay_check};

/// Downloads the signed replay of a finished match, and checks it as [`take_replay`](crate::Client::take_replay) does.
///
/// It takes the token of one of the match's seats, or its spectator URL. The replay of an aborted match comes only
/// once an admin has released it.
pub async fn fetch_replay(config: &ClientConfig) -> Result<Vec<u8>, ClientError> {
    let url = &config.url;
    let mut dialer = Dialer::new(url.clone(), config.socket.clone())?;
    let connection = dialer.dial(Instant::now() + config.connect_timeout).await?;
    let request =
        ReplayRequest { match_id: url.match_id.clone(), token: config.token, spectator_key: url.spectator_key };
    let mut download = ReplayDownload::new(Instant::now().into_std());
    let received = receive(&connection, &request, &mut download).await;
    let closed = connection.end_cause();
    dialer.close().await;
    received?;
    let bytes = match (download.finish(Instant::now().into_std()), closed) {
        (Err(TransferError::NotSent), Ok(reason)) => return Err(reason.into()),
        (result, _) => result.map_err(ReplayError::from)?,
    };
    replay_check::check(&bytes, url, None)?;
    Ok(bytes)
}

/// Sends the request, and feeds `download` until the transfer completes, times out or is cut off.
/// `download` records which.
async fn receive(
    connection: &Connection,
    request: &ReplayRequest,
    download: &mut ReplayDownload,
) -> Result<(), ProtocolViolation> {
    let Some((mut send, mut receive)) = connection.open_stream().await else { return Ok(()) };
    if send.write_frame(request.to_bytes()).await.is_none() {
        return Ok(());
    }
    let mut frames = FrameReader::default();
    while let Some(deadline) = download.deadline()
        && let Some(chunk) = tokio::select! {
            biased;
            chunk = receive.next_bytes() => chunk,
            () = sleep_until(Instant::from_std(deadline)) => None,
        }
    {
        frames.push(&chunk);
        while let Some(frame) = frames.next_frame(MAX_HOST_FRAME_BYTES)? {
            download.handle_frame(Instant::now().into_std(), &frame)?;
        }
    }
    Ok(())
}
