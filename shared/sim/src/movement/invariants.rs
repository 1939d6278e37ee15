//! The invariants of movement, which hold after every step.

use bevy_ecs::prelude::*;
use phalanx_nav::Cell;

use super::group::Groups;
use super::integrate::{STUCK_SECONDS, patience_seconds};
use super::task::TaskOverride;
use super::{Body, Motion, Navigation};
use crate::{Clock, Position, Units};

/// The time that a unit may take to get out from under a new building.
const ESCAPE_SECONDS: u16 = 10;
/// The time that an order may go on after it should have been given up.
const GRACE_SECONDS: u16 = 10;

/// Checks that no unit stands in a wall, and that no order hangs or has lost its group.
pub(crate) fn check_invariants(world: &World) -> Result<(), String> {
    let navigation = world.resource::<Navigation>();
    let groups = world.resource::<Groups>();
    let rate = u32::from(world.resource::<Clock>().rate());
    let exceeds = |ticks: u16, seconds: u16| u32::from(ticks) > u32::from(seconds) * rate;
    for (id, entity) in world.units() {
        let Ok((position, body, motion)) = world.entity(entity).get_components::<(&Position, &Body, &Motion)>() else {
            continue;
        };
        let cell = Cell::of(navigation.within_cells(position.0));
        let is_leaving = navigation.is_being_edited(cell)
            || (motion.task_override == TaskOverride::Escape && !exceeds(motion.waited_ticks, ESCAPE_SECONDS));
        if !navigation.is_open(body.class(), cell) && !is_leaving && !motion.task_override.is_in_link() {
            return Err(format!("unit {id} stands in a wall, at {}", position.0));
        }
        if !motion.task.is_travel() || motion.task_override != TaskOverride::None {
            continue;
        }
        let Some(group) = groups.get(motion.group) else {
            return Err(format!("unit {id} is travelling under an order that no longer exists"));
        };
        if exceeds(motion.waited_ticks, patience_seconds(body) + GRACE_SECONDS)
            && exceeds(group.stalled_ticks, STUCK_SECONDS.1 + GRACE_SECONDS)
        {
            return Err(format!("the order of unit {id} hangs, at {}", position.0));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use phalanx_lockstep::{PlayerId, Tick};
    use phalanx_math::{Fx, Vec2};
    use phalanx_nav::{Grid, MoveClass, Navigator};

    use super::*;
    use crate::unit_ids::{NextUnitId, PlayerIdAllocator};
    use crate::{Orders, Owner, Travel, UnitIndex};

    #[test]
    fn an_order_hangs_once_it_has_outlasted_the_patience_of_the_unit_and_its_group() {
        let mut world = World::new();
        world.insert_resource(Navigation::new(
            Navigator::new(&Grid::new(9, 9).unwrap(), &[MoveClass::ground()]).unwrap(),
            &crate::Roster::new(&[]),
        ));
        world.insert_resource(Clock { tick: Tick(0), rate: 20 });
        world.init_resource::<Groups>();
        world.init_resource::<UnitIndex>();
        world.init_resource::<NextUnitId>();
        world.insert_resource(PlayerIdAllocator::new(0));
        let body = Body::new(Fx::HALF.try_into().unwrap(), Fx::from_int(3).try_into().unwrap());
        let unit = world.spawn_unit((Owner(PlayerId(0)), Position(Vec2::from_ints(2, 2)), body, Motion::default()));
        world.travel(&[unit], Travel::to(Vec2::from_ints(7, 7)));
        for (waited, stalled, hangs) in [(600, 2000, false), (2000, 1100, false), (601, 1101, true)] {
            world.unit_mut(unit).unwrap().get_mut::<Motion>().unwrap().waited_ticks = waited;
            world.resource_mut::<Groups>().all[0].stalled_ticks = stalled;
            assert_eq!(check_invariants(&world).is_err_and(|cause| cause.contains("hangs")), hangs);
        }
    }
}
