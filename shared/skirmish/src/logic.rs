//! Skirmish as the engine sees it.

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_maps::Map;
use phalanx_nav::graph::Waypoints;
use phalanx_sim::{Blueprint, Logic, Phase};

use crate::command::Orderly;
use crate::economy::{self, Census, Deposit, Lodes};
use crate::opening::Opening;
use crate::rules::SharedRules;
use crate::treasury::{Account, Treasury};
use crate::unit::{Factory, Site, Worker};
use crate::{Command, Event, Health, Kind, Refused, combat, soundness, victory};

/// One match's rules and map, and the game's behaviour.
#[derive(Debug)]
pub struct SkirmishLogic {
    pub(crate) rules: SharedRules,
    pub(crate) map: Map,
    pub(crate) opening: Opening,
    pub(crate) network: Waypoints,
}

impl Logic for SkirmishLogic {
    type Command = Command;
    type Refusal = Refused;
    type Event = Event;

    fn build(&self, blueprint: &mut Blueprint) {
        let account = Account { gold: self.rules.economy.gold.into(), ..Account::default() };
        blueprint
            .derived(self.rules.clone())
            .derived(Census::default())
            .derived(Lodes(self.opening.lodes()))
            .resource("treasury", Treasury(vec![account; self.map.starts().len()]))
            .component::<Kind>("kind")
            .component::<Deposit>("deposit")
            .component::<Site>("site")
            .component::<Factory>("factory")
            .component::<Worker>("worker")
            .component::<Health>("health")
            .systems(Phase::Decide, economy::work);
        combat::build(blueprint);
        blueprint.systems(Phase::Resolve, (economy::count, victory::judge, economy::produce));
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
        self.opening.deploy(world, &self.map, &self.rules);
    }

    fn apply(&self, world: &mut World, player: PlayerId, command: Command) -> Result<(), Refused> {
        Orderly { world, rules: &self.rules, network: &self.network, player }.apply(command)
    }

    fn check(&self, world: &World) -> Result<(), String> {
        soundness::check_restored(world, &self.rules)
    }

    fn check_invariants(&self, world: &World) -> Result<(), String> {
        soundness::check_invariants(world, &self.rules, self.opening.gold())
    }
}
