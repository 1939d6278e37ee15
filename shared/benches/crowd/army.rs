//! The crowd that both engines move: companies of 200 that cross each other's ways on a plain with rocks.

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

pub(crate) struct Army {
    pub(crate) side: usize,
    pub(crate) companies: Vec<Company>,
    rocks: Vec<[usize; 4]>,
}

pub(crate) struct Company {
    pub(crate) corner: [f32; 2],
    pub(crate) goal: [f32; 2],
}

impl Company {
    /// Where each unit stands, relative to the corner.
    pub(crate) fn offsets() -> impl Iterator<Item = [f32; 2]> {
        (0..COMPANY).map(|unit| [(unit % COLUMNS) as f32, (unit / COLUMNS) as f32])
    }
}

impl Army {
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
            companies.push(Company { corner, goal: goal.expect("the goals never run out") });
            rocks.push([x + 29 + below(4), y + below(32), 2 + below(5), 2 + below(5)]);
        }
        Self { side, companies, rocks }
    }

    /// The army as a scenario. If it is `ordered`, every other company goes in a box and the rest in no formation.
    pub(crate) fn scenario(&self, ordered: bool) -> Scenario {
        let mut rows = vec![vec![b'.'; self.side]; self.side];
        for &[x, y, width, height] in &self.rocks {
            rows[y..y + height].iter_mut().for_each(|row| row[x..x + width].fill(b'@'));
        }
        let folder = tempfile::tempdir().expect("a temporary folder");
        let header = format!("type octile\nheight {0}\nwidth {0}\nmap\n", self.side);
        std::fs::write(folder.path().join("plain.map"), [header.into_bytes(), rows.join(&b'\n')].concat()).unwrap();

        let mut text = "map = 'plain.map'\nticks = 100000\n".to_owned();
        for (name, Company { corner, goal }) in self.companies.iter().enumerate() {
            let block = format!("{{ from = {corner:?}, count = {COMPANY}, columns = {COLUMNS} }}");
            writeln!(text, "[[spawn]]\nname = '{name}'\nradius = {RADIUS}\nspeed = {SPEED}\nblock = {block}").unwrap();
            if ordered {
                let formation = if name % 2 == 0 { "formation = 'box'" } else { "" };
                writeln!(text, "[[order]]\nunits = ['{name}']\ndo = 'move'\nto = {goal:?}\n{formation}").unwrap();
            }
        }
        std::fs::write(folder.path().join("army.toml"), text).unwrap();
        Scenario::load(&folder.path().join("army.toml")).unwrap_or_else(|error| panic!("{error}"))
    }
}
