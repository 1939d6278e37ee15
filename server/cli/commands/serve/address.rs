//! The addresses of `serve`: those in its options, and the machine's own.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use phalanx_host::{Fingerprint, JoinUrl};

pub(super) fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => port.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()),
        None => text.parse().ok(),
    };
    address.ok_or("give an IP address and a port: 127.0.0.1:7777 for this machine only, or 0.0.0.0:7777 with --advertise for others too")
}

/// Returns this machine's address on the network of its default route, if it has one.
pub(super) fn lan_address() -> Option<IpAddr> {
    // RFC 5737 keeps this address off every network. Connecting a UDP socket sends nothing.
    local_address_towards((Ipv4Addr::new(192, 0, 2, 1), 9).into()).ok()
}

/// Returns the address from which this machine would send to another.
pub(super) fn local_address_towards(remote: SocketAddr) -> std::io::Result<IpAddr> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    socket.connect(remote)?;
    Ok(socket.local_addr()?.ip())
}

/// Parses `HOST[:PORT]` by the rules of a join URL.
pub(super) fn advertised_address(text: &str) -> Result<(String, Option<u16>), String> {
    if text.parse::<Ipv6Addr>().is_ok() {
        return Ok((text.to_owned(), None));
    }
    let url = format!("phalanx://{text}/any#{}", Fingerprint([0; 32])).parse::<JoinUrl>();
    let url =
        url.map_err(|_| "give a name or an IP address, and perhaps a port: play.example.org or 192.0.2.7:7000")?;
    Ok((url.host, (text.contains(':') && !text.ends_with(']')).then_some(url.port)))
}

/// Parses `--admin`. `true` means the default address, since a key in a settings file can't stand alone.
pub(super) fn admin_address(text: &str) -> Result<SocketAddr, &'static str> {
    listen_address(if text == "true" { "127.0.0.1:7778" } else { text })
        .map_err(|_| "give an IP address and a port, such as 127.0.0.1:7778")
}
