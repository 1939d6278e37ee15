//! Swept-disc tests: whether a disc can move in a straight line.

use phalanx_math::{Fx, Vec2};

use crate::chunked_grid::ChunkedGrid;
use crate::clearance::MAX_CLEARANCE;
use crate::{Cell, Rect};

const ONE: i64 = Fx::ONE.to_bits() as i64;

/// How deep a disc may dip into a wall and still count as clear, so that one which rests on a wall can leave it.
const TOLERANCE: i64 = ONE / 64;

type Point = [i64; 2];

/// Whether a disc that moves from one point to another stays out of every closed cell.
pub(crate) fn can_walk(clearance: &ChunkedGrid<u8>, from: Vec2, to: Vec2, radius: Fx) -> bool {
    if clearance.get(Cell::of(from)) == 0 || clearance.get(Cell::of(to)) == 0 {
        return false;
    }
    let [from, to] = [from, to].map(|point| [point.x, point.y].map(|part| i64::from(part.to_bits())));
    let radius = (i64::from(radius.to_bits()) - TOLERANCE).max(1);
    let span = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
    let point_at = |done: i64| [from[0] + (to[0] - from[0]) * done / span, from[1] + (to[1] - from[1]) * done / span];
    let free_within = |clearance: u8| (i64::from(clearance) - 1) * ONE - radius;
    let longest_step = free_within(MAX_CLEARANCE);
    let mut done = 0;
    let mut at = from;
    loop {
        // In open ground all steps are equal, so the CPU can start on the next before this one's cell is read.
        while longest_step >= ONE && done + longest_step < span && clearance.get(cell_of(at)) == MAX_CLEARANCE {
            done += longest_step;
            at = point_at(done);
        }
        let free = free_within(clearance.get(cell_of(at)));
        done += free.max(ONE);
        let next = if done >= span { to } else { point_at(done) };
        if free < ONE && (done - ONE + free < span) && !is_clear(clearance, at, next, radius) {
            return false;
        }
        if done >= span {
            return true;
        }
        at = next;
    }
}

fn cell_of(point: Point) -> Cell {
    Cell::new((point[0] >> Fx::FRACTION_BITS) as i32, (point[1] >> Fx::FRACTION_BITS) as i32)
}

/// The exact test, for a move of at most one cell along each axis.
fn is_clear(clearance: &ChunkedGrid<u8>, a: Point, b: Point, radius: i64) -> bool {
    let first = cell_of([0, 1].map(|i| a[i].min(b[i]) - radius));
    let last = cell_of([0, 1].map(|i| a[i].max(b[i]) + radius));
    let Rect { width, height, .. } = clearance.bounds();
    for y in first.y.max(-1)..last.y.min(height) + 1 {
        let mut x = first.x.max(-1);
        while x <= last.x.min(width) {
            let cell = Cell::new(x, y);
            let open_cells = clearance.get(cell);
            if open_cells == 0 && touches(cell, a, b, radius) {
                return false;
            }
            // Clearance is a Chebyshev distance, so that many cells of the row are open.
            x += i32::from(open_cells.max(1));
        }
    }
    true
}

/// Whether a disc that moves from `a` to `b` overlaps a cell.
fn touches(cell: Cell, a: Point, b: Point, radius: i64) -> bool {
    let low = [cell.x, cell.y].map(|part| i64::from(part) * ONE);
    let holds = |end: Point| {
        let [dx, dy] = [0, 1].map(|i| end[i] - end[i].clamp(low[i], low[i] + ONE));
        dx * dx + dy * dy < radius * radius
    };
    if holds(a) || holds(b) {
        return true;
    }
    let delta = [b[0] - a[0], b[1] - a[1]];
    let square = delta[0] * delta[0] + delta[1] * delta[1];
    let mut sides = [false; 2];
    for corner in [[0, 0], [ONE, 0], [0, ONE], [ONE, ONE]] {
        let [x, y] = [0, 1].map(|i| low[i] + corner[i] - a[i]);
        let (along, across) = (x * delta[0] + y * delta[1], x * delta[1] - y * delta[0]);
        if 0 < along && along < square && i128::from(across).pow(2) < i128::from(radius * radius) * i128::from(square) {
            return true;
        }
        sides[usize::from(across > 0)] = true;
    }
    sides == [true; 2] && (0..2).all(|i| a[i].min(b[i]) <= low[i] + ONE && a[i].max(b[i]) >= low[i])
}
