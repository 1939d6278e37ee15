//! The crowds that both engines move: companies of 200 that cross each other's ways on a plain with rocks, and two dense
//! blocks that walk into each other.

use std::fmt::Write;

use phalanx_math::Rng;
use phalanx_sandbox::Scenario;

pub(crate) const RADIUS: f32 = 0.4;
pub(crate) const SPEED: f32 = 3.0;
pub(crate) const COMPANY: usize = 200;
const COLUMNS: usize = 15;
/// Each company starts in a square of its own, so the crowd is equally dense at every size.
const SQUARE: usize = 40;
/// Further than a company gets during a run, so that every unit moves throughout.
const MIN_DISTANCE: f32 = 110.0;

/// The units and the columns of a dense block, and the side of the map that two of them meet on.
const BLOCK: (usize, usize) = (50_000, 200);
const BLOCK_MAP_SIDE: usize = 1024;

pub(crate) struct Army {
    pub(crate) side: usize,
    pub(crate) companies: Vec<Company>,
    rocks: Vec<[usize; 4]>,
}

pub(crate) struct Company {
    pub(crate) corner: [f32; 2],
    pub(crate) goal: [f32; 2],
    count: usize,
    columns: usize,
    is_in_box: bool,
}

impl Company {
    /// Where each unit stands, relative to the corner.
    pub(crate) fn offsets(&self) -> impl Iterator<Item = [f32; 2]> + use<> {
        let columns = self.columns;
        (0..self.count).map(move |unit| [(unit % columns) as f32, (unit / columns) as f32])
    }

    /// Where its middle is, relative to the corner.
    pub(crate) fn middle(&self) -> [f32; 2] {
        [self.columns, self.count.div_ceil(self.columns)].map(|side| (side / 2) as f32)
    }
}

impl Army {
    /// Companies, of which every other goes in a box and the rest in no formation.
    pub(crate) fn new(units: usize) -> Self {
        let count = units / COMPANY;
        let across = (count as f32).sqrt().ceil() as usize;
        let (side, mut rng) = (across * SQUARE, Rng::new(1));
        let mut below = |bound: usize| rng.below(bound as u32) as usize;
        let (mut companies, mut rocks) = (Vec::new(), Vec::new());
        for (x, y) in (0..count).map(|square| (square % across * SQUARE, square / across * SQUARE)) {
            let corner = [x, y].map(|edge| (edge + 2 + below(10)) as f32 + 0.5);
            let mut goals = std::iter::repeat_with(|| [0; 2].map(|_| (10 + below(side - 20)) as f32));
            let goal = goals.find(|goal| (goal[0] - corner[0]).hypot(goal[1] - corner[1]) > MIN_DISTANCE);
            let goal = goal.expect("the goals never run out");
            let is_in_box = companies.len() % 2 == 0;
            companies.push(Company { corner, goal, count: COMPANY, columns: COLUMNS, is_in_box });
            rocks.push([x + 29 + below(4), y + below(32), 2 + below(5), 2 + below(5)]);
        }
        Self { side, companies, rocks }
    }

    /// Two blocks with 10 cells between their fronts, each sent far behind the other.
    pub(crate) fn opposing_blocks() -> Self {
        let (count, columns) = BLOCK;
        let block =
            |left, goal| Company { corner: [left, 387.5], goal: [goal, 512.0], count, columns, is_in_box: false };
        Self { side: BLOCK_MAP_SIDE, companies: vec![block(307.5, 860.0), block(517.5, 164.0)], rocks: Vec::new() }
    }

    pub(crate) fn units(&self) -> usize {
        self.companies.iter().map(|company| company.count).sum()
    }

    /// The army as a scenario, with or without its orders.
    pub(crate) fn scenario(&self, ordered: bool) -> Scenario {
        let mut rows = vec![vec![b'.'; self.side]; self.side];
        for &[x, y, width, height] in &self.rocks {
            rows[y..y + height].iter_mut().for_each(|row| row[x..x + width].fill(b'@'));
        }
        let folder = tempfile::tempdir().expect("a temporary folder");
        let header = format!("type octile\nheight {0}\nwidth {0}\nmap\n", self.side);
        std::fs::write(folder.path().join("plain.map"), [header.into_bytes(), rows.join(&b'\n')].concat()).unwrap();

        let mut text = "map = 'plain.map'\nticks = 100000\n".to_owned();
        for (name, Company { corner, goal, count, columns, is_in_box }) in self.companies.iter().enumerate() {
            let block = format!("{{ from = {corner:?}, count = {count}, columns = {columns} }}");
            writeln!(text, "[[spawn]]\nname = '{name}'\nradius = {RADIUS}\nspeed = {SPEED}\nblock = {block}").unwrap();
            if ordered {
                let formation = if *is_in_box { "formation = 'box'" } else { "" };
                writeln!(text, "[[order]]\nunits = ['{name}']\ndo = 'move'\nto = {goal:?}\n{formation}").unwrap();
            }
        }
        std::fs::write(folder.path().join("army.toml"), text).unwrap();
        Scenario::load(&folder.path().join("army.toml")).unwrap_or_else(|error| panic!("{error}"))
    }
}
