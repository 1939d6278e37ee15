//! Views and events, as a renderer or a bot in another language reads them.

use std::collections::BTreeMap;

use phalanx_lockstep::{Game, PlayerId, Simulation, Tick, codec};
use phalanx_math::Vec2;
use phalanx_sim::{EventCursor, Happening, Observer, UnitId};
use phalanx_skirmish::{Command, Event, MoveArgs, Skirmish, SkirmishSim};
use serde_json::json;

use crate::common::*;

const OBSERVERS: [Observer; 3] = [Observer::All, Observer::Player(PlayerId(0)), Observer::Player(PlayerId(1))];
const STRATEGIES: [&str; 2] = ["rusher", "monkey"];
/// Long enough for buildings to be finished and units to die.
const TICKS: u32 = 2300;

/// Plays a match between bots, and shows each tick to `watch`.
fn play(mut watch: impl FnMut(&SkirmishSim)) -> SkirmishSim {
    let (mut sim, mut bots) = (Skirmish::default().create(&standard(1)).unwrap(), bots(&STRATEGIES, 1));
    while sim.tick() < Tick(TICKS) && sim.outcome().is_none() {
        sim.step(&bots.turn(&sim));
        watch(&sim);
    }
    sim
}

fn is_persistent(what: &Happening<Event>) -> bool {
    matches!(what, Happening::Game(Event::Death { .. } | Event::Finished { .. } | Event::Depleted { .. }))
}

#[test]
fn looking_on_one_peer_only_changes_no_hash() {
    let (mut watched, mut unwatched) = ([(); 2].map(|()| Skirmish::default().create(&standard(1)).unwrap())).into();
    let (mut bots, mut cursors) = (bots(&STRATEGIES, 1), [EventCursor::default(); 3]);
    let mut interpreter = Skirmish::default().interpreter(PlayerId(1)).unwrap();
    while watched.tick() < Tick(TICKS) && watched.outcome().is_none() {
        for (observer, cursor) in OBSERVERS.into_iter().zip(&mut cursors) {
            assert!(!watched.view(observer).units.is_empty() && watched.events(cursor, observer).skipped.is_none());
        }
        interpreter.observe(&watched);
        let turn = bots.turn(&watched);
        assert_eq!((watched.step(&turn), watched.hash()), (unwatched.step(&turn), unwatched.hash()));
    }
    assert_eq!(watched.snapshot(), unwatched.snapshot());
}

#[test]
fn a_units_previous_place_is_where_it_was_shown_a_tick_ago() {
    let (mut before, mut moves) = (BTreeMap::new(), 0);
    play(|sim| {
        let units = sim.view(Observer::All).units;
        for unit in units.iter().filter(|_| sim.tick() > Tick(1)) {
            assert_eq!(unit.previous, *before.get(&unit.id).unwrap_or(&unit.at));
            let [from, to, half] = [0.0, 1.0, 0.5].map(|fraction| unit.between_ticks(fraction));
            assert_eq!([from[0], to[1]], [unit.previous.x.to_f64() as f32, unit.at.y.to_f64() as f32]);
            assert!((half[0] - (from[0] + to[0]) / 2.0).abs() < 1e-4);
            moves += u32::from(unit.at != unit.previous);
        }
        before = units.iter().map(|unit| (unit.id, unit.at)).collect();
    });
    assert!(moves > 10_000);
}

#[test]
fn each_event_is_heard_once_however_seldom_a_reader_asks() {
    for observer in OBSERVERS {
        let mut readers = [1, 7, 600].map(|every| (every, EventCursor::default(), Vec::new()));
        let sim = play(|sim| {
            for (_, cursor, heard) in readers.iter_mut().filter(|(every, ..)| sim.tick().0 % every == 0) {
                heard.extend(sim.events(cursor, observer).events);
            }
        });
        let all = sim.events(&mut EventCursor::default(), observer).events;
        for (_, mut cursor, mut heard) in readers {
            heard.extend(sim.events(&mut cursor, observer).events);
            assert!(heard == all && sim.events(&mut cursor, observer).events.is_empty());
        }
        let has = |word: &str| format!("{all:?}").contains(word);
        // The monkey may finish nothing.
        assert!(has("Shot") && has("Death") && (has("Finished") || observer == OBSERVERS[2]));
        assert_eq!(has("Refused { player: PlayerId(1)"), observer != OBSERVERS[1]);
    }
}

#[test]
fn lasting_events_are_heard_across_a_jump_forwards_and_none_again_after_one_back() {
    let (game, mut cursor, mut early) = (Skirmish::default(), EventCursor::default(), Vec::new());
    let sim = play(|sim| {
        if sim.tick() == Tick(500) {
            sim.events(&mut cursor, OBSERVERS[1]);
            early = sim.snapshot();
        }
    });
    let mut expected = sim.events(&mut cursor.clone(), OBSERVERS[1]).events;
    expected.retain(|event| is_persistent(&event.what));
    let news = game.restore(&standard(1), &sim.snapshot()).unwrap().events(&mut cursor, OBSERVERS[1]);
    assert!(expected.len() > 10);
    assert_eq!((news.events, news.skipped, news.lost), (expected, Some(Tick(501)..sim.tick().next()), None));

    let mut set_back = game.restore(&standard(1), &early).unwrap();
    wait(&mut set_back, 600);
    assert!(!set_back.events(&mut EventCursor::after(Tick(500)), OBSERVERS[1]).events.is_empty());
    assert_eq!(set_back.events(&mut cursor, OBSERVERS[1]).events, []);
}

#[test]
fn json_shows_the_fogged_view_and_takes_points_as_it_gives_them() {
    let sim = Skirmish::default().create(&standard(1)).unwrap();
    let mut interpreter = Skirmish::default().interpreter(PlayerId(0)).unwrap();
    let (briefing, seen) = (interpreter.briefing(&sim), interpreter.observe(&sim));
    assert_eq!(
        (&briefing["map"]["starts"][0], &briefing["rules"]["economy"]["gold"]),
        (&json!({"x": 16.5, "y": 16.5}), &json!(200))
    );
    assert_eq!(
        seen["units"][0],
        json!({
            "id": 0, "owner": 0, "kind": "hall", "at": {"x": 16.5, "y": 16.5}, "health": [1500, 1500],
            "cells": {"x": 15, "y": 15, "width": 3, "height": 3}, "doing": "idle", "queue": [],
        })
    );
    assert!(seen["units"].as_array().unwrap().iter().all(|unit| unit["owner"] != 1));

    let expected = codec::encode(&Command::AttackMove(MoveArgs::new(
        [1, 2].map(UnitId).into_iter().collect(),
        Vec2::from_ints(3, 4),
    )));
    for to in [json!([3, 4]), json!({"x": 3.0, "y": 4})] {
        assert_eq!(interpreter.command(&json!({"do": "attack_move", "units": [2, 1], "to": to})), Ok(expected.clone()));
    }
    let faults = [
        (json!({"do": "charge"}), "unknown variant `charge`"),
        (json!({"do": "move", "units": [1], "to": [1, 2], "queue": true}), "unknown field `queue`"),
        (json!({"do": "move", "units": [1], "to": [1e9, 2]}), "not a number between"),
        (json!({"do": "train", "building": 0}), "missing field `kind`"),
    ];
    for (order, cause) in faults {
        assert!(interpreter.command(&order).is_err_and(|error| error.contains(cause)), "{order}");
    }
}
