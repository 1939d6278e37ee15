//! Snapshots that are stored as patches to the one before.

use std::io::Cursor;

use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{
    Compressed, EndStatus, Game, GameError, MatchEnd, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal, Simulation,
    StateDump, StateHash, Tick, Turn, codec,
};
use phalanx_recording::{Header, Index, ReadError, Reader, Record, ReplayFault, Snapshot, Writer, verify};

const TICKS: u32 = 150;
const LOG_BYTES: usize = 20_000;
const WHOLE: u8 = 129;
const PATCH: u8 = 131;

/// [`Tally`], with a log in its snapshots that does not compress, and of which each tick replaces a little.
struct PaddedTally;
struct PaddedSim(TallySim);

fn log_at(tick: Tick) -> Vec<u8> {
    let (mut noise, mut log) = (blake3::Hasher::new().finalize_xof(), vec![0; LOG_BYTES]);
    noise.set_position(50 * u64::from(tick.0));
    noise.fill(&mut log);
    log
}

impl Game for PaddedTally {
    type Sim = PaddedSim;

    fn name(&self) -> &str {
        "tally"
    }

    fn version(&self) -> u32 {
        1
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        Tally::default().setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<PaddedSim, GameError> {
        Tally::default().create(setup).map(PaddedSim)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<PaddedSim, GameError> {
        let sim = PaddedSim(Tally::default().restore(setup, &snapshot[LOG_BYTES..])?);
        if sim.snapshot() == snapshot { Ok(sim) } else { Err(GameError::invalid("another log")) }
    }
}

impl Simulation for PaddedSim {
    fn tick(&self) -> Tick {
        self.0.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.0.step(turn)
    }

    fn hash(&self) -> StateHash {
        self.0.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        [log_at(self.tick()), self.0.snapshot()].concat()
    }

    fn dump(&self) -> StateDump {
        self.0.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.0.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.0.outcome()
    }
}

fn setup() -> MatchSetup {
    PaddedTally.setup(&MatchOptions::default().with_max_ticks(TICKS)).unwrap()
}

/// Records a replay with `count(tick)` snapshots at each tick. The snapshot at `corrupt_tick` has a wrong byte.
fn record(count: fn(u32) -> u32, corrupt_tick: Option<u32>) -> Vec<u8> {
    let (mut sim, mut writer) =
        (PaddedTally.create(&setup()).unwrap(), Writer::new(Vec::new(), &Header::new(setup())).unwrap());
    for tick in (0..TICKS).map(Tick) {
        let mut state = sim.snapshot();
        state[7] ^= u8::from(corrupt_tick == Some(tick.0));
        for _ in 0..count(tick.0) {
            writer
                .snapshot(&Snapshot { tick, state: Compressed::new(&state), session_state: vec![tick.0 as u8] })
                .unwrap();
        }
        writer.turn(sim.hash(), &Turn::empty(tick)).unwrap();
        sim.step(&Turn::empty(tick));
    }
    let conclusion = EndStatus::Decided(sim.outcome().unwrap());
    writer.end(&MatchEnd::new(sim.tick(), sim.hash(), conclusion)).unwrap();
    writer.get_ref().clone()
}

#[test]
fn a_reader_gets_whole_states_from_a_file_that_holds_few() {
    let replay = record(|tick| tick % 2, None);
    assert_eq!(replay.len() / LOG_BYTES, 3, "of 75 snapshots, one in 32 is whole");
    let (mut reader, _) = Reader::new(replay.as_slice()).unwrap();
    let mut ticks = Vec::new();
    while let Some(record) = reader.next_record().unwrap() {
        if let Record::Snapshot(Snapshot { tick, state, session_state }) = record {
            assert!(state.unpack(2 * LOG_BYTES).unwrap().starts_with(&log_at(tick)) && session_state == [tick.0 as u8]);
            ticks.push(tick.0);
        }
    }
    assert!(ticks.into_iter().eq((1..TICKS).step_by(2)));
}

#[test]
fn every_tick_can_be_sought_also_where_snapshots_share_a_tick() {
    let counts: [fn(u32) -> u32; 3] =
        [|tick| tick % 2, |tick| (tick + 2) % 4, |tick| if tick % 50 == 0 { 70 } else { 1 }];
    for count in counts {
        let replay = record(count, None);
        let (index, mut sim) = (Index::build(replay.as_slice()).unwrap(), PaddedTally.create(&setup()).unwrap());
        for tick in (0..TICKS).map(Tick) {
            assert_eq!(index.seek(&PaddedTally, Cursor::new(&replay), tick).unwrap().sim().hash(), sim.hash());
            sim.step(&Turn::empty(tick));
        }
        let verified = index.verify(&PaddedTally, || Ok(Cursor::new(&replay)), 3.try_into().unwrap(), |_| {});
        assert_eq!(verified.unwrap().end.hash, sim.hash());
    }
}

#[test]
fn a_corrupt_patch_is_found_at_its_own_tick() {
    let replay = record(|tick| tick % 2, Some(41));
    let index = Index::build(replay.as_slice()).unwrap();
    let in_segments = index.verify(&PaddedTally, || Ok(Cursor::new(&replay)), 3.try_into().unwrap(), |_| {});
    for result in [verify(&PaddedTally, replay.as_slice()), in_segments] {
        assert!(matches!(result.unwrap_err().fault, ReplayFault::WrongSnapshot(Tick(41))));
    }
}

#[test]
fn a_patch_without_a_base_or_beyond_the_limits_is_damage() {
    let damage = |records: &[(u8, &Compressed)]| {
        let mut replay = Writer::new(Vec::new(), &Header::new(setup())).unwrap().get_ref().clone();
        for (kind, state) in records {
            let record = codec::encode(&(kind, codec::encode(&(Tick(0), state, Vec::<u8>::new()))));
            let chain_hash = blake3::hash(&[&replay[replay.len() - blake3::OUT_LEN..], &record].concat());
            replay.extend([&record[..], chain_hash.as_bytes()].concat());
        }
        let (mut reader, _) = Reader::new(replay.as_slice()).unwrap();
        match std::iter::repeat_with(|| reader.next_record()).find_map(Result::err).unwrap() {
            ReadError::Damaged { cause, .. } => Some(cause),
            _ => None,
        }
    };
    let (small, large) = (Compressed::new(b"state"), Compressed::new(&vec![0; (1 << 20) + 1]));
    let run = |patches| [vec![(WHOLE, &small)], vec![(PATCH, &small); patches]].concat();
    assert_eq!(damage(&run(31)), None);
    assert!(damage(&run(32)).unwrap().contains("more than 31 patches"));
    assert!(damage(&[(PATCH, &small)]).unwrap().contains("no snapshot to apply to"));
    for records in [[(WHOLE, &small), (PATCH, &large)], [(WHOLE, &large), (PATCH, &small)]] {
        assert!(damage(&records).unwrap().contains("1048576"));
    }
}
