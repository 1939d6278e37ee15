//! Seeking, and verifying in segments.

use std::io::Cursor;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, Input, MatchEnd, MatchOptions, PlayerId, Simulation, StateHash, Tick, Turn,
};
use phalanx_recording::{Header, Index, PlaybackStep, Rejected, ReplayFault, Snapshot, Verified, Writer, verify};

const TICKS: u32 = 95;
const INTERVAL: u32 = 10;

/// A way of tampering with a replay.
#[derive(Clone, Copy, PartialEq)]
enum Tampering {
    None,
    /// The command in the turn of this tick is changed.
    Command(u32),
    /// The snapshot of this tick is replaced with the previous one.
    Snapshot(u32),
    Result,
}

/// A replay with a correct chain, and the true hash of every tick.
fn record(tampering: Tampering) -> (Vec<u8>, Vec<StateHash>) {
    let setup = Tally::default().setup(&MatchOptions::default().with_max_ticks(TICKS)).unwrap();
    let mut sim = Tally::default().create(&setup).unwrap();
    let mut writer = Writer::new(Vec::new(), &Header::new(setup)).unwrap();
    let (mut hashes, mut earlier) = (vec![sim.hash()], sim.snapshot());
    for tick in 0..TICKS {
        if tick > 0 && tick % INTERVAL == 0 {
            let before = std::mem::replace(&mut earlier, sim.snapshot());
            let state = Compressed::new(if tampering == Tampering::Snapshot(tick) { &before } else { &earlier });
            writer.snapshot(&Snapshot { tick: Tick(tick), state, session_state: Vec::new() }).unwrap();
        }
        let input = |amount| Input { player: PlayerId(0), action: Action::Command(Order::add(PlayerId(0), amount)) };
        let turn = |amount| Turn { tick: Tick(tick), inputs: vec![input(amount)] };
        writer.turn(sim.hash(), &turn(1 + u32::from(tampering == Tampering::Command(tick)))).unwrap();
        sim.step(&turn(1));
        hashes.push(sim.hash());
    }
    let mut outcome = sim.outcome().unwrap();
    outcome.winners[0].0 += u8::from(tampering == Tampering::Result);
    writer.end(&MatchEnd::new(sim.tick(), sim.hash(), EndStatus::Decided(outcome))).unwrap();
    (writer.get_ref().clone(), hashes)
}

fn in_segments(bytes: &[u8], threads: usize) -> Result<Verified, Rejected> {
    Index::build(bytes)?.verify(&Tally::default(), || Ok(Cursor::new(bytes)), threads.try_into().unwrap(), |_| {})
}

#[test]
fn a_seek_reaches_any_tick_and_plays_on_to_the_end() {
    let (bytes, hashes) = record(Tampering::None);
    let index = Index::build(bytes.as_slice()).unwrap();
    assert!(index.keyframes().eq((0..TICKS).step_by(INTERVAL as usize).map(Tick)));
    for tick in 0..TICKS + 3 {
        let mut playback = index.seek(&Tally::default(), Cursor::new(&bytes), Tick(tick)).unwrap();
        assert_eq!(playback.sim().hash(), hashes[tick.min(TICKS) as usize]);
        assert_eq!(playback.advance_to(Tick(u32::MAX)).unwrap().as_ref(), index.end().ok());
    }
}

#[test]
fn a_seek_simulates_nothing_before_its_snapshot_and_checks_what_it_does_simulate() {
    let (bytes, _) = record(Tampering::None);
    let (index, game) = (Index::build(bytes.as_slice()).unwrap(), Tally { corrupt_at: Some(Tick(49)) });
    let seek = |tick| index.seek(&game, Cursor::new(&bytes), Tick(tick)).err().and_then(|rejected| rejected.tick());
    assert_eq!([48, 49, 50, 59].map(seek), [None, Some(Tick(49)), None, None]);
}

#[test]
fn a_truncated_replay_is_seekable_as_far_as_it_goes() {
    let (bytes, hashes) = record(Tampering::None);
    let cut = &bytes[..bytes.len() * 2 / 3];
    let index = Index::build(cut).unwrap();
    let mut playback = index.seek(&Tally::default(), Cursor::new(cut), Tick(TICKS)).unwrap();
    assert!(index.end().is_err() && (50..70).contains(&index.last_tick().0));
    assert_eq!(playback.sim().hash(), hashes[index.last_tick().0 as usize]);
    assert!(!matches!(playback.step(), Ok(PlaybackStep::Turn { .. } | PlaybackStep::End(_))));
}

#[test]
fn an_edit_with_the_chain_recomputed_is_found_at_its_tick_on_any_number_of_threads() {
    for threads in [1, 2, 7] {
        let fault = |tampering| in_segments(&record(tampering).0, threads).unwrap_err().fault;
        assert!(matches!(fault(Tampering::Command(33)), ReplayFault::Diverged { tick: Tick(34), .. }));
        assert!(matches!(fault(Tampering::Snapshot(60)), ReplayFault::WrongSnapshot(Tick(60))));
        assert!(matches!(fault(Tampering::Result), ReplayFault::WrongEnd(Tick(TICKS))));
    }
}

#[test]
fn segments_find_what_one_pass_finds() {
    let whole = record(Tampering::None).0;
    let edits = (0..TICKS)
        .flat_map(|tick| [Tampering::Command(tick), Tampering::Snapshot(tick)])
        .map(|tampering| record(tampering).0);
    let cuts = (0..whole.len()).step_by(3).map(|length| whole[..length].to_vec());
    let flips = (0..whole.len()).step_by(3).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for bytes in edits.chain(cuts).chain(flips).chain([[&whole[..], &[0]].concat()]) {
        let said = |result: Result<Verified, Rejected>| result.map_err(|rejected| rejected.to_string());
        assert_eq!(said(in_segments(&bytes, 3)), said(verify(&Tally::default(), bytes.as_slice())));
    }
}

#[test]
fn progress_adds_up_to_the_matchs_ticks() {
    let ((bytes, _), ticks) = (record(Tampering::None), AtomicU32::new(0));
    let count = |more| _ = ticks.fetch_add(more, Ordering::Relaxed);
    let index = Index::build(bytes.as_slice()).unwrap();
    index.verify(&Tally::default(), || Ok(Cursor::new(&bytes)), 2.try_into().unwrap(), count).unwrap();
    assert_eq!(ticks.into_inner(), TICKS);
}
