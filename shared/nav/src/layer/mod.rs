//! The map as one class and size of unit sees it, with the hierarchy over it.

pub(crate) mod blocks;
pub(crate) mod gate;
pub(crate) mod interior;
mod landmarks;
mod line;
pub(crate) mod marks;
mod nearest;
mod regions;
mod simd;
mod survey;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use self::blocks::Blocks;
use self::interior::Interiors;
use self::landmarks::Landmarks;
pub use self::regions::Region;
use self::regions::Regions;
use self::survey::Cluster;
use crate::cluster::{self, Layout};
use crate::costs::Ground;
use crate::plane::Plane;
use crate::{Cell, MoveClass, Rect, Size, clearance};

/// The hierarchy's length of a straight and of a diagonal step. A step costs its length times the mean cost of its ends.
pub(crate) const STRAIGHT: u32 = 10;
pub(crate) const DIAGONAL: u32 = 14;

/// What a layer knows of one node.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Spot {
    /// The highest cost under the unit, or 0 if it does not fit.
    pub(crate) cost: u8,
    /// The distance to the nearest node of another cost.
    pub(crate) clearance: u8,
}

/// The map as one class and [`Size`] of unit sees it. Its cells are nodes: for the smallest size, simply cells.
///
/// A unit steps to any of eight neighbours, and diagonally only if both nodes beside the step are open.
#[derive(Clone)]
pub struct Layer {
    pub(crate) size: Size,
    pub(crate) spots: Plane<Spot>,
    pub(crate) layout: Layout,
    pub(crate) clusters: Vec<Cluster>,
    regions: Arc<Regions>,
    /// No node is cheaper than this.
    pub(crate) least_cost: u32,
    most_cost: u32,
    pub(crate) usual_cost: u32,
    landmarks: Landmarks,
    /// Made when jump point search is first used.
    blocks: OnceLock<Arc<Blocks>>,
}

/// What a repair changed.
#[derive(Default)]
pub(crate) struct Repair {
    /// Holds every node whose cost changed.
    pub(crate) nodes: Rect,
    /// Holds every cluster that was rebuilt.
    pub(crate) clusters: Rect,
    /// Whether some node became cheaper, or opened.
    pub(crate) eased: bool,
}

impl Layer {
    pub(crate) fn build(ground: Ground<'_>, size: Size) -> Self {
        let (bounds, layout) = (ground.terrain.bounds(), Layout::new(ground.terrain.bounds()));
        let mut spots = Plane::new(bounds);
        refresh_spots(&mut spots, ground, size, bounds);
        let mut interiors = Interiors::default();
        let clusters: Vec<_> =
            (0..layout.count()).map(|id| Cluster::build(&spots, layout, id, &mut interiors)).collect();
        let clusters: Vec<_> = clusters.iter().map(Cluster::packed).collect();
        let (least_cost, most_cost) = cost_range(&clusters);
        let layer = Self {
            size,
            spots,
            layout,
            regions: Arc::new(Regions::find(&clusters, layout)),
            least_cost,
            most_cost,
            clusters,
            usual_cost: ground.class.usual_cost().into(),
            landmarks: Landmarks::default(),
            blocks: OnceLock::new(),
        };
        layer.marks();
        layer
    }

