//! The determinism test finds the faults that it is for, when they are planted in a game.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{Bot, Game, GameError, MatchOptions, MatchSetup, PlayerId, Simulation, Tick, Turn};
use phalanx_nav::{Grid, MoveClass, Navigator};
use phalanx_sim::{Blueprint, Clock, ComputePool, Logic, Phase, Sim, StateError, SyncError, Units, sync_test};
use serde::Serialize;

use crate::common::*;

/// A game that pays a growing wage, and keeps that wage in one way or another.
#[derive(Clone, Copy)]
enum FaultyGame {
    Saved,
    WronglyDerived,
    Unregistered,
    /// Saved, and each step also makes a unit with a slip, which may be declared.
    WithExtraComponent {
        are_declared: bool,
    },
    /// Saved, and each step also makes a unit that bevy's queries skip.
    WithDisabledUnits,
    /// Saved, and each step also makes a unit that is another's child.
    WithChildren,
    /// Saved, and it ranks its units in the order of a query.
    OrderDependent,
    /// Saved, but for a bonus that its encoder leaves out.
    UnsavedField,
}

#[derive(Component, Encode, Decode, Serialize)]
struct Rank(u8);

#[derive(Resource, Serialize)]
struct Bonus(u32);

impl Encode for Bonus {
    fn encode<E: bincode::enc::Encoder>(&self, _: &mut E) -> Result<(), bincode::error::EncodeError> {
        Ok(())
    }
}

impl Decode<()> for Bonus {
    fn decode<D: bincode::de::Decoder>(_: &mut D) -> Result<Self, bincode::error::DecodeError> {
        Ok(Self(0))
    }
}

/// Spawns three units, and later removes the first, which moves the last into its row.
fn hire_and_fire(world: &mut World) {
    match world.resource::<Clock>().tick().0 {
        0..3 => _ = world.spawn_unit(Rank(0)),
        5 => world.despawn_unit(phalanx_sim::UnitId(0)),
        _ => {}
    }
}

fn rank(mut ranks: Query<&mut Rank>) {
    for (place, mut rank) in (0..).zip(&mut ranks) {
        rank.0 = place;
    }
}

fn pay_bonus(mut bonus: ResMut<Bonus>, mut gold: ResMut<Gold>) {
    gold.0 += bonus.0;
    bonus.0 += 1;
}

#[derive(Resource, Default, Encode, Decode, Serialize)]
struct Wage(u32);

#[derive(Resource, Default, Encode, Decode, Serialize)]
struct Gold(u32);

#[derive(Component)]
struct ExtraComponent;

fn pay(world: &mut World) {
    if world.resource::<Clock>().tick() >= Tick(5) {
        let mut wage = world.get_resource_or_init::<Wage>();
        wage.0 += 1;
        world.resource_mut::<Gold>().0 += wage.0;
    }
}

impl Logic for FaultyGame {
    type Command = ();
    type Refusal = &'static str;
    type Event = ();

    fn build(&self, blueprint: &mut Blueprint) {
        blueprint.resource("gold", Gold(0)).systems(Phase::Resolve, pay);
        match self {
            Self::Saved => _ = blueprint.resource("wage", Wage(0)),
            Self::WronglyDerived => _ = blueprint.derived(Wage(0)),
            Self::Unregistered => {}
            Self::OrderDependent => {
                blueprint.resource("wage", Wage(0)).component::<Rank>("rank");
                blueprint.systems(Phase::Decide, (hire_and_fire, rank));
            }
            Self::UnsavedField => {
                blueprint.resource("wage", Wage(0)).resource("bonus", Bonus(0)).systems(Phase::Resolve, pay_bonus);
            }
            Self::WithDisabledUnits => {
                let spawn = |world: &mut World| _ = world.spawn_unit(bevy_ecs::entity_disabling::Disabled);
                blueprint.resource("wage", Wage(0)).systems(Phase::Resolve, spawn);
            }
            Self::WithChildren => {
                let spawn = |world: &mut World| {
                    let parent = world.spawn_empty().id();
                    world.spawn_unit(ChildOf(parent));
                };
                blueprint.resource("wage", Wage(0)).systems(Phase::Resolve, spawn);
            }
            Self::WithExtraComponent { are_declared } => {
                blueprint
                    .resource("wage", Wage(0))
                    .systems(Phase::Resolve, |world: &mut World| _ = world.spawn_unit(ExtraComponent));
                if *are_declared {
                    blueprint.derived_component::<ExtraComponent>();
                }
            }
        }
    }

    fn start(&self, _: &mut World) {}

    fn apply(&self, _: &mut World, _: PlayerId, (): ()) -> Result<(), &'static str> {
        Err("this game takes no orders")
    }
}

