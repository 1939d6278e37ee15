//! A spatial index of the units and buildings that can be attacked.
//!
//! Unlike the engine's crowd it holds buildings, and knows which teams are in each bucket, so that a unit among
//! friends finds out at once that there is nobody to fight.

use std::collections::BTreeMap;
use std::ops::Range;

use ahash::AHashMap;
use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::{Body, CollisionLayer, Fog, Footprint, Motion, Navigation, Owner, Position, Roster, Teams, UnitId};

use crate::rules::SharedRules;
use crate::unit::Weapon;
use crate::{Health, Kind, KindRules, WeaponRules};

/// A bucket is `1 << BUCKET_BITS` cells wide.
const BUCKET_BITS: u32 = 2;

/// The position and shape of a unit or building that can be attacked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub id: UnitId,
    pub at: Vec2,
    /// Its radius, or half its side.
    pub extent: Fx,
    health: u32,
    pub team: TeamId,
    /// A building's side in cells, or 0 for a unit.
    side: u8,
    pub flies: bool,
    pub class: TargetClass,
    /// Whether it is armed, and has neither a threat to fight nor an alert.
    pub is_free: bool,
}

/// The sort of a target, by how urgent it is to attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetClass {
    /// An armed unit that is no worker.
    Soldier,
    /// An armed building.
    Tower,
    /// A worker, or an unarmed unit.
    Civilian,
    /// The place where a unit looks for an attacker. It is no enemy, and comes after all but harmless ones.
    Alert,
    /// A building that can't strike back.
    Harmless,
}

/// The attacks that one team has under way on one target.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IncomingAttacks {
    /// The damage of one blow from each attacker.
    pub damage: u64,
    pub melee_attackers: u32,
    /// The sum of their positions, in the bits of each coordinate.
    melee_position_sum: [i64; 2],
}

impl IncomingAttacks {
    /// The claim of one attacker.
    pub(super) fn of(weapon: &WeaponRules) -> Self {
        Self { damage: weapon.damage.into(), melee_attackers: weapon.shot_speed.is_none().into(), ..Self::default() }
    }

    /// Takes one attacker's claim out of the counts.
    pub(super) fn without(self, own: Self) -> Self {
        let melee_attackers = self.melee_attackers.saturating_sub(own.melee_attackers);
        Self { damage: self.damage.saturating_sub(own.damage), melee_attackers, ..Self::default() }
    }

    /// Whether one blow from each attacker kills the target.
    pub(super) fn suffice_for(&self, target: &Target) -> bool {
        self.damage > 0 && self.damage >= u64::from(target.health)
    }

    /// The mean position of those who attack in melee, if there are several.
    pub(super) fn melee_centre(&self) -> Option<Vec2> {
        let mean = |sum: i64| Fx::from_bits((sum / i64::from(self.melee_attackers)) as i32);
        (self.melee_attackers > 1)
            .then(|| Vec2::new(mean(self.melee_position_sum[0]), mean(self.melee_position_sum[1])))
    }
}

impl Target {
    const NONE: Self = Self {
        id: UnitId(0),
        at: Vec2::ZERO,
        extent: Fx::ZERO,
        health: 0,
        team: TeamId(0),
        side: 0,
        flies: false,
        class: TargetClass::Alert,
        is_free: false,
    };

    /// The disc in which an attacker is looked for.
    pub(super) fn of_alert(at: Vec2, radius: Fx) -> Self {
        Self { id: UnitId(u32::MAX), at, extent: radius, ..Self::NONE }
    }

