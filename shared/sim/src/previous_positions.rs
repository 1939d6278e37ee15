//! Where the units were before the last step, for drawing between ticks.

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;

use crate::{Position, UnitId};

/// Each unit's position before the last step. It is not state, as only views read it.
#[derive(Resource, Debug, Default)]
pub(crate) struct PreviousPositions(pub(crate) Vec<(UnitId, Vec2)>);

pub(crate) fn record_positions(mut positions: ResMut<PreviousPositions>, units: Query<(&UnitId, &Position)>) {
    positions.0.clear();
    units.iter().for_each(|(&id, position)| positions.0.push((id, position.0)));
}
