//! Writing, reading and verifying replays of the test game.

use std::io::ErrorKind;

use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, Input, MatchEnd, MatchOptions, Note, NoteKind, Panicked, PlayerId, Simulation,
    StateHash, Tick, Turn, codec,
};
use phalanx_math::Rng;
use phalanx_recording::{Header, ReadError, Reader, Record, Rejected, ReplayFault, Seeker, Snapshot, Verified, Writer};

const MAGIC: &[u8] = b"\x89PHX\r\n\x1a\n";

/// Each record's kind and body.
type Records = Vec<(u8, Vec<u8>)>;

/// A match as plain values, to be tampered with and then written with a correct chain.
struct PlayedMatch {
    header: Header,
    turns: Vec<(StateHash, Turn)>,
    end: MatchEnd,
}

impl PlayedMatch {
    /// Player 0 gives an order at every fourth tick.
    fn play(ticks: u32) -> Self {
        let setup = Tally::default().setup(&MatchOptions::default().with_max_ticks(ticks)).unwrap();
        let mut sim = Tally::default().create(&setup).unwrap();
        let mut turns = Vec::new();
        for tick in 0..ticks {
            let inputs = tick.is_multiple_of(4).then(|| input(Order::add(PlayerId(0), 1))).into_iter().collect();
            let turn = Turn { tick: Tick(tick), inputs };
            turns.push((sim.hash(), turn.clone()));
            sim.step(&turn);
        }
        let conclusion = EndStatus::Decided(sim.outcome().unwrap());
        Self { header: Header::new(setup), turns, end: MatchEnd::new(sim.tick(), sim.hash(), conclusion) }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new(Vec::new(), &self.header).unwrap();
        writer
            .note(&Note { tick: Tick(0), player: Some(PlayerId(1)), kind: NoteKind::Left { silent_from: Tick(0) } })
            .unwrap();
        self.turns.iter().for_each(|(hash, turn)| writer.turn(*hash, turn).unwrap());
        writer.end(&self.end).unwrap();
        writer.get_ref().clone()
    }
}

fn input(command: Vec<u8>) -> Input {
    Input { player: PlayerId(0), action: Action::Command(command) }
}

fn verify(bytes: &[u8]) -> Result<Verified, Rejected> {
    phalanx_recording::verify(&Tally::default(), bytes)
}

/// The records of a replay, read as docs/replay-format.md describes them.
fn split(bytes: &[u8]) -> Records {
    let (mut rest, mut records) = (&bytes[MAGIC.len()..], Vec::new());
    while !rest.is_empty() {
        let record: (u8, Vec<u8>) = codec::decode_next::<_, 4096>(&mut rest).unwrap();
        rest = &rest[if record.0 == 2 { 4 } else { 32 }..];
        records.push(record);
    }
    records
}

/// A replay of any records, chained as docs/replay-format.md describes it.
fn join(records: &Records) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    let mut chain = blake3::hash(&bytes);
    for record in records {
        let encoded = codec::encode(record);
        chain = blake3::hash(&[chain.as_bytes().as_slice(), &encoded].concat());
        bytes.extend(encoded);
        bytes.extend(&chain.as_bytes()[..if record.0 == 2 { 4 } else { 32 }]);
    }
    bytes
}

#[test]
fn a_whole_replay_verifies_and_is_laid_out_as_documented() {
    let played = PlayedMatch::play(20);
    let bytes = played.bytes();
    let Verified { header, end, .. } = verify(&bytes).unwrap();
    assert_eq!((header, end), (played.header, played.end));
    let records = split(&bytes);
    assert_eq!(join(&records), bytes);
    assert_eq!(records[1], (128, vec![0, 1, 1, 1, 0]));
    assert_eq!(records[2], (2, [&played.turns[0].0.0.to_le_bytes()[..], &[1, 0, 0, 4, 0, 0, 1, 0]].concat()));
}

#[test]
fn every_flipped_bit_is_found() {
    let bytes = PlayedMatch::play(8).bytes();
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(verify(&damaged).unwrap_err().is_conclusive(), "bit {bit}");
    }
}

#[test]
fn a_truncated_replay_verifies_as_far_as_it_goes() {
    let bytes = PlayedMatch::play(20).bytes();
    let mut verified_to = Vec::new();
    for length in 1..bytes.len() {
        let rejected = verify(&bytes[..length]).unwrap_err();
        assert!(matches!(rejected.fault, ReplayFault::Read(ReadError::CutShort { .. })), "{length}: {rejected}");
        verified_to.push(rejected.verified_to);
    }
    verified_to.dedup();
    assert_eq!(verified_to, [None].into_iter().chain((0..20).map(|tick| Some(Tick(tick)))).collect::<Vec<_>>());
    assert!(verify(&bytes[..bytes.len() - 1]).unwrap_err().to_string().ends_with("it holds up to tick 19"));
}

