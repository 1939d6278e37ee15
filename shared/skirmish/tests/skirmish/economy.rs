//! Gathering, building and training.

use phalanx_kit::Design;
use phalanx_lockstep::{Game, MatchOptions, MatchSetup, Simulation, Turn};
use phalanx_maps::{Deposit, Map};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_sim::{Navigation, Observer, UnitId};
use phalanx_skirmish::{Command, PlayerDetail, Rules, Skirmish, SkirmishSim, TargetArgs, UnitStatus};

use crate::common::*;

const HALL: UnitId = UnitId(0);
/// Two deposits near player 0, and one behind a wall.
const DEPOSITS: [u32; 3] = [6, 7, 8];

/// Each player has a hall and two workers. Player 0's are units 0, 1 and 2.
fn village(rules: &str) -> SkirmishSim {
    let mut grid = Grid::new(64, 32).unwrap();
    grid.fill(Rect::new(0, 0, 8, 8), Terrain::WALL);
    grid.fill(Rect::new(4, 4, 3, 3), Terrain::GROUND);
    let deposit = |(x, y, gold): (i32, i32, u32)| Deposit::new(Cell::new(x, y)).with_amount(gold);
    let map = Map::new("village", grid, vec![Cell::new(12, 12), Cell::new(58, 26)]).unwrap();
    let map = map.with_deposits([(19, 12, 25), (12, 20, 0), (5, 5, 0)].map(deposit).into()).unwrap();
    let game = Skirmish::default();
    game.create(&game.setup_with(&map, &Rules::parse(rules).unwrap(), &MatchOptions::default()).unwrap()).unwrap()
}

fn usual() -> String {
    starting_with("hall = 1\nworker = 2")
}

fn account(sim: &SkirmishSim) -> PlayerDetail {
    sim.view(Observer::All).detail.players.remove(0)
}

fn build(worker: u32, kind: &str, x: i32, y: i32) -> Command {
    Command::Build { units: unit(worker), kind: kind.into(), at: Vec2::from_ints(x, y), queued: true }
}

fn train(kind: &str) -> Command {
    Command::Train { building: HALL, kind: kind.into() }
}

fn is_blocked(sim: &SkirmishSim, x: i32, y: i32) -> bool {
    sim.world().resource::<Navigation>().is_blocked(Cell::new(x, y))
}

#[test]
fn a_worker_empties_a_deposit_which_then_opens_and_goes_on_to_the_next() {
    let mut sim = village(&usual());
    step(&mut sim, [input(0, &Command::Gather(at(1, DEPOSITS[0])))]);
    let mut totals = vec![0];
    for _ in 0..600 {
        wait(&mut sim, 1);
        totals.push(account(&sim).gathered);
    }
    totals.dedup();
    assert_eq!(totals[..5], [0, 10, 20, 25, 35]);
    assert_eq!(account(&sim).gold, 1000 + totals.last().unwrap());
    assert!(!is_blocked(&sim, 19, 12) && is_blocked(&sim, 12, 20));
    assert_eq!(own(&sim, 0, "worker")[0].detail.target, Some(UnitId(DEPOSITS[1])));
}

#[test]
fn a_worker_takes_another_deposit_for_one_that_it_cannot_reach_and_gives_up_if_none_is_left() {
    let mut sim = village(&usual().replace("deposit_gold = 4000", "deposit_gold = 20"));
    step(&mut sim, [input(0, &Command::Gather(at(1, DEPOSITS[2])))]);
    wait(&mut sim, 1500);
    assert_eq!((own(&sim, 0, "worker")[0].detail.doing, account(&sim).gathered), (Some(UnitStatus::Idle), 25 + 20));
}

