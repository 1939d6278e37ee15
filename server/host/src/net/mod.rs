//! The network side: the QUIC endpoint, admission of connections, and moving bytes between a connection and its match.

pub(crate) mod admission;
pub(crate) mod browser;
pub(crate) mod connection;
pub(crate) mod identity;
pub(crate) mod mdns_responder;
pub(crate) mod peer_event;
pub(crate) mod peer_sender;
pub(crate) mod quic_config;
pub(crate) mod quic_listener;
pub(crate) mod replay_sender;
pub(crate) mod transport;
