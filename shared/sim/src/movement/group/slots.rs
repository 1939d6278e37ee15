//! The state that gives a group's members their slots: in a formation on the way, or in a circle round the goal.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use crate::UnitId;

/// Members that are this much further back than the formation is wide are not waited for.
pub(in crate::movement) const LEFT_BEHIND: Fx = Fx::from_int(24);

/// How far outside the circle of arrival slots its members turn towards their slots.
pub(in crate::movement) const APPROACH: Fx = Fx::from_int(10);

/// A formation on the move, and its virtual leader.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct FormationMarch {
    /// The marchers, in id order. Some may have died or taken other orders since the last forming up.
    pub members: Vec<UnitId>,
    /// The subgroup whose route the leader takes: that of the members who need the most room.
    pub subgroup: u16,
    /// The leader's position.
    pub at: Vec2,
    /// The leader's last step.
    pub velocity: Vec2,
    /// The formation's facing: a unit vector, or zero before the first forming up.
    pub facing: Vec2,
    /// The slowest member's step.
    pub stride: Fx,
    /// The leader's remaining distance.
    pub remaining: Fx,
    /// The distance of the furthest slot.
    pub extent: Fx,
    /// How far the last member is behind its slot.
    pub lag: Fx,
    /// Whether members have left or joined since the last forming up.
    pub has_gaps: bool,
    /// The time since the last forming up.
    pub formed_ticks: u16,
    /// Whether more members are still to come out of a link. The leader goes slowly until then, and does not halt.
    pub is_expecting: bool,
}

impl FormationMarch {
    /// A member's slot on the map.
    #[inline]
    pub(in crate::movement) fn slot(&self, offset: Vec2) -> Vec2 {
        self.at + offset.rotated_to(self.facing)
    }
}

/// The circle of slots in which a group without a formation comes to stand.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct ArrivalSlots {
    /// The units that will stay at the goal, in id order, whether they have arrived or not.
    pub members: Vec<UnitId>,
    /// The direction that they come in, or zero until the first is near.
    pub axis: Vec2,
    /// The circle's radius, or zero until the first is near.
    pub radius: Fx,
    pub centre: Vec2,
    /// The time until slots are given out again.
    pub due_ticks: u16,
}
