//! Skirmish's [`Logic`]: its state, its systems and its commands.

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_nav::graph::Waypoints;
use phalanx_sim::{Blueprint, Footprint, Logic, Navigation, Phase, Teams, Units};

use crate::command::CommandExecutor;
use crate::economy::{self, Deposit, InitialDeposits, UnitTotals};
use crate::rules::SharedRules;
use crate::start_layout::StartLayout;
use crate::treasury::{Account, Treasury};
use crate::unit::{Factory, Site, Worker};
use crate::{Command, Event, Health, Kind, Refused, combat, invariants, victory};

/// One match's rules and map, and the game's behaviour.
#[derive(Debug)]
pub struct SkirmishLogic {
    pub(crate) rules: SharedRules,
    pub(crate) map: Map,
    pub(crate) start_layout: StartLayout,
    pub(crate) waypoints: Waypoints,
}

impl Logic for SkirmishLogic {
    type Command = Command;
    type Refusal = Refused;
    type Event = Event;

    fn build(&self, blueprint: &mut Blueprint) {
        let account = Account { gold: self.rules.economy.gold.into(), ..Account::default() };
        blueprint
            .derived(self.rules.clone())
            .derived(UnitTotals::default())
            .derived(InitialDeposits(self.start_layout.deposit_footprints()))
            .resource("treasury", Treasury(vec![account; self.map.starts().len()]))
            .component::<Kind>("kind")
            .component::<Deposit>("deposit")
            .component::<Site>("site")
            .component::<Factory>("factory")
            .component::<Worker>("worker")
            .component::<Health>("health")
            .systems(Phase::Decide, economy::work);
        combat::build(blueprint);
        blueprint.systems(Phase::Resolve, (economy::count, victory::defeat_players, economy::produce));
        if self.rules.fog {
            blueprint.fog();
        }
        if self.rules.fog && self.rules.scouting {
            blueprint.scouting();
        }
        if let Some(trails) = self.rules.trails {
            blueprint.trails(trails);
        }
    }

    fn start(&self, world: &mut World) {
        self.start_layout.spawn_all(world, &self.map, &self.rules);
    }

    fn apply(&self, world: &mut World, player: PlayerId, command: Command) -> Result<(), Refused> {
        CommandExecutor { world, rules: &self.rules, logic: self, player }.apply(command)
    }

    fn work(&self, command: &Command) -> u32 {
        command.work()
    }

    fn replaces(&self, later: &Command, earlier: &Command) -> bool {
        later.replaces(earlier, self)
    }

    fn upgrade(&self, world: &mut World, version: u32) {
        // Version 1 told a team of a deposit only once it saw it, since its routes used the actual map.
        if version < 2 {
            for (_, entity) in world.units() {
                if let Ok((_, &Footprint(cells))) = world.entity(entity).get_components::<(&Deposit, &Footprint)>() {
                    world.resource_mut::<Navigation>().reveal(cells, Teams::ALL);
                }
            }
        }
    }

    fn check(&self, world: &World) -> Result<(), String> {
        invariants::validate(world, &self.rules)
    }

    fn check_invariants(&self, world: &World) -> Result<(), String> {
        invariants::check_invariants(world, &self.rules, self.start_layout.gold())
    }
}
