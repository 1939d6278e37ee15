//! A grid of values in copy-on-write chunks.

use std::sync::Arc;

use crate::{Cell, Rect};

const SHIFT: u32 = 6;
const SIDE: i32 = 1 << SHIFT;
const AREA: usize = (SIDE * SIDE) as usize;

/// A value for every cell, in chunks that clones share until one of them writes. Cells outside the map read as the
/// default value.
#[derive(Clone, PartialEq)]
pub(crate) struct ChunkedGrid<T> {
    bounds: Rect,
    columns: usize,
    chunks: Vec<Arc<[T; AREA]>>,
}

impl<T: Copy + Default + PartialEq> ChunkedGrid<T> {
    pub(crate) fn new(bounds: Rect) -> Self {
        let [columns, rows] = [bounds.width, bounds.height].map(|side| (side as usize).div_ceil(SIDE as usize));
        let blank = Arc::new([T::default(); AREA]);
        Self { bounds, columns, chunks: vec![blank; columns * rows] }
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Rect {
        self.bounds
    }

    #[inline]
    pub(crate) fn get(&self, cell: Cell) -> T {
        if cell.x as u32 >= self.bounds.width as u32 || cell.y as u32 >= self.bounds.height as u32 {
            return T::default();
        }
        let (chunk, within) = self.locate(cell);
        self.chunks[chunk][within]
    }

    /// The values of a cell and of the next one along an axis. Most such pairs take one look-up of a chunk.
    #[inline(always)]
    pub(crate) fn pair(&self, cell: Cell, next: Cell) -> [T; 2] {
        // A negative coordinate beside a zero differs from it in the high bits, and so fails the last test.
        let is_in_one_chunk = (cell.x.max(next.x) as u32) < self.bounds.width as u32
            && (cell.y.max(next.y) as u32) < self.bounds.height as u32
            && ((cell.x ^ next.x) | (cell.y ^ next.y)) >> SHIFT == 0;
        if is_in_one_chunk {
            let (chunk, within) = self.locate(cell);
            let chunk = &self.chunks[chunk];
            return [chunk[within], chunk[self.locate(next).1]];
        }
        [self.get(cell), self.get(next)]
    }

    /// The values of a rectangle, row by row.
    pub(crate) fn read(&self, rect: Rect) -> Vec<T> {
        let mut values = vec![T::default(); rect.area()];
        for (first, length) in runs(rect.intersection(self.bounds)) {
            let (chunk, within) = self.locate(first);
            values[rect.index(first)..][..length].copy_from_slice(&self.chunks[chunk][within..][..length]);
        }
        values
    }

    /// Sets the cells of `rect` from `values`, which cover `window`. A chunk that does not change stays shared.
    pub(crate) fn write(&mut self, rect: Rect, window: Rect, values: &[T]) {
        for (first, length) in runs(rect.intersection(self.bounds)) {
            let (chunk, within) = self.locate(first);
            let new = &values[window.index(first)..][..length];
            if self.chunks[chunk][within..][..length] != *new {
                Arc::make_mut(&mut self.chunks[chunk])[within..][..length].copy_from_slice(new);
            }
        }
    }

    #[inline]
    fn locate(&self, cell: Cell) -> (usize, usize) {
        let chunk = ((cell.y >> SHIFT) as usize).wrapping_mul(self.columns).wrapping_add((cell.x >> SHIFT) as usize);
        (chunk, ((cell.y & (SIDE - 1)) << SHIFT | cell.x & (SIDE - 1)) as usize)
    }
}

/// The first cell and the length of each piece of a row that lies in one chunk.
fn runs(rect: Rect) -> impl Iterator<Item = (Cell, usize)> {
    let rows = if rect.is_empty() { 0..0 } else { rect.y..rect.bottom() };
    rows.flat_map(move |y| {
        (rect.x >> SHIFT..=(rect.right() - 1) >> SHIFT).map(move |column| {
            let x = rect.x.max(column << SHIFT);
            (Cell::new(x, y), (rect.right().min((column + 1) << SHIFT) - x) as usize)
        })
    })
}
