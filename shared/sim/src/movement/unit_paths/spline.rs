//! Rounding a polyline with a Catmull-Rom spline.

use phalanx_math::{Fx, Vec2};

/// The points that stand for each span of the spline.
const SAMPLES: i32 = 4;

/// A smooth line through the corners, which leaves the first along `heading`. It is given without that first one.
///
/// The spline's knots are about `spacing` apart. A span that `is_free` refuses stays straight.
pub(super) fn round(corners: &[Vec2], heading: Vec2, spacing: Fx, is_free: impl Fn(Vec2, Vec2) -> bool) -> Vec<Vec2> {
    let mut knots =
        Vec::from_iter(corners.first().map(|&first| [first - heading * spacing, first]).into_iter().flatten());
    for (at, &corner) in corners.iter().enumerate().skip(1) {
        let last = knots[knots.len() - 1];
        // Knots that are unevenly spaced would make the spline loop.
        if last.is_within(spacing / 2, corner) && corners.get(at + 1).is_some_and(|&next| is_free(last, next)) {
            continue;
        }
        let pieces = (last.distance(corner) / spacing).ceil().max(1);
        knots.extend((1..pieces).map(|piece| last + (corner - last) * Fx::ratio(piece, pieces)).chain([corner]));
    }
    knots.extend(knots.last().copied());
    let span = |knots: &[Vec2]| {
        let curve = Vec::from_iter((0..SAMPLES).map(|at| point_of(knots, Fx::ratio(at, SAMPLES))).chain([knots[2]]));
        if curve.windows(2).all(|pair| is_free(pair[0], pair[1])) { curve[1..].to_vec() } else { vec![knots[2]] }
    };
    knots.windows(4).flat_map(span).collect()
}

/// The point at `t` between the middle two of four knots.
fn point_of(knots: &[Vec2], t: Fx) -> Vec2 {
    let [before, next, after] = [0, 2, 3].map(|at| knots[at] - knots[1]);
    let square = before * 2 + next * 4 - after;
    let cube = after - before - next * 3;
    knots[1] + ((cube * t + square) * t + next - before) * t / 2
}

#[cfg(test)]
mod tests {
    use phalanx_math::Angle;

    use super::*;

    #[test]
    fn a_corner_is_rounded_unless_a_wall_is_in_the_way() {
        let corners = [(0, 0), (12, 0), (12, 12)].map(|(x, y)| Vec2::from_ints(x, y));
        let sharpest = |line: &[Vec2]| {
            let turn = |it: &[Vec2]| Angle::of(it[1] - it[0]).turn_to(Angle::of(it[2] - it[1])).abs();
            i32::from(line.windows(3).map(turn).max().unwrap()) * 360 / 65_536
        };
        let free = round(&corners, Vec2::X, Fx::from_int(4), |_, _| true);
        assert!(corners[1..].iter().all(|corner| free.contains(corner)) && sharpest(&free) < 50, "{}", sharpest(&free));
        let is_inside = |at: Vec2| at.y >= Fx::ZERO && at.x <= Fx::from_int(12);
        let near_wall = round(&corners, Vec2::X, Fx::from_int(4), |from, to| is_inside(from) && is_inside(to));
        assert!(
            near_wall.iter().copied().all(is_inside) && sharpest(&near_wall) == 90 && !free.into_iter().all(is_inside)
        );
    }
}
