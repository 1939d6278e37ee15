//! A unit's movement state, and its public accessors.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use serde::Serialize;

use super::group_id::GroupId;
use super::short_vec::ShortVec;
use super::task::{Task, TaskOverride, WakeState};
use super::{Body, CollisionLayer};
use crate::Clock;
use crate::state::{SplitState, split_state};

/// How many times a unit walks back to its post, the exact spot that it was sent to, before it stays where it is.
pub(super) const MAX_RETURNS: u8 = 16;
/// The distance from its post beyond which a unit walks back.
const DISPLACED: Fx = Fx::ratio(1, 5);

/// The `lane` of a unit that has not set off under its order yet.
pub(super) const NO_LANE: i8 = i8::MIN;

/// The times after which a squeezed unit sleeps all the same: one that only creeps, and any.
const JAMMED_SECONDS: (u16, u16) = (10, 60);
/// The least gain in distance that counts as progress.
const PROGRESS: Fx = Fx::ratio(1, 4);
/// The cap on `setback`. A unit that has lost more than this, as to a new wall, need not win it all back to count as
/// making progress.
pub(super) const MAX_SETBACK: Fx = Fx::from_int(16);

split_state! {
    /// A unit's movement state. Change it through [`Orders`](super::Orders), or with [`Motion::divert`].
    ///
    /// The fields are flat and small because every one of them is hashed every tick.
    #[derive(Component, Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
    pub struct Motion {
        facts: MotionFacts {
            /// The behaviour that its current order asks for.
            task: Task,
            /// The group of the order that it travels under, or arrived with.
            group: GroupId,
            /// See [`Travel::tag`](super::Travel::tag).
            tag: u8,
            /// Whether the goal is a waypoint: it has somewhere to go after this, and so only has to come near.
            passing: bool,
            /// While marching, its slot relative to the leader. While following, where the followed unit was when last
            /// checked. Otherwise the exact spot that it goes to or belongs on.
            target: Vec2,
            /// The override that suspends its task for now, if any.
            task_override: TaskOverride,
            /// The target of an `Approach` override.
            override_target: Vec2,
            /// How many more times it walks back to `target` after a push.
            returns: u8,
        }
        solver: MotionSolver {
            /// The index of its subgroup in its group.
            subgroup: u16 = 0,
            /// The last tick's displacement.
            velocity: ShortVec = ShortVec::ZERO,
            /// How deeply it overlapped others in the last tick, from 0 to `MAX_PRESSURE`.
            pressure: u8 = 0,
            /// The desired direction: a unit vector, or zero.
            direction: ShortVec = ShortVec::ZERO,
            /// In subcells a tick.
            desired_speed: i16 = 0,
            /// How far it turns from the desired direction to avoid others, in sixteenths of a turn to the right.
            swerve: i8 = 0,
            /// Above zero if it is held up by an opposing crowd.
            opposed: u8 = 0,
            /// For how much longer it yields to everybody, at a signal or to break a deadlock.
            yield_ticks: u8 = 0,
            /// The distance left to its goal, in cells. `Fx::MAX` means unknown.
            remaining: Fx = Fx::MAX,
            /// How much `remaining` has grown since it last made progress.
            setback: Fx = Fx::ZERO,
            /// For a traveller, the time since it last made progress. For a resting unit, the time since it moved. For
            /// one inside a wall, the time that it has been there.
            waited_ticks: u16 = 0,
            /// The time that it has been awake at rest, since a traveller last disturbed it.
            restless_ticks: u16 = 0,
            /// Whether it sleeps, and when it next thinks.
            wake_state: WakeState = WakeState::Urgent,
            /// Whether it is a [`Vehicle`](super::Vehicle).
            wheeled: bool = false,
            /// Its place across its group's breadth, from the left edge at -127 to the right edge at 127.
            lane: i8 = NO_LANE,
            /// The arc on which its lane goes round the next corner.
            arc: LaneArc = LaneArc::NONE,
            /// Whether it walks a bypass in place of its route.
            is_bypassing: bool = false,
        }
    }
}

/// A circle round a corner of a wall, which a unit stays outside of as it passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct LaneArc {
    /// The corner's cell.
    corner: [i16; 2],
    /// The radius in quarter cells. It is above zero for a unit that passes to the right of the corner.
    offset: i8,
}

impl LaneArc {
    pub(super) const NONE: Self = Self { corner: [0; 2], offset: 0 };

    pub(super) fn new(corner: Vec2, offset: Fx) -> Self {
        match (offset * 4).floor() as i8 {
            -1..=1 => Self::NONE,
            offset => Self { corner: [corner.x, corner.y].map(|it| it.floor() as i16), offset },
        }
    }

    #[inline]
    pub(super) fn corner_and_offset(self) -> Option<(Vec2, Fx)> {
        let [x, y] = self.corner.map(i32::from);
        (self.offset != 0).then(|| (Cell::new(x, y).centre(), Fx::ratio(self.offset.into(), 4)))
    }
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
        Self::from_facts(MotionFacts {
            task: Task::Rest,
            group: GroupId::NONE,
            tag: 0,
            passing: false,
            target: Vec2::ZERO,
            task_override: TaskOverride::None,
            override_target: Vec2::ZERO,
            returns: 0,
        })
    }
}

