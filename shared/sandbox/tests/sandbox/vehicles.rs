//! Vehicles.

use std::f64::consts::TAU;

use phalanx_math::Rng;
use phalanx_sim::{CollisionLayer, MoveResult};

use crate::run::{ScenarioRun, distance};

const CART: &str =
    "radius = 1.1\nspeed = 2.5\nvehicle = { acceleration = 2, turning_radius = 2.5, reverse_speed = 1.5 }";

fn drive(walls: &str, at: [f64; 2], to: [f64; 2], ticks: u32) -> String {
    format!(
        "map = 'field'\nticks = {ticks}\nwall = [{walls}]\norder = [{{ units = ['cart'], do = 'move', to = {to:?} }}]\n\
         [[spawn]]\nname = 'cart'\nat = [{at:?}]\n{CART}\n"
    )
}

/// Each of the first units, which are vehicles, moves only along its heading and turns no tighter than its radius.
#[track_caller]
fn assert_vehicle_constraints(run: &ScenarioRun) {
    for (tick, unit) in (1..run.places.len()).flat_map(|tick| (0..run.vehicles[0].len()).map(move |unit| (tick, unit)))
    {
        if run.levels[tick][unit] != run.levels[tick - 1][unit] && run.levels[tick - 1][unit] != CollisionLayer::Ground
        {
            continue;
        }
        let ([from, to], [before, after]) =
            ([tick - 1, tick].map(|at| run.places[at][unit]), [tick - 1, tick].map(|at| &run.vehicles[at][unit]));
        let (heading, chassis) = (f64::from(before.heading().0) / 65_536.0 * TAU, before.chassis());
        let aside = (to[1] - from[1]) * heading.cos() - (to[0] - from[0]) * heading.sin();
        let turn = f64::from(before.heading().turn_to(after.heading())).abs() / 65_536.0 * TAU;
        let gain = after.speed().abs().to_f64() - before.speed().abs().to_f64();
        assert!(aside.abs() < 2e-4, "unit {unit} slips by {aside} at tick {tick}");
        assert!(
            turn * chassis.turning_radius.to_f64() <= distance(from, to) + 2e-4,
            "unit {unit} turns too tightly at tick {tick}"
        );
        assert!(
            gain <= chassis.acceleration.to_f64() / 20.0 + 1e-4 && -after.speed() <= chassis.reverse_speed,
            "at tick {tick}"
        );
    }
}

