//! The baseline that no host could go below: the CPU cost of QUIC's datagrams and of the simulations alone.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Simulation};
use phalanx_skirmish::Skirmish;
use quinn::{ClientConfig, Connection, Endpoint, ServerConfig};
use rustls::pki_types::CertificateDer;
use tokio::runtime::Builder;

use crate::process::{PinnedProcess, line};
use crate::recording::RecordedMatch;
use crate::{RAMP, WINDOW};

const TICK: Duration = Duration::from_millis(50);
/// A payload of about the size of a turn or its reply when nobody gives an order.
const DATAGRAM: [u8; 16] = [0; 16];

/// Returns the cores needed to step and hash `matches` simulations on one thread, at the ticks that the host was timed
/// at.
pub(crate) fn simulation_cores(recordings: &[RecordedMatch], matches: u32) -> f64 {
    let game = Skirmish::default();
    let ticks = |time: Duration| (time.as_millis() / TICK.as_millis()) as usize;
    let start = |(number, recording): (u32, _)| {
        let recording: &RecordedMatch = recording;
        let (past, future) = recording.turns.split_at(ticks(Duration::from_secs(3) + RAMP * number / matches));
        let mut sim = game.create(&recording.setup).expect("a match");
        for turn in past {
            sim.step(turn);
        }
        (sim, future)
    };
    let mut sims = Vec::from_iter((0..matches).zip(recordings.iter().cycle()).map(start));
    let began = Instant::now();
    for tick in 0..ticks(WINDOW) {
        for (sim, turns) in &mut sims {
            sim.step(&turns[tick]);
            std::hint::black_box(sim.hash());
        }
    }
    began.elapsed().as_secs_f64() / WINDOW.as_secs_f64()
}

/// Returns the cores that a single-threaded quinn server needs to send each connection a datagram a tick and read its
/// reply.
pub(crate) fn quinn_cores(connections: u32) -> f64 {
    let this = std::env::current_exe().expect("a path");
    let (server, mut output) = PinnedProcess::start(0, &this, &["bare-server".to_owned()]);
    let arguments = ["bare-clients".to_owned(), line(&mut output), line(&mut output), connections.to_string()];
    let (_clients, mut output) = PinnedProcess::start(1, &this, &arguments);
    line(&mut output);
    let before = server.cpu_seconds();
    let began = Instant::now();
    std::thread::sleep(WINDOW / 4);
    (server.cpu_seconds() - before) / began.elapsed().as_secs_f64()
}

/// Runs one of the two child processes of [`quinn_cores`]. Returns false if the arguments name neither.
pub(crate) fn run_child(part: &str, arguments: &[String]) -> bool {
    let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
    match (part, arguments) {
        ("bare-server", []) => runtime.block_on(serve()),
        ("bare-clients", [address, certificate, count]) => {
            let certificate: Vec<u8> = serde_json::from_str(certificate).expect("bytes");
            runtime.block_on(answer(
                address.parse().expect("an address"),
                certificate.into(),
                count.parse().expect("a count"),
            ))
        }
        _ => return false,
    }
    true
}

async fn serve() {
    let made = rcgen::generate_simple_self_signed(["bare".to_owned()]).expect("a certificate");
    let key = made.signing_key.serialize_der().try_into().expect("a key");
    let config = ServerConfig::with_single_cert(vec![made.cert.der().clone()], key).expect("TLS");
    let endpoint = Endpoint::server(config, (Ipv4Addr::LOCALHOST, 0).into()).expect("a socket");
    println!("{}\n{:?}", endpoint.local_addr().expect("an address"), made.cert.der().as_ref());
    let origin = tokio::time::Instant::now();
    for number in 0_u32.. {
        let connection = endpoint.accept().await.expect("a client").await.expect("a handshake");
        // In pairs, spread over the tick as a host's matches are.
        tokio::spawn(tick(connection, origin + TICK * u32::from((number / 2 * 40_503) as u16) / 65_536));
    }
}

async fn tick(connection: Connection, origin: tokio::time::Instant) {
    let mut clock = tokio::time::interval_at(origin, TICK);
    clock.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    loop {
        tokio::select! {
            _ = clock.tick() => connection.send_datagram(DATAGRAM.as_slice().into()).expect("a connection"),
            answer = connection.read_datagram() => { answer.expect("a connection"); }
        }
    }
}

async fn answer(address: SocketAddr, certificate: CertificateDer<'static>, count: u32) {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(certificate).expect("a certificate");
    let config = ClientConfig::with_root_certificates(Arc::new(roots)).expect("TLS");
    for _ in 0..count {
        let endpoint = Endpoint::client((Ipv4Addr::LOCALHOST, 0).into()).expect("a socket");
        let connection =
            endpoint.connect_with(config.clone(), address, "bare").expect("a name").await.expect("a handshake");
        tokio::spawn(async move {
            while let Ok(datagram) = connection.read_datagram().await {
                let _ = connection.send_datagram(datagram);
            }
        });
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    println!("connected");
    tokio::time::sleep(WINDOW).await;
}
