//! Letting units into links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::LinkEdge;

use super::may_use;
use super::transit::{Transit, Transits, override_in};
use crate::movement::batch_output::BatchOutputs;
use crate::movement::group::Groups;
use crate::movement::short_vec::ShortVec;
use crate::movement::task::TaskOverride;
use crate::{Body, Clock, CollisionLayer, Crowd, Motion, Navigation, Owner, Position, Roster, UnitIndex};

/// Once a unit has waited this long for a deck to clear, no more are let on from the other side.
const FAIR_SECONDS: u16 = 5;
/// The room that a vehicle needs round it on a deck, to line up with that in a few strokes.
const LEEWAY: Fx = Fx::from_int(2);

/// Lets the units at a link's mouth enter if they may and fit, the longest waiting first.
pub(in crate::movement) fn enter_links(
    (outputs, crowd, navigation): (Res<BatchOutputs>, Res<Crowd>, Res<Navigation>),
    (index, roster, clock): (Res<UnitIndex>, Res<Roster>, Res<Clock>),
    (mut transits, mut groups): (ResMut<Transits>, ResMut<Groups>),
    mut units: Query<(&Owner, &Body, &Position, &mut Motion)>,
) {
    if outputs.0.iter().all(|output| output.entry_requests.is_empty() && output.queueing.is_empty()) {
        return;
    }
    let mut inside: BTreeMap<u8, Vec<Transit>> = BTreeMap::new();
    for transit in transits.0.values() {
        inside.entry(transit.hop.link).or_default().push(*transit);
    }
    // Whoever is in a link comes out in the end, so a queue for one is no reason to give up.
    for &(group, _) in outputs.0.iter().flat_map(|output| &output.queueing).filter(|it| inside.contains_key(&it.1)) {
        if let Some(group) = groups.get_mut(group) {
            group.stalled_ticks = 0;
        }
    }

    let waiting = outputs.0.iter().flat_map(|output| &output.entry_requests).filter_map(|&(unit, hop)| {
        let entity = index.entity(unit)?;
        Some((Reverse(units.get(entity).ok()?.3.waited_ticks), unit, hop, entity))
    });
    let mut waiting = Vec::from_iter(waiting);
    waiting.sort_unstable_by_key(|&(waited, unit, ..)| (waited, unit));
    let mut barred = BTreeSet::new();
    let mut entered = Vec::new();
    for (Reverse(waited_ticks), unit, hop, entity) in waiting {
        let Ok((&Owner(owner), body, &Position(at), mut motion)) = units.get_mut(entity) else { continue };
        let link = &navigation.links()[usize::from(hop.link)];
        let inside = inside.entry(hop.link).or_default();
        let is_allowed = navigation.is_link_open(hop.link) && may_use(link, owner, &roster) && link.fits(body.size());
        let is_full = inside.len() >= usize::from(link.capacity);
        if !is_allowed || is_full || motion.task_override != TaskOverride::None || barred.contains(&hop) {
            continue;
        }
        let passable_by = (body.radius() * 8 <= link.width).then(|| roster.team(owner));
        if link.kind.is_walked() {
            let can_pass = |other: &Transit| passable_by.is_some() && other.passable_by == passable_by;
            if inside.iter().any(|other| other.hop != hop && !can_pass(other)) {
                let oncoming = LinkEdge { backwards: !hop.backwards, ..hop };
                if waited_ticks > FAIR_SECONDS * clock.rate() {
                    barred.insert(oncoming);
                }
                continue;
            }
            let room = if motion.wheeled { body.radius() + LEEWAY } else { body.radius() / 2 };
            if !is_deck_free(&crowd, &entered, at, room) {
                continue;
            }
            entered.push((at, body.radius()));
        } else {
            motion.velocity = ShortVec::ZERO;
        }
        let subgroup = groups.get_mut(motion.group).and_then(|it| it.subgroups.get_mut(usize::from(motion.subgroup)));
        if let Some(next_link) = subgroup.and_then(|subgroup| subgroup.next_link.as_mut()) {
            next_link.members = next_link.members.saturating_sub(1);
        }
        inside.push(Transit { hop, ticks: 0, passable_by });
        transits.0.insert(unit, inside[inside.len() - 1]);
        motion.task_override = override_in(link);
        motion.reset_steering();
    }
}

/// Whether nobody on a deck reaches within `room` of a place. The crowd does not know yet who has just `entered`.
fn is_deck_free(crowd: &Crowd, entered: &[(Vec2, Fx)], at: Vec2, room: Fx) -> bool {
    let mut is_free = entered.iter().all(|&(other, radius)| !other.is_within(radius + room, at));
    crowd.near(at, room, |other| is_free &= other.level != CollisionLayer::Deck);
    is_free
}
