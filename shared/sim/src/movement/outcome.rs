//! What a batch of units has to tell their groups, the traffic and the game.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, RouteId};
use serde::Serialize;

use super::Body;
use super::group::{LEFT_BEHIND, March, Tally};
use super::group_id::GroupId;
use super::step::Step;
use crate::UnitId;

/// The orders that ended in this step, in id order. It holds in [`Phase::Resolve`](crate::Phase::Resolve), and
/// can be read from outside until the next step.
#[derive(Resource, Debug, Default)]
pub struct Endings(pub(super) Vec<(UnitId, MoveResult)>);

impl Endings {
    /// Each unit whose order ended, and how.
    pub fn iter(&self) -> impl Iterator<Item = (UnitId, MoveResult)> {
        self.0.iter().copied()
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
    /// The unit that it followed is gone.
    Void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Its route has not been worked out where it stands.
    Route,
    /// Its route does not lead from where it stands.
    OtherRoute,
    /// The map has changed since its next link was chosen.
    Review,
}

/// A traveller that makes less than half its pace. It says so once a second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub group: GroupId,
    pub leg: u16,
    pub id: UnitId,
    pub at: Vec2,
    pub way: Step,
    pub body: Body,
    pub waited_ticks: u16,
}

/// A unit in a narrow passage that has no signal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    pub id: UnitId,
    pub team: TeamId,
    pub at: Vec2,
    pub body: Body,
    pub route: RouteId,
}

/// The units that want to pass a signal from one side.
#[derive(Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(super) struct Demand {
    pub inside: u16,
    pub outside: u16,
    /// Whether any of those inside is getting on.
    pub flows: bool,
}

/// Lists that are put in id order, or summed, before they decide anything.
#[derive(Debug, Default)]
pub(super) struct Notes {
    pub endings: Vec<(UnitId, MoveResult)>,
    pub needs: Vec<(UnitId, Need)>,
    tallies: Vec<(GroupId, Tally)>,
    /// The last tally, which most units add to.
    current: (GroupId, Tally),
    /// Those who lack a course of their own, and those at the mouth of their link.
    pub courseless: Vec<UnitId>,
    pub boarding: Vec<(UnitId, LinkEdge)>,
    /// The groups that are held up before a link, with its number.
    pub queueing: Vec<(GroupId, u8)>,
    pub held: Vec<Held>,
    pub sightings: Vec<Sighting>,
    /// A signal's number, a side, and one unit's demand there.
    pub demands: Vec<(u16, usize, Demand)>,
}

/// The notes of every batch.
#[derive(Resource, Debug, Default)]
pub(super) struct Notebook(pub Vec<Notes>);

impl Notes {
    pub(super) fn clear(&mut self) {
        self.endings.clear();
        self.needs.clear();
        self.tallies.clear();
        self.current = Default::default();
        self.courseless.clear();
        self.boarding.clear();
        self.queueing.clear();
        self.held.clear();
        self.sightings.clear();
        self.demands.clear();
    }

    pub(super) fn end(&mut self, unit: UnitId, ending: MoveResult) {
        self.endings.push((unit, ending));
    }

    pub(super) fn need(&mut self, unit: UnitId, need: Need) {
        self.needs.push((unit, need));
    }

    #[inline]
    pub(super) fn lag(&mut self, group: GroupId, lag: Fx, march: &March) {
        if lag < march.extent * 2 + LEFT_BEHIND {
            self.tally(group, Tally { lag, ..Tally::NONE });
        }
    }

    #[inline]
    pub(super) fn tally(&mut self, group: GroupId, tally: Tally) {
        if self.current.0 != group {
            self.turn_to(group);
        }
        self.current.1.add(tally);
    }

    pub(super) fn tallies(&self) -> impl Iterator<Item = (GroupId, Tally)> {
        self.tallies.iter().copied().chain([self.current])
    }

    fn turn_to(&mut self, group: GroupId) {
        self.tallies.push(std::mem::replace(&mut self.current, (group, Tally::NONE)));
    }
}
