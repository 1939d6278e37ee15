//! A running match: a world, a schedule and a registry, as a [`Simulation`].

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use phalanx_lockstep::codec::DecodeError;
use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::{
    Action, GameError, Input, MatchSetup, OldMatch, Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash,
    StepProbe, Tick, Turn, codec,
};
use phalanx_math::Rng;
use phalanx_nav::Navigator;

use crate::blueprint::schedule_of;
use crate::command_budget::{CommandBudgets, TurnBudgets};
use crate::events::EventsSnapshot;
use crate::fog::{self, FogSnapshot};
use crate::previous_positions::{PreviousPositions, record_positions};
use crate::probe::probed_schedule;
use crate::state::StateRegistry;
use crate::unit_ids::{NextUnitId, PlayerIdAllocator};
use crate::units::SetupInProgress;
use crate::upgrade::{self, FreshMatch};
use crate::view::ViewQuery;
use crate::{
    Blueprint, Clock, ComputePool, Dice, EventCursor, Events, Fog, Footprint, Logic, Navigation, News, Observer, Owner,
    Phase, Position, Roster, SeatOptionChoices, Sight, StateError, UnitId, UnitIndex, Units, movement,
};

/// The memory that a decoded command may claim. Small numbers take one byte on the wire and up to eight here.
pub const COMMAND_MEMORY_BYTES: usize = 16 * MAX_COMMAND_BYTES;

/// One match of the game `L`.
pub struct Sim<L> {
    logic: L,
    world: World,
    registry: Arc<StateRegistry>,
    schedule: Schedule,
    owners: QueryState<&'static Owner>,
    pub(crate) view_query: ViewQuery,
    /// Ties hashes and snapshots to the map, the rules and the seed.
    setup_digest: u64,
    max_ticks: u32,
}

/// A decoded input of the present turn that has not been applied yet.
struct PendingInput<C> {
    player: PlayerId,
    /// `None` for a resignation.
    command: Option<Result<C, DecodeError>>,
    /// Whether its work has been taken from the turn's budget already.
    is_paid: bool,
}

impl<L: Logic> Sim<L> {
    /// Creates a match at tick 0, on the terrain of a new `navigator`.
    pub fn new(logic: L, setup: &MatchSetup, navigator: Navigator, pool: ComputePool) -> Result<Self, GameError> {
        let mut sim = Self::empty(logic, setup, navigator, pool);
        sim.world.insert_resource(SetupInProgress);
        sim.logic.start(&mut sim.world);
        sim.world.remove_resource::<SetupInProgress>();
        sim.world.run_system_once(fog::refresh).map_err(|error| GameError::invalid(error.to_string()))?;
        sim.world.run_system_once(movement::learn_edits).map_err(|error| GameError::invalid(error.to_string()))?;
        // Building the known maps and the schedule here keeps the first tick from being the slowest.
        sim.world
            .run_system_once(movement::prepare_known_maps)
            .map_err(|error| GameError::invalid(error.to_string()))?;
        sim.schedule.initialize(&mut sim.world).map_err(GameError::invalid)?;
        sim.registry.check_registered(&sim.world).map_err(GameError::invalid)?;
        Ok(sim)
    }

    /// Restores a match from a snapshot. The other arguments must be those that it was first made with.
    pub fn restore(
        logic: L,
        setup: &MatchSetup,
        navigator: Navigator,
        pool: ComputePool,
        snapshot: &[u8],
    ) -> Result<Self, GameError> {
        let mut sim = Self::empty(logic, setup, navigator, pool);
        sim.load(setup, snapshot).map_err(GameError::invalid)?;
        Ok(sim)
    }

