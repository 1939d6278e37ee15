//! Teleporters, tunnels, drops, bridges and gates.

use phalanx_sandbox::Scenario;
use phalanx_sim::{CollisionLayer, MoveResult};

use crate::run::{ScenarioRun, centre, distance, extent};

/// A wall from edge to edge, between x = 60 and 64.
const DIVIDED: &str = "map = 'field'\nwall = [{ cells = [60, 0, 4, 128] }]\n";

fn army(name: &str, player: u8, from: [f64; 2], count: u32) -> String {
    format!(
        "[[spawn]]\nname = '{name}'\nplayer = {player}\nblock = {{ from = {from:?}, count = {count}, columns = 10 }}\n"
    )
}

fn go(name: &str, to: [f64; 2], more: &str) -> String {
    format!("[[order]]\nunits = ['{name}']\ndo = 'move'\nto = {to:?}\n{more}\n")
}

fn link(kind: &str, from: [f64; 2], to: [f64; 2], more: &str) -> String {
    format!("[[link]]\nname = 'way'\nkind = '{kind}'\nfrom = {from:?}\nto = {to:?}\n{more}\n")
}

#[test]
fn two_hundred_go_through_a_teleporter_that_is_shorter_than_the_straight_line() {
    for formation in ["", "formation = 'box'"] {
        let pads = link("teleporter", [8.5, 30.5], [110.5, 100.5], "capacity = 12");
        let units = army("red", 0, [20.5, 20.5], 200) + &go("red", [95.5, 80.5], formation);
        let run = ScenarioRun::checked(&format!("map = 'field'\nticks = 1500\n{pads}{units}"));
        run.all_ended(MoveResult::Arrived);
        assert_eq!(run.visitors([40.0, 0.0, 30.0, 128.0]), 0, "it is behind them, and still the way");
        assert!((8..=12).contains(&run.on_level(CollisionLayer::Away).max().unwrap()));
        assert!(distance(centre(run.last()), [95.5, 80.5]) < 1.5 && run.least_spacing() > 0.6, "{formation}");
        assert!(extent(run.last()).iter().all(|&side| side < 25.0), "{:?}", extent(run.last()));
    }
}

#[test]
fn a_link_that_is_no_short_cut_is_left_alone() {
    let units = army("red", 0, [20.5, 20.5], 10) + &go("red", [70.5, 20.5], "");
    let run = ScenarioRun::of(&format!(
        "map = 'field'\nticks = 500\n{}{units}",
        link("tunnel", [32.5, 20.5], [66.5, 20.5], "cost = 60")
    ));
    assert!(run.all_ended(MoveResult::Arrived) > 0 && run.on_level(CollisionLayer::Away).all(|count| count == 0));
}

#[test]
fn two_armies_cross_at_a_bridge_without_touching() {
    // A road runs north to south between two walls, and the bridge goes over both.
    let walls = "wall = [{ cells = [56, 0, 2, 128] }, { cells = [66, 0, 2, 128] }]\n";
    let bridge = link("bridge", [52.5, 64.0], [71.5, 64.0], "width = 6");
    let over = army("over", 0, [32.5, 59.5], 100) + &go("over", [100.5, 64.5], "");
    let under = "[[spawn]]\nname = 'under'\nplayer = 1\nblock = { from = [59.5, 25.5], count = 100, columns = 6 }\n";
    let under = under.to_owned() + &go("under", [62.0, 105.0], "");
    let both = ScenarioRun::checked(&format!("map = 'field'\nticks = 1000\n{walls}{bridge}{over}{under}"));
    both.all_ended(MoveResult::Arrived);
    let is_above =
        |places: &Vec<[f64; 2]>| places[..100].iter().any(|&a| places[100..].iter().any(|&b| distance(a, b) < 0.3));
    assert!(both.places.iter().filter(|places| is_above(places)).count() > 50, "they are there at the same time");
    // The army above walks as it does alone, so nothing touched it, and so it touched nothing.
    let alone = ScenarioRun::of(&format!("map = 'field'\nticks = 1000\n{walls}{bridge}{over}"));
    assert!(both.places.iter().zip(&alone.places).all(|(both, alone)| both[..100] == alone[..]));
    let on_deck = both.places.iter().flat_map(|places| &places[..100]).filter(|at| (56.0..68.0).contains(&at[0]));
    assert!(on_deck.map(|at| (at[1] - 64.0).abs()).fold(0.0, f64::max) < 2.7);
}

#[test]
fn friends_from_both_sides_get_over_a_narrow_bridge_and_a_wide_one() {
    for width in [2, 6] {
        let bridge = link("bridge", [56.5, 64.0], [67.5, 64.0], &format!("width = {width}"));
        let east = army("east", 0, [35.5, 60.5], 40) + &go("east", [100.5, 64.5], "");
        let west = army("west", 0, [78.5, 60.5], 40) + &go("west", [20.5, 64.5], "");
        ScenarioRun::checked(&format!("{DIVIDED}ticks = 1800\n{bridge}{east}{west}")).all_ended(MoveResult::Arrived);
    }
}

