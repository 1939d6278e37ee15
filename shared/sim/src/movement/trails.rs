//! Trails: ground that gets cheaper where many have walked, and grows over again.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU16};
use std::ops::Bound;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use phalanx_math::Rng;
use phalanx_nav::{Cell, CostLayer, Layer, Navigator, Rect, Terrain};
use serde::{Deserialize, Serialize};

use crate::{Body, Clock, CollisionLayer, CustomSnapshot, Motion, Navigation, Owner, Position};

const SIDE: i32 = Layer::CLUSTER_SIDE;

/// The rules by which trails form. A trail takes 1 off the cost of any ground but road.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TrailRules {
    /// How many units have to cross a cell to wear it in. It stays a trail until half of that has faded.
    pub passes: NonZeroU8,
    /// The time in which that many passes fade. A cell remembers twice as many.
    pub fade_seconds: NonZeroU16,
}

impl TrailRules {
    /// The cost layer that they are written to.
    pub const LAYER: CostLayer = CostLayer::new(CostLayer::COUNT - 1).unwrap();

    /// Trails that so many passes wear in, and that fade in this time.
    pub const fn new(passes: NonZeroU8, fade_seconds: NonZeroU16) -> Self {
        Self { passes, fade_seconds }
    }
}

/// The trail rules, and the wear that the units of each planner have made. With fog, a team has only its own trails.
#[derive(Resource, Debug)]
pub(crate) struct Trails {
    rules: TrailRules,
    by_planner: Vec<TrailWear>,
}

impl Trails {
    pub(crate) fn new(rules: TrailRules) -> Self {
        Self { rules, by_planner: Vec::new() }
    }
}

/// How often each cell has been crossed.
#[derive(Clone, Debug)]
struct TrailWear {
    rules: TrailRules,
    state: TrailWearState,
    /// Incremental hash of the blocks: the sum over all cells of a random key times the cell's passes, so that it needs
    /// no order.
    sum: u64,
}

/// The saved part of [`TrailWear`].
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct TrailWearState {
    /// By the number of a cluster: the passes of each of its cells, and how many have faded in all since tick 0.
    blocks: BTreeMap<u32, (Vec<u16>, u32)>,
    /// The block that was faded last.
    cursor: u32,
    /// The time until a cost may change again.
    rest_ticks: u16,
}

fn rect_of(number: u32) -> Rect {
    Rect::new((number & 0xff) as i32 * SIDE, (number >> 8 & 0xff) as i32 * SIDE, SIDE, SIDE)
}

fn key_of(number: u32, index: usize) -> u64 {
    Rng::new(u64::from(number) << 32 | index as u64).next_u64()
}

fn digest_of(number: u32, (passes, faded): &(Vec<u16>, u32)) -> u64 {
    let counts = passes.iter().map(|&count| u64::from(count)).chain([u64::from(*faded) + 1]).enumerate();
    counts.fold(0, |sum, (index, count)| sum.wrapping_add(key_of(number, index).wrapping_mul(count)))
}

impl TrailWear {
    fn new(rules: TrailRules) -> Self {
        Self { rules, state: TrailWearState::default(), sum: 0 }
    }

    /// The number of passes that have faded since tick 0.
    fn faded(&self, clock: Clock) -> u32 {
        let fade_ticks = u64::from(self.rules.fade_seconds.get()) * u64::from(clock.rate());
        (u64::from(clock.tick().0) * u64::from(self.rules.passes.get()) / fade_ticks) as u32
    }

    /// Counts one pass over a cell.
    fn count_pass(&mut self, cell: Cell, faded: u32) {
        let number = ((cell.y / SIDE) << 8 | (cell.x / SIDE)) as u32;
        let index = (cell.y % SIDE * SIDE + cell.x % SIDE) as usize;
        let (passes, _) = self.state.blocks.entry(number).or_insert_with(|| {
            let block = (vec![0; (SIDE * SIDE) as usize], faded);
            self.sum = self.sum.wrapping_add(digest_of(number, &block));
            block
        });
        if passes[index] < 2 * u16::from(self.rules.passes.get()) {
            passes[index] += 1;
            self.sum = self.sum.wrapping_add(key_of(number, index));
        }
    }

