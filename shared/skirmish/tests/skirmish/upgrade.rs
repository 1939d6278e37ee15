//! Matches of version 1 go on in this version from any tick.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use phalanx_engines::earlier_version;
use phalanx_lockstep::{Game, OldMatch, Simulation, StateDump};
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_recording::{Reader, Record};
use phalanx_sim::{Position, UnitId, Units};
use phalanx_skirmish::{Skirmish, SkirmishSim};
use serde::Deserialize;
use serde_json::Value;

use crate::common::run;

/// The `tag` of an order that ignores enemies, in version 1.
const PLAIN_MOVE: u64 = 0;
/// More than the slowest unit needs to cross a map.
const ARRIVAL_SECONDS: u32 = 180;
/// How far from its goal a unit may come to rest, beyond the room that its group takes.
const ARRIVAL_CELLS: i32 = 4;
/// More than any worker's round trip.
const GATHERING_SECONDS: u32 = 20;

/// Plays an archived replay in version 1, and captures it at a random tick of each period.
fn suspended(replay: &str, period_ticks: u32, periods: u32, rng: &mut Rng) -> Vec<OldMatch> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays/archive/skirmish/1").join(replay);
    let (mut reader, header) = Reader::new(BufReader::new(File::open(path).unwrap())).unwrap();
    let old_game = earlier_version(&Skirmish::default(), 1).unwrap();
    let mut sim = old_game.create(&header.setup).unwrap();
    let capture = |period| {
        let tick = period * period_ticks + rng.below(period_ticks);
        while sim.tick().0 < tick {
            if let Record::Turn { turn, .. } = reader.next_record().unwrap().unwrap() {
                sim.step(&turn);
            }
        }
        OldMatch::capture(&old_game, &header.setup, &sim).unwrap()
    };
    (0..periods).map(capture).collect()
}

/// A unit's present order and then its queued ones, each with the room that its group takes.
fn orders<'a>(state: &'a StateDump, id: u32, [groups, queue]: [&str; 2]) -> Vec<(&'a Value, &'a Value)> {
    let unit = &state.units[&id];
    let present =
        unit.get("motion").filter(|motion| !matches!(motion["task"].as_str(), Some("Rest" | "Return" | "Hold")));
    let queued = unit.get(queue).and_then(Value::as_array).into_iter().flatten();
    let groups = state.resources[groups]["all"].as_array().unwrap();
    let group = |id: &Value| groups.iter().find(|group| group["id"] == *id).unwrap();
    present
        .map(|motion| &motion["group"])
        .into_iter()
        .chain(queued)
        .map(group)
        .map(|it| (&it["order"], &it["spread"]))
        .collect()
}

fn old_orders(state: &StateDump, id: u32) -> Vec<(&Value, &Value)> {
    orders(state, id, ["groups", "itinerary"])
}

fn assert_same_facts(old: &StateDump, new: &StateDump, case: &str) {
    assert!(old.units.keys().eq(new.units.keys()), "{case}");
    for (id, unit) in &old.units {
        let upgraded = &new.units[id];
        for (name, value) in unit {
            let fields: &[&str] = match name.as_str() {
                "itinerary" | "motion" => &[],
                "vehicle" => &["chassis", "heading", "speed"],
                "weapon" => &["ready", "target"],
                "worker" => &["bound_for", "dug_ticks", "jobs", "load", "tries"],
                _ => {
                    assert_eq!(value, &upgraded[name], "{case}, unit {id}, {name}");
                    &[]
                }
            };
            for field in fields {
                assert_eq!(value[field], upgraded[name][field], "{case}, unit {id}, {name}.{field}");
            }
        }
        assert_eq!(old_orders(old, *id), orders(new, *id, ["orders", "order_queue"]), "{case}, unit {id}");
    }
    for name in ["clock", "dice", "events", "fog", "next_unit_id", "roster", "shots", "transits"] {
        assert_eq!(old.resources[name], new.resources[name], "{case}, {name}");
    }
    assert_eq!(old.resources["charts"], new.resources["known_maps"], "{case}");
    assert_eq!(old.resources["navigation"][0]["edits"], new.resources["terrain"]["edits"], "{case}");
    for field in ["gold", "gathered", "spent", "dropped"] {
        assert_eq!(treasury(old, field), treasury(new, field), "{case}, {field}");
    }
}

fn treasury(state: &StateDump, field: &str) -> Vec<u64> {
    state.resources["treasury"].as_array().unwrap().iter().map(|player| player[field].as_u64().unwrap()).collect()
}

