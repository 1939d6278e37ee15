//! Buildings train the units that they have on order.

use bevy_ecs::prelude::*;
use phalanx_sim::{Clock, Footprint, MAX_UNITS, Navigation, Orders, Owner, Travel, UnitId, UnitIndex, Units};

use super::exit::exit_point;
use super::{InitialDeposits, UnitTotals};
use crate::rules::SharedRules;
use crate::unit::{self, Factory, Intent, Job, Worker};
use crate::{Kind, Rules};

/// System that advances the training queues. Older buildings get scarce supply first.
pub(crate) fn produce(world: &mut World, factories: &mut QueryState<(&UnitId, &Owner, &Factory)>) {
    let busy =
        |(&id, &owner, factory): (&UnitId, &Owner, &Factory)| Some((id, owner, *factory.queue.front()?, factory.ticks));
    let mut busy: Vec<_> = factories.iter(world).filter_map(busy).collect();
    busy.sort_unstable_by_key(|&(id, ..)| id);
    let rules = SharedRules::from(world);
    let clock = *world.resource::<Clock>();
    for (id, owner, kind, ticks) in busy {
        if ticks == 0 && !world.resource_mut::<UnitTotals>().reserve(owner.0, rules.of(kind).supply) {
            continue;
        }
        let needed = clock.ticks(rules.of(kind).seconds);
        let is_spawned = ticks >= needed - 1 && spawn_trained(world, &rules, id, owner, kind).is_some();
        let Some(mut factory) = world.unit_mut(id).and_then(EntityWorldMut::into_mut::<Factory>) else { continue };
        factory.ticks = if is_spawned { 0 } else { ticks.min(needed - 1) + 1 };
        if is_spawned {
            factory.queue.pop_front();
        }
    }
}

/// Puts a new unit beside its building, and sends it to the rally point. `None` if there is no room for it.
fn spawn_trained(world: &mut World, rules: &Rules, factory: UnitId, Owner(player): Owner, kind: Kind) -> Option<()> {
    let &building = world.unit::<Footprint>(factory)?;
    let rally = world.unit::<Factory>(factory)?.rally;
    let navigation = world.resource::<Navigation>();
    let body = rules.of(kind).body?;
    let at = exit_point(navigation, player, building, &body, rally)?;
    if world.resource::<UnitIndex>().count() >= MAX_UNITS {
        return None;
    }
    let id = unit::spawn_unit(world, rules, player, kind, at);
    unit::emit_finished(world, rules, id);
    let Some(rally) = rally else { return Some(()) };
    let deposit = world.resource::<InitialDeposits>().centre_at(rally);
    match deposit.filter(|_| rules.of(kind).carries > 0) {
        Some(near) => Worker::assign(world, id, Job::Gather { deposit: None, near }, false),
        None => {
            let intent = if rules.of(kind).is_worker() { Intent::Move } else { Intent::AttackMove };
            world.travel(&[id], Travel::to(rally).with_tag(intent as u8));
        }
    }
    Some(())
}
