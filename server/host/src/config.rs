//! What a host is started with.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::available_parallelism;

use phalanx_protocol::{HostPace, Rate};
use quinn::AsyncUdpSocket;

use crate::metrics::Unmetered;
use crate::{Disk, Durable, MetricsSink, Workers};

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
    pub pace: HostPace,
    /// What its files are written through. By default, the system's disk.
    #[doc(hidden)]
    pub disk: Arc<dyn Disk>,
    /// How many peers it deals with.
    pub limits: Limits,
    /// The name or address in its join URLs, and their port if that differs too, as behind a NAT. By default, the socket's.
    pub advertise: Option<(String, Option<u16>)>,
    /// Who is told what it measures. By default, nobody.
    pub meter: Arc<dyn MetricsSink>,
}

/// A host's limits on matches and connections. An IPv6 network of 64 bits counts as one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Matches that are open at a time. Those that it resumes are never refused.
    pub matches: usize,
    /// It opens no match while the others take this share of its [workers](Workers::Threads)' time. By default, no limit.
    pub load_percent: Option<u8>,
    /// Connections in all.
    pub connections: usize,
    /// Connections from one address.
    pub connections_per_address: usize,
    /// Handshakes under way. From an eighth of this on, a client first has to prove its address by a QUIC Retry.
    pub handshakes: usize,
    /// Handshakes without such proof, of all addresses together. Beyond it there is a Retry.
    pub unproven_handshake_rate: Rate,
    /// Handshakes with it, of one address.
    pub handshake_rate: Rate,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            matches: 4096,
            load_percent: None,
            connections: 8192,
            connections_per_address: 256,
            handshakes: 1024,
            unproven_handshake_rate: Rate::per_second(20, 64),
            handshake_rate: Rate::per_second(10, 256),
        }
    }
}

impl HostConfig {
    /// The defaults, on a UDP address. Port 0 picks a free one.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            listen: Listen::Udp(listen),
            data: data.into(),
            workers: Workers::Threads(available_parallelism().unwrap_or(NonZeroUsize::MIN)),
            pace: HostPace::REAL_TIME,
            disk: Arc::new(Durable),
            limits: Limits::default(),
            advertise: None,
            meter: Arc::new(Unmetered),
        }
    }
}

/// The socket that a host listens on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Listen {
    /// The system's, bound to this address.
    Udp(SocketAddr),
    /// One of a simulated network.
    #[doc(hidden)]
    Simulated {
        /// The socket.
        socket: Arc<dyn AsyncUdpSocket>,
        /// The seed of QUIC's random choices, so that a run can be repeated.
        seed: [u8; 32],
    },
}
