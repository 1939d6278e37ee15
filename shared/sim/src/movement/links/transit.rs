//! The units inside links: letting them in, and putting them out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::TeamId;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::{Hop, Link, Navigator};
use serde::Serialize;

use super::{may_use, reach_of};
use crate::movement::crowd::{Deck, Fixture, Fixtures};
use crate::movement::group::Groups;
use crate::movement::motion::Aside;
use crate::movement::outcome::Notebook;
use crate::movement::step::Step;
use crate::{Body, Clock, Crowd, Level, Motion, Navigation, Owner, Position, Roster, UnitId, UnitIndex};

/// How long a unit waits inside for room at the far end, before it comes out on top of others.
const ROOM_SECONDS: u32 = 5;
/// Once a unit has waited this long for a deck to clear, no more are let on from the other side.
const FAIR_SECONDS: u16 = 5;
/// A unit is taken off a deck after this long, and as many times as long as the walk should take.
const DECK_PATIENCE: (u32, u32) = (30, 4);
/// How many places round a mouth are tried.
const PLACES: i32 = 32;

#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Transits(BTreeMap<UnitId, Passage>);

#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
struct Passage {
    hop: Hop,
    ticks: u32,
    /// The team whose units can get past it on a deck. None can, if it takes up too much of the width.
    passable_by: Option<TeamId>,
}

impl Transits {
    pub(in crate::movement) fn count_in(&self, link: u8) -> usize {
        self.0.values().filter(|passage| passage.hop.link == link).count()
    }

    /// Whether a unit is in a link that the map has, if and only if its motion says so.
    pub(in crate::movement) fn agree_with(&self, unit: UnitId, motion: &Motion, links: &[Link]) -> bool {
        let link = self.0.get(&unit).map(|passage| links.get(usize::from(passage.hop.link)));
        link.map_or(!motion.aside.is_in_link(), |link| link.is_some_and(|link| motion.aside == aside_in(link)))
    }
}

fn aside_in(link: &Link) -> Aside {
    if link.kind.is_walked() { Aside::Cross } else { Aside::Away }
}

/// Begins the tick's fixtures with the decks.
pub(in crate::movement) fn lay_decks(
    transits: Res<Transits>,
    navigation: Res<Navigation>,
    mut fixtures: ResMut<Fixtures>,
) {
    let fixture = |(&unit, passage): (&UnitId, &Passage)| {
        let link = navigation.links().get(usize::from(passage.hop.link)).filter(|link| link.kind.is_walked())?;
        Some((unit, Fixture { deck: Some(Deck::of(link, passage.hop)), drive: None }))
    };
    fixtures.0 = transits.0.iter().filter_map(fixture).collect();
}

type Parts = (&'static Owner, &'static Body, &'static mut Position, &'static mut Motion);

pub(in crate::movement) fn carry(
    (notebook, crowd, navigation): (Res<Notebook>, Res<Crowd>, Res<Navigation>),
    (index, roster, clock): (Res<UnitIndex>, Res<Roster>, Res<Clock>),
    (mut transits, mut groups): (ResMut<Transits>, ResMut<Groups>),
    mut units: Query<Parts>,
) {
    if navigation.links().is_empty() {
        return;
    }
    let mut exits = Exits { navigator: &navigation, crowd: &crowd, clock: *clock, taken: Vec::new(), full: Vec::new() };
    transits.0.retain(|&unit, passage| {
        let Some((_, body, mut position, mut motion)) = index.entity(unit).and_then(|it| units.get_mut(it).ok()) else {
            return false;
        };
        passage.ticks = passage.ticks.saturating_add(1);
        let Some((at, is_through)) = exits.find(passage, body, position.0) else { return true };
        (position.0, motion.aside) = (at, Aside::None);
        motion.start_afresh();
        if let Some(group) = groups.get_mut(motion.group).filter(|_| motion.task.is_travel()) {
            motion.leg = group.leg_for(&navigation, body, at, is_through.then_some(passage.hop));
            group.waiting.push(unit);
        }
        false
    });

    let waiting = notebook.0.iter().flat_map(|notes| &notes.boarding).filter_map(|&(unit, hop)| {
        let entity = index.entity(unit)?;
        Some((Reverse(units.get(entity).ok()?.3.waited_ticks), unit, hop, entity))
    });
    let mut waiting = Vec::from_iter(waiting);
    waiting.sort_unstable_by_key(|&(waited, unit, ..)| (waited, unit));
    let mut inside: BTreeMap<u8, Vec<Passage>> = BTreeMap::new();
    if !waiting.is_empty() {
        transits.0.values().for_each(|passage| inside.entry(passage.hop.link).or_default().push(*passage));
    }
    let mut barred = BTreeSet::new();
    for (Reverse(waited_ticks), unit, hop, entity) in waiting {
        let Ok((&Owner(owner), body, _, mut motion)) = units.get_mut(entity) else { continue };
        let (link, inside) = (&navigation.links()[usize::from(hop.link)], inside.entry(hop.link).or_default());
        let is_allowed = navigation.is_link_open(hop.link) && may_use(link, owner, &roster) && link.fits(body.size());
        if !is_allowed
            || motion.aside != Aside::None
            || inside.len() >= usize::from(link.capacity)
            || barred.contains(&hop)
        {
            continue;
        }
        let passable_by = (body.radius() * 8 <= link.width).then(|| roster.team(owner));
        let is_in_the_way =
            |other: &Passage| other.hop != hop && (passable_by.is_none() || other.passable_by != passable_by);
        if link.kind.is_walked() && inside.iter().any(is_in_the_way) {
            barred.extend(
                (waited_ticks > FAIR_SECONDS * clock.rate()).then_some(Hop { backwards: !hop.backwards, ..hop }),
            );
            continue;
        }
        inside.push(Passage { hop, ticks: 0, passable_by });
        transits.0.insert(unit, inside[inside.len() - 1]);
        motion.aside = aside_in(link);
        motion.start_afresh();
        if motion.aside == Aside::Away {
            motion.velocity = Step::ZERO;
        }
    }
}