    #[inline]
    pub(super) fn new(id: UnitId, team: TeamId, at: Vec2, kind: &KindRules, Health(health): Health) -> Self {
        let class = match (kind.is_building(), kind.weapon.is_some()) {
            (true, true) => TargetClass::Tower,
            (true, false) => TargetClass::Harmless,
            (false, true) if !kind.is_worker() => TargetClass::Soldier,
            (false, _) => TargetClass::Civilian,
        };
        Self {
            id,
            at,
            extent: kind.extent(),
            health,
            team,
            side: kind.size,
            flies: kind.flies(),
            class,
            is_free: false,
        }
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
    buckets: Vec<TargetBucket>,
    /// The indices of the buckets that hold targets. A small match leaves most empty, and does no work for those.
    occupied: Vec<u32>,
    sorted: Vec<Target>,
    unsorted: Vec<Target>,
    largest_extent: Fx,
    /// The units that are on a bridge, or in transit through a link. Those in transit are in no bucket.
    in_links: BTreeMap<UnitId, CollisionLayer>,
    /// By attacking team and target. It is only looked up, never iterated.
    claims: Option<AHashMap<(TeamId, UnitId), IncomingAttacks>>,
}

/// One bucket of a [`TargetGrid`].
#[derive(Clone, Debug, Default)]
struct TargetBucket {
    /// The indices of its targets in `sorted`.
    targets: Range<u32>,
    teams: Teams,
}

/// System that rebuilds the [`TargetGrid`].
pub(super) fn index(
    mut targets: ResMut<TargetGrid>,
    units: Query<TargetComponents>,
    movers: Query<(&UnitId, &Body, &Motion)>,
    (rules, roster, navigation): (Res<SharedRules>, Res<Roster>, Res<Navigation>),
) {
    let targets = &mut *targets;
    let rules = &**rules;
    let roster = &*roster;
    targets.largest_extent = rules.kinds.iter().map(KindRules::extent).max().unwrap_or(Fx::ZERO);
    targets.unsorted.clear();
    let claims = targets.claims.get_or_insert_with(|| AHashMap::with_hasher(ahash::RandomState::new()));
    claims.clear();
    units.iter().for_each(|(&id, owner, position, &kind, &health, weapon)| {
        let (team, kind) = (roster.team(owner.0), rules.of(kind));
        let is_free = weapon.is_some_and(|weapon| !weapon.has_threat && weapon.alert.is_none());
        targets.unsorted.push(Target { is_free, ..Target::new(id, team, position.0, kind, health) });
        if let Some((target, weapon)) = weapon.and_then(|weapon| weapon.target).zip(kind.weapon.as_ref()) {
            let (all, own) = (claims.entry((team, target)).or_default(), IncomingAttacks::of(weapon));
            all.damage += own.damage;
            all.melee_attackers += own.melee_attackers;
            for (sum, part) in all.melee_position_sum.iter_mut().zip([position.0.x, position.0.y]) {
                *sum += i64::from(part.to_bits()) * i64::from(own.melee_attackers);
            }
        }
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

    /// Like [`enemies_near`](Self::enemies_near), but it also visits some that are further away.
    #[inline]
    pub(super) fn enemies_around(&self, team: TeamId, point: Vec2, reach: Fx, mut visit: impl FnMut(&Target)) {
        for bucket in self.buckets_around(point, reach).cells() {
            self.enemies_in(bucket, team).for_each(&mut visit);
        }
    }

    /// Visits every [free](Target::is_free) member of a team within `reach`, in no fixed order, and perhaps more than once.
    pub(super) fn free_friends_near(&self, team: TeamId, point: Vec2, reach: Fx, mut visit: impl FnMut(&Target)) {
        for bucket in self.buckets_around(point, reach).cells() {
            let all = self.targets_in(&self.buckets[bucket_index(bucket, self.side_bits)]);
            all.iter().filter(|it| it.is_free && it.team == team && it.is_within(reach, point)).for_each(&mut visit);
        }
    }

    /// The attacks that a team had under way on a target when the tick's fighting began.
    #[inline]
    pub(super) fn claims_on(&self, team: TeamId, target: UnitId) -> IncomingAttacks {
        self.claims.as_ref().and_then(|claims| claims.get(&(team, target))).copied().unwrap_or_default()
    }

    #[inline]
    fn buckets_around(&self, point: Vec2, reach: Fx) -> Rect {
        let margin = Vec2::new(reach + self.largest_extent, reach + self.largest_extent);
        Rect::spanning(bucket_of(point - margin), bucket_of(point + margin))
    }

    #[inline]
    fn enemies_in(&self, bucket: Cell, team: TeamId) -> impl Iterator<Item = &Target> {
        let bucket = &self.buckets[bucket_index(bucket, self.side_bits)];
        let all = if bucket.teams.has_other_than(team) { self.targets_in(bucket) } else { &[] };
        all.iter().filter(move |target| target.team != team)
    }

    #[inline]
    fn targets_in(&self, bucket: &TargetBucket) -> &[Target] {
        &self.sorted[bucket.targets.start as usize..bucket.targets.end as usize]
    }

    /// Sorts the targets into their buckets, by counting sort.
    fn sort(&mut self) {
        for index in self.occupied.drain(..) {
            self.buckets[index as usize] = TargetBucket::default();
        }
        self.side_bits = self.unsorted.len().max(1).ilog2().div_ceil(2).max(5);
        self.buckets.resize(1 << (2 * self.side_bits), TargetBucket::default());
        for target in &self.unsorted {
            let index = bucket_index(bucket_of(target.at), self.side_bits);
            let bucket = &mut self.buckets[index];
            if bucket.targets.is_empty() {
                self.occupied.push(index as u32);
            }
            bucket.targets.end += 1;
            bucket.teams = bucket.teams | Teams::of(target.team);
        }
        let mut total = 0;
        for &index in &self.occupied {
            total += std::mem::replace(&mut self.buckets[index as usize].targets, total..total).end;
        }
        self.sorted.resize(self.unsorted.len(), Target::NONE);
        for target in &self.unsorted {
            let next = &mut self.buckets[bucket_index(bucket_of(target.at), self.side_bits)].targets.end;
            self.sorted[*next as usize] = *target;
            *next += 1;
        }
    }
}

/// The square of a few cells that a point is in.
#[inline]
pub(super) fn bucket_of(point: Vec2) -> Cell {
    Cell::new(point.x.floor() >> BUCKET_BITS, point.y.floor() >> BUCKET_BITS)
}

#[inline]
fn bucket_index(bucket: Cell, side_bits: u32) -> usize {
    let mask = (1 << side_bits) - 1;
    ((bucket.y & mask) << side_bits | bucket.x & mask) as usize
}

type TargetComponents =
    (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static Health, Option<&'static Weapon>);

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;
    use crate::Rules;

    #[test]
    fn the_enemies_near_a_point_are_those_that_a_look_at_all_finds() {
        let (rules, mut rng, mut found) = (Rules::default(), Rng::new(1), 0);
        for side in [20, 100, 400] {
            let place =
                |rng: &mut Rng| Vec2::new(rng.between(Fx::ZERO, Fx::ONE * side), rng.between(Fx::ZERO, Fx::ONE * side));
            let target = |id| {
                Target::new(
                    UnitId(id),
                    TeamId(id as u8 % 3),
                    place(&mut rng),
                    rng.pick(&rules.kinds).unwrap(),
                    Health(1),
                )
            };
            let unsorted = (0..500).map(target).collect();
            let mut targets = TargetGrid { unsorted, largest_extent: Fx::ratio(3, 2), ..TargetGrid::default() };
            targets.sort();
            for _ in 0..300 {
                let (point, reach) = (place(&mut rng), rng.between(Fx::ZERO, Fx::from_int(12)));
                let all = targets.unsorted.iter().filter(|it| it.team != TeamId(0) && it.is_within(reach, point));
                let mut visited = std::collections::BTreeSet::new();
                targets.enemies_near(TeamId(0), point, reach, |it| _ = visited.insert(it.id));
                assert!(all.map(|it| it.id).eq(visited.iter().copied()));
                found += u32::from(!visited.is_empty());
            }
        }
        assert!((300..800).contains(&found), "{found}");
    }
}
