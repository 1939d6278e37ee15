//! A match is a function of its setup and its turns, and its hash covers all of it.

use std::collections::BTreeSet;

use phalanx_lockstep::{Ending, Game, MatchOptions, MatchSetup, Simulation, StateDump, StateHash, codec};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_sim::{UnitId, Units, sync_test};
use phalanx_skirmish::{Command, Goal, Rules, Skirmish, SkirmishSim};

use crate::common::*;

const RIVALS: [&str; 2] = ["rusher", "flanker"];

/// A match between bots, which yields the hash of each tick.
fn hashes(game: &Skirmish, setup: &MatchSetup) -> impl Iterator<Item = StateHash> + use<> {
    let (mut sim, mut bots) = (game.create(setup).unwrap(), Bots::new(RIVALS, setup.seed));
    std::iter::from_fn(move || {
        sim.outcome().is_none().then(|| {
            bots.play(&mut sim);
            sim.hash()
        })
    })
}

#[test]
fn a_twin_restored_at_every_tick_of_a_battle_matches() {
    let mut bots = Bots::new(RIVALS, 1);
    let end = sync_test(&Skirmish::default(), &standard(1), |sim| bots.turn(sim)).unwrap();
    assert_eq!(end.outcome().unwrap().ending, Ending::Elimination);
}

#[test]
fn a_match_hashes_the_same_alone_after_another_and_beside_another() {
    let (game, ours, other) = (Skirmish::default(), standard(2), standard(3));
    let alone = Vec::from_iter(hashes(&game, &ours));
    assert_ne!(Vec::from_iter(hashes(&game, &other)), alone);
    assert_eq!(Vec::from_iter(hashes(&game, &ours)), alone, "after another");

    let mut beside = hashes(&game, &other);
    assert_eq!(Vec::from_iter(hashes(&game, &ours).inspect(|_| _ = beside.next())), alone, "in turns with another");
    std::thread::scope(|scope| {
        scope.spawn(|| hashes(&game, &other).count());
        assert_eq!(Vec::from_iter(hashes(&game, &ours)), alone, "while another thread plays another");
    });
}

#[test]
fn a_large_match_hashes_the_same_on_two_threads() {
    // Small matches are not spread over threads at all.
    let rules = Rules::parse(&Rules::DEFAULT_TEXT.replace("soldier = 14", "soldier = 2500")).unwrap();
    let options = MatchOptions { map: Some("field".into()), max_ticks: Some(40), ..Default::default() };
    let setup = MatchSetup { rules: codec::encode(&rules), ..Skirmish::default().setup(&options).unwrap() };
    let [one, two] = [1, 2].map(|threads| Vec::from_iter(hashes(&Skirmish::default().with_threads(threads), &setup)));
    assert_eq!(one, two);
}

/// The names of the components and resources in which two dumps differ.
fn differing_parts(one: &StateDump, other: &StateDump) -> BTreeSet<String> {
    let units = one.units.values().zip(other.units.values()).chain([(&one.resources, &other.resources)]);
    let parts = units.flat_map(|(ours, theirs)| ours.iter().filter(|&(name, value)| theirs.get(name) != Some(value)));
    parts.map(|(name, _)| name.clone()).collect()
}

/// A small battle just after its first death.
fn in_mid_battle() -> (MatchSetup, SkirmishSim) {
    let rules = Rules::DEFAULT_TEXT.replace("soldier = 14", "soldier = 2").replace("archer = 10", "archer = 2");
    let setup = on_a_field(&rules.replace("knight = 4", "knight = 0"), &[(8, 8), (50, 24)], 2000);
    let (mut sim, mut bots) = (Skirmish::default().create(&setup).unwrap(), Bots::new(RIVALS, 1));
    while sim.world().units().len() == 10 {
        bots.play(&mut sim);
    }
    // One unit sets out on a march in formation, with a second order waiting.
    let (id, _) = sim.world().units()[0];
    let goal = |queued| Goal { formation: Some(0), queued, ..Goal::at(Vec2::from_ints(2, 30)) };
    step(&mut sim, [false, true].map(|queued| input(0, &Command::Move(unit(id.0), goal(queued)))));
    (setup, sim)
}

/// A squad that files through a gap, once that has a queue and a signal.
fn at_a_gap() -> (MatchSetup, SkirmishSim) {
    let (mut grid, starts) = (Grid::new(32, 16).unwrap(), vec![Cell::new(6, 8), Cell::new(30, 1)]);
    grid.fill(Rect::new(10, 0, 4, 16), Terrain::WALL);
    grid.fill(Rect::new(10, 8, 4, 1), Terrain::GROUND);
    let rules = LONE_SOLDIERS.replace("soldier = 1", "soldier = 12").replace("sight = 5", "sight = 1");
    let map = Map::new("gap", grid, starts).unwrap().to_bytes();
    let setup = MatchSetup { map, ..on_a_field(&rules, &[(6, 8), (30, 1)], 200) };
    let mut sim = Skirmish::default().create(&setup).unwrap();
    let calm = sim.dump();
    step(&mut sim, [input(0, &Command::Move((0..12).map(UnitId).collect(), Goal::at(Vec2::from_ints(20, 13))))]);
    while !["jams", "signals"].iter().all(|&part| differing_parts(&calm, &sim.dump()).contains(part)) {
        assert!(sim.outcome().is_none(), "no queue and signal at once: {:?}", sim.dump().resources);
        step(&mut sim, []);
    }
    (setup, sim)
}

#[test]
fn a_change_to_any_byte_of_a_snapshot_is_refused_or_changes_the_hash() {
    let (mut changed, mut all) = (BTreeSet::new(), BTreeSet::new());
    for (setup, sim) in [in_mid_battle(), at_a_gap()] {
        let (snapshot, dump) = (sim.snapshot(), sim.dump());
        for (place, bit) in (0..snapshot.len()).flat_map(|place| [0, 1 + place % 7].map(|bit| (place, bit))) {
            let mut damaged = snapshot.clone();
            damaged[place] ^= 1 << bit;
            let Ok(mut twin) = Skirmish::default().restore(&setup, &damaged) else { continue };
            assert_ne!(twin.hash(), sim.hash(), "bit {bit} of byte {place} is not hashed");
            changed.append(&mut differing_parts(&dump, &twin.dump()));
            // What is accepted must also run, for long enough that every unit thinks.
            wait(&mut twin, 5);
        }
        all.extend(dump.units.values().chain([&dump.resources]).flat_map(|parts| parts.keys().cloned()));
    }
    // An id is checked against the list of units, so a changed one is always refused.
    all.remove("id");
    assert_eq!(changed, all, "some part was never changed");
}