#[test]
fn a_gate_lets_its_team_through_and_stops_an_enemy() {
    let gate = link("gate", [58.5, 64.5], [65.5, 64.5], "player = 0");
    let friends = army("friends", 0, [40.5, 60.5], 20) + &go("friends", [90.5, 64.5], "");
    let enemies = army("enemies", 1, [20.5, 64.5], 20) + &go("enemies", [90.5, 64.5], "");
    let run = ScenarioRun::checked(&format!("{DIVIDED}ticks = 700\n{gate}{friends}{enemies}"));
    assert_eq!((run.count(MoveResult::Arrived), run.count(MoveResult::Unreachable)), (20, 20));
    assert_eq!(
        (run.within(700, [64.0, 0.0, 64.0, 128.0]), run.visitors([60.0, 0.0, 68.0, 128.0])),
        (Vec::from_iter(0..20), 20)
    );
}

#[test]
fn a_drop_leads_one_way_and_a_tunnel_takes_only_those_who_fit() {
    let spawn = |name, at: [f64; 2], radius| format!("[[spawn]]\nname = '{name}'\nat = [{at:?}]\nradius = {radius}\n");
    let units =
        [spawn("down", [50.5, 20.5], 0.9), spawn("up", [70.5, 20.5], 0.9), spawn("small", [70.5, 30.5], 0.4)].concat();
    let orders = [go("down", [80.5, 10.5], ""), go("up", [40.5, 20.5], ""), go("small", [40.5, 30.5], "")].concat();
    let links = link("drop", [58.0, 20.0], [66.0, 20.0], "")
        + &link("tunnel", [55.5, 60.5], [68.5, 60.5], "largest = 1\nseconds = 4");
    let run = ScenarioRun::checked(&format!("{DIVIDED}ticks = 700\n{links}{units}{orders}"));
    assert_eq!((run.within(700, [64.0, 0.0, 64.0, 128.0]), run.count(MoveResult::Arrived)), (vec![0, 1], 2));
    assert_eq!(run.levels.iter().filter(|levels| levels[2] == CollisionLayer::Away).count(), 80);
}

#[test]
fn whoever_is_inside_comes_out_at_a_legal_place_when_a_link_closes_or_its_exit_is_built_over() {
    let units = army("red", 0, [45.5, 62.5], 30) + &go("red", [90.5, 64.5], "");
    let closing = "[[switch]]\ntick = 100\nlink = 'way'\nopen = false\n";
    for (kind, level) in [("tunnel", CollisionLayer::Away), ("bridge", CollisionLayer::Deck)] {
        for (event, building) in [(closing, ""), ("", ", { tick = 100, cells = [64, 60, 8, 9] }")] {
            let map = format!("map = 'field'\nticks = 900\nwall = [{{ cells = [60, 0, 4, 128] }}{building}]\n");
            let run = ScenarioRun::checked(
                &[map, link(kind, [57.5, 64.5], [67.5, 64.5], ""), units.clone(), event.to_owned()].concat(),
            );
            let inside = Vec::from_iter(run.on_level(level));
            assert!(
                inside[100] > 3 && inside[if event.is_empty() { 300 } else { 101 }] == 0,
                "{kind} {event}: {}",
                inside[100]
            );
            let in_a_wall =
                |tick: usize| {
                    let walls = [[60.0, 0.0, 4.0, 128.0], [64.0, 60.0, 8.0, 9.0]]
                        .into_iter()
                        .take(if event.is_empty() { 2 } else { 1 });
                    walls.flat_map(|wall| run.within(tick, wall)).any(|unit| {
                        run.levels[tick][unit] == CollisionLayer::Ground && run.levels[tick - 1][unit] == level
                    })
                };
            assert!(!(101..900).any(in_a_wall), "{kind} {event}");
            assert_eq!(run.count(MoveResult::Arrived) + run.count(MoveResult::Unreachable), 30, "{kind} {event}");
        }
    }
}

#[test]
fn units_turn_to_a_link_that_opens_and_follow_a_friend_through_it() {
    let pads = link("teleporter", [50.5, 20.5], [80.5, 90.5], "");
    let switches = "[[switch]]\nlink = 'way'\nopen = false\n[[switch]]\ntick = 60\nlink = 'way'\nopen = true\n";
    let units = army("first", 0, [10.5, 20.5], 1) + &army("rest", 0, [5.5, 25.5], 5) + &go("first", [100.5, 90.5], "");
    let follow = "[[order]]\nunits = ['rest']\ndo = 'follow'\ntarget = 'first'\n";
    let run = ScenarioRun::checked(&format!("{DIVIDED}ticks = 900\n{pads}{switches}{units}{follow}"));
    assert_eq!(run.within(900, [95.0, 85.0, 11.0, 11.0]).len(), 6, "{:?}", run.last());
}

