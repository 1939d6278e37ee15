//! What must not change a hash.

use phalanx_sandbox::{Sandbox, Scenario};

use crate::run::Run;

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
fn one_thread_and_two_give_the_same_hashes() {
    let scenario = Scenario::parse(CLASH).unwrap();
    let [one, two] = [1, 2].map(|threads| Run::on(&Sandbox::default().with_threads(threads), &scenario));
    assert_eq!(one.hashes, two.hashes);
    assert_ne!(one.places[0], one.last());
}
