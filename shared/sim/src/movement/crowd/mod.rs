//! The crowd solver: neighbour search, local avoidance and collision response.
//!
//! Units are known here in two orders. A *row* is a unit's place in the engine's tables, and a *slot* its place in
//! the spatial grid. Neither may decide a result, because both change with a restore.

mod avoidance;
mod block;
mod constraint;
mod contact;
mod detection;
mod disc;
mod grid;
mod lanes;
mod neighbours;
mod packed;
mod report;
mod solver;
mod walls;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;

pub(super) use self::avoidance::{MAX_SWERVE, turn};
pub(super) use self::constraint::{Constraint, Constraints, HeadingConstraint, LinkDeck};
pub(super) use self::disc::{CrowdRole, Disc, DiscDetail, PUSH_SPEEDUP};
use self::grid::SpatialGrid;
pub(super) use self::grid::TierCounts;
use self::lanes::LANES;
pub(super) use self::packed::PackedDisc;
pub(super) use self::report::{AWAKE_PRESSURE, MAX_PRESSURE, SolverReport};
use self::solver::CrowdSolver;
pub(super) use self::walls::is_near_wall;
use super::short_vec::{ShortVec, from_subcells};
use crate::compute_pool::BATCH_UNITS;
use crate::{CollisionLayer, ComputePool, UnitId};

/// Spatial index of the moving units. It is rebuilt in every step, and is valid in
/// [`Phase::Resolve`](crate::Phase::Resolve).
#[derive(Resource, Debug, Default)]
pub struct Crowd {
    /// The discs by row. `details`, `buckets` and `slots` are by row too.
    unsorted: Vec<PackedDisc>,
    details: Vec<DiscDetail>,
    buckets: Vec<u32>,
    slots: Vec<AtomicU32>,
    /// The discs by slot. Sleepers of no size fill up the last block.
    discs: Vec<PackedDisc>,
    /// The coarse position of each slot, for searches, with padding to load a whole set of lanes at the last.
    coarse_positions: Vec<i32>,
    /// The [flow](PackedDisc::flow) of each slot, padded likewise.
    flows: Vec<i32>,
    /// The row of each slot.
    rows: Vec<u32>,
    grid: SpatialGrid,
    solver: CrowdSolver,
}

/// A unit that the [`Crowd`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its id.
    pub id: UnitId,
    /// Its owner's team.
    pub team: TeamId,
    /// Its position after this step's movement.
    pub at: Vec2,
    /// Its radius, rounded down to 1/16,384 of a cell.
    pub radius: Fx,
    /// Whether it is on the ground, in the air or on a deck.
    pub level: CollisionLayer,
    role: CrowdRole,
}

impl Neighbour {
    /// Whether it stands, and makes no way for this team's units: it holds, stands to fight, or is an idle enemy.
    pub fn is_obstacle_to(&self, team: TeamId) -> bool {
        self.role == CrowdRole::Planted || (self.team != team && self.role <= CrowdRole::Resting)
    }
}

impl Crowd {
    /// Visits every unit whose edge is within `range` of `at`, but for those that are [away](CollisionLayer::Away).
    ///
    /// The order differs between peers. Take a minimum that includes the id, or a sum, or sort what you collect.
    pub fn near(&self, at: Vec2, range: Fx, mut visit: impl FnMut(Neighbour)) {
        // The grid holds the positions before the step. A step can outrun a reach by a quarter of the largest radius.
        let margin = Fx::HALF;
        let steps = self.solver.steps.as_flattened();
        for (tier, level) in self.grid.tiers().filter(|&(_, level)| level != CollisionLayer::Away) {
            self.grid.runs(tier, at, range + margin + from_subcells(tier.reach), |run| {
                for (slot, (disc, &step)) in run.clone().zip(self.discs[run.clone()].iter().zip(&steps[run])) {
                    let there = disc.at() + ShortVec::from_word(step).to_vec();
                    let radius = from_subcells(disc.radius());
                    if at.is_within(range + radius, there) {
                        let id = self.detail(slot).id;
                        visit(Neighbour { id, team: disc.team(), at: there, radius, level, role: disc.role() });
                    }
                }
            });
        }
    }

    /// Returns the buffers for this tick's discs, by row.
    pub(super) fn begin(&mut self, count: usize) -> (&mut [PackedDisc], &mut [DiscDetail]) {
        self.unsorted.resize(count, PackedDisc::default());
        self.details.resize(count, DiscDetail::NONE);
        (&mut self.unsorted, &mut self.details)
    }

    /// Sorts the discs into the grid, and computes every disc's step.
    pub(super) fn solve(
        &mut self,
        tier_counts: TierCounts,
        (navigator, constraints): (&Navigator, &Constraints),
        pool: &ComputePool,
    ) {
        const RUN: usize = 2 * BATCH_UNITS;
        let count = self.unsorted.len();
        self.buckets.resize(count, 0);
        self.slots.resize_with(count, AtomicU32::default);
        self.rows.resize(count, 0);
        self.coarse_positions.resize(count + LANES, 0);
        self.flows.resize(count + LANES, 0);
        self.discs.truncate(count);
        self.discs.resize(count.next_multiple_of(LANES), PackedDisc::default());

        self.grid.prepare(tier_counts, navigator.bounds().width as u32, navigator.bounds().height as u32);
        let grid = &self.grid;
        let unsorted = &self.unsorted;
        pool.map(self.buckets.chunks_mut(RUN).zip(unsorted.chunks(RUN)), |(buckets, discs)| {
            buckets.iter_mut().zip(discs).for_each(|(bucket, disc)| *bucket = grid.bucket_of(disc));
        });
        self.grid.sort(&self.buckets, &self.slots, &mut self.rows, pool);
        let sorted =
            self.discs.chunks_mut(RUN).zip(self.coarse_positions.chunks_mut(RUN).zip(self.flows.chunks_mut(RUN)));
        pool.map(sorted.zip(self.rows.chunks(RUN)), |((discs, (coarse_positions, flows)), rows)| {
            // In a loop that does nothing else, many more of these scattered reads are under way at a time.
            discs.iter_mut().zip(rows).for_each(|(disc, &row)| *disc = unsorted[row as usize]);
            for ((disc, coarse_position), flow) in discs.iter().zip(coarse_positions).zip(flows) {
                *coarse_position = neighbours::coarse_position(disc.at());
                *flow = disc.flow(tier_counts.stride);
            }
        });

        let mut solver = std::mem::take(&mut self.solver);
        solver.run(self, (navigator, constraints), pool);
        self.solver = solver;
    }

    /// Copies the steps and reports that [`Self::solve`] found for the rows from `first` on. These scattered reads too are
    /// quickest together.
    #[inline]
    pub(super) fn read_results(&self, first: usize, results: &mut [(ShortVec, SolverReport)]) {
        let steps = self.solver.steps.as_flattened();
        let reports = self.solver.reports.as_flattened();
        for (result, slot) in results.iter_mut().zip(&self.slots[first..]) {
            let slot = slot.load(Relaxed) as usize;
            *result = (ShortVec::from_word(steps[slot]), SolverReport(reports[slot]));
        }
    }

    #[inline]
    fn detail(&self, slot: usize) -> DiscDetail {
        self.details[self.rows[slot] as usize]
    }
}
