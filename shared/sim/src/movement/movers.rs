//! Looking units up by id, for the work that goes group by group.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_math::{Fx, Vec2};

use super::task::Task;
use super::{Body, Motion};
use crate::{Position, UnitId, UnitIndex};

#[derive(SystemParam)]
pub(super) struct Movers<'w, 's> {
    index: Res<'w, UnitIndex>,
    movers: Query<'w, 's, (&'static Position, &'static Body, &'static mut Motion)>,
    places: Query<'w, 's, (&'static Position, Option<&'static Body>)>,
    pub ids: Query<'w, 's, &'static UnitId>,
}

pub(super) struct Member {
    pub id: UnitId,
    pub at: Vec2,
    pub body: Body,
    pub leg: u16,
    pub task: Task,
    pub place: Vec2,
    pub remaining: Fx,
    pub is_in_link: bool,
}

impl Movers<'_, '_> {
    /// Those of the units that are alive and whose motion is `wanted`, in the same order.
    pub(super) fn look_up(&self, units: &[UnitId], wanted: impl Fn(&Motion) -> bool) -> Vec<Member> {
        let member = |&id: &UnitId| {
            let (at, &body, motion) = self.get(id)?;
            let &Motion { leg, task, place, remaining, .. } = motion;
            wanted(motion).then_some(Member {
                id,
                at,
                body,
                leg,
                task,
                place,
                remaining,
                is_in_link: motion.aside.is_in_link(),
            })
        };
        units.iter().filter_map(member).collect()
    }

    pub(super) fn get(&self, unit: UnitId) -> Option<(Vec2, &Body, &Motion)> {
        let (position, body, motion) = self.movers.get(self.index.entity(unit)?).ok()?;
        Some((position.0, body, motion))
    }

    pub(super) fn change(&mut self, unit: UnitId, change: impl FnOnce(&mut Motion)) {
        if let Some((_, _, mut motion)) = self.index.entity(unit).and_then(|entity| self.movers.get_mut(entity).ok()) {
            change(&mut motion);
        }
    }

    /// Where any unit is, moving or not, and its radius.
    pub(super) fn locate(&self, unit: UnitId) -> Option<(Vec2, Fx)> {
        let (position, body) = self.places.get(self.index.entity(unit)?).ok()?;
        Some((position.0, body.map_or(Fx::ZERO, Body::radius)))
    }
}
