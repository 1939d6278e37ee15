//! Buildings train the units that they have on order.

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Rect};
use phalanx_sim::{Body, Clock, Footprint, MAX_UNITS, Navigation, Orders, Owner, Travel, UnitId, UnitIndex, Units};

use super::{Census, Lodes};
use crate::rules::SharedRules;
use crate::unit::{self, Factory, Intent, Job, Worker};
use crate::{Kind, Rules};

/// Older buildings get scarce supply first.
pub(crate) fn produce(world: &mut World, factories: &mut QueryState<(&UnitId, &Owner, &Factory)>) {
    let busy =
        |(&id, &owner, factory): (&UnitId, &Owner, &Factory)| Some((id, owner, *factory.queue.front()?, factory.ticks));
    let mut busy: Vec<_> = factories.iter(world).filter_map(busy).collect();
    busy.sort_unstable_by_key(|&(id, ..)| id);
    let (rules, clock) = (SharedRules::from(world), *world.resource::<Clock>());
    for (id, owner, kind, ticks) in busy {
        if ticks == 0 && !world.resource_mut::<Census>().reserve(owner.0, rules.of(kind).supply) {
            continue;
        }
        let needed = clock.ticks(rules.of(kind).seconds);
        let is_out = ticks >= needed - 1 && deliver(world, &rules, id, owner, kind).is_some();
        let Some(mut factory) = world.unit_mut(id).and_then(EntityWorldMut::into_mut::<Factory>) else { continue };
        factory.ticks = if is_out { 0 } else { ticks.min(needed - 1) + 1 };
        if is_out {
            factory.queue.pop_front();
        }
    }
}

/// Puts a new unit beside its building, and sends it to the rally point. `None` if there is no room for it.
fn deliver(world: &mut World, rules: &Rules, factory: UnitId, Owner(player): Owner, kind: Kind) -> Option<()> {
    let (&building, rally) = (world.unit::<Footprint>(factory)?, world.unit::<Factory>(factory)?.rally);
    let (navigation, body) = (world.resource::<Navigation>(), rules.of(kind).body?);
    let at = door(navigation, building, body, rally.unwrap_or(Footprint(navigation.bounds()).centre()))?;
    if world.resource::<UnitIndex>().count() >= MAX_UNITS {
        return None;
    }
    let id = unit::spawn_unit(world, rules, player, kind, at);
    unit::announce(world, rules, id);
    let Some(rally) = rally else { return Some(()) };
    let lode = world.resource::<Lodes>().0.iter().find(|cells| cells.0.contains(Cell::of(rally)));
    match lode.filter(|_| rules.of(kind).carries > 0).map(|cells| cells.centre()) {
        Some(near) => Worker::assign(world, id, Job::Gather { deposit: None, near }, false),
        None => {
            let intent = if rules.of(kind).is_worker() { Intent::Move } else { Intent::AttackMove };
            world.travel(&[id], Travel::to(rally).with_tag(intent as u8));
        }
    }
    Some(())
}

/// The free place along a building's sides that is nearest to a point. It touches the building, so no wall is between.
fn door(navigation: &Navigation, building: Footprint, body: Body, towards: Vec2) -> Option<Vec2> {
    let (side, cells, middle) = (body.size().cells(), building.0, building.centre());
    let above = (cells.x - side + 1..cells.right()).flat_map(|x| [(x, cells.y - side), (x, cells.bottom())]);
    let beside = (cells.y - side + 1..cells.bottom()).flat_map(|y| [(cells.x - side, y), (cells.right(), y)]);
    let squares = above.chain(beside).map(|(x, y)| Rect::new(x, y, side, side));
    let free = squares.filter(|square| square.cells().all(|cell| navigation.is_open(body.class(), cell)));
    // Of two equally near, the one to the left, which is the same choice from a start that is turned.
    free.map(|square| Footprint(square).centre())
        .min_by_key(|&at| ((towards - at).length_squared(), (towards - middle).cross(at - middle)))
}
