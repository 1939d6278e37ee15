//! Opening the host's port on a home router, with UPnP.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use igd_next::PortMappingProtocol::{self, TCP, UDP};
use igd_next::{AddPortError, Gateway, SearchOptions, search_gateway};
use tracing::warn;

use super::address::local_address_towards;

const SEARCH_TIME: Duration = Duration::from_secs(3);
/// How long the router keeps the port open after a host has crashed.
const LEASE_S: u32 = 1200;
/// It is short against the lease, so that the port is open again soon after the router has restarted.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(120);
const DESCRIPTION: &str = "Phalanx";

/// Why the router's port is not open.
#[derive(Debug, thiserror::Error)]
pub(super) enum PortMappingError {
    #[error("no router has answered: {0}")]
    Search(#[from] igd_next::SearchError),
    #[error("the router does not tell its address: {0}")]
    Address(#[from] igd_next::GetExternalIpError),
    #[error("the router refuses: {0}")]
    Refused(#[from] AddPortError),
    #[error(transparent)]
    System(#[from] io::Error),
}

/// The ports that the router forwards to the host. A thread renews the leases, and dropping this closes the ports.
pub(super) struct PortMapping {
    /// The router's address towards the internet.
    pub external: IpAddr,
    stop: mpsc::Sender<()>,
    renewer: Option<JoinHandle<()>>,
}

impl PortMapping {
    /// Finds the router, and has it forward the UDP port of `listen` and the page's TCP port, by the same numbers. It blocks.
    pub(super) fn open(listen: SocketAddr, web_port: Option<u16>) -> Result<Self, PortMappingError> {
        let mut options = SearchOptions::default();
        options.timeout = Some(SEARCH_TIME);
        if listen.is_ipv4() {
            options.bind_addr.set_ip(listen.ip());
        }
        let gateway = search_gateway(options)?;
        let local = if listen.ip().is_unspecified() { local_address_towards(gateway.addr)? } else { listen.ip() };
        let ports = [(UDP, listen.port())].into_iter().chain(web_port.map(|port| (TCP, port)));
        let ports = Vec::from_iter(ports.map(|(protocol, port)| (protocol, SocketAddr::new(local, port))));
        let external = gateway.get_external_ip()?;
        ports.iter().try_for_each(|port| lease(&gateway, port))?;
        let (stop, stopped) = mpsc::channel();
        let renewer = thread::Builder::new().name("phalanx-upnp".to_owned()).spawn(move || {
            while stopped.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                ports
                    .iter()
                    .try_for_each(|port| lease(&gateway, port))
                    .unwrap_or_else(|error| warn!("the router's port may close: {error}"));
            }
            for (protocol, local) in ports {
                let removed = gateway.remove_port(protocol, local.port());
                removed.unwrap_or_else(|error| warn!("the router's port stays open: {error}"));
            }
        })?;
        Ok(Self { external, stop, renewer: Some(renewer) })
    }

    /// Whether the internet can reach the router's address. Behind a second router or a provider's NAT it can't.
    pub(super) fn is_public(&self) -> bool {
        let IpAddr::V4(address) = self.external else { return true };
        // The range that RFC 6598 sets aside for providers.
        let is_shared = matches!(address.octets(), [100, 64..=127, ..]);
        !(address.is_private()
            || address.is_unspecified()
            || address.is_loopback()
            || address.is_link_local()
            || is_shared)
    }
}

impl Drop for PortMapping {
    fn drop(&mut self) {
        // Either fails only if the thread has ended already.
        let _ = self.stop.send(());
        let _ = self.renewer.take().map(JoinHandle::join);
    }
}

fn lease(gateway: &Gateway, &(protocol, local): &(PortMappingProtocol, SocketAddr)) -> Result<(), AddPortError> {
    match gateway.add_port(protocol, local.port(), local, LEASE_S, DESCRIPTION) {
        Err(AddPortError::OnlyPermanentLeasesSupported) => {
            gateway.add_port(protocol, local.port(), local, 0, DESCRIPTION)
        }
        result => result,
    }
}
