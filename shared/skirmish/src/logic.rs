//! Skirmish as the engine sees it.

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_nav::Cell;
use phalanx_sim::{Blueprint, Logic, Phase, Units};

use crate::unit::Weapon;
use crate::{Command, Health, Kind, Refused, Rules, army, combat};

/// The [`Logic`] of skirmish.
#[derive(Debug)]
pub struct SkirmishLogic {
    pub(crate) rules: Rules,
    /// By seat. A restored match has its armies already, and needs none.
    pub(crate) starts: Vec<Cell>,
}

impl Logic for SkirmishLogic {
    type Command = Command;
    type Refusal = Refused;

    fn build(&self, blueprint: &mut Blueprint) {
        blueprint
            .derived(self.rules.clone())
            .derived(combat::Blows::default())
            .component::<Kind>("kind")
            .component::<Health>("health")
            .component::<Weapon>("weapon")
            .systems(Phase::Resolve, (combat::fight, combat::wound, combat::bury));
    }

    fn start(&self, world: &mut World) {
        army::deploy(world, &self.rules, &self.starts);
    }

    fn apply(&self, world: &mut World, player: PlayerId, command: Command) -> Result<(), Refused> {
        command.apply(world, player)
    }

    fn check(&self, world: &World) -> Result<(), String> {
        if let Some((id, _)) = world.units().into_iter().find(|(id, entity)| world.get(*entity) != Some(id)) {
            return Err(format!("unit {id} is saved under another id"));
        }
        let is_unknown = |kind: &Kind| usize::from(kind.0) >= self.rules.units().len();
        let wrong = world.units().into_iter().find(|&(_, entity)| world.get(entity).is_some_and(is_unknown));
        wrong.map_or(Ok(()), |(id, _)| Err(format!("unit {id} is of a kind that the rules don't have")))
    }
}
