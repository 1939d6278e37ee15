//! Finds narrow places by walking a route and measuring across it.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator, Rect, RouteId, RouteSample};

use crate::movement::outcome::Held;

/// A gap wider than this is open ground.
const WIDEST: Fx = Fx::from_int(12);
/// How far ahead of a queue its passage can be, in cells.
const QUEUE_CELLS: i32 = 40;
const ROOT_TWO: Fx = Fx::ratio(1414, 1000);

/// A straight cut from wall to wall.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub area: Rect,
    pub width: Fx,
}

/// The narrowest place on the way ahead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Narrows {
    /// Its far end, which is the same wherever in the queue one stands.
    pub exit: Cut,
    /// The distance to its near end.
    pub distance: Fx,
}

/// The narrowest cut across a way, if there is one of at most `widest`.
#[inline]
pub(super) fn cut_at(navigator: &Navigator, class: Class, at: Vec2, way: Vec2, widest: Fx) -> Option<Cut> {
    let (cell, most) = (Cell::of(at), widest.floor());
    if !(1..=(most + 1) / 2).contains(&i32::from(navigator.clearance(class, cell))) {
        return None;
    }
    let cut = |(x, y): (i32, i32)| {
        let length = if x == 0 || y == 0 { Fx::ONE } else { ROOT_TWO };
        if (way.x * x + way.y * y).abs() > length * Fx::ratio(3, 4) {
            return None;
        }
        let run = |side: i32| {
            (0..most).find(|n| !navigator.is_open(class, cell.offset(side * x * (n + 1), side * y * (n + 1))))
        };
        let (left, right) = (run(-1)?, run(1)?);
        let area = Rect::spanning(cell.offset(-x * left, -y * left), cell.offset(x * right, y * right));
        Some(Cut { area, width: length * (left + right + 1) }).filter(|cut| cut.width <= widest)
    };
    [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().filter_map(cut).min_by_key(|cut| cut.width)
}

/// Walks a route a cell at a time, and gives each place with the direction there.
pub(super) struct Trail<'a> {
    navigator: &'a Navigator,
    route: RouteId,
    at: Vec2,
    way: Vec2,
    /// How far it goes on before it asks the route again.
    straight: Fx,
    /// Where it ended because the route has not been worked out there.
    pub unknown: Option<Vec2>,
}

impl<'a> Trail<'a> {
    pub(super) fn new(navigator: &'a Navigator, route: RouteId, from: Vec2) -> Self {
        Self { navigator, route, at: from, way: Vec2::ZERO, straight: Fx::ZERO, unknown: None }
    }
}

impl Iterator for Trail<'_> {
    type Item = (Vec2, Vec2);

    fn next(&mut self) -> Option<(Vec2, Vec2)> {
        if self.straight < Fx::ratio(1, 16) {
            let guidance = self.navigator.guide(self.route, self.at);
            self.unknown = (guidance == RouteSample::NotReady).then_some(self.at);
            let RouteSample::Go { target, .. } = guidance else { return None };
            (self.way, self.straight) = (target - self.at).direction_and_length();
            if self.straight < Fx::ratio(1, 16) {
                return None;
            }
        }
        let (here, length) = (self.at, self.straight.min(Fx::ONE));
        (self.at, self.straight) = (here + self.way * length, self.straight - length);
        Some((here, self.way))
    }
}

/// The passage that a unit queues for, if any.
pub(super) fn narrows_ahead(navigator: &Navigator, route: RouteId, unit: &Held) -> Option<Narrows> {
    let (mut best, mut last): (Option<Narrows>, i32) = (None, 0);
    for (cells, (at, way)) in (0..QUEUE_CELLS).zip(Trail::new(navigator, route, unit.at)) {
        let widest = best.map_or(WIDEST, |best| best.exit.width);
        let Some(exit) = cut_at(navigator, unit.body.class(), at, way, widest) else { continue };
        match &mut best {
            Some(best) if exit.width == widest && cells <= last + 2 => best.exit = exit,
            Some(_) if exit.width == widest => continue,
            _ => best = Some(Narrows { exit, distance: Fx::from_int(cells) }),
        }
        last = cells;
    }
    best
}
