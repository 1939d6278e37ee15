//! Walls as limits on a step.
//!
//! Each wall within reach becomes a line that the disc must stay behind. A step that respects them all can't enter a
//! wall or cross one, however long it is, and whatever is left of it slides along the wall.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator};

use super::{Constraint, PackedDisc};
use crate::movement::short_vec::{CELL, ShortVec, from_subcells, to_subcells};

/// Walls see discs as this much smaller, so that one exactly as wide as a gap slips through.
const WALL_SLACK: i32 = CELL / 40;
/// Deeper than this, a disc is not pressed against a wall but buried in it.
const BURIED: i32 = CELL / 16;
/// The depth by which rounding may leave a step inside a wall.
const TOLERANCE: i32 = CELL / 256;

/// The gap of a line that is no wall, but the only direction that a vehicle can move in. It comes first.
const RAIL: i32 = i32::MIN;

/// A line that one disc's step must not cross.
#[derive(Clone, Copy, Debug)]
pub(super) struct WallLine {
    /// The direction of the wall.
    normal: ShortVec,
    /// How far the disc can go that way.
    gap: i32,
    /// The disc's lane in its block.
    pub lane: u8,
}

/// Whether a wall may be within a disc's step, from the [clearance](Navigator::clearance) of its cell. Lengths are in
/// subcells.
#[inline]
pub(in crate::movement) fn is_near_wall(clearance: u8, radius: i32, stride: i32) -> bool {
    (i32::from(clearance) - 1) * CELL < radius.wrapping_add(stride)
}

/// Adds a vehicle's rail, and a deck's railings. Returns whether the disc is on a deck, where no other wall counts.
#[cold]
pub(super) fn add_constraints(constraint: &Constraint, disc: &PackedDisc, lane: u8, walls: &mut Vec<WallLine>) -> bool {
    if let Some(drive) = constraint.drive {
        walls.push(WallLine { normal: drive.heading, gap: RAIL, lane });
    }
    let railings = constraint.deck.iter().flat_map(|deck| deck.railings(disc.at(), from_subcells(disc.radius())));
    walls.extend(railings.map(|(normal, gap)| WallLine {
        normal: ShortVec::of(normal),
        gap: to_subcells(gap) + WALL_SLACK,
        lane,
    }));
    constraint.deck.is_some()
}

/// Adds the walls that a disc can reach in one step. Returns false, and adds none, if it is buried.
pub(super) fn find(
    navigator: &Navigator,
    class: Class,
    disc: &PackedDisc,
    lane: u8,
    walls: &mut Vec<WallLine>,
) -> bool {
    let before = walls.len();
    let is_open = navigator.is_open(class, Cell::of(disc.at()));
    if is_open {
        find_near(navigator, class, disc, lane, walls);
    }
    let free = is_open && walls[before..].iter().all(|wall| wall.gap > -BURIED);
    if !free {
        walls.truncate(before);
    }
    free
}

fn find_near(navigator: &Navigator, class: Class, disc: &PackedDisc, lane: u8, walls: &mut Vec<WallLine>) {
    let at = disc.at();
    let range = from_subcells(disc.radius() + disc.stride());
    let home = Cell::of(at);
    let corner = Vec2::new(range, range);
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
                walls.push(WallLine {
                    normal: ShortVec::of(direction),
                    gap: to_subcells(distance) - disc.radius() + WALL_SLACK,
                    lane,
                });
            }
        }
    }
}

/// Returns what is left of a step after sliding along the walls.
#[inline]
pub(super) fn slide(walls: &[WallLine], desired: ShortVec, stride: i32) -> ShortVec {
    if let [WallLine { normal: heading, gap: RAIL, .. }, walls @ ..] = walls {
        return drive_straight(walls, *heading, desired.along(*heading));
    }
    let mut step = desired;
    // Sliding along one wall can lead into another, so it may take a few rounds.
    for _ in 0..4 {
        let mut free = true;
        for wall in walls {
            let excess = step.along(wall.normal) - wall.gap.max(-stride / 2);
            if excess > 0 {
                let (x, y) = step.wide();
                let (back_x, back_y) = wall.normal.scaled(excess).wide();
                step = ShortVec::at_most(x - back_x, y - back_y, stride);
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
        slide_less(walls, desired, stride)
    }
}

/// Returns a vehicle's step, which does not slide but stops at the first wall.
#[cold]
fn drive_straight(walls: &[WallLine], heading: ShortVec, length: i32) -> ShortVec {
    let direction = heading.scaled(CELL * length.signum());
    let closing = walls.iter().map(|wall| (wall.gap.clamp(0, 2 * CELL), direction.along(wall.normal)));
    let free = closing.filter(|&(_, share)| share > TOLERANCE).map(|(gap, share)| gap * CELL / share);
    direction.scaled(free.fold(length.abs(), i32::min))
}

/// Retries [`slide`] with half the step. The lines at a gap's corners meet in a wedge, which a long step overshoots in
/// every tick unless it is cut short.
#[cold]
fn slide_less(walls: &[WallLine], desired: ShortVec, stride: i32) -> ShortVec {
    if desired.is_shorter_than(CELL / 4) { ShortVec::ZERO } else { slide(walls, desired.scaled(CELL / 2), stride) }
}
