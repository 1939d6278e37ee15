//! A game's views, events and commands as JSON, for bots in any language and for the tools that read replays.

use phalanx_lockstep::{Interpreter, Narrator, codec};
use phalanx_nav::Grid;
use phalanx_sim::{COMMAND_MEMORY_BYTES, Event, EventCursor, Happening, Observer, Sim};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Design;

pub(crate) struct Json {
    observer: Observer,
    cursor: EventCursor,
}

impl Json {
    pub(crate) fn new(observer: Observer) -> Self {
        Self { observer, cursor: EventCursor::default() }
    }
}

impl<D: Design> Narrator<Sim<D>> for Json {
    fn map(&self, sim: &Sim<D>) -> Value {
        let map = sim.logic().map();
        json!({
            "name": map.name(),
            "width": map.width(),
            "height": map.height(),
            "rows": rows(map.grid()),
            "starts": Vec::from_iter(map.starts().iter().map(|start| start.centre())),
            "deposits": Vec::from_iter(map.deposits().iter().map(|deposit| deposit.cell.centre())),
        })
    }

    fn view(&self, sim: &Sim<D>) -> Map<String, Value> {
        let view = sim.view(self.observer);
        let defeated = view.lens.players().filter(|&(_, _, is_out)| is_out).map(|(player, ..)| json!(player));
        let mut fields = fields_of(&view, "view");
        fields.insert("defeated".to_owned(), defeated.collect());
        fields
    }

    fn events(&mut self, sim: &Sim<D>) -> Vec<Value> {
        let describe = |event: Event<D::Event>| {
            let Happening::Game(what) = event.what else { return None };
            let mut fields = fields_of(&what, "event");
            fields.insert("tick".to_owned(), json!(event.tick));
            Some(Value::Object(fields))
        };
        sim.events(&mut self.cursor, self.observer).events.into_iter().filter_map(describe).collect()
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        codec::decode::<D::Command, COMMAND_MEMORY_BYTES>(bytes).ok().map(|command| value_of(&command))
    }
}

impl<D: Design> Interpreter<Sim<D>> for Json {
    fn briefing(&self, sim: &Sim<D>) -> Map<String, Value> {
        Map::from_iter([("map".to_owned(), self.map(sim)), ("rules".to_owned(), value_of(sim.logic().rules()))])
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

fn rows(grid: &Grid) -> Vec<String> {
    grid.cells().chunks(grid.width() as usize).map(|row| row.iter().map(|terrain| terrain.sign()).collect()).collect()
}

fn value_of(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| format!("unreadable: {error}").into())
}

/// A value's fields, or else the value itself under `name`.
fn fields_of(value: &impl Serialize, name: &str) -> Map<String, Value> {
    match value_of(value) {
        Value::Object(fields) => fields,
        other => Map::from_iter([(name.to_owned(), other)]),
    }
}