#[test]
fn a_site_is_paid_for_and_blocks_at_once_and_two_workers_build_it_twice_as_fast() {
    let ticks = [1, 2].map(|workers| {
        let mut sim = village(&usual());
        step(&mut sim, [input(0, &build(1, "house", 15, 16))]);
        let site = own(&sim, 0, "house").remove(0);
        assert_eq!((site.health, account(&sim).gold, is_blocked(&sim, 15, 16)), (Some((40, 400)), 920, true));
        let help = Command::Assist(TargetArgs::new(unit(2), site.id));
        step(&mut sim, Vec::from_iter((workers == 2).then(|| input(0, &help))));
        let finishes = |_: &u32| {
            wait(&mut sim, 1);
            account(&sim).supply_cap == 30
        };
        let ticks = (0..400).find(finishes).unwrap();
        assert_eq!(own(&sim, 0, "house")[0].health, Some((400, 400)));
        ticks
    });
    assert!((295..330).contains(&ticks[0]) && (145..180).contains(&ticks[1]), "{ticks:?}");
}

#[test]
fn a_unit_under_a_new_site_walks_out_and_others_walk_round() {
    let mut sim = village(&usual());
    step(&mut sim, [input(0, &Command::Move(go(2, 17, 17)))]);
    wait(&mut sim, 80);
    step(&mut sim, [input(0, &build(1, "barracks", 17, 17))]);
    wait(&mut sim, 60);
    let cells = own(&sim, 0, "barracks")[0].cells.unwrap();
    step(
        &mut sim,
        [(14, 17), (21, 17), (14, 17)].map(|(x, y)| input(0, &Command::Move(go(2, x, y).with_queued(true)))),
    );
    for _ in 0..240 {
        wait(&mut sim, 1);
        assert!(!cells.contains(Cell::of(place(&sim, 2))));
    }
    assert!(place(&sim, 2).is_within(Fx::ONE, Vec2::from_ints(14, 17)));
}

#[test]
fn queued_jobs_and_moves_are_done_in_order() {
    let mut sim = village(&usual().replace("seconds = 15", "seconds = 1"));
    let onward = Command::Move(go(1, 25, 25).with_queued(true));
    let first = Command::Gather(at(1, DEPOSITS[1]));
    step(&mut sim, [first, build(1, "house", 15, 16), build(1, "house", 16, 8), onward].map(|order| input(0, &order)));
    wait(&mut sim, 450);
    assert_eq!((account(&sim).gathered, account(&sim).supply_cap), (10, 45));
    assert!(place(&sim, 1).is_within(Fx::ONE, Vec2::from_ints(25, 25)));
}

#[test]
fn a_queue_is_trained_in_turn_and_waits_for_supply() {
    let mut sim = village(&usual().replace("supplies = 15", "supplies = 3"));
    let rally = Command::Rally { building: HALL, to: Vec2::from_ints(20, 20) };
    step(&mut sim, [rally, train("worker"), train("worker")].map(|order| input(0, &order)));
    wait(&mut sim, 178);
    assert_eq!((account(&sim).workers, account(&sim).supply, account(&sim).gold), (2, 3, 900));
    wait(&mut sim, 1);
    assert_eq!(account(&sim).workers, 3);
    wait(&mut sim, 400);
    assert_eq!((account(&sim).workers, own(&sim, 0, "hall")[0].detail.trained), (3, Some(Fx::ZERO)));
    assert!(own(&sim, 0, "worker")[2].at.is_within(Fx::ONE, Vec2::from_ints(20, 20)));
    step(&mut sim, [input(0, &build(1, "house", 15, 16))]);
    wait(&mut sim, 520);
    assert_eq!(account(&sim).workers, 4);
}

#[test]
fn a_worker_that_is_rallied_to_a_deposit_gathers() {
    let mut sim = village(&usual());
    let rally = Command::Rally { building: HALL, to: Vec2::from_ints(12, 20) };
    step(&mut sim, [input(0, &rally), input(0, &train("worker"))]);
    wait(&mut sim, 320);
    assert_eq!(account(&sim).gathered, 10);
}

