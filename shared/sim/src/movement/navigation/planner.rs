//! A map with the routes that are planned on it.

use std::ops::Deref;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Layer, Navigator, Rect};

/// The steps of a tick without a backlog, and those that each cluster of the map adds, as paths get longer. On a small
/// map that is about a millisecond.
const CALM_STEPS: (u32, u32) = (6_000, 3);

/// A [`Navigator`] with the state of its budget. Each team has one in a match with fog, and otherwise all share one.
#[derive(Debug)]
pub(in crate::movement) struct Planner {
    pub navigator: Navigator,
    /// For how many ticks in a row pathfinding work has been left over.
    pub backlog_ticks: u8,
    /// Counter of the changes to terrain, costs and links, after which a chosen link or path may be out of date.
    pub epoch: u32,
}

impl Planner {
    pub(super) fn new(navigator: Navigator) -> Self {
        Self { navigator, backlog_ticks: 0, epoch: 0 }
    }

    /// Changes the map, and counts that in the epoch if it made a difference.
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Navigator)) {
        let before = self.navigator.digest();
        change(&mut self.navigator);
        self.epoch = self.epoch.wrapping_add((self.navigator.digest() != before).into());
    }

    /// Does one tick's share of pathfinding. A burst of orders is spread over a few ticks, and only a lasting backlog
    /// gets the whole `budget`, less the steps that other searches have `spent`.
    pub(in crate::movement) fn advance(&mut self, budget: u32, spent: u32) {
        let Rect { width, height, .. } = self.bounds();
        let clusters = (width * height / Layer::CLUSTER_SIDE.pow(2)) as u32;
        let share =
            (CALM_STEPS.0 + CALM_STEPS.1 * clusters).min(budget / 4) + budget / 100 * u32::from(self.backlog_ticks);
        self.navigator.advance(share.min(budget.saturating_sub(spent)));
        self.backlog_ticks = if self.navigator.waiting_count() > 0 { self.backlog_ticks.saturating_add(1) } else { 0 };
    }

    /// The nearest point that is in one of the map's cells. The right and bottom edges are not.
    pub(in crate::movement) fn within_cells(&self, point: Vec2) -> Vec2 {
        let Rect { width, height, .. } = self.bounds();
        let within = |part: Fx, cells: i32| part.clamp(Fx::ZERO, Fx::from_int(cells) - Fx::EPSILON);
        Vec2::new(within(point.x, width), within(point.y, height))
    }
}

impl Deref for Planner {
    type Target = Navigator;

    #[inline]
    fn deref(&self) -> &Navigator {
        &self.navigator
    }
}
