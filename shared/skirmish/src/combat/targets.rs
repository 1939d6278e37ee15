//! A spatial index of the units and buildings that can be attacked.
//!
//! Unlike the engine's crowd it holds buildings, and knows which teams are in each bucket, so that a unit among
//! friends finds out at once that there is nobody to fight.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::{Body, CollisionLayer, Fog, Footprint, Motion, Navigation, Owner, Position, Roster, Teams, UnitId};

use crate::rules::SharedRules;
use crate::{Kind, KindRules};

/// A bucket is `1 << BUCKET_BITS` cells wide.
const BUCKET_BITS: u32 = 2;

/// The position and shape of a unit or building that can be attacked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub id: UnitId,
    pub at: Vec2,
    /// Its radius, or half its side.
    pub extent: Fx,
    pub team: TeamId,
    /// A building's side in cells, or 0 for a unit.
    side: u8,
    pub flies: bool,
    /// Whether it is a building that can't strike back. Those are attacked last.
    pub is_harmless: bool,
}

impl Target {
    const NONE: Self = Self {
        id: UnitId(0),
        at: Vec2::ZERO,
        extent: Fx::ZERO,
        team: TeamId(0),
        side: 0,
        flies: false,
        is_harmless: false,
    };

    #[inline]
    pub(super) fn new(id: UnitId, team: TeamId, at: Vec2, kind: &KindRules) -> Self {
        let is_harmless = kind.is_building() && kind.weapon.is_none();
        Self { id, at, extent: kind.extent(), team, side: kind.size, flies: kind.flies(), is_harmless }
    }

    #[inline]
    pub(super) fn is_building(&self) -> bool {
        self.side > 0
    }

    /// Returns the centre and radius of the target as seen from a point: a unit's own disc, or the nearest point of a
    /// building.
    #[inline]
    pub(super) fn disc_from(&self, point: Vec2) -> (Vec2, Fx) {
        if !self.is_building() {
            return (self.at, self.extent);
        }
        let offset = point - self.at;
        let half = self.extent;
        (self.at + Vec2::new(offset.x.clamp(-half, half), offset.y.clamp(-half, half)), Fx::ZERO)
    }

    /// Whether its edge is within `reach` of a point.
    #[inline]
    pub(super) fn is_within(&self, reach: Fx, point: Vec2) -> bool {
        let (at, radius) = self.disc_from(point);
        point.is_within(reach + radius, at)
    }

    #[inline]
    pub(super) fn is_seen_by(&self, team: TeamId, fog: &Fog) -> bool {
        fog.sees_unit(team, self.at, self.is_building().then(|| Footprint::around(self.at, self.side)))
    }
}

/// Spatial hash of all targets. Its square of buckets wraps around, so that its size follows the number of units and
/// not the map.
#[derive(Resource, Debug, Default)]
pub(super) struct TargetGrid {
    /// The square's side is `1 << side_bits`.
    side_bits: u32,
    /// For each bucket, the end of its targets in `sorted`, and their teams.
    buckets: Vec<(u32, Teams)>,
    sorted: Vec<Target>,
    unsorted: Vec<Target>,
    largest_extent: Fx,
    /// The units that are on a bridge, or in transit through a link. Those in transit are in no bucket.
    in_links: BTreeMap<UnitId, CollisionLayer>,
}

/// System that rebuilds the [`TargetGrid`].
pub(super) fn index(
    mut targets: ResMut<TargetGrid>,
    units: Query<(&UnitId, &Owner, &Position, &Kind)>,
    movers: Query<(&UnitId, &Body, &Motion)>,
    (rules, roster, navigation): (Res<SharedRules>, Res<Roster>, Res<Navigation>),
) {
    let targets = &mut *targets;
    let rules = &**rules;
    let roster = &*roster;
    targets.largest_extent = rules.kinds.iter().map(KindRules::extent).max().unwrap_or(Fx::ZERO);
    targets.unsorted.clear();
    units.iter().for_each(|(&id, owner, position, &kind)| {
        targets.unsorted.push(Target::new(id, roster.team(owner.0), position.0, rules.of(kind)));
    });
    if !navigation.links().is_empty() {
        let levels = movers.iter().map(|(&id, body, motion)| (id, motion.level(body)));
        targets.in_links =
            levels.filter(|(_, level)| matches!(level, CollisionLayer::Deck | CollisionLayer::Away)).collect();
        targets.unsorted.retain(|target| targets.in_links.get(&target.id) != Some(&CollisionLayer::Away));
    }
    targets.sort();
}

impl TargetGrid {
    /// A unit's level, if it is in a link.
    #[inline]
    pub(super) fn in_link(&self, unit: UnitId) -> Option<CollisionLayer> {
        self.in_links.get(&unit).copied()
    }

