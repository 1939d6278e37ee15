//! The input as a replay file, and as records under a correct hash chain, which no fuzzer could forge by itself.
#![no_main]

use std::sync::LazyLock;
use std::time::Instant;

use libfuzzer_sys::fuzz_target;
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, StateHash, codec};
use phalanx_protocol::{HostPace, MatchManifest, SessionRecovery};
use phalanx_recording::{Header, Reader, Record, Seeker, Writer, verify};

const MAGIC_BYTES: usize = 8;
const TURN: u8 = 2;

/// A file that ends after a sound header.
static START: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let header = Header::new(Tally::default().setup(&MatchOptions::default()).unwrap());
    Writer::new(Vec::new(), &header).unwrap().get_ref().clone()
});

fuzz_target!(|data: &[u8]| {
    read(data);
    read(&[&START[..MAGIC_BYTES], data].concat());
    read(&chained(START[..MAGIC_BYTES].to_vec(), blake3::hash(&START[..MAGIC_BYTES]).into(), data));
    read(&chained(START.clone(), *START.last_chunk().unwrap(), data));
});

/// Appends the data, cut into a kind, a length and a body, again and again.
fn chained(mut file: Vec<u8>, mut chain: [u8; 32], mut data: &[u8]) -> Vec<u8> {
    while let [kind, length, rest @ ..] = data {
        let body;
        (body, data) = rest.split_at(rest.len().min((*length).into()));
        let record = codec::encode(&(kind, body));
        chain = blake3::hash(&[&chain[..], &record].concat()).into();
        file.extend(record);
        file.extend(&chain[..if *kind == TURN { 4 } else { 32 }]);
    }
    file
}

/// As the verifier does, and as a host does that resumes it.
fn read(file: &[u8]) {
    let _ = verify(&Tally::default(), file);
    let Ok((mut reader, header)) = Reader::new(file) else { return };
    let setup = &header.setup;
    if setup.check("tally", 1).is_err() {
        return;
    }
    let (manifest, now) = (MatchManifest::open(setup.players()), Instant::now());
    let (mut recovery, mut rewind) =
        (SessionRecovery::new(setup, manifest, HostPace::REAL_TIME, now), Seeker::new(&header));
    while let Ok(Some(record)) = reader.next_record() {
        match &record {
            Record::Turn { hash, turn } => recovery.turn(*hash, turn),
            Record::Note(note) => recovery.note(note),
            Record::Snapshot(snapshot) => drop(recovery.snapshot(snapshot.state.clone(), &snapshot.session_state)),
            _ => {}
        }
        if rewind.push(record).is_err() {
            return;
        }
    }
    assert!(reader.position().offset_bytes() <= file.len() as u64);
    let _ = rewind.simulate(&Tally::default(), |turn, refusals| recovery.simulated(turn, refusals));
    let mut session = recovery.finish(now, StateHash(0), &[], None);
    session.advance(now);
    session.commands_applied();
}
