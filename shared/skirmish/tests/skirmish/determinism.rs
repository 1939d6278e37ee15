//! A match is a function of its setup and its turns, and its hash covers all of it.

use std::collections::BTreeSet;

use phalanx_lockstep::{Ending, Game, MatchOptions, MatchSetup, Simulation, StateDump, StateHash};
use phalanx_maps::{Deposit, Map};
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Rect, Terrain};
use phalanx_sim::{Observer, UnitId, Units, sync_test};
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish, SkirmishSim};

use crate::common::*;

const STRATEGIES: [&str; 2] = ["rusher", "monkey"];

/// A match between bots, which yields the hash of each tick.
fn hashes(game: &Skirmish, setup: &MatchSetup) -> impl Iterator<Item = StateHash> + use<> {
    let (mut sim, mut bots) = (game.create(setup).unwrap(), bots(&STRATEGIES, setup.seed));
    std::iter::from_fn(move || {
        sim.outcome().is_none().then(|| {
            sim.step(&bots.turn(&sim));
            sim.hash()
        })
    })
}

#[test]
fn a_twin_restored_at_every_tick_of_a_whole_match_matches() {
    let mut bots = bots(&STRATEGIES, 1);
    let end =
        sync_test(&Skirmish::default(), &MatchSetup { tick_rate: 10, ..standard(1) }, |sim| bots.turn(sim)).unwrap();
    assert_eq!(end.outcome().unwrap().ending, Ending::Elimination);
}

#[test]
fn a_match_hashes_the_same_alone_after_another_and_beside_another() {
    let (game, [ours, other]) =
        (Skirmish::default(), [2, 3].map(|seed| MatchSetup { max_ticks: 900, ..standard(seed) }));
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
    let rules = Rules::parse(&Rules::DEFAULT_TEXT.replace("soldier = 2", "soldier = 2500")).unwrap();
    let options = MatchOptions::default().with_map("field").with_max_ticks(40);
    let setup = MatchSetup {
        rules: phalanx_lockstep::rules::encode(&rules).unwrap(),
        ..Skirmish::default().setup(&options).unwrap()
    };
    let [one, two] = [1, 2].map(|threads| Vec::from_iter(hashes(&Skirmish::default().with_threads(threads), &setup)));
    assert_eq!(one, two);
}

#[test]
fn a_battle_of_four_teams_hashes_the_same_on_two_threads() {
    let rules = armies("soldier = 110\narcher = 40\nknight = 10\ncatapult = 4");
    let rules = rules.replace("home_deposits = 3", "").replace("far_deposits = 2", "");
    let setup = on_a_field(&rules, &[(16, 6), (48, 6), (16, 25), (48, 25)], 1000);
    let mut sims = [1, 2].map(|threads| Skirmish::default().with_threads(threads).create(&setup).unwrap());
    let mut bots = bots(&["rusher"; 4], 1);
    // Below this many units the match would leave its threads.
    while sims[0].world().units().len() > 550 && sims[0].tick().0 < 300 {
        let turn = bots.turn(&sims[0]);
        sims.iter_mut().for_each(|sim| drop(sim.step(&turn)));
        assert_eq!(sims[0].hash(), sims[1].hash(), "at tick {}", turn.tick);
    }
    assert!(sims[0].world().units().len() < 620, "there was a battle");
}

/// The names of the components and resources in which two dumps differ.
fn differing_parts(one: &StateDump, other: &StateDump) -> BTreeSet<String> {
    let units = one.units.values().zip(other.units.values()).chain([(&one.resources, &other.resources)]);
    let parts = units.flat_map(|(ours, theirs)| ours.iter().filter(|&(name, value)| theirs.get(name) != Some(value)));
    parts.map(|(name, _)| name.clone()).collect()
}

/// A small match just after its first death, with gold being carried, a site, a unit on order and a shot in flight.
fn in_mid_battle() -> (MatchSetup, SkirmishSim) {
    let rules = Rules::parse(&starting_with("hall = 1\nworker = 2\narcher = 3")).unwrap();
    let map = Map::new("yard", Grid::new(40, 12).unwrap(), vec![Cell::new(8, 6), Cell::new(34, 6)]).unwrap();
    let map = map.with_deposits(vec![Deposit::new(Cell::new(2, 2))]).unwrap();
    let setup = Skirmish::default().setup_with(&map, &rules, &MatchOptions::default()).unwrap();
    let mut sim = Skirmish::default().create(&setup).unwrap();
    let charge = |ids: [u32; 3]| {
        Command::AttackMove(MoveArgs::new(ids.map(UnitId).into_iter().collect(), Vec2::from_ints(21, 6)))
    };
    step(&mut sim, [input(0, &charge([1, 2, 3])), input(1, &charge([7, 8, 9])), input(0, &Command::Gather(at(4, 12)))]);
    while sim.world().units().len() == 13 || sim.view(Observer::All).missiles.is_empty() {
        step(&mut sim, []);
    }
    // One unit sets out on a march in formation, with a second order waiting.
    let march = |queued| Command::Move(go(10, 38, 1).with_formation("box").with_queued(queued));
    let build = Command::Build { units: unit(5), kind: "house".into(), at: Vec2::from_ints(4, 10), queued: false };
    let train = Command::Train { building: UnitId(0), kind: "worker".into() };
    step(&mut sim, [input(1, &march(false)), input(1, &march(true)), input(0, &build), input(0, &train)]);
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
    step(&mut sim, [input(0, &Command::Move(MoveArgs::new((0..12).map(UnitId).collect(), Vec2::from_ints(20, 13))))]);
    while !["solver.jams", "solver.signals"].iter().all(|&part| differing_parts(&calm, &sim.dump()).contains(part)) {
        assert!(sim.outcome().is_none(), "no queue and signal at once: {:?}", sim.dump().resources);
        step(&mut sim, []);
    }
    (setup, sim)
}