#[test]
fn a_changed_command_under_a_correct_chain_is_named_by_its_tick() {
    let mut played = PlayedMatch::play(20);
    played.turns[12].1.inputs = vec![input(Order::add(PlayerId(0), 2))];
    let rejected = verify(&played.bytes()).unwrap_err();
    assert!(matches!(rejected.fault, ReplayFault::Diverged { tick: Tick(13), .. }), "{rejected}");
    assert_eq!((rejected.tick(), rejected.verified_to), (Some(Tick(13)), Some(Tick(12))));
}

#[test]
fn a_false_end_is_rejected() {
    let lies: [fn(&mut PlayedMatch); 5] = [
        |played| played.end.conclusion = PlayedMatch::play(4).end.conclusion,
        |played| played.end.conclusion = EndStatus::Aborted("never mind who won".into()),
        |played| played.end.ticks = Tick(19),
        |played| played.turns.push((played.end.hash, Turn::empty(Tick(20)))),
        |played| (played.end.hash, played.end.ticks) = (played.turns.pop().unwrap().0, Tick(19)),
    ];
    for (number, lie) in lies.into_iter().enumerate() {
        let mut played = PlayedMatch::play(20);
        lie(&mut played);
        assert!(matches!(verify(&played.bytes()).unwrap_err().fault, ReplayFault::WrongEnd(_)), "lie {number}");
    }
    let trailing = [PlayedMatch::play(20).bytes(), vec![0]].concat();
    assert!(verify(&trailing).unwrap_err().to_string().contains("data follows the end record"));
}

#[test]
fn a_panic_is_a_rejection_unless_it_is_what_ended_the_match() {
    let mut played = PlayedMatch::play(20);
    played.turns[5].1.inputs = vec![input(codec::encode(&Order::Panic))];
    assert!(matches!(verify(&played.bytes()).unwrap_err().fault, ReplayFault::Panicked(_)));

    played.turns.truncate(6);
    played.end = MatchEnd::new(Tick(5), played.turns[5].0, EndStatus::Aborted("panic".into()));
    assert_eq!(verify(&played.bytes()).unwrap().end, played.end);
}

#[test]
fn what_a_newer_program_wrote_is_skipped_or_refused_but_never_called_damaged() {
    let changed = |change: fn(&mut Records)| {
        let mut records = split(&PlayedMatch::play(8).bytes());
        change(&mut records);
        verify(&join(&records))
    };
    assert_eq!(changed(|records| records.insert(4, (200, vec![7; 70_000]))).unwrap().end.ticks, Tick(8));
    let newer_note = |records: &mut Records| records.insert(4, (128, vec![3, 0, 200, 7, 7]));
    assert_eq!(changed(newer_note).unwrap().end.ticks, Tick(8));

    let mut other_version = PlayedMatch::play(8);
    other_version.header.setup.version = 2;
    let refusals = [
        (changed(|records| records.insert(4, (9, vec![7]))), "is of kind 9, which needs a newer program"),
        (changed(|records| records[0].1 = vec![3]), "it has replay format 3, and this program reads up to format 2"),
        (verify(&other_version.bytes()), "needs simulation version 2, and this program has version 1"),
        (verify(b"type octile\nheight 4\n"), "it is not a Phalanx replay"),
        (verify(b""), "it is not a Phalanx replay"),
    ];
    for (result, words) in refusals {
        let rejected = result.unwrap_err();
        assert!(!rejected.is_conclusive() && rejected.to_string().contains(words), "{rejected}");
    }
}

#[test]
fn noise_under_a_correct_chain_is_rejected_without_a_panic() {
    let (mut rng, records) = (Rng::new(1), split(&PlayedMatch::play(8).bytes()));
    for _ in 0..2000 {
        let mut records = records.clone();
        let at = 2 + rng.below(records.len() as u32 - 2) as usize;
        records[at].1 = (0..rng.below(40)).map(|_| *rng.pick(&[0, 1, 2, 17, 251, 252, 253, 255]).unwrap()).collect();
        assert!(!matches!(verify(&join(&records)).unwrap_err().fault, ReplayFault::Panicked(_)));
    }
    let huge = [MAGIC, &[1, 252, 255, 255, 255, 255]].concat();
    assert!(verify(&huge).unwrap_err().to_string().contains("a record claims 4294967295 bytes"));
}

#[test]
fn an_hour_with_five_orders_a_second_takes_under_20_bytes_a_tick() {
    let bytes = PlayedMatch::play(72_000).bytes();
    assert!(bytes.len() < 72_000 * 20, "{}", bytes.len());
    assert_eq!(verify(&bytes).unwrap().end.ticks, Tick(72_000));
}

