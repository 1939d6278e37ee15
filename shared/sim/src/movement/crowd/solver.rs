//! Turns the steps that units want into steps that they can all take.
//!
//! Every pass reads the steps of the pass before and writes new ones, and sums in integers. So no result depends on
//! the order of the discs, on which of them share a block, or on how batches are shared among threads. A
//! shortcut for a whole block must therefore give each lane just what the long way would.

use phalanx_nav::Navigator;

use super::block::SolverBatch;
use super::lanes::{LANES, LaneArray, vectorised};
use super::{Constraints, Crowd, SolverReport};
use crate::ComputePool;
use crate::compute_pool::BATCH_UNITS;

/// The number of relaxation passes in a tick.
const PASSES: usize = 2;
/// For this many rounds a step into a core is deflected. After that it is not taken.
const DEFLECTIONS: usize = 6;
/// The number of blocks in a batch. Each has a bit in a set.
const BLOCKS: usize = BATCH_UNITS / LANES;
const _: () = assert!(BLOCKS <= u64::BITS as usize);
/// Fewer blocks than this are not worth handing to other threads.
const FEW_BLOCKS: u32 = 128;

/// The solver's results by block and lane, and its scratch space.
#[derive(Debug, Default)]
pub(super) struct CrowdSolver {
    pub(super) steps: Vec<LaneArray>,
    pub(super) reports: Vec<LaneArray>,
    next: Vec<LaneArray>,
    batches: Vec<SolverBatch>,
}

impl CrowdSolver {
    /// Detects contacts, relaxes them and brakes, leaving the results in `steps` and `reports`.
    pub(super) fn run(
        &mut self,
        crowd: &Crowd,
        (navigator, constraints): (&Navigator, &Constraints),
        pool: &ComputePool,
    ) {
        let blocks = crowd.discs.len() / LANES;
        let simd_limit = pool.simd_limit();
        for by_block in [&mut self.steps, &mut self.next, &mut self.reports] {
            by_block.resize(blocks, [0; LANES]);
        }
        self.batches.resize_with(blocks.div_ceil(BLOCKS), SolverBatch::default);

        let outputs = self.steps.chunks_mut(BLOCKS).zip(self.reports.chunks_mut(BLOCKS));
        pool.map(self.batches.iter_mut().zip(outputs).enumerate(), |(number, (batch, (steps, reports)))| {
            batch.first = number * BATCH_UNITS;
            vectorised!(simd_limit, simd => batch.detect(simd, (crowd, navigator, constraints), steps, reports));
        });
        for &slot in self.batches.iter().flat_map(|batch| &batch.wakes) {
            self.reports.as_flattened_mut()[slot as usize] |= SolverReport::WOKEN;
        }
        if self.batches.iter().all(|batch| batch.blocks.is_empty()) {
            return;
        }
        for _ in 0..PASSES {
            let steps = &self.steps;
            pool.map(self.batches.iter().zip(self.next.chunks_mut(BLOCKS)), |(batch, next)| {
                vectorised!(simd_limit, simd => batch.relax(simd, steps, next));
            });
            std::mem::swap(&mut self.steps, &mut self.next);
        }
        self.brake(pool);
    }

    /// Corrects the steps that would still bring two cores together. Standing still never does, so this ends, and
    /// bounds the overlap in any crowd. After the first round it looks only where a step has changed.
    fn brake(&mut self, pool: &ComputePool) {
        let mut suspects = vec![u64::MAX; self.batches.len()];
        let simd_limit = pool.simd_limit();
        for round in 0.. {
            let count: u32 = suspects.iter().map(|blocks| blocks.count_ones()).sum();
            let steps = &self.steps;
            let jobs = self.batches.iter_mut().zip(&mut suspects).filter(|(_, blocks)| **blocks != 0);
            let brake = |(batch, blocks): (&mut SolverBatch, &mut u64)| {
                vectorised!(simd_limit, simd => batch.brake(simd, steps, std::mem::take(blocks), round < DEFLECTIONS));
            };
            match count {
                0 => break,
                1..FEW_BLOCKS => jobs.for_each(brake),
                _ => {
                    pool.map(jobs, brake);
                }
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
