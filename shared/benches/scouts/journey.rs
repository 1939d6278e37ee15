//! A scout's walk through fog, with the peers planning from the same places on the same knowledge.

use std::collections::BTreeSet;

use phalanx_nav::{Cell, Grid, MoveClass, Rect, Scout, ScoutStatus};

use crate::astar::AstarPlanner;
use crate::cases::Case;
use crate::common::timed;

/// The assumed cost of unseen ground. As in a match, nothing counts as cheaper.
pub(crate) const ASSUMED_COST: u8 = 4;
/// As far as the scout of a skirmish sees.
const SIGHT: i32 = 12;
/// A journey is cut off here, because A* would take many minutes over the rest of a maze.
const MAX_STEPS: u32 = 1500;

#[derive(Clone, Copy, Default)]
pub(crate) struct Score {
    pub(crate) expanded: f64,
    pub(crate) micros: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) scout: Score,
    pub(crate) astar: Score,
    /// A* that replans only when a discovery lies on its path.
    pub(crate) thrifty: Score,
    pub(crate) steps: u32,
    /// The number of steps that revealed a changed cost.
    pub(crate) discoveries: u32,
    pub(crate) arrived: u32,
    pub(crate) too_far: u32,
}

/// The scout's knowledge of a map: the cost that it assumes for each cell.
pub(crate) struct KnownMap<'a> {
    grid: &'a Grid,
    costs: Vec<u8>,
}

impl<'a> KnownMap<'a> {
    fn new(grid: &'a Grid) -> Self {
        Self { grid, costs: vec![ASSUMED_COST; grid.cells().len()] }
    }

    pub(crate) fn area(&self) -> usize {
        self.costs.len()
    }

    pub(crate) fn index(&self, cell: Cell) -> usize {
        (cell.y * self.grid.bounds().width + cell.x) as usize
    }

    pub(crate) fn belief(&self, cell: Cell) -> u8 {
        if self.grid.bounds().contains(cell) { self.costs[self.index(cell)] } else { 0 }
    }

    /// Reveals the cells in sight, and returns those whose cost changed.
    fn reveal(&mut self, from: Cell) -> Vec<Cell> {
        let (class, mut changed) = (MoveClass::ground(), Vec::new());
        let is_in_sight = |cell: &Cell| (cell.x - from.x).pow(2) + (cell.y - from.y).pow(2) <= SIGHT.pow(2);
        for cell in Rect::spanning(from, from).grown(SIGHT).cells().filter(is_in_sight) {
            let Some(terrain) = self.grid.get(cell) else { continue };
            let (cost, index) = (class.cost(terrain).map_or(0, |cost| cost.max(ASSUMED_COST)), self.index(cell));
            changed.extend((std::mem::replace(&mut self.costs[index], cost) != cost).then_some(cell));
        }
        changed
    }
}

pub(crate) fn walk_all(case: &Case) -> Totals {
    let mut totals = Totals::default();
    case.ends.iter().for_each(|&ends| walk(KnownMap::new(case.map.grid()), ends, &mut totals));
    totals
}

fn walk(mut known_map: KnownMap, [mut at, goal]: [Cell; 2], totals: &mut Totals) {
    let (mut scout, mut astar) = (Scout::new(at, goal, ASSUMED_COST, Vec::new()), AstarPlanner::new(&known_map));
    // The nodes that the rest of the way treads on, or whose corners it passes.
    let mut path = BTreeSet::new();
    for step in 0..MAX_STEPS {
        let (changed, before) = (known_map.reveal(at), scout.expanded());
        let belief = |cell| known_map.belief(cell);
        let ((status, next), micros) = timed(|| {
            scout.move_to(at);
            scout.notice(&belief, changed.iter().copied());
            (scout.plan(&belief, &mut { u32::MAX }), scout.next(&belief, at))
        });
        totals.scout.add(scout.expanded() - before, micros);
        totals.too_far += u32::from(status == ScoutStatus::TooFar);
        let ScoutStatus::Way(cost) = status else { return };
        if step == 0 || !changed.is_empty() {
            let (plan, micros) = timed(|| astar.plan(&known_map, at, goal).expect("A* finds a way where D* Lite does"));
            assert_eq!(plan.cost, cost, "the two disagree at {at}, on the way to {goal}");
            totals.discoveries += 1;
            totals.astar.add(plan.expanded, micros);
            if step == 0 || changed.iter().any(|cell| path.contains(cell)) {
                totals.thrifty.add(plan.expanded, micros);
            }
            let nodes = Vec::from_iter(std::iter::successors(Some(at), |&node| Some(scout.next(&belief, node)?.0)));
            path = nodes.windows(2).flat_map(|pair| Rect::spanning(pair[0], pair[1]).cells()).collect();
        }
        let Some((next, _)) = next else {
            totals.arrived += 1;
            return;
        };
        (at, totals.steps) = (next, totals.steps + 1);
    }
}

impl Score {
    fn add(&mut self, expanded: u64, micros: f64) {
        self.expanded += expanded as f64;
        self.micros += micros;
    }
}
