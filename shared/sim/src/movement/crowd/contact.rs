//! Contacts between discs that are about to touch, and who gives way. Each lane is one pair.

use fearless_simd::prelude::*;

use super::disc::CORE;
use super::lanes::{
    IntLanes, LANES, LaneArray, LaneMask, MaskTests, ShortVecs, WideVecs, by_order, choose, fixed_mul, fraction, when,
};
use super::packed::{DiscLanes, POSTED, PRESSED};
use super::{CrowdRole, SolverReport};
use crate::movement::group_id::GroupId;
use crate::movement::short_vec::{BITS, CELL};

/// The overlap that is tolerated, so that a settled crowd does not creep for ever. Like the overlaps below, it is a
/// share of the two radii.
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
const RIGHT_OF_WAY: i32 = CELL * 3 / 10;

/// The bits of a slot. In the rest of its word a length fits if it is this many bits coarser.
const SLOT_BITS: u32 = 20;
const COARSE: u32 = 4;
const _: () = assert!(crate::MAX_UNITS.next_multiple_of(LANES) <= 1 << SLOT_BITS);

/// One side of eight pairs. The other sides have contacts of their own, unless they can't move.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Contacts {
    /// The others' slots, and above them how much closer the two may get at most.
    others_and_allowed: LaneArray,
    /// The directions of the others, or zero in a lane without a contact.
    pub normal: LaneArray,
    /// In the high half, how much closer they should get at most: below zero if they should part. In the low half,
    /// our share, of [`CELL`], in whatever has to be corrected.
    pub wanted_and_share: LaneArray,
}

/// The side effects of contacts on their units, beside the limits on their steps.
pub(super) struct ContactEffects<S: Simd> {
    pub report: IntLanes<S>,
    /// A step aside, out of the way of travellers.
    pub dodge: WideVecs<S>,
}

/// Eight pairs of discs, while their contacts are computed.
struct DiscPairs<'a, S: Simd> {
    me: &'a DiscLanes<S>,
    other: &'a DiscLanes<S>,
    /// The lanes that hold a pair.
    meets: LaneMask<S>,
    normal: ShortVecs<S>,
    radii: IntLanes<S>,
    overlap: IntLanes<S>,
}

impl Contacts {
    #[inline(always)]
    pub(super) fn others<S: Simd>(&self, simd: S) -> IntLanes<S> {
        IntLanes::load_array(simd, self.others_and_allowed) & ((1 << SLOT_BITS) - 1)
    }

    #[inline(always)]
    pub(super) fn allowed<S: Simd>(&self, simd: S) -> IntLanes<S> {
        ((IntLanes::load_array(simd, self.others_and_allowed) >> SLOT_BITS) & 0xfff) << COARSE
    }

    /// The contacts of `me` with `other` in the lanes of `meets`, and the lanes in which `other` must wake up.
    #[inline(always)]
    pub(super) fn between<S: Simd>(
        (me, other): (&DiscLanes<S>, &DiscLanes<S>),
        others: LaneArray,
        meets: LaneMask<S>,
        effects: &mut ContactEffects<S>,
    ) -> (Self, u64) {
        let (mut normal, distance) = other.at.minus(me.at).clamped_parts(WideVecs::<S>::MOST).direction_and_length();
        let coincide = meets & normal.0.simd_eq(0);
        if coincide.any_set() {
            normal.0 |= when(coincide, parting_direction(me, other).0);
        }
        let radii = me.radius + other.radius;
        let meets = meets & distance.simd_le(me.reach() + other.reach());
        let mut pair = DiscPairs { me, other, meets, normal, radii, overlap: radii - distance };
        // A pair undoes half of its overlap in a tick.
        let wanted = (-pair.overlap).max(0) - ((pair.overlap - fixed_mul(radii, SLACK)).max(0) >> 1);

        let mut share = pair.share_by_right();
        let mut wakes = 0;
        let is_plain = me.are(CrowdRole::Walking) & other.are(CrowdRole::Walking) & me.team().simd_eq(other.team());
        if (meets & !is_plain).any_set() {
            // Two who hold their ground part if they were placed on top of each other, and otherwise ignore everybody.
            let both_planted = other.are(CrowdRole::Planted) & pair.is_deeper_than(SQUEEZE);
            pair.meets &= !other.are(CrowdRole::Ghost) & (!me.are(CrowdRole::Planted) | both_planted);
            share = pair.share_by_role(share);
            wakes = pair.record_meetings(wanted, effects).to_bitmask();
        }
        for (depth, bit) in PRESSURES.into_iter().zip(SolverReport::PRESSURES) {
            effects.report |= when(pair.meets & pair.is_deeper_than(depth), bit);
        }
        let allowed = (distance - fixed_mul(radii, CORE)).max(0) | when(pair.is_deeper_than(HEAPED), 4 * CELL);
        let contacts = Self {
            others_and_allowed: (IntLanes::load_array(meets.token(), others)
                | ((allowed >> COARSE).min(0xfff) << SLOT_BITS))
                .to_array(),
            normal: when(pair.meets, normal.0).to_array(),
            wanted_and_share: when(pair.meets, (wanted.min(i32::from(i16::MAX)) << 16) | share).to_array(),
        };
        (contacts, wakes)
    }
}

