//! Client configuration.

use std::time::Duration;

use phalanx_protocol::{JoinUrl, Password, SeatRequest, SeatToken};

use crate::Identity;

/// The settings of a [`Client`](crate::Client).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The match to join. To watch, it has to be the spectator URL, unless the match is open to all spectators.
    pub url: JoinUrl,
    /// The player's name. By default, the one that its key used last on the host, or else one made from the seat's number.
    pub name: String,
    /// The player's key or ticket. By default, the player is a guest.
    pub identity: Identity,
    /// Whether the match may start as soon as it is loaded. On by default. Turn it off until a person's screen is open,
    /// and then call [`set_ready`](crate::Client::set_ready).
    pub ready: bool,
    /// The token of a reserved seat, or the [token](crate::Client::token) of an earlier client.
    /// By default, a random one.
    pub token: Option<SeatToken>,
    /// The match's password, if it has one.
    pub password: Option<Password>,
    /// The seat to ask for, or a request to spectate. By default, any open seat.
    pub seat_request: SeatRequest,
    /// Whether turns are held back just enough to come at an even pace. On by default; a bot has no use for it.
    pub jitter_buffer: bool,
    /// Whether to fetch the host's replay after the end, for [`take_replay`](crate::Client::take_replay). Off by default.
    pub fetch_replay: bool,
    /// How long to try for the first connection. By default, 10 s.
    pub connect_timeout: Duration,
    /// How long to try to reconnect. By default, as long as the host waits after an outage, plus a minute.
    pub reconnect_timeout: Option<Duration>,
    /// The socket to use. By default, the system's UDP.
    #[doc(hidden)]
    pub socket: ClientSocket,
}

impl ClientConfig {
    /// Creates the default settings for joining `url`.
    pub fn new(url: JoinUrl) -> Self {
        Self {
            url,
            name: String::new(),
            identity: Identity::Guest,
            ready: true,
            token: None,
            password: None,
            seat_request: SeatRequest::Any,
            jitter_buffer: true,
            fetch_replay: false,
            connect_timeout: Duration::from_secs(10),
            reconnect_timeout: None,
            socket: ClientSocket::Udp,
        }
    }
}

/// The socket that a client sends through.
#[derive(Clone, Debug)]
pub enum ClientSocket {
    /// A UDP socket of the operating system.
    Udp,
    /// A socket of a simulated network.
    #[cfg(not(target_arch = "wasm32"))]
    Simulated {
        /// The socket.
        socket: std::sync::Arc<dyn quinn::AsyncUdpSocket>,
        /// The seed of QUIC's random choices, so that a run can be repeated.
        seed: [u8; 32],
    },
}
