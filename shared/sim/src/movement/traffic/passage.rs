//! Finds narrow places by walking a route and measuring across it.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator, Rect, RouteId, RouteSample};

use crate::movement::batch_output::DelayedUnit;

/// A gap wider than this is open ground.
const WIDEST: Fx = Fx::from_int(12);
/// How far ahead of a queue its passage can be, in cells.
const QUEUE_CELLS: i32 = 40;
const ROOT_TWO: Fx = Fx::ratio(1414, 1000);

/// A straight line across a passage, from wall to wall.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct CrossSection {
    pub area: Rect,
    pub width: Fx,
}

/// The narrowest place on the route ahead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bottleneck {
    /// Its far end, which is the same wherever in the queue one stands.
    pub exit: CrossSection,
    /// The distance to its near end.
    pub distance: Fx,
}

/// The narrowest cross-section across a direction of travel, if there is one of at most `widest`.
#[inline]
pub(in crate::movement) fn cross_section_at(
    navigator: &Navigator,
    class: Class,
    at: Vec2,
    direction: Vec2,
    widest: Fx,
) -> Option<CrossSection> {
    let cell = Cell::of(at);
    let most = widest.floor();
    if !(1..=(most + 1) / 2).contains(&i32::from(navigator.clearance(class, cell))) {
        return None;
    }
    let section = |(x, y): (i32, i32)| {
        let length = if x == 0 || y == 0 { Fx::ONE } else { ROOT_TWO };
        if (direction.x * x + direction.y * y).abs() > length * Fx::ratio(3, 4) {
            return None;
        }
        let run = |side: i32| {
            (0..most).find(|n| !navigator.is_open(class, cell.offset(side * x * (n + 1), side * y * (n + 1))))
        };
        let (left, right) = (run(-1)?, run(1)?);
        let area = Rect::spanning(cell.offset(-x * left, -y * left), cell.offset(x * right, y * right));
        Some(CrossSection { area, width: length * (left + right + 1) }).filter(|section| section.width <= widest)
    };
    [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().filter_map(section).min_by_key(|section| section.width)
}

/// Iterator that walks a route a cell at a time, and gives each point with the direction there.
pub(super) struct RouteWalker<'a> {
    navigator: &'a Navigator,
    route: RouteId,
    at: Vec2,
    direction: Vec2,
    /// How far it goes on before it asks the route again.
    straight: Fx,
    /// The point at which it ended because the route has not been computed there.
    pub unknown: Option<Vec2>,
}

impl<'a> RouteWalker<'a> {
    pub(super) fn new(navigator: &'a Navigator, route: RouteId, from: Vec2) -> Self {
        Self { navigator, route, at: from, direction: Vec2::ZERO, straight: Fx::ZERO, unknown: None }
    }
}

impl Iterator for RouteWalker<'_> {
    type Item = (Vec2, Vec2);

    fn next(&mut self) -> Option<(Vec2, Vec2)> {
        if self.straight < Fx::ratio(1, 16) {
            let sample = self.navigator.guide(self.route, self.at);
            self.unknown = (sample == RouteSample::NotReady).then_some(self.at);
            let RouteSample::Go { target, .. } = sample else { return None };
            (self.direction, self.straight) = (target - self.at).direction_and_length();
            if self.straight < Fx::ratio(1, 16) {
                return None;
            }
        }
        let here = self.at;
        let length = self.straight.min(Fx::ONE);
        self.at = here + self.direction * length;
        self.straight -= length;
        Some((here, self.direction))
    }
}

/// The passage that a unit queues for, if any.
pub(super) fn bottleneck_ahead(navigator: &Navigator, route: RouteId, unit: &DelayedUnit) -> Option<Bottleneck> {
    let mut best: Option<Bottleneck> = None;
    let mut last = 0;
    for (cells, (at, direction)) in (0..QUEUE_CELLS).zip(RouteWalker::new(navigator, route, unit.at)) {
        let widest = best.map_or(WIDEST, |best| best.exit.width);
        let Some(exit) = cross_section_at(navigator, unit.body.class(), at, direction, widest) else { continue };
        match &mut best {
            Some(best) if exit.width == widest && cells <= last + 2 => best.exit = exit,
            Some(_) if exit.width == widest => continue,
            _ => best = Some(Bottleneck { exit, distance: Fx::from_int(cells) }),
        }
        last = cells;
    }
    best
}
