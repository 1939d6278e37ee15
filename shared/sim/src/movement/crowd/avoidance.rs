//! Avoidance that looks ahead: sampled velocity obstacles.
//!
//! A walker lists the neighbours that don't move with it, and tries directions further and further from its own
//! until avoiding them is not worth the detour. Everybody prefers the right, so opposing streams sort into lanes.

use fearless_simd::prelude::*;
use phalanx_math::set_bits;
use phalanx_nav::{Cell, Navigator};

use super::disc::overtake_stride;
use super::lanes::{
    IntLanes, LANES, LaneArray, LaneMask, MaskTests, ShortVecs, WideVecs, choose, fixed_mul, fraction, lane_numbers,
    when,
};
use super::neighbours::{NeighbourQuery, NeighbourSearch};
use super::packed::DiscLanes;
use super::{Crowd, CrowdRole, PackedDisc, SolverReport};
use crate::CollisionLayer;
use crate::movement::short_vec::{CELL, ShortVec, from_subcells, to_subcells};

/// The furthest that a walker turns aside, in sixteenths of a turn.
pub(in crate::movement) const MAX_SWERVE: i8 = 6;

/// How far beyond its own edge a walker looks.
const SIGHT: i32 = CELL * 5 / 2;

/// The cost of a sixteenth of a turn. Running into somebody costs up to that one's weight.
const TURN_COST: i32 = 100;
const LEFT_COST: i32 = 30;
/// The cost of changing sides, for each sixteenth already turned. It carries a walker along a whole row of guards.
const WAVER_COST: i32 = 120;
/// The weights of obstacles: enemies and units that can't be pushed, walking friends, and other friends.
const IMMOVABLE: i32 = 1500;
const ONCOMING: i32 = 500;
const RESTING: i32 = 300;

/// Two dense crowds can't pass through each other, so where they meet both turn this far to the right. Those at the
/// front pass the word back through up to `FRONT` ranks.
const SIDESTEP: i8 = 3;
const FRONT: i32 = 24;
/// The least clearance for a sidestep. Nearer a wall, there is nowhere for a crowd to turn to.
const SIDESTEP_CLEARANCE: u8 = 4;
/// A walker this many cells from its goal pushes on instead of sidestepping.
const ALMOST_THERE: i32 = 4;
/// A vehicle further than this from its goal steers round parked friends. Nearer, it pushes in among them.
const PARKING_CELLS: i32 = 8;

/// Offsets are this many bits coarser than steps, so that they fit the same words.
const COARSE: u32 = 2;

/// Up to eight neighbours that are worth avoiding. The other lanes have no weight.
#[derive(Clone, Copy, Debug)]
struct Obstacles {
    offset: LaneArray,
    radii: LaneArray,
    /// Half of their steps.
    velocity: LaneArray,
    weight: LaneArray,
}

/// Chooses the swerves of a batch's walkers by sampling velocities.
#[derive(Debug, Default)]
pub(super) struct VelocitySampler {
    /// The slots of the walkers that run avoidance in this tick.
    queued: Vec<i32>,
    /// The slots that the current walker sees.
    seen: Vec<i32>,
    /// The obstacles among those.
    obstacles: Vec<Obstacles>,
}

/// The direction that the x axis has after a swerve.
#[inline]
pub(in crate::movement) fn turn(swerve: i8) -> ShortVec {
    const COSINES: [i32; 9] = [CELL, 15137, 11585, 6270, 0, -6270, -11585, -15137, -CELL];
    let cosine = |sixteenths: i8| COSINES[usize::from(sixteenths.unsigned_abs())];
    ShortVec::new(cosine(swerve), cosine(4 - swerve.abs()) * i32::from(swerve.signum()))
}

impl VelocitySampler {
    /// Queues the slots in `lanes` for [`Self::choose_swerves`].
    #[inline(always)]
    pub(super) fn enqueue<S: Simd>(&mut self, slots: IntLanes<S>, lanes: LaneMask<S>) {
        let count = self.queued.len() + lanes.to_bitmask().count_ones() as usize;
        self.queued.extend_from_slice(slots.compress(lanes).as_slice());
        self.queued.truncate(count);
    }

