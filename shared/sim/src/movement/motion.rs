//! A unit's movement state, and its public accessors.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use super::group_id::GroupId;
use super::short_vec::ShortVec;
use super::task::{Task, TaskOverride, WakeState};
use super::{Body, CollisionLayer};
use crate::Clock;

/// How many times a unit walks back to its post, the exact spot that it was sent to, before it stays where it is.
pub(super) const MAX_RETURNS: u8 = 16;
/// The distance from its post beyond which a unit walks back.
const DISPLACED: Fx = Fx::ratio(1, 5);

/// The times after which a squeezed unit sleeps all the same: one that only creeps, and any.
const JAMMED_SECONDS: (u16, u16) = (10, 60);
/// The least gain in distance that counts as progress.
const PROGRESS: Fx = Fx::ratio(1, 4);
/// The cap on `setback`. A unit that has lost more than this, as to a new wall, need not win it all back to count as
/// making progress.
pub(super) const MAX_SETBACK: Fx = Fx::from_int(16);

/// A unit's movement state. Change it through [`Orders`](super::Orders), or with [`Motion::divert`].
///
/// The fields are flat and small because every one of them is hashed every tick.
#[derive(Component, Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Motion {
    /// The behaviour that its current order asks for.
    pub(super) task: Task,
    /// The group of the order that it travels under, or arrived with.
    pub(super) group: GroupId,
    /// The index of its subgroup in the group's `legs`.
    pub(super) leg: u16,
    /// See [`Travel::tag`](super::Travel::tag).
    pub(super) tag: u8,
    /// Whether the goal is a waypoint: it has somewhere to go after this, and so only has to come near.
    pub(super) passing: bool,
    /// Its slot or target. While marching, its slot relative to the leader. While following, where the followed unit
    /// was when last checked. Otherwise the exact spot that it goes to or belongs on.
    pub(super) place: Vec2,
    /// The override that suspends its task for now, if any.
    pub(super) aside: TaskOverride,
    /// The target of an `Approach` override.
    pub(super) aside_to: Vec2,
    /// The last tick's displacement.
    pub(super) velocity: ShortVec,
    /// How deeply it overlapped others in the last tick, from 0 to `MAX_PRESSURE`.
    pub(super) pressure: u8,
    /// Desired direction: a unit vector, or zero.
    pub(super) way: ShortVec,
    /// Desired speed, in subcells a tick.
    pub(super) pace: i16,
    /// How far it turns from the desired direction to avoid others, in sixteenths of a turn to the right.
    pub(super) swerve: i8,
    /// Above zero if it is held up by an opposing crowd.
    pub(super) opposed: u8,
    /// For how much longer it yields to everybody, at a signal or to break a deadlock.
    pub(super) yield_ticks: u8,
    /// The distance left to its goal, in cells. `Fx::MAX` means unknown.
    pub(super) remaining: Fx,
    /// How much `remaining` has grown since it last made progress.
    pub(super) setback: Fx,
    /// For a traveller, the time since it last made progress. For a resting unit, the time since it moved. For one
    /// inside a wall, the time that it has been there.
    pub(super) waited_ticks: u16,
    /// The time that it has been awake at rest, since a traveller last disturbed it.
    pub(super) restless_ticks: u16,
    /// How many more times it walks back to `place` after a push.
    pub(super) returns: u8,
    /// Whether it sleeps, and when it next thinks.
    pub(super) alertness: WakeState,
    /// Whether it is a [`Vehicle`](super::Vehicle).
    pub(super) wheeled: bool,
}

/// A temporary behaviour that a game imposes on a unit, as in a fight. The unit keeps its orders, and goes on with them
/// after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MoveOverride {
    /// Back to its orders.
    None,
    /// Walks straight at a point, around other units but not around walls.
    Approach(Vec2),
    /// Stays put, and can't be pushed.
    Stand,
}

/// A summary of a unit's current order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activity {
    /// It has no orders.
    Idle,
    /// It holds its ground.
    Holding,
    /// It is on its way somewhere.
    Travelling,
    /// It keeps close to another unit.
    Following,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            task: Task::Rest,
            group: GroupId::NONE,
            leg: 0,
            tag: 0,
            passing: false,
            place: Vec2::ZERO,
            aside: TaskOverride::None,
            aside_to: Vec2::ZERO,
            velocity: ShortVec::ZERO,
            pressure: 0,
            way: ShortVec::ZERO,
            pace: 0,
            swerve: 0,
            opposed: 0,
            yield_ticks: 0,
            remaining: Fx::MAX,
            setback: Fx::ZERO,
            waited_ticks: 0,
            restless_ticks: 0,
            returns: 0,
            alertness: WakeState::Urgent,
            wheeled: false,
        }
    }
}

impl Motion {
    /// Its activity, ignoring any [`MoveOverride`].
    pub fn activity(&self) -> Activity {
        match self.task {
            Task::Rest | Task::Return => Activity::Idle,
            Task::Hold => Activity::Holding,
            Task::Gather | Task::Reach | Task::March => Activity::Travelling,
            Task::Follow | Task::Attend => Activity::Following,
        }
    }

