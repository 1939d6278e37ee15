//! The latency from sealing a turn to simulating it, compared with a reliable stream on the same network.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Dialer, Event, play};
use phalanx_host::{JoinUrl, ListenSocket, MatchConfig, MatchId};
use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_protocol::{ALPN, Fingerprint};
use phalanx_soak::SimulatedNetwork;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime};
use tokio::time::{Instant, sleep_until};

use crate::harness::{CONDITIONS, Harness, TICK};
use crate::{check_target, percentile};

const TURNS: u32 = 20_000;

pub(crate) async fn measure() -> bool {
    let [datagrams, buffered] = over_datagrams().await;
    let transports =
        [("in datagrams", datagrams), ("after the jitter buffer", buffered), ("on a stream", over_a_stream().await)];
    let [p99, ..] = transports.map(|(transport, mut delays)| {
        let stutters = delays.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) > TICK / 4).count();
        let [p50, p99] = [50, 99].map(|percent| percentile(&mut delays, percent).as_millis());
        let off_beat = 100.0 * stutters as f64 / delays.len() as f64;
        println!("turns {transport}: p50 {p50} ms, p99 {p99} ms; {off_beat:.1}% over a quarter tick off the beat");
        p99
    });
    check_target("turns arrive at p99 within 120 ms", p99 <= 120)
}

/// Returns the turn delays of a client without the jitter buffer, and of one with it.
async fn over_datagrams() -> [Vec<Duration>; 2] {
    let setup = Tally::default().setup(&MatchOptions::default().with_max_ticks(TURNS)).unwrap();
    let mut harness = Harness::open(Tally::default(), MatchConfig::new(setup)).await;
    let [first, second] = [0, 1].map(|seat| {
        let client = harness.client(seat, seat == 1);
        tokio::spawn(async move {
            let mut steps = Vec::new();
            let note = |event: &Event, _: &TallySim| {
                if matches!(event, Event::Stepped(_)) {
                    steps.push(Instant::now());
                }
            };
            play(client, |_, player| Tally::default().bot("steady", player, 1), note).await.unwrap();
            steps
        })
    });
    let started = harness.started().await;
    [first.await.unwrap(), second.await.unwrap()].map(|steps| delays(started, steps))
}

/// Returns the turn delays over a QUIC stream with default settings. A turn goes down at every tick, and a hash comes
/// back.
async fn over_a_stream() -> Vec<Duration> {
    let network = SimulatedNetwork::new(1);
    network.set_conditions(0, CONDITIONS);
    let (endpoint, url) = listen(&network);
    let host = tokio::spawn(async move {
        let connection = endpoint.accept().await.unwrap().await.unwrap();
        let (mut send, _hashes) = connection.accept_bi().await.unwrap();
        let started = Instant::now();
        for turn in 1..=TURNS {
            sleep_until(started + TICK * turn).await;
            send.write_all(&[0; 10]).await.unwrap();
        }
        connection.closed().await;
        started
    });
    let connection = Dialer::new(url, network.client(0)).unwrap().dial(Instant::now() + 200 * TICK).await.unwrap();
    let (mut send, mut receive) = connection.open_bi().await.unwrap();
    let mut arrivals = Vec::new();
    for _ in 0..TURNS {
        send.write_all(&[0; 10]).await.unwrap();
        receive.read_exact(&mut [0; 10]).await.unwrap();
        arrivals.push(Instant::now());
    }
    connection.close(0u8.into(), b"");
    delays(host.await.unwrap(), arrivals)
}

fn listen(network: &SimulatedNetwork) -> (Endpoint, JoinUrl) {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().der().clone();
    #[allow(deprecated, reason = "it is the provider that the host uses")]
    let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let mut tls = tls.with_single_cert(vec![certificate], key.serialize_der().try_into().unwrap()).unwrap();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let server = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).unwrap()));
    let ListenSocket::Simulated { socket, seed } = network.host() else { unreachable!() };
    let mut config = EndpointConfig::default();
    config.rng_seed(Some(seed));
    let endpoint = Endpoint::new_with_abstract_socket(config, Some(server), socket, Arc::new(TokioRuntime)).unwrap();
    let address = endpoint.local_addr().unwrap();
    let fingerprint = Fingerprint(key.public_key_raw().try_into().unwrap());
    (
        endpoint,
        JoinUrl {
            host: address.ip().to_string(),
            port: address.port(),
            match_id: MatchId::from_number(0),
            fingerprint,
            spectator_key: None,
        },
    )
}

fn delays(started: Instant, arrivals: Vec<Instant>) -> Vec<Duration> {
    assert_eq!(arrivals.len(), TURNS as usize);
    (1..).zip(arrivals).map(|(turn, arrival)| arrival - (started + TICK * turn)).collect()
}
