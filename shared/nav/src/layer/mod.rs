//! The navigation grid of one class and size of unit, with its portal hierarchy.

pub(crate) mod abstract_graph;
mod inherited_landmarks;
pub(crate) mod interior;
pub(crate) mod jump_bitmaps;
pub(crate) mod landmark_distances;
pub(crate) mod landmarks;
mod nearest;
pub(crate) mod portal;
mod raycast;
mod regions;
mod simd;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use self::abstract_graph::Cluster;
use self::inherited_landmarks::InheritedLandmarks;
use self::interior::InteriorCache;
use self::jump_bitmaps::JumpBitmaps;
use self::landmarks::Landmarks;
pub use self::regions::Region;
use self::regions::{ClusterConnectivity, Regions};
use crate::chunked_grid::ChunkedGrid;
use crate::chunked_vec::ChunkedVec;
use crate::cluster::{self, ClusterLayout};
use crate::contraction::ContractionHierarchy;
use crate::costs::CostSource;
use crate::{Cell, MoveClass, Rect, Size, clearance};

/// The hierarchy's length of a straight and of a diagonal step. A step costs its length times the mean cost of its
/// ends.
pub(crate) const STRAIGHT: u32 = 10;
pub(crate) const DIAGONAL: u32 = 14;

/// The cost and the clearance of one node.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct NodeInfo {
    /// The highest cost under the unit, or 0 if it does not fit.
    pub(crate) cost: u8,
    /// The distance to the nearest node of another cost.
    pub(crate) clearance: u8,
}

/// The navigation grid of one movement class and [`Size`] of unit. Its cells are nodes: for the smallest size, simply
/// cells.
///
/// A unit steps to any of eight neighbours, and diagonally only if both nodes beside the step are open.
#[derive(Clone)]
pub struct Layer {
    pub(crate) size: Size,
    pub(crate) node_info: ChunkedGrid<NodeInfo>,
    pub(crate) layout: ClusterLayout,
    pub(crate) clusters: ChunkedVec<Cluster>,
    /// Each cluster's component count and crossings, from which the regions are found.
    connectivity: ChunkedVec<ClusterConnectivity>,
    regions: Arc<Regions>,
    /// No node is cheaper than this.
    pub(crate) min_cost: u32,
    max_cost: u32,
    pub(crate) usual_cost: u32,
    landmarks: Landmarks,
    /// What stands in for `landmarks` on a large map that has been edited.
    inherited_landmarks: Option<InheritedLandmarks>,
    /// The bitmaps for jump point search, made when it is first used.
    jump_bitmaps: OnceLock<Arc<JumpBitmaps>>,
    /// The contraction hierarchy over the portals, made when it is first used.
    pub(crate) contraction: OnceLock<Arc<ContractionHierarchy>>,
}

/// The extent of the change that a repair made to a layer.
#[derive(Default)]
pub(crate) struct LayerChange {
    /// The bounding box of the nodes whose cost changed.
    pub(crate) nodes: Rect,
    /// The bounding box of the clusters that were rebuilt.
    pub(crate) clusters: Rect,
    /// Whether some node became cheaper, or opened.
    pub(crate) any_cheaper: bool,
}

impl Layer {
    pub(crate) fn build(source: CostSource<'_>, size: Size) -> Self {
        let bounds = source.terrain.bounds();
        let layout = ClusterLayout::new(source.terrain.bounds());
        let mut node_info = ChunkedGrid::new(bounds);
        refresh_node_info(&mut node_info, source, size, bounds);
        let mut interiors = InteriorCache::default();
        let clusters: Vec<_> =
            (0..layout.count()).map(|id| Cluster::build(&node_info, layout, id, &mut interiors)).collect();
        let clusters: ChunkedVec<_> = clusters.iter().map(Cluster::reallocated).collect();
        let connectivity = (0..layout.count()).map(|id| ClusterConnectivity::of(&clusters, layout, id)).collect();
        let (min_cost, max_cost) = cost_range(&clusters);
        let layer = Self {
            size,
            node_info,
            layout,
            regions: Arc::new(Regions::find(&connectivity)),
            connectivity,
            min_cost,
            max_cost,
            clusters,
            usual_cost: source.class.usual_cost().into(),
            landmarks: Landmarks::default(),
            inherited_landmarks: None,
            jump_bitmaps: OnceLock::new(),
            contraction: OnceLock::new(),
        };
        layer.landmark_distances();
        layer
    }

