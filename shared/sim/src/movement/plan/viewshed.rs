//! The ground round a point that a body can walk to in a straight line.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Class, Navigator};

/// A ray is cast in pieces of this length, which open ground answers for with one look-up.
const PIECE: Fx = Fx::from_int(12);
/// The number of bisections that find where in a piece a ray ends.
const BISECTIONS: u32 = 6;

/// A fan of rays from one point, each cast as far as it is needed. It answers for many places at the cost of a ray for
/// each unit of its rim, where asking the navigator takes a ray for each place.
///
/// The rays pass through points that are spread evenly along the sides of a square, so finding one takes no angle.
pub(super) struct Viewshed {
    pub class: Class,
    pub radius: Fx,
    centre: Vec2,
    /// The number of rays through half of a side.
    rays_an_octant: usize,
    rays: Vec<Ray>,
}

#[derive(Clone, Copy, Default)]
struct Ray {
    /// How far the body is known to get.
    reach: Fx,
    /// Whether it gets no further.
    has_ended: bool,
}

impl Viewshed {
    /// The rays are so close that the strips which the body sweeps along them touch at the `range`.
    pub(super) fn new(class: Class, radius: Fx, centre: Vec2, range: Fx) -> Self {
        let rays_an_octant = (range.ceil() * (Fx::ONE / radius).ceil() * 2 / 3).clamp(1, 1 << 11) as usize;
        Self { class, radius, centre, rays_an_octant, rays: vec![Ray::default(); 8 * rays_an_octant] }
    }

    /// Whether the rays on both sides of a point get as far as that.
    pub(super) fn contains(&mut self, navigator: &Navigator, point: Vec2) -> bool {
        let before = self.ray_before(point - self.centre);
        self.reaches(navigator, before, point) && self.reaches(navigator, before + 1, point)
    }

    /// The number of the last ray before a direction. It may be the number of rays, which stands for the first.
    fn ray_before(&self, mut direction: Vec2) -> usize {
        let mut side = 0;
        while direction.x < direction.y.abs() {
            direction = -direction.perpendicular();
            side += 1;
        }
        let [x, y] = [direction.x, direction.y].map(|part| i64::from(part.to_bits()));
        2 * side * self.rays_an_octant + ((x + y) * self.rays_an_octant as i64 / x.max(1)) as usize
    }

    #[inline]
    fn reaches(&mut self, navigator: &Navigator, number: usize, point: Vec2) -> bool {
        let number = number.checked_sub(self.rays.len()).unwrap_or(number);
        loop {
            let Ray { reach, has_ended } = self.rays[number];
            let is_reached = reach > Fx::ZERO && self.centre.is_within(reach, point);
            if is_reached || has_ended {
                return is_reached;
            }
            self.rays[number] = self.cast_piece(navigator, number, reach);
        }
    }

    /// Casts the piece of a ray that begins at a distance.
    fn cast_piece(&self, navigator: &Navigator, number: usize, from: Fx) -> Ray {
        let (half, side) = (self.rays_an_octant as i32, number / (2 * self.rays_an_octant));
        let on_first_side = Vec2::new(Fx::ONE, Fx::ratio(number as i32 % (2 * half) - half, half)).normalized();
        let direction = (0..side).fold(on_first_side, |direction, _| direction.perpendicular());
        let is_clear = |from: Fx, to: Fx| {
            navigator.can_walk(self.class, self.centre + direction * from, self.centre + direction * to, self.radius)
        };
        let (mut clear, mut blocked) = (from, from + PIECE);
        if is_clear(clear, blocked) {
            return Ray { reach: blocked, has_ended: false };
        }
        for _ in 0..BISECTIONS {
            let middle = (clear + blocked) / 2;
            *(if is_clear(clear, middle) { &mut clear } else { &mut blocked }) = middle;
        }
        Ray { reach: clear, has_ended: true }
    }
}

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;
    use phalanx_nav::{Grid, MoveClass, Rect, Terrain};

    use super::*;

    #[test]
    fn it_holds_nearly_all_that_is_in_sight_and_nothing_else() {
        let (mut rng, radius, centre) = (Rng::new(1), Fx::ratio(2, 5), Vec2::from_ints(50, 50));
        let mut grid = Grid::new(100, 100).unwrap();
        for _ in 0..12 {
            grid.fill(Rect::new(rng.range(0, 95), rng.range(0, 42), rng.range(1, 5), rng.range(1, 5)), Terrain::WALL);
        }
        let navigator = Navigator::new(&grid, &[MoveClass::ground()]).unwrap();
        let mut viewshed = Viewshed::new(Class(0), radius, centre, Fx::from_int(75));
        let (mut in_sight, mut held) = (0, 0);
        for _ in 0..5000 {
            let mut part = || rng.between(Fx::ZERO, Fx::from_int(100));
            let point = Vec2::new(part(), part());
            in_sight += u32::from(navigator.can_walk(Class(0), centre, point, radius));
            if viewshed.contains(&navigator, point) {
                held += 1;
                assert!(navigator.can_walk(Class(0), centre, point, radius * Fx::ratio(3, 4)), "{point:?}");
            }
        }
        assert!(in_sight < 4800 && held * 100 > in_sight * 96, "{held} of {in_sight}");
    }
}