    /// Visits every enemy of a team whose edge is within `reach`, in no fixed order, and perhaps more than once.
    pub(super) fn enemies_near(&self, team: TeamId, point: Vec2, reach: Fx, mut visit: impl FnMut(&Target)) {
        for bucket in self.buckets_around(point, reach).cells() {
            self.enemies_in(bucket, team).filter(|target| target.is_within(reach, point)).for_each(&mut visit);
        }
    }

    /// The nearest enemy within `reach` that is `wanted`, or failing that the nearest harmless one.
    pub(super) fn best_enemy(
        &self,
        team: TeamId,
        point: Vec2,
        reach: Fx,
        wanted: impl Fn(&Target) -> bool,
    ) -> Option<Target> {
        let mut best = None;
        let mut rank = (true, WideFx::MAX, UnitId(u32::MAX));
        // In a melee the first, narrow search finds somebody.
        for narrow in [Some(Fx::from_int(2)).filter(|&narrow| narrow < reach), Some(reach)].into_iter().flatten() {
            for bucket in self.buckets_around(point, narrow).cells() {
                for target in self.enemies_in(bucket, team) {
                    let its_rank = (target.is_harmless, (target.at - point).length_squared(), target.id);
                    if its_rank < rank && target.is_within(reach, point) && wanted(target) {
                        best = Some(*target);
                        rank = its_rank;
                    }
                }
            }
            if !rank.0 && rank.1 <= narrow.squared() {
                break;
            }
        }
        best
    }

    #[inline]
    fn buckets_around(&self, point: Vec2, reach: Fx) -> Rect {
        let margin = Vec2::new(reach + self.largest_extent, reach + self.largest_extent);
        Rect::spanning(bucket_of(point - margin), bucket_of(point + margin))
    }

    #[inline]
    fn enemies_in(&self, bucket: Cell, team: TeamId) -> impl Iterator<Item = &Target> {
        let number = bucket_index(bucket, self.side_bits);
        let (end, teams) = self.buckets[number];
        let start = if teams.has_other_than(team) { self.buckets[number - 1].0 } else { end };
        self.sorted[start as usize..end as usize].iter().filter(move |target| target.team != team)
    }

    /// Sorts the targets into their buckets, by counting sort.
    fn sort(&mut self) {
        self.side_bits = self.unsorted.len().max(1).ilog2().div_ceil(2).max(5);
        self.buckets.clear();
        self.buckets.resize((1 << (2 * self.side_bits)) + 1, (0, Teams::NONE));
        for target in &self.unsorted {
            let (count, teams) = &mut self.buckets[bucket_index(bucket_of(target.at), self.side_bits)];
            *count += 1;
            *teams = *teams | Teams::of(target.team);
        }
        let mut total = 0;
        for (count, _) in &mut self.buckets {
            total += std::mem::replace(count, total);
        }
        self.sorted.resize(self.unsorted.len(), Target::NONE);
        for target in &self.unsorted {
            let (next, _) = &mut self.buckets[bucket_index(bucket_of(target.at), self.side_bits)];
            self.sorted[*next as usize] = *target;
            *next += 1;
        }
    }
}

#[inline]
fn bucket_of(point: Vec2) -> Cell {
    Cell::new(point.x.floor() >> BUCKET_BITS, point.y.floor() >> BUCKET_BITS)
}

/// Returns a bucket's index. Indices start at 1, so that every bucket has one before it, whose end is its start.
#[inline]
fn bucket_index(bucket: Cell, side_bits: u32) -> usize {
    let mask = (1 << side_bits) - 1;
    ((bucket.y & mask) << side_bits | bucket.x & mask) as usize + 1
}

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;
    use crate::Rules;

    #[test]
    fn the_best_enemy_is_the_one_that_a_look_at_all_finds() {
        let (rules, mut rng, mut found) = (Rules::default(), Rng::new(1), 0);
        for side in [20, 100, 400] {
            let place =
                |rng: &mut Rng| Vec2::new(rng.between(Fx::ZERO, Fx::ONE * side), rng.between(Fx::ZERO, Fx::ONE * side));
            let target =
                |id| Target::new(UnitId(id), TeamId(id as u8 % 3), place(&mut rng), rng.pick(&rules.kinds).unwrap());
            let unsorted = (0..500).map(target).collect();
            let mut targets = TargetGrid { unsorted, largest_extent: Fx::ratio(3, 2), ..TargetGrid::default() };
            targets.sort();
            for _ in 0..300 {
                let (point, reach) = (place(&mut rng), rng.between(Fx::ZERO, Fx::from_int(12)));
                let all = targets
                    .unsorted
                    .iter()
                    .filter(|it| it.team != TeamId(0) && !it.flies && it.is_within(reach, point));
                let best =
                    all.min_by_key(|it| (it.is_harmless, (it.at - point).length_squared(), it.id)).map(|it| it.id);
                assert_eq!(targets.best_enemy(TeamId(0), point, reach, |it| !it.flies).map(|it| it.id), best);
                found += u32::from(best.is_some());
            }
        }
        assert!((300..800).contains(&found), "{found}");
    }
}