    /// The [tag](super::Travel::tag) of the order that it is carrying out, if it is on its way.
    pub fn tag(&self) -> Option<u8> {
        self.task.is_travel().then_some(self.tag)
    }

    /// Its collision layer.
    #[inline]
    pub fn level(&self, body: &Body) -> CollisionLayer {
        match self.aside {
            TaskOverride::Cross => CollisionLayer::Deck,
            TaskOverride::Away => CollisionLayer::Away,
            _ if body.is_airborne() => CollisionLayer::Air,
            _ => CollisionLayer::Ground,
        }
    }

    /// How far it moved in the last tick.
    pub fn velocity(&self) -> Vec2 {
        self.velocity.to_vec()
    }

    /// The direction that it wants to go in, as a unit vector. Zero if it wants to stand, or has no direction yet.
    pub fn heading(&self) -> Vec2 {
        self.way.to_vec()
    }

    /// The share of its desired speed that it lost to others in the last tick, from 0 to 1.
    pub fn speed_loss(&self) -> Fx {
        match self.pace {
            _ if self.yield_ticks > 0 => Fx::ONE,
            0 => Fx::ZERO,
            pace => Fx::ONE - Fx::ratio(self.velocity.along(self.way).clamp(0, pace.into()), pace.into()),
        }
    }

    /// Whether it is yielding to others, at a signal or to break a deadlock.
    pub fn is_yielding(&self) -> bool {
        self.yield_ticks > 0
    }

    /// Whether it follows a unit, and has come as near as it can.
    pub fn is_waiting_by_target(&self) -> bool {
        self.task == Task::Attend
    }

    /// Whether it has settled, and is left out of movement until something touches it.
    pub fn is_asleep(&self) -> bool {
        self.alertness == WakeState::Asleep
    }

    /// For how many ticks it has been on its way without getting closer.
    pub fn stalled_ticks(&self) -> u16 {
        if self.task.is_travel() { self.waited_ticks } else { 0 }
    }

    /// Starts, changes or ends an override. A new order ends it too. A unit in a wall or in a link ignores the call.
    pub fn divert(&mut self, diversion: MoveOverride) {
        let (aside, to) = match diversion {
            MoveOverride::None => (TaskOverride::None, Vec2::ZERO),
            MoveOverride::Approach(point) => (TaskOverride::Approach, point),
            MoveOverride::Stand => (TaskOverride::Stand, Vec2::ZERO),
        };
        if self.aside.is_uninterruptible() {
            return;
        }
        self.aside_to = to;
        if self.aside != aside {
            self.aside = aside;
            self.reset_steering();
        }
    }

    /// Starts a task, and drops any [`MoveOverride`].
    pub(super) fn begin(&mut self, task: Task) {
        self.task = task;
        self.returns = 0;
        self.restless_ticks = 0;
        if !self.aside.is_uninterruptible() {
            self.divert(MoveOverride::None);
            self.reset_steering();
        }
    }

    /// Clears its desired velocity, its yielding and its progress tracking.
    pub(super) fn reset_steering(&mut self) {
        self.way = ShortVec::ZERO;
        self.pace = 0;
        self.swerve = 0;
        self.opposed = 0;
        self.yield_ticks = 0;
        self.setback = Fx::ZERO;
        self.waited_ticks = 0;
        self.request_think();
    }

    /// Makes it think in the next tick, as its target or route has changed. The change does not count as progress.
    pub(super) fn request_think(&mut self) {
        self.remaining = Fx::MAX;
        self.alertness = WakeState::Urgent;
    }

    /// Updates the progress tracking from the change in `remaining` since `before`. Returns that change, which is above
    /// zero for a loss.
    #[inline]
    pub(super) fn track_progress(&mut self, before: Fx) -> Fx {
        if before == Fx::MAX || self.remaining == Fx::MAX {
            return Fx::ZERO;
        }
        let loss = (self.remaining - before).clamp(-MAX_SETBACK, MAX_SETBACK);
        self.setback = (self.setback + loss).min(MAX_SETBACK);
        if self.setback < -PROGRESS {
            self.setback = Fx::ZERO;
            self.waited_ticks = 0;
        }
        loss
    }

    /// Whether more than walls may limit its step: it is a vehicle, or in a link.
    #[inline]
    pub(super) fn is_constrained(&self) -> bool {
        self.wheeled || self.aside.is_in_link()
    }

    #[inline]
    pub(super) fn is_on_post(&self, at: Vec2) -> bool {
        at.is_within(DISPLACED, self.place)
    }

    /// Whether a resting unit has tried to get room for so long that there is evidently no more.
    #[inline]
    pub(super) fn is_jammed(&self, clock: Clock) -> bool {
        self.waited_ticks > JAMMED_SECONDS.0 * clock.rate() || self.restless_ticks > JAMMED_SECONDS.1 * clock.rate()
    }

    pub(super) fn wake(&mut self) {
        if self.is_asleep() {
            self.alertness = WakeState::Awake;
        }
    }
}
