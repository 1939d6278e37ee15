//! A game's views, events and commands as JSON, for bots in any language and for the tools that read replays.

use phalanx_lockstep::{Interpreter, Narrator, codec};
use phalanx_scene::{Scene, Viewpoint};
use phalanx_sim::{COMMAND_MEMORY_BYTES, Observer, SceneBuilder, Sim};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Design;

/// The [`Narrator`] and [`Interpreter`] of a [`Design`], for one observer.
pub(crate) struct JsonAdapter<D: Design>(SceneBuilder<D>);

impl<D: Design> JsonAdapter<D> {
    pub(crate) fn new(observer: Observer) -> Self {
        Self(SceneBuilder::new(observer))
    }
}

impl<D: Design> Narrator<Sim<D>> for JsonAdapter<D> {
    fn map(&self, sim: &Sim<D>) -> Value {
        to_json(&sim.logic().map().outline())
    }

    fn view(&self, sim: &Sim<D>) -> Map<String, Value> {
        self.0.view(sim)
    }

    fn events(&mut self, sim: &Sim<D>) -> Vec<Value> {
        self.0.events(sim)
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        codec::decode::<D::Command, COMMAND_MEMORY_BYTES>(bytes).ok().map(|command| to_json(&command))
    }

    fn scene(&mut self, sim: &Sim<D>, viewpoint: &Viewpoint) -> Scene {
        self.0.scene(sim, viewpoint)
    }

    fn legend(&self, sim: &Sim<D>) -> Value {
        to_json(&sim.logic().legend())
    }
}

impl<D: Design> Interpreter<Sim<D>> for JsonAdapter<D> {
    fn briefing(&self, sim: &Sim<D>) -> Map<String, Value> {
        Map::from_iter([("map".to_owned(), self.map(sim)), ("rules".to_owned(), to_json(sim.logic().rules()))])
    }

    fn observe(&mut self, sim: &Sim<D>) -> Map<String, Value> {
        let mut fields = self.view(sim);
        fields.insert("events".to_owned(), self.events(sim).into());
        fields
    }

    fn command(&self, order: &Value) -> Result<Vec<u8>, String> {
        D::Command::deserialize(order).map(|command| codec::encode(&command)).map_err(|error| error.to_string())
    }
}

fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| format!("unreadable: {error}").into())
}
