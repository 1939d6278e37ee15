//! Validation of a decoded D* Lite search.

use std::collections::BTreeSet;

use super::Scout;
use super::edges::neighbours;
use super::node_store::INFINITE;
use crate::error::ensure;
use crate::{NavError, OffMeshLink, Rect};
use phalanx_lockstep::codec;

/// A cost above that of any path through all the nodes that a scout can remember, and far from overflow.
const MAX_COST: u64 = 1 << 56;

impl Scout {
    /// Checks a scout that may have been decoded, against the map's bounds and against all that the search relies on.
    ///
    /// One that passes finds the cheapest path over the costs that it remembers. It has at most two shortcuts for each
    /// of [`OffMeshLink::MAX`] links.
    pub fn check(&self, bounds: Rect) -> Result<(), NavError> {
        ensure(self.shortcuts.len() <= 2 * OffMeshLink::MAX, "a scout has too many shortcuts")?;
        ensure(
            self.shortcuts_digest == codec::digest(&self.shortcuts),
            "a scout's shortcuts are not those it was given",
        )?;
        let link_ends = BTreeSet::from_iter(self.shortcuts.iter().flat_map(|shortcut| [shortcut.from, shortcut.to]));
        let places = [self.start, self.goal, self.estimate.origin()];
        ensure(places.iter().chain(&link_ends).all(|&node| bounds.contains(node)), "a scout has a place off the map")?;
        if self.memory.is_empty() {
            return Ok(());
        }
        ensure(self.memory.len() <= Self::MAX_NODES, "a scout remembers too many nodes")?;
        ensure(self.estimate.fits(&self.shortcuts), "a scout's estimates do not follow from its shortcuts")?;
        let is_known = |node| self.memory.get(node).is_some();
        ensure(is_known(self.goal) && link_ends.iter().all(|&node| is_known(node)), "a scout has forgotten a place")?;
        self.memory.sorted().into_iter().try_for_each(|(node, record)| {
            // The nodes just off the map are remembered as blocked.
            let is_inner = record.cost > 0 || record.settled != INFINITE;
            ensure(bounds.grown((!is_inner).into()).contains(node), "a scout remembers a node off the map")?;
            let is_sound = record.cost == self.estimate.clamp_cost(record.cost)
                && record.is_mouth == link_ends.contains(&node)
                && (record.settled == INFINITE
                    || (record.settled <= MAX_COST && neighbours(node).into_iter().all(is_known)))
                && record.offered == self.compute_rhs(node, record)
                && record.rank <= self.ranked(node, record).rank;
            ensure(is_sound, "a scout's nodes contradict each other")
        })
    }
}
