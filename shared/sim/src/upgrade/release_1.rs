//! The migration of the engine's own state from release 1, which did not separate game facts from solver state.

use phalanx_lockstep::OldMatch;
use serde_json::{Value, json};

use crate::state::is_solver_section;

const SOLVER_RESOURCES: [&str; 3] = ["jams", "signals", "courses"];
/// The fields that are game facts, each with its present name.
const MOTION_FACTS: [(&str, &str); 8] = [
    ("task", "task"),
    ("group", "group"),
    ("tag", "tag"),
    ("passing", "passing"),
    ("place", "target"),
    ("aside", "task_override"),
    ("aside_to", "override_target"),
    ("returns", "returns"),
];
const GROUP_FACTS: [&str; 6] = ["id", "owner", "order", "goal", "solitary", "spread"];
const VEHICLE_FACTS: [&str; 3] = ["chassis", "heading", "speed"];
const TASKS: [(&str, &str); 3] = [("Gather", "MoveToArea"), ("Reach", "MoveToPoint"), ("Attend", "WaitByTarget")];

/// Gives the engine's components and resources their present names and sections, if the match is from release 1.
pub(crate) fn rename_engine_state(old: &mut OldMatch) {
    if old.state.resources.keys().any(|name| is_solver_section(name)) {
        return;
    }
    for name in SOLVER_RESOURCES {
        old.remove(name);
    }
    for (from, to) in
        [("navigation", "terrain"), ("groups", "orders"), ("charts", "known_maps"), ("itinerary", "order_queue")]
    {
        // The name was free in release 1, so the game may have used it.
        old.rename(to, &format!("game.{to}"));
        old.rename(from, to);
    }
    for terrain in old.values_mut("terrain") {
        *terrain = terrain_facts(&terrain[0]);
    }
    for trails in old.values_mut("trails") {
        *trails = json!([trails]);
    }
    for orders in old.values_mut("orders") {
        let groups = orders["all"].as_array().into_iter().flatten();
        let groups = Value::from_iter(groups.map(|group| pick(group, GROUP_FACTS.map(|name| (name, name)))));
        *orders = json!({"last_id": orders["last_id"], "all": groups});
    }
    for vehicle in old.values_mut("vehicle") {
        *vehicle = pick(vehicle, VEHICLE_FACTS.map(|name| (name, name)));
    }
    for motion in old.values_mut("motion") {
        *motion = pick(motion, MOTION_FACTS);
        if let Some((_, task)) = TASKS.iter().find(|(from, _)| motion["task"] == *from) {
            motion["task"] = json!(task);
        }
    }
}

fn terrain_facts(navigator: &Value) -> Value {
    // It was a binary number, with a bit for each link.
    let bits = navigator["closed_links"].as_str().unwrap_or_default().chars().rev().enumerate();
    let closed_links = Value::from_iter(bits.filter(|&(_, bit)| bit == '1').map(|(link, _)| link));
    json!({"edits": navigator["edits"], "costs": navigator["costs"], "closed_links": closed_links})
}

/// An object of some of another's fields, renamed.
fn pick<const N: usize>(object: &Value, fields: [(&str, &str); N]) -> Value {
    Value::Object(fields.into_iter().map(|(from, to)| (to.to_owned(), object[from].clone())).collect())
}
