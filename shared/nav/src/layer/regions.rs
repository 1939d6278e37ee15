//! Which places are connected.

use super::interior::NO_PART;
use super::survey::Cluster;
use crate::cluster::{self, Layout};
use crate::{Cell, Layer};

/// A set of nodes that can all reach each other. Compare regions only within one layer, and between two edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);

/// The region of each part of each cluster. A region is named after its first part.
#[derive(Default)]
pub(super) struct Regions {
    /// Where each cluster's parts begin in `names`.
    first: Vec<u32>,
    names: Vec<u32>,
}

impl Regions {
    pub(super) fn find(clusters: &[Cluster], layout: Layout) -> Self {
        let mut first = vec![0];
        for cluster in clusters {
            first.push(first[first.len() - 1] + u32::from(cluster.interior.part_count));
        }
        let mut names: Vec<u32> = (0..first[clusters.len()]).collect();
        for id in 0..layout.count() {
            for (part, other, other_part) in crossings(clusters, layout, id).filter(|&(_, other, _)| other > id) {
                let a = root(&mut names, first[id as usize] + u32::from(part));
                let b = root(&mut names, first[other as usize] + u32::from(other_part));
                names[a.max(b) as usize] = a.min(b);
            }
        }
        // Every part points to an earlier one, which is final by now.
        for part in 0..names.len() {
            names[part] = names[names[part] as usize];
        }
        Self { first, names }
    }
}

fn root(names: &mut [u32], mut part: u32) -> u32 {
    while names[part as usize] != part {
        names[part as usize] = names[names[part as usize] as usize];
        part = names[part as usize];
    }
    part
}

/// For each gate of a cluster: its part, the cluster across it, and the part there.
fn crossings(clusters: &[Cluster], layout: Layout, id: u32) -> impl Iterator<Item = (u8, u32, u8)> {
    let own = &clusters[id as usize];
    own.gates.iter().map(move |gate| {
        let (other, node) = (gate.id.cluster(layout, !gate.beyond), gate.id.node(layout, !gate.beyond));
        let other_part = clusters[other as usize].interior.parts[usize::from(cluster::local(node))];
        (own.interior.parts[usize::from(gate.local)], other, other_part)
    })
}

/// All that the regions depend on in one cluster. A repair that leaves it alone need not find them again.
pub(super) fn links(clusters: &[Cluster], layout: Layout, id: u32) -> (u8, Vec<(u8, u32, u8)>) {
    let mut links: Vec<_> = crossings(clusters, layout, id).collect();
    links.sort_unstable();
    links.dedup();
    (clusters[id as usize].interior.part_count, links)
}

impl Layer {
    /// The region of a node, or `None` if it is closed.
    #[inline]
    pub fn region(&self, node: Cell) -> Option<Region> {
        let id = self.bounds().contains(node).then(|| self.layout.id_at(node))?;
        self.regions_in(id).nth(self.part(node)?.into())
    }

    /// Whether both nodes are open, and there is a way between them.
    pub fn connects(&self, a: Cell, b: Cell) -> bool {
        self.region(a).is_some_and(|region| self.region(b) == Some(region))
    }

    /// The part of its cluster that a node on the map is in.
    #[inline]
    pub(crate) fn part(&self, node: Cell) -> Option<u8> {
        Some(self.cluster_at(node).interior.parts[usize::from(cluster::local(node))]).filter(|&part| part != NO_PART)
    }

    /// The region of each part of a cluster.
    #[inline]
    pub(crate) fn regions_in(&self, id: u32) -> impl Iterator<Item = Region> {
        let Regions { first, names } = &*self.regions;
        names[first[id as usize] as usize..first[id as usize + 1] as usize].iter().copied().map(Region)
    }
}