/// A soldier in a tunnel, and a vehicle and a scout on their ways to it.
fn at_a_tunnel() -> (MatchSetup, SkirmishSim) {
    let kinds = "[units.cart]\nradius = 0.5\nspeed = 1\nhealth = 1\nsight = 1\npaths = 'exact'\n\
        vehicle = { acceleration = 2, turning_radius = 1, reverse_speed = 1 }\n\
        [units.scout]\nradius = 0.4\nspeed = 1\nhealth = 1\nsight = 4\npaths = 'scout'\n";
    let units = LONE_SOLDIERS.replace("fog = false", "").replace("soldier = 1", "soldier = 1\ncart = 1\nscout = 1");
    let rules = format!("scouting = true\ntrails = {{ passes = 1, fade_seconds = 60 }}\n{units}\n{kinds}");
    let tunnel = OffMeshLink::new("t", LinkKind::Teleporter, Vec2::from_ints(7, 8), Vec2::from_ints(20, 8));
    let map = Map::new("tunnel", Grid::new(32, 16).unwrap(), vec![Cell::new(3, 8), Cell::new(30, 1)]).unwrap();
    let map = map.with_links(vec![tunnel]).unwrap().to_bytes();
    let setup = MatchSetup { map, ..on_a_field(&rules, &[(3, 8), (30, 1)], 200) };
    let mut sim = Skirmish::default().create(&setup).unwrap();
    step(&mut sim, [input(0, &Command::Move(MoveArgs::new((0..3).map(UnitId).collect(), Vec2::from_ints(22, 10))))]);
    while !sim.view(Observer::All).units.iter().any(|unit| unit.away) {
        assert!(sim.outcome().is_none(), "nobody took the link");
        step(&mut sim, []);
    }
    (setup, sim)
}

/// A soldier on its way round an enemy who stands in one gap, a vehicle before another gap, and a hut in sight.
fn at_two_gaps() -> (MatchSetup, SkirmishSim) {
    let kinds = "[units.cart]\nradius = 0.6\nspeed = 0.2\nhealth = 1\nsight = 1\n\
        vehicle = { acceleration = 2, turning_radius = 2, reverse_speed = 1 }\n\
        [buildings.hut]\nsize = 1\nhealth = 9\nsight = 1\n";
    let units =
        LONE_SOLDIERS.replace("damage = 10", "damage = 0").replace("soldier = 1", "hut = 1\nsoldier = 1\ncart = 1");
    let mut grid = Grid::new(32, 16).unwrap();
    for (y, height) in [(0, 8), (9, 2), (13, 3)] {
        grid.fill(Rect::new(10, y, 4, height), Terrain::WALL);
    }
    let map = Map::new("gaps", grid, vec![Cell::new(4, 12), Cell::new(18, 4)]).unwrap().to_bytes();
    let setup = MatchSetup { map, ..on_a_field(&format!("{units}\n{kinds}"), &[(4, 12), (18, 4)], 600) };
    let mut sim = Skirmish::default().create(&setup).unwrap();
    let calm = sim.dump();
    let send = |sim: &SkirmishSim, player, kind, x, y| {
        input(player, &Command::Move(MoveArgs::new(all(sim, player, kind), Cell::new(x, y).centre())))
    };
    let orders = [send(&sim, 1, "soldier", 12, 8), send(&sim, 0, "soldier", 7, 8)];
    step(&mut sim, orders);
    wait(&mut sim, 80);
    let hold = input(1, &Command::Hold { units: all(&sim, 1, "soldier") });
    let orders = [hold, send(&sim, 0, "soldier", 20, 8), send(&sim, 0, "cart", 20, 12)];
    step(&mut sim, orders);
    let parts = ["seen_buildings", "solver.bypasses", "solver.vehicle_queues"];
    while !parts.iter().all(|&part| differing_parts(&calm, &sim.dump()).contains(part)) {
        assert!(sim.outcome().is_none(), "no bypass and queue at once: {:?}", sim.dump());
        step(&mut sim, []);
    }
    (setup, sim)
}

#[test]
fn a_change_to_any_byte_of_a_snapshot_is_refused_or_changes_the_hash() {
    let (mut changed, mut all) = (BTreeSet::new(), BTreeSet::new());
    for (setup, sim) in [in_mid_battle(), at_a_gap(), at_a_tunnel(), at_two_gaps()] {
        let (snapshot, dump) = (sim.snapshot(), sim.dump());
        for (place, bit) in (0..snapshot.len()).flat_map(|place| [0, 1 + place % 7].map(|bit| (place, bit))) {
            let mut damaged = snapshot.clone();
            damaged[place] ^= 1 << bit;
            let Ok(mut twin) = Skirmish::default().restore(&setup, &damaged) else { continue };
            assert_ne!(twin.hash(), sim.hash(), "bit {bit} of byte {place} is not hashed");
            changed.append(&mut differing_parts(&dump, &twin.dump()));
            // What is accepted must also run, for long enough that every unit thinks.
            run(&mut twin, 5);
            twin.view(Observer::All);
        }
        all.extend(dump.units.values().chain([&dump.resources]).flat_map(|parts| parts.keys().cloned()));
    }
    // An id is checked against the list of units, and a team's map against its routes, so a change is always refused.
    all.retain(|part| part != "id" && part != "known_maps");
    assert_eq!(changed, all, "some part was never changed");
}
