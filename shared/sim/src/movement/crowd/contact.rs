//! What two discs that are about to touch ask of each other, and who gives way.

use phalanx_math::{Angle, Rng};

use super::disc::CORE;
use super::{Disc, Report, Stance};
use crate::movement::group::GroupId;
use crate::movement::step::{CELL, Step, times, units};

/// Shares of two radii: overlap that nobody minds, so that a settled crowd does not creep for ever.
const SLACK: i32 = CELL * 3 / 100;
/// Overlap that keeps a unit awake.
const SQUEEZE: i32 = CELL * 9 / 100;
/// The overlaps at which a unit's pressure goes up by one.
const PRESSURES: [i32; 3] = [CELL * 5 / 100, SQUEEZE, CELL * 14 / 100];
/// From the first overlap to the second, the right of way fades, so that nobody squeezes those who stand.
const FADE: (i32, i32) = (CELL * 8 / 100, CELL * 22 / 100);
/// Overlap that only comes from being placed in a heap. Such discs may slide past each other to get out.
const HEAPED: i32 = CELL * 35 / 100;
/// The share of its overlap that a pair undoes in a tick.
const RELIEF: i32 = CELL / 2;
/// A friend with the right of way gives this share of the ground.
const COURTESY: i32 = CELL / 5;

/// One side of a pair of discs. The other side has a contact of its own, unless it can't move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    /// The other's slot.
    pub other: u32,
    /// The direction of the other.
    pub normal: Step,
    /// How much closer the two should get at most. Below zero if they should part.
    pub wanted: i16,
    /// How much closer they may get at most.
    pub allowed: i16,
    /// Our share, of [`CELL`], in whatever has to be corrected.
    pub share: i16,
    /// Our own slot, within its batch.
    pub unit: u16,
}

/// What a contact adds to a unit's tick, beside the limit on its step.
#[derive(Default)]
pub(super) struct Effects {
    pub report: Report,
    /// A step aside, out of the way of travellers.
    pub dodge: (i32, i32),
}

impl Contact {
    /// The contact of `me` with `other`, if it limits `me`, and whether `other` must wake up.
    #[inline]
    pub(super) fn between(me: &Disc, other: &Disc, effects: &mut Effects) -> (Option<Self>, bool) {
        let (direction, distance) = (other.at - me.at).direction_and_length();
        let distance = units(distance);
        let normal = if distance == 0 { parting_direction(me, other) } else { Step::of(direction) };
        let radii = i32::from(me.radius) + i32::from(other.radius);
        let overlap = radii - distance;
        let deeper_than = |share: i32| overlap > times(radii, share);

        // Two who hold their ground part if they were placed on top of each other, and otherwise ignore everybody.
        let both_planted = other.stance == Stance::Planted && deeper_than(SQUEEZE);
        if other.stance == Stance::Ghost || (me.stance == Stance::Planted && !both_planted) {
            return (None, false);
        }

        let friends = me.team == other.team;
        let mates = me.group == other.group && me.group != GroupId::NONE;
        let touching = overlap > -radii / 8;
        effects.report.pressure =
            effects.report.pressure.max(PRESSURES.iter().filter(|&&share| deeper_than(share)).count() as u8);
        effects.report.meets_arrived |= mates && touching && other.stance <= Stance::Resting;
        effects.report.meets_posted |= other.posted && touching && me.way.along(normal) > CELL * 7 / 8;
        if friends && me.stance < other.stance && other.stance <= Stance::Walking {
            effects.report.jostled |= other.stance == Stance::Walking;
            if !mates && me.stance == Stance::Resting {
                step_aside(me, other, normal, &mut effects.dodge);
            }
        }

        let wanted = if overlap <= 0 { -overlap } else { -times((overlap - times(radii, SLACK)).max(0), RELIEF) };
        let allowed = if deeper_than(HEAPED) { i32::MAX } else { (distance - times(radii, CORE)).max(0) };
        let share = share(me, other, normal, overlap, radii);
        let wakes = other.stance == Stance::Asleep
            && (deeper_than(SQUEEZE) || (friends && me.step.along(normal) > wanted.max(0) + i32::from(me.stride) / 16));
        let narrow = |length: i32| length.min(i16::MAX.into()) as i16;
        let contact =
            Self { other: 0, unit: 0, normal, wanted: narrow(wanted), allowed: narrow(allowed), share: share as i16 };
        (Some(contact), wakes)
    }

