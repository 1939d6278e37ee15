//! Classification of the IP address that a connection comes from.

use std::net::IpAddr;

/// The key for per-address limits and bans: an IPv4 address, or an IPv6 network of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AddressKey(IpAddr);

impl std::fmt::Display for AddressKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl From<IpAddr> for AddressKey {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => IpAddr::V6((address.to_bits() & u128::MAX << 64).into()),
            address => address,
        })
    }
}

/// How far a client is from the host. Hearing one client proves nothing about the network beyond it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NetworkDistance {
    #[default]
    SameMachine,
    LocalNetwork,
    Internet,
}

/// A connection's source address, classified for the host's limits and for its detection of outages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeerAddress {
    pub(super) key: AddressKey,
    pub(super) distance: NetworkDistance,
}

impl PeerAddress {
    /// Classifies the address `remote`. `local` is the host's address that the connection came to, if that is known.
    pub fn new(remote: IpAddr, local: Option<IpAddr>) -> Self {
        let remote = remote.to_canonical();
        let local = local.map(|local| local.to_canonical());
        let is_private = match remote {
            IpAddr::V4(ip) => ip.is_private() || ip.is_link_local() || ip.is_documentation(),
            IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
        };
        let key = AddressKey::from(remote);
        let distance = if remote.is_loopback() || local == Some(remote) {
            NetworkDistance::SameMachine
        } else if is_private || local.map(AddressKey::from) == Some(key) {
            NetworkDistance::LocalNetwork
        } else {
            NetworkDistance::Internet
        };
        Self { key, distance }
    }

    /// The key for limits and bans.
    pub fn key(self) -> AddressKey {
        self.key
    }
}

impl From<IpAddr> for PeerAddress {
    fn from(remote: IpAddr) -> Self {
        Self::new(remote, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hosts_own_address_tells_its_machine_and_its_ipv6_network_from_the_internet() {
        for (remote, local, distance) in [
            ("::ffff:127.0.0.1", "::1", NetworkDistance::SameMachine),
            ("192.168.1.4", "::ffff:192.168.1.4", NetworkDistance::SameMachine),
            ("11.0.0.1", "11.0.0.1", NetworkDistance::SameMachine),
            ("192.168.1.5", "192.168.1.4", NetworkDistance::LocalNetwork),
            ("2a00:1:2:3::5", "2a00:1:2:3::4", NetworkDistance::LocalNetwork),
            ("2a00:1:2:4::5", "2a00:1:2:3::4", NetworkDistance::Internet),
            ("11.0.0.2", "11.0.0.1", NetworkDistance::Internet),
        ] {
            assert_eq!(PeerAddress::new(remote.parse().unwrap(), local.parse().ok()).distance, distance, "{remote}");
        }
    }
}