    /// Fades the next block, and updates its costs. A change of costs repairs the routes through it, so only one block
    /// a second may change.
    fn fade_next_block(&mut self, navigation: &mut Navigator, clock: Clock) {
        let now = self.faded(clock);
        let state = &mut self.state;
        state.rest_ticks = state.rest_ticks.saturating_sub(1);
        let later = state.blocks.range((Bound::Excluded(state.cursor), Bound::Unbounded)).chain(&state.blocks);
        let Some(number) = later.map(|(&number, _)| number).next().filter(|_| state.rest_ticks == 0) else { return };
        let Some(mut block) = state.blocks.remove(&number) else { return };
        self.sum = self.sum.wrapping_sub(digest_of(number, &block));
        let lost = now.saturating_sub(std::mem::replace(&mut block.1, now)).min(u16::MAX.into()) as u16;
        for passes in &mut block.0 {
            *passes = passes.saturating_sub(lost);
        }

        let rect = rect_of(number);
        let enough = u16::from(self.rules.passes.get());
        let is_trail = |cell: Cell| navigation.extra_cost(TrailRules::LAYER, cell) < 0;
        let is_worn = |(cell, &passes): (Cell, &u16)| {
            (passes >= enough || (is_trail(cell) && passes > enough / 2))
                && navigation.terrain(cell) != Some(Terrain::ROAD)
        };
        let worn = Vec::from_iter(rect.cells().zip(&block.0).map(is_worn));
        if !rect.cells().map(is_trail).eq(worn.iter().copied()) {
            // A trail is too slight a change to choose links or unit paths anew, so this bypasses the epoch.
            navigation.set_costs(TrailRules::LAYER, rect, |cell| {
                -i8::from(worn[((cell.y - rect.y) * SIDE + cell.x - rect.x) as usize])
            });
            state.rest_ticks = clock.rate();
        }
        state.cursor = number;
        if block.0.iter().any(|&passes| passes > 0) {
            self.sum = self.sum.wrapping_add(digest_of(number, &block));
            state.blocks.insert(number, block);
        }
    }
}

/// Counts each unit on the ground that has entered a cell, and fades a block. Counts only add up, so the order does not
/// matter.
pub(crate) fn update_trails(
    mut trails: ResMut<Trails>,
    mut navigation: ResMut<Navigation>,
    units: Query<(&Owner, &Position, &Body, &Motion)>,
    clock: Res<Clock>,
) {
    // After an upgrade there may be one wear for all, and each planner goes on from that.
    let first = trails.by_planner.first().filter(|_| trails.by_planner.len() < navigation.planner_count()).cloned();
    let first = first.unwrap_or(TrailWear::new(trails.rules));
    let faded = first.faded(*clock);
    trails.by_planner.resize(navigation.planner_count(), first);
    for (&Owner(owner), &Position(at), body, motion) in &units {
        let cell = Cell::of(at);
        if cell != Cell::of(at - motion.velocity())
            && motion.level(body) == CollisionLayer::Ground
            && navigation.bounds().contains(cell)
        {
            trails.by_planner[navigation.planner_index(owner)].count_pass(cell, faded);
        }
    }
    for (wear, planner) in trails.by_planner.iter_mut().zip(navigation.planners_mut()) {
        wear.fade_next_block(&mut planner.navigator, *clock);
    }
}

impl CustomSnapshot for Trails {
    type Resource = Self;
    type Saved = Vec<TrailWearState>;

    fn save<T>(trails: &Self, visit: impl FnOnce(&Self::Saved) -> T) -> T {
        visit(&trails.by_planner.iter().map(|wear| wear.state.clone()).collect())
    }

    fn load(world: &mut World, states: Self::Saved) -> Result<(), String> {
        if states
            .iter()
            .flat_map(|state| state.blocks.values())
            .any(|(passes, _)| passes.len() != (SIDE * SIDE) as usize)
        {
            return Err("a block is misshapen".to_owned());
        }
        let Self { rules, by_planner } = &mut *world.resource_mut::<Self>();
        let restore = |state: TrailWearState| {
            let sum =
                state.blocks.iter().fold(0u64, |sum, (&number, block)| sum.wrapping_add(digest_of(number, block)));
            TrailWear { rules: *rules, state, sum }
        };
        *by_planner = states.into_iter().map(restore).collect();
        Ok(())
    }

    fn digest(trails: &Self) -> u64 {
        let add = |hash, wear: &TrailWear| codec::digest(&(hash, wear.sum, wear.state.cursor, wear.state.rest_ticks));
        trails.by_planner.iter().fold(0, add)
    }
}
