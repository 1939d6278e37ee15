//! A connection between a browser and a host, with the same guarantees as a native client's QUIC connection.
//!
//! A browser can't pin an Ed25519 key or export keys from its own TLS, and a proxy may end that TLS. So both ends run
//! TLS 1.3 again inside the [`Carrier`], with the host's own key. Datagrams are sealed with keys that are exported from
//! that session. If the carrier has none, they travel in the stream.
//!
//! **This crate is internal.** It is public for the host and the client, and any release may change it.

mod carrier;
mod datagram_cipher;
mod driver;
mod handle;
mod record;
mod tls;

pub use carrier::Carrier;
pub use driver::{TunnelDriver, handshake};
pub use handle::{Tunnel, TunnelEnd, TunnelReader, TunnelWriter};
