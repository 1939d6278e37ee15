//! A bit for each tile of a map, and the discs that are drawn on it.

use bincode::{Decode, Encode};
use phalanx_nav::Cell;
use serde::Serialize;

const WORD: i32 = u64::BITS as i32;

/// A bitmap with one bit for each fog tile.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct BitGrid {
    width: i32,
    height: i32,
    /// Row by row. Each row starts a new word.
    words: Vec<u64>,
}

impl BitGrid {
    pub(super) fn new(width: i32, height: i32) -> Self {
        Self { width, height, words: vec![0; words_in(width) * height as usize] }
    }

    /// Whether `other` has the same size.
    pub(super) fn has_same_size(&self, other: &Self) -> bool {
        (self.width, self.height, self.words.len()) == (other.width, other.height, other.words.len())
    }

    /// Whether a tile is set. A tile outside is clamped to the grid, as a unit may be exactly on the map's edge.
    #[inline]
    pub(super) fn get(&self, tile: Cell) -> bool {
        let (x, y) = (tile.x.clamp(0, self.width - 1), tile.y.clamp(0, self.height - 1));
        self.words[y as usize * words_in(self.width) + (x / WORD) as usize] >> (x % WORD) & 1 != 0
    }

    pub(super) fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Sets every tile that is set in `other`.
    pub(super) fn union_with(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, more)| *word |= more);
    }

    /// The tiles that are set here, and not in `other`.
    pub(super) fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Cell> + 'a {
        let stride = words_in(self.width);
        let words = self.words.iter().zip(&other.words).map(|(own, other)| own & !other);
        words.enumerate().filter(|&(_, word)| word != 0).flat_map(move |(at, word)| {
            let first = Cell::new((at % stride) as i32 * WORD, (at / stride) as i32);
            phalanx_math::set_bits(word).map(move |bit| first.offset(bit as i32, 0))
        })
    }

    /// Sets the tiles of a [disc](DiscCache::of) around a tile.
    #[inline]
    pub(super) fn stamp(&mut self, centre: Cell, disc: &RasterDisc) {
        let x = centre.x.clamp(0, self.width - 1);
        let radius = disc.half_widths.len() as i32 - 1;
        let stride = words_in(self.width);
        let rows = (centre.y - radius).max(0)..(centre.y + radius + 1).min(self.height);
        if !disc.masks.is_empty() && x >= radius && x + radius < self.width && !rows.is_empty() {
            // The usual disc is within the map's sides and within two words, and needs no clipping.
            let (first, shift) = (((x - radius) / WORD) as usize, ((x - radius) % WORD) as u32);
            let masks = &disc.masks[(rows.start - centre.y + radius) as usize..][..rows.len()];
            let words = &mut self.words[rows.start as usize * stride + first..];
            words.chunks_mut(stride).zip(masks).for_each(|(row, mask)| row[0] |= mask << shift);
            if shift as i32 + 2 * radius >= WORD {
                words.chunks_mut(stride).zip(masks).for_each(|(row, mask)| row[1] |= mask >> (u64::BITS - shift));
            }
            return;
        }
        for y in rows {
            let half_width = disc.half_widths[y.abs_diff(centre.y) as usize];
            let (first, last) = ((x - half_width).max(0), (x + half_width).min(self.width - 1));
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

/// A rasterised disc.
#[derive(Debug)]
pub(super) struct RasterDisc {
    /// The half-width of each row, from the centre row outwards.
    half_widths: Vec<i32>,
    /// The bits of each row from the top, with the leftmost column in the lowest. Empty if a row does not fit a word.
    masks: Vec<u64>,
}

impl RasterDisc {
    fn new(radius: i32) -> Self {
        // Half a tile more, so that a disc has no lone tile at its poles.
        let half_width = |row: i32| (radius * radius + radius - row * row).isqrt();
        let mask = |half_width: i32| u64::MAX >> (WORD - 1 - 2 * half_width) << (radius - half_width);
        let masks = if 2 * radius < WORD { (-radius..=radius).map(half_width).map(mask).collect() } else { Vec::new() };
        Self { half_widths: (0..=radius).map(half_width).collect(), masks }
    }
}

/// Cache of rasterised discs, by radius.
#[derive(Debug, Default)]
pub(super) struct DiscCache(Vec<RasterDisc>);

impl DiscCache {
    /// Rasterises the discs of up to this radius.
    #[inline]
    pub(super) fn extend_to(&mut self, radius: u32) {
        while self.0.len() <= radius as usize {
            self.0.push(RasterDisc::new(self.0.len() as i32));
        }
    }

    /// A disc that has been rasterised.
    #[inline]
    pub(super) fn of(&self, radius: u32) -> &RasterDisc {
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
        let (mut rng, mut discs) = (Rng::new(1), DiscCache::default());
        for _ in 0..600 {
            let (width, height, radius) = (rng.range(1, 200), rng.range(1, 20), rng.range(0, 70));
            let (centre, mut grid) =
                (Cell::new(rng.range(0, width - 1), rng.range(0, height - 1)), BitGrid::new(width, height));
            discs.extend_to(radius as u32);
            grid.stamp(centre, discs.of(radius as u32));
            for tile in Rect::new(0, 0, width, height).cells() {
                let squared = (tile.x - centre.x).pow(2) + (tile.y - centre.y).pow(2);
                assert_eq!(grid.get(tile), squared <= radius * radius + radius, "{tile} from {centre}, {radius}");
            }
        }
    }
}
