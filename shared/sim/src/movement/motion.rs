//! What a unit is doing, as far as movement cares.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use super::group_id::GroupId;
use super::step::Step;
use super::task::{Alertness, Aside, Task};
use super::{Body, Level};
use crate::Clock;

/// How many times a unit walks back to its post before it stays where it is.
pub(super) const RETURNS: u8 = 16;
/// How far it has to be from its post for that.
const DISPLACED: Fx = Fx::ratio(1, 5);

/// The times after which a squeezed unit sleeps all the same: one that only creeps, and any.
const JAMMED_SECONDS: (u16, u16) = (10, 60);
/// Getting closer by less than this does not count as progress.
const PROGRESS: Fx = Fx::ratio(1, 4);
/// A unit that has lost more than this, as to a new wall, need not win it all back to count as making progress.
pub(super) const MAX_SETBACK: Fx = Fx::from_int(16);

/// A unit's movement state. Change it through [`Orders`](super::Orders), or with [`Motion::divert`].
///
/// The fields are flat and small because every one of them is hashed every tick.
#[derive(Component, Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Motion {
    pub(super) task: Task,
    /// The order that it travels under, or arrived with.
    pub(super) group: GroupId,
    /// Which of the group's routes is its own.
    pub(super) leg: u16,
    /// See [`Travel::tag`](super::Travel::tag).
    pub(super) tag: u8,
    /// Whether it has somewhere to go after this, and so only has to come near.
    pub(super) passing: bool,
    /// While marching, its slot relative to the leader. Otherwise the exact spot that it goes to or belongs on.
    pub(super) place: Vec2,
    /// What it does instead of its task for now.
    pub(super) aside: Aside,
    /// Where that takes it.
    pub(super) aside_to: Vec2,
    /// The last tick's displacement.
    pub(super) velocity: Step,
    /// How deeply it overlapped others then.
    pub(super) pressure: u8,
    /// The direction that it wants to go in, and how far a tick.
    pub(super) way: Step,
    pub(super) pace: i16,
    /// How far it turns from that direction to avoid others, in sixteenths of a turn to the right.
    pub(super) swerve: i8,
    /// Above zero if it is held up by an opposing crowd.
    pub(super) opposed: u8,
    /// For how much longer it gives way to everybody, at a signal or in a standoff.
    pub(super) yield_ticks: u8,
    /// The way that is left. The largest number means unknown.
    pub(super) remaining: Fx,
    /// How much more that is than when it last made progress.
    pub(super) setback: Fx,
    /// For a traveller, the time since then. For a resting unit, since it moved. For a buried one, in all.
    pub(super) waited_ticks: u16,
    /// The time that it has been awake at rest, since a traveller last disturbed it.
    pub(super) restless_ticks: u16,
    /// How many more times it walks back to `place` after a push.
    pub(super) returns: u8,
    pub(super) alertness: Alertness,
    /// Whether it is a [`Vehicle`](super::Vehicle).
    pub(super) wheeled: bool,
}

/// What a game makes a unit do for a while, such as fight. The unit keeps its orders, and goes on with them after.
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

/// What a unit is doing.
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
            aside: Aside::None,
            aside_to: Vec2::ZERO,
            velocity: Step::ZERO,
            pressure: 0,
            way: Step::ZERO,
            pace: 0,
            swerve: 0,
            opposed: 0,
            yield_ticks: 0,
            remaining: Fx::MAX,
            setback: Fx::ZERO,
            waited_ticks: 0,
            restless_ticks: 0,
            returns: 0,
            alertness: Alertness::Urgent,
            wheeled: false,
        }
    }
}

impl Motion {
    /// What it is doing, apart from any diversion.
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

    /// Which others it can meet.
    #[inline]
    pub fn level(&self, body: &Body) -> Level {
        match self.aside {
            Aside::Cross => Level::Deck,
            Aside::Away => Level::Away,
            _ if body.is_airborne() => Level::Air,
            _ => Level::Ground,
        }
    }

    /// How far it moved in the last tick.
    pub fn velocity(&self) -> Vec2 {
        self.velocity.to_vec()
    }

