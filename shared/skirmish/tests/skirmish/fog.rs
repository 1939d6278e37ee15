//! What the fog hides, and what it forbids.

use phalanx_lockstep::{Game, MatchOptions, MatchSetup, PlayerId, Simulation, TeamId};
use phalanx_maps::{Deposit, Map};
use phalanx_nav::{Cell, Grid};
use phalanx_sim::{EventCursor, Landmarks, Observer};
use phalanx_skirmish::{Command, Rules, Skirmish, SkirmishSim, UnitStatus};

use crate::common::*;

const FIRST: Observer = Observer::Player(PlayerId(0));

fn foggy() -> String {
    LONE_SOLDIERS.replace("fog = false", "fog = true")
}

fn seen(sim: &SkirmishSim, observer: Observer) -> Vec<u32> {
    sim.view(observer).units.iter().map(|unit| unit.id.0).collect()
}

#[test]
fn a_player_sees_what_the_team_sees_and_remembers_the_ground() {
    let setup = on_a_field(&foggy().replace("damage = 10", "damage = 0"), &[(5, 5), (30, 5), (33, 5), (60, 30)], 600);
    let mut sim = Skirmish::default().create(&MatchSetup { teams: [0, 0, 1, 2].map(TeamId).into(), ..setup }).unwrap();
    assert_eq!((seen(&sim, FIRST), seen(&sim, Observer::All)), (vec![0, 1, 2], vec![0, 1, 2, 3]));
    assert_eq!(seen(&sim, Observer::Player(PlayerId(3))), [3]);
    let view = sim.view(FIRST);
    assert_eq!(Vec::from_iter(view.units.iter().map(|unit| unit.detail.doing.is_some())), [true, true, false]);
    assert_eq!(Vec::from_iter(view.detail.players.iter().map(|detail| detail.player.0)), [0, 1]);

    step(&mut sim, [input(1, &Command::Move(go(1, 10, 5)))]);
    wait(&mut sim, 120);
    let (lens, left, never) = (sim.view(FIRST).lens, Cell::new(33, 5), Cell::new(33, 25));
    assert_eq!(seen(&sim, FIRST), [0, 1]);
    assert!(!lens.sees(left) && lens.has_explored(left) && !lens.has_explored(never));
}

#[test]
fn towers_at_opposite_starts_see_equally_far_ahead() {
    let sim = arena(&starting_with("tower = 1"), &[], &[(14, 14), (49, 17)]);
    let [first, second] = [0, 1].map(|player| sim.view(Observer::Player(PlayerId(player))).lens);
    let cells = || Grid::new(64, 32).unwrap().bounds().cells();
    assert!(cells().filter(|&cell| first.sees(cell)).count() > 300);
    assert!(cells().all(|cell| first.sees(cell) == second.sees(Cell::new(63 - cell.x, 31 - cell.y))));
}

#[test]
fn a_refusal_does_not_tell_a_hidden_unit_from_none() {
    let mut sim = field(&foggy(), &[(5, 5), (60, 30)]);
    let orders: [fn(u32) -> Command; 4] = [
        |id| Command::Attack(at(0, id)),
        |id| Command::Follow(at(0, id)),
        |id| Command::Gather(at(0, id)),
        |id| Command::Stop { units: unit(id) },
    ];
    for order in orders {
        assert_eq!(refusal(&mut sim, 0, &order(1)).replace('1', "7"), refusal(&mut sim, 0, &order(7)));
    }
}

#[test]
fn a_long_range_needs_a_spotter() {
    let rules = format!(
        "{}[units.scout]\nradius = 0.3\nspeed = 9\nhealth = 900\nsight = 5\n",
        foggy().replace("range = 0.5", "range = 20")
    );
    let mut sim = field(&rules.replace("soldier = 1", "soldier = 1\nscout = 1"), &[(5, 10), (22, 10)]);
    wait(&mut sim, 40);
    assert_eq!(health(&sim, 2), 100);
    step(&mut sim, [input(0, &Command::Move(go(1, 18, 10)))]);
    wait(&mut sim, 60);
    assert!(health(&sim, 2) < 100 && health(&sim, 0) == 100);
    let heard = sim.events(&mut EventCursor::default(), Observer::Player(PlayerId(1))).events;
    assert!(!heard.is_empty() && !format!("{heard:?}").contains("attacker: UnitId(0)"), "{heard:?}");
}

