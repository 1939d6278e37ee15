//! What two discs that are about to touch ask of each other, and who gives way. Each lane is one pair.

use fearless_simd::prelude::*;

use super::disc::CORE;
use super::lanes::{Ints, LANES, Mask, Steps, Vectors, Words, by_order, choose, fraction, times, when};
use super::packed::{Discs, POSTED, PRESSED};
use super::{Report, Stance};
use crate::movement::group_id::GroupId;
use crate::movement::step::{BITS, CELL};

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
/// How much less than half the ground a friend with the right of way gives.
const LEAD: i32 = CELL * 3 / 10;

/// The bits of a slot. In the rest of its word a length fits if it is this many bits coarser.
const SLOT_BITS: u32 = 20;
const COARSE: u32 = 4;
const _: () = assert!(crate::MAX_UNITS.next_multiple_of(LANES) <= 1 << SLOT_BITS);

/// One side of eight pairs. The other sides have contacts of their own, unless they can't move.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Contacts {
    /// The others' slots, and above them how much closer the two may get at most.
    others_and_allowed: Words,
    /// The directions of the others, or zero in a lane without a contact.
    pub normal: Words,
    /// In the high half, how much closer they should get at most: below zero if they should part. In the low half,
    /// our share, of [`CELL`], in whatever has to be corrected.
    pub wanted_and_share: Words,
}

/// What contacts add to their units' ticks, beside the limits on their steps.
pub(super) struct Effects<S: Simd> {
    pub report: Ints<S>,
    /// A step aside, out of the way of travellers.
    pub dodge: Vectors<S>,
}

struct Pair<'a, S: Simd> {
    me: &'a Discs<S>,
    other: &'a Discs<S>,
    /// The lanes that hold a pair.
    meets: Mask<S>,
    normal: Steps<S>,
    radii: Ints<S>,
    overlap: Ints<S>,
}

impl Contacts {
    #[inline(always)]
    pub(super) fn others<S: Simd>(&self, simd: S) -> Ints<S> {
        Ints::load_array(simd, self.others_and_allowed) & ((1 << SLOT_BITS) - 1)
    }

    #[inline(always)]
    pub(super) fn allowed<S: Simd>(&self, simd: S) -> Ints<S> {
        ((Ints::load_array(simd, self.others_and_allowed) >> SLOT_BITS) & 0xfff) << COARSE
    }

    /// The contacts of `me` with `other` in the lanes of `meets`, and the lanes in which `other` must wake up.
    #[inline(always)]
    pub(super) fn between<S: Simd>(
        (me, other): (&Discs<S>, &Discs<S>),
        others: Words,
        meets: Mask<S>,
        effects: &mut Effects<S>,
    ) -> (Self, u64) {
        let (mut normal, distance) = other.at.minus(me.at).boxed(Vectors::<S>::MOST).direction_and_length();
        let coincide = meets & normal.0.simd_eq(0);
        if coincide.any_true() {
            normal.0 |= when(coincide, parting_direction(me, other).0);
        }
        let radii = me.radius + other.radius;
        let meets = meets & distance.simd_le(me.reach() + other.reach());
        let mut pair = Pair { me, other, meets, normal, radii, overlap: radii - distance };
        // A pair undoes half of its overlap in a tick.
        let wanted = (-pair.overlap).max(0) - ((pair.overlap - times(radii, SLACK)).max(0) >> 1);

        let (mut share, mut wakes) = (pair.share_by_right(), 0);
        let is_plain = me.are(Stance::Walking) & other.are(Stance::Walking) & me.team().simd_eq(other.team());
        if (meets & !is_plain).any_true() {
            // Two who hold their ground part if they were placed on top of each other, and otherwise ignore everybody.
            let both_planted = other.are(Stance::Planted) & pair.is_deeper_than(SQUEEZE);
            pair.meets &= !other.are(Stance::Ghost) & (!me.are(Stance::Planted) | both_planted);
            share = pair.share_by_stance(share);
            wakes = pair.greet(wanted, effects).to_bitmask();
        }
        for (depth, bit) in PRESSURES.into_iter().zip(Report::PRESSURES) {
            effects.report |= when(pair.meets & pair.is_deeper_than(depth), bit);
        }
        let allowed = (distance - times(radii, CORE)).max(0) | when(pair.is_deeper_than(HEAPED), 4 * CELL);
        let contacts = Self {
            others_and_allowed: (Ints::load_array(meets.token(), others)
                | ((allowed >> COARSE).min(0xfff) << SLOT_BITS))
                .to_array(),
            normal: when(pair.meets, normal.0).to_array(),
            wanted_and_share: when(pair.meets, (wanted.min(i32::from(i16::MAX)) << 16) | share).to_array(),
        };
        (contacts, wakes)
    }
}

