//! Seeded property tests of the wire decoder: real messages, changed a little, reach further than noise does.

use phalanx_lockstep::{Audience, Simulation};
use phalanx_math::Rng;
use phalanx_protocol::{ClientSession, Hello, IdentityProof, PeerIdentity, Request, Transmit};

use crate::harness::{Direction, Harness, credentials, unframe};
use crate::order;

/// A match in which the last client has sent and been sent every kind of message.
fn eventful(seed: u64) -> Harness {
    let mut harness = Harness::started(3, 30, seed);
    harness.clients[2].sends_false_hashes = true;
    for request in [Request::Pause, Request::Pause, Request::Chat(Audience::All, "hi".into()), Request::Unpause] {
        let session = &mut harness.clients[2].session;
        session.submit(order(2, 1, seed as usize % 2 * 1200)).unwrap();
        session.request(request).unwrap();
        harness.run_ms(100);
    }
    harness
}

/// Strips a message's framing, and mutates it one time in `one_in`.
fn mutated(transmit: &Transmit, one_in: u32, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = match transmit {
        Transmit::Datagram(bytes) => bytes.to_vec(),
        Transmit::Stream(bytes) | Transmit::Bulk(bytes) => unframe(bytes),
    };
    let at = rng.below(bytes.len().min(80) as u32) as usize;
    match rng.below(4 * one_in) {
        0 => bytes[at] = rng.below(6) as u8,
        1 => bytes[at] = rng.next_u64() as u8,
        2 => drop(bytes.splice(at..=at, [253].into_iter().chain((u64::MAX - u64::from(rng.below(3))).to_le_bytes()))),
        3 => bytes.truncate(at),
        _ => {}
    }
    bytes
}

#[test]
fn whatever_a_client_sends_the_others_finish_in_sync() {
    for seed in 0..1500 {
        let mut harness = eventful(seed);
        let sent: Vec<_> = harness.clients[2]
            .traffic
            .iter()
            .filter(|(direction, _)| matches!(direction, Direction::ToHost))
            .cloned()
            .collect();
        let peer = harness.clients[2].peer.take().unwrap();
        if let Ok(hello) = Hello::from_frame(&mutated(&sent[0].1, 1, &mut harness.rng)) {
            let stranger = phalanx_protocol::PeerId(u64::MAX);
            harness.host.handle_hello(
                harness.now,
                stranger,
                std::net::IpAddr::from([127, 0, 0, 2]).into(),
                &hello,
                &PeerIdentity::default(),
            );
        }
        for (_, transmit) in &sent[1..] {
            // Pauses are legal, and would only make the test wait.
            let bytes =
                Some(mutated(transmit, 4, &mut harness.rng)).filter(|bytes| *bytes != [4, 0]).unwrap_or(vec![0]);
            for peer in [peer, phalanx_protocol::PeerId(u64::MAX)] {
                match transmit {
                    Transmit::Datagram(_) => harness.host.handle_datagram(harness.now, peer, &bytes),
                    _ => harness.host.handle_frame(harness.now, peer, &bytes),
                }
            }
        }
        harness.run_ms(1600);
        assert!(harness.clients[0].session.is_done(), "seed {seed}");
        assert_eq!(harness.clients[0].sim.as_ref().unwrap().hash(), harness.host_sim.hash(), "seed {seed}");
    }
}

#[test]
fn whatever_a_host_sends_a_client_gives_an_error_or_goes_on() {
    let mut harness = eventful(1);
    harness.run_ms(2000);
    let (mut rng, mut violations) = (Rng::new(1), 0);
    for _ in 0..5000 {
        let mut session = ClientSession::new(credentials(2)).with_jitter_buffer(true);
        session.handle_connected(IdentityProof::Guest);
        for (_, transmit) in
            harness.clients[2].traffic.iter().filter(|(direction, _)| matches!(direction, Direction::ToClient))
        {
            let bytes = mutated(transmit, 8, &mut rng);
            let heard = match transmit {
                Transmit::Datagram(_) => session.handle_datagram(harness.now, &bytes),
                _ => session.handle_frame(harness.now, &bytes),
            };
            violations += usize::from(heard.is_err());
            let _ = session.submit(vec![1]);
            while session.poll_event(harness.now).is_some() || session.poll_transmit(harness.now).is_some() {}
        }
    }
    assert!(violations > 5000, "{violations}");
}