/// Finds the places where units come out in one tick.
struct Exits<'a> {
    navigator: &'a Navigator,
    crowd: &'a Crowd,
    clock: Clock,
    /// The discs that have come out, of which the crowd does not know yet.
    taken: Vec<(Vec2, Fx)>,
    /// The mouths that have had no room for a disc of this radius.
    full: Vec<(Vec2, Fx)>,
}

impl Exits<'_> {
    /// Where a unit comes out now, if it does, and whether that is the far end.
    fn find(&mut self, passage: &Passage, body: &Body, at: Vec2) -> Option<(Vec2, bool)> {
        let link = &self.navigator.links()[usize::from(passage.hop.link)];
        let (is_open, rate) = (self.navigator.is_link_open(passage.hop.link), u32::from(self.clock.rate()));
        if link.kind.is_walked() {
            let deck = Deck::of(link, passage.hop);
            let is_through = deck.locate(at).x >= deck.length;
            let walk_ticks = (deck.length.to_bits() / body.speed().to_bits()) as u32 * rate;
            let is_overdue = passage.ticks > DECK_PATIENCE.0 * rate + DECK_PATIENCE.1 * walk_ticks;
            return (is_through || is_overdue || !is_open).then(|| (self.legal(body, at), is_through));
        }
        let due_ticks = self.clock.ticks(link.seconds);
        let is_through = is_open || passage.ticks > due_ticks / 2;
        if is_open && passage.ticks < due_ticks {
            return None;
        }
        let mouth = self.legal(body, link.ends(passage.hop)[usize::from(is_through)]);
        let is_overdue = !is_open || passage.ticks > due_ticks + ROOM_SECONDS * rate;
        let place = self.room_round(mouth, reach_of(link), body).or(is_overdue.then_some(mouth))?;
        self.taken.push((place, body.radius()));
        Some((place, is_through))
    }

    /// The point if the body fits there, and otherwise the nearest place where it does.
    fn legal(&self, body: &Body, point: Vec2) -> Vec2 {
        let fits = self.navigator.can_walk(body.class(), point, point, body.radius());
        (!fits).then(|| self.navigator.nearest_open(body.class(), body.size(), point)).flatten().unwrap_or(point)
    }

    /// A free place in sight of a mouth. They are tried from the middle outwards, as a sunflower's seeds lie.
    fn room_round(&mut self, mouth: Vec2, reach: Fx, body: &Body) -> Option<Vec2> {
        const GOLDEN_ANGLE: i32 = 25_033;
        let radius = body.radius();
        if self.full.contains(&(mouth, radius)) {
            return None;
        }
        let place = |number: i32| {
            let distance = (reach + radius * 2) * Fx::ratio(number, PLACES).sqrt();
            mouth + Angle((number * GOLDEN_ANGLE) as u16).direction() * distance
        };
        let is_free = |&place: &Vec2| {
            let mut is_free = self.taken.iter().all(|&(at, other)| !at.is_within(radius + other, place))
                && self.navigator.can_walk(body.class(), mouth, place, radius);
            if is_free {
                self.crowd.near(place, radius, |other| is_free &= other.level != Level::Ground);
            }
            is_free
        };
        let found = (0..PLACES).map(place).find(is_free);
        self.full.extend(found.is_none().then_some((mouth, radius)));
        found
    }
}
