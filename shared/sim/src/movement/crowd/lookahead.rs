//! Avoidance that looks ahead: sampled velocity obstacles.
//!
//! A walker lists the neighbours that don't move with it, and tries directions further and further from its own
//! until avoiding them is not worth the detour. Everybody prefers the right, so opposing streams sort into lanes.

use fearless_simd::prelude::*;
use phalanx_nav::{Cell, Navigator};

use super::disc::slow_for;
use super::lanes::{Ints, LANES, Mask, Steps, Vectors, Words, choose, each, fraction, numbers, times, when};
use super::near::{Near, Search};
use super::packed::Discs;
use super::{Compressed, Crowd, Report, Stance};
use crate::Level;
use crate::movement::step::{CELL, Step, cells, units};

/// The furthest that a walker turns aside, in sixteenths of a turn.
pub(in crate::movement) const MAX_SWERVE: i8 = 6;

/// How far beyond its own edge a walker looks.
const SIGHT: i32 = CELL * 5 / 2;

/// What a sixteenth of a turn costs. Running into somebody costs up to that one's weight.
const TURN_COST: i32 = 100;
const LEFT_COST: i32 = 30;
/// What changing sides costs, for each sixteenth already turned. It carries a walker along a whole row of guards.
const WAVER_COST: i32 = 120;
const IMMOVABLE: i32 = 1500;
const ONCOMING: i32 = 500;
const RESTING: i32 = 300;

/// Two dense crowds can't pass through each other, so where they meet both turn this far to the right. Those at the
/// front pass the word back through up to `FRONT` ranks.
const SIDESTEP: i8 = 3;
const FRONT: i32 = 24;
/// Nearer a wall than this many cells, there is nowhere for a crowd to turn to.
const SIDESTEP_ROOM: u8 = 4;
/// A walker this many cells from its goal pushes on instead.
const ALMOST_THERE: i32 = 4;

/// Offsets are this many bits coarser than steps, so that they fit the same words.
const COARSE: u32 = 2;

/// Up to eight neighbours that are worth avoiding. The other lanes have no weight.
#[derive(Clone, Copy, Debug)]
struct Threats {
    offset: Words,
    radii: Words,
    /// Half of their steps.
    velocity: Words,
    weight: Words,
}

#[derive(Debug, Default)]
pub(super) struct Lookout {
    /// The slots of those whose turn it is.
    lookers: Vec<i32>,
    /// The slots that one of them sees, and what it makes of them.
    seen: Vec<i32>,
    threats: Vec<Threats>,
}

/// The direction that the x axis has after a swerve.
#[inline]
pub(in crate::movement) fn turn(swerve: i8) -> Step {
    const COSINES: [i32; 9] = [CELL, 15137, 11585, 6270, 0, -6270, -11585, -15137, -CELL];
    let cosine = |sixteenths: i8| COSINES[usize::from(sixteenths.unsigned_abs())];
    Step::new(cosine(swerve), cosine(4 - swerve.abs()) * i32::from(swerve.signum()))
}

impl Lookout {
    #[inline(always)]
    pub(super) fn enlist<S: Simd>(&mut self, slots: Ints<S>, lanes: Mask<S>) {
        let count = self.lookers.len() + lanes.to_bitmask().count_ones() as usize;
        self.lookers.extend_from_slice(slots.compress(lanes).as_slice());
        self.lookers.truncate(count);
    }

    /// Lets all who were enlisted look ahead. The `reports` are those from the slot `first` on.
    #[inline(always)]
    pub(super) fn look<S: Simd>(
        &mut self,
        simd: S,
        (crowd, navigator): (&Crowd, &Navigator),
        near: &mut Near,
        first: usize,
        reports: &mut [i32],
    ) {
        let count = self.lookers.len();
        self.lookers.resize(count.next_multiple_of(LANES), first as i32);
        for start in (0..count).step_by(LANES) {
            let own = Ints::from_slice(simd, &self.lookers[start..start + LANES]);
            let me = Discs::gather(simd, &crowd.discs, &own.to_array());
            // What lies beyond the goal is not in the way.
            let half_sight = (me.remaining() * CELL + CELL / 4).min(SIGHT) >> 1;
            let (middle, range) = (me.way.scaled(half_sight), half_sight + me.radius);
            let (lanes, level) = (numbers(simd).simd_lt((count - start) as i32), me.level());
            near.find(crowd, &Search { lanes, own, level, at: me.at.plus(middle), range, unless_along: Some(me.way) });

            let mut found = Ints::splat(simd, 0);
            for page in &near.pages {
                found |= Ints::load_array(simd, page.bits);
            }
            for lane in each(found.simd_ne(0).to_bitmask()) {
                let slot = own[lane] as usize;
                self.seen.clear();
                for page in &near.pages {
                    page.slots(lane).for_each(|slot| self.seen.push(slot));
                }
                let view = (Step::from_word(middle.narrow().0[lane]), range[lane]);
                let front = self.find_threats(simd, crowd, slot, view);
                reports[slot - first] |= self.decide(simd, (crowd, navigator), slot, front);
            }
        }
        self.lookers.clear();
    }

