//! Shortest paths at any angle by brute force, for the mesh to be held against.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AgentShape, Cell, Navigator, Rect};

use crate::common::GROUND;

type Point = [i64; 2];

/// Boxes that the middle of a unit may touch, but not enter.
pub(crate) struct Obstacles(Vec<[Point; 2]>);

impl Obstacles {
    /// The boxes that a path for the shape must keep out of.
    pub(crate) fn of(nav: &Navigator, shape: AgentShape) -> Self {
        let AgentShape::Square(size) = shape else { return Self::of_point(nav) };
        Self::grown(nav, size.radius() - Fx::ratio(2, 1024))
    }

    fn grown(nav: &Navigator, margin: Fx) -> Self {
        Self(walls(nav).map(|cell| box_of(Rect::spanning(cell, cell), margin)).collect())
    }

    /// The obstacles for a point, which must also not slip along the seam of two walls, or through the corner where
    /// they meet.
    fn of_point(nav: &Navigator) -> Self {
        let mut all = Self::grown(nav, Fx::ZERO);
        for cell in walls(nav) {
            let is_wall = |dx, dy| !nav.is_open(GROUND, cell.offset(dx, dy));
            for (dx, dy) in [(1, 0), (0, 1)].into_iter().filter(|&(dx, dy)| is_wall(dx, dy)) {
                all.0.push(box_of(Rect::spanning(cell, cell.offset(dx, dy)), Fx::ZERO));
            }
            for dx in [-1, 1].into_iter().filter(|&dx| is_wall(dx, 1) && !is_wall(dx, 0) && !is_wall(0, 1)) {
                all.0.push(box_of(Rect::new(cell.x + dx.max(0), cell.y + 1, 0, 0), Fx::EPSILON));
            }
        }
        all
    }

    pub(crate) fn allow(&self, from: Vec2, to: Vec2) -> bool {
        let [a, b] = [from, to].map(bits);
        !self.0.iter().any(|&[low, high]| {
            let sides = || {
                let side = |[x, y]: Point| ((x - a[0]) * (b[1] - a[1]) - (y - a[1]) * (b[0] - a[0])).signum();
                [low, high, [low[0], high[1]], [high[0], low[1]]].map(side)
            };
            (0..2).all(|i| a[i].min(b[i]) < high[i] && a[i].max(b[i]) > low[i])
                && (a == b || (sides().contains(&1) && sides().contains(&-1)))
        })
    }
}

/// A visibility graph: the corners of all walls, and which of them see each other.
pub(crate) struct VisibilityGraph {
    obstacles: Obstacles,
    corners: Vec<Vec2>,
    edges: Vec<Vec<(usize, f64)>>,
}

impl VisibilityGraph {
    pub(crate) fn of(nav: &Navigator, shape: AgentShape) -> Self {
        // With the least bit of width, a point passes no seam.
        let margin = if shape == AgentShape::Point { Fx::EPSILON } else { shape.size().radius() };
        let (obstacles, mut corners) = (Obstacles::grown(nav, margin), Vec::new());
        for (cell, [dx, dy]) in walls(nav).flat_map(|cell| [[1, 1], [1, -1], [-1, 1], [-1, -1]].map(|it| (cell, it))) {
            let corner = cell.centre() + Vec2::from_ints(dx, dy) * (Fx::HALF + margin);
            let juts = nav.is_open(GROUND, cell.offset(dx, 0)) && nav.is_open(GROUND, cell.offset(0, dy));
            corners.extend((juts && obstacles.allow(corner, corner)).then_some(corner));
        }
        let edges = corners.iter().map(|&corner| seen(&obstacles, &corners, corner)).collect();
        Self { obstacles, corners, edges }
    }

    /// Dijkstra's algorithm, with each link as one more edge of the given length.
    pub(crate) fn shortest(&self, from: Vec2, to: Vec2, links: &[([Vec2; 2], f64)]) -> Option<f64> {
        let (mut places, mut edges, first) = (self.corners.clone(), self.edges.clone(), self.corners.len());
        for place in [from, to].into_iter().chain(links.iter().flat_map(|link| link.0)) {
            let own = seen(&self.obstacles, &places, place);
            own.iter().for_each(|&(other, length)| edges[other].push((places.len(), length)));
            places.push(place);
            edges.push(own);
        }
        (first + 2..).step_by(2).zip(links).for_each(|(mouth, link)| edges[mouth].push((mouth + 1, link.1)));
        let (mut lengths, mut open) = (vec![f64::INFINITY; places.len()], Vec::from_iter(0..places.len()));
        lengths[first] = 0.0;
        while let Some(at) = (0..open.len()).min_by(|&a, &b| lengths[open[a]].total_cmp(&lengths[open[b]])) {
            let next = open.swap_remove(at);
            edges[next].iter().for_each(|&(to, length)| lengths[to] = lengths[to].min(lengths[next] + length));
        }
        Some(lengths[first + 1]).filter(|length| length.is_finite())
    }
}

fn seen(obstacles: &Obstacles, places: &[Vec2], from: Vec2) -> Vec<(usize, f64)> {
    let visible = places.iter().enumerate().filter(|&(_, &to)| obstacles.allow(from, to));
    visible.map(|(number, &to)| (number, from.distance(to).to_f64())).collect()
}

/// The closed cells, including those round the map.
fn walls(nav: &Navigator) -> impl Iterator<Item = Cell> {
    nav.bounds().grown(1).cells().filter(|&cell| !nav.is_open(GROUND, cell))
}

fn box_of(rect: Rect, margin: Fx) -> [Point; 2] {
    let margin = Vec2::new(margin, margin);
    [Vec2::from_ints(rect.x, rect.y) - margin, Vec2::from_ints(rect.right(), rect.bottom()) + margin].map(bits)
}

fn bits(place: Vec2) -> Point {
    [place.x, place.y].map(|part| part.to_bits().into())
}
