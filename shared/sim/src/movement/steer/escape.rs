//! The way out for a unit that has been built over.

use std::collections::{BTreeMap, VecDeque};

use phalanx_math::Vec2;
use phalanx_nav::{Cell, Navigator};

use crate::Body;

/// The most cells that are searched for a way round a wall.
const MAX_CELLS: usize = 1024;

/// Returns the point that a buried unit heads for. It passes under buildings, and through a wall only if it is in one
/// or has no other way.
pub(super) fn escape_target(navigator: &Navigator, body: &Body, at: Vec2) -> Vec2 {
    let class = &navigator.classes()[usize::from(body.class().0)];
    let is_passable = |cell| navigator.terrain(cell).is_some_and(|terrain| class.cost(terrain).is_some());
    let exit = navigator.nearest_open(body.class(), body.size(), at).unwrap_or(at);
    let start = Cell::of(at);
    let samples = 2 * Cell::of(at).steps_to(Cell::of(exit)) as i32 + 1;
    let mut line = (1..=samples).map(|sample| Cell::of(at + (exit - at) / samples * sample));
    if !is_passable(start) || line.all(is_passable) {
        return exit;
    }
    // Each cell is known by the first step towards it.
    let mut first_steps = BTreeMap::from([(start, start)]);
    let mut queue = VecDeque::from([start]);
    while let Some(cell) = queue.pop_front().filter(|_| first_steps.len() < MAX_CELLS) {
        let first = first_steps[&cell];
        if navigator.can_walk(body.class(), cell.centre(), cell.centre(), body.radius()) {
            return first.centre();
        }
        for next in [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(dx, dy)| cell.offset(dx, dy)) {
            if is_passable(next) && !first_steps.contains_key(&next) {
                first_steps.insert(next, if cell == start { next } else { first });
                queue.push_back(next);
            }
        }
    }
    exit
}