    /// Follows a change of terrain. The result is the same as a new layer for that terrain.
    ///
    /// A cluster that has become as it was is shared with the `original` again.
    pub(crate) fn repair(&mut self, original: &Self, ground: Ground<'_>, changed: &[Rect]) -> Repair {
        let mut suspects = BTreeSet::new();
        let mut repair = Repair::default();
        for rect in changed {
            let nodes = self.nodes_over(*rect);
            let before = self.spots.read(nodes);
            refresh_spots(&mut self.spots, ground, self.size, nodes);
            for (node, old) in nodes.cells().zip(before) {
                if old.cost != self.cost(node) {
                    repair.nodes = repair.nodes.union(Rect::spanning(node, node));
                    repair.eased |= is_cheaper(self.cost(node), old.cost);
                }
            }
            if let Some(blocks) = self.blocks.get_mut() {
                Arc::make_mut(blocks).refresh(&self.spots, nodes);
            }
            suspects.extend(
                cluster::corners_in(nodes.grown(1).intersection(self.bounds())).map(|at| self.layout.id_at(at)),
            );
        }

        let links =
            |layer: &Self| Vec::from_iter(suspects.iter().map(|&id| regions::links(&layer.clusters, layer.layout, id)));
        let old_links = links(self);
        let mut range_may_change = false;
        for &id in &suspects {
            let (old, first) = (&self.clusters[id as usize], &original.clusters[id as usize]);
            let Some(new) = old.rebuilt(&self.spots, self.layout, id, first) else { continue };
            self.landmarks.note_change(id, old);
            let range = |cluster: &Cluster| (cluster.interior.least_cost, cluster.interior.most_cost);
            range_may_change |= range(&new) != range(old);
            repair.clusters = repair.clusters.union(cluster::rect_at(self.layout.corner(id)));
            self.clusters[id as usize] = new;
        }
        if links(self) != old_links {
            self.regions = Arc::new(Regions::find(&self.clusters, self.layout));
        }
        if range_may_change {
            (self.least_cost, self.most_cost) = cost_range(&self.clusters);
        }
        repair
    }

    /// The rectangle of all cells.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.spots.bounds()
    }

    /// Whether the unit fits on a node.
    #[inline]
    pub fn is_open(&self, node: Cell) -> bool {
        self.cost(node) > 0
    }

    /// The highest cost of the cells that the unit covers on a node, or 0 if it does not fit.
    #[inline]
    pub fn cost(&self, node: Cell) -> u8 {
        self.spots.get(node).cost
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
    pub fn is_even(&self) -> bool {
        self.most_cost <= self.least_cost
    }

    pub(crate) fn blocks(&self) -> &Blocks {
        self.blocks.get_or_init(|| Arc::new(Blocks::new(&self.spots)))
    }

    /// The nodes on which the unit covers some of these cells, which are on the map.
    pub(crate) fn nodes_over(&self, cells: Rect) -> Rect {
        let reach = self.size.cells() - 1;
        Rect::new(cells.x - reach, cells.y - reach, cells.width + reach, cells.height + reach)
            .intersection(self.bounds())
    }

    /// The hierarchy's cost of a step between two neighbours.
    #[inline]
    pub(crate) fn stride_cost(&self, from: Cell, to: Cell) -> u32 {
        from.octile(to, STRAIGHT / 2, DIAGONAL / 2) * u32::from(self.cost(from) + self.cost(to))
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

/// Closed, which is 0, counts as the dearest.
fn is_cheaper(cost: u8, than: u8) -> bool {
    cost.wrapping_sub(1) < than.wrapping_sub(1)
}

fn cost_range(clusters: &[Cluster]) -> (u32, u32) {
    let widen = |(least, most): (u8, u8), cluster: &Cluster| {
        (least.min(cluster.interior.least_cost), most.max(cluster.interior.most_cost))
    };
    let (least, most) = clusters.iter().fold((MoveClass::MAX_COST, 0), widen);
    (least.into(), most.into())
}

fn refresh_spots(spots: &mut Plane<Spot>, ground: Ground<'_>, size: Size, changed: Rect) {
    let (altered, window) = clearance::reach_of(changed, ground.terrain.bounds());
    // Widening spoils the window's last rows and columns, so it takes some spare ones.
    let window = Rect { width: window.width + size as i32, height: window.height + size as i32, ..window };
    let width = window.width as usize;
    let mut costs = ground.costs_in(window);
    for stride in [1, width].repeat(size as usize) {
        let dearer = |(own, next): (&u8, &u8)| own.wrapping_sub(1).max(next.wrapping_sub(1)).wrapping_add(1);
        costs = costs.iter().zip(&costs[stride..]).map(dearer).collect();
        costs.resize(window.area(), 0);
    }
    let clearances = clearance::measure(&costs, width);
    let values: Vec<Spot> =
        costs.into_iter().zip(clearances).map(|(cost, clearance)| Spot { cost, clearance }).collect();
    spots.write(altered, window, &values);
}
