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
    let Some(SyncError::Diverged { tick, difference, .. }) = fault_of(FaultyGame::WronglyDerived) else {
        panic!("not caught")
    };
    assert_eq!((tick, difference.unwrap().component.as_str()), (Tick(7), "gold"));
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
