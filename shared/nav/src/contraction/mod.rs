//! A customisable contraction hierarchy over a layer's portal graph.
//!
//! The order of contraction is a nested dissection of the clusters: a rectangle is cut in two where the fewest portals
//! cross, and those portals, its *separator*, are contracted after all that are inside its halves. The cuts never
//! change. Each rectangle keeps the edges of its own portals as a dense matrix, so that an edit can add and remove
//! portals too, and only the rectangles round it are customised again.

mod front;
mod query;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::front::FrontalMatrix;
use crate::layer::portal::PortalId;
use crate::{Cell, Layer, Rect, cluster};

/// The hierarchy of one layer. Clones share the fronts that neither has customised since.
#[derive(Clone)]
pub(crate) struct ContractionHierarchy {
    /// The dissection tree. Each part comes after its halves, so the root is last.
    parts: Vec<DissectionPart>,
    /// The index of each cluster's part, by the cluster's id.
    leaves: Vec<usize>,
}

/// One rectangle of clusters in the dissection tree.
#[derive(Clone)]
struct DissectionPart {
    parent: Option<usize>,
    content: DissectionContent,
    front: Arc<FrontalMatrix>,
}

#[derive(Clone, Copy)]
enum DissectionContent {
    Cluster(u32),
    Halves([usize; 2]),
}

impl ContractionHierarchy {
    pub(crate) fn new(layer: &Layer) -> Self {
        let mut hierarchy = Self { parts: Vec::new(), leaves: vec![0; layer.clusters.len()] };
        let Rect { width, height, .. } = layer.bounds();
        let clusters = |cells: i32| (cells + cluster::SIDE - 1) / cluster::SIDE;
        hierarchy.dissect(layer, Rect::new(0, 0, clusters(width), clusters(height)));
        hierarchy
    }

    /// Adds the parts of a rectangle that is measured in clusters, and returns the index of the whole.
    fn dissect(&mut self, layer: &Layer, area: Rect) -> usize {
        let content = match smallest_cut(layer, area) {
            Some(halves) => DissectionContent::Halves(halves.map(|half| self.dissect(layer, half))),
            None => DissectionContent::Cluster(cluster_id(layer, Cell::new(area.x, area.y))),
        };
        let index = self.parts.len();
        match content {
            DissectionContent::Cluster(id) => self.leaves[id as usize] = index,
            DissectionContent::Halves(halves) => {
                halves.into_iter().for_each(|half| self.parts[half].parent = Some(index))
            }
        }
        self.parts.push(DissectionPart { parent: None, content, front: Arc::new(self.customised(layer, content)) });
        index
    }

    fn customised(&self, layer: &Layer, content: DissectionContent) -> FrontalMatrix {
        match content {
            DissectionContent::Cluster(id) => FrontalMatrix::of_cluster(&layer.clusters[id as usize]),
            DissectionContent::Halves(halves) => FrontalMatrix::of_halves(halves.map(|half| &*self.parts[half].front)),
        }
    }

    /// Customises the parts that hold these clusters again, upwards for as long as that changes a boundary's shortcuts.
    pub(crate) fn repair(&mut self, layer: &Layer, clusters: impl IntoIterator<Item = u32>) {
        let mut pending = BTreeSet::from_iter(clusters.into_iter().map(|id| self.leaves[id as usize]));
        while let Some(index) = pending.pop_first() {
            let front = self.customised(layer, self.parts[index].content);
            let part = &mut self.parts[index];
            pending.extend(part.parent.filter(|_| !front.has_same_boundary(&part.front)));
            part.front = Arc::new(front);
        }
    }
}

fn cluster_id(layer: &Layer, position: Cell) -> u32 {
    layer.layout.id_at(Cell::new(position.x * cluster::SIDE, position.y * cluster::SIDE))
}

/// Cuts a rectangle of clusters across its longer side, within the middle third, where the fewest portals cross. `None`
/// for a single cluster.
fn smallest_cut(layer: &Layer, area: Rect) -> Option<[Rect; 2]> {
    let is_wide = area.width >= area.height;
    let length = area.width.max(area.height);
    let halves = |at: i32| match is_wide {
        true => [Rect { width: at, ..area }, Rect { x: area.x + at, width: length - at, ..area }],
        false => [Rect { height: at, ..area }, Rect { y: area.y + at, height: length - at, ..area }],
    };
    let crossings = |at: i32| -> usize {
        let [_, second] = halves(at);
        let edge = if is_wide { Rect { width: 1, ..second } } else { Rect { height: 1, ..second } };
        let portals = edge.cells().flat_map(|at| layer.clusters[cluster_id(layer, at) as usize].portals.iter());
        portals.filter(|portal| portal.beyond && portal.id.is_southward() != is_wide).count()
    };
    let margin = (length + 2) / 3;
    (margin..=length - margin).min_by_key(|&at| (crossings(at), (2 * at - length).abs())).map(halves)
}

/// A layer's portal graph: the abstract graph of its hierarchy, for comparing searches on it. A vertex is a portal, under a
/// number that is not dense.
#[derive(Clone, Copy, Debug)]
pub struct PortalGraph<'a>(&'a Layer);

impl PortalGraph<'_> {
    /// Each edge, in both directions, with its cost. Two portals have an edge for each cluster that joins them.
    pub fn edges(self) -> Vec<([u32; 2], u32)> {
        let mut edges = Vec::new();
        for cluster in self.0.clusters.iter() {
            let front = FrontalMatrix::of_cluster(cluster);
            for (ends, cost) in front.shortcuts() {
                let [from, to] = ends.map(|end| front.portals[end].0);
                edges.extend([([from, to], cost), ([to, from], cost)]);
            }
        }
        edges
    }

    /// The vertices that a node on the map reaches within its cluster, each with the cost.
    pub fn exits(self, node: Cell) -> Vec<(u32, u32)> {
        let cluster = self.0.cluster_at(node);
        cluster.exits(cluster::local(node)).map(|(slot, cost)| (cluster.portals[slot].id.0, cost)).collect()
    }

    /// The cost and the vertices of a cheapest path between nodes of two clusters, by the contraction hierarchy.
    pub fn shortest_path(self, start: Cell, goal: Cell) -> Option<(u32, Vec<u32>)> {
        let (cost, portals) = self.0.connects(start, goal).then(|| self.0.contracted_portals(start, goal))??;
        Some((cost, portals.into_iter().map(|portal| portal.0).collect()))
    }
}

impl Layer {
    /// Like [`Self::path`], through a contraction hierarchy over the portals. That is built on first use, and from then
    /// on every edit repairs it.
    pub fn ch_path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        match self.connects(start, goal).then(|| self.contracted_portals(start, goal))? {
            Some((_, portals)) => self.finish_path(self.costed_path_through(start, portals, goal)?, |_| ()),
            None => self.path(start, goal),
        }
    }

    /// Its portal graph.
    pub fn portal_graph(&self) -> PortalGraph<'_> {
        PortalGraph(self)
    }

    /// `None` if both nodes are in one cluster, or the path's cost is too high for the hierarchy's weights.
    fn contracted_portals(&self, start: Cell, goal: Cell) -> Option<(u32, Vec<PortalId>)> {
        let hierarchy = self.contraction.get_or_init(|| Arc::new(ContractionHierarchy::new(self)));
        (cluster::corner_of(start) != cluster::corner_of(goal)).then(|| hierarchy.shortest_path(self, start, goal))?
    }
}
