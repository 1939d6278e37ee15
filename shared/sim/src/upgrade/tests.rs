use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{Action, GameError, Input, MatchSetup, OldMatch, PlayerId, Simulation, TeamId, Turn, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Grid, MoveClass, Navigator};
use serde::Serialize;
use serde_json::{Value, json};

use crate::*;

const GOAL: Vec2 = Vec2::from_ints(28, 3);

/// A game of two walkers and a tower, in which `W` is a walker's own state and `R` a resource.
struct Walkers<W, R> {
    walker: fn(u16) -> W,
    resource: R,
    has_shields: bool,
}

#[derive(Component, Encode, Decode, Serialize)]
struct Shield(u8);

#[derive(Component, Encode, Decode, Serialize)]
struct Tower;

#[derive(Component, Encode, Decode, Serialize)]
struct OldMana {
    points: u16,
    school: OldSchool,
}

#[derive(Encode, Decode, Serialize)]
enum OldSchool {
    Fire,
    Ice { depth: u8 },
}

#[derive(Resource, Clone, Encode, Decode, Serialize)]
struct Scores(Vec<u8>);

impl<W: Component + State, R: Resource + State + Clone> Logic for Walkers<W, R> {
    type Command = ();
    type Refusal = &'static str;
    type Event = ();

    fn build(&self, blueprint: &mut Blueprint) {
        blueprint.component::<W>("mana").component::<Tower>("tower").resource("scores", self.resource.clone());
        if self.has_shields {
            blueprint.component::<Shield>("shield");
        }
    }

    fn start(&self, world: &mut World) {
        for number in 0..2 {
            let id = self.spawn_walker(world, number);
            world.travel(&[id], Travel::to(GOAL));
        }
        world.spawn_unit((Tower, Position(Vec2::from_ints(9, 9))));
    }

    /// The one command makes a walker that a new match does not have.
    fn apply(&self, world: &mut World, _: PlayerId, (): ()) -> Result<(), &'static str> {
        self.spawn_walker(world, 7);
        Ok(())
    }
}

impl<W: Component, R> Walkers<W, R> {
    fn spawn_walker(&self, world: &mut World, number: u16) -> UnitId {
        let body = Body::new(Fx::HALF.try_into().unwrap(), Fx::from_int(4).try_into().unwrap());
        let at = Position(Vec2::from_ints(2, 2 + i32::from(number)));
        let id = world.spawn_unit((Owner(PlayerId(0)), at, body, Motion::default(), (self.walker)(number)));
        if self.has_shields {
            world.unit_mut(id).unwrap().insert(Shield(30));
        }
        id
    }
}

fn setup(version: u32) -> MatchSetup {
    MatchSetup {
        game: "walkers".into(),
        version,
        seed: 1,
        tick_rate: 20,
        max_ticks: 400,
        teams: vec![TeamId(0)],
        map_name: "field".into(),
        map: Vec::new(),
        rules: Vec::new(),
    }
}

fn navigator() -> Navigator {
    Navigator::new(&Grid::new(32, 16).unwrap(), &[MoveClass::ground()]).unwrap()
}

fn version_1() -> Walkers<OldMana, Scores> {
    let walker =
        |points| OldMana { points, school: if points == 0 { OldSchool::Fire } else { OldSchool::Ice { depth: 3 } } };
    Walkers { walker, resource: Scores(vec![4, 200]), has_shields: false }
}

fn step_with_command(sim: &mut impl Simulation) {
    let input = Input { player: PlayerId(0), action: Action::Command(Vec::new()) };
    assert_eq!(sim.step(&Turn { tick: sim.tick(), inputs: vec![input] }), []);
}

/// Version 1 at tick 40. Units 0 and 1 are on their way, 2 is the tower, and 3 was made during the match.
fn old_match() -> OldMatch {
    let mut sim = Sim::new(version_1(), &setup(1), navigator(), ComputePool::default()).unwrap();
    let initial_components = sim.dump().units.into_values().flat_map(BTreeMap::into_keys).collect();
    step_with_command(&mut sim);
    while sim.tick().0 < 40 {
        sim.step(&Turn::empty(sim.tick()));
    }
    OldMatch { setup: setup(1), state: sim.dump(), initial_components }
}

