//! Assigns units to slots so that their paths don't cross.

use phalanx_math::Vec2;

/// Up to this many assignments, every pair is tried.
const MAX_EXHAUSTIVE: usize = 48;

/// A unit's index and position, and the slot that it has been given.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlotAssignment {
    pub member: usize,
    pub from: Vec2,
    pub to: Vec2,
}

/// Swaps the units of two slots whenever that lowers the sum of the squared distances. Where no swap does, units that
/// walk straight and arrive together never get in each other's way.
///
/// The slots come in rows of about `files`, and keep their order.
pub(super) fn uncross_paths(assignments: &mut [SlotAssignment], files: usize) {
    let count = assignments.len();
    for round in 0..if count <= MAX_EXHAUSTIVE { MAX_EXHAUSTIVE } else { 3 } {
        let mut swapped = false;
        if count <= MAX_EXHAUSTIVE {
            for stride in 1..count {
                swapped |= try_pairs(assignments, stride);
            }
        } else {
            // Far pairs first, to sort out the large shape, and other ones each round. Then neighbours.
            let far =
                std::iter::successors(Some(count * (6 - round) / 8), |&stride| (stride > 2).then(|| stride * 3 / 5));
            for stride in far.chain([files + 1, files, files.max(2) - 1, 2, 1]) {
                swapped |= try_pairs(assignments, stride);
            }
        }
        if !swapped {
            break;
        }
    }
}

/// Tries to swap each pair that is `stride` apart. Returns whether any was swapped.
fn try_pairs(assignments: &mut [SlotAssignment], stride: usize) -> bool {
    // Slots and units lie within 8,192 cells of each other, so nothing here can overflow.
    let apart =
        |a: Vec2, b: Vec2| [(a.x, b.x), (a.y, b.y)].map(|(a, b)| i64::from(a.to_bits().wrapping_sub(b.to_bits())));
    let mut swapped = false;
    for first in 0..assignments.len().saturating_sub(stride) {
        let (a, b) = (assignments[first], assignments[first + stride]);
        let (from, to) = (apart(a.from, b.from), apart(a.to, b.to));
        if from[0].wrapping_mul(to[0]).wrapping_add(from[1].wrapping_mul(to[1])) < 0 {
            assignments[first] = SlotAssignment { to: a.to, ..b };
            assignments[first + stride] = SlotAssignment { to: b.to, ..a };
            swapped = true;
        }
    }
    swapped
}
