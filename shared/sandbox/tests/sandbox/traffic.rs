//! Queues, detours, signals and blocked ways.

use phalanx_sim::MoveResult;

use crate::run::{ScenarioRun, distance};

/// A wall down the field at x = 50, with gaps given as their first row and their width.
fn across(length: u32, gaps: &[(u32, u32)]) -> String {
    let gaps = gaps
        .iter()
        .map(|(y, width)| format!(", {{ tick = 0, cells = [50, {y}, {length}, {width}], blocked = false }}"));
    format!("map = 'field'\nwall = [{{ tick = 0, cells = [50, 0, {length}, 128] }}{}]", String::from_iter(gaps))
}

fn over_two_bridges(count: usize, ticks: u32) -> ScenarioRun {
    let run = ScenarioRun::of(&format!(
        r#"
        {}
        ticks = {ticks}
        spawn = [{{ name = "a", block = {{ from = [15.5, 30.5], count = {count}, columns = {} }} }}]
        order = [{{ units = ["a"], do = "move", to = [85, 41] }}]
        "#,
        across(3, &[(40, 2), (62, 2)]),
        count.isqrt()
    ));
    run.all_ended(MoveResult::Arrived);
    run
}

#[test]
fn a_large_army_splits_over_two_bridges_and_a_small_one_queues() {
    let far = [50.0, 62.0, 3.0, 2.0];
    assert_eq!(over_two_bridges(30, 700).visitors(far), 0);
    let far_goers = over_two_bridges(400, 1600).visitors(far);
    assert!((80..=220).contains(&far_goers), "{far_goers} of 400 took the far bridge");
}

/// Two groups that trade sides. `ground` has the map, and a passage from x = 50 to 70.
fn meeting(ground: &str, radius: f64, counts: [usize; 2], ticks: u32) -> ScenarioRun {
    let block =
        |x, count| format!("{{ from = [{x}, 36.5], count = {count}, columns = 6, spacing = {} }}", 2.5 * radius);
    ScenarioRun::of(&format!(
        r#"
        {ground}
        ticks = {ticks}
        spawn = [{{ name = "a", radius = {radius}, block = {} }}, {{ name = "b", radius = {radius}, block = {} }}]
        order = [{{ units = ["a"], do = "move", to = [100, 40] }}, {{ units = ["b"], do = "move", to = [20, 40] }}]
        "#,
        block(30.5, counts[0]),
        block(82.5, counts[1])
    ))
}

#[test]
fn a_passage_too_narrow_for_two_serves_one_direction_at_a_time() {
    for (radius, width, count) in [(0.4, 1, 24), (0.9, 3, 12)] {
        let run = meeting(&across(20, &[(40, width)]), radius, [count; 2], 1400);
        run.all_ended(MoveResult::Arrived);
        for tick in 0..run.places.len() {
            let inside = run.within(tick, [53.0, 40.0, 14.0, 3.0]);
            assert!(inside.iter().all(|&unit| unit / count == inside[0] / count), "both sides are in at tick {tick}");
        }
    }
}

#[test]
fn a_signal_covers_a_passage_round_its_bends() {
    let ground = "map = 'field'\nwall = [{ tick = 0, cells = [50, 0, 20, 128] }, \
        { tick = 0, cells = [50, 32, 10, 1], blocked = false }, { tick = 0, cells = [59, 32, 1, 16], blocked = false }, \
        { tick = 0, cells = [59, 47, 11, 1], blocked = false }]";
    meeting(ground, 0.4, [24; 2], 1900).all_ended(MoveResult::Arrived);
}

#[test]
fn one_unit_does_not_wait_for_the_end_of_a_long_stream() {
    let run = meeting(&across(20, &[(40, 1)]), 0.4, [150, 1], 1100);
    let (lone, through) = (run.last()[150], run.within(1100, [70.0, 0.0, 58.0, 128.0]).len());
    assert!(distance(lone, [20.0, 40.0]) < 1.0, "it is at {lone:?}");
    assert!((20..140).contains(&through), "{through} of the stream got through meanwhile");
}

#[test]
fn opposing_streams_share_a_passage_that_has_room_for_lanes() {
    let run = meeting(&across(20, &[(39, 4)]), 0.4, [60; 2], 1100);
    run.all_ended(MoveResult::Arrived);
    let has_both = |&tick: &usize| {
        [0, 1].map(|side| run.within(tick, [55.0, 39.0, 10.0, 4.0]).iter().any(|unit| unit / 60 == side)) == [true; 2]
    };
    assert!((0..1100).filter(has_both).count() > 40);
}

