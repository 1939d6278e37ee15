//! The ground round a point that a body can walk to in a straight line.

use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::{Class, Navigator};

/// The number of bisections that find where a ray ends.
const BISECTIONS: u32 = 9;

/// A fan of rays from one point, each cast when it is first needed. It answers for many places at the cost of a ray for
/// each unit of its rim, where asking the navigator takes a ray for each place.
pub(super) struct Viewshed {
    pub class: Class,
    pub radius: Fx,
    centre: Vec2,
    range: Fx,
    /// How far the body gets along each ray.
    reaches: Vec<Option<Fx>>,
}

impl Viewshed {
    /// The rays are so close that the strips which the body sweeps along them touch at the `range`.
    pub(super) fn new(class: Class, radius: Fx, centre: Vec2, range: Fx) -> Self {
        let rays = (range.ceil() * 4 * (Fx::ONE / radius).ceil()).clamp(8, 1 << 14);
        Self { class, radius, centre, range, reaches: vec![None; rays as usize] }
    }

    /// Whether the rays on both sides of a point get as far as that.
    pub(super) fn contains(&mut self, navigator: &Navigator, point: Vec2) -> bool {
        let rays = self.reaches.len();
        let before = (usize::from(Angle::of(point - self.centre).0) * rays) >> u16::BITS;
        let reach = self.reach(navigator, before).min(self.reach(navigator, (before + 1) % rays));
        reach > Fx::ZERO && self.centre.is_within(reach, point)
    }

    fn reach(&mut self, navigator: &Navigator, ray: usize) -> Fx {
        let Self { class, radius, centre, range, .. } = *self;
        let rays = self.reaches.len() as i32;
        *self.reaches[ray].get_or_insert_with(|| {
            let direction = Angle::turns(ray as i32, rays).direction();
            let is_clear = |from: Fx, to: Fx| {
                navigator.can_walk(class, centre + direction * from, centre + direction * to, radius)
            };
            if is_clear(Fx::ZERO, range) {
                return range;
            }
            let (mut clear, mut blocked) = (Fx::ZERO, range);
            for _ in 0..BISECTIONS {
                let middle = (clear + blocked) / 2;
                *(if is_clear(clear, middle) { &mut clear } else { &mut blocked }) = middle;
            }
            clear
        })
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
