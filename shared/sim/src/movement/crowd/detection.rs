//! Detection, the solver's first pass: every disc finds its contacts and walls, runs avoidance, and gets its step as if
//! it were alone.

use fearless_simd::prelude::*;
use phalanx_math::{Angle, Rng, set_bits};
use phalanx_nav::Navigator;

use super::block::{DetectionScratch, DiscBlock, SolverBatch};
use super::contact::{ContactEffects, Contacts};
use super::lanes::{IntLanes, LANES, LaneArray, LaneMask, MaskTests, WideVecs, choose, lane_numbers, when};
use super::neighbours::NeighbourQuery;
use super::packed::{AVOIDS, DiscLanes, NEAR_WALL, PackedDisc};
use super::{Constraints, Crowd, CrowdRole, SolverReport, walls};
use crate::UnitId;
use crate::movement::short_vec::{CELL, ShortVec, fixed_mul, from_subcells};

/// A disc that covers the centres of this many others can only have been placed in a heap. Pairing all in a heap would
/// take quadratic time.
const HEAP: usize = 5;

/// A disc with this many contacts has no room to turn aside.
const PACKED: i32 = 5;

impl SolverBatch {
    /// Finds the batch's contacts and walls, and writes its first steps and its reports.
    #[inline(always)]
    pub(super) fn detect<S: Simd>(
        &mut self,
        simd: S,
        (crowd, navigator, constraints): (&Crowd, &Navigator, &Constraints),
        steps: &mut [LaneArray],
        reports: &mut [LaneArray],
    ) {
        self.clear();
        let discs = crowd.discs[self.first..].as_chunks::<LANES>().0;
        for (number, (discs, (steps, reports))) in discs.iter().zip(steps.iter_mut().zip(&mut *reports)).enumerate() {
            if discs.iter().all(|disc| disc.is(CrowdRole::Asleep)) {
                *steps = [0; LANES];
                *reports = [0; LANES];
                continue;
            }
            let first = self.first + number * LANES;
            let me = DiscLanes::new(simd, discs.each_ref());
            let mut effects = ContactEffects { report: IntLanes::splat(simd, 0), dodge: WideVecs::zero(simd) };
            let mut meets = !(me.are(CrowdRole::Asleep) | me.are(CrowdRole::Ghost));
            if crowd.grid.fullest as usize > HEAP {
                meets &= !scatter_heaps(crowd, first, meets, &mut effects);
            }
            let mut block = DiscBlock::new(number, self, me.stride.to_array());
            let count = self.find_contacts(crowd, first, &me, meets, &mut effects);
            *reports = effects.report.to_array();

            // Inside a pack that is getting on well there is nothing to decide. Its edge does the looking.
            let is_carried = count.simd_ge(PACKED) & me.step.along(me.direction).simd_ge(me.stride >> 1);
            self.scratch.sampler.enqueue(lane_numbers(simd) + first as i32, meets & me.have(AVOIDS) & !is_carried);
            for lane in set_bits(me.have(NEAR_WALL).to_bitmask()) {
                let disc = &discs[lane];
                let detail = crowd.detail(first + lane);
                let constraint = if detail.is_constrained { constraints.get(detail.id) } else { None };
                let is_raised = constraint
                    .is_some_and(|constraint| walls::add_constraints(constraint, disc, lane as u8, &mut self.walls));
                if !is_raised && !walls::find(navigator, detail.class, disc, lane as u8, &mut self.walls) {
                    reports[lane] |= SolverReport::BURIED;
                    // Only a unit that knows the way out moves through a wall.
                    if !disc.is(CrowdRole::Escaping) && !disc.is(CrowdRole::Ghost) {
                        block.strides[lane] = 0;
                    }
                }
            }
            block.close(self);
            *steps = self.confine(&block, me.step.wide().plus(effects.dodge.clamped_parts(CELL)));
            if !block.contacts.is_empty() {
                self.blocks.push(block);
            }
        }
        let DetectionScratch { near, sampler } = &mut self.scratch;
        sampler.choose_swerves(simd, (crowd, navigator), near, self.first, reports.as_flattened_mut());
    }

    /// Adds the first contact of every lane, then the second of every lane, and so on. Returns how many each has.
    #[inline(always)]
    fn find_contacts<S: Simd>(
        &mut self,
        crowd: &Crowd,
        first: usize,
        me: &DiscLanes<S>,
        meets: LaneMask<S>,
        effects: &mut ContactEffects<S>,
    ) -> IntLanes<S> {
        let simd = meets.token();
        let own = lane_numbers(meets.token()) + first as i32;
        let query =
            NeighbourQuery { lanes: meets, own, level: me.level(), at: me.at, range: me.reach(), unless_along: None };
        self.scratch.near.find(crowd, &query);
        let mut count = IntLanes::splat(simd, 0);
        for page in &self.scratch.near.pages {
            let mut bits = IntLanes::load_array(simd, page.bits);
            while bits.simd_ne(0).any_set() {
                let meets = bits.simd_ne(0);
                let others = choose(meets, page.lowest(bits), own).to_array();
                let other = DiscLanes::gather(simd, &crowd.discs, &others);
                let (contacts, wakes) = Contacts::between((me, &other), others, meets, effects);
                count += when(IntLanes::load_array(simd, contacts.normal).simd_ne(0), 1);
                self.contacts.push(contacts);
                for lane in set_bits(wakes) {
                    self.wakes.push(others[lane] as u32);
                }
                bits &= bits - 1;
            }
        }
        count
    }
}

/// Gives those who are in a heap a step out of it, and returns their lanes.
#[inline(always)]
fn scatter_heaps<S: Simd>(
    crowd: &Crowd,
    first: usize,
    lanes: LaneMask<S>,
    effects: &mut ContactEffects<S>,
) -> LaneMask<S> {
    let mut heaped = 0;
    for lane in set_bits(lanes.to_bitmask()).filter(|lane| is_in_heap(crowd, &crowd.discs[first + lane])) {
        let step = scatter(crowd.detail(first + lane).id, crowd.discs[first + lane].stride());
        (effects.dodge.x[lane], effects.dodge.y[lane]) = step.wide();
        effects.report[lane] = SolverReport::PRESSURES.iter().sum();
        heaped |= 1 << lane;
    }
    LaneMask::from_bitmask(lanes.token(), heaped)
}

/// Whether a disc covers the centres of [`HEAP`] others in its bucket. Discs that only share the bucket because the
/// grid wraps around are too far away to count.
#[inline]
fn is_in_heap(crowd: &Crowd, disc: &PackedDisc) -> bool {
    let bucket = &crowd.discs[crowd.grid.bucket_slots(disc)];
    let mut covered = bucket.iter().filter(|other| disc.at().is_within(from_subcells(disc.radius()), other.at()));
    bucket.len() > HEAP && covered.nth(HEAP).is_some()
}

/// Directions and lengths differ by id, so that a heap spreads into a filled circle.
#[cold]
fn scatter(id: UnitId, stride: i32) -> ShortVec {
    let mut rng = Rng::new(id.0.into());
    let length = (rng.below(CELL as u32 * CELL as u32).isqrt() as i32).max(CELL / 16);
    ShortVec::of(Angle(rng.next_u64() as u16).direction()).scaled(fixed_mul(length, stride))
}
