//! Builds JSON and scenes of a match for tools and viewers, whatever the game.

mod sprites;
mod terrain;

use phalanx_lockstep::PlayerId;
use phalanx_scene::{Overlay, Scene, Viewpoint};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Event, EventCursor, Happening, Landmarks, Observer, Sim, UnitView, View, Viewed, movement};

/// The most events in one scene. They are only for effects, and a great battle has thousands a tick.
const MAX_SCENE_EVENTS: usize = 512;
/// The most units that one scene describes in full.
const MAX_INSPECTED: usize = 32;

/// Builds one observer's scenes and JSON views: the engine's part of a [`Narrator`](phalanx_lockstep::Narrator). It
/// keeps that observer's event cursor and remembered buildings.
pub struct SceneBuilder<L: Viewed> {
    observer: Observer,
    cursor: EventCursor,
    landmarks: Landmarks<L::UnitDetail>,
}

impl<L: Viewed> SceneBuilder<L> {
    /// Creates a builder for an observer who has read no events yet.
    pub fn new(observer: Observer) -> Self {
        Self { observer, cursor: EventCursor::default(), landmarks: Landmarks::default() }
    }

    /// Everything that the observer sees now, as JSON.
    pub fn view(&self, sim: &Sim<L>) -> Map<String, Value> {
        let view = sim.view(self.observer);
        let mut fields = fields_of(&view, "view");
        fields.insert("defeated".to_owned(), json!(defeated(&view)));
        fields
    }

    /// The game's events that the observer has not read yet, oldest first.
    pub fn events(&mut self, sim: &Sim<L>) -> Vec<Value> {
        self.latest_events(sim, usize::MAX)
    }

    /// Builds the scene for a viewpoint, whose player becomes the observer.
    pub fn scene(&mut self, sim: &Sim<L>, viewpoint: &Viewpoint) -> Scene {
        let observer = viewpoint.player.map(PlayerId).map_or(Observer::All, Observer::Player);
        if self.observer != observer {
            self.observer = observer;
            self.landmarks = Landmarks::default();
        }
        let view = sim.view(observer);
        let world = sim.world();
        if observer != Observer::All {
            self.landmarks.update(&view);
        }
        let mut scene = Scene::default();
        sprites::add(&mut scene, &view, &self.landmarks);
        if viewpoint.only_sprites {
            return scene;
        }
        if viewpoint.overlays.contains(&Overlay::Moods) {
            movement::add_debug_states(&mut scene.figures, world);
        }
        let window = terrain::within_map(viewpoint.window, world);
        scene.fog = terrain::fog(&view.lens, window, world);
        scene.ground = terrain::changes(&view.lens, world);
        scene.marks = movement::debug_shapes(world, viewpoint, window);
        scene.events = self.latest_events(sim, MAX_SCENE_EVENTS);
        let find = |id: &u32| view.units.binary_search_by_key(id, |unit| unit.id.0).ok();
        let inspected = viewpoint.inspected.iter().take(MAX_INSPECTED).filter_map(find);
        let describe = |unit: &UnitView<'_, L::UnitDetail>| {
            let mut fields = fields_of(unit, "unit");
            if unit.owner.is_some_and(|owner| view.lens.is_privy_to(owner)) {
                fields.entry("waypoints").or_insert_with(|| json!(sim.logic().waypoints(world, unit.id)));
            }
            Value::Object(fields)
        };
        scene.inspected = inspected.map(|index| describe(&view.units[index])).collect();
        scene.detail = fields_of(&view.detail, "detail");
        scene.detail.insert("defeated".to_owned(), json!(defeated(&view)));
        scene
    }

    fn latest_events(&mut self, sim: &Sim<L>, most: usize) -> Vec<Value> {
        let describe = |event: Event<L::Event>| {
            let Happening::Game(what) = event.what else { return None };
            let mut fields = fields_of(&what, "event");
            fields.insert("tick".to_owned(), json!(event.tick));
            Some(Value::Object(fields))
        };
        let events = sim.events(&mut self.cursor, self.observer).events;
        let too_old = events.len().saturating_sub(most);
        events.into_iter().skip(too_old).filter_map(describe).collect()
    }
}

impl<L: Viewed> std::fmt::Debug for SceneBuilder<L> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("SceneBuilder").field(&self.observer).field(&self.cursor).finish()
    }
}

fn defeated<L: Viewed>(view: &View<'_, L>) -> Vec<PlayerId> {
    view.lens.players().filter(|&(_, _, is_out)| is_out).map(|(player, ..)| player).collect()
}

/// A value's fields, or else the value itself under `name`.
fn fields_of(value: &impl Serialize, name: &str) -> Map<String, Value> {
    match serde_json::to_value(value).unwrap_or_else(|error| format!("unreadable: {error}").into()) {
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        other => Map::from_iter([(name.to_owned(), other)]),
    }
}
