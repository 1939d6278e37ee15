//! Units without a formation.

use phalanx_sim::MoveResult;

use crate::run::{ScenarioRun, centre, distance};

#[test]
fn a_lone_unit_walks_straight_at_its_speed_whatever_the_tick_rate() {
    for rate in [10, 20, 60] {
        let run = ScenarioRun::of(&format!(
            r#"
            map = "field"
            ticks = {}
            tick_rate = {rate}
            spawn = [{{ name = "a", speed = 5, at = [[10, 10]] }}]
            order = [{{ units = ["a"], do = "move", to = [50, 40] }}]
            "#,
            12 * rate
        ));
        let seconds = run.all_ended(MoveResult::Arrived) as f64 / f64::from(rate);
        assert!((9.8..11.0).contains(&seconds), "50 cells took {seconds} s at {rate} ticks a second");
        assert!(distance(run.last()[0], [50.0, 40.0]) < 0.15);
    }
}

#[test]
fn a_group_gathers_round_its_goal_and_comes_to_rest() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 700
        spawn = [{ name = "a", block = { from = [5.5, 20.5], count = 80, columns = 8 } }]
        order = [{ units = ["a"], do = "move", to = [45, 30] }]
        "#,
    );
    run.all_ended(MoveResult::Arrived);
    for (unit, &place) in run.last().iter().enumerate() {
        assert!(distance(place, [45.0, 30.0]) < 8.0, "unit {unit} is at {place:?}");
        assert!(run.last()[..unit].iter().all(|&other| distance(place, other) > 0.65), "unit {unit} is in another");
    }
    assert!(run.final_movement() < 0.05);
}

#[test]
fn an_unreachable_goal_is_given_up_at_the_nearest_place() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 800
        spawn = [{ name = "a", block = { from = [10.5, 10.5], count = 30, columns = 6 } }]
        order = [{ units = ["a"], do = "move", to = [70, 40] }]
        wall = [{ cells = [50, 0, 3, 128] }]
        "#,
    );
    run.all_ended(MoveResult::Unreachable);
    assert!(run.last().iter().all(|&place| place[0] < 50.0 && distance(place, [49.5, 40.0]) < 8.0), "{:?}", run.last());
    assert!(run.final_movement() < 0.05);
}

#[test]
fn a_crowd_slides_along_a_wall_and_round_its_end() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 900
        spawn = [{ name = "a", block = { from = [10.5, 25.5], count = 40, columns = 8 } }]
        order = [{ units = ["a"], do = "move", to = [50, 40] }]
        wall = [{ cells = [0, 30, 60, 1] }]
        "#,
    );
    // The last unit has about 64 cells to go, which takes 430 ticks on its own.
    assert!(run.all_ended(MoveResult::Arrived) < 750);
    assert!(run.last().iter().all(|place| place[1] > 31.0));
    assert!(run.least_clearance() > 0.3, "a unit came within {} of the wall", run.least_clearance());
}

#[test]
fn walls_that_come_and_go_change_the_way() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 600
        spawn = [{ name = "a", at = [[10, 20]] }]
        order = [{ units = ["a"], do = "move", to = [50, 20] }]
        wall = [{ tick = 40, cells = [30, 0, 2, 120] }, { tick = 140, cells = [30, 18, 2, 4], blocked = false }]
        "#,
    );
    assert!(run.places[140][0][1] > 28.0, "the unit has not set out round the wall");
    run.all_ended(MoveResult::Arrived);
}

#[test]
fn a_flyer_crosses_the_wall_that_stops_a_walker() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 300
        spawn = [{ name = "a", at = [[10, 20]] }, { name = "a", class = "air", at = [[10, 30]] }]
        order = [{ units = ["a"], do = "move", each = [[40, 20], [40, 30]] }]
        wall = [{ cells = [25, 0, 1, 128] }]
        "#,
    );
    assert!(distance(run.last()[0], [24.5, 20.0]) < 1.0 && distance(run.last()[1], [40.0, 30.0]) < 0.2);
}

