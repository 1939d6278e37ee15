//! Straightens the kinks that gates leave in a path.

use crate::layer::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer};

/// The lengths of the stretches that each pass tries to replace.
const SPANS: [usize; 4] = [12, 32, 80, 20];

/// Replaces stretches of a path with direct ones, wherever those are open and cheaper.
pub(super) fn smooth(layer: &Layer, path: Vec<Cell>) -> Vec<Cell> {
    let mut old = Costed::default();
    path.iter().for_each(|&node| _ = old.push(node, layer.cost(node)));
    let (mut new, mut direct) = (Costed::default(), Costed::default());
    for span in SPANS {
        new.truncate(0);
        for piece in old.0.chunks(span / 3) {
            piece.iter().for_each(|stop| _ = new.push(stop.node, stop.cost));
            let first = new.0.len().saturating_sub(span + 1);
            let (from, to) = (new.0[first], new.0[new.0.len() - 1]);
            let cost = to.total - from.total;
            if u64::from(from.node.octile(to.node, STRAIGHT, DIAGONAL) * layer.least_cost) < cost
                && Shape::ALL.into_iter().any(|shape| direct.draw(layer, from.node, to.node, shape, cost))
            {
                new.truncate(first);
                direct.0.iter().for_each(|stop| _ = new.push(stop.node, stop.cost));
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
    old.0.iter().map(|stop| stop.node).collect()
}

/// The order of the straight and diagonal steps of a direct stretch.
#[derive(Clone, Copy)]
enum Shape {
    Even,
    DiagonalFirst,
    StraightFirst,
}

impl Shape {
    const ALL: [Self; 3] = [Self::Even, Self::DiagonalFirst, Self::StraightFirst];
}

#[derive(Clone, Copy)]
struct Stop {
    node: Cell,
    cost: u8,
    /// The cost of the path up to here.
    total: u64,
}

#[derive(Default)]
struct Costed(Vec<Stop>);

impl Costed {
    #[inline]
    fn push(&mut self, node: Cell, cost: u8) -> u64 {
        let total = self.0.last().map_or(0, |last| {
            let length = if last.node.x == node.x || last.node.y == node.y { STRAIGHT } else { DIAGONAL };
            last.total + u64::from(length / 2) * (u64::from(last.cost) + u64::from(cost))
        });
        self.0.push(Stop { node, cost, total });
        total
    }

    fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    /// Becomes the direct stretch between two nodes, and says whether that is open and costs less than `limit`.
    fn draw(&mut self, layer: &Layer, from: Cell, to: Cell, shape: Shape, limit: u64) -> bool {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (long, short) = (dx.abs().max(dy.abs()), dx.abs().min(dy.abs()));
        let straight = if dx.abs() > dy.abs() { (dx.signum(), 0) } else { (0, dy.signum()) };
        let (mut node, mut error) = (from, long / 2);
        self.truncate(0);
        self.push(from, layer.cost(from));
        (0..long).all(|step| {
            error += short;
            let is_diagonal = match shape {
                Shape::Even => error >= long,
                Shape::DiagonalFirst => step < short,
                Shape::StraightFirst => step >= long - short,
            };
            error -= if is_diagonal { long } else { 0 };
            let (dx, dy) = if is_diagonal { (dx.signum(), dy.signum()) } else { straight };
            let spot = layer.spots.get(node.offset(dx, dy));
            let is_open = spot.room > 1 || layer.can_step(node, dx, dy);
            node = node.offset(dx, dy);
            is_open && self.push(node, spot.cost) < limit
        })
    }
}