fn guarded(gaps: &[(u32, u32)], ticks: u32) -> ScenarioRun {
    ScenarioRun::of(&format!(
        r#"
        {}
        ticks = {ticks}
        spawn = [
            {{ name = "a", block = {{ from = [35.5, 38.5], count = 12, columns = 4 }} }},
            {{ name = "guard", player = 1, at = [[51.5, 40.5]] }},
        ]
        order = [{{ units = ["guard"], do = "hold" }}, {{ units = ["a"], do = "move", to = [70, 40] }}]
        "#,
        across(3, gaps)
    ))
}

#[test]
fn units_go_round_a_passage_that_somebody_holds() {
    let run = guarded(&[(40, 1), (70, 3)], 1300);
    assert_eq!((run.count(MoveResult::Arrived), run.last()[12]), (12, [51.5, 40.5]));
}

#[test]
fn with_no_way_round_they_give_up_and_come_to_rest() {
    let run = guarded(&[(40, 1)], 2400);
    assert_eq!((run.count(MoveResult::Stuck), run.last()[12]), (12, [51.5, 40.5]));
    assert!(run.final_movement() < 0.01);
}

#[test]
fn in_a_standoff_the_one_with_further_to_go_gives_way() {
    // A lane between guards has no signal. The light one has the right of way, but not the weight to take it.
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 1200
        wall = [{ tick = 0, cells = [40, 0, 12, 39] }, { tick = 0, cells = [40, 42, 12, 86] }]
        spawn = [
            { name = "light", mass = 1, at = [[43.5, 40.5]] },
            { name = "heavy", mass = 255, at = [[44.5, 40.5]] },
            { name = "north", radius = 0.5, block = { from = [40.5, 39.5], count = 12, columns = 12 } },
            { name = "south", radius = 0.5, block = { from = [40.5, 41.5], count = 12, columns = 12 } },
            { name = "plug", player = 1, at = [[41.5, 40.5]] },
        ]
        order = [
            { units = ["north", "south"], do = "hold" },
            { units = ["light"], do = "move", to = [60, 40.5] },
            { units = ["heavy"], do = "move", to = [10, 40.5] },
            { units = ["plug"], do = "hold" },
        ]
        "#,
    );
    assert!(run.yielded_ticks > 0);
    assert!(distance(run.last()[0], [60.0, 40.5]) < 0.5, "it is at {:?}", run.last()[0]);
}

#[test]
fn a_heap_and_the_buried_spread_out_to_legal_places() {
    let run = ScenarioRun::of(
        r#"
        map = "field"
        ticks = 500
        wall = [{ tick = 0, cells = [60, 40, 8, 8] }]
        spawn = [
            { name = "heap", block = { from = [30.5, 50.5], count = 300, columns = 20, spacing = 0 } },
            { name = "buried", block = { from = [64.5, 44.5], count = 40, columns = 8, spacing = 0 } },
        ]
        "#,
    );
    assert!(run.least_spacing() > 0.7, "two are {} apart", run.least_spacing());
    assert_eq!(run.within(500, [59.7, 40.0, 8.6, 8.0]), [0; 0]);
    assert!(run.final_movement() < 0.01);
}

#[test]
fn slow_units_are_not_turned_back_halfway_through_a_passage() {
    // The signal takes its times from the fast unit that finds the passage.
    let run = ScenarioRun::of(&format!(
        r#"
        {}
        ticks = 6000
        spawn = [
            {{ name = "a", speed = 0.5, block = {{ from = [42.5, 38.5], count = 6, columns = 2 }} }},
            {{ name = "b", speed = 0.5, block = {{ from = [75.5, 38.5], count = 6, columns = 2 }} }},
            {{ name = "a", speed = 10, at = [[48.5, 40.5]] }},
        ]
        order = [{{ units = ["a"], do = "move", to = [82, 40] }}, {{ units = ["b"], do = "move", to = [38, 40] }}]
        "#,
        across(20, &[(40, 1)])
    ));
    run.all_ended(MoveResult::Arrived);
}

#[test]
fn a_unit_finds_the_way_out_of_a_pocket_of_units_that_stand() {
    let sides = (0..12).flat_map(|step| [56.0, 64.0].map(|y| [30.0 + f64::from(step) * 0.75, y]));
    let pocket = Vec::from_iter(sides.chain((0..11).map(|step| [39.0, 56.25 + f64::from(step) * 0.75])));
    let run = ScenarioRun::checked(&format!(
        "map = 'field'\nticks = 700\n\
         spawn = [{{ name = 'one', at = [[24.5, 60.0]] }}, {{ name = 'pocket', player = 1, at = {pocket:?} }}]\n\
         order = [{{ units = ['pocket'], do = 'hold' }}, {{ units = ['one'], do = 'move', to = [60.5, 60.0] }}]\n"
    ));
    assert!(crate::run::distance(run.last()[0], [60.5, 60.0]) < 0.5, "{:?}", run.last()[0]);
}
