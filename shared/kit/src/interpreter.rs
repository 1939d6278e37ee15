//! A game's views, events and commands as JSON, for bots in any language.

use phalanx_lockstep::{Interpreter, PlayerId, codec};
use phalanx_nav::{Grid, Terrain};
use phalanx_sim::{Event, EventCursor, Happening, Observer, Sim};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Design;

/// How each terrain is drawn in a row of the map. Any other is a question mark.
const SIGNS: [(Terrain, char); 5] =
    [(Terrain::GROUND, '.'), (Terrain::ROAD, '='), (Terrain::ROUGH, '^'), (Terrain::WATER, '~'), (Terrain::WALL, '#')];

pub(crate) struct Json {
    observer: Observer,
    cursor: EventCursor,
}

impl Json {
    pub(crate) fn new(player: PlayerId) -> Self {
        Self { observer: Observer::Player(player), cursor: EventCursor::default() }
    }
}

impl<D: Design> Interpreter<Sim<D>> for Json {
    fn briefing(&self, sim: &Sim<D>) -> Map<String, Value> {
        let map = sim.logic().map();
        let map = json!({
            "name": map.name(),
            "width": map.width(),
            "height": map.height(),
            "rows": rows(map.grid()),
            "starts": Vec::from_iter(map.starts().iter().map(|start| start.centre())),
            "deposits": Vec::from_iter(map.deposits().iter().map(|deposit| deposit.cell.centre())),
        });
        Map::from_iter([("map".to_owned(), map), ("rules".to_owned(), value_of(sim.logic().rules()))])
    }

    fn observe(&mut self, sim: &Sim<D>) -> Map<String, Value> {
        let describe = |event: Event<D::Event>| {
            let Happening::Game(what) = event.what else { return None };
            let mut fields = fields_of(&what, "event");
            fields.insert("tick".to_owned(), json!(event.tick));
            Some(Value::Object(fields))
        };
        let (view, news) = (sim.view(self.observer), sim.events(&mut self.cursor, self.observer));
        let defeated = view.lens.players().filter(|&(_, _, is_out)| is_out).map(|(player, ..)| json!(player));
        let mut fields = fields_of(&view, "view");
        fields.insert("defeated".to_owned(), defeated.collect());
        fields.insert("events".to_owned(), news.events.into_iter().filter_map(describe).collect());
        fields
    }

    fn command(&self, order: &Value) -> Result<Vec<u8>, String> {
        D::Command::deserialize(order).map(|command| codec::encode(&command)).map_err(|error| error.to_string())
    }
}

fn rows(grid: &Grid) -> Vec<String> {
    let sign = |terrain: &Terrain| SIGNS.iter().find(|(known, _)| known == terrain).map_or('?', |&(_, sign)| sign);
    grid.cells().chunks(grid.width() as usize).map(|row| row.iter().map(sign).collect()).collect()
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
