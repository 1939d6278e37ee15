//! The crowd: who is near whom, and what that does to each unit's step.
//!
//! Units are known here in two orders. A *row* is a unit's place in the engine's tables, and a *slot* its place in
//! the spatial grid. Neither may decide a result, because both change with a restore.

mod contact;
mod disc;
mod grid;
mod lookahead;
mod solver;
mod walls;

use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;

pub(super) use self::disc::{Disc, HASTE, MAX_PRESSURE, Report, SQUEEZED, Stance};
pub(super) use self::grid::Census;
use self::grid::Grid;
pub(super) use self::lookahead::{MAX_SWERVE, turn};
use self::solver::Solver;
use super::step::{Step, cells};
use crate::workers::BATCH_UNITS;
use crate::{UnitId, Workers};

/// Finds the units near a place. It is rebuilt in every step, and holds in [`Phase::Resolve`](crate::Phase::Resolve).
#[derive(Resource, Debug, Default)]
pub struct Crowd {
    /// By row.
    unsorted: Vec<Disc>,
    slots: Vec<u32>,
    /// By slot.
    discs: Vec<Disc>,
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
    /// Whether it is in the air.
    pub airborne: bool,
}

impl Crowd {
    /// Visits every unit whose edge is within `range` of `at`.
    ///
    /// The order differs between peers. Take a minimum that includes the id, or a sum, or sort what you collect.
    pub fn near(&self, at: Vec2, range: Fx, mut visit: impl FnMut(Neighbour)) {
        // The grid holds the positions before the step. A step can outrun a reach by a quarter of the largest radius.
        let margin = Fx::HALF;
        for airborne in [false, true] {
            self.grid.runs_near(airborne, at, range + margin, |run| {
                for (disc, step) in self.discs[run.clone()].iter().zip(&self.solver.steps[run]) {
                    let (there, radius) = (disc.at + step.to_vec(), cells(disc.radius.into()));
                    if at.is_within(range + radius, there) {
                        visit(Neighbour { id: disc.id, team: disc.team, at: there, radius, airborne });
                    }
                }
            });
        }
    }

    /// Room for this tick's discs, by row.
    pub(super) fn begin(&mut self, count: usize) -> &mut [Disc] {
        self.unsorted.resize(count, Disc::NONE);
        &mut self.unsorted
    }

    /// Works out every disc's step.
    pub(super) fn solve(&mut self, census: Census, navigator: &Navigator, workers: &Workers) {
        let count = self.unsorted.len();
        self.slots.resize(count, 0);
        self.rows.resize(count, 0);
        self.discs.resize(count, Disc::NONE);

        self.grid.prepare(census, navigator.bounds().width as u32, navigator.bounds().height as u32);
        let (grid, unsorted) = (&self.grid, &self.unsorted);
        workers.map(
            self.slots.chunks_mut(4 * BATCH_UNITS).zip(unsorted.chunks(4 * BATCH_UNITS)),
            |(buckets, discs)| {
                buckets.iter_mut().zip(discs).for_each(|(bucket, disc)| *bucket = grid.bucket_of(disc));
            },
        );
        self.grid.sort(&mut self.slots, &mut self.rows);
        workers.map(self.discs.chunks_mut(4 * BATCH_UNITS).zip(self.rows.chunks(4 * BATCH_UNITS)), |(discs, rows)| {
            discs.iter_mut().zip(rows).for_each(|(disc, &row)| *disc = unsorted[row as usize]);
        });

        let mut solver = std::mem::take(&mut self.solver);
        solver.run(self, navigator, workers);
        self.solver = solver;
    }

    /// What [`Self::solve`] made of the unit in a row.
    #[inline]
    pub(super) fn result(&self, row: usize) -> (Step, Report) {
        let slot = self.slots[row] as usize;
        (self.solver.steps[slot], self.solver.reports[slot])
    }
}
