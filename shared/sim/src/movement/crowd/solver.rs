//! Turns the steps that units want into steps that they can all take.
//!
//! Every pass reads the steps of the pass before and writes new ones, and sums in integers. So no result depends on
//! the order of the discs, or on how batches are shared among threads.

use std::ops::Range;

use phalanx_math::{Angle, Rng};
use phalanx_nav::Navigator;

use super::contact::{Contact, Effects};
use super::lookahead::{self, Threat};
use super::walls::{self, Wall};
use super::{Crowd, Disc, MAX_PRESSURE, Report, Stance};
use crate::Workers;
use crate::movement::step::{CELL, Step, cells, times};
use crate::workers::BATCH_UNITS;

const PASSES: usize = 2;
/// Contacts that ask for much the same would overshoot together, and a crowd would shiver. So a disc's pushes are
/// scaled down until their shares add up to no more than this.
const MOST_SHARES: i32 = CELL * 5 / 4;
/// For this many rounds a step into a core is deflected. After that it is not taken.
const DEFLECTIONS: usize = 6;
/// A deflected step keeps this much further from a core than it has to, so that the next round leaves it be.
const MARGIN: i32 = CELL / 256;
/// More discs than this in a bucket can only have been placed in a heap. Pairing them all would take too long.
const HEAP: u32 = 256;

/// The contacts and walls of a run of slots.
#[derive(Debug, Default)]
pub(super) struct Batch {
    contacts: Vec<Contact>,
    walls: Vec<Wall>,
    /// The discs that have contacts, in slot order.
    touching: Vec<Touching>,
    wakes: Vec<u32>,
    near: Vec<u32>,
    threats: Vec<Threat>,
}

#[derive(Clone, Debug)]
struct Touching {
    unit: u16,
    stride: u16,
    contacts: Range<u32>,
    walls: Range<u32>,
}

/// The solver's results by slot, and its scratch space.
#[derive(Debug, Default)]
pub(super) struct Solver {
    pub(super) steps: Vec<Step>,
    pub(super) reports: Vec<Report>,
    next: Vec<Step>,
    batches: Vec<Batch>,
}

impl Solver {
    pub(super) fn run(&mut self, crowd: &Crowd, navigator: &Navigator, workers: &Workers) {
        let count = crowd.discs.len();
        self.steps.resize(count, Step::ZERO);
        self.next.resize(count, Step::ZERO);
        self.reports.resize(count, Report::default());
        self.batches.resize_with(count.div_ceil(BATCH_UNITS), Batch::default);

        let outputs = self.steps.chunks_mut(BATCH_UNITS).zip(self.reports.chunks_mut(BATCH_UNITS));
        workers.map(self.batches.iter_mut().zip(outputs).enumerate(), |(number, (batch, (steps, reports)))| {
            batch.survey(crowd, navigator, number * BATCH_UNITS, steps, reports);
        });
        for &slot in self.batches.iter().flat_map(|batch| &batch.wakes) {
            self.reports[slot as usize].woken = true;
        }
        if self.batches.iter().all(|batch| batch.touching.is_empty()) {
            return;
        }
        for _ in 0..PASSES {
            let steps = &self.steps;
            workers.map(
                self.batches.iter().zip(self.next.chunks_mut(BATCH_UNITS)).enumerate(),
                |(number, (batch, next))| {
                    batch.relax(number * BATCH_UNITS, steps, next);
                },
            );
            std::mem::swap(&mut self.steps, &mut self.next);
        }
        self.brake(workers);
    }

    /// Corrects the steps that would still bring two cores together. Standing still never does, so this ends, and
    /// bounds the overlap in any crowd. It costs nothing where the passes have done their work.
    fn brake(&mut self, workers: &Workers) {
        let find = |(number, batch): (usize, &Batch)| -> Vec<u32> {
            let first = number * BATCH_UNITS;
            let intrudes = |contact: &&Contact| self.intrudes(first + usize::from(contact.unit), contact);
            batch.contacts.iter().filter(intrudes).map(|contact| first as u32 + u32::from(contact.unit)).collect()
        };
        let mut culprits = workers.map(self.batches.iter().enumerate(), find).concat();
        for round in 0.. {
            if culprits.is_empty() {
                break;
            }
            culprits.sort_unstable();
            culprits.dedup();
            let braked: Vec<Step> = culprits
                .iter()
                .map(|&slot| if round < DEFLECTIONS { self.deflected(slot) } else { Step::ZERO })
                .collect();
            for (&slot, step) in culprits.iter().zip(braked) {
                self.steps[slot as usize] = step;
            }
            let around = |&slot: &u32| self.contacts_of(slot).iter().map(|contact| contact.other).chain([slot]);
            let intrudes =
                |&slot: &u32| self.contacts_of(slot).iter().any(|contact| self.intrudes(slot as usize, contact));
            culprits = culprits.iter().flat_map(around).filter(intrudes).collect();
        }
    }

    #[inline]
    fn intrudes(&self, slot: usize, contact: &Contact) -> bool {
        let step = self.steps[slot];
        contact.closing(step, self.steps[contact.other as usize]) > i32::from(contact.allowed)
            && step.along(contact.normal) > 0
    }

    /// A disc's step, less what takes it into other cores. In a stream, that costs it little of its speed.
    fn deflected(&self, slot: u32) -> Step {
        let (step, Some((batch, touching))) = (self.steps[slot as usize], self.touching(slot)) else {
            return Step::ZERO;
        };
        let (mut x, mut y) = step.wide();
        for contact in
            part(&batch.contacts, &touching.contacts).iter().filter(|contact| self.intrudes(slot as usize, contact))
        {
            let excess = contact.closing(step, self.steps[contact.other as usize]) - i32::from(contact.allowed);
            let (back_x, back_y) = contact.normal.scaled(excess.min(step.along(contact.normal)) + MARGIN).wide();
            (x, y) = (x - back_x, y - back_y);
        }
        let stride = touching.stride.into();
        walls::slide(part(&batch.walls, &touching.walls), Step::at_most(x, y, stride), stride)
    }

