//! A bit for each tile of a map, and the discs that are drawn on it.

use bincode::{Decode, Encode};
use phalanx_nav::Cell;
use serde::Serialize;

const WORD: i32 = u64::BITS as i32;

#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Plane {
    width: i32,
    height: i32,
    /// Row by row. Each row starts a new word.
    words: Vec<u64>,
}

impl Plane {
    pub(super) fn new(width: i32, height: i32) -> Self {
        Self { width, height, words: vec![0; words_in(width) * height as usize] }
    }

    /// Whether another has the same size.
    pub(super) fn fits(&self, other: &Self) -> bool {
        (self.width, self.height, self.words.len()) == (other.width, other.height, other.words.len())
    }

    /// The nearest tile stands in for one outside, as a unit may be exactly on the map's edge.
    #[inline]
    pub(super) fn get(&self, tile: Cell) -> bool {
        let (x, y) = (tile.x.clamp(0, self.width - 1), tile.y.clamp(0, self.height - 1));
        self.words[y as usize * words_in(self.width) + (x / WORD) as usize] >> (x % WORD) & 1 != 0
    }

    pub(super) fn clear(&mut self) {
        self.words.fill(0);
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, more)| *word |= more);
    }

    /// The tiles that are set here, and not in another.
    pub(super) fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Cell> + 'a {
        let stride = words_in(self.width);
        self.words.iter().zip(&other.words).enumerate().flat_map(move |(at, (own, other))| {
            let bits = std::iter::successors(Some(own & !other), |bits| Some(bits & bits.wrapping_sub(1)));
            let first = Cell::new((at % stride) as i32 * WORD, (at / stride) as i32);
            bits.take_while(|&bits| bits != 0).map(move |bits| first.offset(bits.trailing_zeros() as i32, 0))
        })
    }

    /// Sets the tiles of a [disc](Discs::of) around a tile.
    #[inline]
    pub(super) fn stamp(&mut self, middle: Cell, disc: &[i32]) {
        let (x, radius, stride) = (middle.x.clamp(0, self.width - 1), disc.len() as i32 - 1, words_in(self.width));
        let rows = (middle.y - radius).max(0)..(middle.y + radius + 1).min(self.height);
        if 2 * radius < WORD && x >= radius && x + radius < self.width {
            // The usual disc is within the map's sides and within two words, and needs no clipping.
            let (first, last) = (((x - radius) / WORD) as usize, ((x + radius) / WORD) as usize);
            let place = x - first as i32 * WORD;
            for y in rows {
                let reach = disc[y.abs_diff(middle.y) as usize];
                let bits = u128::from(u64::MAX >> (WORD - 1 - 2 * reach)) << (place - reach);
                self.words[y as usize * stride + first] |= bits as u64;
                self.words[y as usize * stride + last] |= (bits >> WORD) as u64;
            }
            return;
        }
        for y in rows {
            let reach = disc[y.abs_diff(middle.y) as usize];
            let (first, last) = ((x - reach).max(0), (x + reach).min(self.width - 1));
            for word in first / WORD..=last / WORD {
                let (low, high) = ((first - word * WORD).max(0), (last - word * WORD).min(WORD - 1));
                self.words[y as usize * stride + word as usize] |= u64::MAX << low & u64::MAX >> (WORD - 1 - high);
            }
        }
    }
}

#[inline]
fn words_in(width: i32) -> usize {
    (width as usize).div_ceil(WORD as usize)
}

/// The shapes of the discs that have been asked for, by radius.
#[derive(Debug, Default)]
pub(super) struct Discs(Vec<Vec<i32>>);

impl Discs {
    /// How far a disc reaches to each side, in the rows from its middle outwards.
    #[inline]
    pub(super) fn of(&mut self, radius: u32) -> &[i32] {
        while self.0.len() <= radius as usize {
            // Half a tile more, so that a disc has no lone tile at its poles.
            let next = self.0.len() as i32;
            self.0.push((0..=next).map(|row| (next * next + next - row * row).isqrt()).collect());
        }
        &self.0[radius as usize]
    }
}

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;
    use phalanx_nav::Rect;

    use super::*;

    #[test]
    fn a_stamp_sets_the_tiles_within_its_radius_and_no_others() {
        let (mut rng, mut discs) = (Rng::new(1), Discs::default());
        for _ in 0..600 {
            let (width, height, radius) = (rng.range(1, 200), rng.range(1, 20), rng.range(0, 70));
            let (middle, mut plane) =
                (Cell::new(rng.range(0, width - 1), rng.range(0, height - 1)), Plane::new(width, height));
            plane.stamp(middle, discs.of(radius as u32));
            for tile in Rect::new(0, 0, width, height).cells() {
                let squared = (tile.x - middle.x).pow(2) + (tile.y - middle.y).pow(2);
                assert_eq!(plane.get(tile), squared <= radius * radius + radius, "{tile} from {middle}, {radius}");
            }
        }
    }
}