impl Motion {
    /// Its activity, ignoring any [`MoveOverride`].
    pub fn activity(&self) -> Activity {
        match self.task {
            Task::Rest | Task::Return => Activity::Idle,
            Task::Hold => Activity::Holding,
            Task::MoveToArea | Task::MoveToPoint | Task::March => Activity::Travelling,
            Task::Follow | Task::WaitByTarget => Activity::Following,
        }
    }

    /// The [tag](super::Travel::tag) of the order that it is carrying out, if it is on its way.
    pub fn tag(&self) -> Option<u8> {
        self.task.is_travel().then_some(self.tag)
    }

    /// Its collision layer.
    #[inline]
    pub fn level(&self, body: &Body) -> CollisionLayer {
        match self.task_override {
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
        self.direction.to_vec()
    }

    /// The share of its desired speed that it lost to others in the last tick, from 0 to 1.
    pub fn speed_loss(&self) -> Fx {
        match self.desired_speed {
            _ if self.yield_ticks > 0 => Fx::ONE,
            0 => Fx::ZERO,
            pace => Fx::ONE - Fx::ratio(self.velocity.along(self.direction).clamp(0, pace.into()), pace.into()),
        }
    }

    /// Whether it is yielding to others, at a signal or to break a deadlock.
    pub fn is_yielding(&self) -> bool {
        self.yield_ticks > 0
    }

    /// Whether it follows a unit, and has come as near as it can.
    pub fn is_waiting_by_target(&self) -> bool {
        self.task == Task::WaitByTarget
    }

    /// Whether it has settled, and is left out of movement until something touches it.
    pub fn is_asleep(&self) -> bool {
        self.wake_state == WakeState::Asleep
    }

    /// For how many ticks it has been on its way without getting closer.
    pub fn stalled_ticks(&self) -> u16 {
        if self.task.is_travel() { self.waited_ticks } else { 0 }
    }

    /// Starts, changes or ends an override. A new order ends it too. A unit in a wall or in a link ignores the call.
    pub fn divert(&mut self, diversion: MoveOverride) {
        let (task_override, to) = match diversion {
            MoveOverride::None => (TaskOverride::None, Vec2::ZERO),
            MoveOverride::Approach(point) => (TaskOverride::Approach, point),
            MoveOverride::Stand => (TaskOverride::Stand, Vec2::ZERO),
        };
        if self.task_override.is_uninterruptible() {
            return;
        }
        self.override_target = to;
        if self.task_override != task_override {
            self.task_override = task_override;
            self.reset_steering();
        }
    }

    /// Whether an override from [`divert`](Self::divert) suspends its orders.
    pub fn is_diverted(&self) -> bool {
        matches!(self.task_override, TaskOverride::Approach | TaskOverride::Stand)
    }

    /// Has an idle unit walk straight to a point, and back there after a push. It stays [idle](Activity::Idle), and stops
    /// if a wall or a unit is in its way.
    pub fn return_to(&mut self, post: Vec2) {
        if self.activity() == Activity::Idle {
            self.begin(Task::Return);
            self.target = post;
            self.returns = MAX_RETURNS;
        }
    }

    /// Whether it is idle, and walks back to its post.
    pub fn is_returning(&self) -> bool {
        self.task == Task::Return
    }

    /// Starts a task, and drops any [`MoveOverride`].
    pub(super) fn begin(&mut self, task: Task) {
        self.task = task;
        self.returns = 0;
        self.restless_ticks = 0;
        if !self.task_override.is_uninterruptible() {
            self.divert(MoveOverride::None);
            self.reset_steering();
        }
    }

    /// Clears its desired velocity, its yielding and its progress tracking.
    pub(super) fn reset_steering(&mut self) {
        self.direction = ShortVec::ZERO;
        self.desired_speed = 0;
        self.swerve = 0;
        self.opposed = 0;
        self.yield_ticks = 0;
        self.arc = LaneArc::NONE;
        self.is_bypassing = false;
        self.setback = Fx::ZERO;
        self.waited_ticks = 0;
        self.request_think();
    }

    /// Makes it think in the next tick, as its target or route has changed. The change does not count as progress.
    pub(super) fn request_think(&mut self) {
        self.remaining = Fx::MAX;
        self.wake_state = WakeState::Urgent;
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
        self.wheeled || self.task_override.is_in_link()
    }

    #[inline]
    pub(super) fn is_on_post(&self, at: Vec2) -> bool {
        at.is_within(DISPLACED, self.target)
    }

    /// Whether a resting unit has tried to get room for so long that there is evidently no more.
    #[inline]
    pub(super) fn is_jammed(&self, clock: Clock) -> bool {
        self.waited_ticks > JAMMED_SECONDS.0 * clock.rate() || self.restless_ticks > JAMMED_SECONDS.1 * clock.rate()
    }

    pub(super) fn wake(&mut self) {
        if self.is_asleep() {
            self.wake_state = WakeState::Awake;
        }
    }
}
