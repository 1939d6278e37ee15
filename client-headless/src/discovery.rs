//! Finding the hosts on the local network, with mDNS.

use std::collections::BTreeMap;
use std::net::IpAddr;

use mdns_sd::{Receiver, ResolvedService, ServiceDaemon, ServiceEvent};
use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
use phalanx_protocol::{HostUrl, MDNS_SERVICE_TYPE};

use crate::ClientError;

/// The most hosts that a search keeps.
const MAX_HOSTS: usize = 256;

/// A host that has announced itself. Anybody on the network can announce any name, so only its fingerprint identifies it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LanHost {
    /// The name that it gives itself.
    pub name: String,
    /// The name of its game.
    pub game: String,
    /// Its address and its key.
    pub url: HostUrl,
}

/// A search for hosts, which goes on until it is dropped. Answers come within about a second.
pub struct LanSearch {
    daemon: ServiceDaemon,
    events: Receiver<ServiceEvent>,
    /// The hosts, by the full name of their services.
    hosts: BTreeMap<String, LanHost>,
}

impl LanSearch {
    /// Starts to ask on every interface, on a thread of its own.
    pub fn start() -> Result<Self, ClientError> {
        let daemon = ServiceDaemon::new().map_err(ClientError::system("search the local network"))?;
        let events = daemon.browse(MDNS_SERVICE_TYPE).map_err(ClientError::system("search the local network"))?;
        Ok(Self { daemon, events, hosts: BTreeMap::new() })
    }

    /// The hosts that are known by now. It never waits. Call it several times a second, or answers may be lost.
    pub fn hosts(&mut self) -> Vec<LanHost> {
        for event in self.events.try_iter() {
            match event {
                ServiceEvent::ServiceResolved(service) if self.hosts.len() < MAX_HOSTS => {
                    self.hosts.extend(host_of(&service).map(|host| (service.fullname.clone(), host)));
                }
                ServiceEvent::ServiceRemoved(_, full_name) => _ = self.hosts.remove(&full_name),
                _ => {}
            }
        }
        // The library ends a subscription that has fallen behind.
        if self.events.is_disconnected()
            && let Ok(events) = self.daemon.browse(MDNS_SERVICE_TYPE)
        {
            self.events = events;
        }
        self.hosts.values().cloned().collect()
    }
}

impl Drop for LanSearch {
    fn drop(&mut self) {
        // It fails only if the thread has ended already.
        let _ = self.daemon.shutdown();
    }
}

fn host_of(service: &ResolvedService) -> Option<LanHost> {
    // A URL has no room for the zone that a link-local IPv6 address needs.
    let is_usable = |address: &IpAddr| !matches!(address, IpAddr::V6(address) if address.is_unicast_link_local());
    let address = service.addresses.iter().map(|address| address.to_ip_addr()).filter(is_usable).min()?;
    let text = |key| sanitize(service.get_property_val_str(key).unwrap_or_default(), MAX_NAME_CHARS);
    let fingerprint = service.get_property_val_str("fingerprint")?.parse().ok()?;
    Some(LanHost {
        name: text("name"),
        game: text("game"),
        url: HostUrl { host: address.to_string(), port: service.port, fingerprint },
    })
}
