//! Landmarks: a few far-flung gates whose distances to all others give searches a good sense of direction.
//!
//! The way between two places is at least as long as the difference of their distances to any landmark (Goldberg
//! and Harrelson's ALT). They are measured on the original map, and stay true when buildings make ways longer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use super::gate::GateId;
use super::interior::FAR;
use crate::Layer;

const COUNT: usize = 16;

/// A place's distance to each landmark.
pub(crate) type Marks = [i16; COUNT];

/// The marks of a place that no landmark can reach.
pub(crate) const UNMARKED: Marks = [i16::MAX; COUNT];

/// The least distance between two places in one region, without the low bits that marks leave out.
#[inline]
pub(crate) fn bound(a: &Marks, b: &Marks) -> u32 {
    let gaps: Marks = std::array::from_fn(|i| a[i].max(b[i]).wrapping_sub(a[i].min(b[i])));
    gaps.into_iter().fold(0, i16::max) as u32
}

/// Chooses landmarks in the region with the most gates, each as far as can be from the others, and marks every gate.
pub(super) fn place(layer: &mut Layer) {
    let graph = Graph::of(layer);
    let mut sizes = BTreeMap::new();
    for (number, gate) in graph.gates.iter().enumerate() {
        sizes.entry(layer.region(gate.node(layer.layout, false))).or_insert((0u32, number)).0 += 1;
    }
    let Some(&(_, seed)) = sizes.values().max() else { return };

    let mut nearest = graph.distances(layer, seed);
    let farthest =
        |from: &[u32]| (0..from.len()).filter(|&i| from[i] != u32::MAX).max_by_key(|&i| from[i]).unwrap_or(seed);
    // No two gates are more than twice as far apart as the farthest is from the seed.
    layer.mark_shift = (u64::from(nearest[farthest(&nearest)]) * 2 + 1).ilog2().saturating_sub(14);
    let mut marks = vec![UNMARKED; graph.gates.len()];
    for landmark in 0..COUNT {
        let distances = graph.distances(layer, farthest(&nearest));
        for ((marks, nearest), distance) in marks.iter_mut().zip(&mut nearest).zip(distances) {
            if distance != u32::MAX {
                marks[landmark] = (distance >> layer.mark_shift) as i16;
                *nearest = if landmark == 0 { distance } else { distance.min(*nearest) };
            }
        }
    }
    for (cluster, numbers) in layer.clusters.iter_mut().zip(&graph.numbers) {
        Arc::make_mut(cluster).marks = numbers.iter().map(|&number| marks[number as usize]).collect();
    }
}

/// The gates, numbered without gaps.
struct Graph {
    gates: Vec<GateId>,
    /// By cluster and slot.
    numbers: Vec<Vec<u32>>,
}

impl Graph {
    fn of(layer: &Layer) -> Self {
        let all = layer.clusters.iter().flat_map(|cluster| &cluster.gates);
        let gates: Vec<GateId> = all.filter(|gate| !gate.beyond).map(|gate| gate.id).collect();
        let number = |id: GateId| gates.partition_point(|other| other.0 < id.0) as u32;
        let numbers = layer.clusters.iter().map(|cluster| cluster.gates.iter().map(|gate| number(gate.id)).collect());
        Self { numbers: numbers.collect(), gates }
    }

    fn distances(&self, layer: &Layer, source: usize) -> Vec<u32> {
        let mut distances = vec![u32::MAX; self.gates.len()];
        distances[source] = 0;
        let mut open = BinaryHeap::from([Reverse(source as u64)]);
        while let Some(Reverse(key)) = open.pop() {
            let (distance, number) = ((key >> 32) as u32, key as u32);
            if distance > distances[number as usize] {
                continue;
            }
            for id in [false, true].map(|beyond| self.gates[number as usize].cluster(layer.layout, beyond) as usize) {
                let Some(slot) = self.numbers[id].iter().position(|&other| other == number) else { continue };
                for (&next, &cost) in self.numbers[id].iter().zip(layer.clusters[id].interior.between(slot)) {
                    let through = distance.saturating_add(cost.into());
                    if cost != FAR && through < distances[next as usize] {
                        distances[next as usize] = through;
                        open.push(Reverse(u64::from(through) << 32 | u64::from(next)));
                    }
                }
            }
        }
        distances
    }
}
