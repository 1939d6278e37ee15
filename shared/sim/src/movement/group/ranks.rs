//! How the members of a group keep together: in a formation on the way, or in a circle round the goal.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use crate::UnitId;

/// Members that are this much further back than the formation is wide are not waited for.
pub(in crate::movement) const LEFT_BEHIND: Fx = Fx::from_int(24);

/// How far outside a muster its members turn towards their spots.
pub(in crate::movement) const APPROACH: Fx = Fx::from_int(10);

/// A formation on the move, and its unseen leader.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct March {
    /// In id order. Some may have died or taken other orders since the last forming up.
    pub members: Vec<UnitId>,
    /// The leg whose route the leader takes: that of the members who need the most room.
    pub leg: u16,
    pub at: Vec2,
    /// The leader's last step.
    pub velocity: Vec2,
    /// One long, or zero before the first forming up.
    pub facing: Vec2,
    /// The slowest member's step.
    pub stride: Fx,
    pub remaining: Fx,
    /// The distance of the furthest slot.
    pub extent: Fx,
    /// How far the last member is behind its slot, and whether any has left the ranks.
    pub lag: Fx,
    pub has_gaps: bool,
    pub formed_ticks: u16,
    /// Whether more members are still to come out of a link. The leader goes slowly until then, and does not halt.
    pub is_expecting: bool,
}

impl March {
    /// A member's slot on the map.
    #[inline]
    pub(in crate::movement) fn slot(&self, offset: Vec2) -> Vec2 {
        self.at + offset.turned_to(self.facing)
    }
}

/// The circle in which a group without a formation comes to stand.
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Muster {
    /// Those who will stay at the goal, in id order, whether they have arrived or not.
    pub members: Vec<UnitId>,
    /// The direction that they come in, or zero until the first is near.
    pub axis: Vec2,
    /// The circle's radius, or zero until the first is near.
    pub radius: Fx,
    pub centre: Vec2,
    pub due_ticks: u16,
}
