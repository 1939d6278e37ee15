//! The handicap, which a stronger player takes to even a match out.

use phalanx_lockstep::{PlayerId, SeatOption};
use phalanx_sim::SeatOptionChoices;

/// The share of their damage that a seat's units and towers lose.
pub(crate) const HANDICAP: SeatOption = SeatOption::new("handicap", &["0%", "10%", "20%", "30%", "40%", "50%"]);
const PERCENT_A_STEP: u64 = 10;

/// The damage that is left of a blow after its owner's handicap, rounded to the nearest. A blow always does some.
pub(crate) fn reduce(damage: u32, seats: &SeatOptionChoices, owner: PlayerId) -> u32 {
    let kept_percent = 100 - PERCENT_A_STEP * seats.choice(owner, &HANDICAP) as u64;
    ((u64::from(damage) * kept_percent + 50) / 100).max(1) as u32
}
