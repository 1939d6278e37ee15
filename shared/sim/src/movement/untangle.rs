//! Matches units to places so that their paths don't cross.

use phalanx_math::Vec2;

/// Up to this many walks, every pair is tried.
const FEW: usize = 48;

/// A unit and the place that it has been given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    pub member: usize,
    pub from: Vec2,
    pub to: Vec2,
}

/// Swaps the units of two places whenever that lowers the sum of the squared walks. Where no swap does, units that
/// walk straight and arrive together never get in each other's way.
///
/// The places come in rows of about `files`, and keep their order.
pub(super) fn untangle(walks: &mut [Walk], files: usize) {
    let count = walks.len();
    for round in 0..if count <= FEW { FEW } else { 3 } {
        let mut swapped = false;
        if count <= FEW {
            (1..count).for_each(|stride| swapped |= try_pairs(walks, stride));
        } else {
            // Far pairs first, to sort out the large shape, and other ones each round. Then neighbours.
            let far =
                std::iter::successors(Some(count * (6 - round) / 8), |&stride| (stride > 2).then(|| stride * 3 / 5));
            far.chain([files + 1, files, files.max(2) - 1, 2, 1])
                .for_each(|stride| swapped |= try_pairs(walks, stride));
        }
        if !swapped {
            break;
        }
    }
}

fn try_pairs(walks: &mut [Walk], stride: usize) -> bool {
    // Places and units lie within 8,192 cells of each other, so nothing here can overflow.
    let apart =
        |a: Vec2, b: Vec2| [(a.x, b.x), (a.y, b.y)].map(|(a, b)| i64::from(a.to_bits().wrapping_sub(b.to_bits())));
    let mut swapped = false;
    for first in 0..walks.len().saturating_sub(stride) {
        let (a, b) = (walks[first], walks[first + stride]);
        let (from, to) = (apart(a.from, b.from), apart(a.to, b.to));
        if from[0].wrapping_mul(to[0]).wrapping_add(from[1].wrapping_mul(to[1])) < 0 {
            (walks[first], walks[first + stride]) = (Walk { to: a.to, ..b }, Walk { to: b.to, ..a });
            swapped = true;
        }
    }
    swapped
}
