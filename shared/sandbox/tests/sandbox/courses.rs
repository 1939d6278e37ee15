//! Exact paths, scouts, cost layers, trails and waypoints.

use phalanx_math::Rng;
use phalanx_nav::Cell;
use phalanx_sim::{CollisionLayer, MoveResult, Navigation, TrailRules};

use crate::run::{ScenarioRun, distance};

fn walk(paths: &str, top: &str) -> ScenarioRun {
    ScenarioRun::checked(&format!(
        "map = 'field'\nticks = 1600\n{top}\nspawn = [{{ name = 'one', at = [[10.5, 64.5]], speed = 4, paths = '{paths}' }}]\n\
         order = [{{ units = ['one'], do = 'move', to = [110.5, 64.5] }}]"
    ))
}

#[test]
fn an_exact_path_is_the_taut_line_round_the_walls() {
    let run = walk("exact", "wall = [{ cells = [33, 41, 3, 60] }, { cells = [70, 20, 3, 53] }]");
    run.all_ended(MoveResult::Arrived);
    let corners = [[10.5, 64.5], [32.5, 40.5], [36.5, 40.5], [69.5, 19.5], [73.5, 19.5], [110.5, 64.5]];
    let between = [[10.5, 64.5], [32.5, 40.5], [36.5, 40.5], [69.5, 73.5], [73.5, 73.5], [110.5, 64.5]];
    let taut = [corners, between].map(|line| line.windows(2).map(|pair| distance(pair[0], pair[1])).sum::<f64>());
    assert!(run.length(0) <= taut[0].min(taut[1]) + 0.1, "{} against {taut:?}", run.length(0));
}

#[test]
fn among_many_walls_exact_paths_are_shorter_than_shared_routes() {
    let (mut rng, mut totals) = (Rng::new(1), [0.0; 2]);
    for _ in 0..3 {
        let mut wall = |_| [(15, 96), (4, 110), (1, 8), (1, 14)].map(|(least, most)| rng.range(least, most));
        let walls = Vec::from_iter((0..70).map(|number| format!("{{ cells = {:?} }}", wall(number)))).join(", ");
        for (total, paths) in totals.iter_mut().zip(["exact", "shared"]) {
            let run = walk(paths, &format!("wall = [{walls}]"));
            run.all_ended(MoveResult::Arrived);
            *total += run.length(0);
        }
    }
    assert!(totals[0] < totals[1], "{totals:?}");
}

#[test]
fn everybody_goes_round_danger_unless_it_is_over() {
    let danger = "{ cells = [50, 54, 20, 20], extra = 20 }";
    for paths in ["shared", "exact"] {
        let visitors = |costs: String| walk(paths, &format!("cost = [{costs}]")).visitors([51.0, 55.0, 18.0, 18.0]);
        assert_eq!(visitors(danger.to_owned()), 0, "{paths}");
        assert_eq!(visitors(format!("{danger}, {{ tick = 20, cells = [0, 0, 128, 128], extra = 0 }}")), 1, "{paths}");
        assert_eq!(visitors(danger.replace("{", "{ tick = 20,")), 0, "{paths}");
    }
}

#[test]
fn a_scout_gives_no_hidden_wall_away_and_finds_its_way_round() {
    let pocket = "wall = [{ cells = [80, 40, 2, 50] }, { cells = [55, 40, 25, 2] }, { cells = [55, 88, 25, 2] }]";
    let (open, blind, knowing) = (walk("scout", ""), walk("scout", pocket), walk("shared", pocket));
    // The wall across its way comes into sight at x = 70.
    let unseen = open.places.iter().position(|places| places[0][0] > 68.0).unwrap();
    assert!(blind.places[..unseen] == open.places[..unseen] && knowing.places[20] != open.places[20]);
    assert!(blind.all_ended(MoveResult::Arrived) > knowing.all_ended(MoveResult::Arrived));
    assert!(distance(blind.last()[0], [110.5, 64.5]) < 0.1 && open.length(0) < 100.5);
}

