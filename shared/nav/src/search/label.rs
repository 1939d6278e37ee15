//! The labels, or search nodes, of a search over portals.

use crate::layer::portal::{Portal, PortalId};

/// The parent of a portal that the goal reaches within its own cluster.
pub(super) const ROOT: u32 = u32::MAX;

/// A search node: the best known path from the middle of a portal to the goal. A list of these is a search's whole
/// state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PortalLabel {
    pub(crate) portal: PortalId,
    pub(crate) cost: u32,
    /// How much of the cost is penalties.
    pub(crate) penalties: u32,
    /// The index of the label of the next portal on the path.
    pub(super) parent: u32,
    /// The side of the portal on which the path goes on.
    pub(crate) beyond: bool,
    /// Whether the label is closed. A settled label never changes again.
    pub(super) settled: bool,
}

impl PortalLabel {
    /// The label for a path that starts at `portal` and continues with this one, whose index is `index`.
    #[inline]
    pub(super) fn extended(&self, index: u32, portal: &Portal, distance: u16, penalty: u32) -> Self {
        let cost = self.cost.saturating_add(distance.into()).saturating_add(penalty);
        let penalties = self.penalties.saturating_add(penalty);
        Self { portal: portal.id, cost, penalties, parent: index, beyond: portal.beyond, settled: false }
    }

    /// The fields as numbers, for hashing.
    pub(crate) fn to_words(self) -> [u32; 5] {
        let Self { portal, cost, penalties, parent, beyond, settled } = self;
        [portal.0, cost, penalties, parent, u32::from(beyond) << 1 | u32::from(settled)]
    }
}
