//! Rasterising shapes: which cells an object covers.
//!
//! A shape covers the cells whose centres it holds. Where it is so thin that it passes between two centres, dropout
//! control adds a cell, as in a font rasteriser. So a thin wall has no gaps, and no shape vanishes.
#![allow(clippy::float_arithmetic, reason = "a map is read once, by the host; a match only ever sees the result")]

use std::f64::consts::TAU;

use phalanx_nav::{Cell, Rect};

use super::geometry::{Affine, Point, to_point};
use crate::{ObjectShape, OrientedBox};

/// The most work for one map, in painted cells. It is enough to cover the largest map 16 times.
const MAX_WORK: u64 = 1 << 28;
/// The work that is charged for a corner, a scan line, or its crossing with an edge.
const STEP_WORK: u64 = 8;
/// Corners are rounded to this fraction of a cell, so that an edge through a row of centres is exactly on it.
const CORNER_STEPS_A_CELL: f64 = 4096.0;

/// How much a shape narrows from one row to the next towards a corner, in cells. The end of a thin wall narrows less.
const MIN_TAPER: f64 = 0.25;

/// The corners of a shape. Curves become enough corners to be right within a thousandth of a cell.
pub(super) fn outline(shape: &ObjectShape) -> Vec<Point> {
    let (bounds, radii) = match shape {
        ObjectShape::Point(point) => return vec![to_point(*point)],
        ObjectShape::Polygon(points) | ObjectShape::Polyline(points) => {
            return points.iter().copied().map(to_point).collect();
        }
        ObjectShape::Rectangle(bounds) | ObjectShape::Tile(bounds) | ObjectShape::Text(bounds, _) => (bounds, [0.0; 2]),
        ObjectShape::Ellipse(bounds) => (bounds, to_point(bounds.size).map(|side| side / 2.0)),
        ObjectShape::Capsule(bounds) => (bounds, [bounds.size.x.min(bounds.size.y).to_f64() / 2.0; 2]),
    };
    rounded_box(bounds, radii)
}

