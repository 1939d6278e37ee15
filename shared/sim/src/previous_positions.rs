//! Where the units were before the last step, for drawing between ticks.

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;

use crate::{Position, UnitId};

/// Each unit's position before the last step, by its entity's index. It is not state, as only views read it.
#[derive(Resource, Debug, Default)]
pub(crate) struct PreviousPositions(Vec<Option<(UnitId, Vec2)>>);

impl PreviousPositions {
    pub(crate) fn of(&self, entity: Entity, id: UnitId) -> Option<Vec2> {
        // A new unit may have the index of one that died in the same step.
        self.0.get(entity.index_u32() as usize)?.filter(|&(known, _)| known == id).map(|(_, at)| at)
    }
}

pub(crate) fn record_positions(mut positions: ResMut<PreviousPositions>, units: Query<(Entity, &UnitId, &Position)>) {
    let positions = &mut positions.0;
    positions.fill(None);
    units.iter().for_each(|(entity, &id, position)| {
        let index = entity.index_u32() as usize;
        if index >= positions.len() {
            positions.resize(index + 1, None);
        }
        positions[index] = Some((id, position.0));
    });
}
