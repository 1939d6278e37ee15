//! The crowd: who is near whom, and what that does to each unit's step.
//!
//! Units are known here in two orders. A *row* is a unit's place in the engine's tables, and a *slot* its place in
//! the spatial grid. Neither may decide a result, because both change with a restore.

mod block;
mod contact;
mod disc;
mod fixture;
mod grid;
mod lanes;
mod lookahead;
mod near;
mod packed;
mod report;
mod solver;
mod survey;
mod walls;

use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;

pub(super) use self::disc::{Detail, Disc, HASTE, Stance};
pub(super) use self::fixture::{Deck, Drive, Fixture, Fixtures};
pub(super) use self::grid::Census;
use self::grid::Grid;
use self::lanes::LANES;
pub(super) use self::lookahead::{MAX_SWERVE, turn};
pub(super) use self::packed::Compressed;
pub(super) use self::report::{MAX_PRESSURE, Report, SQUEEZED};
use self::solver::Solver;
pub(super) use self::walls::is_walled;
use super::step::{Step, cells};
use crate::workers::BATCH_UNITS;
use crate::{ComputePool, Level, UnitId};

/// Finds the units near a place. It is rebuilt in every step, and holds in [`Phase::Resolve`](crate::Phase::Resolve).
#[derive(Resource, Debug, Default)]
pub struct Crowd {
    /// By row.
    unsorted: Vec<Compressed>,
    details: Vec<Detail>,
    slots: Vec<u32>,
    /// By slot. Sleepers of no size fill up the last block.
    discs: Vec<Compressed>,
    /// What searches read of each disc, with room to load a whole set of lanes at the last.
    spots: Vec<i32>,
    flows: Vec<i32>,
    rows: Vec<u32>,
    grid: Grid,
    solver: Solver,
}

/// A unit that the [`Crowd`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its id.
    pub id: UnitId,
    /// Its owner's team.
    pub team: TeamId,
    /// Where it is, after this step's movement.
    pub at: Vec2,
    /// Its radius, rounded down to 1/16,384 of a cell.
    pub radius: Fx,
    /// Whether it is on the ground, in the air or on a deck.
    pub level: Level,
}

impl Crowd {
    /// Visits every unit whose edge is within `range` of `at`, but for those that are [away](Level::Away).
    ///
    /// The order differs between peers. Take a minimum that includes the id, or a sum, or sort what you collect.
    pub fn near(&self, at: Vec2, range: Fx, mut visit: impl FnMut(Neighbour)) {
        // The grid holds the positions before the step. A step can outrun a reach by a quarter of the largest radius.
        let margin = Fx::HALF;
        let steps = self.solver.steps.as_flattened();
        for (tier, level) in self.grid.tiers().filter(|&(_, level)| level != Level::Away) {
            self.grid.runs(tier, at, range + margin + cells(tier.reach), |run| {
                for (slot, (disc, &step)) in run.clone().zip(self.discs[run.clone()].iter().zip(&steps[run])) {
                    let (there, radius) = (disc.at() + Step::from_word(step).to_vec(), cells(disc.radius()));
                    if at.is_within(range + radius, there) {
                        visit(Neighbour { id: self.detail(slot).id, team: disc.team(), at: there, radius, level });
                    }
                }
            });
        }
    }

    /// Room for this tick's discs, by row.
    pub(super) fn begin(&mut self, count: usize) -> (&mut [Compressed], &mut [Detail]) {
        self.unsorted.resize(count, Compressed::default());
        self.details.resize(count, Detail::NONE);
        (&mut self.unsorted, &mut self.details)
    }

    /// Works out every disc's step.
    pub(super) fn solve(
        &mut self,
        census: Census,
        (navigator, fixtures): (&Navigator, &Fixtures),
        workers: &ComputePool,
    ) {
        const RUN: usize = 2 * BATCH_UNITS;
        let count = self.unsorted.len();
        self.slots.resize(count, 0);
        self.rows.resize(count, 0);
        self.spots.resize(count + LANES, 0);
        self.flows.resize(count + LANES, 0);
        self.discs.truncate(count);
        self.discs.resize(count.next_multiple_of(LANES), Compressed::default());

        self.grid.prepare(census, navigator.bounds().width as u32, navigator.bounds().height as u32);
        let (grid, unsorted) = (&self.grid, &self.unsorted);
        workers.map(self.slots.chunks_mut(RUN).zip(unsorted.chunks(RUN)), |(buckets, discs)| {
            buckets.iter_mut().zip(discs).for_each(|(bucket, disc)| *bucket = grid.bucket_of(disc));
        });
        self.grid.sort(&mut self.slots, &mut self.rows);
        let sorted = self.discs.chunks_mut(RUN).zip(self.spots.chunks_mut(RUN).zip(self.flows.chunks_mut(RUN)));
        workers.map(sorted.zip(self.rows.chunks(RUN)), |((discs, (spots, flows)), rows)| {
            // In a loop that does nothing else, many more of these scattered reads are under way at a time.
            discs.iter_mut().zip(rows).for_each(|(disc, &row)| *disc = unsorted[row as usize]);
            for ((disc, spot), flow) in discs.iter().zip(spots).zip(flows) {
                (*spot, *flow) = (near::spot_of(disc.at()), disc.flow(census.stride));
            }
        });

        let mut solver = std::mem::take(&mut self.solver);
        solver.run(self, (navigator, fixtures), workers);
        self.solver = solver;
    }

    /// What [`Self::solve`] made of a batch of units, from a row on. These scattered reads too are quickest together.
    #[inline]
    pub(super) fn results(&self, first: usize) -> impl Iterator<Item = (Step, Report)> {
        let (steps, reports) = (self.solver.steps.as_flattened(), self.solver.reports.as_flattened());
        let mut results = [(0, 0); BATCH_UNITS];
        for (result, &slot) in results.iter_mut().zip(&self.slots[first..]) {
            *result = (steps[slot as usize], reports[slot as usize]);
        }
        results.into_iter().map(|(step, report)| (Step::from_word(step), Report(report)))
    }

    #[inline]
    fn detail(&self, slot: usize) -> Detail {
        self.details[self.rows[slot] as usize]
    }
}