#[test]
fn cancelling_gives_the_price_and_the_ground_back() {
    let mut sim = village(&usual());
    step(&mut sim, [input(0, &train("worker")), input(0, &build(1, "tower", 15, 16))]);
    wait(&mut sim, 60);
    let site = own(&sim, 0, "tower")[0].id;
    step(&mut sim, [HALL, site].map(|building| input(0, &Command::Cancel { building })));
    wait(&mut sim, 300);
    assert_eq!((account(&sim).gold, account(&sim).supply, is_blocked(&sim, 15, 16)), (1000, 2, false));
}

#[test]
fn dequeuing_takes_the_entry_that_was_meant_even_if_the_queue_has_moved_up() {
    let mut sim = village(&usual().replace(r#"trains = ["worker"]"#, r#"trains = ["worker", "scout"]"#));
    let dequeue = |kind: &str, slot| Command::Dequeue { building: HALL, kind: kind.into(), slot };
    let hall = |sim: &SkirmishSim| {
        let detail = own(sim, 0, "hall").remove(0).detail;
        (detail.queue.unwrap().join(" "), detail.trained.unwrap() > Fx::ratio(1, 10))
    };
    step(&mut sim, ["worker", "scout", "worker", "scout"].map(|kind| input(0, &train(kind))));
    wait(&mut sim, 60);
    step(&mut sim, [input(0, &dequeue("scout", 2))]);
    assert_eq!(hall(&sim), ("worker worker scout".to_owned(), true));
    assert_eq!(refusal(&mut sim, 0, &dequeue("scout", 1)), "there is nothing to cancel");
    step(&mut sim, [input(0, &dequeue("worker", 0))]);
    assert_eq!((hall(&sim), account(&sim).gold), (("worker scout".to_owned(), false), 1000 - 50 - 40));
}

#[test]
fn a_worker_gathers_at_a_deposit_in_the_fog() {
    let mut sim = village(&usual().replace("sight = 11", "sight = 3").replace("sight = 8", "sight = 3"));
    let gather_at = |x, y| Command::GatherAt { units: unit(1), at: Vec2::from_ints(x, y), queued: false };
    assert_eq!(refusal(&mut sim, 0, &Command::Gather(at(1, DEPOSITS[1]))), "the target is not in sight");
    assert_eq!(refusal(&mut sim, 0, &gather_at(30, 20)), "there is no deposit there");
    step(&mut sim, [input(0, &gather_at(12, 20))]);
    wait(&mut sim, 200);
    assert!(account(&sim).gathered >= 10);
}

#[test]
fn what_cannot_be_built_or_trained_is_refused_with_the_reason_and_changes_nothing() {
    let cases = [
        (build(1, "castle", 15, 16), "there is no unit or building `castle`"),
        (build(1, "worker", 15, 16), "none of the selected units can build that"),
        (build(0, "house", 15, 16), "none of the selected units can build that"),
        (build(1, "workshop", 15, 16), "that needs a finished `barracks`"),
        (build(1, "hall", 15, 16), "that costs 300 gold, and you have 150"),
        (build(1, "house", 14, 12), "the ground is not free"),
        (build(1, "house", 8, 7), "the ground is not free"),
        (build(1, "house", 40, 12), "the ground is not all in sight"),
        (build(1, "house", 0, 12), "it would reach off the map"),
        (train("soldier"), "that building can't train `soldier`"),
        (train("worker"), "that building's queue is full"),
        (Command::Train { building: UnitId(3), kind: "worker".into() }, "that is not a building of yours"),
        (Command::Rally { building: HALL, to: Vec2::from_ints(70, 1) }, "is outside the map"),
        (Command::Move(go(0, 20, 20)), "none of the selected units can move"),
    ];
    let [mut sim, mut undisturbed] = [(); 2].map(|()| {
        let mut sim = village(&usual().replace("gold = 1000", "gold = 400"));
        step(&mut sim, vec![input(0, &train("worker")); 5]);
        sim
    });
    for (command, reason) in cases {
        let told = refusal(&mut sim, 0, &command);
        wait(&mut undisturbed, 1);
        assert!(told.contains(reason) && sim.snapshot() == undisturbed.snapshot(), "{command:?}: {told}");
    }
}

#[test]
fn the_damage_to_a_site_is_not_refunded() {
    let mut sim = village(&usual());
    step(&mut sim, [input(1, &Command::Move(go(4, 18, 17)))]);
    wait(&mut sim, 300);
    step(&mut sim, [input(0, &build(1, "house", 20, 17)), input(0, &Command::Stop { units: unit(1) })]);
    let site = own(&sim, 0, "house")[0].id;
    step(&mut sim, [input(1, &Command::Attack(at(4, site.0)))]);
    wait(&mut sim, 100);
    let left = health(&sim, site.0);
    step(&mut sim, [input(0, &Command::Cancel { building: site })]);
    assert!(left < 40 && account(&sim).gold == 920 + 2 * u64::from(left), "{left}");
}

#[test]
fn laying_out_and_cancelling_sites_without_end_is_held_to_four_a_second() {
    let (mut sim, mut laid) = (village(&usual()), 0);
    for _ in 0..200 {
        let cancel = own(&sim, 0, "house").pop().map(|site| Command::Cancel { building: site.id });
        let inputs = cancel.into_iter().chain([build(1, "house", 15, 16)]).map(|order| input(0, &order)).collect();
        laid += u32::from(sim.step(&Turn { tick: sim.tick(), inputs }).is_empty());
    }
    assert_eq!(laid, 32 + 199 / 5);
}

#[test]
fn a_worker_that_is_rallied_to_a_deposit_in_the_fog_learns_of_it_only_there() {
    let mut sim = village(&usual().replace("sight = 11", "sight = 1").replace("sight = 8", "sight = 2"));
    let rally = Command::Rally { building: HALL, to: Vec2::from_ints(12, 20) };
    step(&mut sim, [input(0, &rally), input(0, &train("worker"))]);
    wait(&mut sim, 185);
    let detail = own(&sim, 0, "worker").remove(2).detail;
    assert_eq!((detail.doing, detail.target), (Some(UnitStatus::Gathering), None));
    wait(&mut sim, 135);
    assert_eq!(account(&sim).gathered, 10);
}

#[test]
fn nobody_builds_on_an_enemy() {
    let mut sim = village(&usual());
    step(&mut sim, [input(1, &Command::Move(go(4, 18, 17)))]);
    wait(&mut sim, 300);
    assert!(refusal(&mut sim, 0, &build(1, "house", 18, 17)).ends_with("an enemy stands there"));
}

#[test]
fn a_snapshot_with_a_coin_too_many_or_a_unit_in_a_wall_breaks_the_invariants() {
    let setup = on_a_field(&usual().replace("fog = true", "fog = false"), &[(8, 8), (30, 8)], 100);
    let setup = MatchSetup { map: village(&usual()).logic().map().to_bytes(), ..setup };
    let sim = Skirmish::default().create(&setup).unwrap();
    let (snapshot, mut causes) = (sim.snapshot(), String::new());
    for (place, bit) in (0..snapshot.len()).flat_map(|place| [1, 4, 16].map(|bit| (place, bit))) {
        let mut damaged = snapshot.clone();
        damaged[place] ^= bit;
        causes
            .extend(Skirmish::default().restore(&setup, &damaged).ok().and_then(|twin| twin.check_invariants().err()));
    }
    for cause in ["does not add up", "is accounted for", "stands in a wall", "are not blocked"] {
        assert!(causes.contains(cause), "{cause}");
    }
}

#[test]
fn mirrored_starts_get_mirrored_deposits_and_units() {
    for seed in 1..=5 {
        let options = MatchOptions::default().with_map(format!("generated:2:{seed}"));
        let sim = Skirmish::default().create(&Skirmish::default().setup(&options).unwrap()).unwrap();
        let units = sim.view(Observer::All).units;
        assert_eq!(units.iter().filter(|unit| unit.kind == "deposit").count(), 10);
        for unit in &units {
            let opposite = Vec2::from_ints(96, 96) - unit.at;
            assert!(units.iter().any(|twin| twin.at == opposite && twin.kind == unit.kind), "seed {seed}: {unit:?}");
        }
    }
}
