//! Looking units up by id, for the work that goes group by group.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};

use super::task::Task;
use super::{Body, Motion};
use crate::{Fog, Footprint, Owner, Position, Roster, UnitId, UnitIndex};

/// System parameter that reads and changes moving units by id.
#[derive(SystemParam)]
pub(super) struct MoverQuery<'w, 's> {
    index: Res<'w, UnitIndex>,
    movers: Query<'w, 's, (&'static Position, &'static Body, &'static mut Motion)>,
    places: Query<'w, 's, (&'static Position, Option<&'static Owner>, Option<&'static Footprint>)>,
    pub ids: Query<'w, 's, &'static UnitId>,
}

/// A copy of what group planning needs to know of one unit. `target` and `remaining` are as in [`Motion`].
pub(super) struct MoverInfo {
    pub id: UnitId,
    pub at: Vec2,
    pub body: Body,
    pub subgroup: u16,
    pub task: Task,
    pub target: Vec2,
    pub remaining: Fx,
    pub is_in_link: bool,
}

/// A living unit, as one team sees it.
pub(super) enum TargetVisibility {
    Seen { at: Vec2, radius: Fx },
    Hidden,
}

impl MoverQuery<'_, '_> {
    /// Returns those of the units that are alive and whose motion is `wanted`, in the same order.
    pub(super) fn collect_info(&self, units: &[UnitId], wanted: impl Fn(&Motion) -> bool) -> Vec<MoverInfo> {
        let member = |&id: &UnitId| {
            let (at, &body, motion) = self.get(id)?;
            let &Motion { subgroup, task, target, remaining, .. } = motion;
            wanted(motion).then_some(MoverInfo {
                id,
                at,
                body,
                subgroup,
                task,
                target,
                remaining,
                is_in_link: motion.task_override.is_in_link(),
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

    /// Finds any unit, moving or not, as a team sees it. `None` if it is gone.
    pub(super) fn locate(
        &self,
        unit: UnitId,
        team: TeamId,
        (fog, roster): (&Fog, &Roster),
    ) -> Option<TargetVisibility> {
        let (&Position(at), owner, footprint) = self.places.get(self.index.entity(unit)?).ok()?;
        let is_seen =
            owner.is_some_and(|owner| roster.team(owner.0) == team) || fog.sees_unit(team, at, footprint.copied());
        let radius = self.get(unit).map_or(Fx::ZERO, |(_, body, _)| body.radius());
        Some(if is_seen { TargetVisibility::Seen { at, radius } } else { TargetVisibility::Hidden })
    }
}