    fn touching(&self, slot: u32) -> Option<(&Batch, &Touching)> {
        let (batch, unit) = (&self.batches[slot as usize / BATCH_UNITS], (slot as usize % BATCH_UNITS) as u16);
        let place = batch.touching.binary_search_by_key(&unit, |touching| touching.unit).ok()?;
        Some((batch, &batch.touching[place]))
    }

    fn contacts_of(&self, slot: u32) -> &[Contact] {
        self.touching(slot).map_or(&[], |(batch, touching)| part(&batch.contacts, &touching.contacts))
    }
}

impl Batch {
    /// Finds each disc's contacts and walls, looks ahead for it, and writes its step as if it were alone.
    fn survey(
        &mut self,
        crowd: &Crowd,
        navigator: &Navigator,
        first: usize,
        steps: &mut [Step],
        reports: &mut [Report],
    ) {
        self.contacts.clear();
        self.walls.clear();
        self.touching.clear();
        self.wakes.clear();
        for (unit, (me, (step, report))) in crowd.discs[first..].iter().zip(steps.iter_mut().zip(reports)).enumerate() {
            if me.stance == Stance::Asleep {
                (*step, *report) = (Step::ZERO, Report::default());
                continue;
            }
            let (first_contact, first_wall) = (self.contacts.len() as u32, self.walls.len() as u32);
            let mut effects = Effects::default();
            if me.stance == Stance::Ghost {
                // It meets nobody.
            } else if crowd.grid.crowding(me) > HEAP {
                (effects.dodge, effects.report.pressure) = (scatter(me).wide(), MAX_PRESSURE);
            } else {
                self.find_contacts(crowd, first + unit, unit as u16, &mut effects);
                if let Some(swerve) = me.looks {
                    (effects.report.swerve, effects.report.opposed) =
                        lookahead::choose(crowd, navigator, me, swerve, &mut self.threats);
                }
            }
            effects.report.buried = !walls::find(navigator, me, &mut self.walls);
            // Only a unit that knows the way out moves through a wall.
            let stride = if effects.report.buried && !matches!(me.stance, Stance::Escaping | Stance::Ghost) {
                0
            } else {
                me.stride
            };

            let (contacts, walls) = (first_contact..self.contacts.len() as u32, first_wall..self.walls.len() as u32);
            let (x, y) = me.step.wide();
            let wanted = Step::at_most(x + effects.dodge.0, y + effects.dodge.1, stride.into());
            (*step, *report) = (walls::slide(part(&self.walls, &walls), wanted, stride.into()), effects.report);
            if !contacts.is_empty() {
                self.touching.push(Touching { unit: unit as u16, stride, contacts, walls });
            }
        }
    }

    #[inline]
    fn find_contacts(&mut self, crowd: &Crowd, slot: usize, unit: u16, effects: &mut Effects) {
        let me = &crowd.discs[slot];
        self.near.clear();
        crowd.grid.runs_near(me.airborne, me.at, cells(me.reach.into()), |run| {
            for other in run {
                let disc = &crowd.discs[other];
                if other != slot && me.at.is_within(cells(i32::from(me.reach) + i32::from(disc.reach)), disc.at) {
                    self.near.push(other as u32);
                }
            }
        });
        for &other in &self.near {
            let (contact, wakes) = Contact::between(me, &crowd.discs[other as usize], effects);
            self.contacts.extend(contact.map(|contact| Contact { other, unit, ..contact }));
            if wakes {
                self.wakes.push(other);
            }
        }
    }

    /// One pass: every disc makes its share of the correction that each of its contacts needs.
    fn relax(&self, first: usize, steps: &[Step], next: &mut [Step]) {
        let own = &steps[first..first + next.len()];
        next.copy_from_slice(own);
        let mut pushes = [(0i32, 0i32, 0i32); BATCH_UNITS];
        for contact in &self.contacts {
            let unit = usize::from(contact.unit);
            let excess = contact.closing(own[unit], steps[contact.other as usize]).wrapping_sub(contact.wanted.into());
            let (x, y) = contact.normal.scaled(times(excess.clamp(0, CELL), contact.share.into())).wide();
            let share = if excess > 0 { contact.share.into() } else { 0 };
            let push = &mut pushes[unit % BATCH_UNITS];
            *push = (push.0.wrapping_sub(x), push.1.wrapping_sub(y), push.2.wrapping_add(share));
        }
        for touching in &self.touching {
            let (unit, stride) = (usize::from(touching.unit), touching.stride.into());
            let ((x, y), (push_x, push_y, shares)) = (own[unit].wide(), pushes[unit % BATCH_UNITS]);
            let relaxed = |push: i32| {
                (i64::from(push) * i64::from(MOST_SHARES) / i64::from(shares.max(MOST_SHARES + CELL / 4))) as i32
            };
            let pushed = Step::at_most(x + relaxed(push_x), y + relaxed(push_y), stride);
            next[unit] = walls::slide(part(&self.walls, &touching.walls), pushed, stride);
        }
    }
}

#[inline]
fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

/// A step out of a heap. Directions and lengths differ by id, so that the heap spreads into a filled circle.
#[cold]
fn scatter(disc: &Disc) -> Step {
    let mut dice = Rng::new(disc.id.0.into());
    let length = (dice.below(CELL as u32 * CELL as u32).isqrt() as i32).max(CELL / 16);
    Step::of(Angle(dice.next_u64() as u16).direction()).scaled(times(length, disc.stride.into()))
}
