//! The ground that a building stands on.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use serde::{Deserialize, Serialize};

/// The cells of a unit that never moves. It is in sight when any of them is.
///
/// Whether they stop other units is the game's affair: see [`Navigation::block`](crate::Navigation::block).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct Footprint(pub Rect);

impl Footprint {
    /// The square of `side` cells whose centre is nearest to a point on a map.
    pub fn around(point: Vec2, side: u8) -> Self {
        let inset = Fx::HALF * (i32::from(side) - 1);
        let corner = Cell::of(point - Vec2::new(inset, inset));
        Self(Rect::new(corner.x, corner.y, side.into(), side.into()))
    }

    /// The centre of the cells.
    pub fn centre(self) -> Vec2 {
        let Rect { x, y, width, height } = self.0;
        Vec2::from_ints(2 * x + width, 2 * y + height) * Fx::HALF
    }

    /// The point in it or on its edge that is nearest to `point`.
    #[inline]
    pub fn nearest(self, point: Vec2) -> Vec2 {
        let within = |part: Fx, least: i32, most: i32| part.clamp(Fx::from_int(least), Fx::from_int(most));
        Vec2::new(within(point.x, self.0.x, self.0.right()), within(point.y, self.0.y, self.0.bottom()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_is_found_again_from_its_middle() {
        for side in 1..=6 {
            let square = Footprint(Rect::new(7, 20, side.into(), side.into()));
            let nudge = Vec2::new(Fx::ratio(2, 5), Fx::ratio(-2, 5));
            assert_eq!(Footprint::around(square.centre() + nudge, side), square);
        }
    }
}
