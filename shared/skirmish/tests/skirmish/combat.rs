//! Armour, shots, splash, flyers and towers.

use phalanx_lockstep::{Game, Simulation};
use phalanx_math::Vec2;
use phalanx_sim::{Observer, UnitId};
use phalanx_skirmish::{Command, MoveArgs, Skirmish, SkirmishSim};

use crate::common::*;

/// Unit 0 and unit 1 hold their ground, this far apart.
fn duel(rules: &str, distance: i32) -> SkirmishSim {
    let mut sim = field(rules, &[(20, 10), (20 + distance, 10)]);
    step(&mut sim, [0, 1].map(|player| input(player, &Command::Hold { units: unit(player.into()) })));
    sim
}

fn until_a_shot_flies(sim: &mut SkirmishSim) {
    let flies = |_| {
        wait(sim, 1);
        !sim.view(Observer::All).missiles.is_empty()
    };
    assert!((0..300).any(flies));
}

#[test]
fn armour_takes_from_each_blow_but_never_all_of_it() {
    for (armour, blow) in [(0, 10), (3, 7), (50, 1)] {
        let mut sim = duel(&format!("{LONE_SOLDIERS}armour = {armour}").replace("reload = 0.5", "reload = 9"), 1);
        wait(&mut sim, 40);
        assert_eq!(100 - health(&sim, 1), blow);
    }
}

#[test]
fn a_handicap_weakens_only_its_own_seats_blows_and_outlasts_a_snapshot() {
    let game = Skirmish::default();
    let mut setup = on_a_field(&LONE_SOLDIERS.replace("reload = 0.5", "reload = 9"), &[(20, 10), (21, 10)], 600);
    setup.set_seat_choices(game.seat_options(), vec![[("handicap".to_owned(), "30%".to_owned())].into()]).unwrap();
    let mut sim = game.restore(&setup, &game.create(&setup).unwrap().snapshot()).unwrap();
    wait(&mut sim, 40);
    assert_eq!([health(&sim, 0), health(&sim, 1)], [90, 93]);
}

#[test]
fn a_shot_takes_its_time_and_follows_its_target() {
    let rules = format!("{LONE_SOLDIERS}shot_speed = 4")
        .replace("range = 0.5", "range = 8")
        .replace("reload = 0.5", "reload = 9");
    let mut sim = duel(&rules, 8);
    while sim.view(Observer::All).missiles.len() < 2 {
        wait(&mut sim, 1);
    }
    step(&mut sim, [input(1, &Command::Move(go(1, 28, 25)))]);
    wait(&mut sim, 30);
    let missile = sim.view(Observer::All).missiles.into_iter().find(|missile| missile.owner.0 == 0).unwrap();
    assert!(health(&sim, 1) == 100 && missile.at.x > missile.previous.x && missile.at.y.floor() > 12, "{missile:?}");
    wait(&mut sim, 10);
    assert_eq!((health(&sim, 1), sim.view(Observer::All).missiles.len()), (90, 0));
}

#[test]
fn splash_hurts_the_enemies_around_where_it_lands_and_can_be_dodged() {
    for dodges in [false, true] {
        // Each player has a catapult and then three workers, who pick no fight.
        let mut sim =
            field(&armies("catapult = 1\nworker = 3").replace("fog = true", "fog = false"), &[(10, 10), (55, 25)]);
        let crew = [5, 6, 7].map(UnitId).into_iter().collect();
        let send = |to| Command::Move(MoveArgs::new(Clone::clone(&crew), to));
        step(&mut sim, [input(1, &send(Vec2::from_ints(30, 10)))]);
        wait(&mut sim, 240);
        step(&mut sim, [input(0, &Command::Attack(at(0, 5)))]);
        until_a_shot_flies(&mut sim);
        step(&mut sim, Vec::from_iter(dodges.then(|| input(1, &send(Vec2::from_ints(30, 25))))));
        wait(&mut sim, 40);
        assert_eq!(own(&sim, 1, "worker").len(), if dodges { 3 } else { 0 });
    }
}

#[test]
fn only_some_weapons_reach_a_flyer() {
    for (kind, reaches) in [("soldier", false), ("archer", true)] {
        let mut sim = field(&armies(&format!("gryphon = 1\n{kind} = 1")), &[(10, 10), (55, 25)]);
        step(&mut sim, [input(1, &Command::Move(go(2, 12, 14))), input(0, &Command::Move(go(0, 2, 30)))]);
        wait(&mut sim, 230);
        assert_eq!(health(&sim, 2) < 150, reaches, "{kind}");
        if !reaches {
            assert_eq!(refusal(&mut sim, 0, &Command::Attack(at(1, 2))), "none of the selected units can attack that");
        }
    }
}

#[test]
fn a_tower_shoots_and_soldiers_go_for_it_before_a_house() {
    let mut sim = field(&starting_with("tower = 1\nhouse = 1\nknight = 2"), &[(10, 10), (40, 10)]);
    let knights = |ids: [u32; 2], x| MoveArgs::new(ids.map(UnitId).into_iter().collect(), Vec2::from_ints(x, 10));
    step(&mut sim, [input(1, &Command::Move(knights([6, 7], 63)))]);
    wait(&mut sim, 100);
    step(&mut sim, [input(0, &Command::AttackMove(knights([2, 3], 40)))]);
    until_a_shot_flies(&mut sim);
    wait(&mut sim, 160);
    let left = |kind| own(&sim, 1, kind)[0].health.unwrap();
    assert!(left("tower").0 < 400 && left("house").0 > 350 && health(&sim, 2) + health(&sim, 3) < 560);
}