    /// Updates the layer after a change of terrain. The result depends only on the `original` and on that terrain.
    ///
    /// A cluster that has become as it was is shared with the `original` again.
    pub(crate) fn repair(&mut self, original: &Self, source: CostSource<'_>, changed: &[Rect]) -> LayerChange {
        let mut suspects = BTreeSet::new();
        let mut repair = LayerChange::default();
        for rect in changed {
            let nodes = self.nodes_over(*rect);
            let before = self.node_info.read(nodes);
            refresh_node_info(&mut self.node_info, source, self.size, nodes);
            for (node, old) in nodes.cells().zip(before) {
                if old.cost != self.cost(node) {
                    repair.nodes = repair.nodes.union(Rect::spanning(node, node));
                    repair.any_cheaper |= is_cheaper(self.cost(node), old.cost);
                }
            }
            if let Some(jump_bitmaps) = self.jump_bitmaps.get_mut() {
                Arc::make_mut(jump_bitmaps).refresh(&self.node_info, nodes);
            }
            suspects.extend(
                cluster::corners_in(nodes.grown(1).intersection(self.bounds())).map(|at| self.layout.id_at(at)),
            );
        }

        let mut range_may_change = false;
        if self.inherited_landmarks.is_none() {
            self.inherited_landmarks = InheritedLandmarks::new(original);
        }
        for &id in &suspects {
            let old = &self.clusters[id as usize];
            let first = &original.clusters[id as usize];
            let Some(new) = old.rebuilt(&self.node_info, self.layout, id, first) else { continue };
            self.landmarks.note_change(id, old);
            if let Some(inherited) = &mut self.inherited_landmarks {
                inherited.update(original, id, &new);
            }
            let range = |cluster: &Cluster| (cluster.interior.min_cost, cluster.interior.max_cost);
            range_may_change |= range(&new) != range(old);
            repair.clusters = repair.clusters.union(cluster::rect_at(self.layout.corner(id)));
            self.clusters[id as usize] = new;
        }
        self.repair_regions(&suspects);
        if let Some(mut contraction) = self.contraction.take() {
            Arc::make_mut(&mut contraction).repair(self, suspects);
            self.contraction = contraction.into();
        }
        if range_may_change {
            (self.min_cost, self.max_cost) = cost_range(&self.clusters);
        }
        repair
    }