fn rounded_box(bounds: &OrientedBox, radii: Point) -> Vec<Point> {
    let to_cells = Affine::rotation(bounds.degrees.to_f64()).then(Affine::translation(to_point(bounds.middle)));
    let steps = (20.0 * radii[0].max(radii[1]).sqrt()).ceil() as u32;
    let size = to_point(bounds.size);
    let mut points = Vec::new();
    for (quarter, signs) in (0..).zip([[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]) {
        for step in 0..=steps {
            let angle = TAU / 4.0 * (f64::from(quarter) + f64::from(step) / f64::from(steps.max(1)));
            let direction = [angle.cos(), angle.sin()];
            let point =
                [0, 1].map(|axis| signs[axis] * (size[axis] / 2.0 - radii[axis]) + radii[axis] * direction[axis]);
            points.push(to_cells.point(point));
        }
    }
    points
}

/// Two opposite corners of the cells whose centres lie in the box around a shape, or of the cells nearest to it.
pub(super) fn corner_cells(shape: &ObjectShape) -> [Cell; 2] {
    let points = outline(shape);
    let middle = Cell::of(shape.middle());
    let [left, top] = [0, 1].map(|axis| points.iter().map(|point| first_centre_from(point[axis])).min());
    let [right, bottom] = [0, 1].map(|axis| points.iter().map(|point| first_centre_from(point[axis]) - 1).max());
    [
        Cell::new(left.unwrap_or(middle.x).min(middle.x), top.unwrap_or(middle.y).min(middle.y)),
        Cell::new(right.unwrap_or(middle.x).max(middle.x), bottom.unwrap_or(middle.y).max(middle.y)),
    ]
}

/// The error of a map whose shapes are too much work.
#[derive(Debug, thiserror::Error)]
#[error("the objects and collision shapes cover more than {MAX_WORK} cells in all")]
pub(super) struct TooMuchWork;

/// Rasterises the shapes of one map, within a limit on the work for all of them.
#[derive(Debug, Default)]
pub(super) struct Rasteriser {
    work: u64,
}

impl Rasteriser {
    /// The cells in `window` that a shape covers, as rectangles that may overlap.
    pub(super) fn cover(&mut self, shape: &ObjectShape, window: Rect) -> Result<Vec<Rect>, TooMuchWork> {
        let snap = |point: Point| point.map(|part| (part * CORNER_STEPS_A_CELL).round() / CORNER_STEPS_A_CELL);
        let mut points = Vec::from_iter(outline(shape).into_iter().map(snap));
        self.charge(STEP_WORK * (points.len() as u64 + 1))?;
        let mut covered = Vec::new();
        if let ObjectShape::Polyline(_) = shape {
            covered.extend(points.iter().map(|&point| cell_at(point)));
            // A line is a polygon without an area, which dropout control draws.
            points.extend(points.clone().into_iter().rev());
        }
        let is_line = matches!(shape, ObjectShape::Polyline(_));
        covered.extend(self.scan(&points, window.y..window.bottom(), is_line)?);
        let transposed = Vec::from_iter(points.iter().map(|&[x, y]| [y, x]));
        let columns = self.scan(&transposed, window.x..window.right(), is_line)?;
        // A column's runs of several cells are all in the rows already.
        covered.extend(columns.iter().filter(|run| run.width == 1).map(|run| Rect::new(run.y, run.x, 1, 1)));
        if covered.is_empty() && !points.is_empty() {
            covered.push(cell_at(to_point(shape.middle())));
        }
        covered = covered.into_iter().map(|run| run.intersection(window)).filter(|run| !run.is_empty()).collect();
        self.charge(covered.iter().map(|run| run.width as u64).sum())?;
        Ok(covered)
    }

    pub(super) fn charge(&mut self, work: u64) -> Result<(), TooMuchWork> {
        self.work += work;
        if self.work > MAX_WORK { Err(TooMuchWork) } else { Ok(()) }
    }

    /// The runs of cells that a polygon covers in these rows, by the even-odd rule.
    fn scan(&mut self, points: &[Point], rows: std::ops::Range<i32>, is_line: bool) -> Result<Vec<Rect>, TooMuchWork> {
        let row_at = |y: f64| first_centre_from(y).clamp(rows.start - 1, rows.end + 1);
        let ends = points.iter().map(|point| row_at(point[1]));
        let (top, bottom) = (ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0));
        self.charge(STEP_WORK * (bottom - top) as u64)?;
        // With an empty row on each side, so that every row has two neighbours.
        let mut crossings = vec![Vec::new(); (bottom - top) as usize + 2];
        for (&a, &b) in points.iter().zip(points.iter().cycle().skip(1)) {
            let (high, low) = if a[1] <= b[1] { (a, b) } else { (b, a) };
            let crossed = row_at(high[1])..row_at(low[1]);
            self.charge(STEP_WORK * crossed.len() as u64)?;
            for row in crossed {
                let x = high[0] + (f64::from(row) + 0.5 - high[1]) * (low[0] - high[0]) / (low[1] - high[1]);
                crossings[(row - top) as usize + 1].push(x);
            }
        }
        for row in &mut crossings {
            row.sort_by(f64::total_cmp);
        }
        let mut runs = Vec::new();
        for (row, near) in (top..).zip(crossings.windows(3)) {
            for &span @ [left, right] in near[1].as_chunks().0 {
                let (first, end) = (first_centre_from(left), first_centre_from(right));
                if first < end {
                    runs.push(Rect::new(first, row, end - first, 1));
                } else if is_line || !is_tip(span, &near[0], &near[2]) {
                    runs.push(cell_at([left.midpoint(right), f64::from(row)]));
                }
            }
        }
        Ok(runs)
    }
}

/// The first row or column whose centre is at or after a coordinate.
fn first_centre_from(coordinate: f64) -> i32 {
    (coordinate - 0.5).ceil() as i32
}

fn cell_at([x, y]: Point) -> Rect {
    let cell = Cell::new(x.floor() as i32, y.floor() as i32);
    Rect::spanning(cell, cell)
}

/// Whether a span without a centre only ends a wider part of the shape, as at a corner, and so needs no cell.
fn is_tip([left, right]: [f64; 2], above: &[f64], below: &[f64]) -> bool {
    let touching = |crossings: &[f64]| {
        let spans: &[[f64; 2]] = crossings.as_chunks().0;
        spans.get(spans.partition_point(|span| span[1] < left - 1.0)).copied().filter(|span| span[0] <= right + 1.0)
    };
    match (touching(above), touching(below)) {
        (Some([from, to]), None) | (None, Some([from, to])) => {
            first_centre_from(from) < first_centre_from(to) && to - from > right - left + MIN_TAPER
        }
        _ => false,
    }
}
