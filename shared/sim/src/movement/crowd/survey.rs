//! The first pass: every disc finds its contacts and walls, looks ahead, and gets its step as if it were alone.

use fearless_simd::prelude::*;
use phalanx_math::{Angle, Rng};
use phalanx_nav::Navigator;

use super::block::{Batch, Block, Scratch};
use super::contact::{Contacts, Effects};
use super::lanes::{Ints, LANES, Mask, Vectors, Words, choose, each, numbers, when};
use super::near::Search;
use super::packed::{Discs, LOOKS, WALLED};
use super::{Crowd, Fixtures, Report, Stance, walls};
use crate::UnitId;
use crate::movement::step::{CELL, Step, times};

/// More discs than this in a bucket can only have been placed in a heap. Pairing them all would take too long.
const HEAP: i32 = 256;

/// A disc with this many contacts has no room to turn aside.
const PACKED: i32 = 5;

impl Batch {
    #[inline(always)]
    pub(super) fn survey<S: Simd>(
        &mut self,
        simd: S,
        (crowd, navigator, fixtures): (&Crowd, &Navigator, &Fixtures),
        steps: &mut [Words],
        reports: &mut [Words],
    ) {
        self.clear();
        let discs = crowd.discs[self.first..].as_chunks::<LANES>().0;
        for (number, (discs, (steps, reports))) in discs.iter().zip(steps.iter_mut().zip(&mut *reports)).enumerate() {
            if discs.iter().all(|disc| disc.is(Stance::Asleep)) {
                (*steps, *reports) = ([0; LANES], [0; LANES]);
                continue;
            }
            let (first, me) = (self.first + number * LANES, Discs::new(simd, discs.each_ref()));
            let mut effects = Effects { report: Ints::splat(simd, 0), dodge: Vectors::zero(simd) };
            let mut meets = !(me.are(Stance::Asleep) | me.are(Stance::Ghost));
            if crowd.grid.fullest > HEAP {
                meets &= !scatter_heaps(crowd, first, meets, &mut effects);
            }
            let mut block = Block::new(number, self, me.stride.to_array());
            let count = self.find_contacts(crowd, first, &me, meets, &mut effects);
            *reports = effects.report.to_array();

            // Inside a pack that is getting on well there is nothing to decide. Its edge does the looking.
            let is_carried = count.simd_ge(PACKED) & me.step.along(me.way).simd_ge(me.stride >> 1);
            self.scratch.lookout.enlist(numbers(simd) + first as i32, meets & me.have(LOOKS) & !is_carried);
            for lane in each(me.have(WALLED).to_bitmask()) {
                let (disc, detail) = (&discs[lane], crowd.detail(first + lane));
                let fixture = if detail.is_fixed { fixtures.get(detail.id) } else { None };
                let is_raised = fixture.is_some_and(|fixture| walls::fix(fixture, disc, lane as u8, &mut self.walls));
                if !is_raised && !walls::find(navigator, detail.class, disc, lane as u8, &mut self.walls) {
                    reports[lane] |= Report::BURIED;
                    // Only a unit that knows the way out moves through a wall.
                    if !disc.is(Stance::Escaping) && !disc.is(Stance::Ghost) {
                        block.strides[lane] = 0;
                    }
                }
            }
            block.close(self);
            *steps = self.confine(&block, me.step.wide().plus(effects.dodge.boxed(CELL)));
            if !block.contacts.is_empty() {
                self.blocks.push(block);
            }
        }
        let Scratch { near, lookout } = &mut self.scratch;
        lookout.look(simd, (crowd, navigator), near, self.first, reports.as_flattened_mut());
    }

    /// Adds the first contact of every lane, then the second of every lane, and so on. Returns how many each has.
    #[inline(always)]
    fn find_contacts<S: Simd>(
        &mut self,
        crowd: &Crowd,
        first: usize,
        me: &Discs<S>,
        meets: Mask<S>,
        effects: &mut Effects<S>,
    ) -> Ints<S> {
        let (simd, own) = (meets.token(), numbers(meets.token()) + first as i32);
        let search = Search { lanes: meets, own, level: me.level(), at: me.at, range: me.reach(), unless_along: None };
        self.scratch.near.find(crowd, &search);
        let mut count = Ints::splat(simd, 0);
        for page in &self.scratch.near.pages {
            let mut bits = Ints::load_array(simd, page.bits);
            while bits.simd_ne(0).any_true() {
                let meets = bits.simd_ne(0);
                let others = choose(meets, page.lowest(bits), own).to_array();
                let other = Discs::gather(simd, &crowd.discs, &others);
                let (contacts, wakes) = Contacts::between((me, &other), others, meets, effects);
                count += when(Ints::load_array(simd, contacts.normal).simd_ne(0), 1);
                self.contacts.push(contacts);
                for lane in each(wakes) {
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
fn scatter_heaps<S: Simd>(crowd: &Crowd, first: usize, lanes: Mask<S>, effects: &mut Effects<S>) -> Mask<S> {
    let mut heaped = 0;
    for lane in each(lanes.to_bitmask()).filter(|lane| crowd.grid.crowding(&crowd.discs[first + lane]) > HEAP) {
        let step = scatter(crowd.detail(first + lane).id, crowd.discs[first + lane].stride());
        (effects.dodge.x[lane], effects.dodge.y[lane]) = step.wide();
        effects.report[lane] = Report::PRESSURES.iter().sum();
        heaped |= 1 << lane;
    }
    Mask::from_bitmask(lanes.token(), heaped)
}

/// Directions and lengths differ by id, so that a heap spreads into a filled circle.
#[cold]
fn scatter(id: UnitId, stride: i32) -> Step {
    let mut dice = Rng::new(id.0.into());
    let length = (dice.below(CELL as u32 * CELL as u32).isqrt() as i32).max(CELL / 16);
    Step::of(Angle(dice.next_u64() as u16).direction()).scaled(times(length, stride))
}