#[test]
fn a_formation_turns_to_a_link_that_opens_and_goes_on_foot_when_it_closes() {
    let pads = link("teleporter", [40.5, 30.5], [100.5, 30.5], "");
    let units = army("red", 0, [10.5, 20.5], 20) + &go("red", [110.5, 20.5], "formation = 'line'");
    for opens in [true, false] {
        let switch = |tick, open| format!("[[switch]]\ntick = {tick}\nlink = 'way'\nopen = {open}\n");
        let run = ScenarioRun::checked(
            &["map = 'field'\nticks = 1000\n", &pads, &switch(0, !opens), &switch(40, opens), &units].concat(),
        );
        run.all_ended(MoveResult::Arrived);
        assert_eq!(run.visitors([60.0, 0.0, 20.0, 128.0]), if opens { 0 } else { 20 });
        assert!(extent(run.last()).iter().any(|&side| side > 8.0), "it ends in line: {:?}", run.last());
    }
}

#[test]
fn a_queue_for_a_busy_link_is_no_reason_to_give_up() {
    let tunnel = link("tunnel", [57.5, 60.5], [66.5, 60.5], "capacity = 4\nseconds = 10");
    let first = army("first", 0, [46.5, 59.5], 30) + &go("first", [80.5, 50.5], "");
    let last = army("last", 0, [30.5, 60.5], 4) + &go("last", [80.5, 70.5], "");
    ScenarioRun::of(&format!("{DIVIDED}ticks = 2400\n{tunnel}{first}{last}")).all_ended(MoveResult::Arrived);
}

#[test]
fn nobody_leaves_the_map_from_a_bridge_along_its_edge() {
    let units = army("red", 0, [40.5, 117.5], 60) + &go("red", [80.5, 115.5], "");
    let run = ScenarioRun::checked(&format!(
        "{DIVIDED}ticks = 800\n{}{units}",
        link("bridge", [55.5, 127.5], [70.5, 127.5], "")
    ));
    assert!(run.all_ended(MoveResult::Arrived) > 0 && run.places.iter().flatten().all(|at| at[1] <= 128.0));
}

#[test]
fn followers_turn_back_through_a_link_when_their_friend_has() {
    let there_and_back = go("first", [70.5, 60.5], "") + &go("first", [50.5, 64.5], "queued = true");
    let units = army("first", 0, [50.5, 60.5], 1) + &army("rest", 0, [40.5, 60.5], 3) + &there_and_back;
    let follow = "[[order]]\nunits = ['rest']\ndo = 'follow'\ntarget = 'first'\n";
    let tunnel = link("tunnel", [57.5, 60.5], [66.5, 60.5], "seconds = 8");
    let run = ScenarioRun::of(&format!("{DIVIDED}ticks = 1200\n{tunnel}{units}{follow}"));
    assert_eq!((run.visitors([64.0, 0.0, 64.0, 128.0]), run.within(1200, [46.0, 60.0, 9.0, 9.0]).len()), (4, 4));
}

#[test]
fn units_take_a_link_to_get_near_a_goal_that_is_walled_in() {
    let cage = "[{ cells = [60, 0, 4, 128] }, { cells = [96, 16, 9, 9] }, { cells = [99, 19, 3, 3], blocked = false }]";
    let units = army("red", 0, [50.5, 60.5], 3) + &go("red", [100.5, 20.5], "");
    let bridge = link("bridge", [57.5, 60.5], [66.5, 60.5], "");
    let run = ScenarioRun::checked(&format!("map = 'field'\nticks = 700\nwall = {cage}\n{bridge}{units}"));
    assert!(run.all_ended(MoveResult::Unreachable) > 0 && distance(centre(run.last()), [100.5, 20.5]) < 7.0);
}

#[test]
fn a_bad_link_is_an_error_that_names_it() {
    let fault =
        |text: String| Scenario::parse(&format!("map = 'maze:31:3:1'\nticks = 1\n{text}")).unwrap_err().to_string();
    for (text, words) in [
        (link("tunnel", [3.5, 3.5], [2.5, 2.5], ""), ["line 3", "the tunnel \"way\" ends in a wall"]),
        (link("gate", [2.5, 2.5], [2.5, 200.0], ""), ["line 3", "the gate \"way\" ends at"]),
        (link("tunel", [2.5, 2.5], [1.5, 1.5], ""), ["line 5", "did you mean `tunnel`"]),
        ("[[switch]]\nlink = 'way'\nopen = true".to_owned(), ["line 4", "unknown link"]),
    ] {
        let error = fault(text);
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn a_crowd_shares_itself_out_between_a_slow_link_and_one_that_is_further_away() {
    let pad = |name: &str, y: f64| {
        link("teleporter", [50.5, y], [70.5, y], "capacity = 1").replace("'way'", &format!("'{name}'"))
    };
    let units = army("red", 0, [30.5, 56.5], 60) + &go("red", [95.5, 60.5], "");
    let time = |pads: String| ScenarioRun::checked(&format!("ticks = 4000\n{DIVIDED}{pads}{units}"));
    let (one, two) = (time(pad("near", 60.5)), time(pad("near", 60.5) + &pad("far", 80.5)));
    assert!(two.visitors([66.0, 76.0, 9.0, 9.0]) >= 10);
    assert!(two.all_ended(MoveResult::Arrived) < one.all_ended(MoveResult::Arrived));
}