fn direction_changes(run: &ScenarioRun) -> usize {
    let gears =
        Vec::from_iter(run.vehicles.iter().map(|all| all[0].speed().to_bits().signum()).filter(|&gear| gear != 0));
    gears.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

#[test]
fn a_vehicle_gathers_speed_and_brakes_for_its_goal() {
    let run = ScenarioRun::checked(&drive("", [10.5, 20.5], [40.5, 20.5], 400));
    assert_vehicle_constraints(&run);
    let speeds = Vec::from_iter(run.places.windows(2).map(|pair| distance(pair[0][0], pair[1][0]) * 20.0));
    assert!((0.8..1.2).contains(&speeds[10]) && (2.45..2.51).contains(&speeds[40]), "{speeds:?}");
    assert!(speeds.windows(2).all(|pair| pair[0] - pair[1] < 0.21), "{speeds:?}");
    assert!(run.all_ended(MoveResult::Arrived) < 280 && distance(run.last()[0], [40.5, 20.5]) < 0.5);
}

#[test]
fn in_the_open_it_drives_round_and_to_a_place_just_behind_it_backs() {
    let far = ScenarioRun::checked(&drive("", [40.5, 20.5], [10.5, 20.5], 500));
    let near = ScenarioRun::checked(&drive("", [40.5, 20.5], [37.5, 20.7], 200));
    [&far, &near].into_iter().for_each(assert_vehicle_constraints);
    assert!(far.all_ended(MoveResult::Arrived) > 0 && far.vehicles.iter().all(|all| all[0].speed().to_bits() >= 0));
    assert!(near.all_ended(MoveResult::Arrived) > 0 && near.vehicles.iter().all(|all| all[0].speed().to_bits() <= 0));
}

#[test]
fn a_vehicle_turns_round_in_a_dead_end() {
    for width in [3, 4, 6] {
        let walls = format!(
            "{{ cells = [20, 19, 32, 1] }}, {{ cells = [20, {}, 32, 1] }}, {{ cells = [50, 19, 2, 8] }}",
            20 + width
        );
        let run = ScenarioRun::checked(&drive(&walls, [48.0, 20.0 + f64::from(width) / 2.0], [8.5, 30.5], 1000));
        assert_vehicle_constraints(&run);
        run.all_ended(MoveResult::Arrived);
        let halfway = run.places.iter().position(|places| places[0][0] < 35.0).unwrap();
        let out = &run.vehicles[halfway][0];
        assert!(
            out.heading().cos().to_f64() < -0.95 && out.speed().to_f64() > 2.0,
            "in {width} it leaves nose first: {out:?}"
        );
        assert!(direction_changes(&run) >= 1 && run.least_clearance() > 0.99, "in {width}");
    }
}

#[test]
fn it_gets_anywhere_among_walls() {
    let mut rng = Rng::new(4);
    for _ in 0..24 {
        let wall = |rng: &mut Rng| {
            format!(
                "{{ cells = [{}, {}, {}, {}] }}",
                rng.range(16, 40),
                rng.range(4, 50),
                rng.range(1, 8),
                rng.range(1, 12)
            )
        };
        let walls = Vec::from_iter((0..12).map(|_| wall(&mut rng))).join(", ");
        let [from, to] =
            [(4, 12), (52, 60)].map(|(least, most)| [rng.range(least, most), rng.range(4, 60)].map(f64::from));
        let text = if rng.chance(1, 2) { drive(&walls, from, to, 1200) } else { drive(&walls, to, from, 1200) };
        let run = ScenarioRun::of(&text);
        assert_vehicle_constraints(&run);
        assert_eq!(run.count(MoveResult::Arrived), 1, "{:?} in\n{text}", run.last());
    }
}

#[test]
fn it_gets_through_a_maze() {
    let text = format!(
        "map = 'maze:41:4:2'\nticks = 3000\norder = [{{ units = ['cart'], do = 'move', to = [37, 37] }}]\n[[spawn]]\nname = 'cart'\nat = [[2, 2]]\n{CART}"
    );
    let run = ScenarioRun::checked(&text);
    assert_vehicle_constraints(&run);
    run.all_ended(MoveResult::Arrived);
}

#[test]
fn vehicles_keep_to_their_wheels_in_an_army_and_over_a_bridge() {
    for formation in ["", "formation = 'box'"] {
        let run = ScenarioRun::checked(&format!(
            "map = 'field'\nticks = 1800\nwall = [{{ cells = [60, 0, 4, 128] }}]\n\
             link = [{{ name = 'b', kind = 'bridge', from = [56, 64], to = [68, 64], width = 4 }}]\n\
             [[spawn]]\nname = 'all'\nblock = {{ from = [20, 40], count = 6, columns = 3, spacing = 3 }}\nfacing = [0, -1]\n{CART}\n\
             [[spawn]]\nname = 'all'\nblock = {{ from = [20.5, 47.5], count = 60, columns = 10 }}\n\
             [[order]]\nunits = ['all']\ndo = 'move'\nto = [100.5, 50.5]\n{formation}"
        ));
        assert_vehicle_constraints(&run);
        run.all_ended(MoveResult::Arrived);
        assert!(
            run.last().iter().all(|&at| distance(at, [100.5, 50.5]) < 12.0) && run.final_movement() < 0.05,
            "{:?}",
            run.last()
        );
    }
}

#[test]
fn a_column_that_is_called_back_while_it_crosses_a_narrow_bridge_gets_home() {
    for (to, tick) in [([66.5, 60.5], 260), ([66.5, 60.5], 345), ([66.5, 66.5], 300), ([66.5, 66.5], 420)] {
        let run = ScenarioRun::of(&format!(
            "map = 'field'\nticks = 2400\nwall = [{{ cells = [60, 0, 4, 128] }}]\n\
             link = [{{ name = 'b', kind = 'bridge', from = [57.5, 60.5], to = {to:?} }}]\n\
             order = [{{ units = ['all'], do = 'move', to = [90, 64] }}, {{ tick = {tick}, units = ['all'], do = 'move', to = [40, 60] }}]\n\
             [[spawn]]\nname = 'all'\nblock = {{ from = [45.5, 40.5], count = 8, columns = 3, spacing = 2.5 }}\n{CART}"
        ));
        assert_vehicle_constraints(&run);
        assert_eq!(run.within(2400, [30.0, 50.0, 20.0, 20.0]).len(), 8, "at {tick}: {:?}", run.last());
        let longest = |unit: usize| {
            run.levels.chunk_by(move |a, b| a[unit] == b[unit]).filter(move |run| run[0][unit] == CollisionLayer::Deck)
        };
        assert!((0..8).flat_map(longest).all(|ticks| ticks.len() < 600), "at {tick}, one had to be put off");
    }
}

#[test]
fn five_to_a_hundred_vehicles_pass_any_gap_that_fits_them() {
    for (seed, count) in (0..).zip([5, 8, 12, 20, 20, 30, 30, 40, 60, 100]) {
        let mut rng = Rng::new(seed);
        let (radius, fit) = *rng.pick(&[(0.7, 2), (1.1, 3), (1.1, 3), (1.3, 3)]).unwrap();
        let (width, top, depth) = (fit + *rng.pick(&[0, 0, 1, 2, 4]).unwrap(), rng.range(40, 70), rng.range(1, 8));
        let walls = [[60, 0, depth, top], [60, top + width, depth, 128 - top - width]];
        let (from, to) = ([rng.range(15, 28), rng.range(35, 60)], [100, rng.range(40, 80)]);
        let formation = if rng.chance(1, 3) { "formation = 'box'" } else { "" };
        let run = ScenarioRun::of(&format!(
            "map = 'field'\nticks = {}\nwall = [{{ cells = {:?} }}, {{ cells = {:?} }}]\n\
             [[spawn]]\nname = 'carts'\nblock = {{ from = {from:?}, count = {count}, columns = 10, spacing = 2.8 }}\n\
             radius = {radius}\nspeed = 2.2\n\
             vehicle = {{ acceleration = 2.5, turning_radius = {}, reverse_speed = 1.4 }}\n\
             [[order]]\nunits = ['carts']\ndo = 'move'\nto = {to:?}\n{formation}\n",
            1800 + 90 * count,
            walls[0],
            walls[1],
            rng.pick(&[1.0, 1.8, 3.0]).unwrap(),
        ));
        assert_vehicle_constraints(&run);
        assert_eq!(run.count(MoveResult::Arrived), count, "seed {seed}");
        assert!(run.last().iter().all(|at| at[0] > 68.0), "seed {seed}");
    }
}
