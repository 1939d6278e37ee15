//! What the browser is given: a control for every command, and the units' waypoints.

use std::collections::BTreeSet;

use phalanx_kit::{Design, Legend};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_math::Vec2;
use phalanx_scene::Viewpoint;
use phalanx_sim::variant_names;
use phalanx_skirmish::{Command, Skirmish, SkirmishLogic, Stance};
use serde_json::{Value, json};

use crate::common::*;

/// The legend on a map that has gates and waypoints.
fn legend() -> Legend {
    let mut options = MatchOptions::default();
    options.map = Some("citadel".to_owned());
    let game = Skirmish::default();
    game.create(&game.setup(&options).unwrap()).unwrap().logic().legend()
}

#[test]
fn every_command_and_every_choice_in_one_has_a_control() {
    let controls = legend().controls;
    let values = |field: &str| -> BTreeSet<String> {
        let given = controls.iter().map(|control| &control.order[field]).filter(|value| !value.is_null());
        given.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect()
    };
    assert_eq!(values("do"), variant_names::<Command>().into_iter().collect());
    assert_eq!(values("stance"), variant_names::<Stance>().into_iter().collect());
    assert_eq!(values("open"), ["false", "true"].map(str::to_owned).into());
    assert_eq!(values("by_waypoints"), ["true".to_owned()].into());
}

#[test]
fn every_control_makes_a_command() {
    for control in legend().controls {
        let mut order = control.order.clone();
        for value in order.as_object_mut().unwrap().values_mut() {
            *value = match value.as_str() {
                Some("$units") => json!([1]),
                Some("$one" | "$each" | "$target" | "$slot" | "$link") => json!(1),
                Some("$point" | "$facing") => json!({"x": 1, "y": 2}),
                Some("$kind" | "$formation") => json!("name"),
                Some("$queued") => json!(true),
                _ => continue,
            };
        }
        assert!(serde_json::from_value::<Command>(order).is_ok(), "{control:?}");
    }
}

#[test]
fn every_bot_has_a_difficulty() {
    let rated = BTreeSet::from_iter(legend().difficulties.into_iter().map(|(strategy, _)| strategy));
    assert_eq!(rated, SkirmishLogic::STRATEGIES.iter().map(|&name| name.to_owned()).collect());
}

#[test]
fn only_a_units_own_team_is_shown_its_waypoints() {
    let mut sim = soldiers(&[(5, 5), (60, 30)]);
    let moves = [go(0, 20, 5), go(0, 20, 15).with_queued(true)];
    step(&mut sim, moves.map(|args| input(0, &Command::Move(args))));
    let waypoints = |player| {
        let mut viewpoint = Viewpoint::of(player);
        viewpoint.inspected = vec![0];
        Skirmish::default().narrator().unwrap().scene(&sim, &viewpoint).inspected[0]["waypoints"].clone()
    };
    assert_eq!(waypoints(0), json!([Vec2::from_ints(20, 5), Vec2::from_ints(20, 15)]));
    assert_eq!(waypoints(1), Value::Null);
}