    /// The rectangle of all cells.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.node_info.bounds()
    }

    /// Whether the unit fits on a node.
    #[inline]
    pub fn is_open(&self, node: Cell) -> bool {
        self.cost(node) > 0
    }

    /// The highest cost of the cells that the unit covers on a node, or 0 if it does not fit.
    #[inline]
    pub fn cost(&self, node: Cell) -> u8 {
        self.node_info.get(node).cost
    }

    /// Whether the unit may step from an open node to its neighbour `dx` to the right and `dy` down.
    #[inline]
    pub(crate) fn can_step(&self, from: Cell, dx: i32, dy: i32) -> bool {
        self.is_open(from.offset(dx, dy))
            && (dx == 0 || dy == 0 || (self.is_open(from.offset(dx, 0)) && self.is_open(from.offset(0, dy))))
    }

    /// The [cost](Self::cost) of plain ground.
    pub fn usual_cost(&self) -> u32 {
        self.usual_cost
    }

    /// Whether all open nodes cost the same.
    pub fn is_uniform(&self) -> bool {
        self.max_cost <= self.min_cost
    }

    /// Whether any open node of a rectangle costs less than this.
    pub(crate) fn has_cheaper_node(&self, nodes: Rect, than: u8) -> bool {
        let nodes = nodes.intersection(self.bounds());
        let mut corners = cluster::corners_in(nodes).filter(|&at| self.cluster_at(at).interior.min_cost < than);
        corners.any(|at| cluster::rect_at(at).intersection(nodes).cells().any(|node| is_cheaper(self.cost(node), than)))
    }

    pub(crate) fn jump_bitmaps(&self) -> &JumpBitmaps {
        self.jump_bitmaps.get_or_init(|| Arc::new(JumpBitmaps::new(&self.node_info)))
    }

    /// The nodes on which the unit covers some of these cells, which are on the map.
    pub(crate) fn nodes_over(&self, cells: Rect) -> Rect {
        let reach = self.size.cells() - 1;
        Rect::new(cells.x - reach, cells.y - reach, cells.width + reach, cells.height + reach)
            .intersection(self.bounds())
    }

    /// The hierarchy's cost of a step between two neighbours.
    #[inline]
    pub(crate) fn hierarchy_step_cost(&self, from: Cell, to: Cell) -> u32 {
        from.octile(to, STRAIGHT / 2, DIAGONAL / 2) * u32::from(self.cost(from) + self.cost(to))
    }

    /// A lower bound on the cost of a path between two nodes that passes through an area.
    pub(crate) fn lower_bound_through(&self, from: Cell, area: Rect, to: Cell) -> u32 {
        let area = area.grown(1);
        let distance = |node: Cell| node.octile(area.clamp(node), STRAIGHT, DIAGONAL);
        (distance(from) + distance(to)) * self.min_cost
    }

    /// The cluster of a node on the map.
    #[inline]
    pub(crate) fn cluster_at(&self, node: Cell) -> &Cluster {
        &self.clusters[self.layout.id_at(node) as usize]
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layer").field("size", &self.size).field("bounds", &self.bounds()).finish_non_exhaustive()
    }
}

/// Whether one cost is below another, where 0 means closed and counts as the highest.
fn is_cheaper(cost: u8, than: u8) -> bool {
    cost.wrapping_sub(1) < than.wrapping_sub(1)
}

fn cost_range(clusters: &ChunkedVec<Cluster>) -> (u32, u32) {
    let widen = |(least, most): (u8, u8), cluster: &Cluster| {
        (least.min(cluster.interior.min_cost), most.max(cluster.interior.max_cost))
    };
    let (least, most) = clusters.iter().fold((MoveClass::MAX_COST, 0), widen);
    (least.into(), most.into())
}

/// Recomputes the cost and the clearance of the nodes that a change affects.
fn refresh_node_info(node_info: &mut ChunkedGrid<NodeInfo>, source: CostSource<'_>, size: Size, changed: Rect) {
    let (altered, window) = clearance::affected_rects(changed, source.terrain.bounds());
    // Widening spoils the window's last rows and columns, so it takes some spare ones.
    let window = Rect { width: window.width + size as i32, height: window.height + size as i32, ..window };
    let width = window.width as usize;
    let mut costs = source.costs_in(window);
    for stride in [1, width].repeat(size as usize) {
        let costlier = |(own, next): (&u8, &u8)| own.wrapping_sub(1).max(next.wrapping_sub(1)).wrapping_add(1);
        costs = costs.iter().zip(&costs[stride..]).map(costlier).collect();
        costs.resize(window.area(), 0);
    }
    let clearances = clearance::distance_transform(&costs, width);
    let values: Vec<NodeInfo> =
        costs.into_iter().zip(clearances).map(|(cost, clearance)| NodeInfo { cost, clearance }).collect();
    node_info.write(altered, window, &values);
}