    /// Chooses a swerve for every queued walker. The `reports` are those from the slot `first` on.
    #[inline(always)]
    pub(super) fn choose_swerves<S: Simd>(
        &mut self,
        simd: S,
        (crowd, navigator): (&Crowd, &Navigator),
        near: &mut NeighbourSearch,
        first: usize,
        reports: &mut [i32],
    ) {
        let count = self.queued.len();
        self.queued.resize(count.next_multiple_of(LANES), first as i32);
        for start in (0..count).step_by(LANES) {
            let own = IntLanes::from_slice(simd, &self.queued[start..start + LANES]);
            let me = DiscLanes::gather(simd, &crowd.discs, &own.to_array());
            // What lies beyond the goal is not in the way.
            let half_sight = (me.remaining() * CELL + CELL / 4).min(SIGHT) >> 1;
            let middle = me.direction.scaled(half_sight);
            let range = half_sight + me.radius;
            let lanes = lane_numbers(simd).simd_lt((count - start) as i32);
            let level = me.level();
            near.find(
                crowd,
                &NeighbourQuery { lanes, own, level, at: me.at.plus(middle), range, unless_along: Some(me.direction) },
            );

            let mut found = IntLanes::splat(simd, 0);
            for page in &near.pages {
                found |= IntLanes::load_array(simd, page.bits);
            }
            for lane in set_bits(found.simd_ne(0).to_bitmask()) {
                let slot = own[lane] as usize;
                self.seen.clear();
                for page in &near.pages {
                    page.slots(lane).for_each(|slot| self.seen.push(slot));
                }
                let view = (ShortVec::from_word(middle.narrow().0[lane]), range[lane]);
                let front = self.find_obstacles(simd, crowd, slot, view);
                reports[slot - first] |= self.choose_swerve(simd, (crowd, navigator), slot, front);
            }
        }
        self.queued.clear();
    }

    /// The swerve that a walker should take, and how [opposed](super::Disc::opposed) it is, as bits of a
    /// [`SolverReport`].
    #[inline(always)]
    fn choose_swerve<S: Simd>(
        &self,
        simd: S,
        (crowd, navigator): (&Crowd, &Navigator),
        slot: usize,
        front: i32,
    ) -> i32 {
        let me = &crowd.discs[slot];
        let direction = crowd.discs[slot].direction();
        if front == 0 && self.obstacles.is_empty() {
            return 0;
        }
        let is_slow = me.step().along(direction) < me.stride() / 2;
        let detail = crowd.detail(slot);
        let has_room = front < FRONT || navigator.clearance(detail.class, Cell::of(me.at())) >= SIDESTEP_CLEARANCE;
        let opposed = if is_slow && has_room && me.remaining() > ALMOST_THERE { front as u8 } else { 0 };
        let is_free = |swerved: ShortVec| {
            let probe = me.at() + swerved.scaled(CELL / 2).to_vec();
            // A deck has railings in place of the walls below it.
            me.level() == CollisionLayer::Deck
                || navigator.can_walk(detail.class, me.at(), probe, from_subcells(me.radius() * 3 / 4))
        };
        if opposed > 0 && is_free(direction.turned(turn(SIDESTEP))) {
            return SolverReport::of_avoidance(SIDESTEP, opposed);
        }
        let half_pace = me.stride() * 7 / 16;
        let mut best = (self.collision_cost(simd, direction.scaled(half_pace)), 0);
        for size in 1..MAX_SWERVE + 1 {
            for candidate in [size, -size] {
                let wavering =
                    if candidate * detail.swerve < 0 { WAVER_COST * i32::from(detail.swerve.abs()) } else { 0 };
                let detour = TURN_COST * i32::from(size) + if candidate < 0 { LEFT_COST } else { 0 } + wavering;
                if detour >= best.0 {
                    continue;
                }
                let swerved = direction.turned(turn(candidate));
                let cost = detour + self.collision_cost(simd, swerved.scaled(half_pace));
                if cost < best.0 && is_free(swerved) {
                    best = (cost, candidate);
                }
            }
            if best.0 <= TURN_COST * i32::from(size + 1) {
                break;
            }
        }
        SolverReport::of_avoidance(best.1, opposed)
    }

