//! Cells and rectangles of cells.

use std::fmt;

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::{Deserialize, Serialize};

/// The eight steps to a neighbour, straight ones first.
pub(crate) const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// The square from `x` to `x + 1` and from `y` to `y + 1`. It may lie outside the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize)]
pub struct Cell {
    /// The column, from the left.
    pub x: i32,
    /// The row, from the top.
    pub y: i32,
}

impl Cell {
    /// The cell in this column and row.
    #[inline]
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The cell that holds a point.
    #[inline]
    pub const fn of(point: Vec2) -> Self {
        Self::new(point.x.floor(), point.y.floor())
    }

    /// The middle of the cell.
    #[inline]
    pub fn centre(self) -> Vec2 {
        Vec2::from_ints(self.x, self.y) + Vec2::new(Fx::HALF, Fx::HALF)
    }

    /// The cell `dx` to the right and `dy` down.
    #[inline]
    #[must_use]
    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    /// The number of steps to another cell on open ground, where a diagonal counts as one.
    #[inline]
    pub fn steps_to(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).max(self.y.abs_diff(other.y))
    }

    /// The octile distance to another cell, given the length of a straight and of a diagonal step.
    #[inline]
    pub(crate) fn octile(self, other: Self, straight: u32, diagonal: u32) -> u32 {
        let (dx, dy) = (self.x.abs_diff(other.x), self.y.abs_diff(other.y));
        dx.max(dy) * straight + dx.min(dy) * (diagonal - straight)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A rectangle of cells. It is empty unless both its sides are above zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize)]
pub struct Rect {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// The number of columns.
    pub width: i32,
    /// The number of rows.
    pub height: i32,
}

impl Rect {
    /// The rectangle whose top left cell is (`x`, `y`).
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    /// The smallest rectangle that holds both cells.
    #[inline]
    pub fn spanning(a: Cell, b: Cell) -> Self {
        Self::new(a.x.min(b.x), a.y.min(b.y), (a.x - b.x).abs() + 1, (a.y - b.y).abs() + 1)
    }

    /// The column after the last.
    #[inline]
    pub const fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    /// The row after the last.
    #[inline]
    pub const fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    /// Whether it holds no cell.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    /// Whether it holds this cell.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (self.x..self.right()).contains(&cell.x) && (self.y..self.bottom()).contains(&cell.y)
    }

    /// The cells that are in both.
    #[must_use]
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        Self::new(x, y, right.saturating_sub(x).max(0), bottom.saturating_sub(y).max(0))
    }

    /// Whether some cell is in both.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    /// The rectangle with `margin` more cells on every side.
    #[must_use]
    #[inline]
    pub const fn grown(self, margin: i32) -> Self {
        Self::new(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)
    }

    /// Every cell, row by row.
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        // Nested ranges would be several times slower in a `for` loop.
        let (right, bottom) = (self.right(), if self.x < self.right() { self.bottom() } else { self.y });
        let mut next = Cell::new(self.x, self.y);
        std::iter::from_fn(move || {
            let cell = (next.y < bottom).then_some(next)?;
            next = if cell.x + 1 < right { cell.offset(1, 0) } else { Cell::new(self.x, cell.y + 1) };
            Some(cell)
        })
    }

    /// The smallest rectangle that holds both.
    pub(crate) fn union(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self::new(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    /// The cell of the rectangle that is nearest to the given one.
    #[inline]
    pub(crate) fn clamp(self, cell: Cell) -> Cell {
        Cell::new(cell.x.clamp(self.x, self.right() - 1), cell.y.clamp(self.y, self.bottom() - 1))
    }

    pub(crate) fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// The index of a cell in the order of [`Self::cells`].
    #[inline]
    pub(crate) fn index(self, cell: Cell) -> usize {
        ((cell.y - self.y) * self.width + cell.x - self.x) as usize
    }
}
