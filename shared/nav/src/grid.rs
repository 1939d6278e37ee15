//! A map's terrain, before any match has changed it.

use crate::{Cell, NavError, Rect, limits};

/// A kind of terrain. Five have names, and a game may give its own meaning to the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Terrain(u8);

impl Terrain {
    /// The number of kinds.
    pub const KINDS: usize = 32;
    /// Plain open ground.
    pub const GROUND: Self = Self(0);
    /// Ground that is better to walk on.
    pub const ROAD: Self = Self(1);
    /// Ground that is worse to walk on.
    pub const ROUGH: Self = Self(2);
    /// Water.
    pub const WATER: Self = Self(3);
    /// Rock, trees, or anything else that only a flyer passes.
    pub const WALL: Self = Self(4);
    /// The kinds that have names.
    pub const NAMED: [(&str, Self); 5] = [
        ("ground", Self::GROUND),
        ("road", Self::ROAD),
        ("rough", Self::ROUGH),
        ("water", Self::WATER),
        ("wall", Self::WALL),
    ];

    /// The kind with this number, if it is below [`Self::KINDS`].
    pub const fn from_index(index: u8) -> Option<Self> {
        if (index as usize) < Self::KINDS { Some(Self(index)) } else { None }
    }

    /// The kind's number.
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The kind's character in a text map. All kinds without a name share a question mark.
    pub fn sign(self) -> char {
        ".=^~#".chars().nth(self.0.into()).unwrap_or('?')
    }
}

/// The terrain of every cell of a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    bounds: Rect,
    cells: Vec<Terrain>,
}

impl Grid {
    /// The longest side, in cells.
    pub const MAX_SIDE: u32 = limits::MAX_SIDE;

    /// A grid of plain ground.
    pub fn new(width: u32, height: u32) -> Result<Self, NavError> {
        let bounds = Self::checked_bounds(width, height)?;
        Ok(Self { bounds, cells: vec![Terrain::GROUND; bounds.area()] })
    }

    /// A grid of the given cells, row by row.
    pub fn from_cells(width: u32, height: u32, cells: Vec<Terrain>) -> Result<Self, NavError> {
        let bounds = Self::checked_bounds(width, height)?;
        if cells.len() != bounds.area() {
            return Err(NavError::CellCount { expected: bounds.area(), found: cells.len() });
        }
        Ok(Self { bounds, cells })
    }

    /// The number of cells of a grid with these sides, if they are allowed. It allocates nothing.
    pub fn checked_area(width: u32, height: u32) -> Result<usize, NavError> {
        Self::checked_bounds(width, height).map(Rect::area)
    }

    fn checked_bounds(width: u32, height: u32) -> Result<Rect, NavError> {
        let fits = [width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side));
        fits.then(|| Rect::new(0, 0, width as i32, height as i32)).ok_or(NavError::GridSize(width, height))
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.bounds.width as u32
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.bounds.height as u32
    }

    /// The rectangle of all cells.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// Every cell's terrain, row by row.
    pub fn cells(&self) -> &[Terrain] {
        &self.cells
    }

    /// A cell's terrain, or `None` outside the map.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<Terrain> {
        self.bounds.contains(cell).then(|| self.cells[self.bounds.index(cell)])
    }

    /// Sets a cell's terrain. Outside the map it does nothing.
    pub fn set(&mut self, cell: Cell, terrain: Terrain) {
        if self.bounds.contains(cell) {
            self.cells[self.bounds.index(cell)] = terrain;
        }
    }

    /// Sets the terrain of the part of a rectangle that is on the map.
    pub fn fill(&mut self, rect: Rect, terrain: Terrain) {
        for cell in rect.intersection(self.bounds).cells() {
            self.set(cell, terrain);
        }
    }
}
