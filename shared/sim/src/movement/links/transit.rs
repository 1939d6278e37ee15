//! The units inside links, and how they leave.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::TeamId;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::{LinkEdge, Navigator, OffMeshLink};
use serde::Serialize;

use super::reach_of;
use crate::movement::crowd::{Constraint, Constraints, LinkDeck};
use crate::movement::group::Groups;
use crate::movement::task::TaskOverride;
use crate::{Body, Clock, CollisionLayer, Crowd, Motion, Navigation, Position, UnitId, UnitIndex};

/// How long a unit waits inside for room at the far end, before it comes out on top of others.
const ROOM_SECONDS: u32 = 5;
/// A unit is put off at the far end of a deck after this long, and as many times as long as the walk should take.
const DECK_PATIENCE: (u32, u32) = (30, 4);
/// How many places round a mouth are tried.
const EXIT_POINTS: i32 = 32;

/// The units that are inside links.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Transits(pub(super) BTreeMap<UnitId, Transit>);

/// One unit's trip through a link.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(super) struct Transit {
    /// The link, and the direction in which it is taken.
    pub hop: LinkEdge,
    /// The time since the unit entered.
    pub ticks: u32,
    /// The team whose units can get past it on a deck. None can, if it takes up too much of the width.
    pub passable_by: Option<TeamId>,
}

impl Transits {
    pub(in crate::movement) fn count_in(&self, link: u8) -> usize {
        self.0.values().filter(|transit| transit.hop.link == link).count()
    }

    pub(in crate::movement) fn remove(&mut self, unit: UnitId) {
        self.0.remove(&unit);
    }

    /// Whether a unit is in a link that the map has, if and only if its motion says so.
    pub(in crate::movement) fn agrees_with(&self, unit: UnitId, motion: &Motion, links: &[OffMeshLink]) -> bool {
        let link = self.0.get(&unit).map(|transit| links.get(usize::from(transit.hop.link)));
        link.map_or(!motion.task_override.is_in_link(), |link| {
            link.is_some_and(|link| motion.task_override == override_in(link))
        })
    }
}

/// The override of a unit that is in this link.
pub(super) fn override_in(link: &OffMeshLink) -> TaskOverride {
    if link.kind.is_walked() { TaskOverride::Cross } else { TaskOverride::Away }
}

/// Replaces the last tick's constraints with those of the units on decks.
pub(in crate::movement) fn add_deck_constraints(
    transits: Res<Transits>,
    navigation: Res<Navigation>,
    mut constraints: ResMut<Constraints>,
) {
    let constraint = |(&unit, transit): (&UnitId, &Transit)| {
        let link = navigation.links().get(usize::from(transit.hop.link)).filter(|link| link.kind.is_walked())?;
        Some((unit, Constraint { deck: Some(LinkDeck::of(link, transit.hop)), drive: None }))
    };
    constraints.0 = transits.0.iter().filter_map(constraint).collect();
}

/// Advances every transit by a tick, and takes out the units that are through, or whose link has closed.
pub(in crate::movement) fn advance_transits(
    (crowd, navigation): (Res<Crowd>, Res<Navigation>),
    (index, clock): (Res<UnitIndex>, Res<Clock>),
    (mut transits, mut groups): (ResMut<Transits>, ResMut<Groups>),
    mut units: Query<(&Body, &mut Position, &mut Motion)>,
) {
    let mut exits =
        ExitFinder { navigator: &navigation, crowd: &crowd, clock: *clock, taken: Vec::new(), full: Vec::new() };
    transits.0.retain(|&unit, transit| {
        let Some((body, mut position, mut motion)) = index.entity(unit).and_then(|it| units.get_mut(it).ok()) else {
            return false;
        };
        transit.ticks = transit.ticks.saturating_add(1);
        // A deck may hang over the edge of the map.
        if !navigation.contains(position.0) {
            position.0 = navigation.within_cells(position.0);
        }
        let Some((at, is_through)) = exits.find(transit, body, position.0) else { return true };
        position.0 = at;
        motion.task_override = TaskOverride::None;
        motion.reset_steering();
        if let Some(group) = groups.get_mut(motion.group).filter(|_| motion.task.is_travel()) {
            motion.subgroup =
                group.subgroup_for(navigation.planner(group.owner), body, at, is_through.then_some(transit.hop));
            group.waiting.push(unit);
        }
        false
    });
}