#[test]
fn a_chase_ends_where_the_target_slips_into_the_fog() {
    let mut sim = field(&armies("soldier = 1\nknight = 1").replace("damage = 24", "damage = 0"), &[(5, 10), (12, 10)]);
    let home = Command::Move(go(1, 5, 25).with_queued(true));
    let flee = |id| input(1, &Command::Move(go(id, 62, 10)));
    step(&mut sim, [input(0, &Command::Attack(at(1, 2))), input(0, &home), flee(2), flee(3)]);
    wait(&mut sim, 240);
    assert!(Cell::of(place(&sim, 1)).steps_to(Cell::new(5, 25)) <= 1);
    assert_eq!(own(&sim, 0, "soldier")[0].detail.doing, Some(UnitStatus::Idle));
}

#[test]
fn a_building_is_remembered_until_its_place_is_seen_empty() {
    let mut sim = field(&starting_with("hall = 1\nworker = 1"), &[(5, 10), (50, 10)]);
    let house = Command::Build { units: unit(3), kind: "house".into(), at: go(0, 42, 10).to, queued: false };
    step(&mut sim, [input(1, &house), input(1, &Command::Stop { units: unit(3) })]);
    let mut landmarks = Landmarks::default();
    let mut houses_known_from = |sim: &mut SkirmishSim, x| {
        step(sim, [input(0, &Command::Move(go(1, x, 10)))]);
        wait(sim, 220);
        landmarks.update(&sim.view(FIRST));
        landmarks.iter().filter(|building| building.kind == "house").count()
    };
    assert_eq!([20, 36, 20].map(|x| houses_known_from(&mut sim, x)), [0, 1, 1]);
    let site = own(&sim, 1, "house")[0].id;
    step(&mut sim, [input(1, &Command::Cancel { building: site })]);
    assert_eq!([20, 36].map(|x| houses_known_from(&mut sim, x)), [1, 0]);
}

#[test]
fn a_shot_does_not_follow_its_target_into_the_fog() {
    let rules = armies("archer = 1").replace("shot_speed = 18", "shot_speed = 1");
    let missiles_if_it_turns_to = |y| {
        let mut sim = field(&rules, &[(5, 16), (11, 16)]);
        wait(&mut sim, 10);
        step(&mut sim, [input(0, &Command::Move(go(0, 2, 16))), input(1, &Command::Move(go(1, 40, 16)))]);
        while seen(&sim, FIRST) != [0] {
            wait(&mut sim, 1);
        }
        step(&mut sim, [input(1, &Command::Move(go(1, 40, y)))]);
        wait(&mut sim, 20);
        [FIRST, Observer::All].map(|observer| format!("{:?}", sim.view(observer).missiles))
    };
    let (up, down) = (missiles_if_it_turns_to(2), missiles_if_it_turns_to(30));
    assert!(up[0] != "[]" && up[0] == down[0] && up[1] != down[1], "{up:?} {down:?}");
}

#[test]
fn a_building_on_the_place_of_a_deposit_is_unknown_until_it_is_seen() {
    let rules = starting_with("hall = 1\nworker = 1").replace("deposit_gold = 4000", "deposit_gold = 10");
    let map = Map::new("mine", Grid::new(64, 32).unwrap(), vec![Cell::new(5, 10), Cell::new(58, 10)]).unwrap();
    let map = map.with_deposits(vec![Deposit::new(Cell::new(50, 10))]).unwrap();
    let (game, rules) = (Skirmish::default(), Rules::parse(&rules).unwrap());
    let mut sim = game.create(&game.setup_with(&map, &rules, &MatchOptions::default()).unwrap()).unwrap();
    let deposit = sim.view(Observer::All).units.iter().find(|unit| unit.owner.is_none()).unwrap().id;
    let [scout, builder] = [0, 1].map(|player| own(&sim, player, "worker")[0].id.0);
    step(
        &mut sim,
        [input(0, &Command::Stop { units: unit(scout) }), input(1, &Command::Gather(at(builder, deposit.0)))],
    );
    wait(&mut sim, 200);
    let at = Cell::new(50, 10).centre();
    step(&mut sim, [input(1, &Command::Build { units: unit(builder), kind: "barracks".into(), at, queued: false })]);
    wait(&mut sim, 60);
    let site = own(&sim, 1, "barracks")[0].id.to_string();
    let is_known = |sim: &SkirmishSim| sim.dump().resources["seen_buildings"].to_string().contains(&site);
    assert!(!is_known(&sim));
    step(&mut sim, [input(0, &Command::Move(go(scout, 44, 10)))]);
    wait(&mut sim, 300);
    assert!(is_known(&sim));
}
