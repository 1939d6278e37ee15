//! The options of a search: area penalties, and areas that serve as well as the goal.

use bincode::{Decode, Encode};
use phalanx_math::Fx;
use serde::Serialize;

use crate::layer::STRAIGHT;
use crate::limits::{self, MAX_AREA_CLUSTERS, MAX_AREAS};
use crate::{Cell, Layer, NavError, Rect, Region, cluster};

/// An extra cost for entering an area, such as a jammed bridge. A route passes through only if going round would cost
/// more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub struct AreaPenalty {
    /// The cells. A path pays each time that it enters them, and a unit that is inside has paid.
    ///
    /// It should span its passage from wall to wall: a path may slip past an area that does not.
    pub area: Rect,
    /// The extra cost, in cells of plain ground. A negative one counts as zero.
    pub extra: Fx,
}

impl AreaPenalty {
    /// The most penalties on one route.
    pub const MAX: usize = limits::MAX_PENALTIES;
}

/// Area penalties and goal areas in a canonical form: sorted, cut to the map, and without those that change nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct SearchOptions {
    /// The area penalties.
    penalties: Vec<AreaPenalty>,
    /// The goal areas.
    areas: Vec<Rect>,
}

impl SearchOptions {
    pub(crate) fn new(bounds: Rect, penalties: &[AreaPenalty], areas: &[Rect]) -> Result<Self, NavError> {
        if penalties.len() > AreaPenalty::MAX {
            return Err(NavError::PenaltyCount(penalties.len()));
        }
        let penalties =
            penalties.iter().map(|&penalty| AreaPenalty { area: penalty.area.intersection(bounds), ..penalty });
        let mut penalties: Vec<AreaPenalty> =
            penalties.filter(|penalty| !penalty.area.is_empty() && penalty.extra > Fx::ZERO).collect();
        let mut areas: Vec<Rect> =
            areas.iter().map(|area| area.intersection(bounds)).filter(|area| !area.is_empty()).collect();
        penalties.sort_unstable();
        areas.sort_unstable();
        areas.dedup();
        let mut clusters = areas.iter().flat_map(|&area| cluster::corners_in(area));
        if areas.len() > MAX_AREAS || clusters.nth(MAX_AREA_CLUSTERS).is_some() {
            return Err(NavError::Areas);
        }
        Ok(Self { penalties, areas })
    }

    pub(crate) fn is_canonical(&self, bounds: Rect) -> bool {
        Self::new(bounds, &self.penalties, &self.areas).is_ok_and(|options| options == *self)
    }

    /// For each area, the nodes on which a unit covers some of it.
    pub(crate) fn areas(&self, layer: &Layer) -> Vec<Rect> {
        self.areas.iter().map(|&area| layer.nodes_over(area)).collect()
    }

    /// Some node of the areas that lies in a region.
    pub(crate) fn area_node_in(&self, layer: &Layer, region: Option<Region>) -> Option<Cell> {
        let may_hold = |&corner: &Cell| layer.regions_in(layer.layout.id_at(corner)).any(|own| Some(own) == region);
        let in_area = |area: Rect| {
            let pieces = cluster::corners_in(area).filter(may_hold).map(|at| cluster::rect_at(at).intersection(area));
            pieces.flat_map(Rect::cells).find(|&node| layer.region(node) == region)
        };
        self.areas(layer).into_iter().find_map(in_area)
    }

    pub(crate) fn penalties(&self, layer: &Layer) -> ResolvedPenalties {
        let per_cell = i64::from(STRAIGHT * layer.usual_cost);
        let cost =
            |penalty: &AreaPenalty| ((i64::from(penalty.extra.to_bits()) * per_cell) >> Fx::FRACTION_BITS) as u32;
        ResolvedPenalties(
            self.penalties.iter().map(|penalty| (layer.nodes_over(penalty.area), cost(penalty))).collect(),
        )
    }
}

/// Area penalties in a layer's own nodes and costs.
pub(crate) struct ResolvedPenalties(Vec<(Rect, u32)>);

impl ResolvedPenalties {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a step in or out of the cluster at `corner` may have to pay.
    #[inline]
    pub(crate) fn affect_cluster(&self, corner: Cell) -> bool {
        self.0.iter().any(|(area, _)| area.overlaps(cluster::rect_at(corner).grown(1)))
    }

    #[inline]
    pub(crate) fn on_step(&self, from: Cell, to: Cell) -> u32 {
        self.0.iter().filter(|(area, _)| area.contains(to) && !area.contains(from)).map(|penalty| penalty.1).sum()
    }

    /// The most that a straight line pays, if it may begin up to `margin` away from `from`.
    #[inline]
    pub(crate) fn on_line(&self, from: Cell, to: Cell, margin: i32) -> u32 {
        let enters = |area: Rect| !area.grown(-margin).contains(from) && crosses(from, to, area.grown(margin));
        self.0.iter().filter(|(area, _)| enters(*area)).map(|penalty| penalty.1).sum()
    }
}

/// Whether the line between the middles of two cells meets a rectangle.
pub(crate) fn crosses(from: Cell, to: Cell, area: Rect) -> bool {
    let side = |(x, y): (i32, i32)| {
        (i64::from(2 * (x - from.x) - 1) * i64::from(to.y - from.y))
            .cmp(&(i64::from(2 * (y - from.y) - 1) * i64::from(to.x - from.x)))
    };
    let corners = [(area.x, area.y), (area.right(), area.y), (area.x, area.bottom()), (area.right(), area.bottom())];
    let sides = corners.map(side);
    Rect::spanning(from, to).overlaps(area) && sides.iter().any(|s| s.is_le()) && sides.iter().any(|s| s.is_ge())
}
