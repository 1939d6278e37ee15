//! One tile's polygons, and the portal edges between them.

use super::agent_shape::{AgentShape, SIDE};
use super::point::{Point, on_axis};
use crate::{Cell, Rect};

/// A polygon's id: its tile's number, and its index in the tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PolygonId(u32);

impl PolygonId {
    const WALL: Self = Self(u32::MAX);

    pub(super) fn new(tile: usize, index: usize) -> Self {
        Self((tile << 16 | index) as u32)
    }

    #[inline]
    pub(super) fn tile(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        (self.0 & 0xffff) as usize
    }
}

/// A polygon of the mesh, which is always an axis-aligned rectangle.
#[derive(PartialEq)]
pub(super) struct Polygon {
    /// Its least and its greatest corner.
    pub(super) bounds: [Point; 2],
    /// Where the portal edges of each side begin, and where the last end: those at the least and greatest x, and then
    /// y.
    sides: [u16; 5],
}

impl Polygon {
    /// Whether a point is inside the polygon or on its border.
    #[inline]
    pub(super) fn contains(&self, point: Point) -> bool {
        (0..2).all(|axis| (self.bounds[0][axis]..=self.bounds[1][axis]).contains(&point[axis]))
    }

    #[inline]
    pub(super) fn portal_edge_count(&self) -> u16 {
        self.sides[4] - self.sides[0]
    }
}

/// The stretch of a polygon's side that it shares with one neighbour.
#[derive(PartialEq)]
pub(super) struct PortalEdge {
    pub(super) span: [i32; 2],
    pub(super) to: PolygonId,
    /// For each end, the index of its corner among the tile's, or an index out of range if it has none.
    corners: [u16; 2],
}

/// A convex corner of a wall. Shortest paths turn nowhere else.
#[derive(PartialEq)]
pub(super) struct WallCorner {
    pub(super) at: Point,
    /// The signs of the quadrant that the wall fills.
    pub(super) wall: Point,
    /// The polygon beside the wall's face along each axis.
    pub(super) beside: [PolygonId; 2],
}

/// One square of the mesh.
#[derive(Default, PartialEq)]
pub(super) struct MeshTile {
    pub(super) polygons: Vec<Polygon>,
    portal_edges: Vec<PortalEdge>,
    corners: Vec<WallCorner>,
}

impl MeshTile {
    /// Joins a tile's rectangles to each other, and to those round it. All are in strips, from their tile's corner.
    pub(super) fn join<'a>(shape: AgentShape, at: Cell, cut: impl Fn(Cell) -> Option<(usize, &'a [Rect])>) -> Self {
        let Some((_, own)) = cut(at).filter(|(_, own)| !own.is_empty()) else { return Self::default() };
        let mut builder = MeshTileBuilder {
            shape,
            origin: [at.x * SIDE, at.y * SIDE],
            owners: vec![PolygonId::WALL; WINDOW.area()],
            corners: vec![u16::MAX; WINDOW.area()],
            tile: Self::default(),
        };
        for step in Rect::new(-1, -1, 3, 3).cells() {
            let Some((number, rects)) = cut(at.offset(step.x, step.y)) else { continue };
            for (index, rect) in rects.iter().enumerate() {
                let rect = Rect { x: rect.x + step.x * SIDE, y: rect.y + step.y * SIDE, ..*rect };
                builder.paint(rect.intersection(WINDOW), PolygonId::new(number, index));
            }
        }
        for &rect in own {
            builder.add(rect);
        }
        let mut tile = builder.tile;
        tile.polygons.shrink_to_fit();
        tile.portal_edges.shrink_to_fit();
        tile.corners.shrink_to_fit();
        tile
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.polygons)
            + size_of_val(&*self.portal_edges)
            + size_of_val(&*self.corners)
    }

    /// The portal edges, in rising order, of the side at one end (0 or 1) of an axis.
    #[inline]
    pub(super) fn portal_edges(&self, polygon: &Polygon, axis: usize, end: usize) -> &[PortalEdge] {
        let side = 2 * axis + end;
        &self.portal_edges[polygon.sides[side].into()..polygon.sides[side + 1].into()]
    }

    #[inline]
    pub(super) fn corner(&self, portal_edge: &PortalEdge, end: usize) -> Option<&WallCorner> {
        self.corners.get(usize::from(portal_edge.corners[end]))
    }
}

/// A tile's strips, and one more all round.
const WINDOW: Rect = Rect::new(0, 0, SIDE, SIDE).grown(1);

/// The working state for finding one tile's portal edges and wall corners.
struct MeshTileBuilder {
    shape: AgentShape,
    origin: Point,
    /// For each crossing of two strips in the window: its polygon, and the corner at its top left.
    owners: Vec<PolygonId>,
    corners: Vec<u16>,
    tile: MeshTile,
}

impl MeshTileBuilder {
    fn paint(&mut self, rect: Rect, id: PolygonId) {
        if !rect.is_empty() {
            for y in rect.y..rect.bottom() {
                self.owners[WINDOW.index(Cell::new(rect.x, y))..][..rect.width as usize].fill(id);
            }
        }
    }

    fn owner(&self, [x, y]: Point) -> PolygonId {
        self.owners[WINDOW.index(Cell::new(x, y))]
    }

    fn point(&self, strips: Point) -> Point {
        [0, 1].map(|axis| self.shape.edge(self.origin[axis] + strips[axis]))
    }

    fn add(&mut self, rect: Rect) {
        let bounds = [[rect.x, rect.y], [rect.right(), rect.bottom()]];
        let mut sides = [self.tile.portal_edges.len() as u16; 5];
        for (axis, end) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let line = bounds[end][axis];
            let mut first = bounds[0][1 - axis];
            let limit = bounds[1][1 - axis];
            while first < limit {
                let beyond = |across| self.owner(on_axis(axis, line - 1 + end as i32, across));
                let to = beyond(first);
                let last = (first..limit).find(|&across| beyond(across) != to).unwrap_or(limit);
                if to != PolygonId::WALL {
                    let ends = [first, last].map(|across| on_axis(axis, line, across));
                    let span = ends.map(|at| self.point(at)[1 - axis]);
                    let corners = ends.map(|at| self.corner(at));
                    self.tile.portal_edges.push(PortalEdge { span, to, corners });
                }
                first = last;
            }
            sides[2 * axis + end + 1] = self.tile.portal_edges.len() as u16;
        }
        self.tile.polygons.push(Polygon { bounds: bounds.map(|corner| self.point(corner)), sides });
    }

    fn corner(&mut self, at @ [x, y]: Point) -> u16 {
        let towards = |signs: Point| self.owner([x + signs[0].min(0), y + signs[1].min(0)]);
        let mut walls =
            [[-1, -1], [1, -1], [-1, 1], [1, 1]].into_iter().filter(|&signs| towards(signs) == PolygonId::WALL);
        let index = WINDOW.index(Cell::new(x, y));
        if let (Some(wall), None, u16::MAX) = (walls.next(), walls.next(), self.corners[index]) {
            let beside = [towards([wall[0], -wall[1]]), towards([-wall[0], wall[1]])];
            self.corners[index] = self.tile.corners.len() as u16;
            self.tile.corners.push(WallCorner { at: self.point(at), wall, beside });
        }
        self.corners[index]
    }
}
