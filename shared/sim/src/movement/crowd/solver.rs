//! Turns the steps that units want into steps that they can all take.
//!
//! Every pass reads the steps of the pass before and writes new ones, and sums in integers. So no result depends on
//! the order of the discs, on which of them share a block, or on how batches are shared among threads. A
//! shortcut for a whole block must therefore give each lane just what the long way would.

use phalanx_nav::Navigator;

use super::block::Batch;
use super::lanes::{LANES, Words, vectorised};
use super::{Crowd, Fixtures, Report};
use crate::ComputePool;
use crate::workers::BATCH_UNITS;

const PASSES: usize = 2;
/// For this many rounds a step into a core is deflected. After that it is not taken.
const DEFLECTIONS: usize = 6;
/// The blocks of a batch. Each has a bit in a set.
const BLOCKS: usize = BATCH_UNITS / LANES;
const _: () = assert!(BLOCKS <= u64::BITS as usize);
/// Fewer blocks than this are not worth handing to other threads.
const FEW_BLOCKS: u32 = 128;

/// The solver's results by block and lane, and its scratch space.
#[derive(Debug, Default)]
pub(super) struct Solver {
    pub(super) steps: Vec<Words>,
    pub(super) reports: Vec<Words>,
    next: Vec<Words>,
    batches: Vec<Batch>,
}

impl Solver {
    pub(super) fn run(&mut self, crowd: &Crowd, (navigator, fixtures): (&Navigator, &Fixtures), workers: &ComputePool) {
        let (blocks, portable) = (crowd.discs.len() / LANES, workers.is_portable());
        for by_block in [&mut self.steps, &mut self.next, &mut self.reports] {
            by_block.resize(blocks, [0; LANES]);
        }
        self.batches.resize_with(blocks.div_ceil(BLOCKS), Batch::default);

        let outputs = self.steps.chunks_mut(BLOCKS).zip(self.reports.chunks_mut(BLOCKS));
        workers.map(self.batches.iter_mut().zip(outputs).enumerate(), |(number, (batch, (steps, reports)))| {
            batch.first = number * BATCH_UNITS;
            vectorised!(portable, simd => batch.survey(simd, (crowd, navigator, fixtures), steps, reports));
        });
        for &slot in self.batches.iter().flat_map(|batch| &batch.wakes) {
            self.reports.as_flattened_mut()[slot as usize] |= Report::WOKEN;
        }
        if self.batches.iter().all(|batch| batch.blocks.is_empty()) {
            return;
        }
        for _ in 0..PASSES {
            let steps = &self.steps;
            workers.map(self.batches.iter().zip(self.next.chunks_mut(BLOCKS)), |(batch, next)| {
                vectorised!(portable, simd => batch.relax(simd, steps, next));
            });
            std::mem::swap(&mut self.steps, &mut self.next);
        }
        self.brake(workers);
    }

    /// Corrects the steps that would still bring two cores together. Standing still never does, so this ends, and
    /// bounds the overlap in any crowd. After the first round it looks only where a step has changed.
    fn brake(&mut self, workers: &ComputePool) {
        let (mut suspects, portable) = (vec![u64::MAX; self.batches.len()], workers.is_portable());
        for round in 0.. {
            let count: u32 = suspects.iter().map(|blocks| blocks.count_ones()).sum();
            let steps = &self.steps;
            let jobs = self.batches.iter_mut().zip(&mut suspects).filter(|(_, blocks)| **blocks != 0);
            let brake = |(batch, blocks): (&mut Batch, &mut u64)| {
                vectorised!(portable, simd => batch.brake(simd, steps, std::mem::take(blocks), round < DEFLECTIONS));
            };
            match count {
                0 => break,
                1..FEW_BLOCKS => jobs.for_each(brake),
                _ => _ = workers.map(jobs, brake),
            }
            let mut suspect = |block: usize| suspects[block / BLOCKS] |= 1 << (block % BLOCKS);
            for batch in &mut self.batches {
                for (block, steps) in batch.braked.drain(..) {
                    self.steps[block] = steps;
                    suspect(block);
                }
                batch.disturbed.drain(..).for_each(|slot| suspect(slot as usize / LANES));
            }
        }
    }
}
