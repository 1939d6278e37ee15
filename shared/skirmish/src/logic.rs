//! Skirmish as the engine and the kit see it.

use std::sync::Arc;

use bevy_ecs::world::World;
use phalanx_kit::{Design, Strategy};
use phalanx_lockstep::{GameError, PlayerId};
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Rng;
use phalanx_nav::graph::Waypoints;
use phalanx_nav::{MoveClass, Navigator};
use phalanx_sim::{Blueprint, Logic, Phase};

use crate::command::Orderly;
use crate::economy::{self, Account, Census, Deposit, Factory, Lodes, Site, Treasury, Worker};
use crate::opening::{self, Opening};
use crate::rules::{self, SharedRules};
use crate::{Command, Event, Health, Kind, Refused, Rules, bots, combat, soundness, victory};

/// One match's rules and map, and the game's behaviour.
#[derive(Debug)]
pub struct SkirmishLogic {
    pub(crate) rules: SharedRules,
    map: Map,
    opening: Opening,
    network: Waypoints,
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

impl Design for SkirmishLogic {
    const NAME: &str = "skirmish";
    const VERSION: u32 = 1;
    const RULES: &str = Rules::DEFAULT_TEXT;
    const STRATEGIES: &[&str] = &bots::STRATEGIES;

    type Rules = Rules;

    fn read_rules(file: &TomlFile) -> Result<Rules, TomlError> {
        rules::read(file)
    }

    fn seconds(rules: &Rules) -> u32 {
        rules.seconds
    }

    fn furnish(map: Map, rules: &Rules) -> Result<Map, GameError> {
        if !map.deposits().is_empty() || !rules.are_sound() {
            return Ok(map);
        }
        let deposits = opening::scatter(&map, rules).map_err(GameError::invalid)?;
        map.with_deposits(deposits).map_err(GameError::invalid)
    }

    fn new(rules: Rules, map: Map) -> Result<Self, GameError> {
        if !rules.are_sound() {
            return Err(GameError::invalid("the rules hold a value that is outside its limits"));
        }
        let opening = Opening::new(&map, &rules).map_err(GameError::invalid)?;
        Ok(Self { rules: SharedRules(Arc::new(rules)), network: Waypoints::of_lines(map.waypoints()), map, opening })
    }

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn map(&self) -> &Map {
        &self.map
    }

    fn classes(&self) -> Vec<MoveClass> {
        self.rules.classes.clone()
    }

    fn prepare(&self, navigator: &Navigator) {
        for body in self.rules.kinds.iter().filter_map(|kind| kind.body) {
            body.prepare(navigator);
        }
    }

    fn legend(&self) -> phalanx_kit::Legend {
        crate::legend::of(&self.rules, !self.map.waypoints().is_empty())
    }

    fn strategy(name: &str, player: PlayerId, rng: Rng) -> Option<Box<dyn Strategy<Self>>> {
        bots::named(name, player, rng)
    }
}
