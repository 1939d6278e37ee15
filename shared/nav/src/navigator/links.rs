//! A match's off-mesh links: which are open, and who can take them.

use phalanx_math::{Fx, Vec2};

use super::Navigator;
use crate::{Cell, Class, Grid, LinkEdge, NavError, OffMeshLink, ResolvedLinkEdge, Size};

/// Links.
impl Navigator {
    /// Returns the navigator with these links, all open. Like the grid, they are not part of its state.
    pub fn with_links(mut self, grid: &Grid, links: &[OffMeshLink]) -> Result<Self, NavError> {
        if links.len() > OffMeshLink::MAX {
            return Err(NavError::LinkCount(links.len()));
        }
        links.iter().try_for_each(|link| link.check(grid))?;
        self.links = links.into();
        self.closed_links = 0;
        Ok(self)
    }

    /// All links, in the order of their numbers.
    #[inline]
    pub fn links(&self) -> &[OffMeshLink] {
        &self.links
    }

    /// Whether there is such a link, and it is open.
    pub fn is_link_open(&self, link: u8) -> bool {
        usize::from(link) < self.links.len() && self.closed_links >> link & 1 == 0
    }

    /// Opens or closes a link. A number that names none is ignored.
    pub fn set_link_open(&mut self, link: u8, is_open: bool) {
        if usize::from(link) < self.links.len() {
            self.closed_links = self.closed_links & !(1 << link) | u128::from(!is_open) << link;
        }
    }

    /// The edges of the open links that fit a unit and that it `may_use`. One whose end is built over is left out.
    pub fn shortcuts(&self, class: Class, size: Size, may_use: impl Fn(&OffMeshLink) -> bool) -> Vec<ResolvedLinkEdge> {
        let layer = self.layer(class, size);
        let mut shortcuts = self.link_edges_with(class, size, |end| layer.node_of(end));
        shortcuts.retain(|it| self.is_link_open(it.hop.link) && may_use(&self.links[usize::from(it.hop.link)]));
        shortcuts
    }

    /// The edges of all links that fit a unit, open or not, with their ends resolved by `node_of`. It serves a caller
    /// with its own view of the map.
    pub fn link_edges_with(
        &self,
        class: Class,
        size: Size,
        node_of: impl Fn(Vec2) -> Option<Cell>,
    ) -> Vec<ResolvedLinkEdge> {
        let cell_cost = i64::from(self.layer(class, size).cell_cost());
        let shortcut = |hop: LinkEdge| {
            let link = Some(&self.links[usize::from(hop.link)]);
            let link = link.filter(|link| link.fits(size) && (link.two_way || !hop.backwards))?;
            let [from, to] = link.ends(hop);
            let cost = (i64::from(link.cost.to_bits()) * cell_cost) >> Fx::FRACTION_BITS;
            Some(ResolvedLinkEdge { hop, from: node_of(from)?, to: node_of(to)?, cost: (cost as u32).max(1) })
        };
        let hops =
            (0..self.links.len() as u8).flat_map(|link| [false, true].map(|backwards| LinkEdge { link, backwards }));
        hops.filter_map(shortcut).collect()
    }
}
