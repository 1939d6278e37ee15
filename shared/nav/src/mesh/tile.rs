//! One tile's polygons, and the doors between them.

use super::footprint::{AgentShape, SIDE};
use super::point::{Point, on_axis};
use crate::{Cell, Rect};

/// A polygon: its tile's number, and its place in the tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(u32);

impl Id {
    const WALL: Self = Self(u32::MAX);

    pub(super) fn new(tile: usize, place: usize) -> Self {
        Self((tile << 16 | place) as u32)
    }

    #[inline]
    pub(super) fn tile(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline]
    pub(super) fn place(self) -> usize {
        (self.0 & 0xffff) as usize
    }
}

/// A rectangle.
#[derive(PartialEq)]
pub(super) struct Polygon {
    /// Its least and its greatest corner.
    pub(super) bounds: [Point; 2],
    /// Where the doors of each side begin, and where the last end: those at the least and greatest x, and then y.
    sides: [u16; 5],
}

impl Polygon {
    /// Its border counts.
    #[inline]
    pub(super) fn contains(&self, point: Point) -> bool {
        (0..2).all(|axis| (self.bounds[0][axis]..=self.bounds[1][axis]).contains(&point[axis]))
    }

    #[inline]
    pub(super) fn door_count(&self) -> u16 {
        self.sides[4] - self.sides[0]
    }
}

/// The stretch of a polygon's side that it shares with one neighbour.
#[derive(PartialEq)]
pub(super) struct Door {
    pub(super) span: [i32; 2],
    pub(super) to: Id,
    /// The place among the tile's corners of the one at each end, or a number beyond them.
    corners: [u16; 2],
}

/// A corner of a wall that juts out. Shortest ways turn nowhere else.
#[derive(PartialEq)]
pub(super) struct Corner {
    pub(super) at: Point,
    /// The signs of the quadrant that the wall fills.
    pub(super) wall: Point,
    /// The polygon beside the wall's face along each axis.
    pub(super) beside: [Id; 2],
}

#[derive(Default, PartialEq)]
pub(super) struct Tile {
    pub(super) polygons: Vec<Polygon>,
    doors: Vec<Door>,
    corners: Vec<Corner>,
}

impl Tile {
    /// Joins a tile's rectangles to each other, and to those round it. All are in strips, from their tile's corner.
    pub(super) fn join<'a>(footprint: AgentShape, at: Cell, cut: impl Fn(Cell) -> Option<(usize, &'a [Rect])>) -> Self {
        let Some((_, own)) = cut(at).filter(|(_, own)| !own.is_empty()) else { return Self::default() };
        let mut joiner = Joiner {
            footprint,
            origin: [at.x * SIDE, at.y * SIDE],
            owners: vec![Id::WALL; WINDOW.area()],
            corners: vec![u16::MAX; WINDOW.area()],
            tile: Self::default(),
        };
        for step in Rect::new(-1, -1, 3, 3).cells() {
            let Some((number, rects)) = cut(at.offset(step.x, step.y)) else { continue };
            for (place, rect) in rects.iter().enumerate() {
                let rect = Rect { x: rect.x + step.x * SIDE, y: rect.y + step.y * SIDE, ..*rect };
                joiner.paint(rect.intersection(WINDOW), Id::new(number, place));
            }
        }
        own.iter().for_each(|&rect| joiner.add(rect));
        let mut tile = joiner.tile;
        tile.polygons.shrink_to_fit();
        tile.doors.shrink_to_fit();
        tile.corners.shrink_to_fit();
        tile
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.polygons) + size_of_val(&*self.doors) + size_of_val(&*self.corners)
    }

    /// The doors, in rising order, of the side at one end (0 or 1) of an axis.
    #[inline]
    pub(super) fn doors(&self, polygon: &Polygon, axis: usize, end: usize) -> &[Door] {
        let side = 2 * axis + end;
        &self.doors[polygon.sides[side].into()..polygon.sides[side + 1].into()]
    }

    #[inline]
    pub(super) fn corner(&self, door: &Door, end: usize) -> Option<&Corner> {
        self.corners.get(usize::from(door.corners[end]))
    }
}

/// A tile's strips, and one more all round.
const WINDOW: Rect = Rect::new(0, 0, SIDE, SIDE).grown(1);

struct Joiner {
    footprint: AgentShape,
    origin: Point,
    /// For each crossing of two strips in the window: its polygon, and the corner at its top left.
    owners: Vec<Id>,
    corners: Vec<u16>,
    tile: Tile,
}

impl Joiner {
    fn paint(&mut self, rect: Rect, id: Id) {
        if !rect.is_empty() {
            for y in rect.y..rect.bottom() {
                self.owners[WINDOW.index(Cell::new(rect.x, y))..][..rect.width as usize].fill(id);
            }
        }
    }

    fn owner(&self, [x, y]: Point) -> Id {
        self.owners[WINDOW.index(Cell::new(x, y))]
    }

    fn point(&self, strips: Point) -> Point {
        [0, 1].map(|axis| self.footprint.edge(self.origin[axis] + strips[axis]))
    }

    fn add(&mut self, rect: Rect) {
        let bounds = [[rect.x, rect.y], [rect.right(), rect.bottom()]];
        let mut sides = [self.tile.doors.len() as u16; 5];
        for (axis, end) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (line, mut first, limit) = (bounds[end][axis], bounds[0][1 - axis], bounds[1][1 - axis]);
            while first < limit {
                let beyond = |across| self.owner(on_axis(axis, line - 1 + end as i32, across));
                let to = beyond(first);
                let last = (first..limit).find(|&across| beyond(across) != to).unwrap_or(limit);
                if to != Id::WALL {
                    let ends = [first, last].map(|across| on_axis(axis, line, across));
                    let (span, corners) = (ends.map(|at| self.point(at)[1 - axis]), ends.map(|at| self.corner(at)));
                    self.tile.doors.push(Door { span, to, corners });
                }
                first = last;
            }
            sides[2 * axis + end + 1] = self.tile.doors.len() as u16;
        }
        self.tile.polygons.push(Polygon { bounds: bounds.map(|corner| self.point(corner)), sides });
    }

    fn corner(&mut self, at @ [x, y]: Point) -> u16 {
        let towards = |signs: Point| self.owner([x + signs[0].min(0), y + signs[1].min(0)]);
        let mut walls = [[-1, -1], [1, -1], [-1, 1], [1, 1]].into_iter().filter(|&signs| towards(signs) == Id::WALL);
        let index = WINDOW.index(Cell::new(x, y));
        if let (Some(wall), None, u16::MAX) = (walls.next(), walls.next(), self.corners[index]) {
            let beside = [towards([wall[0], -wall[1]]), towards([-wall[0], wall[1]])];
            self.corners[index] = self.tile.corners.len() as u16;
            self.tile.corners.push(Corner { at: self.point(at), wall, beside });
        }
        self.corners[index]
    }
}
