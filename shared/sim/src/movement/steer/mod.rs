//! Each unit picks its way, as if it were alone.
//!
//! A unit thinks every few ticks, and keeps its course in between.

mod exit;
mod route;
mod think;
mod unit;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use self::unit::Unit;
use super::course::Courses;
use super::crowd::{Compressed, Disc, Fixtures, HASTE, Stance, is_walled, turn};
use super::group::{Finder, Tally};
use super::outcome::Notes;
use super::step::{CELL, Step, times, units};
use super::task::{Alertness, Aside, GHOST_TICKS, THINK_TICKS, Task};
use super::traffic::{Board, NARROW_ROOM, Signals};
use super::{Body, Motion, Navigation};
use crate::{Clock, Owner, Roster, UnitId};

/// What the units of one batch steer by.
pub(super) struct Pilot<'a> {
    pub navigator: &'a Navigation,
    pub courses: &'a Courses,
    pub fixtures: &'a Fixtures,
    pub roster: &'a Roster,
    pub signals: (&'a Board, &'a Signals),
    pub groups: Finder<'a>,
    pub clock: Clock,
    pub notes: &'a mut Notes,
    /// The last unit's speed and stride. Most share them with the one before, which saves a division.
    pub gait: (Fx, i32),
}

impl Pilot<'_> {
    /// Lets a unit think if it is due to, and describes it for the crowd.
    #[inline]
    pub(super) fn steer(&mut self, id: UnitId, owner: Owner, at: Vec2, body: &Body, motion: &mut Motion) -> Compressed {
        let (team, radius) = (self.roster.team(owner.0), units(body.radius()));
        let standing = |motion: &Motion, stance: Stance| Disc {
            at,
            step: Step::ZERO,
            way: Step::ZERO,
            opposed: 0,
            group: motion.group,
            remaining: u16::MAX,
            radius,
            stride: 0,
            stance,
            team,
            mass: body.mass(),
            level: motion.level(body),
            posted: stance <= Stance::Resting
                && motion.task == Task::Rest
                && motion.returns > 0
                && motion.is_on_post(at),
            pressed: false,
            looks: false,
            walled: false,
        };
        if motion.is_asleep() {
            let stance = if motion.task == Task::Hold { Stance::Planted } else { Stance::Asleep };
            return Compressed::new(id, standing(motion, stance));
        }
        if self.gait.0 != body.speed() {
            self.gait = (body.speed(), body.stride(self.clock));
        }
        let (is_due, mut stride) = (self.clock.is_turn_of(id.0, THINK_TICKS), self.gait.1);
        let room = self.navigator.clearance(body.class(), Cell::of(at));
        if is_due || motion.alertness == Alertness::Urgent {
            motion.alertness = Alertness::Awake;
            let (before, mut unit) =
                (motion.remaining, Unit { id, team, at, body, motion, stride, is_walled: room <= NARROW_ROOM });
            self.think(&mut unit);
            if unit.motion.aside == Aside::None {
                let loss = unit.motion.note_progress(before).to_bits().into();
                // Those who have arrived, and only walk back to their posts, are no sign of hope for the rest.
                if unit.motion.task.is_travel() {
                    self.notes.tally(unit.motion.group, Tally { loss, ..Tally::NONE });
                }
            }
            stride = unit.stride;
        }
        let stance = stance_of(motion);
        let way = if motion.swerve == 0 { motion.way } else { motion.way.turned(turn(motion.swerve)) };
        let wish = way.scaled(motion.pace.into());
        let (step, stride) = match stance {
            Stance::Planted => (Step::ZERO, stride),
            Stance::Escaping | Stance::Ghost => (wish, stride.max(motion.pace.into())),
            // A heap keeps spreading, or its middle would take minutes to get room.
            Stance::Resting if motion.pressure > 0 => (motion.velocity.scaled(CELL * 15 / 16), times(stride, HASTE)),
            // Easing into a new velocity smooths the walk, and carries last tick's give and take into this one.
            _ if motion.alertness == Alertness::Awake => (
                motion.velocity.towards(wish, if stance == Stance::Resting { 0 } else { motion.pressure }),
                times(stride, HASTE),
            ),
            _ => (wish, times(stride, HASTE)),
        };
        let usual = (step, stance, is_walled(room, radius, stride));
        let (step, bearing, walled) = if motion.is_fixed() { self.fix(id, motion.aside, usual) } else { usual };
        let disc = Disc {
            step,
            stance: bearing,
            way: motion.way,
            opposed: motion.opposed,
            remaining: motion.remaining.ceil() as u16,
            stride,
            mass: if stance == Stance::Yielding { 1 } else { body.mass() },
            pressed: motion.pressure > 0 && !motion.is_jammed(self.clock),
            looks: is_due && stance == Stance::Walking,
            walled,
            ..standing(motion, stance)
        };
        Compressed::new(id, disc)
    }

    /// The step and the stance of a vehicle or of a unit in a link, and whether anything may limit that step.
    ///
    /// It does not take the whole disc, which every unit would then have to build in memory.
    #[cold]
    fn fix(&self, id: UnitId, aside: Aside, (step, stance, walled): (Step, Stance, bool)) -> (Step, Stance, bool) {
        let fixture = self.fixtures.get(id).copied().unwrap_or_default();
        match fixture.drive {
            _ if aside == Aside::Away => (Step::ZERO, Stance::Ghost, false),
            // It can't stand firm until it has stopped.
            Some(drive) if stance == Stance::Planted && drive.step != Step::ZERO => (drive.step, Stance::Walking, true),
            Some(drive) => (drive.step, stance, true),
            None => (step, stance, walled || fixture.deck.is_some()),
        }
    }
}

#[inline]
fn stance_of(motion: &Motion) -> Stance {
    match (motion.aside, motion.task) {
        (Aside::Escape, _) if motion.waited_ticks >= GHOST_TICKS => Stance::Ghost,
        (Aside::Escape, _) => Stance::Escaping,
        (Aside::Stand, _) | (Aside::None, Task::Hold) => Stance::Planted,
        (Aside::None, Task::Rest | Task::Attend) => Stance::Resting,
        (Aside::None, Task::Return) => Stance::Returning,
        (Aside::None, _) if motion.yield_ticks > 0 => Stance::Yielding,
        _ => Stance::Walking,
    }
}
