//! Orders beyond a single move.

use phalanx_sim::MoveResult;

use crate::run::{ScenarioRun, centre, distance};

fn nearest_approach(run: &ScenarioRun, point: [f64; 2]) -> (f64, usize) {
    let by_tick = run.places.iter().enumerate().map(|(tick, places)| (distance(centre(places), point), tick));
    by_tick.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn queued_waypoints_are_visited_in_order() {
    for formation in ["", ", formation = 'box'"] {
        let run = ScenarioRun::of(&format!(
            r#"
            map = "field"
            ticks = 900
            spawn = [{{ name = "a", block = {{ from = [10.5, 10.5], count = 16, columns = 4 }} }}]
            order = [
                {{ units = ["a"], do = "move", to = [40, 12] {formation} }},
                {{ units = ["a"], do = "move", to = [40, 40], queued = true {formation} }},
                {{ units = ["a"], do = "move", to = [12, 40], queued = true {formation} }},
            ]
            "#
        ));
        let [first, second, last] =
            [[40.0, 12.0], [40.0, 40.0], [12.0, 40.0]].map(|point| nearest_approach(&run, point));
        assert!(first.0 < 4.0 && second.0 < 4.0 && last.0 < 1.0, "{first:?} {second:?} {last:?}");
        assert!(first.1 < second.1 && second.1 < last.1);
        assert_eq!(run.count(MoveResult::Arrived), 3 * 16);
    }
}

#[test]
fn a_patrol_goes_on_until_another_order_drops_it() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 1100
        spawn = [{ name = "a", block = { from = [10.5, 10.5], count = 4, columns = 2 } }]
        order = [{ units = ["a"], do = "patrol", to = [30, 11] }, { tick = 800, units = ["a"], do = "move", to = [20, 30] }]
        "#,
    );
    let is_east = Vec::from_iter(run.places[..800].iter().map(|places| centre(places)[0] > 20.0));
    assert!(is_east.windows(2).filter(|pair| pair[0] != pair[1]).count() >= 5);
    assert!(distance(centre(run.last()), [20.0, 30.0]) < 1.0 && run.final_movement() < 0.01);
}

#[test]
fn followers_chase_a_moving_unit_round_a_wall_and_stand_by_it() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 900
        wall = [{ tick = 0, cells = [30, 0, 2, 50] }]
        spawn = [
            { name = "hare", speed = 2, at = [[45, 10]] },
            { name = "hounds", speed = 4, block = { from = [10.5, 10.5], count = 6, columns = 3 } },
        ]
        order = [{ units = ["hare"], do = "move", to = [100, 50] }, { units = ["hounds"], do = "follow", target = "hare" }]
        "#,
    );
    for places in &run.places[650..] {
        assert!(places[1..].iter().all(|&hound| distance(hound, places[0]) < 5.0), "{places:?}");
    }
    assert!(distance(run.last()[0], [100.0, 50.0]) < 0.5 && run.final_movement() < 0.01);
}

#[test]
fn idle_friends_make_room_but_holders_and_enemies_are_not_pushed() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 500
        spawn = [
            { name = "idle", at = [[30, 20]] },
            { name = "holder", at = [[36, 20]] },
            { name = "enemy", player = 1, at = [[42, 20]] },
            { name = "a", block = { from = [8.5, 15.5], count = 100, columns = 10 } },
        ]
        order = [{ units = ["holder"], do = "hold" }, { units = ["a"], do = "move", to = [60, 20] }]
        "#,
    );
    let moved =
        |unit: usize| run.places.iter().map(|places| distance(places[unit], run.places[0][unit])).fold(0.0, f64::max);
    assert!(moved(0) > 0.3 && moved(1) == 0.0 && moved(2) < 0.2, "{:?}", [0, 1, 2].map(moved));
    assert_eq!(run.count(MoveResult::Arrived), 100);
}

#[test]
fn a_goal_on_any_edge_of_the_map_is_reached() {
    ScenarioRun::of(
        r#"
        map = "field"
        ticks = 100
        spawn = [{ name = "a", at = [[4, 60], [60, 4], [124, 60], [60, 124]] }]
        order = [{ units = ["a"], do = "move", each = [[0, 60], [60, 0], [128, 60], [60, 128]] }]
        "#,
    )
    .all_ended(MoveResult::Arrived);
}
