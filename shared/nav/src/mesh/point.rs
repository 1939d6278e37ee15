//! The mesh's coordinates, which are coarse enough for every product to be exact in 64 bits.

use phalanx_math::{Fx, Vec2, isqrt};

const SHIFT: u32 = 10;
const SPARE_BITS: u32 = Fx::FRACTION_BITS - SHIFT;

/// The side of a cell.
pub(super) const CELL: i32 = 1 << SHIFT;

/// A position or a direction in mesh coordinates. It is indexed by axis, so that one piece of code serves both.
pub(super) type Point = [i32; 2];

pub(super) fn to_mesh_point(position: Vec2) -> Point {
    [position.x, position.y].map(|part| part.to_bits().saturating_add(1 << (SPARE_BITS - 1)) >> SPARE_BITS)
}

pub(super) fn to_vec2([x, y]: Point) -> Vec2 {
    Vec2::new(Fx::from_bits(x << SPARE_BITS), Fx::from_bits(y << SPARE_BITS))
}

/// The point that is `along` on an axis, and `across` on the other.
#[inline]
pub(super) fn on_axis(axis: usize, along: i32, across: i32) -> Point {
    if axis == 0 { [along, across] } else { [across, along] }
}

#[inline]
pub(super) fn delta(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

#[inline]
pub(super) fn wide_mul(a: i32, b: i32) -> i64 {
    i64::from(a) * i64::from(b)
}

/// The cross product: above zero if `b` is turned from `a` as the y axis is from the x axis.
#[inline]
pub(super) fn cross(a: Point, b: Point) -> i64 {
    wide_mul(a[0], b[1]) - wide_mul(a[1], b[0])
}

/// The length of a vector, rounded down.
#[inline]
pub(super) fn length([x, y]: Point) -> u64 {
    isqrt(wide_mul(x, x) as u64 + wide_mul(y, y) as u64).into()
}

/// The length of a line of points. Each leg is rounded up, so it is never below the distance between the ends.
pub(super) fn length_along(points: &[Point]) -> u64 {
    points.windows(2).map(|leg| length(delta(leg[0], leg[1])) + 1).sum()
}
