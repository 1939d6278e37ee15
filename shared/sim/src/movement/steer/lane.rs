//! Lanes, which give a route width. If all of a group headed for the same point at a corner, it would pass in single file.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use super::SteerContext;
use super::unit::SteeringUnit;
use crate::movement::group::{Group, Subgroup};
use crate::movement::motion::NO_LANE;
use crate::movement::task::Task;

/// A group with a smaller spread than this many of a member's radii passes a corner quickly enough as it is.
const LEAST_SPREAD_RADII: i32 = 4;
/// The most breadth that a group keeps at a corner.
const MAX_BREADTH: Fx = Fx::from_int(16);
/// A corner that is further away does not narrow the group yet.
const CORNER_RANGE: Fx = Fx::from_int(48);
const EDGE_LANE: i32 = i8::MAX as i32;

impl SteerContext<'_> {
    /// Moves a steering target that is at a corner outwards, to the unit's lane, as far as there is room.
    pub(super) fn lane_target(
        &self,
        unit: &mut SteeringUnit,
        group: &Group,
        subgroup: &Subgroup,
        corner: Vec2,
    ) -> Vec2 {
        let (class, radius) = (unit.body.class(), unit.body.radius());
        if group.spread < radius * LEAST_SPREAD_RADII || unit.motion.wheeled || unit.motion.task == Task::March {
            return corner;
        }
        if unit.motion.lane == NO_LANE {
            let lateral = (corner - subgroup.centre).normalized().cross(unit.at - subgroup.centre).to_fx();
            unit.motion.lane = (lateral.clamp(-group.spread, group.spread) / group.spread * EDGE_LANE).floor() as i8;
        }
        let is_at_wall = i32::from(self.navigator.clearance(class, Cell::of(corner))) <= unit.body.size().cells() + 1;
        if !is_at_wall || !unit.at.is_within(CORNER_RANGE, corner) {
            return corner;
        }
        let right = (corner - unit.at).normalized().perpendicular();
        let breadth = (group.spread * 2).min(MAX_BREADTH).floor();
        let room_towards = |side: i32| {
            let outward = right * side;
            let is_open = |cells: &i32| self.navigator.is_open(class, Cell::of(corner + outward * *cells));
            let room = (1..=breadth).take_while(is_open).count() as i32;
            // On the inner side the line to such a point cuts the wall.
            let probe = corner + outward * room.min(4);
            if room > 1 && self.navigator.can_walk(class, unit.at, probe, radius / 2) { room } else { 0 }
        };
        let (side, room) = match (room_towards(-1), room_towards(1)) {
            (room, 0) => (-1, room),
            (0, room) => (1, room),
            _ => return corner,
        };
        let share = Fx::ratio(EDGE_LANE + side * i32::from(unit.motion.lane), 2 * EDGE_LANE);
        let offset = right * side * ((Fx::from_int(room) - radius).max(Fx::ZERO) * share);
        [corner + offset, corner + offset / 2].into_iter().find(|&target| self.sees(unit, target)).unwrap_or(corner)
    }
}
