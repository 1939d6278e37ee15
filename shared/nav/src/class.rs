//! How a unit moves: its movement class, the cost layers that apply to it, and its size.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::{Deserialize, Serialize};

use crate::{Cell, NavError, Terrain, limits};

/// In a cell's byte, the bit that says that a building stands on its terrain.
pub(crate) const BUILDING: u8 = 0x80;

/// The index of a [`MoveClass`] in the list that a [`Navigator`](crate::Navigator) was given.
///
/// The navigator's methods panic on a class that is not in that list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize)]
pub struct Class(pub u8);

/// One of eight cost overlays, such as roads, weather or danger. Each is written independently of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
pub struct CostLayer(u8);

impl CostLayer {
    /// The number of cost layers.
    pub const COUNT: u8 = 8;

    /// The layer of this number, if that is below [`Self::COUNT`].
    pub const fn new(number: u8) -> Option<Self> {
        if number < Self::COUNT { Some(Self(number)) } else { None }
    }

    /// The layer's bit in a mask of layers. It is 0 for a decoded number that is out of range.
    pub(crate) fn bit(self) -> u8 {
        1u8.checked_shl(self.0.into()).unwrap_or(0)
    }
}

/// A movement class: the cost of crossing each kind of terrain. Only the ratios between costs matter.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct MoveClass {
    /// The cost of each kind of terrain, with 0 for impassable.
    costs: [u8; Terrain::KINDS],
    passes_buildings: bool,
    /// A bit for each cost layer that applies.
    layers: u8,
}

impl MoveClass {
    /// The highest cost. With it, the longest path on the largest map still fits 32 bits.
    pub const MAX_COST: u8 = limits::MAX_COST;
    /// The most classes in one navigator.
    pub const MAX_CLASSES: usize = limits::MAX_CLASSES;

    /// A class that can cross the listed kinds, at their costs, and no others.
    pub fn new(costs: impl IntoIterator<Item = (Terrain, u8)>, passes_buildings: bool) -> Result<Self, NavError> {
        let mut class = Self { costs: [0; Terrain::KINDS], passes_buildings, layers: u8::MAX };
        for (terrain, cost) in costs {
            if !(1..=Self::MAX_COST).contains(&cost) {
                return Err(NavError::Cost(cost));
            }
            class.costs[usize::from(terrain.index())] = cost;
        }
        Ok(class)
    }

    /// Walkers: road 3, ground 4 and rough 8.
    pub fn ground() -> Self {
        Self::new([(Terrain::ROAD, 3), (Terrain::GROUND, 4), (Terrain::ROUGH, 8)], false).expect("costs in range")
    }

    /// Like [`Self::ground`], and water 6.
    pub fn amphibious() -> Self {
        let mut class = Self::ground();
        class.costs[usize::from(Terrain::WATER.index())] = 6;
        class
    }

    /// Flyers: all terrain costs the same, buildings are no obstacle, and no cost layer applies.
    pub fn air() -> Self {
        Self { costs: [1; Terrain::KINDS], passes_buildings: true, layers: 0 }
    }

    /// Returns the class with only these cost layers applied. A layer for one team's units needs a class for each team.
    #[must_use]
    pub fn heeding(self, layers: impl IntoIterator<Item = CostLayer>) -> Self {
        Self { layers: layers.into_iter().fold(0, |all, layer| all | layer.bit()), ..self }
    }

    /// Whether a cost layer applies to this class. By default all do.
    pub fn uses_cost_layer(&self, layer: CostLayer) -> bool {
        self.layers & layer.bit() != 0
    }

    /// The cost of a kind of terrain, or `None` if it is impassable.
    pub fn cost(&self, terrain: Terrain) -> Option<u8> {
        Some(self.costs[usize::from(terrain.index())]).filter(|&cost| cost > 0)
    }

    /// Whether buildings are no obstacle to it.
    pub fn passes_buildings(&self) -> bool {
        self.passes_buildings
    }

    /// The cost of a cell's byte, with 0 for closed.
    #[inline]
    pub(crate) fn cost_of(&self, byte: u8) -> u8 {
        if byte & BUILDING != 0 && !self.passes_buildings { 0 } else { self.costs[usize::from(byte) % Terrain::KINDS] }
    }

    /// The cost that counts as one cell of distance.
    pub(crate) fn usual_cost(&self) -> u8 {
        self.costs.iter().copied().find(|&cost| cost > 0).unwrap_or(1)
    }

    /// Checks a class that may have been decoded.
    pub(crate) fn check(&self) -> Result<(), NavError> {
        self.costs.iter().find(|&&cost| cost > Self::MAX_COST).map_or(Ok(()), |&cost| Err(NavError::Cost(cost)))
    }
}

/// A unit's size class: the width of the narrowest gap that it can pass.
///
/// For searches a unit covers a square of that many cells, and its *node* is the top left cell of the square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
pub enum Size {
    /// One cell: a radius up to 0.5.
    #[default]
    Small,
    /// Two cells: a radius up to 1.0.
    Medium,
    /// Three cells: a radius up to 1.5.
    Large,
}

impl Size {
    /// Every size, from the smallest.
    pub const ALL: [Self; 3] = [Self::Small, Self::Medium, Self::Large];

    /// The smallest size that holds a disc, or `None` above a radius of 1.5.
    #[inline]
    pub fn of_radius(radius: Fx) -> Option<Self> {
        Self::ALL.into_iter().find(|size| radius <= size.radius())
    }

    /// The width in cells.
    #[inline]
    pub const fn cells(self) -> i32 {
        self as i32 + 1
    }

    /// The largest radius.
    #[inline]
    pub const fn radius(self) -> Fx {
        Fx::from_bits(self.cells() * Fx::HALF.to_bits())
    }

    /// The node whose centre is nearest to a point.
    #[inline]
    pub fn node_at(self, point: Vec2) -> Cell {
        let along = |part: Fx| part.to_bits().saturating_sub(self as i32 * Fx::HALF.to_bits()) >> Fx::FRACTION_BITS;
        Cell::new(along(point.x), along(point.y))
    }

    /// Where a unit stands when it is exactly on a node.
    #[inline]
    pub fn centre_of(self, node: Cell) -> Vec2 {
        Vec2::from_ints(node.x, node.y) + Vec2::new(self.radius(), self.radius())
    }
}