#[test]
fn an_existing_file_is_never_overwritten_but_a_torn_one_can_be_continued() {
    let (folder, played) = (tempfile::tempdir().unwrap(), PlayedMatch::play(20));
    let (path, whole) = (folder.path().join("a.phx"), played.bytes());
    let torn = &whole[..whole.len() - 100];
    std::fs::write(&path, torn).unwrap();
    assert_eq!(Writer::create(&path, &played.header).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(std::fs::read(&path).unwrap(), torn);

    let (mut reader, _) = Reader::new(torn).unwrap();
    let records = std::iter::from_fn(|| reader.next_record().ok().flatten());
    let turns = records.filter(|record| matches!(record, Record::Turn { .. })).count();
    let mut writer = Writer::reopen(&path, reader.position()).unwrap();
    assert_eq!(writer.turn(StateHash(0), &Turn::empty(Tick(0))).unwrap_err().kind(), ErrorKind::InvalidInput);
    played.turns[turns..].iter().for_each(|(hash, turn)| writer.turn(*hash, turn).unwrap());
    writer.end(&played.end).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), whole);
}

/// A replay of 20 ticks with a snapshot at tick 12, which holds the state of tick `state_of`.
fn with_snapshot(played: &PlayedMatch, state_of: usize) -> Vec<u8> {
    let mut sim = Tally::default().create(&played.header.setup).unwrap();
    played.turns[..state_of].iter().for_each(|(_, turn)| drop(sim.step(turn)));
    let mut writer = Writer::new(Vec::new(), &played.header).unwrap();
    for (hash, turn) in &played.turns {
        if turn.tick == Tick(12) {
            writer
                .snapshot(&Snapshot {
                    tick: turn.tick,
                    state: Compressed::new(&sim.snapshot()),
                    session_state: vec![1],
                })
                .unwrap();
        }
        writer.turn(*hash, turn).unwrap();
    }
    writer.end(&played.end).unwrap();
    writer.get_ref().clone()
}

#[test]
fn a_snapshot_saves_simulating_and_must_be_the_state_at_its_tick() {
    let played = PlayedMatch::play(20);
    let bytes = with_snapshot(&played, 12);
    assert_eq!(verify(&bytes).unwrap().end, played.end);
    let (mut reader, mut seeker, mut steps) =
        (Reader::new(bytes.as_slice()).unwrap().0, Seeker::new(&played.header), 0);
    std::iter::from_fn(|| reader.next_record().unwrap()).for_each(|record| seeker.push(record).unwrap());
    let sim = seeker.simulate(&Tally::default(), |_, _| steps += 1).unwrap();
    assert_eq!((sim.hash(), steps), (played.end.hash, 8));
    assert!(matches!(verify(&with_snapshot(&played, 11)).unwrap_err().fault, ReplayFault::WrongSnapshot(Tick(12))));
}

#[test]
fn any_change_to_any_record_under_a_correct_chain_is_read_without_a_panic() {
    let played = PlayedMatch::play(20);
    let (mut rng, records, mut rejected) = (Rng::new(2), split(&with_snapshot(&played, 12)), 0);
    for _ in 0..5000 {
        let mut records = records.clone();
        let (at, other) = (rng.below(records.len() as u32) as usize, rng.below(records.len() as u32) as usize);
        let (offset, byte) = (rng.below(records[at].1.len() as u32) as usize, rng.next_u64() as u8);
        match rng.below(5) {
            0 => records[at].1[offset] = byte,
            1 => records[at].1.insert(offset, byte | 0xf8),
            2 => records[at].1.truncate(offset),
            3 => records[at].0 = records[other].0,
            _ => records.swap(at, other),
        }
        match verify(&join(&records)) {
            Ok(verified) => assert_eq!(verified.end.hash, played.end.hash),
            Err(Rejected { fault: ReplayFault::Panicked(Panicked::InGame(cause)), .. }) => {
                assert_eq!(cause, "ordered to panic")
            }
            Err(_) => rejected += 1,
        }
    }
    assert!(rejected > 4000, "{rejected}");
}

#[test]
fn a_hosts_replay_is_written_with_the_key_that_it_names_or_not_at_all() {
    let signer = || {
        let key = ring::signature::Ed25519KeyPair::generate_pkcs8(&ring::rand::SystemRandom::new()).unwrap();
        phalanx_recording::Signer::from_pkcs8(key.as_ref()).unwrap()
    };
    let (host, setup) = (signer(), Tally::default().setup(&MatchOptions::default()).unwrap());
    let mut header = Header::new(setup);
    header.host_key = host.public_key();
    let snapshot = Snapshot { tick: Tick(0), state: Compressed::new(b""), session_state: Vec::new() };
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    assert_eq!(writer.snapshot(&snapshot).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert!(Writer::resume(Vec::new(), writer.position()).signed_by(signer()).is_err());

    let mut writer = writer.signed_by(host).unwrap();
    writer.snapshot(&snapshot).unwrap();
    let (mut reader, _) = Reader::new(writer.get_ref().as_slice()).unwrap();
    assert_eq!(reader.next_record().unwrap(), Some(Record::Snapshot(snapshot)));
    assert_eq!(reader.position(), writer.position());
}
