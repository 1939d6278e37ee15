//! The simulation builder, where the engine and a game register their state and systems.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleConfigs, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;

use crate::state::{FactsOf, PlainSnapshot, SolverOf, SplitState, StateRegistry, Whole, solver_section};
use crate::{CustomSnapshot, State};

/// The part of a step in which a system runs. Within a phase, systems run one at a time in the order in which they were
/// added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// After the turn's commands, before anything moves.
    Decide,
    /// The engine's movement.
    Move,
    /// After movement. Only here can systems ask the [`Crowd`](crate::Crowd) who is near.
    Resolve,
}

/// Simulation builder: collects the components, resources and systems of a match.
pub struct Blueprint {
    pub(crate) world: World,
    registry: StateRegistry,
    systems: Vec<(Phase, ScheduleConfigs<ScheduleSystem>)>,
}

impl Blueprint {
    pub(crate) fn new() -> Self {
        Self { world: World::new(), registry: StateRegistry::default(), systems: Vec::new() }
    }

    /// Makes a component part of the state: saved, hashed, dumped and upgraded under `name`.
    pub fn component<C: Component + State>(&mut self, name: &'static str) -> &mut Self {
        self.registry.add_component::<Whole<C>>(&mut self.world, name.to_owned());
        self
    }

    /// Adds a resource that is part of the state, with the value that it has in a new match.
    pub fn resource<R: Resource + State>(&mut self, name: &'static str, value: R) -> &mut Self {
        self.stored::<PlainSnapshot<R>>(name, value)
    }

    /// Adds a resource that is part of the state, and is saved and hashed through a [`CustomSnapshot`].
    pub fn stored<S: CustomSnapshot>(&mut self, name: &'static str, value: S::Resource) -> &mut Self {
        self.registry.add_resource::<S>(name.to_owned());
        self.world.insert_resource(value);
        self
    }

    /// Like [`component`](Self::component), for solver state such as a cached plan. An upgrade removes it from all units.
    pub fn solver_component<C: Component + State>(&mut self, name: &'static str) -> &mut Self {
        self.registry.add_component::<Whole<C>>(&mut self.world, solver_section(name));
        self
    }

    /// Like [`resource`](Self::resource), for solver state such as a search under way. An upgrade resets it to `value`.
    pub fn solver_resource<R: Resource + State>(&mut self, name: &'static str, value: R) -> &mut Self {
        self.world.insert_resource(value);
        self.solver_section::<PlainSnapshot<R>>(name)
    }

    /// Adds a further section of game facts for a resource that is in the world already.
    pub(crate) fn section<S: CustomSnapshot>(&mut self, name: &'static str) -> &mut Self {
        self.registry.add_resource::<S>(name.to_owned());
        self
    }

    /// Adds a section of solver state for a resource that is in the world already.
    pub(crate) fn solver_section<S: CustomSnapshot>(&mut self, name: &'static str) -> &mut Self {
        self.registry.add_resource::<S>(solver_section(name));
        self
    }

    /// Adds a component with two sections of the same name: its facts, and its solver state.
    pub(crate) fn split_component<C>(&mut self, name: &'static str) -> &mut Self
    where
        C: Component<Mutability = Mutable> + State + SplitState,
    {
        self.registry.add_component::<FactsOf<C>>(&mut self.world, name.to_owned());
        self.registry.add_component::<SolverOf<C>>(&mut self.world, solver_section(name));
        self
    }

    /// Adds a resource that is not state: it follows from the setup, or each step writes it before reading it.
    pub fn derived<R: Resource>(&mut self, value: R) -> &mut Self {
        self.registry.add_derived::<R>();
        self.world.insert_resource(value);
        self
    }

    /// Declares that a component is not state: each step writes it before reading it.
    pub fn derived_component<C: Component>(&mut self) -> &mut Self {
        self.registry.add_derived::<C>();
        self
    }

    /// Adds a system, or a tuple of systems that run in that order.
    pub fn systems<M>(&mut self, phase: Phase, systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> &mut Self {
        self.systems.push((phase, systems.chain()));
        self
    }

    /// Returns the world, the registry, and all systems in a fixed order.
    pub(crate) fn finish(mut self) -> (World, StateRegistry, ScheduleConfigs<ScheduleSystem>) {
        self.systems.sort_by_key(|&(phase, _)| phase);
        // One chain, because bevy orders whatever is left open as it likes.
        let chain = self.systems.into_iter().map(|(_, systems)| systems).reduce(|a, b| (a, b).chain());
        (self.world, self.registry, chain.expect("the engine has systems"))
    }
}

/// A schedule that runs these systems one at a time.
pub(crate) fn schedule_of(systems: ScheduleConfigs<ScheduleSystem>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(systems);
    schedule
}