    /// How much closer these two steps bring the pair.
    #[inline]
    pub(super) fn closing(&self, mine: Step, theirs: Step) -> i32 {
        mine.along(self.normal).wrapping_sub(theirs.along(self.normal))
    }
}

/// Our share of a correction. The two shares of a pair add up to the whole.
///
/// Pushes travel backwards through a stream, never forwards: whoever is behind gives way. That keeps pressure from
/// building up at the front of a queue, which is what otherwise takes a solver many passes.
#[inline]
fn share(me: &Disc, other: &Disc, normal: Step, overlap: i32, radii: i32) -> i32 {
    match (me.stance, other.stance) {
        (Stance::Planted, _) => return CELL / 2,
        (_, Stance::Planted | Stance::Asleep) => return CELL,
        (Stance::Resting, Stance::Resting) => return by_mass(CELL / 2, me, other),
        _ => {}
    }
    // Each undoes what it does itself to close the gap. That way nobody is pushed.
    let by_blame = || {
        let (mine, theirs) = (me.step.along(normal).max(0), (-other.step.along(normal)).max(0));
        if mine + theirs == 0 { CELL / 2 } else { mine * CELL / (mine + theirs) }
    };
    if me.stance == Stance::Escaping || other.stance == Stance::Escaping {
        return CELL / 2 + (other.stance.cmp(&me.stance) as i32) * CELL / 2;
    }
    if me.team != other.team {
        return by_blame();
    }
    let lead = CELL / 2 - COURTESY;
    let yielding = if me.stance != other.stance {
        other.stance.cmp(&me.stance) as i32 * lead
    } else if me.way.along(other.way) > -CELL / 4 {
        (4 * (me.way.along(normal) + other.way.along(normal))).clamp(-lead, lead)
    } else {
        (me.remaining, me.id).cmp(&(other.remaining, other.id)) as i32 * lead
    };
    let by_right = by_mass(CELL / 2 + yielding, me, other);
    let (from, to) = (times(radii, FADE.0), times(radii, FADE.1));
    if overlap <= from || me.stance == other.stance {
        return by_right;
    }
    by_right + (by_blame() - by_right) * (overlap.min(to) - from) / (to - from)
}

#[inline]
fn by_mass(share: i32, me: &Disc, other: &Disc) -> i32 {
    if me.mass == other.mass {
        return share;
    }
    let (mine, theirs) = (i64::from(share) * i64::from(other.mass), i64::from(CELL - share) * i64::from(me.mass));
    (mine * i64::from(CELL) / (mine + theirs).max(1)) as i32
}

/// A resting unit in a traveller's way leaves it sideways, instead of being pushed along in front.
fn step_aside(me: &Disc, traveller: &Disc, normal: Step, dodge: &mut (i32, i32)) {
    let head_on = -traveller.way.along(normal);
    if head_on > 0 {
        let right = traveller.way.right();
        let side = if normal.along(right) >= 0 { -1 } else { 1 };
        let (x, y) = right.scaled(side * times(head_on, i32::from(me.stride) / 3)).wide();
        *dodge = (dodge.0 + x, dodge.1 + y);
    }
}

/// For two discs on one spot, opposite directions that depend only on their ids.
#[cold]
fn parting_direction(me: &Disc, other: &Disc) -> Step {
    let pair = u64::from(me.id.min(other.id).0) << 32 | u64::from(me.id.max(other.id).0);
    let direction = Angle(Rng::new(pair).next_u64() as u16).direction();
    Step::of(if me.id < other.id { direction } else { -direction })
}
