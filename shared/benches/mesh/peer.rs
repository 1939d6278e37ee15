//! The `polyanya` crate, set up as its documentation advises for the quickest queries.

use std::collections::BTreeMap;

use phalanx_nav::{Cell, Layer, Region};
use polyanya::geo::{LineString, Polygon};
use polyanya::{Mesh, Triangulation};

pub(crate) struct PolyanyaMesh(Mesh);

impl PolyanyaMesh {
    /// A constrained Delaunay triangulation of one region: merged, with its dead ends marked, and baked.
    pub(crate) fn new(outline: Polygon<f32>) -> Self {
        let mut mesh = Triangulation::from_geo_polygon(outline).as_navmesh();
        while mesh.merge_polygons() {}
        mesh.remove_useless_vertices();
        mesh.update_is_one_way();
        mesh.bake();
        Self(mesh)
    }

    pub(crate) fn polygon_count(&self) -> usize {
        self.0.layers[0].polygons.len()
    }

    /// The length of its path between the centres of two cells.
    pub(crate) fn path(&self, start: Cell, goal: Cell) -> Option<f64> {
        let [from, to] = [start, goal].map(|cell| vector_like(&self.0.layers[0].offset, cell));
        std::hint::black_box(self.0.path(from, to)).map(|path| path.length.into())
    }
}

/// Returns a cell's centre in the type of the first argument, because the crate does not export its vector type.
fn vector_like<V: From<[f32; 2]>>(_: &V, cell: Cell) -> V {
    [cell.x as f32 + 0.5, cell.y as f32 + 0.5].into()
}

/// A region's border and holes, with a vertex only where they turn.
pub(crate) fn outline(layer: &Layer, region: Region) -> Polygon<f32> {
    let is_in = |cell: Cell| layer.region(cell) == Some(region);
    // Each edge of a cell beside a wall, by its start and its direction, clockwise round the cell.
    let mut edges = BTreeMap::new();
    for cell in layer.bounds().cells().filter(|&cell| is_in(cell)) {
        for ((x, y), (dx, dy)) in [((0, 0), (1, 0)), ((1, 0), (0, 1)), ((1, 1), (-1, 0)), ((0, 1), (0, -1))] {
            if !is_in(cell.offset(dy, -dx)) {
                edges.insert((cell.offset(x, y), (dx, dy)), cell.offset(x + dx, y + dy));
            }
        }
    }
    // The first edge is on the left of the region, so the first ring is the outer one.
    let mut rings = Vec::new();
    while let Some(((first, mut heading), mut at)) = edges.pop_first() {
        let mut ring = vec![first];
        while at != first {
            let (dx, dy) = heading;
            let onward =
                [(dy, -dx), heading, (-dy, dx)].into_iter().find_map(|it| Some((it, edges.remove(&(at, it))?)));
            let (turned, next) = onward.expect("a closed ring");
            ring.extend((turned != heading).then_some(at));
            (heading, at) = (turned, next);
        }
        rings.push(LineString::from_iter(ring.into_iter().map(|at| (at.x as f32, at.y as f32))));
    }
    Polygon::new(rings.remove(0), rings)
}