fn navigator() -> Navigator {
    Navigator::new(&Grid::new(8, 8).unwrap(), &[MoveClass::ground()]).unwrap()
}

impl Game for FaultyGame {
    type Sim = Sim<Self>;

    fn name(&self) -> &str {
        "payroll"
    }

    fn version(&self) -> u32 {
        1
    }

    fn setup(&self, _: &MatchOptions) -> Result<MatchSetup, GameError> {
        Ok(MatchSetup { max_ticks: 20, ..standard(1) })
    }

    fn create(&self, setup: &MatchSetup) -> Result<Self::Sim, GameError> {
        Sim::new(*self, setup, navigator(), ComputePool::default())
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<Self::Sim, GameError> {
        Sim::restore(*self, setup, navigator(), ComputePool::default(), snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &[]
    }

    fn bot(&self, _: &str, _: PlayerId, _: u64) -> Option<Box<dyn Bot<Self::Sim>>> {
        None
    }
}

fn fault_of(game: FaultyGame) -> Option<SyncError> {
    sync_test(&game, &game.setup(&MatchOptions::default()).unwrap(), |sim| Turn::empty(sim.tick())).err()
}

#[test]
fn a_sound_game_passes() {
    assert!(fault_of(FaultyGame::Saved).is_none());
}

#[test]
fn unsaved_state_is_caught_at_the_first_tick_that_it_matters() {
    let Some(SyncError::Diverged(found)) = fault_of(FaultyGame::WronglyDerived) else { panic!("not caught") };
    assert_eq!((found.tick, found.difference.unwrap().component.as_str()), (Tick(7), "gold"));
    assert_eq!(found.system.unwrap(), "skirmish::sync_test::pay");
}

#[test]
fn a_query_whose_order_matters_is_named_with_the_unit_and_the_field() {
    let Some(SyncError::Diverged(found)) = fault_of(FaultyGame::OrderDependent) else { panic!("not caught") };
    assert_eq!(found.system.as_deref(), Some("skirmish::sync_test::rank"));
    assert_eq!(found.difference.unwrap().to_string(), "unit 1: rank is 1 against 0");
}

#[test]
fn a_field_that_the_encoder_leaves_out_is_named_beside_its_effect() {
    let Some(SyncError::Diverged(found)) = fault_of(FaultyGame::UnsavedField) else { panic!("not caught") };
    assert_eq!(found.system.as_deref(), Some("skirmish::sync_test::pay_bonus"));
    assert_eq!([found.difference.unwrap().component, found.unsaved.unwrap().component], ["gold", "bonus"]);
}

#[test]
fn a_probe_changes_no_hash_and_sees_every_system_in_order() {
    let (game, setup) = (phalanx_skirmish::Skirmish::default(), standard(3));
    let (mut plain, mut probed) = (game.create(&setup).unwrap(), game.create(&setup).unwrap());
    let (sender, names) = std::sync::mpsc::channel();
    probed.set_probe(std::sync::Arc::new(move |name, state| {
        state.hash();
        sender.send(name.to_owned()).unwrap();
    }));
    let mut bots = bots(&["rusher", "monkey"], 3);
    for _ in 0..300 {
        let turn = bots.turn(&plain);
        assert_eq!((plain.step(&turn), plain.hash()), (probed.step(&turn), probed.hash()));
        let names = Vec::from_iter(names.try_iter());
        let position = |prefix: &str| names.iter().position(|name| name.starts_with(prefix)).expect(prefix);
        assert_eq!(position("commands"), 0);
        assert!(position("phalanx_sim::movement::") < names.len() - 1 && position("phalanx_skirmish::") > 0);
    }
}

#[test]
fn unregistered_state_is_caught_by_name() {
    let fault = fault_of(FaultyGame::Unregistered);
    assert!(
        matches!(&fault, Some(SyncError::State(StateError::Unregistered(name))) if name.ends_with("Wage")),
        "{fault:?}"
    );
}

#[test]
fn a_component_that_is_no_state_has_to_be_declared() {
    assert!(fault_of(FaultyGame::WithExtraComponent { are_declared: true }).is_none());
    let fault = fault_of(FaultyGame::WithExtraComponent { are_declared: false });
    assert!(
        matches!(&fault, Some(SyncError::State(StateError::Unregistered(name))) if name.ends_with("ExtraComponent")),
        "{fault:?}"
    );
}

#[test]
fn bevys_own_components_do_not_escape_the_check() {
    for (game, component) in [(FaultyGame::WithDisabledUnits, "Disabled"), (FaultyGame::WithChildren, "Child")] {
        let fault = fault_of(game);
        assert!(
            matches!(&fault, Some(SyncError::State(StateError::Unregistered(name))) if name.contains(component)),
            "{fault:?}"
        );
    }
}