    /// Lists the neighbours that are worth avoiding. Returns how near the front with an opposing crowd the walker is,
    /// by those ahead of it, or 0.
    #[inline(always)]
    fn find_obstacles<S: Simd>(
        &mut self,
        simd: S,
        crowd: &Crowd,
        slot: usize,
        (middle, range): (ShortVec, i32),
    ) -> i32 {
        let me = &crowd.discs[slot];
        let count = self.seen.len();
        self.obstacles.clear();
        self.seen.extend_from_slice(&[slot as i32; LANES]);

        let direction = ShortVecs::splat(simd, me.direction());
        let is_driving_past = crowd.detail(slot).is_constrained && me.remaining() > PARKING_CELLS;
        let mut front = IntLanes::splat(simd, 0);
        let at = WideVecs {
            x: IntLanes::splat(simd, to_subcells(me.at().x)),
            y: IntLanes::splat(simd, to_subcells(me.at().y)),
        };
        for (number, slots) in self.seen.as_chunks::<LANES>().0[..count.div_ceil(LANES)].iter().enumerate() {
            let others = DiscLanes::gather(simd, &crowd.discs, slots);
            let along = others.direction.along(direction);
            let friends = others.team().simd_eq(i32::from(me.team().0));
            let weight = weight(me, &others, along, friends, is_driving_past);
            let is_listed = lane_numbers(simd).simd_lt((count - number * LANES) as i32);
            let offset = others.at.minus(at).clamped_parts(WideVecs::<S>::MOST);
            let distance = offset.minus(ShortVecs::splat(simd, middle).wide()).rough_length();
            let is_seen = is_listed & distance.simd_le(others.radius + range);
            let radii = others.radius + me.radius();
            let gap = (offset.rough_length() - radii).max(0).min(SIGHT);
            let offset = offset.shifted_down(COARSE).narrow();

            let is_met = is_seen & friends & others.are(CrowdRole::Walking) & offset.dot(direction).simd_gt(0);
            front = front.max(when(is_met & along.simd_gt(CELL / 2), others.opposed() - 1));
            // Members of one group who meet head on are making for the same gap from two sides.
            let is_opposing = along.simd_lt(-CELL / 2) & others.group.simd_ne(me.group());
            front = front.max(when(is_met & is_opposing & gap.simd_lt(me.radius()), FRONT));
            let weight = when(is_seen, weight - fixed_mul(weight, fixed_mul(gap, CELL * CELL / (SIGHT * 4 / 3))));
            if weight.simd_gt(0).any_set() {
                self.obstacles.push(Obstacles {
                    offset: offset.0.to_array(),
                    radii: (radii >> COARSE).to_array(),
                    velocity: others.step.wide().shifted_down(1).narrow().0.to_array(),
                    weight: weight.to_array(),
                });
            }
        }
        front.reduce_max()
    }

    /// The cost of the worst collision that a velocity leads to: its weight, less for a glancing one.
    #[inline(always)]
    fn collision_cost<S: Simd>(&self, simd: S, half_velocity: ShortVec) -> i32 {
        let mut worst = IntLanes::splat(simd, 0);
        for obstacles in &self.obstacles {
            let offset = ShortVecs::load(simd, &obstacles.offset);
            let weight = IntLanes::load_array(simd, obstacles.weight);
            let relative = ShortVecs::splat(simd, half_velocity).minus(ShortVecs::load(simd, &obstacles.velocity));
            let miss = offset.dot(relative.right()).abs();
            let clear = IntLanes::load_array(simd, obstacles.radii) * relative.wide().rough_length();
            let glance = fraction::<S, 4>(miss.min(clear), clear);
            let collision_cost = weight - fixed_mul(weight, fixed_mul(fixed_mul(glance, glance), CELL * 2 / 3));
            worst = worst.max(when(offset.dot(relative).simd_gt(0) & miss.simd_lt(clear), collision_cost));
        }
        worst.reduce_max()
    }
}

/// How much it is worth to avoid each neighbour.
#[inline(always)]
fn weight<S: Simd>(
    me: &PackedDisc,
    others: &DiscLanes<S>,
    along: IntLanes<S>,
    friends: LaneMask<S>,
    is_driving_past: bool,
) -> IntLanes<S> {
    let walks = others.are(CrowdRole::Walking);
    let mut stands_firm = others.are(CrowdRole::Planted);
    if is_driving_past {
        // One of about its own size is probably a vehicle too, which can't step aside.
        stands_firm |= others.role.simd_le(CrowdRole::Resting as i32) & others.radius.simd_ge(me.radius() * 3 / 4);
    }
    let in_the_way = choose(friends & !stands_firm, choose(walks, ONCOMING, RESTING), IMMOVABLE);
    // Those who go our way are followed, unless they are much slower by nature.
    let followed = when(others.stride.simd_lt(overtake_stride(me.stride())), RESTING);
    let weight = choose(walks & along.simd_gt(CELL / 2), followed, in_the_way);
    when(!(others.are(CrowdRole::Ghost) | others.are(CrowdRole::Escaping)), weight)
}
