//! What a unit can reach on foot, and which of several areas is nearest that way.

use phalanx_math::{Fx, Vec2};

use super::Navigator;
use crate::{Algorithm, Cell, Class, Layer, Rect, Region, ResolvedLinkEdge, Size};

/// The most paths that one query searches for. The areas after that are further away in a straight line.
const MAX_SEARCHES: u32 = 16;
/// No distance counts as longer than this.
const MAX_DISTANCE: Fx = Fx::from_int(16_384);

/// The result of [`Navigator::nearest_area`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NearestArea {
    /// The index of the area.
    pub area: usize,
    /// The place beside the area at which the unit comes to it.
    pub point: Vec2,
    /// The length of the walk there, in cells.
    pub distance: Fx,
    /// The number of paths that were searched for, for a caller's budget. A straight walk takes none.
    pub searches: u32,
}

/// Distances on foot.
impl Navigator {
    /// The area, such as a building, that a unit has the shortest walk to. `None` if it can get beside none.
    ///
    /// The walk may lead through the `shortcuts`. Equal distances are decided alike on a map that is rotated.
    pub fn nearest_area(
        &self,
        (class, size): (Class, Size),
        from: Vec2,
        areas: &[Rect],
        shortcuts: &[ResolvedLinkEdge],
    ) -> Option<NearestArea> {
        let layer = self.layer(class, size);
        let start = layer.node_of(from).or_else(|| layer.nearest_node(from, None))?;
        let regions = layer.reachable_regions(start, shortcuts);
        let is_reachable = |node: &Cell| layer.region(*node).is_some_and(|region| regions.contains(&region));
        // Each stretch of a ring that is open is a side from which its area can be approached.
        let mut sides = Vec::new();
        for (area, &cells) in areas.iter().enumerate() {
            let middle = Vec2::from_ints(2 * cells.x + cells.width, 2 * cells.y + cells.height) / 2;
            let rank = |node: Cell| {
                let at = size.centre_of(node);
                ((at - from).length_squared(), (from - middle).cross(at - middle), node)
            };
            for side in ring_round(cells, size).split(|node| !is_reachable(node)) {
                if let Some(rank) = side.iter().copied().map(rank).min() {
                    sides.push((rank, area, side.to_vec()));
                }
            }
        }
        sides.sort_unstable_by_key(|&(rank, area, _)| (rank, area));

        let mut best: Option<NearestArea> = None;
        let mut searches = 0;
        let nearest_link = shortcuts.iter().map(|link| from.distance(size.centre_of(link.from))).min();
        for ((.., node), area, side) in sides {
            let point = size.centre_of(node);
            let straight = from.distance(point);
            let least = nearest_link.map_or(straight, |to_link| to_link.min(straight));
            if searches == MAX_SEARCHES || best.is_some_and(|best| best.distance <= least) {
                break;
            }
            let found = if self.can_walk(class, from, point, size.radius() / 2) {
                Some((point, straight))
            } else {
                searches += 1;
                walk_to_side(layer, shortcuts, [start, node], &side)
            };
            if let Some((point, distance)) = found.filter(|found| best.is_none_or(|best| found.1 < best.distance)) {
                best = Some(NearestArea { area, point, distance, searches });
            }
        }
        best.map(|best| NearestArea { searches, ..best })
    }
}

impl Layer {
    /// The regions that a unit on a node can get to, on foot and through the `shortcuts`. Its own is the first.
    pub fn reachable_regions(&self, start: Cell, shortcuts: &[ResolvedLinkEdge]) -> Vec<Region> {
        let mut regions = Vec::from_iter(self.region(start));
        let mut crossings =
            Vec::from_iter(shortcuts.iter().filter_map(|it| self.region(it.from).zip(self.region(it.to))));
        while let Some(at) = crossings.iter().position(|(from, _)| regions.contains(from)) {
            let (_, to) = crossings.remove(at);
            if !regions.contains(&to) {
                regions.push(to);
            }
        }
        regions
    }
}

/// The nodes on which a unit touches the cells from outside, clockwise.
fn ring_round(cells: Rect, size: Size) -> Vec<Cell> {
    let (left, top) = (cells.x - size.cells(), cells.y - size.cells());
    let (right, bottom) = (cells.right(), cells.bottom());
    let mut ring = Vec::from_iter((left..right).map(|x| Cell::new(x, top)));
    ring.extend((top..bottom).map(|y| Cell::new(right, y)));
    ring.extend((left + 1..=right).rev().map(|x| Cell::new(x, bottom)));
    ring.extend((top + 1..=bottom).rev().map(|y| Cell::new(left, y)));
    ring
}

/// The place where a path between the `ends` first meets a side, and its length up to there.
fn walk_to_side(layer: &Layer, shortcuts: &[ResolvedLinkEdge], ends: [Cell; 2], side: &[Cell]) -> Option<(Vec2, Fx)> {
    let mut journey = layer.journey(Algorithm::Hierarchy, shortcuts, ends[0], ends[1])?;
    let last = journey.stages.last_mut()?;
    last.truncate(last.iter().position(|node| side.contains(node))? + 1);
    let point = layer.size.centre_of(*last.last()?);
    let mut distance = Fx::ZERO;
    for stage in &journey.stages {
        for leg in layer.corners(stage).windows(2) {
            distance = (distance + leg[0].centre().distance(leg[1].centre())).min(MAX_DISTANCE);
        }
    }
    for link in shortcuts.iter().filter(|link| journey.hops.contains(&link.hop)) {
        distance = (distance + Fx::from_int((link.cost / layer.cell_cost()) as i32)).min(MAX_DISTANCE);
    }
    Some((point, distance))
}
