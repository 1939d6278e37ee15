//! The labels that make up a search over gates.

use crate::layer::gate::{Gate, GateId};

/// The parent of a gate that the goal reaches within its own cluster.
pub(super) const ROOT: u32 = u32::MAX;

/// The best known way from the middle of a gate to the goal. A list of these is a search's whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) gate: GateId,
    pub(crate) cost: u32,
    /// How much of the cost is tolls.
    pub(crate) tolls: u32,
    /// The label of the next gate on the way.
    pub(super) parent: u32,
    /// The side of the gate on which the way goes on.
    pub(crate) beyond: bool,
    /// A settled label never changes again.
    pub(super) settled: bool,
}

impl Label {
    /// The way from a gate that joins this one, which is the label at `place`.
    #[inline]
    pub(super) fn extended(&self, place: u32, gate: &Gate, distance: u16, toll: u32) -> Self {
        let (cost, tolls) =
            (self.cost.saturating_add(distance.into()).saturating_add(toll), self.tolls.saturating_add(toll));
        Self { gate: gate.id, cost, tolls, parent: place, beyond: gate.beyond, settled: false }
    }

    /// Its fields, for hashing: a long search has thousands of labels, and this is far quicker than encoding them.
    pub(crate) fn to_bytes(self) -> [[u8; 4]; 5] {
        let Self { gate, cost, tolls, parent, beyond, settled } = self;
        [gate.0, cost, tolls, parent, u32::from(beyond) << 1 | u32::from(settled)].map(u32::to_le_bytes)
    }
}