    /// The direction that it wants to go in, one long. Zero if it wants to stand, or has no way yet.
    pub fn heading(&self) -> Vec2 {
        self.way.to_vec()
    }

    /// The share of its pace that it lost to others in the last tick, from 0 to 1.
    pub fn hindrance(&self) -> Fx {
        match self.pace {
            _ if self.yield_ticks > 0 => Fx::ONE,
            0 => Fx::ZERO,
            pace => Fx::ONE - Fx::ratio(self.velocity.along(self.way).clamp(0, pace.into()), pace.into()),
        }
    }

    /// Whether it has paused its way for others, at a signal or to end a standoff.
    pub fn is_giving_way(&self) -> bool {
        self.yield_ticks > 0
    }

    /// Whether it follows a unit, and has come as near as it can.
    pub fn is_attending(&self) -> bool {
        self.task == Task::Attend
    }

    /// Whether it has settled, and is left out of movement until something touches it.
    pub fn is_asleep(&self) -> bool {
        self.alertness == Alertness::Asleep
    }

    /// For how many ticks it has been on its way without getting closer.
    pub fn stalled_ticks(&self) -> u16 {
        if self.task.is_travel() { self.waited_ticks } else { 0 }
    }

    /// Starts, changes or ends a diversion. A new order ends it too. A unit in a wall or in a link takes none.
    pub fn divert(&mut self, diversion: MoveOverride) {
        let (aside, to) = match diversion {
            MoveOverride::None => (Aside::None, Vec2::ZERO),
            MoveOverride::Approach(point) => (Aside::Approach, point),
            MoveOverride::Stand => (Aside::Stand, Vec2::ZERO),
        };
        if self.aside.is_binding() {
            return;
        }
        self.aside_to = to;
        if self.aside != aside {
            self.aside = aside;
            self.start_afresh();
        }
    }

    /// Takes up a task, and drops any diversion.
    pub(super) fn begin(&mut self, task: Task) {
        self.task = task;
        (self.returns, self.restless_ticks) = (0, 0);
        if !self.aside.is_binding() {
            self.divert(MoveOverride::None);
            self.start_afresh();
        }
    }

    /// Forgets where it was heading and how well that went.
    pub(super) fn start_afresh(&mut self) {
        (self.way, self.pace, self.swerve, self.opposed, self.yield_ticks) = (Step::ZERO, 0, 0, 0, 0);
        (self.setback, self.waited_ticks) = (Fx::ZERO, 0);
        self.reconsider();
    }

    /// Has it pick its way anew, to a place or by a route that has changed. The change does not count as progress.
    pub(super) fn reconsider(&mut self) {
        (self.remaining, self.alertness) = (Fx::MAX, Alertness::Urgent);
    }

    /// Takes note of how `remaining` has changed, and returns that.
    #[inline]
    pub(super) fn note_progress(&mut self, before: Fx) -> Fx {
        if before == Fx::MAX || self.remaining == Fx::MAX {
            return Fx::ZERO;
        }
        let loss = (self.remaining - before).clamp(-MAX_SETBACK, MAX_SETBACK);
        self.setback = (self.setback + loss).min(MAX_SETBACK);
        if self.setback < -PROGRESS {
            (self.setback, self.waited_ticks) = (Fx::ZERO, 0);
        }
        loss
    }

    /// Whether more than walls may limit its step.
    #[inline]
    pub(super) fn is_fixed(&self) -> bool {
        self.wheeled || self.aside.is_in_link()
    }

    #[inline]
    pub(super) fn is_on_post(&self, at: Vec2) -> bool {
        at.is_within(DISPLACED, self.place)
    }

    /// Whether a resting unit has tried for long enough to get room. There is evidently no more.
    #[inline]
    pub(super) fn is_jammed(&self, clock: Clock) -> bool {
        self.waited_ticks > JAMMED_SECONDS.0 * clock.rate() || self.restless_ticks > JAMMED_SECONDS.1 * clock.rate()
    }

    pub(super) fn wake(&mut self) {
        if self.is_asleep() {
            self.alertness = Alertness::Awake;
        }
    }
}