fn upgrade<L: Logic>(logic: L, edit: impl FnOnce(&mut OldMatch)) -> Result<Sim<L>, String> {
    let edit = |old: &mut OldMatch| {
        edit(old);
        Ok::<(), GameError>(())
    };
    Sim::upgrade(logic, &setup(2), navigator(), ComputePool::default(), old_match(), edit).map_err(|it| it.to_string())
}

fn with_walkers<W>(walker: fn(u16) -> W) -> Walkers<W, Scores> {
    Walkers { walker, resource: Scores(Vec::new()), has_shields: false }
}

fn column<L: Logic>(sim: &Sim<L>, component: &str) -> Value {
    sim.dump().units.values().map(|unit| unit.get(component).cloned().unwrap_or_default()).collect()
}

#[test]
fn an_unchanged_game_keeps_its_facts_and_its_walkers_arrive() {
    let old = old_match().state;
    let mut sim = upgrade(version_1(), |_| {}).unwrap();
    let new = sim.dump();
    for (id, unit) in &old.units {
        for name in ["position", "mana", "owner", "body", "tower"] {
            assert_eq!(unit.get(name), new.units[id].get(name), "unit {id}, {name}");
        }
    }
    assert_eq!((new.tick, &new.resources["scores"]), (old.tick, &json!([4, 200])));
    while sim.outcome().is_none() {
        sim.step(&Turn::empty(sim.tick()));
    }
    for id in [0, 1].map(UnitId) {
        assert!(sim.world().unit::<Position>(id).unwrap().0.is_within(Fx::from_int(2), GOAL));
    }
}

#[test]
fn a_new_component_goes_to_the_units_that_would_have_it_in_a_new_match() {
    let with_shields = || Walkers { has_shields: true, ..version_1() };
    assert_eq!(column(&upgrade(with_shields(), |_| {}).unwrap(), "shield"), json!([30, 30, null, 30]));
    let skipped = upgrade(with_shields(), |old| old.skip_defaults("shield")).unwrap();
    assert_eq!(column(&skipped, "shield"), json!([null, null, null, null]));
}

#[test]
fn fields_and_variants_are_matched_by_name_and_a_new_field_takes_its_starting_value() {
    #[derive(Component, Encode, Decode, Serialize)]
    struct Mana {
        limit: u32,
        school: School,
        points: u64,
    }
    #[derive(Encode, Decode, Serialize)]
    enum School {
        Storm,
        Ice { is_black: bool, depth: u16 },
        Fire,
    }
    let sim = upgrade(with_walkers(|_| Mana { limit: 90, school: School::Storm, points: 55 }), |_| {}).unwrap();
    let ice = json!({"Ice": {"is_black": false, "depth": 3}});
    let mana = |points: u8, school: &Value| json!({"limit": 90, "school": school, "points": points});
    assert_eq!(column(&sim, "mana"), json!([mana(0, &json!("Fire")), mana(1, &ice), null, mana(7, &ice)]));
}

#[test]
fn what_does_not_fit_is_refused_by_name_until_the_game_edits_it() {
    #[derive(Component, Encode, Decode, Serialize)]
    struct Renamed {
        energy: u16,
        school: OldSchool,
    }
    let renamed = || with_walkers(|energy| Renamed { energy, school: OldSchool::Fire });
    assert_eq!(upgrade(renamed(), |_| {}).err().unwrap(), "unit 0: `mana.points`: this version has no such field");
    let sim = upgrade(renamed(), |old| old.rename_field("mana", "points", "energy")).unwrap();
    assert_eq!(column(&sim, "mana")[3]["energy"], 7);

    #[derive(Component, Encode, Decode, Serialize)]
    struct OnlyFire {
        points: u16,
        school: Fire,
    }
    #[derive(Encode, Decode, Serialize)]
    enum Fire {
        Fire,
        Smoke,
    }
    let refusal = upgrade(with_walkers(|points| OnlyFire { points, school: Fire::Fire }), |_| {}).err().unwrap();
    assert_eq!(refusal, "unit 1: `mana.school`: this version has no variant `Ice`");

    let refusal = upgrade(version_1(), |old| old.rename("tower", "keep")).err().unwrap();
    assert_eq!(refusal, "this version has no component `keep`");

    #[derive(Resource, Clone, Encode, Decode, Serialize)]
    struct Signed(Vec<i8>);
    let narrowed = Walkers { walker: version_1().walker, resource: Signed(Vec::new()), has_shields: false };
    assert_eq!(upgrade(narrowed, |_| {}).err().unwrap(), "`scores[1]`: 200 is not of the type i8");
}

