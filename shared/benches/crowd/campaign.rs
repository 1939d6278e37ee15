//! Fifty groups cross a large map, and each gets a new order every second.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use phalanx_lockstep::Simulation;
use phalanx_maps::Map;
use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Cell, Class, MoveClass, Navigator, Size};
use phalanx_sandbox::Scenario;
use phalanx_sim::{Motion, Navigation, UnitId, Units};

use crate::SandboxRun;
use crate::army::COMPANY;

const GROUPS: usize = 50;
const RATE: usize = 20;
const TICKS: usize = 60 * RATE;
/// The match is played this many times, and each tick counts with its shortest time. That leaves out the machine's
/// own hiccups, and keeps every slow tick that is ours.
const PLAYS: usize = 3;

pub(crate) struct CampaignResults {
    pub(crate) median_ms: f64,
    pub(crate) p99_ms: f64,
    /// The most ticks from an order until the first unit moved under it.
    pub(crate) worst_delay_ticks: usize,
    /// The share of ordered units that had moved under their order after two ticks.
    pub(crate) prompt_share: f64,
    /// The most ticks in a row that ended with routes still being worked out. Units start straight meanwhile.
    pub(crate) backlog_ticks: usize,
}

/// Plays the match and measures it. With `at_once`, all orders of a second come in one tick. Otherwise each group has a
/// random tick of its own.
pub(crate) fn measure(folder: Option<&Path>, at_once: bool) -> CampaignResults {
    let mut rng = Rng::new(1);
    let phases: Vec<usize> = (0..GROUPS).map(|_| if at_once { 0 } else { rng.below(RATE as u32) as usize }).collect();
    let scenario = scenario(folder, &phases);
    let (mut times, mut worst_delay_ticks, mut prompt) = (vec![f64::MAX; TICKS], 0, 0);
    let (mut backlog, mut backlog_ticks) = (0, 0);
    for _ in 0..PLAYS {
        let mut ours = SandboxRun::new(scenario.clone(), 1);
        let mut moved = vec![[false; COMPANY]; GROUPS];
        for time in &mut times {
            let (tick, start) = (ours.sim.tick().0 as usize, Instant::now());
            ours.tick();
            *time = time.min(start.elapsed().as_secs_f64() * 1e3);
            backlog = if ours.sim.world().resource::<Navigation>().waiting_count() > 0 { backlog + 1 } else { 0 };
            backlog_ticks = backlog_ticks.max(backlog);
            for (group, moved) in moved.iter_mut().enumerate().filter(|&(group, _)| tick >= phases[group]) {
                let delay = (tick - phases[group]) % RATE + 1;
                let had_begun = delay > 1 && moved.contains(&true);
                if delay > 2 && had_begun {
                    continue;
                }
                for (member, moved) in moved.iter_mut().enumerate() {
                    let motion: &Motion =
                        ours.sim.world().unit(UnitId((group * COMPANY + member) as u32)).expect("nobody dies");
                    // An order clears the heading, so one that is set comes from the new order.
                    *moved =
                        (*moved && delay > 1) || (motion.heading() != Vec2::ZERO && motion.velocity() != Vec2::ZERO);
                }
                worst_delay_ticks = worst_delay_ticks.max(if had_begun { 0 } else { delay });
                prompt += if delay == 2 { moved.iter().filter(|&&moved| moved).count() } else { 0 };
            }
        }
    }
    let ordered: usize = phases.iter().map(|phase| (TICKS - 1 - phase).div_ceil(RATE) * COMPANY * PLAYS).sum();
    times.sort_by(f64::total_cmp);
    CampaignResults {
        median_ms: times[TICKS / 2],
        p99_ms: times[TICKS * 99 / 100],
        worst_delay_ticks,
        backlog_ticks,
        prompt_share: prompt as f64 / ordered as f64,
    }
}

/// Builds the scenario. Every order leads to a new goal at least half the map away. Every other group goes in a box.
fn scenario(folder: Option<&Path>, phases: &[usize]) -> Scenario {
    let name = folder.map_or("arena".to_owned(), |folder| folder.join("TheFrozenSea.map").display().to_string());
    let map = Map::load(&name, None).unwrap_or_else(|error| panic!("{error}"));
    let (navigator, mut rng) = (Navigator::new(map.grid(), &[MoveClass::ground()]).expect("one class"), Rng::new(2));
    let home = map.starts_for(2).expect("room for two")[0].centre();
    let mut place = || loop {
        let cell = Cell::new(rng.below(map.width()) as i32, rng.below(map.height()) as i32);
        if navigator.clearance(Class(0), cell) > 2 && navigator.same_region(Class(0), Size::Small, home, cell.centre())
        {
            break cell;
        }
    };
    let (mut text, mut taken) = (format!("map = {name:?}\nticks = {TICKS}\n"), BTreeSet::new());
    for (group, phase) in phases.iter().enumerate() {
        let start = place();
        let places = fill(&navigator, start, &mut taken);
        writeln!(text, "[[spawn]]\nname = '{group}'\nat = {places:?}").unwrap();
        let formation = if group % 2 == 0 { "formation = 'box'" } else { "" };
        for tick in (*phase..TICKS).step_by(RATE) {
            let mut goals = std::iter::repeat_with(&mut place);
            let Cell { x, y } =
                goals.find(|goal| goal.steps_to(start) >= map.width() / 2 - 16).expect("the goals never run out");
            writeln!(
                text,
                "[[order]]\ntick = {tick}\nunits = ['{group}']\ndo = 'move'\nto = [{x}.5, {y}.5]\n{formation}"
            )
            .unwrap();
        }
    }
    Scenario::parse(&text).unwrap_or_else(|error| panic!("{error}"))
}

/// The nearest free cells to a start, one for each unit of a group.
fn fill(navigator: &Navigator, start: Cell, taken: &mut BTreeSet<Cell>) -> Vec<[f32; 2]> {
    let (mut queue, mut seen, mut places) = (VecDeque::from([start]), BTreeSet::from([start]), Vec::new());
    while let Some(cell) = queue.pop_front().filter(|_| places.len() < COMPANY) {
        places.extend(taken.insert(cell).then_some([cell.x as f32 + 0.5, cell.y as f32 + 0.5]));
        let around = [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(x, y)| cell.offset(x, y));
        queue.extend(around.into_iter().filter(|&next| navigator.is_open(Class(0), next) && seen.insert(next)));
    }
    places
}
