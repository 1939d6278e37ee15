//! Lanes, which give a route width. If all of a group headed for the same point at a corner, it would pass in single file.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use super::SteerContext;
use super::unit::SteeringUnit;
use crate::movement::group::{Group, Subgroup};
use crate::movement::motion::{LaneArc, NO_LANE};
use crate::movement::short_vec::ShortVec;
use crate::movement::task::Task;

/// A group with a smaller spread than this many of a member's radii passes a corner quickly enough as it is.
const LEAST_SPREAD_RADII: i32 = 4;
/// The most breadth that a group keeps at a corner.
const MAX_BREADTH: Fx = Fx::from_int(16);
/// In a narrower gap, keeping to lanes would only hold up those who press in from the sides.
const LEAST_ROOM: i32 = 6;
/// A corner that is further away does not narrow the group yet.
const CORNER_RANGE: Fx = Fx::from_int(48);
/// The length of lane that has to be clear ahead of a unit.
const LOOK_AHEAD: Fx = Fx::from_int(4);
const EDGE_LANE: i32 = i8::MAX as i32;

impl SteerContext<'_> {
    /// Gives a unit whose route bends at `corner` the arc on which its lane goes round that, as far as there is room.
    pub(super) fn choose_arc(&self, unit: &mut SteeringUnit, group: &Group, subgroup: &Subgroup, corner: Vec2) {
        let (class, radius) = (unit.body.class(), unit.body.radius());
        if group.spread < radius * LEAST_SPREAD_RADII || unit.motion.wheeled || unit.motion.task != Task::MoveToArea {
            return;
        }
        let current = unit.motion.arc.corner_and_offset();
        if current.is_some_and(|(current, _)| Cell::of(current) == Cell::of(corner)) {
            return;
        }
        if unit.motion.lane == NO_LANE {
            let lateral = (corner - subgroup.centre).normalized().cross(unit.at - subgroup.centre).to_fx();
            unit.motion.lane = (lateral.clamp(-group.spread, group.spread) / group.spread * EDGE_LANE).floor() as i8;
        }
        let is_at_wall = i32::from(self.navigator.clearance(class, Cell::of(corner))) <= unit.body.size().cells() + 1;
        if !is_at_wall || !unit.at.is_within(CORNER_RANGE, corner) {
            return;
        }
        let forward = (corner - unit.at).normalized();
        let right = forward.perpendicular();
        let breadth = (group.spread * 2).min(MAX_BREADTH).floor();
        let room_along = |direction: Vec2| {
            let is_open = |cells: &i32| self.navigator.is_open(class, Cell::of(corner + direction * *cells));
            (1..=breadth).take_while(is_open).count() as i32
        };
        let room_towards = |side: i32| {
            let outward = right * side;
            let room = room_along(outward);
            // On the inner side the line to such a point cuts the wall.
            let probe = corner + outward * room.min(4);
            if room > 1 && self.navigator.can_walk(class, unit.at, probe, radius / 2) { room } else { 0 }
        };
        let (side, room) = match (room_towards(-1), room_towards(1)) {
            (room, 0) => (-1, room),
            (0, room) => (1, room),
            _ => return,
        };
        // The arc turns from the side to the front, where the far wall of a gap may be.
        let room = room.min(room_along((right * side + forward).normalized())).min(room_along(forward));
        if room < breadth.min(LEAST_ROOM) {
            return;
        }
        let share = Fx::ratio(EDGE_LANE + side * i32::from(unit.motion.lane), 2 * EDGE_LANE);
        // A unit that learns of the corner late takes a smaller arc, and does not turn sharply out to its lane.
        let most = (unit.at.distance(corner) / 2).max(current.map_or(Fx::ZERO, |(_, offset)| offset.abs()));
        let offset = ((Fx::from_int(room) - radius).max(Fx::ZERO) * share).min(most) * side;
        // Of two arcs on the same side, the one that turns the unit further out keeps it clear of both.
        let is_wider = |(old_corner, old_offset): (Vec2, Fx)| {
            let turn = tangent(unit.at, old_corner, old_offset).cross(tangent(unit.at, corner, offset)).to_fx();
            old_offset * side > Fx::ZERO && turn * side > Fx::ZERO
        };
        if current.is_none_or(is_wider) {
            unit.motion.arc = LaneArc::new(corner, offset);
        }
    }

    /// Turns a unit outwards if its direction would take it inside its arc, and ends the arc once its corner is behind.
    ///
    /// The arc outlasts the route's interest in the corner: the next target comes into view while the straight line to
    /// it still grazes the wall.
    pub(super) fn follow_arc(&self, unit: &mut SteeringUnit) {
        let Some((corner, offset)) = unit.motion.arc.corner_and_offset() else { return };
        let direction = unit.motion.direction.to_vec();
        if direction.dot(corner - unit.at).to_fx() <= Fx::ZERO || !unit.at.is_within(unit.motion.remaining, corner) {
            unit.motion.arc = LaneArc::NONE;
            return;
        }
        let tangent = tangent(unit.at, corner, offset);
        if direction.cross(tangent).to_fx() * offset <= Fx::ZERO {
            return;
        }
        if self.sees(unit, unit.at + tangent * LOOK_AHEAD) {
            unit.motion.direction = ShortVec::of(tangent);
        } else {
            unit.motion.arc = LaneArc::new(corner, offset / 2);
        }
    }
}

/// The direction from `from` that passes `corner` at `offset` to its right. Inside that circle it goes round the corner.
fn tangent(from: Vec2, corner: Vec2, offset: Fx) -> Vec2 {
    let (inward, distance) = (corner - from).direction_and_length();
    let sine = offset / distance.max(offset.abs()).max(Fx::HALF);
    inward * (Fx::ONE - sine * sine).sqrt() + inward.perpendicular() * sine
}