    /// Rebuilds a match of an earlier version at its tick. `setup` is the upgraded one, from which the other arguments
    /// were made.
    ///
    /// Components, resources, fields and variants are matched by name, and new ones get the values that they have in a
    /// new match. `edit` may change the old data first. The error names what does not fit.
    pub fn upgrade(
        logic: L,
        setup: &MatchSetup,
        navigator: Navigator,
        pool: ComputePool,
        mut old: OldMatch,
        edit: impl FnOnce(&mut OldMatch) -> Result<(), GameError>,
    ) -> Result<Self, GameError> {
        let version = old.version();
        upgrade::rename_engine_state(&mut old);
        edit(&mut old)?;
        let new_match = Self::new(logic, setup, navigator.clone(), pool.clone())?;
        let fresh = FreshMatch::new(&new_match.registry, &new_match.world, new_match.dump());
        let mut sim = Self::empty(new_match.logic, setup, navigator, pool);
        upgrade::import(&sim.registry, &mut sim.world, old, &fresh).map_err(GameError::invalid)?;
        sim.resume(setup).map_err(GameError::invalid)?;
        movement::resume_orders(&mut sim.world);
        sim.logic.upgrade(&mut sim.world, version);
        sim.registry.check_registered(&sim.world).map_err(GameError::invalid)?;
        sim.validate().map_err(|cause| GameError::invalid(StateError::Invalid(cause)))?;
        Ok(sim)
    }

    /// The ECS world, for reading the state.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The game's logic.
    pub fn logic(&self) -> &L {
        &self.logic
    }

    /// Returns the events that an observer has not read yet, however many steps ago they were. Each reader has its own
    /// cursor.
    pub fn events(&self, cursor: &mut EventCursor, observer: Observer) -> News<L::Event> {
        let reader = match observer {
            Observer::Player(player) => Some((player, self.world.resource::<Roster>().team(player))),
            Observer::All => None,
        };
        self.world.resource::<Events<L::Event>>().read(cursor, reader)
    }

    /// A [step](Simulation::step), which fails if it leaves a type in the world that a snapshot would lose.
    pub(crate) fn try_step(&mut self, turn: &Turn) -> Result<Vec<Refusal>, StateError> {
        assert_eq!(turn.tick, self.tick(), "turns are stepped in order");
        self.events_mut().begin_tick(turn.tick.next());
        let refusals = self.apply_inputs(&turn.inputs);

        let (pool, units) = self.pool();
        pool.enter(units, || self.schedule.run(&mut self.world));
        // Bevy keeps a record of every removal until it is told to forget them.
        self.world.clear_trackers();

        self.world.resource_mut::<Clock>().tick = turn.tick.next();
        self.world.resource_mut::<Roster>().check_victory(turn.tick.next().0 >= self.max_ticks);
        self.registry.check_registered(&self.world).map(|()| refusals)
    }

    /// The hash of the state alone, without the setup's.
    pub(crate) fn hash_with_seed(&self, seed: u64) -> u64 {
        let (pool, units) = self.pool();
        let registry = &self.registry;
        let world = &self.world;
        pool.enter(units, || registry.hash(world, seed))
    }

    pub(crate) fn layout_digest(&self) -> u64 {
        self.registry.layout_digest()
    }

