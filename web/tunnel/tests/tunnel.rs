//! Both ends of a tunnel, over a carrier in memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{DisconnectCode, DisconnectReason};
use phalanx_tunnel::{Carrier, Tunnel, TunnelEnd, handshake};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, ServerConnection};
use tokio::sync::mpsc;
use tokio::time::sleep;

/// What lies between the two ends.
#[derive(Default)]
struct Wire {
    seen: Mutex<Vec<u8>>,
    is_cut: AtomicBool,
    flips_bits: AtomicBool,
}

/// One end's channels: those of the stream, and those of the datagrams.
struct MemoryCarrier {
    senders: [mpsc::UnboundedSender<Bytes>; 2],
    receivers: [tokio::sync::Mutex<mpsc::UnboundedReceiver<Bytes>>; 2],
    has_datagrams: bool,
    wire: Arc<Wire>,
}

impl MemoryCarrier {
    fn send(&self, channel: usize, bytes: &[u8]) {
        self.wire.seen.lock().unwrap().extend(bytes);
        let mut bytes = bytes.to_vec();
        *bytes.last_mut().unwrap() ^= u8::from(self.wire.flips_bits.load(Relaxed));
        for piece in
            bytes.chunks(if channel == 0 { 777 } else { usize::MAX }).filter(|_| !self.wire.is_cut.load(Relaxed))
        {
            let _ = self.senders[channel].send(Bytes::copy_from_slice(piece));
        }
    }
}

impl Carrier for MemoryCarrier {
    async fn read(&self) -> Option<Bytes> {
        self.receivers[0].lock().await.recv().await
    }

    async fn write(&self, bytes: Bytes) -> Option<()> {
        self.send(0, &bytes);
        Some(())
    }

    fn has_datagrams(&self) -> bool {
        self.has_datagrams
    }

    async fn read_datagram(&self) -> Option<Bytes> {
        self.receivers[1].lock().await.recv().await
    }

    fn send_datagram(&self, datagram: Bytes) {
        self.send(1, &datagram);
    }
}

#[allow(deprecated, reason = "there is only one provider")]
async fn connect(has_datagrams: bool) -> (Tunnel, Tunnel, Arc<Wire>) {
    let certified = rcgen::generate_simple_self_signed(["host".to_owned()]).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certified.cert.der().clone()).unwrap();
    let key = PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der());
    let server =
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certified.cert.der().clone()], key.into());
    let client = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();

    let wire = Arc::<Wire>::default();
    let [(a, b), (c, d), (e, f), (g, h)] = [(); 4].map(|()| mpsc::unbounded_channel());
    let open = async |senders, receivers: [_; 2], tls| {
        let carrier = MemoryCarrier {
            senders,
            receivers: receivers.map(tokio::sync::Mutex::new),
            has_datagrams,
            wire: wire.clone(),
        };
        let (tunnel, driver) = handshake(carrier, tls).await.unwrap();
        tokio::spawn(driver.run(Duration::from_millis(500), sleep));
        tunnel
    };
    let (host, client) = tokio::join!(
        open([a, c], [f, h], ServerConnection::new(server.unwrap().into()).unwrap().into()),
        open([e, g], [b, d], ClientConnection::new(client.into(), "host".try_into().unwrap()).unwrap().into()),
    );
    (host, client, wire)
}

#[tokio::test(start_paused = true)]
async fn the_stream_datagrams_and_the_reason_for_closing_arrive_and_the_wire_shows_none_of_them() {
    for has_datagrams in [false, true] {
        let (host, client, wire) = connect(has_datagrams).await;
        assert_eq!(host.binding(), client.binding());
        assert_ne!(host.binding(), connect(has_datagrams).await.0.binding());
        client.send_datagram("a secret order".into());
        assert_eq!(host.read_datagram().await.unwrap(), "a secret order");

        let ((mut writer, _), (_, mut reader)) =
            (host.take_stream().await.unwrap(), client.take_stream().await.unwrap());
        let (sent, reason) =
            (Bytes::from("secret".repeat(100_000)), DisconnectReason::new(DisconnectCode::Kicked, "a secret"));
        let write = async {
            let mut unsent = sent.clone();
            while !unsent.is_empty() {
                writer.write_some(&mut unsent).await.unwrap();
            }
            host.close(reason.clone());
        };
        let mut received = Vec::new();
        let read = async {
            while let Some(bytes) = reader.read().await {
                received.extend(bytes);
            }
        };
        tokio::join!(write, read);
        assert!(received == sent);
        assert_eq!(client.end(), Some(TunnelEnd::ClosedByPeer(reason)));
        assert!(!wire.seen.lock().unwrap().windows(6).any(|window| window == b"secret"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_idle_tunnel_lasts_and_one_that_is_cut_or_tampered_with_ends() {
    for (has_datagrams, is_cut) in [(false, false), (false, true), (true, false), (true, true)] {
        let (host, client, wire) = connect(has_datagrams).await;
        sleep(Duration::from_secs(60)).await;
        assert_eq!([host.end(), client.end()], [None, None]);
        (if is_cut { &wire.is_cut } else { &wire.flips_bits }).store(true, Relaxed);
        client.send_datagram("changed".into());
        sleep(Duration::from_secs(11)).await;
        assert!(matches!([host.end(), client.end()], [Some(TunnelEnd::Lost(_)), Some(TunnelEnd::Lost(_))]));
        assert_eq!(host.read_datagram().await, None);
    }
}
