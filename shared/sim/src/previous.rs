//! Where the units were before the last step, for drawing between ticks.

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;

use crate::{Position, UnitId};

/// It is no part of the state, as only views read it.
#[derive(Resource, Debug, Default)]
pub(crate) struct PreviousPlaces(pub(crate) Vec<(UnitId, Vec2)>);

pub(crate) fn note_places(mut places: ResMut<PreviousPlaces>, units: Query<(&UnitId, &Position)>) {
    places.0.clear();
    units.iter().for_each(|(&id, position)| places.0.push((id, position.0)));
}
