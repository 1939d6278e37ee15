//! The output of the parallel movement pass: what each batch of units reports to groups, traffic and the game.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, RouteId};
use serde::Serialize;

use super::group::{FormationMarch, GroupStats, LEFT_BEHIND};
use super::group_id::GroupId;
use super::short_vec::ShortVec;
use super::{Body, Travel};
use crate::UnitId;

/// Move results: the orders that ended in this step, in id order. It is valid in
/// [`Phase::Resolve`](crate::Phase::Resolve), and can be read from outside until the next step.
#[derive(Resource, Debug, Default)]
pub struct Endings {
    pub(super) results: Vec<(UnitId, MoveResult)>,
    pub(super) unreachable: Vec<(UnitId, Travel)>,
}

impl Endings {
    /// Each unit whose order ended, and how.
    pub fn iter(&self) -> impl Iterator<Item = (UnitId, MoveResult)> {
        self.results.iter().copied()
    }

    /// Each unit whose order ended as [`MoveResult::Unreachable`], and that order.
    pub fn unreachable(&self) -> impl Iterator<Item = (UnitId, Travel)> {
        self.unreachable.iter().copied()
    }
}

/// How an order to travel ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MoveResult {
    /// The unit is at the goal, or as near as the units there allow.
    Arrived,
    /// The goal can't be reached, and the unit is at the nearest place that can.
    Unreachable,
    /// The unit got no closer for a long time, and gave up.
    Stuck,
    /// The unit that it followed is gone, or is not where it was last seen.
    Void,
}

/// A unit's request for pathfinding work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RouteNeed {
    /// Its route has not been computed where it stands.
    Route,
    /// Its route does not lead from where it stands.
    OtherRoute,
    /// The map has changed since its next link was chosen.
    Review,
}

/// A traveller that makes less than half its desired speed, or has stalled. It is reported once a second.
#[derive(Clone, Copy, Debug)]
pub(super) struct DelayedUnit {
    pub group: GroupId,
    pub subgroup: u16,
    pub id: UnitId,
    pub at: Vec2,
    pub direction: ShortVec,
    pub body: Body,
    pub waited_ticks: u16,
}

/// A traveller as signals see it. It is reported when it is in a narrow passage that has no signal.
#[derive(Clone, Copy, Debug)]
pub(super) struct PassageUser {
    pub id: UnitId,
    pub team: TeamId,
    /// The player whose planner has the route.
    pub owner: PlayerId,
    pub at: Vec2,
    pub body: Body,
    pub route: RouteId,
}

/// The counts of units that want to pass a signal from one side.
#[derive(Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(super) struct SignalDemand {
    /// The units in the passage.
    pub inside: u16,
    /// The units that approach it or wait before it.
    pub outside: u16,
    /// Whether any of those inside is moving forward.
    pub flows: bool,
}

/// One batch's output for a tick. Its lists are put in id order, or summed, before they decide anything.
#[derive(Debug, Default)]
pub(super) struct BatchOutput {
    pub results: Vec<(UnitId, MoveResult)>,
    pub needs: Vec<(UnitId, RouteNeed)>,
    group_stats: Vec<(GroupId, GroupStats)>,
    /// The statistics of the latest group, which most units add to.
    current: (GroupId, GroupStats),
    /// The units that need a path of their own.
    pub path_requests: Vec<UnitId>,
    /// The units at the mouth of their link.
    pub entry_requests: Vec<(UnitId, LinkEdge)>,
    /// The groups that are held up before a link, with the link's number.
    pub queueing: Vec<(GroupId, u8)>,
    pub delayed: Vec<DelayedUnit>,
    pub unsignalled: Vec<PassageUser>,
    /// A signal's number, a side, and one unit's demand there.
    pub demands: Vec<(u16, usize, SignalDemand)>,
}

/// The output of every batch in this tick.
#[derive(Resource, Debug, Default)]
pub(super) struct BatchOutputs(pub Vec<BatchOutput>);

impl BatchOutput {
    pub(super) fn clear(&mut self) {
        self.results.clear();
        self.needs.clear();
        self.group_stats.clear();
        self.current = Default::default();
        self.path_requests.clear();
        self.entry_requests.clear();
        self.queueing.clear();
        self.delayed.clear();
        self.unsignalled.clear();
        self.demands.clear();
    }

    pub(super) fn end_order(&mut self, unit: UnitId, result: MoveResult) {
        self.results.push((unit, result));
    }

    pub(super) fn request_route(&mut self, unit: UnitId, need: RouteNeed) {
        self.needs.push((unit, need));
    }

    /// Reports how far a marcher is behind its slot, unless it is too far back to wait for.
    #[inline]
    pub(super) fn report_lag(&mut self, group: GroupId, lag: Fx, march: &FormationMarch) {
        if lag < march.extent * 2 + LEFT_BEHIND {
            self.add_stats(group, GroupStats { lag, ..GroupStats::NONE });
        }
    }

    #[inline]
    pub(super) fn add_stats(&mut self, group: GroupId, stats: GroupStats) {
        if self.current.0 != group {
            self.switch_group(group);
        }
        self.current.1.add(stats);
    }

    pub(super) fn group_stats(&self) -> impl Iterator<Item = (GroupId, GroupStats)> {
        self.group_stats.iter().copied().chain([self.current])
    }

    fn switch_group(&mut self, group: GroupId) {
        self.group_stats.push(std::mem::replace(&mut self.current, (group, GroupStats::NONE)));
    }
}
