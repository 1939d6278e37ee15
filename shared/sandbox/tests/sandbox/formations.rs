//! Formations of mixed speeds, marching east.

use phalanx_sim::MoveResult;

use crate::run::{Point, ScenarioRun, centre, distance, extent};

const FORMATIONS: [&str; 4] = ["box", "line", "column", "wedge"];
const GOAL: Point = [110.0, 64.0];
const SLOWEST: f64 = 2.0;

fn march(formation: &str, walls: &str) -> ScenarioRun {
    ScenarioRun::of(&format!(
        r#"
        map = "field"
        ticks = 1900
        spawn = [
            {{ name = "army", speed = {SLOWEST:.1}, block = {{ from = [12.5, 61.5], count = 12, columns = 2 }} }},
            {{ name = "army", speed = 3.0, block = {{ from = [14.5, 61.5], count = 12, columns = 2 }} }},
            {{ name = "army", speed = 5.0, block = {{ from = [16.5, 61.5], count = 12, columns = 2 }} }},
        ]
        order = [{{ units = ["army"], do = "move", to = {GOAL:?}, formation = "{formation}" }}]
        wall = [{walls}]
        "#
    ))
}

#[track_caller]
fn assert_shape(formation: &str, places: &[Point]) {
    let [depth, width] = extent(places);
    let front = places.iter().map(|place| place[0]).fold(0.0, f64::max);
    let width_at = |behind: f64| {
        let rank = places.iter().copied().filter(|place| (front - behind - place[0]).abs() < 0.6);
        extent(&Vec::from_iter(rank))[1]
    };
    let holds = match formation {
        "box" => (0.7..1.4).contains(&(width / depth)) && width < 9.0,
        "line" => width > 5.0 * depth && width < 45.0,
        "column" => depth > 4.0 * width && depth < 28.0,
        _ => width_at(0.0) < 1.5 && width_at(depth) > 6.0 && depth < 12.0,
    };
    assert!(holds, "a {formation} is {depth:.1} deep and {width:.1} wide: {places:.1?}");
}

#[test]
fn each_formation_keeps_its_shape_at_the_slowest_pace() {
    for formation in FORMATIONS {
        let run = march(formation, "");
        let (early, late) = (&run.places[450], &run.places[750]);
        for (unit, (&from, &to)) in early.iter().zip(late).enumerate() {
            let pace = distance(from, to) / 15.0 / SLOWEST;
            assert!((0.7..1.1).contains(&pace), "unit {unit} of a {formation} goes at {pace:.2} of the slowest speed");
        }
        assert_shape(formation, late);
        run.all_ended(MoveResult::Arrived);
    }
}

#[test]
fn each_formation_squeezes_through_a_gap_and_forms_up_again() {
    for formation in FORMATIONS {
        let run = march(formation, "{ cells = [50, 0, 2, 62] }, { cells = [50, 65, 2, 63] }");
        run.all_ended(MoveResult::Arrived);
        assert_shape(formation, run.last());
        assert!(distance(centre(run.last()), GOAL) < 1.5, "a {formation} ends at {:?}", centre(run.last()));
        assert!(run.least_clearance() > 0.3, "a {formation} came within {} of a wall", run.least_clearance());
        assert!(run.final_movement() < 0.05, "a {formation} still moves");
    }
}

#[test]
fn a_formation_faces_as_told_with_its_lower_ranks_in_front() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 700
        spawn = [
            { name = "bows", rank = 1, block = { from = [20.5, 60.5], count = 12, columns = 4 } },
            { name = "pikes", block = { from = [14.5, 60.5], count = 12, columns = 4 } },
        ]
        order = [{ units = ["bows", "pikes"], do = "move", to = [50, 62], formation = "line", facing = [0, -1] }]
        "#,
    );
    let ((bows, pikes), [width, depth]) = (run.last().split_at(12), extent(run.last()));
    assert!(width > 4.0 * depth, "the line is {width} by {depth}");
    assert!(centre(pikes)[1] + 0.8 < centre(bows)[1], "{pikes:?} are not above {bows:?}");
}

#[test]
fn a_member_whose_slot_is_built_on_at_the_last_moment_gathers_with_the_rest() {
    // The leader is there at once, and the members have still to walk to their slots.
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 400
        spawn = [{ name = "a", block = { from = [48, 48], count = 25, columns = 5 } }]
        order = [{ units = ["a"], do = "move", to = [50, 50], formation = "line", facing = [1, 0] }]
        wall = [{ tick = 8, cells = [46, 55, 8, 10] }]
        "#,
    );
    run.all_ended(MoveResult::Arrived);
}

#[test]
fn a_line_along_a_wall_keeps_up_its_pace() {
    // Half of its slots are off the map. At full speed the way takes 700 ticks.
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 1300
        spawn = [{ name = "a", block = { from = [1, 1], count = 50, columns = 7 } }]
        order = [{ units = ["a"], do = "move", to = [2, 110], formation = "line" }]
        "#,
    );
    run.all_ended(MoveResult::Arrived);
}
