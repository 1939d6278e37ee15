//! Checking a scout that has been decoded.

use std::collections::BTreeSet;

use super::Scout;
use super::memory::NEVER;
use super::steps::neighbours;
use crate::digest::digest_of;
use crate::error::ensure;
use crate::{NavError, OffMeshLink, Rect};

/// Above any way through all the nodes that a scout can remember, and far from overflow.
const MOST_COST: u64 = 1 << 56;

impl Scout {
    /// Checks one that may have been decoded, against the map's bounds and against all that the search relies on.
    ///
    /// One that passes finds the cheapest way over the costs that it remembers. It has at most two shortcuts for each
    /// of [`OffMeshLink::MAX`] links.
    pub fn check(&self, bounds: Rect) -> Result<(), NavError> {
        ensure(self.shortcuts.len() <= 2 * OffMeshLink::MAX, "a scout has too many shortcuts")?;
        ensure(self.shortcuts_digest == digest_of(&self.shortcuts), "a scout's shortcuts are not those it was given")?;
        let mouths = BTreeSet::from_iter(self.shortcuts.iter().flat_map(|shortcut| [shortcut.from, shortcut.to]));
        let places = [self.start, self.goal, self.estimate.origin()];
        ensure(places.iter().chain(&mouths).all(|&node| bounds.contains(node)), "a scout has a place off the map")?;
        if self.memory.is_empty() {
            return Ok(());
        }
        ensure(self.memory.len() <= Self::MAX_NODES, "a scout remembers too many nodes")?;
        ensure(self.estimate.fits(&self.shortcuts), "a scout's estimates do not follow from its shortcuts")?;
        let is_known = |node| self.memory.get(node).is_some();
        ensure(is_known(self.goal) && mouths.iter().all(|&node| is_known(node)), "a scout has forgotten a place")?;
        self.memory.sorted().into_iter().try_for_each(|(node, note)| {
            // The nodes just off the map are remembered as blocked.
            let is_inner = note.cost > 0 || note.settled != NEVER;
            ensure(bounds.grown((!is_inner).into()).contains(node), "a scout remembers a node off the map")?;
            let is_sound = note.cost == self.estimate.counted(note.cost)
                && note.is_mouth == mouths.contains(&node)
                && (note.settled == NEVER || (note.settled <= MOST_COST && neighbours(node).into_iter().all(is_known)))
                && note.offered == self.best_offer(node, note)
                && note.rank <= self.ranked(node, note).rank;
            ensure(is_sound, "a scout's nodes contradict each other")
        })
    }
}
