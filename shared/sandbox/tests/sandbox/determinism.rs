//! Threads, instruction sets, caches and snapshots must not change a hash.

use phalanx_lockstep::{Game, Simulation};
use phalanx_nav::{Class, Size};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario};
use phalanx_sim::{ComputePool, Navigation, SimdLevel};

use crate::run::ScenarioRun;

/// Enough units that the work is split between threads.
const CLASH: &str = r#"
    map = "field"
    ticks = 80
    spawn = [
        { name = "west", block = { from = [3.5, 10.5], count = 3000, columns = 30, spacing = 1.1 } },
        { name = "east", player = 1, block = { from = [40.5, 10.5], count = 3000, columns = 30, spacing = 1.1 } },
        { name = "big", radius = 1.2, block = { from = [90, 10], count = 40, columns = 5, spacing = 3 } },
    ]
    order = [
        { units = ["west"], do = "move", to = [110, 64] },
        { units = ["east", "big"], do = "move", to = [10, 64], formation = "box" },
    ]
    wall = [{ tick = 30, cells = [37, 30, 2, 40] }]
"#;

#[test]
fn neither_the_threads_nor_the_instruction_set_change_a_hash() {
    let scenario = Scenario::parse(CLASH).unwrap();
    let [one, two] = [1, 2].map(|threads| ScenarioRun::on(&Sandbox::default().with_threads(threads), &scenario));
    assert_eq!(one.hashes, two.hashes);
    for limit in [SimdLevel::Baseline, SimdLevel::Avx2] {
        let game = Sandbox::default().with_pool(ComputePool::new(1).with_simd_limit(limit));
        assert_eq!(one.hashes, ScenarioRun::on(&game, &scenario).hashes, "{limit:?}");
    }
    assert_ne!(one.places[0], one.last());
}

#[test]
fn it_does_not_matter_which_units_share_their_lanes() {
    // Units in the top corner come first in the grid, and so move everybody else along by a lane each.
    let run = |bystanders: usize| {
        ScenarioRun::of(&format!(
            r#"
            map = "field"
            ticks = 400
            wall = [{{ tick = 0, cells = [30, 10, 3, 18] }}, {{ tick = 0, cells = [30, 31, 3, 30] }}, {{ tick = 90, cells = [24, 33, 4, 2] }}]
            spawn = [
                {{ name = "west", block = {{ from = [12.5, 22.5], count = 150, columns = 10 }} }},
                {{ name = "east", radius = 0.3, speed = 5, block = {{ from = [42.5, 24.5], count = 80, columns = 8 }} }},
                {{ name = "idle", block = {{ from = [26.5, 27.5], count = 9, columns = 3 }} }},
                {{ name = "guards", player = 1, block = {{ from = [36.5, 27.5], count = 3, columns = 1, spacing = 2 }} }},
                {{ name = "bystanders", block = {{ from = [1.5, 0.5], count = {bystanders}, columns = 8, spacing = 2 }} }},
            ]
            order = [
                {{ units = ["west"], do = "move", to = [50, 30] }},
                {{ units = ["east"], do = "move", to = [12, 30], formation = "box" }},
                {{ units = ["guards"], do = "hold" }},
            ]
            "#
        ))
    };
    let first = run(1);
    for bystanders in [2, 5] {
        assert!(run(bystanders).last()[..242] == first.last()[..242], "with {bystanders} bystanders");
    }
}

/// More searching than a few ticks have room for, on a map that no other test uses, with walls that come and go.
fn flood(map: &str) -> Scenario {
    let goals = Vec::from_iter((0..300).map(|unit| [250 - unit % 20 * 9, 250 - unit / 20 * 9]));
    let text = format!(
        r#"
        map = "{map}"
        ticks = 24
        spawn = [
            {{ name = "scouts", block = {{ from = [1.5, 1.5], count = 300, columns = 20, spacing = 4 }} }},
            {{ name = "army", player = 1, radius = 0.9, block = {{ from = [121.5, 1.5], count = 200, columns = 20, spacing = 4 }} }},
        ]
        order = [
            {{ units = ["scouts"], do = "move", each = {goals:?} }},
            {{ units = ["army"], do = "move", to = [5, 250], tick = 5 }},
        ]
        wall = [{{ tick = 2, cells = [100, 100, 30, 9], blocked = false }}, {{ tick = 9, cells = [110, 90, 2, 30] }}]
        "#
    );
    Scenario::parse(&text).unwrap()
}

fn navigation(sim: &SandboxSim) -> &Navigation {
    sim.world().resource()
}

#[test]
fn a_cold_map_and_a_warm_one_give_the_same_hashes() {
    let (game, scenario) = (Sandbox::default(), flood("maze:256:3:1"));
    let cold = ScenarioRun::on(&game, &scenario);

    // The map is prepared by now. This match also keeps every layer and all that searches derive from it up to date.
    let mut warm = game.create(scenario.setup()).unwrap();
    for &expected in &cold.hashes[1..] {
        for (class, size) in (0..3).flat_map(|class| Size::ALL.map(|size| (Class(class), size))) {
            navigation(&warm).prepare(class, size);
        }
        warm.step(&scenario.turn(warm.tick()));
        assert_eq!(warm.hash(), expected, "at tick {}", warm.tick());
    }
}

#[test]
fn a_snapshot_in_mid_search_goes_on_to_the_same_hashes() {
    let (game, scenario) = (Sandbox::default(), flood("maze:256:3:2"));
    let expected = ScenarioRun::on(&game, &scenario).hashes;
    let (mut sim, mut busy_ticks) = (game.create(scenario.setup()).unwrap(), 0);
    for &expected in &expected[1..] {
        busy_ticks += usize::from(navigation(&sim).waiting_count() > 0);
        sim = game.restore(scenario.setup(), &sim.snapshot()).unwrap();
        sim.step(&scenario.turn(sim.tick()));
        assert_eq!(sim.hash(), expected, "at tick {}", sim.tick());
    }
    assert!(busy_ticks >= 5, "searches were under way at only {busy_ticks} snapshots");
}