/// Finds the places where units come out in one tick.
struct ExitFinder<'a> {
    navigator: &'a Navigator,
    crowd: &'a Crowd,
    clock: Clock,
    /// The discs that have come out, of which the crowd does not know yet.
    taken: Vec<(Vec2, Fx)>,
    /// The mouths that have had no room for a disc of this radius.
    full: Vec<(Vec2, Fx)>,
}

impl ExitFinder<'_> {
    /// Returns where a unit comes out now, if it does, and whether that is the far end.
    fn find(&mut self, transit: &Transit, body: &Body, at: Vec2) -> Option<(Vec2, bool)> {
        let link = &self.navigator.links()[usize::from(transit.hop.link)];
        let is_open = self.navigator.is_link_open(transit.hop.link);
        let rate = u32::from(self.clock.rate());
        if link.kind.is_walked() {
            let deck = LinkDeck::of(link, transit.hop);
            let is_through = deck.locate(at).x >= deck.length;
            let walk_ticks = (deck.length.to_bits() / body.speed().to_bits()) as u32 * rate;
            let is_overdue = transit.ticks > DECK_PATIENCE.0 * rate + DECK_PATIENCE.1 * walk_ticks;
            if is_overdue && is_open {
                return Some((self.nearest_fitting(body, link.ends(transit.hop)[1]), true));
            }
            return (is_through || !is_open).then(|| (self.nearest_fitting(body, at), is_through));
        }
        let due_ticks = self.clock.ticks(link.seconds);
        let is_through = is_open || transit.ticks > due_ticks / 2;
        if is_open && transit.ticks < due_ticks {
            return None;
        }
        let mouth = self.nearest_fitting(body, link.ends(transit.hop)[usize::from(is_through)]);
        let is_overdue = !is_open || transit.ticks > due_ticks + ROOM_SECONDS * rate;
        let place = self.free_point_near(mouth, reach_of(link), body).or(is_overdue.then_some(mouth))?;
        self.taken.push((place, body.radius()));
        Some((place, is_through))
    }

    /// The point if the body fits there, and otherwise the nearest place where it does.
    fn nearest_fitting(&self, body: &Body, point: Vec2) -> Vec2 {
        let fits = self.navigator.can_walk(body.class(), point, point, body.radius());
        (!fits).then(|| self.navigator.nearest_open(body.class(), body.size(), point)).flatten().unwrap_or(point)
    }

    /// Finds a free point in sight of a mouth. Points are tried from the centre outwards, along a golden-angle spiral.
    fn free_point_near(&mut self, mouth: Vec2, reach: Fx, body: &Body) -> Option<Vec2> {
        const GOLDEN_ANGLE: i32 = 25_033;
        let radius = body.radius();
        if self.full.contains(&(mouth, radius)) {
            return None;
        }
        let place = |number: i32| {
            let distance = (reach + radius * 2) * Fx::ratio(number, EXIT_POINTS).sqrt();
            mouth + Angle((number * GOLDEN_ANGLE) as u16).direction() * distance
        };
        let is_free = |&place: &Vec2| {
            let mut is_free = self.taken.iter().all(|&(at, other)| !at.is_within(radius + other, place))
                && self.navigator.can_walk(body.class(), mouth, place, radius);
            if is_free {
                self.crowd.near(place, radius, |other| is_free &= other.level != CollisionLayer::Ground);
            }
            is_free
        };
        let found = (0..EXIT_POINTS).map(place).find(is_free);
        if found.is_none() {
            self.full.push((mouth, radius));
        }
        found
    }
}
