//! A host's configuration.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::available_parallelism;

use phalanx_protocol::{HostPace, RateLimit};
use quinn::AsyncUdpSocket;

use crate::metrics::NoopMetricsSink;
use crate::{BrowserConfig, ClubConfig, Disk, JobScheduler, MetricsSink, SystemDisk, TicketKeys, WorkerThreads};

/// The settings of a [`Host`](crate::Host).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostConfig {
    /// The socket to listen on.
    pub listen: ListenSocket,
    /// The folder for its identity and its replays. It is created if need be.
    pub data: PathBuf,
    /// The threads that simulate matches. By default, one for each core.
    pub workers: WorkerThreads,
    /// The scheduler of those threads' jobs, in virtual time. By default, a job starts as soon as a thread is free.
    #[doc(hidden)]
    pub job_scheduler: Option<Arc<dyn JobScheduler>>,
    /// The pace at which matches advance. By default, real time.
    pub pace: HostPace,
    /// The interface through which files are written. By default, the system's disk.
    #[doc(hidden)]
    pub disk: Arc<dyn Disk>,
    /// The limits on matches, connections and handshakes.
    pub limits: HostLimits,
    /// The name or address in its join URLs, and their port if that differs too, as behind a NAT. By default, the socket's.
    pub advertise: Option<(String, Option<u16>)>,
    /// The sink for the host's metrics. By default, they are discarded.
    pub metrics: Arc<dyn MetricsSink>,
    /// The club, in which players create rooms and open matches themselves. By default, there is none.
    pub club: Option<ClubConfig>,
    /// The settings for clients in browsers. By default, the host takes none.
    pub browsers: Option<BrowserConfig>,
    /// The keys that sign join tickets. With them, every player needs a ticket. By default, players have their own keys.
    pub ticket_keys: Option<TicketKeys>,
    /// The name under which the host announces itself with mDNS, unless it listens on loopback. By default, it doesn't.
    pub announce_as: Option<String>,
}

/// A host's limits on matches and connections. An IPv6 network of 64 bits counts as one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostLimits {
    /// The most matches that may be open at a time. Resumed matches are never refused.
    pub matches: usize,
    /// The share of the [workers](WorkerThreads::Threads)' time at which new matches are refused. By default, no limit.
    pub load_percent: Option<u8>,
    /// The most connections in all.
    pub connections: usize,
    /// The most connections from one address.
    pub connections_per_address: usize,
    /// The most handshakes under way. From an eighth of this on, a client's address is first validated by a QUIC Retry.
    pub handshakes: usize,
    /// The rate limit on handshakes from all unvalidated addresses together. Beyond it, clients get a Retry.
    pub unproven_handshake_rate: RateLimit,
    /// The rate limit on handshakes from one validated address.
    pub handshake_rate: RateLimit,
}

impl Default for HostLimits {
    fn default() -> Self {
        Self {
            matches: 4096,
            load_percent: None,
            connections: 8192,
            connections_per_address: 256,
            handshakes: 1024,
            unproven_handshake_rate: RateLimit::per_second(20, 64),
            handshake_rate: RateLimit::per_second(10, 256),
        }
    }
}

impl HostConfig {
    /// The default configuration for a UDP address. Port 0 picks a free port.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            listen: ListenSocket::Udp(listen),
            data: data.into(),
            workers: WorkerThreads::Threads(available_parallelism().unwrap_or(NonZeroUsize::MIN)),
            job_scheduler: None,
            pace: HostPace::REAL_TIME,
            disk: Arc::new(SystemDisk),
            limits: HostLimits::default(),
            advertise: None,
            metrics: Arc::new(NoopMetricsSink),
            club: None,
            browsers: None,
            ticket_keys: None,
            announce_as: None,
        }
    }
}

/// The socket that a host listens on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ListenSocket {
    /// A UDP socket, bound to this address.
    Udp(SocketAddr),
    /// A socket of a simulated network.
    #[doc(hidden)]
    Simulated {
        /// The socket.
        socket: Arc<dyn AsyncUdpSocket>,
        /// The seed of QUIC's random choices, so that a run can be repeated.
        seed: [u8; 32],
    },
}
