//! The input as a replay file, as records under a correct hash chain, which no fuzzer could forge by itself, and as
//! changes to the records of a replay of skirmish.
#![no_main]

use std::sync::LazyLock;
use std::time::Instant;

use libfuzzer_sys::fuzz_target;
use phalanx_fuzz::{BATTLE, BattleFixture, command, overwrite};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Compressed, Game, MatchOptions, PlayerId, Simulation, StateHash, codec};
use phalanx_protocol::{HostPace, MatchManifest, SessionRecovery};
use phalanx_recording::{Header, Reader, Record, Seeker, Snapshot, Writer, verify};
use phalanx_skirmish::Skirmish;

const MAGIC_BYTES: usize = 8;
const TURN: u8 = 2;

/// A file that ends after a sound header.
static START: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let header = Header::new(Tally::default().setup(&MatchOptions::default()).unwrap());
    Writer::new(Vec::new(), &header).unwrap().get_ref().clone()
});

/// The hash before each of the battle's turns, and the index of the turn that follows its snapshot.
static HASHES: LazyLock<(Vec<StateHash>, usize)> = LazyLock::new(|| {
    let mut sim = Skirmish::default().create(&BATTLE.setup).unwrap();
    let mut hashes = Vec::new();
    for turn in &BATTLE.turns {
        hashes.push(sim.hash());
        sim.step(turn);
    }
    (hashes, Skirmish::default().restore(&BATTLE.setup, &BATTLE.snapshot).unwrap().tick().0 as usize)
});

fuzz_target!(|data: &[u8]| {
    // Skirmish is far slower than the test game, so it gets few of the inputs.
    if let [0..=3, ..] = data {
        return resume(&Skirmish::default(), &changed_battle(data));
    }
    let files = [
        data.to_vec(),
        [&START[..MAGIC_BYTES], data].concat(),
        chained(START[..MAGIC_BYTES].to_vec(), blake3::hash(&START[..MAGIC_BYTES]).into(), data),
        chained(START.clone(), *START.last_chunk().unwrap(), data),
    ];
    for file in files {
        let _ = verify(&Tally::default(), &file[..]);
        resume(&Tally::default(), &file);
    }
});

/// Writes the battle's replay. The first byte says what the others change: its map, its rules, its snapshot or its last turn.
fn changed_battle(data: &[u8]) -> Vec<u8> {
    let BattleFixture { setup, snapshot, turns } = &*BATTLE;
    let (mut setup, mut snapshot, mut turns) = (setup.clone(), snapshot.clone(), turns.clone());
    match data {
        [0, changes @ ..] => overwrite(&mut setup.map, changes),
        [1, changes @ ..] => overwrite(&mut setup.rules, changes),
        [2, changes @ ..] => overwrite(&mut snapshot, changes),
        _ => turns.last_mut().unwrap().inputs.push(command(PlayerId(0), data[1..].to_vec())),
    }
    let (hashes, snapshot_at) = &*HASHES;
    let mut writer = Writer::new(Vec::new(), &Header::new(setup)).unwrap();
    for (at, (&hash, turn)) in hashes.iter().zip(&turns).enumerate() {
        if at == *snapshot_at {
            let state = Compressed::new(&snapshot);
            writer.snapshot(&Snapshot { tick: turn.tick, state, session_state: Vec::new() }).unwrap();
        }
        writer.turn(hash, turn).unwrap();
    }
    writer.get_ref().clone()
}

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

/// Reads a file as a host does that resumes it.
fn resume(game: &impl Game, file: &[u8]) {
    let Ok((mut reader, header)) = Reader::new(file) else { return };
    let setup = &header.setup;
    if setup.check(game.name(), game.version()).is_err() {
        return;
    }
    let (manifest, now) = (MatchManifest::open(setup.players()), Instant::now());
    let (mut recovery, mut seeker) =
        (SessionRecovery::new(setup, manifest, HostPace::REAL_TIME, now), Seeker::new(&header));
    while let Ok(Some(record)) = reader.next_record() {
        match &record {
            Record::Turn { hash, turn } => recovery.turn(*hash, turn),
            Record::Note(note) => recovery.note(note),
            Record::Snapshot(snapshot) => drop(recovery.snapshot(snapshot.state.clone(), &snapshot.session_state)),
            _ => {}
        }
        if seeker.push(record).is_err() {
            return;
        }
    }
    assert!(reader.position().offset_bytes() <= file.len() as u64);
    let _ = seeker.simulate(game, |turn, refusals| recovery.simulated(turn, refusals));
    let mut session = recovery.finish(now, StateHash(0), &[], None);
    session.advance(now);
    session.commands_applied();
}
