//! A layer as rows and columns of bits, over which jump point search moves 56 nodes at a time.

use super::NodeInfo;
use crate::chunked_grid::ChunkedGrid;
use crate::{Cell, Rect};

/// The closed nodes before and after each line, so that a read of eight bytes never leaves it.
const PAD: i32 = 64;

/// Of the 64 bits read, this many are sure to lie ahead.
const WINDOW: i32 = 56;

/// A bitmap of a layer's nodes, line by line, with a closed line before the first and after the last.
#[derive(Clone)]
pub(crate) struct BitLines {
    stride: usize,
    open: Vec<u8>,
    /// Where a scan stops, forwards and backwards: at a closed node, or one beside which a wall has just ended.
    stops: [Vec<u8>; 2],
}

/// The bitmaps for jump point search: one by rows, and one by columns.
#[derive(Clone)]
pub(crate) struct JumpBitmaps(pub(crate) [BitLines; 2]);

impl JumpBitmaps {
    pub(super) fn new(node_info: &ChunkedGrid<NodeInfo>) -> Self {
        let Rect { width, height, .. } = node_info.bounds();
        let mut jump_bitmaps = Self([BitLines::new(width, height), BitLines::new(height, width)]);
        jump_bitmaps.refresh(node_info, node_info.bounds());
        jump_bitmaps
    }

    /// Updates the bitmaps after a change of nodes that are on the map.
    pub(super) fn refresh(&mut self, node_info: &ChunkedGrid<NodeInfo>, changed: Rect) {
        let [rows, columns] = &mut self.0;
        for Cell { x, y } in changed.cells() {
            let is_open = node_info.get(Cell::new(x, y)).cost > 0;
            rows.set(y, x, is_open);
            columns.set(x, y, is_open);
        }
        let near = changed.grown(1).intersection(node_info.bounds());
        for y in near.y..near.bottom() {
            rows.find_stops(y, near.x, near.right());
        }
        for x in near.x..near.right() {
            columns.find_stops(x, near.y, near.bottom());
        }
    }
}

impl BitLines {
    fn new(length: i32, count: i32) -> Self {
        let stride = ((length + 2 * PAD) as usize).div_ceil(8);
        let bytes = stride * (count as usize + 2);
        Self { stride, open: vec![0; bytes], stops: [vec![u8::MAX; bytes], vec![u8::MAX; bytes]] }
    }

    /// The index of a node's bit.
    #[inline]
    pub(crate) fn bit(&self, line: i32, along: i32) -> usize {
        (line.wrapping_add(1) as usize).wrapping_mul(self.line_bits()).wrapping_add(along.wrapping_add(PAD) as usize)
    }

    /// The distance between a node's bit and its neighbour's in the next line.
    #[inline]
    pub(crate) fn line_bits(&self) -> usize {
        self.stride.wrapping_mul(8)
    }

    #[inline]
    pub(crate) fn is_open(&self, bit: usize) -> bool {
        self.open[bit / 8] >> (bit % 8) & 1 != 0
    }

    /// The number of steps from a node to the next stop.
    #[inline]
    pub(crate) fn scan<const BACKWARDS: bool>(&self, bit: usize) -> usize {
        let stops = &self.stops[usize::from(BACKWARDS)];
        let read = |byte: usize| stops[byte..].first_chunk().map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
        let mut steps = 1usize;
        loop {
            let free = if BACKWARDS {
                let at = bit.wrapping_sub(steps);
                (read((at / 8).wrapping_sub(7)) << (7 - at % 8)).leading_zeros()
            } else {
                let at = bit.wrapping_add(steps);
                (read(at / 8) >> (at % 8)).trailing_zeros()
            };
            if free < u64::BITS {
                return steps.wrapping_add(free as usize);
            }
            steps = steps.wrapping_add(WINDOW as usize);
        }
    }

    fn set(&mut self, line: i32, along: i32, is_open: bool) {
        let bit = self.bit(line, along);
        self.open[bit / 8] = self.open[bit / 8] & !(1 << (bit % 8)) | u8::from(is_open) << (bit % 8);
    }

    fn find_stops(&mut self, line: i32, first: i32, end: i32) {
        for byte in self.bit(line, first) / 8..self.bit(line, end).div_ceil(8) {
            let open = &self.open;
            let sides = [byte - self.stride, byte + self.stride];
            let after_wall = sides.map(|side| open[side] & !(open[side] << 1 | open[side - 1] >> 7));
            let before_wall = sides.map(|side| open[side] & !(open[side] >> 1 | open[side + 1] << 7));
            self.stops[0][byte] = !open[byte] | after_wall[0] | after_wall[1];
            self.stops[1][byte] = !open[byte] | before_wall[0] | before_wall[1];
        }
    }
}
