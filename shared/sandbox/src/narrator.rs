//! The sandbox's views and JSON output, for tools and the viewer.

use bevy_ecs::prelude::*;
use phalanx_lockstep::{Narrator, codec};
use phalanx_scene::{Scene, Viewpoint};
use phalanx_sim::{Activity, COMMAND_MEMORY_BYTES, Lens, Look, Motion, SceneBuilder, Viewed};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Command, SandboxLogic, SandboxSim};

/// A unit's movement state in a view.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MovementStatus {
    doing: Option<Activity>,
    stalled_ticks: u16,
}

/// The sandbox's view data apart from its units, which is empty.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct EmptyDetail {}

impl Viewed for SandboxLogic {
    type UnitDetail = MovementStatus;
    type Detail = EmptyDetail;

    fn look(&self, unit: EntityRef<'_>, _: &Lens<'_>) -> Look<'_, MovementStatus> {
        let motion = unit.get::<Motion>();
        let detail = MovementStatus {
            doing: motion.map(Motion::activity),
            stalled_ticks: motion.map_or(0, Motion::stalled_ticks),
        };
        Look::new("unit", detail)
    }

    fn detail(&self, _: &World, _: &Lens<'_>) -> EmptyDetail {
        EmptyDetail {}
    }
}

pub(crate) struct SandboxNarrator(pub(crate) SceneBuilder<SandboxLogic>);

impl Narrator<SandboxSim> for SandboxNarrator {
    fn map(&self, sim: &SandboxSim) -> Value {
        json!(sim.logic().map.outline())
    }

    fn view(&self, sim: &SandboxSim) -> Map<String, Value> {
        self.0.view(sim)
    }

    fn events(&mut self, sim: &SandboxSim) -> Vec<Value> {
        self.0.events(sim)
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        codec::decode::<Command, COMMAND_MEMORY_BYTES>(bytes).ok().map(|command| json!(command))
    }

    fn scene(&mut self, sim: &SandboxSim, viewpoint: &Viewpoint) -> Scene {
        self.0.scene(sim, viewpoint)
    }
}
