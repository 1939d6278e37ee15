//! Announcing a host on its local network, with mDNS.

use std::net::{IpAddr, SocketAddr};

use mdns_sd::{IfKind, ServiceDaemon, ServiceInfo};
use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
use phalanx_protocol::{Fingerprint, MDNS_SERVICE_TYPE};

/// A running mDNS responder for one host. Dropping it withdraws the announcement.
pub(crate) struct MdnsResponder {
    daemon: ServiceDaemon,
    full_name: String,
}

impl MdnsResponder {
    /// Starts to answer on the interfaces that the host listens on. A host on loopback announces nothing.
    pub(crate) fn start(
        address: SocketAddr,
        fingerprint: Fingerprint,
        game: &str,
        name: &str,
    ) -> mdns_sd::Result<Option<Self>> {
        let ip = address.ip().to_canonical();
        if ip.is_loopback() {
            return Ok(None);
        }
        // The instance is named by the key, so that two hosts of one name don't conflict.
        let instance = format!("phalanx-{:.16}", fingerprint.to_string());
        let (fingerprint, name) = (fingerprint.to_string(), sanitize(name, MAX_NAME_CHARS));
        let properties = [("fingerprint", fingerprint.as_str()), ("game", game), ("name", &name)];
        let addresses: &[IpAddr] = if ip.is_unspecified() { &[] } else { &[ip] };
        let service = ServiceInfo::new(
            MDNS_SERVICE_TYPE,
            &instance,
            &format!("{instance}.local."),
            addresses,
            address.port(),
            &properties[..],
        )?;
        let service = if ip.is_unspecified() { service.enable_addr_auto() } else { service };
        let announcement = Self { daemon: ServiceDaemon::new()?, full_name: service.get_fullname().to_owned() };
        announcement.daemon.disable_interface(vec![IfKind::LoopbackV4, IfKind::LoopbackV6])?;
        if ip.is_ipv4() {
            announcement.daemon.disable_interface(IfKind::IPv6)?;
        }
        announcement.daemon.register(service)?;
        Ok(Some(announcement))
    }
}

impl Drop for MdnsResponder {
    fn drop(&mut self) {
        // If either fails, the records run out by themselves.
        let _ = self.daemon.unregister(&self.full_name);
        let _ = self.daemon.shutdown();
    }
}
