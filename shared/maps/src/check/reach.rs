//! Reachability from each player's start, on foot and through links.

use std::collections::BTreeSet;

use phalanx_nav::{Cell, Class, Layer, Navigator, Region, ResolvedLinkEdge, Size};

use super::MapProblem;

/// A large unit that does not fit on a start itself appears within so many steps of it.
const MAX_SPAWN_STEPS: u32 = 6;

/// The regions that one player's units of one size can get to from its start, and those that they can return from.
pub(super) struct Reachability<'a> {
    layer: &'a Layer,
    start: Option<Cell>,
    shortcuts: Vec<ResolvedLinkEdge>,
    out: BTreeSet<Region>,
    back: BTreeSet<Region>,
}

impl<'a> Reachability<'a> {
    /// Computes the reachability from each start, in seat order.
    pub(super) fn of_all(navigator: &'a Navigator, size: Size, starts: &[Cell]) -> Vec<Self> {
        let layer = navigator.layer(Class(0), size);
        let of_seat = |(seat, &cell): (u8, &Cell)| {
            let shortcuts = navigator.shortcuts(Class(0), size, |link| link.owner.is_none_or(|owner| owner == seat));
            let start = layer.nearest_node(cell.centre(), None).filter(|node| node.steps_to(cell) <= MAX_SPAWN_STEPS);
            let out = reachable_regions(layer, start, shortcuts.iter().map(|it| [it.from, it.to]));
            let back = reachable_regions(layer, start, shortcuts.iter().map(|it| [it.to, it.from]));
            Self { layer, start, shortcuts, out, back }
        };
        (0..).zip(starts).map(of_seat).collect()
    }

    pub(super) fn shortcuts(&self) -> &[ResolvedLinkEdge] {
        &self.shortcuts
    }

    pub(super) fn can_reach(&self, node: Cell) -> bool {
        self.layer.region(node).is_some_and(|region| self.out.contains(&region))
    }

    pub(super) fn can_return_from(&self, node: Cell) -> bool {
        self.layer.region(node).is_some_and(|region| self.back.contains(&region))
    }
}

/// Returns the region of `start`, and all regions that the link edges lead to from there.
fn reachable_regions(layer: &Layer, start: Option<Cell>, edges: impl Iterator<Item = [Cell; 2]>) -> BTreeSet<Region> {
    let edges = Vec::from_iter(edges.filter_map(|[from, to]| layer.region(from).zip(layer.region(to))));
    let mut found = BTreeSet::new();
    let mut waiting = Vec::from_iter(start.and_then(|start| layer.region(start)));
    while let Some(region) = waiting.pop() {
        if found.insert(region) {
            waiting.extend(edges.iter().filter(|edge| edge.0 == region).map(|edge| edge.1));
        }
    }
    found
}

/// Returns the first problem of each start in reaching the others, or being reached by them.
///
/// With owners and one-way links, every pair has to be tried both ways. A start that already has a problem is left out
/// of that, so that one fault is reported once.
pub(super) fn between_starts(navigator: &Navigator, starts: &[Cell]) -> Vec<MapProblem> {
    let by_size = Size::ALL.map(|size| (size, Reachability::of_all(navigator, size, starts)));
    let mut valid_starts = Vec::new();
    let mut problems = Vec::new();
    for (seat, &cell) in starts.iter().enumerate() {
        let cut = |(size, reaches): &(Size, Vec<Reachability>)| {
            let mut pairs = valid_starts.iter().flat_map(|&other| [[other, seat], [seat, other]]);
            let is_cut = |&[from, to]: &[usize; 2]| reaches[to].start.is_none_or(|node| !reaches[from].can_reach(node));
            let [from, start] = pairs.find(is_cut)?.map(|seat| seat + 1);
            Some(match size {
                Size::Small => MapProblem::Unreachable { start, from },
                _ => MapProblem::TooNarrow { start, from, cells: size.cells() },
            })
        };
        let is_buried = !navigator.layer(Class(0), Size::Small).is_open(cell);
        let problem =
            if is_buried { Some(MapProblem::Buried { start: seat + 1 }) } else { by_size.iter().find_map(cut) };
        match problem {
            Some(problem) => problems.push(problem),
            None => valid_starts.push(seat),
        }
    }
    problems
}