#[test]
fn a_scout_takes_a_link_only_once_it_has_seen_it_and_gives_up_a_goal_that_is_walled_in() {
    let is_taken = |from: &str| {
        let run = walk(
            "scout",
            &format!("link = [{{ name = 't', kind = 'teleporter', from = {from}, to = [105.5, 60.5] }}]"),
        );
        run.all_ended(MoveResult::Arrived);
        run.on_level(CollisionLayer::Away).any(|count| count > 0)
    };
    assert_eq!([is_taken("[30.5, 70.5]"), is_taken("[12.5, 80.5]")], [true, false]);
    let cage = "wall = [{ cells = [106, 60, 9, 1] }, { cells = [106, 68, 9, 1] }, { cells = [106, 60, 1, 9] }, { cells = [114, 60, 1, 9] }]";
    let run = walk("scout", cage);
    assert!(run.all_ended(MoveResult::Unreachable) > 400 && distance(run.last()[0], [110.5, 64.5]) < 15.0);
}

#[test]
fn more_scouts_than_may_search_at_once_all_arrive() {
    let run = ScenarioRun::checked(
        "map = 'field'\nticks = 500\nspawn = [{ name = 'all', block = { from = [10.5, 20.5], count = 90, columns = 9 }, paths = 'scout' }]\n\
         order = [{ units = ['all'], do = 'move', to = [40.5, 25.5] }]",
    );
    assert!(run.all_ended(MoveResult::Arrived) > 0 && run.visitors([50.0, 0.0, 78.0, 128.0]) == 0);
}

#[test]
fn a_trail_wears_in_with_use_and_fades() {
    let worn = |stop_tick: u32| {
        let run = ScenarioRun::checked(&format!(
            "map = 'field'\nticks = 2000\ntrails = {{ passes = 6, fade_seconds = 20 }}\n\
             spawn = [{{ name = 'all', block = {{ from = [10.5, 20.5], count = 12, columns = 12 }}, speed = 6 }}]\n\
             order = [{{ units = ['all'], do = 'patrol', to = [45.5, 20.5] }}, {{ tick = {stop_tick}, units = ['all'], do = 'stop' }}]"
        ));
        let navigation = run.sim.world().resource::<Navigation>();
        let is_trail = |y: &i32| navigation.extra_cost(TrailRules::LAYER, Cell::new(30, *y)) == -1;
        Vec::from_iter((0..128).filter(is_trail))
    };
    let kept = worn(5000);
    assert!(!kept.is_empty() && kept.iter().all(|y| (16..25).contains(y)), "{kept:?}");
    assert_eq!(worn(800), [0; 0]);
}

#[test]
fn a_convoy_keeps_to_the_waypoints_and_a_patrol_comes_back_by_them() {
    let run = |verb| {
        ScenarioRun::checked(&format!(
            "map = 'field'\nticks = 1500\nwaypoints = [[[10, 10], [10, 40], [40, 40]], [[40, 40], [40, 10]], [[10, 40], [10, 90]]]\n\
             spawn = [{{ name = 'all', block = {{ from = [9.5, 5.5], count = 6, columns = 3 }}, speed = 5 }}]\n\
             order = [{{ units = ['all'], do = '{verb}', to = [42.5, 6.5], by_waypoints = true, formation = 'column' }}]"
        ))
    };
    let (convoy, patrol) = (run("move"), run("patrol"));
    for run in [&convoy, &patrol] {
        assert_eq!([run.visitors([20.0, 34.0, 10.0, 12.0]), run.visitors([18.0, 0.0, 14.0, 30.0])], [6, 0]);
    }
    assert_eq!(convoy.within(1500, [38.0, 0.0, 9.0, 13.0]).len(), 6);
    assert!((700..1500).any(|tick| patrol.within(tick, [5.0, 0.0, 12.0, 20.0]).len() == 6));
}
