//! Walls as limits on a step.
//!
//! Each wall within reach becomes a line that the disc must stay behind. A step that respects them all can't enter a
//! wall or cross one, however long it is, and whatever is left of it slides along the wall.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Navigator};

use super::Disc;
use crate::movement::step::{CELL, Step, cells, units};

/// Walls see discs as this much smaller, so that one exactly as wide as a gap slips through.
const PLAY: i32 = CELL / 40;
/// Deeper than this, a disc is not pressed against a wall but buried in it.
const BURIED: i32 = CELL / 16;
/// What rounding may leave of a step into a wall.
const TOLERANCE: i32 = CELL / 256;

#[derive(Clone, Copy, Debug)]
pub(super) struct Wall {
    /// The direction of the wall.
    normal: Step,
    /// How far the disc can go that way.
    gap: i32,
}

/// Adds the walls that a disc can reach in one step. Returns false, and adds none, if it is buried.
#[inline]
pub(super) fn find(navigator: &Navigator, disc: &Disc, walls: &mut Vec<Wall>) -> bool {
    let (cell, range) = (Cell::of(disc.at), cells(i32::from(disc.radius) + i32::from(disc.stride)));
    let room = i32::from(navigator.room(disc.class, cell));
    if room > range.ceil() {
        return true;
    }
    let before = walls.len();
    if room > 0 {
        find_near(navigator, disc, range, walls);
    }
    let free = room > 0 && walls[before..].iter().all(|wall| wall.gap > -BURIED);
    if !free {
        walls.truncate(before);
    }
    free
}

fn find_near(navigator: &Navigator, disc: &Disc, range: Fx, walls: &mut Vec<Wall>) {
    let (home, corner) = (Cell::of(disc.at), Vec2::new(range, range));
    let (first, last) = (Cell::of(disc.at - corner), Cell::of(disc.at + corner));
    let closed = |x: i32, y: i32| !navigator.is_open(disc.class, Cell::new(x, y));
    for y in first.y..=last.y {
        for x in (first.x..=last.x).filter(|&x| closed(x, y)) {
            // A closed cell next to it on our side hides this one. Counting it would put a bump in a flat wall.
            let (towards_x, towards_y) = ((home.x - x).signum(), (home.y - y).signum());
            if (towards_x != 0 && closed(x + towards_x, y)) || (towards_y != 0 && closed(x, y + towards_y)) {
                continue;
            }
            let nearest = |at: Fx, cell: i32| at.clamp(Fx::from_int(cell), Fx::from_int(cell + 1));
            let (direction, distance) =
                (Vec2::new(nearest(disc.at.x, x), nearest(disc.at.y, y)) - disc.at).direction_and_length();
            if distance < range {
                walls.push(Wall { normal: Step::of(direction), gap: units(distance) - i32::from(disc.radius) + PLAY });
            }
        }
    }
}

/// What the walls leave of a step.
#[inline]
pub(super) fn slide(walls: &[Wall], mut step: Step, stride: i32) -> Step {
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
    if walls.iter().all(|wall| step.along(wall.normal) <= wall.gap.max(0)) { step } else { Step::ZERO }
}
