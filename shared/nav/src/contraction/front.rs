//! The edges of one rectangle of the dissection, and their customisation.

use fearless_simd::{Level, dispatch};

use crate::layer::abstract_graph::Cluster;
use crate::layer::interior::UNREACHABLE;
use crate::layer::portal::PortalId;

/// The weight of an edge that does not exist. Two of them add up without overflow.
pub(super) const INFINITE: u32 = u32::MAX / 2;

/// The frontal matrix of a rectangle: the weights between its portals, by paths inside it that pass only portals which are
/// contracted before both ends.
///
/// Its portals are those of its separator, in the order of contraction, and then those on its boundary. So the
/// separator's rows are upward edges, and the other rows are shortcuts across the whole rectangle.
pub(super) struct FrontalMatrix {
    pub portals: Vec<PortalId>,
    pub separator_len: usize,
    /// The upper triangle, row by row.
    weights: Vec<u32>,
    /// For each half, the index here of each portal on that half's boundary.
    pub from_half: [Vec<u32>; 2],
    /// The inverse: for each portal, its index in the front of each half that has it.
    pub in_halves: Vec<[Option<u32>; 2]>,
}

impl FrontalMatrix {
    pub(super) fn of_cluster(cluster: &Cluster) -> Self {
        let rows = (0..cluster.portals.len()).flat_map(|slot| &cluster.portal_costs(slot)[slot + 1..]);
        Self {
            portals: cluster.portals.iter().map(|portal| portal.id).collect(),
            separator_len: 0,
            weights: rows.map(|&cost| if cost == UNREACHABLE { INFINITE } else { cost.into() }).collect(),
            from_half: Default::default(),
            in_halves: Vec::new(),
        }
    }

    /// Joins the shortcuts of two halves, and contracts the portals between them.
    pub(super) fn of_halves(halves: [&Self; 2]) -> Self {
        let mut sides = Vec::new();
        for (side, half) in halves.into_iter().enumerate() {
            sides.extend((half.separator_len..half.portals.len()).map(|at| (half.portals[at].0, side, at as u32)));
        }
        sides.sort_unstable();
        let (mut order, boundary): (Vec<_>, Vec<_>) = sides.chunk_by(|a, b| a.0 == b.0).partition(|it| it.len() == 2);
        let separator_len = order.len();
        order.extend(boundary);

        let count = order.len();
        let mut front = Self {
            portals: order.iter().map(|sides| PortalId(sides[0].0)).collect(),
            separator_len,
            weights: vec![INFINITE; count * count.saturating_sub(1) / 2],
            from_half: halves.map(|half| vec![0; half.portals.len() - half.separator_len]),
            in_halves: vec![[None; 2]; count],
        };
        for (index, sides) in order.into_iter().enumerate() {
            for &(_, side, at) in sides {
                front.from_half[side][at as usize - halves[side].separator_len] = index as u32;
                front.in_halves[index][side] = Some(at);
            }
        }
        for (side, half) in halves.into_iter().enumerate() {
            for (ends, weight) in half.shortcuts() {
                let place = front.place(ends.map(|end| front.from_half[side][end - half.separator_len] as usize));
                front.weights[place] = front.weights[place].min(weight);
            }
        }
        dispatch!(Level::new(), _simd => front.contract_separator());
        front
    }

    /// Gives each two later portals the path through each portal of the separator, if that is cheaper.
    #[inline(always)]
    fn contract_separator(&mut self) {
        let count = self.portals.len();
        let mut rows = self.weights.as_mut_slice();
        for contracted in 0..self.separator_len {
            let (upward, later) = rows.split_at_mut(count - contracted - 1);
            let mut start = 0;
            for (at, &weight) in upward.iter().enumerate() {
                let onward = &upward[at + 1..];
                relax(&mut later[start..][..onward.len()], weight, onward);
                start += onward.len();
            }
            rows = later;
        }
    }

    /// The edges between the portals on the boundary, each in one direction.
    pub(super) fn shortcuts(&self) -> impl Iterator<Item = ([usize; 2], u32)> {
        let row = move |from| (from + 1..).zip(self.row(from)).map(move |(to, &weight)| ([from, to], weight));
        (self.separator_len..self.portals.len()).flat_map(row).filter(|&(_, weight)| weight < INFINITE)
    }

    /// Whether the parent of this front would be the same with the other.
    pub(super) fn has_same_boundary(&self, other: &Self) -> bool {
        let first = self.row_start(self.separator_len);
        self.separator_len == other.separator_len
            && self.portals[self.separator_len..] == other.portals[other.separator_len..]
            && self.weights[first..] == other.weights[first..]
    }

    /// The weights from a portal to all later ones.
    #[inline]
    pub(super) fn row(&self, from: usize) -> &[u32] {
        &self.weights[self.row_start(from)..][..self.portals.len() - from - 1]
    }

    /// The weight between two different portals.
    #[inline]
    pub(super) fn weight(&self, ends: [usize; 2]) -> u32 {
        self.weights[self.place(ends)]
    }

    #[inline]
    fn place(&self, [a, b]: [usize; 2]) -> usize {
        self.row_start(a.min(b)) + a.abs_diff(b) - 1
    }

    #[inline]
    fn row_start(&self, row: usize) -> usize {
        row * self.portals.len() - row * (row + 1) / 2
    }
}

/// Lowers each of the `costs` to that of the path which costs `before` and then takes its edge.
#[inline(always)]
pub(super) fn relax(costs: &mut [u32], before: u32, edges: &[u32]) {
    if before < INFINITE {
        for (cost, edge) in costs.iter_mut().zip(edges) {
            *cost = (*cost).min(before.wrapping_add(*edge));
        }
    }
}
