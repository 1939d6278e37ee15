//! Where each player can get to, on foot and through links.

use std::collections::BTreeSet;

use phalanx_nav::{Cell, Class, Layer, Navigator, Region, ResolvedLinkEdge, Size};

use super::Problem;

/// A large unit that does not fit on a start itself appears within so many steps of it.
const BESIDE: u32 = 6;

/// The regions that one player's units of one size can get to from its start, and those that they can return from.
pub(super) struct Reach<'a> {
    layer: &'a Layer,
    start: Option<Cell>,
    shortcuts: Vec<ResolvedLinkEdge>,
    out: BTreeSet<Region>,
    back: BTreeSet<Region>,
}

impl<'a> Reach<'a> {
    /// By seat.
    pub(super) fn of_all(navigator: &'a Navigator, size: Size, starts: &[Cell]) -> Vec<Self> {
        let layer = navigator.layer(Class(0), size);
        let of_seat = |(seat, &cell): (u8, &Cell)| {
            let shortcuts = navigator.shortcuts(Class(0), size, |link| link.owner.is_none_or(|owner| owner == seat));
            let start = layer.nearest_node(cell.centre(), None).filter(|node| node.steps_to(cell) <= BESIDE);
            let out = spread(layer, start, shortcuts.iter().map(|it| [it.from, it.to]));
            let back = spread(layer, start, shortcuts.iter().map(|it| [it.to, it.from]));
            Self { layer, start, shortcuts, out, back }
        };
        (0..).zip(starts).map(of_seat).collect()
    }

    pub(super) fn shortcuts(&self) -> &[ResolvedLinkEdge] {
        &self.shortcuts
    }

    pub(super) fn leads_to(&self, node: Cell) -> bool {
        self.layer.region(node).is_some_and(|region| self.out.contains(&region))
    }

    pub(super) fn leads_back(&self, node: Cell) -> bool {
        self.layer.region(node).is_some_and(|region| self.back.contains(&region))
    }
}

/// The region of a node, and all that these hops lead to from there.
fn spread(layer: &Layer, start: Option<Cell>, hops: impl Iterator<Item = [Cell; 2]>) -> BTreeSet<Region> {
    let hops = Vec::from_iter(hops.filter_map(|[from, to]| layer.region(from).zip(layer.region(to))));
    let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(start.and_then(|start| layer.region(start))));
    while let Some(region) = waiting.pop() {
        if found.insert(region) {
            waiting.extend(hops.iter().filter(|hop| hop.0 == region).map(|hop| hop.1));
        }
    }
    found
}

/// The first problem of each start, in getting to it and from it.
///
/// With owners and one-way links, every pair has to be tried both ways. A start that already has a problem is left out
/// of that, so that one fault is reported once.
pub(super) fn between_starts(navigator: &Navigator, starts: &[Cell]) -> Vec<Problem> {
    let by_size = Size::ALL.map(|size| (size, Reach::of_all(navigator, size, starts)));
    let (mut sound, mut problems) = (Vec::new(), Vec::new());
    for (seat, &cell) in starts.iter().enumerate() {
        let cut = |(size, reaches): &(Size, Vec<Reach>)| {
            let mut pairs = sound.iter().flat_map(|&other| [[other, seat], [seat, other]]);
            let is_cut = |&[from, to]: &[usize; 2]| reaches[to].start.is_none_or(|node| !reaches[from].leads_to(node));
            let [from, start] = pairs.find(is_cut)?.map(|seat| seat + 1);
            Some(match size {
                Size::Small => Problem::Unreachable { start, from },
                _ => Problem::TooNarrow { start, from, cells: size.cells() },
            })
        };
        let is_buried = !navigator.layer(Class(0), Size::Small).is_open(cell);
        match is_buried.then_some(Problem::Buried { start: seat + 1 }).or_else(|| by_size.iter().find_map(cut)) {
            Some(problem) => problems.push(problem),
            None => sound.push(seat),
        }
    }
    problems
}
