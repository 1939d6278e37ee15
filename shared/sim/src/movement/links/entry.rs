//! Letting units into links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::LinkEdge;

use super::may_use;
use super::transit::{Passage, Transits, aside_in};
use crate::movement::group::Groups;
use crate::movement::outcome::Notebook;
use crate::movement::step::Step;
use crate::movement::task::Aside;
use crate::{Body, Clock, Crowd, Level, Motion, Navigation, Owner, Position, Roster, UnitIndex};

/// Once a unit has waited this long for a deck to clear, no more are let on from the other side.
const FAIR_SECONDS: u16 = 5;
/// The room that a vehicle needs round it on a deck, to line up with that in a few strokes.
const LEEWAY: Fx = Fx::from_int(2);

/// Lets in those at a mouth who may and fit, the longest waiting first.
pub(in crate::movement) fn let_in(
    (notebook, crowd, navigation): (Res<Notebook>, Res<Crowd>, Res<Navigation>),
    (index, roster, clock): (Res<UnitIndex>, Res<Roster>, Res<Clock>),
    (mut transits, mut groups): (ResMut<Transits>, ResMut<Groups>),
    mut units: Query<(&Owner, &Body, &Position, &mut Motion)>,
) {
    if notebook.0.iter().all(|notes| notes.boarding.is_empty() && notes.queueing.is_empty()) {
        return;
    }
    let mut inside: BTreeMap<u8, Vec<Passage>> = BTreeMap::new();
    transits.0.values().for_each(|passage| inside.entry(passage.hop.link).or_default().push(*passage));
    // Whoever is in a link comes out in the end, so a queue for one is no reason to give up.
    for &(group, _) in notebook.0.iter().flat_map(|notes| &notes.queueing).filter(|it| inside.contains_key(&it.1)) {
        groups.get_mut(group).into_iter().for_each(|group| group.stalled_ticks = 0);
    }

    let waiting = notebook.0.iter().flat_map(|notes| &notes.boarding).filter_map(|&(unit, hop)| {
        let entity = index.entity(unit)?;
        Some((Reverse(units.get(entity).ok()?.3.waited_ticks), unit, hop, entity))
    });
    let mut waiting = Vec::from_iter(waiting);
    waiting.sort_unstable_by_key(|&(waited, unit, ..)| (waited, unit));
    let (mut barred, mut boarded) = (BTreeSet::new(), Vec::new());
    for (Reverse(waited_ticks), unit, hop, entity) in waiting {
        let Ok((&Owner(owner), body, &Position(at), mut motion)) = units.get_mut(entity) else { continue };
        let (link, inside) = (&navigation.links()[usize::from(hop.link)], inside.entry(hop.link).or_default());
        let is_allowed = navigation.is_link_open(hop.link) && may_use(link, owner, &roster) && link.fits(body.size());
        let is_full = inside.len() >= usize::from(link.capacity);
        if !is_allowed || is_full || motion.aside != Aside::None || barred.contains(&hop) {
            continue;
        }
        let passable_by = (body.radius() * 8 <= link.width).then(|| roster.team(owner));
        if link.kind.is_walked() {
            let can_pass = |other: &Passage| passable_by.is_some() && other.passable_by == passable_by;
            if inside.iter().any(|other| other.hop != hop && !can_pass(other)) {
                let oncoming = LinkEdge { backwards: !hop.backwards, ..hop };
                barred.extend((waited_ticks > FAIR_SECONDS * clock.rate()).then_some(oncoming));
                continue;
            }
            let room = if motion.wheeled { body.radius() + LEEWAY } else { body.radius() / 2 };
            if !is_deck_free(&crowd, &boarded, at, room) {
                continue;
            }
            boarded.push((at, body.radius()));
        } else {
            motion.velocity = Step::ZERO;
        }
        inside.push(Passage { hop, ticks: 0, passable_by });
        transits.0.insert(unit, inside[inside.len() - 1]);
        motion.aside = aside_in(link);
        motion.start_afresh();
    }
}

/// Whether nobody on a deck reaches within `room` of a place. The crowd does not know yet who has just `boarded`.
fn is_deck_free(crowd: &Crowd, boarded: &[(Vec2, Fx)], at: Vec2, room: Fx) -> bool {
    let mut is_free = boarded.iter().all(|&(other, radius)| !other.is_within(radius + room, at));
    crowd.near(at, room, |other| is_free &= other.level != Level::Deck);
    is_free
}