impl<S: Simd> DiscPairs<'_, S> {
    #[inline(always)]
    fn is_deeper_than(&self, share: i32) -> LaneMask<S> {
        self.overlap.simd_gt((self.radii * share) >> BITS)
    }

    /// Our share of a correction, by the right of way between friends. The two shares of a pair add up to the whole.
    ///
    /// Pushes travel backwards through a stream, never forwards: whoever is behind gives way. That keeps pressure
    /// from building up at the front of a queue, which is what otherwise takes a solver many passes.
    #[inline(always)]
    fn share_by_right(&self) -> IntLanes<S> {
        let &Self { me, other, normal, .. } = self;
        let behind =
            ((me.direction.along(normal) + other.direction.along(normal)) << 2).min(RIGHT_OF_WAY).max(-RIGHT_OF_WAY);
        let is_stream = me.direction.dot(other.direction).simd_gt(-CELL * CELL / 4);
        let between_equals = choose(is_stream, behind, by_order(me.rank, other.rank, RIGHT_OF_WAY));
        let between_equals = when(me.role.simd_gt(CrowdRole::Yielding as i32), between_equals);
        let share =
            choose(me.role.simd_eq(other.role), between_equals, by_order(other.role, me.role, RIGHT_OF_WAY)) + CELL / 2;

        let is_uniform = me.mass().simd_eq(other.mass());
        if !(self.meets & !is_uniform).any_set() {
            return share;
        }
        let (mine, theirs) = (share * other.mass(), (CELL - share) * me.mass());
        choose(is_uniform, share, fraction::<S, 7>(mine, mine + theirs))
    }

    /// Our share where the two are not simply friends on their way.
    #[inline(always)]
    fn share_by_role(&self, by_right: IntLanes<S>) -> IntLanes<S> {
        let &Self { me, other, normal, radii, overlap, .. } = self;
        // Each undoes what it does itself to close the gap. That way nobody is pushed.
        let (mine, theirs) = (me.step.along(normal).max(0), (-other.step.along(normal)).max(0));
        let by_blame = choose(mine.simd_eq(theirs), CELL / 2, fraction::<S, 6>(mine, mine + theirs));
        let by_blame = choose(mine.min(theirs).simd_eq(0), by_order(mine, theirs, CELL / 2) + CELL / 2, by_blame);

        let from = fixed_mul(radii, FADE.0);
        let span = fixed_mul(radii, FADE.1 - FADE.0);
        let is_fading = me.role.simd_ne(other.role) & overlap.simd_gt(from);
        let faded = when(is_fading, fraction::<S, 4>((overlap - from).max(0).min(span), span));
        let mut share = by_right + fixed_mul(by_blame - by_right, faded);

        let both_rest = me.are(CrowdRole::Resting) & other.are(CrowdRole::Resting);
        share = choose(me.team().simd_eq(other.team()) | both_rest, share, by_blame);
        let one_escapes = me.are(CrowdRole::Escaping) | other.are(CrowdRole::Escaping);
        share = choose(one_escapes, by_order(other.role, me.role, CELL / 2) + CELL / 2, share);
        share = choose(other.are(CrowdRole::Planted) | other.are(CrowdRole::Asleep), CELL, share);
        choose(me.are(CrowdRole::Planted), CELL / 2, share)
    }

    /// Notes whom we meet, and returns the lanes in which the other must wake up.
    #[inline(always)]
    fn record_meetings(&self, wanted: IntLanes<S>, effects: &mut ContactEffects<S>) -> LaneMask<S> {
        let &Self { me, other, meets, normal, .. } = self;
        let friends = meets & me.team().simd_eq(other.team());
        let same_group = me.group.simd_eq(other.group) & me.group.simd_ne(GroupId::NONE.to_word());
        let touching = meets & self.overlap.simd_gt(-(self.radii >> 3));
        let is_ahead = me.direction.along(normal).simd_gt(CELL * 7 / 8);
        let outranks = friends & me.role.simd_lt(other.role) & other.role.simd_le(CrowdRole::Walking as i32);
        effects.report |=
            when(touching & same_group & other.role.simd_le(CrowdRole::Resting as i32), SolverReport::MEETS_ARRIVED)
                | when(touching & other.have(POSTED) & is_ahead, SolverReport::MEETS_POSTED)
                | when(outranks & other.are(CrowdRole::Walking), SolverReport::JOSTLED);

        // A resting unit in a traveller's way leaves it sideways, instead of being pushed along in front.
        let head_on = when(
            outranks & ((!same_group & me.are(CrowdRole::Resting)) | me.are(CrowdRole::Yielding)),
            (-other.direction.along(normal)).max(0),
        );
        let right = other.direction.right();
        let side = choose(normal.dot(right).simd_lt(0), right.0, right.right().right().0);
        effects.dodge = effects.dodge.plus(ShortVecs(side).scaled(fixed_mul(head_on, fixed_mul(me.stride, CELL / 3))));

        let is_pushed = friends & me.step.along(normal).simd_gt(wanted.max(0) + (me.stride >> 4));
        // Sleepers can't be pushed, so a ring of them would keep a heap from spreading.
        let needs_room = (me.have(PRESSED) & me.are(CrowdRole::Resting) & self.is_deeper_than(SLACK))
            | (!me.are(CrowdRole::Resting) & self.is_deeper_than(SQUEEZE));
        meets & other.are(CrowdRole::Asleep) & (is_pushed | needs_room)
    }
}

/// For two discs on one spot, opposite directions that depend only on their ranks.
#[inline(always)]
fn parting_direction<S: Simd>(me: &DiscLanes<S>, other: &DiscLanes<S>) -> ShortVecs<S> {
    let mixed = (me.rank.min(other.rank) * 0x2545_f491 + me.rank.max(other.rank)) * 0x5851_f42d;
    let mixed = (mixed ^ (mixed >> 15)) * 0x2c1b_3c6d;
    let sign = by_order(me.rank, other.rank, 1);
    WideVecs { x: ((mixed >> 22) | 1) * sign, y: ((mixed << 10) >> 22) * sign }.direction_and_length().0
}