    fn events_mut(&mut self) -> Mut<'_, Events<L::Event>> {
        self.world.resource_mut()
    }

    /// Builds a simulation with everything registered, but without units.
    fn empty(logic: L, setup: &MatchSetup, navigator: Navigator, pool: ComputePool) -> Self {
        let clock = Clock { tick: Tick(0), rate: setup.tick_rate };
        let initial =
            (clock, Dice(Rng::new(setup.seed)), Roster::new(&setup.teams), SeatOptionChoices(setup.seat_choices()));
        let (mut world, registry, systems) = Self::blueprint(&logic, initial, navigator, pool).finish();
        Self {
            logic,
            owners: world.query(),
            view_query: ViewQuery::new(&mut world),
            world,
            registry: Arc::new(registry),
            schedule: schedule_of(systems),
            setup_digest: codec::digest(setup),
            max_ticks: setup.max_ticks,
        }
    }

    /// Registers the engine's state and systems, and the game's.
    fn blueprint(
        logic: &L,
        (clock, dice, roster, seats): (Clock, Dice, Roster, SeatOptionChoices),
        navigator: Navigator,
        pool: ComputePool,
    ) -> Blueprint {
        let id_key = codec::digest(&dice);
        let mut blueprint = Blueprint::new();
        blueprint
            .derived(pool)
            .derived(seats)
            .derived(UnitIndex::default())
            .resource("clock", clock)
            .resource("dice", dice)
            .resource("roster", roster)
            .resource("next_unit_id", NextUnitId::default())
            .resource("player_ids", PlayerIdAllocator::new(id_key))
            .solver_resource("command_budgets", CommandBudgets::default())
            .component::<UnitId>("id")
            .component::<Owner>("owner")
            .component::<Position>("position")
            .component::<Footprint>("footprint")
            .component::<Sight>("sight")
            .stored::<EventsSnapshot<L::Event>>("events", Events::new())
            .stored::<FogSnapshot>("fog", Fog::default())
            .derived(PreviousPositions::default())
            .systems(Phase::Decide, record_positions);
        movement::build(&mut blueprint, navigator);
        logic.build(&mut blueprint);
        blueprint.systems(Phase::Resolve, movement::stop_incomplete_movers);
        blueprint
    }

    /// Loads and validates a snapshot.
    fn load(&mut self, setup: &MatchSetup, snapshot: &[u8]) -> Result<(), StateError> {
        let state = snapshot.strip_prefix(&self.setup_digest.to_le_bytes()).ok_or(StateError::OtherMatch)?;
        self.registry.load(&mut self.world, state)?;
        self.resume(setup)?;
        self.validate().map_err(StateError::Invalid)
    }

    /// Checks that a loaded state belongs to the setup, and makes its tick the present for events.
    fn resume(&mut self, setup: &MatchSetup) -> Result<(), StateError> {
        let clock = self.world.resource::<Clock>();
        let roster = self.world.resource::<Roster>();
        let same_teams = roster.players().map(|player| roster.team(player)).eq(setup.teams.iter().copied());
        if clock.rate != setup.tick_rate || clock.tick.0 > setup.max_ticks || !same_teams {
            return Err(StateError::OtherMatch);
        }
        let tick = clock.tick;
        self.events_mut().resume_at(tick).map_err(|cause| StateError::damaged("section `events`", cause))
    }

    /// Applies a turn's inputs in order, but for the commands that later ones replace. Returns the refusals.
    fn apply_inputs(&mut self, inputs: &[Input]) -> Vec<Refusal> {
        let mut budgets = CommandBudgets::begin_tick(&mut self.world, &mut self.owners, !inputs.is_empty());
        let decode = |input: &Input| match &input.action {
            Action::Resign => None,
            Action::Command(bytes) | Action::BotCommand(bytes) => Some(codec::decode::<_, COMMAND_MEMORY_BYTES>(bytes)),
        };
        let pending =
            inputs.iter().map(|input| PendingInput { player: input.player, command: decode(input), is_paid: false });
        let mut pending = Vec::from_iter(pending).into_iter();
        let mut refusals = Vec::new();
        for index in 0..inputs.len() {
            let Some(input) = pending.next() else { break };
            let player = input.player;
            if !self.is_defeated(player) && self.pay_for_replacement(&input, pending.as_mut_slice(), &mut budgets) {
                continue;
            }
            if let Err(reason) = self.apply(input, &mut budgets) {
                self.events_mut().refuse(player, reason.clone());
                refusals.push(Refusal { input: index, player, reason });
            }
        }
        refusals
    }

    /// Whether a later command replaces this one. That is paid for now, so that the budget can't refuse it after this one
    /// has been skipped.
    fn pay_for_replacement(
        &self,
        input: &PendingInput<L::Command>,
        later: &mut [PendingInput<L::Command>],
        budgets: &mut TurnBudgets,
    ) -> bool {
        let Some(Ok(earlier)) = &input.command else { return false };
        for PendingInput { player, command, is_paid } in later.iter_mut().rev() {
            if let Some(Ok(command)) = command
                && *player == input.player
                && self.logic.replaces(command, earlier)
            {
                *is_paid = *is_paid || budgets.spend(*player, self.logic.work(command)).is_ok();
                return *is_paid;
            }
        }
        false
    }

    /// Applies one player's input. The error is why it is refused.
    fn apply(&mut self, input: PendingInput<L::Command>, budgets: &mut TurnBudgets) -> Result<(), String> {
        let PendingInput { player, command, is_paid } = input;
        if self.is_defeated(player) {
            return Err("you are out of the match".to_owned());
        }
        let Some(command) = command else {
            self.world.resource_mut::<Roster>().defeat(player);
            return Ok(());
        };
        let command = command.map_err(|error| format!("this is not a command of the game: {error}"))?;
        let work = self.logic.work(&command);
        if !is_paid {
            budgets.spend(player, work).map_err(|refusal| refusal.to_string())?;
        }
        self.logic.apply(&mut self.world, player, command).map_err(|refusal| refusal.to_string())?;
        self.world.resource_mut::<CommandBudgets>().charge(player, work);
        Ok(())
    }

    /// The compute pool, and the number of units, which decides whether the pool is worth entering.
    fn pool(&self) -> (ComputePool, usize) {
        (self.world.resource::<ComputePool>().clone(), self.world.resource::<UnitIndex>().count())
    }
}