#[test]
fn orders_can_be_queued_stopped_repeated_and_followed() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 400
        spawn = [
            { name = "queued", at = [[10, 10]] },
            { name = "stopped", at = [[10, 40]] },
            { name = "patrol", at = [[10, 60]] },
            { name = "follower", speed = 4, at = [[5, 5]] },
        ]
        order = [
            { units = ["queued"], do = "move", to = [30, 10] },
            { units = ["queued"], do = "move", to = [30, 30], queued = true },
            { units = ["stopped"], do = "move", to = [90, 40] },
            { units = ["stopped"], do = "stop", tick = 100 },
            { units = ["patrol"], do = "patrol", to = [20, 60] },
            { units = ["follower"], do = "follow", target = "queued" },
        ]
        "#,
    );
    let visits =
        |unit: usize, place, from: usize| run.places[from..].iter().any(|all| distance(all[unit], place) < 1.5);
    assert!(visits(0, [30.0, 10.0], 0) && distance(run.last()[0], [30.0, 30.0]) < 1.0);
    assert!(distance(run.last()[1], [25.0, 40.0]) < 1.5);
    assert!(visits(2, [20.0, 60.0], 220) && visits(2, [10.0, 60.0], 220));
    assert!(distance(run.last()[3], run.last()[0]) < 3.0);
}

#[test]
fn a_crowd_does_not_move_a_friend_who_holds() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 500
        spawn = [
            { name = "guard", at = [[25, 22]] },
            { name = "a", block = { from = [10.5, 20.5], count = 20, columns = 5 } },
        ]
        order = [{ units = ["guard"], do = "hold" }, { units = ["a"], do = "move", to = [45, 22] }]
        "#,
    );
    assert!(run.places.iter().all(|all| all[0] == [25.0, 22.0]));
    assert!(distance(centre(&run.last()[1..]), [45.0, 22.0]) < 2.0);
}

#[test]
fn the_fastest_units_take_a_hairpin_bend() {
    for (radius, speed) in [(0.1, 20), (0.4, 9), (0.4, 20), (0.5, 6), (0.5, 20)] {
        let run = ScenarioRun::of(&format!(
            r#"
            map = "field"
            ticks = 200
            tick_rate = 10
            wall = [{{ cells = [0, 5, 127, 1] }}]
            spawn = [{{ name = "a", radius = {radius}, speed = {speed}, at = [[120.5, 4.5]] }}]
            order = [{{ units = ["a"], do = "move", to = [120.5, 6.5] }}]
            "#
        ));
        assert_eq!(run.count(MoveResult::Arrived), 1, "radius {radius} at speed {speed} ends at {:?}", run.last());
    }
}

#[test]
fn nobody_gives_up_on_a_way_that_is_too_long_to_measure() {
    // Forty-one lanes of a thousand cells, joined at alternate ends. No distance goes beyond 32,767.
    let walls = (0..40).map(|lane| format!("{{ cells = [{}, {}, 1023, 1] }},", lane % 2, 2 * lane + 1));
    let run = ScenarioRun::of(&format!(
        r#"
        map = "maze:1024:3:1"
        ticks = 1200
        wall = [{{ cells = [0, 0, 1024, 81], blocked = false }}, {{ cells = [0, 81, 1024, 1] }}, {}]
        spawn = [
            {{ name = "a", speed = 20, block = {{ from = [900.5, 0.5], count = 4, columns = 4 }} }},
            {{ name = "b", speed = 20, block = {{ from = [900.5, 4.5], count = 4, columns = 4 }} }},
        ]
        order = [{{ units = ["a"], do = "move", to = [9, 80.5] }}, {{ units = ["b"], do = "move", to = [9, 80.5], formation = "box" }}]
        "#,
        String::from_iter(walls)
    ));
    assert_eq!(run.count(MoveResult::Stuck), 0);
    assert!(run.last().iter().all(|at| at[0] < 300.0), "some have stopped: {:?}", run.last());
}

#[test]
fn an_army_keeps_its_breadth_round_a_free_corner() {
    let run = ScenarioRun::checked(
        "map = 'field'\nticks = 1500\nwall = [{ cells = [60, 0, 4, 70] }]\n\
         spawn = [{ name = 'army', block = { from = [20.5, 20.5], count = 100, columns = 10 } }]\n\
         order = [{ units = ['army'], do = 'move', to = [105.5, 25.5] }]\n",
    );
    run.all_ended(MoveResult::Arrived);
    let length = |places: &Vec<[f64; 2]>| {
        places.iter().flat_map(|&a| places.iter().map(move |&b| distance(a, b))).fold(0.0, f64::max)
    };
    let longest = run.places.iter().step_by(20).map(length).fold(0.0, f64::max);
    assert!(longest < 28.0, "{longest}");
}