/// The last goal of each unit that only has plain moves to carry out, and how near it has to come.
fn goals(old: &StateDump) -> BTreeMap<UnitId, (Vec2, Fx)> {
    let goal = |&id: &u32| {
        let orders = old_orders(old, id);
        let (last, spread) = orders.last().filter(|_| orders.iter().all(|(order, _)| order["tag"] == PLAIN_MOVE))?;
        let to = Vec2::deserialize(last["to"].get("Point")?).unwrap();
        Some((UnitId(id), (to, Fx::deserialize(*spread).unwrap() + Fx::from_int(ARRIVAL_CELLS))))
    };
    old.units.keys().filter_map(goal).collect()
}

fn play(sim: &mut SkirmishSim, seconds: u32, tick_rate: u32) {
    for _ in 0..seconds {
        run(sim, tick_rate);
        sim.check_invariants().unwrap();
    }
}

/// Plays on without commands until those units have arrived or died. Returns how many arrived.
fn arrivals(sim: &mut SkirmishSim, mut goals: BTreeMap<UnitId, (Vec2, Fx)>, tick_rate: u32, case: &str) -> usize {
    let mut arrived = 0;
    for _ in 0..ARRIVAL_SECONDS {
        goals.retain(|&id, &mut (goal, reach)| {
            let is_there = sim.world().unit::<Position>(id).map(|at| at.0.is_within(reach, goal));
            arrived += usize::from(is_there == Some(true));
            is_there == Some(false)
        });
        if goals.is_empty() || sim.outcome().is_some() {
            return arrived;
        }
        play(sim, 1, tick_rate);
    }
    panic!("{case}: these have not arrived: {goals:?}");
}

fn gatherers(state: &StateDump) -> BTreeSet<usize> {
    let is_gathering = |unit: &&BTreeMap<String, Value>| {
        unit.get("worker").is_some_and(|worker| worker["jobs"][0].get("Gather").is_some())
    };
    state.units.values().filter(is_gathering).map(|unit| unit["owner"].as_u64().unwrap() as usize).collect()
}

fn situations(old: &StateDump) -> impl Iterator<Item = &'static str> {
    let any = |name: &str, test: fn(&Value) -> bool| old.units.values().any(|unit| unit.get(name).is_some_and(test));
    let situations = [
        ("a fight", any("weapon", |weapon| weapon["is_in_range"] == true)),
        ("a shot in flight", old.resources["shots"].get(0).is_some()),
        ("a unit in a teleporter", any("motion", |motion| motion["aside"] == "Away")),
        ("a building site", any("site", |site| site["work_ticks"] != 0)),
        ("a unit in training", any("factory", |factory| factory["queue"].get(0).is_some())),
        ("a queued order", any("itinerary", |queue| queue.get(0).is_some())),
    ];
    situations.into_iter().filter_map(|(name, holds)| holds.then_some(name))
}

#[test]
fn a_match_of_version_1_keeps_its_facts_and_its_units_carry_on() {
    let game = Skirmish::default();
    let mut rng = Rng::new(19);
    let (mut seen, mut arrived, mut gathering) = (BTreeSet::new(), 0, 0);
    for (replay, period_ticks, periods) in [("siege.phx", 90, 7), ("drill.phx", 150, 5), ("duel.phx", 500, 3)] {
        for old in suspended(replay, period_ticks, periods, &mut rng) {
            let (state, tick_rate) = (old.state.clone(), u32::from(old.setup.tick_rate));
            let case = format!("{replay} at tick {}", state.tick);
            let (setup, mut sim) = game.upgrade(old).unwrap();
            seen.extend(situations(&state));
            assert_same_facts(&state, &sim.dump(), &case);

            let mut restored = game.restore(&setup, &sim.snapshot()).unwrap();
            arrived += arrivals(&mut sim, goals(&state), tick_rate, &case);
            play(&mut restored, GATHERING_SECONDS, tick_rate);
            let (before, after) = (treasury(&state, "gathered"), treasury(&restored.dump(), "gathered"));
            for player in gatherers(&state) {
                assert!(after[player] > before[player], "{case}: player {player} has stopped gathering");
                gathering += 1;
            }
        }
    }
    assert_eq!(seen.len(), 6, "only {seen:?} were tried");
    assert!(arrived > 100 && gathering > 5, "{arrived} arrivals, and {gathering} players who gathered");
}
