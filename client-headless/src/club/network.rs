//! The task that keeps a club's client connected.

use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::club::ClubHello;
use phalanx_protocol::club::limits::{KEEP_ALIVE, MAX_FRAME_BYTES};
use phalanx_protocol::{FrameReader, GameBuild, ProtocolViolation};
use tokio::sync::{mpsc, watch};

use super::ClubClientConfig;
use crate::network::reconnect_plan;
use crate::platform::{Connection, Dialer, Instant, StreamReader, StreamWriter, Transport, sleep};
use crate::{ClientError, Identity};

/// How long a client that has been in the club tries to get back. It is as good as for ever.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);

/// What the network's task tells its client.
#[derive(Debug)]
pub(super) enum NetworkEvent {
    Frame(Bytes),
    Disconnected,
    /// The task has ended.
    Failed(ClientError),
}

/// The state of the network's task.
pub(super) struct ClubNetwork {
    pub(super) config: ClubClientConfig,
    pub(super) build: GameBuild,
    pub(super) identity: watch::Receiver<Identity>,
    pub(super) events: mpsc::Sender<NetworkEvent>,
    pub(super) requests: mpsc::Receiver<Bytes>,
}

impl ClubNetwork {
    /// Runs until the client is dropped, or the host refuses it for good.
    pub(super) async fn run(mut self) {
        let events = self.events.clone();
        let error = match Dialer::with_keep_alive(self.config.url.clone(), self.config.socket.clone(), KEEP_ALIVE) {
            Ok(mut dialer) => {
                let error = tokio::select! {
                    biased;
                    () = events.closed() => ClientError::Stopped,
                    Err(error) = self.stay_connected(&mut dialer) => error,
                };
                dialer.close().await;
                error
            }
            Err(error) => error,
        };
        let _ = events.send(NetworkEvent::Failed(error)).await;
    }

    async fn stay_connected(&mut self, dialer: &mut Dialer) -> Result<std::convert::Infallible, ClientError> {
        let mut deadline = Instant::now() + self.config.connect_timeout;
        loop {
            let connection = dialer.dial(deadline).await?;
            if self.drive(&connection).await? {
                deadline = Instant::now() + RECONNECT_TIMEOUT;
                let _ = self.events.send(NetworkEvent::Disconnected).await;
            }
            let (delay, cause) = reconnect_plan(&connection)?;
            drop(connection);
            if Instant::now() + 2 * delay >= deadline {
                return Err(dialer.unreachable(cause));
            }
            sleep(delay).await;
        }
    }

    /// Passes frames both ways until the connection is lost. Returns whether the host had let us in.
    async fn drive(&mut self, connection: &Connection) -> Result<bool, ProtocolViolation> {
        // What was meant for the last connection may no longer make sense.
        while self.requests.try_recv().is_ok() {}
        let proof = self.identity.borrow().proof_for(&connection.channel_binding());
        let hello = ClubHello {
            build: self.build.clone(),
            name: self.config.name.clone(),
            proof,
            password: self.config.password,
        };
        let Some((mut send, mut receive)) = connection.open_stream().await else { return Ok(false) };
        let mut was_admitted = false;
        let write = async {
            let mut next = Some(hello.to_bytes());
            while let Some(frame) = next
                && send.write_frame(frame).await.is_some()
            {
                next = self.requests.recv().await;
            }
            // The host may have stopped reading, and its reason for closing is still to come.
            connection.wait_for_end().await;
        };
        let read = async {
            let mut frames = FrameReader::default();
            while let Some(chunk) = receive.next_bytes().await {
                frames.push(&chunk);
                while let Some(frame) = frames.next_frame(MAX_FRAME_BYTES)? {
                    was_admitted = true;
                    let _ = self.events.send(NetworkEvent::Frame(frame)).await;
                }
            }
            Ok::<(), ProtocolViolation>(())
        };
        tokio::select! {
            biased;
            result = read => result?,
            () = write => {}
        }
        Ok(was_admitted)
    }
}