impl<L: Logic> Simulation for Sim<L> {
    fn tick(&self) -> Tick {
        self.world.resource::<Clock>().tick
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        // Better to end the match now, with the type's name, than to desync whoever rejoins it.
        self.try_step(turn).unwrap_or_else(|error| panic!("{error}"))
    }

    fn hash(&self) -> StateHash {
        StateHash(self.hash_with_seed(self.setup_digest))
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut bytes = self.setup_digest.to_le_bytes().to_vec();
        self.registry.save(&self.world, &mut bytes);
        bytes
    }

    fn dump(&self) -> StateDump {
        let mut dump = StateDump { tick: self.tick(), ..StateDump::default() };
        self.registry.dump(&self.world, &mut dump);
        dump
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.world.resource::<Roster>().is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.world.resource::<Roster>().outcome().cloned()
    }

    fn validate(&self) -> Result<(), String> {
        let units = self.world.units();
        let (player_ids, count) = (self.world.resource::<PlayerIdAllocator>(), self.world.resource());
        if let Some((id, _)) = units.iter().find(|&&(id, _)| !player_ids.is_given_out(id, count)) {
            return Err(format!("unit {id}: its id has not been given out"));
        }
        if let Some((id, _)) = units.iter().find(|(id, entity)| self.world.get(*entity) != Some(id)) {
            return Err(format!("unit {id}: it has another `id`, or was removed without `despawn_unit`"));
        }
        movement::validate(&self.world, &units)?;
        self.logic.check(&self.world)
    }

    fn check_invariants(&self) -> Result<(), String> {
        self.validate()?;
        movement::check_invariants(&self.world).and_then(|()| self.logic.check_invariants(&self.world))
    }

    fn set_probe(&mut self, probe: StepProbe) {
        // A schedule does not give its systems back, so they are registered again.
        let world = &mut self.world;
        let initial = (
            *world.resource::<Clock>(),
            world.resource::<Dice>().clone(),
            world.resource::<Roster>().clone(),
            SeatOptionChoices::default(),
        );
        let navigator = Navigator::clone(world.resource::<Navigation>());
        let (_, _, systems) = Self::blueprint(&self.logic, initial, navigator, ComputePool::default()).finish();
        self.schedule = probed_schedule(systems, world, Arc::clone(&self.registry), probe);
    }
}
