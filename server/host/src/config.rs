//! What a host and its matches are started with.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::available_parallelism;

use phalanx_lockstep::MatchSetup;
use phalanx_protocol::{MatchId, Pace};
use quinn::AsyncUdpSocket;

use crate::Workers;

/// The settings of a [`Host`](crate::Host).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostConfig {
    /// Where clients reach it.
    pub listen: Listen,
    /// The folder for its identity and its replays. It is created if need be.
    pub data: PathBuf,
    /// Where matches are simulated. By default, on a thread for each core.
    pub workers: Workers,
    /// What moves its matches on. By default, real time.
    pub pace: Pace,
    /// Whether journals are synced to disk every second and at their end. On by default.
    pub durable: bool,
}

impl HostConfig {
    /// The defaults, on a UDP address. Port 0 picks a free one.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            listen: Listen::Udp(listen),
            data: data.into(),
            workers: Workers::Threads(available_parallelism().unwrap_or(NonZeroUsize::MIN)),
            pace: Pace::REAL_TIME,
            durable: true,
        }
    }
}

/// The socket that a host listens on.
#[derive(Clone, Debug)]
pub enum Listen {
    /// The system's, bound to this address.
    Udp(SocketAddr),
    /// One of a simulated network.
    Simulated {
        /// The socket.
        socket: Arc<dyn AsyncUdpSocket>,
        /// The seed of QUIC's random choices, so that a run can be repeated.
        seed: [u8; 32],
    },
}

/// The settings of one match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchConfig {
    /// What is played.
    pub setup: MatchSetup,
    /// Its name in the join URL, and that of its replay. By default, a random one.
    pub id: Option<MatchId>,
}

impl MatchConfig {
    /// The defaults.
    pub fn new(setup: MatchSetup) -> Self {
        Self { setup, id: None }
    }
}
