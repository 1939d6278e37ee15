//! Walls as limits on a step.
//!
//! Each wall within reach becomes a line that the disc must stay behind. A step that respects them all can't enter a
//! wall or cross one, however long it is, and whatever is left of it slides along the wall.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator};

use super::{Compressed, Fixture};
use crate::movement::step::{CELL, Step, cells, units};

/// Walls see discs as this much smaller, so that one exactly as wide as a gap slips through.
const PLAY: i32 = CELL / 40;
/// Deeper than this, a disc is not pressed against a wall but buried in it.
const BURIED: i32 = CELL / 16;
/// What rounding may leave of a step into a wall.
const TOLERANCE: i32 = CELL / 256;

/// The gap of a line that is no wall, but the only direction that a vehicle can move in. It comes first.
const RAIL: i32 = i32::MIN;

#[derive(Clone, Copy, Debug)]
pub(super) struct Wall {
    /// The direction of the wall.
    normal: Step,
    /// How far the disc can go that way.
    gap: i32,
    /// The disc's lane in its block.
    pub lane: u8,
}

/// Whether a wall may be within a disc's step, from the [room](Navigator::clearance) of its cell. Lengths are in the units of a step.
#[inline]
pub(in crate::movement) fn is_walled(room: u8, radius: i32, stride: i32) -> bool {
    (i32::from(room) - 1) * CELL < radius.wrapping_add(stride)
}

/// Adds a vehicle's rail, and a deck's railings. Returns whether the disc is on a deck, where no other wall counts.
#[cold]
pub(super) fn fix(fixture: &Fixture, disc: &Compressed, lane: u8, walls: &mut Vec<Wall>) -> bool {
    walls.extend(fixture.drive.map(|drive| Wall { normal: drive.heading, gap: RAIL, lane }));
    let railings = fixture.deck.iter().flat_map(|deck| deck.railings(disc.at(), cells(disc.radius())));
    walls.extend(railings.map(|(normal, gap)| Wall { normal: Step::of(normal), gap: units(gap) + PLAY, lane }));
    fixture.deck.is_some()
}

/// Adds the walls that a disc can reach in one step. Returns false, and adds none, if it is buried.
pub(super) fn find(navigator: &Navigator, class: Class, disc: &Compressed, lane: u8, walls: &mut Vec<Wall>) -> bool {
    let (before, is_open) = (walls.len(), navigator.is_open(class, Cell::of(disc.at())));
    if is_open {
        find_near(navigator, class, disc, lane, walls);
    }
    let free = is_open && walls[before..].iter().all(|wall| wall.gap > -BURIED);
    if !free {
        walls.truncate(before);
    }
    free
}

fn find_near(navigator: &Navigator, class: Class, disc: &Compressed, lane: u8, walls: &mut Vec<Wall>) {
    let (at, range) = (disc.at(), cells(disc.radius() + disc.stride()));
    let (home, corner) = (Cell::of(at), Vec2::new(range, range));
    let (first, last) = (Cell::of(at - corner), Cell::of(at + corner));
    let closed = |x: i32, y: i32| !navigator.is_open(class, Cell::new(x, y));
    for y in first.y..=last.y {
        for x in (first.x..=last.x).filter(|&x| closed(x, y)) {
            // A closed cell next to it on our side hides this one. Counting it would put a bump in a flat wall.
            let (towards_x, towards_y) = ((home.x - x).signum(), (home.y - y).signum());
            if (towards_x != 0 && closed(x + towards_x, y)) || (towards_y != 0 && closed(x, y + towards_y)) {
                continue;
            }
            let nearest = |at: Fx, cell: i32| at.clamp(Fx::from_int(cell), Fx::from_int(cell + 1));
            let (direction, distance) = (Vec2::new(nearest(at.x, x), nearest(at.y, y)) - at).direction_and_length();
            if distance < range {
                walls.push(Wall { normal: Step::of(direction), gap: units(distance) - disc.radius() + PLAY, lane });
            }
        }
    }
}

/// What the walls leave of a step.
#[inline]
pub(super) fn slide(walls: &[Wall], wish: Step, stride: i32) -> Step {
    if let [Wall { normal: heading, gap: RAIL, .. }, walls @ ..] = walls {
        return roll(walls, *heading, wish.along(*heading));
    }
    let mut step = wish;
    // Sliding along one wall can lead into another, so it may take a few rounds.
    for _ in 0..4 {
        let mut free = true;
        for wall in walls {
            let excess = step.along(wall.normal) - wall.gap.max(-stride / 2);
            if excess > 0 {
                let ((x, y), (back_x, back_y)) = (step.wide(), wall.normal.scaled(excess).wide());
                step = Step::at_most(x - back_x, y - back_y, stride);
                free &= excess <= TOLERANCE;
            }
        }
        if free {
            return step;
        }
    }
    if walls.iter().all(|wall| step.along(wall.normal) <= wall.gap.max(0)) {
        step
    } else {
        slide_less(walls, wish, stride)
    }
}

/// A vehicle slides along nothing. It stops at the first wall.
#[cold]
fn roll(walls: &[Wall], heading: Step, length: i32) -> Step {
    let way = heading.scaled(CELL * length.signum());
    let closing = walls.iter().map(|wall| (wall.gap.clamp(0, 2 * CELL), way.along(wall.normal)));
    let free = closing.filter(|&(_, share)| share > TOLERANCE).map(|(gap, share)| gap * CELL / share);
    way.scaled(free.fold(length.abs(), i32::min))
}

/// The lines at a gap's corners meet in a wedge. A long step overshoots that in every tick, unless it is cut short.
#[cold]
fn slide_less(walls: &[Wall], wish: Step, stride: i32) -> Step {
    if wish.is_shorter_than(CELL / 4) { Step::ZERO } else { slide(walls, wish.scaled(CELL / 2), stride) }
}