#[test]
fn a_new_field_whose_starting_value_is_unclear_is_refused() {
    #[derive(Component, Encode, Decode, Serialize)]
    struct Mana {
        points: u16,
        school: OldSchool,
        rank: u16,
    }
    let ranked = || with_walkers(|rank| Mana { points: 0, school: OldSchool::Fire, rank });
    let refusal = upgrade(ranked(), |_| {}).err().unwrap();
    assert_eq!(refusal, "unit 3: `mana.rank`: it is new, and differs between the units of a new match");
    let sim = upgrade(ranked(), |old| old.values_mut("mana").for_each(|mana| mana["rank"] = json!(5))).unwrap();
    assert_eq!(column(&sim, "mana")[3]["rank"], 5);
}

#[test]
fn a_game_of_release_1_keeps_its_own_state_under_a_name_that_the_engine_has_taken() {
    let mut old = old_match();
    old.state.resources = [("groups", json!({"last_id": 4, "all": []})), ("orders", json!("the game's"))]
        .map(|(name, value)| (name.to_owned(), value))
        .into();
    super::rename_engine_state(&mut old);
    assert_eq!(
        [&old.state.resources["orders"]["last_id"], &old.state.resources["game.orders"]],
        [&json!(4), &json!("the game's")]
    );
}

#[test]
fn named_data_is_encoded_as_the_type_itself_would_be() {
    #[derive(Encode, Decode, Serialize)]
    #[serde(tag = "do", rename_all = "snake_case")]
    enum Order {
        Wait,
        Walk { units: Selection, to: Vec2, facing: Option<Vec2> },
    }
    #[derive(Encode, Decode, Serialize)]
    struct Everything {
        name: String,
        orders: Vec<Order>,
        by_id: BTreeMap<UnitId, (i32, bool)>,
        by_name: BTreeMap<String, [Fx; 2]>,
        wide: u64,
    }
    let walk = Order::Walk { units: vec![UnitId(3), UnitId(9)].into(), to: GOAL, facing: Some(Vec2::Y) };
    let value = Everything {
        name: "Zoë".to_owned(),
        orders: vec![walk, Order::Wait],
        by_id: [(UnitId(2), (-70_000, true)), (UnitId(4), (5, false))].into(),
        by_name: [("7".to_owned(), [Fx::ratio(-1, 3), Fx::MAX])].into(),
        wide: u64::MAX,
    };
    assert_eq!(encode_named::<Everything>(&serde_json::to_value(&value).unwrap()), Ok(codec::encode(&value)));
}

#[test]
fn a_traveller_that_loses_its_position_leaves_a_state_that_restores() {
    struct Boarding(Walkers<OldMana, Scores>);
    impl Logic for Boarding {
        type Command = ();
        type Refusal = &'static str;
        type Event = ();

        fn build(&self, blueprint: &mut Blueprint) {
            self.0.build(blueprint);
        }

        fn start(&self, world: &mut World) {
            self.0.start(world);
        }

        fn apply(&self, world: &mut World, _: PlayerId, (): ()) -> Result<(), &'static str> {
            world.unit_mut(UnitId(1)).unwrap().remove::<Position>();
            Ok(())
        }
    }
    let mut sim = Sim::new(Boarding(version_1()), &setup(1), navigator(), ComputePool::default()).unwrap();
    sim.step(&Turn::empty(sim.tick()));
    step_with_command(&mut sim);
    sim.check_invariants().unwrap();
    let restored = Sim::restore(Boarding(version_1()), &setup(1), navigator(), ComputePool::default(), &sim.snapshot());
    assert_eq!(restored.unwrap().hash(), sim.hash());
}