    /// The swerve that a walker should take, and how [opposed](super::Disc::opposed) it is, as bits of a [`Report`].
    #[inline(always)]
    fn decide<S: Simd>(&self, simd: S, (crowd, navigator): (&Crowd, &Navigator), slot: usize, front: i32) -> i32 {
        let (me, way) = (&crowd.discs[slot], crowd.discs[slot].way());
        if front == 0 && self.threats.is_empty() {
            return 0;
        }
        let is_slow = me.step().along(way) < me.stride() / 2;
        let detail = crowd.detail(slot);
        let has_room = front < FRONT || navigator.clearance(detail.class, Cell::of(me.at())) >= SIDESTEP_ROOM;
        let opposed = if is_slow && has_room && me.remaining() > ALMOST_THERE { front as u8 } else { 0 };
        let is_free = |direction: Step| {
            let probe = me.at() + direction.scaled(CELL / 2).to_vec();
            // A deck has railings in place of the walls below it.
            me.level() == Level::Deck || navigator.can_walk(detail.class, me.at(), probe, cells(me.radius() * 3 / 4))
        };
        if opposed > 0 && is_free(way.turned(turn(SIDESTEP))) {
            return Report::of_look(SIDESTEP, opposed);
        }
        let half_pace = me.stride() * 7 / 16;
        let mut best = (self.danger(simd, way.scaled(half_pace)), 0);
        for size in 1..MAX_SWERVE + 1 {
            for candidate in [size, -size] {
                let wavering =
                    if candidate * detail.swerve < 0 { WAVER_COST * i32::from(detail.swerve.abs()) } else { 0 };
                let detour = TURN_COST * i32::from(size) + if candidate < 0 { LEFT_COST } else { 0 } + wavering;
                if detour >= best.0 {
                    continue;
                }
                let direction = way.turned(turn(candidate));
                let cost = detour + self.danger(simd, direction.scaled(half_pace));
                if cost < best.0 && is_free(direction) {
                    best = (cost, candidate);
                }
            }
            if best.0 <= TURN_COST * i32::from(size + 1) {
                break;
            }
        }
        Report::of_look(best.1, opposed)
    }

    /// Lists the neighbours that are worth avoiding, and returns what those ahead say of an opposing crowd.
    #[inline(always)]
    fn find_threats<S: Simd>(&mut self, simd: S, crowd: &Crowd, slot: usize, (middle, range): (Step, i32)) -> i32 {
        let (me, count) = (&crowd.discs[slot], self.seen.len());
        self.threats.clear();
        self.seen.extend_from_slice(&[slot as i32; LANES]);

        let (way, mut front) = (Steps::splat(simd, me.way()), Ints::splat(simd, 0));
        let at = Vectors { x: Ints::splat(simd, units(me.at().x)), y: Ints::splat(simd, units(me.at().y)) };
        for (number, slots) in self.seen.as_chunks::<LANES>().0[..count.div_ceil(LANES)].iter().enumerate() {
            let others = Discs::gather(simd, &crowd.discs, slots);
            let (along, friends) = (others.way.along(way), others.team().simd_eq(i32::from(me.team().0)));
            let weight = weight(me, &others, along, friends);
            let is_listed = numbers(simd).simd_lt((count - number * LANES) as i32);
            let offset = others.at.minus(at).boxed(Vectors::<S>::MOST);
            let aside = offset.minus(Steps::splat(simd, middle).wide()).rough_length();
            let is_seen = is_listed & aside.simd_le(others.radius + range);
            let radii = others.radius + me.radius();
            let gap = (offset.rough_length() - radii).max(0).min(SIGHT);
            let offset = offset.shifted_down(COARSE).narrow();

            let is_met = is_seen & friends & others.are(Stance::Walking) & offset.dot(way).simd_gt(0);
            front = front.max(when(is_met & along.simd_gt(CELL / 2), others.opposed() - 1));
            // Mates who meet head on are making for the same gap from two sides.
            let is_opposing = along.simd_lt(-CELL / 2) & others.group.simd_ne(me.group());
            front = front.max(when(is_met & is_opposing & gap.simd_lt(me.radius()), FRONT));
            let weight = when(is_seen, weight - times(weight, times(gap, CELL * CELL / (SIGHT * 4 / 3))));
            if weight.simd_gt(0).any_true() {
                self.threats.push(Threats {
                    offset: offset.0.to_array(),
                    radii: (radii >> COARSE).to_array(),
                    velocity: others.step.wide().shifted_down(1).narrow().0.to_array(),
                    weight: weight.to_array(),
                });
            }
        }
        front.reduce_max()
    }

    /// The worst collision that a velocity leads to: its weight, less for a glancing one.
    #[inline(always)]
    fn danger<S: Simd>(&self, simd: S, half_velocity: Step) -> i32 {
        let mut worst = Ints::splat(simd, 0);
        for threats in &self.threats {
            let (offset, weight) = (Steps::load(simd, &threats.offset), Ints::load_array(simd, threats.weight));
            let relative = Steps::splat(simd, half_velocity).minus(Steps::load(simd, &threats.velocity));
            let miss = offset.dot(relative.right()).abs();
            let clear = Ints::load_array(simd, threats.radii) * relative.wide().rough_length();
            let glance = fraction::<S, 4>(miss.min(clear), clear);
            let danger = weight - times(weight, times(times(glance, glance), CELL * 2 / 3));
            worst = worst.max(when(offset.dot(relative).simd_gt(0) & miss.simd_lt(clear), danger));
        }
        worst.reduce_max()
    }
}

/// How much it is worth to avoid each neighbour.
#[inline(always)]
fn weight<S: Simd>(me: &Compressed, others: &Discs<S>, along: Ints<S>, friends: Mask<S>) -> Ints<S> {
    let walks = others.are(Stance::Walking);
    let in_the_way = choose(friends & !others.are(Stance::Planted), choose(walks, ONCOMING, RESTING), IMMOVABLE);
    // Those who go our way are followed, unless they are much slower by nature.
    let followed = when(others.stride.simd_lt(slow_for(me.stride())), RESTING);
    let weight = choose(walks & along.simd_gt(CELL / 2), followed, in_the_way);
    when(!(others.are(Stance::Ghost) | others.are(Stance::Escaping)), weight)
}