impl<S: Simd> Pair<'_, S> {
    #[inline(always)]
    fn is_deeper_than(&self, share: i32) -> Mask<S> {
        self.overlap.simd_gt((self.radii * share) >> BITS)
    }

    /// Our share of a correction, by the right of way between friends. The two shares of a pair add up to the whole.
    ///
    /// Pushes travel backwards through a stream, never forwards: whoever is behind gives way. That keeps pressure
    /// from building up at the front of a queue, which is what otherwise takes a solver many passes.
    #[inline(always)]
    fn share_by_right(&self) -> Ints<S> {
        let &Self { me, other, normal, .. } = self;
        let behind = ((me.way.along(normal) + other.way.along(normal)) << 2).min(LEAD).max(-LEAD);
        let is_stream = me.way.dot(other.way).simd_gt(-CELL * CELL / 4);
        let between_equals = choose(is_stream, behind, by_order(me.rank, other.rank, LEAD));
        let between_equals = when(me.stance.simd_gt(Stance::Yielding as i32), between_equals);
        let share =
            choose(me.stance.simd_eq(other.stance), between_equals, by_order(other.stance, me.stance, LEAD)) + CELL / 2;

        let is_even = me.mass().simd_eq(other.mass());
        if (self.meets & !is_even).all_false() {
            return share;
        }
        let (mine, theirs) = (share * other.mass(), (CELL - share) * me.mass());
        choose(is_even, share, fraction::<S, 7>(mine, mine + theirs))
    }

    /// Our share where the two are not simply friends on their way.
    #[inline(always)]
    fn share_by_stance(&self, by_right: Ints<S>) -> Ints<S> {
        let &Self { me, other, normal, radii, overlap, .. } = self;
        // Each undoes what it does itself to close the gap. That way nobody is pushed.
        let (mine, theirs) = (me.step.along(normal).max(0), (-other.step.along(normal)).max(0));
        let by_blame = choose(mine.simd_eq(theirs), CELL / 2, fraction::<S, 6>(mine, mine + theirs));
        let by_blame = choose(mine.min(theirs).simd_eq(0), by_order(mine, theirs, CELL / 2) + CELL / 2, by_blame);

        let (from, span) = (times(radii, FADE.0), times(radii, FADE.1 - FADE.0));
        let is_fading = me.stance.simd_ne(other.stance) & overlap.simd_gt(from);
        let faded = when(is_fading, fraction::<S, 4>((overlap - from).max(0).min(span), span));
        let mut share = by_right + times(by_blame - by_right, faded);

        let both_rest = me.are(Stance::Resting) & other.are(Stance::Resting);
        share = choose(me.team().simd_eq(other.team()) | both_rest, share, by_blame);
        let one_escapes = me.are(Stance::Escaping) | other.are(Stance::Escaping);
        share = choose(one_escapes, by_order(other.stance, me.stance, CELL / 2) + CELL / 2, share);
        share = choose(other.are(Stance::Planted) | other.are(Stance::Asleep), CELL, share);
        choose(me.are(Stance::Planted), CELL / 2, share)
    }

    /// Notes whom we meet, and returns the lanes in which the other must wake up.
    #[inline(always)]
    fn greet(&self, wanted: Ints<S>, effects: &mut Effects<S>) -> Mask<S> {
        let &Self { me, other, meets, normal, .. } = self;
        let friends = meets & me.team().simd_eq(other.team());
        let mates = me.group.simd_eq(other.group) & me.group.simd_ne(GroupId::NONE.to_word());
        let touching = meets & self.overlap.simd_gt(-(self.radii >> 3));
        let is_ahead = me.way.along(normal).simd_gt(CELL * 7 / 8);
        let outranks = friends & me.stance.simd_lt(other.stance) & other.stance.simd_le(Stance::Walking as i32);
        effects.report |= when(touching & mates & other.stance.simd_le(Stance::Resting as i32), Report::MEETS_ARRIVED)
            | when(touching & other.have(POSTED) & is_ahead, Report::MEETS_POSTED)
            | when(outranks & other.are(Stance::Walking), Report::JOSTLED);

        // A resting unit in a traveller's way leaves it sideways, instead of being pushed along in front.
        let head_on = when(
            outranks & ((!mates & me.are(Stance::Resting)) | me.are(Stance::Yielding)),
            (-other.way.along(normal)).max(0),
        );
        let right = other.way.right();
        let side = choose(normal.dot(right).simd_lt(0), right.0, right.right().right().0);
        effects.dodge = effects.dodge.plus(Steps(side).scaled(times(head_on, times(me.stride, CELL / 3))));

        let is_pushed = friends & me.step.along(normal).simd_gt(wanted.max(0) + (me.stride >> 4));
        // Sleepers can't be pushed, so a ring of them would keep a heap from spreading.
        let needs_room = (me.have(PRESSED) & me.are(Stance::Resting) & self.is_deeper_than(SLACK))
            | (!me.are(Stance::Resting) & self.is_deeper_than(SQUEEZE));
        meets & other.are(Stance::Asleep) & (is_pushed | needs_room)
    }
}

/// For two discs on one spot, opposite directions that depend only on their ranks.
#[inline(always)]
fn parting_direction<S: Simd>(me: &Discs<S>, other: &Discs<S>) -> Steps<S> {
    let mixed = (me.rank.min(other.rank) * 0x2545_f491 + me.rank.max(other.rank)) * 0x5851_f42d;
    let mixed = (mixed ^ (mixed >> 15)) * 0x2c1b_3c6d;
    let sign = by_order(me.rank, other.rank, 1);
    Vectors { x: ((mixed >> 22) | 1) * sign, y: ((mixed << 10) >> 22) * sign }.direction_and_length().0
}
