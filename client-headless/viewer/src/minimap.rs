//! Encodes the units of a whole scene as the dots of the minimap.

use phalanx_scene::{CELL, DebugState, UnitSprite};
use serde_json::{Value, json};

/// The most squares along a side of the minimap.
const SQUARES: i32 = 128;
const NO_OWNER: u8 = u8::MAX;
const IS_REMEMBERED: u8 = 1;
const IS_SITE: u8 = 2;

/// Appends a dot for each square that has a unit: x, y, the owner, flags, and the unit's id. Returns the squares' side
/// in cells, and the number of dots.
pub(crate) fn encode(figures: &[UnitSprite], bytes: &mut Vec<u8>) -> Value {
    let furthest = figures.iter().flat_map(|sprite| sprite.at).max().unwrap_or(0).max(0) / CELL;
    let side = ((furthest / SQUARES + 1) as u32).next_power_of_two() as i32;
    let mut squares = vec![None; (SQUARES * SQUARES) as usize];
    for sprite in figures {
        let square = |axis: usize, towards: i32| {
            let inside = (sprite.extent[axis].saturating_sub(CELL / 2)).max(0) * towards;
            (sprite.at[axis].saturating_add(inside) / CELL / side).clamp(0, SQUARES - 1)
        };
        for y in square(1, -1)..=square(1, 1) {
            for x in square(0, -1)..=square(0, 1) {
                squares[(y * SQUARES + x) as usize] = Some(sprite);
            }
        }
    }
    let mut count = 0;
    for (index, sprite) in (0..).zip(squares).filter_map(|(index, sprite)| Some((index, sprite?))) {
        let flags =
            IS_REMEMBERED * u8::from(sprite.mood == DebugState::Remembered) + IS_SITE * u8::from(sprite.unbuilt > 0);
        bytes.extend([(index % SQUARES) as u8, (index / SQUARES) as u8, sprite.owner.unwrap_or(NO_OWNER), flags]);
        bytes.extend(sprite.id.to_le_bytes());
        count += 1;
    }
    json!({"side": side, "count": count})
}
