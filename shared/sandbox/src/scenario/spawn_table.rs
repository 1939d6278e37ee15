//! A scenario's units.

use std::collections::BTreeMap;

use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_maps::TomlError;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::Class;
use phalanx_sim::{Body, MAX_UNITS, UnitId, Vehicle};
use toml::Spanned;

use super::{ParseContext, file};
use crate::game::{DEFAULT_RADIUS, DEFAULT_SPEED, is_on_map};
use crate::logic::Spawn;

/// The units that a scenario spawns, and their ids by name.
#[derive(Default)]
pub(super) struct SpawnTable {
    pub spawns: Vec<Spawn>,
    /// The owner and id of each unit, by its spawn's name. Several spawns may share a name.
    names: BTreeMap<String, Vec<(PlayerId, UnitId)>>,
    count: usize,
}

impl SpawnTable {
    pub(super) fn of(parsed: &[Spanned<file::Spawn>], context: &ParseContext) -> Result<Self, TomlError> {
        let mut spawn_table = Self::default();
        for spawn in parsed {
            let positions = positions(spawn, MAX_UNITS - spawn_table.count, context)?;
            let spawn = spawn.get_ref();
            let player = spawn.player.as_ref().map(|player| context.file.within(player, 0..=MAX_PLAYERS as u8 - 1));
            let player = PlayerId(player.transpose()?.unwrap_or(0));
            let ids = (spawn_table.count..spawn_table.count + positions.len()).map(|id| (player, UnitId(id as u32)));
            spawn_table.names.entry(spawn.name.clone()).or_default().extend(ids);
            spawn_table.count += positions.len();
            let vehicle = spawn.vehicle.as_ref().map(|chassis| {
                let heading = spawn.facing.map_or(Angle::ZERO, Angle::of);
                Vehicle::new(*chassis.get_ref(), heading).map_err(|error| context.file.error(chassis.span(), error))
            });
            spawn_table.spawns.push(Spawn { player, body: body(spawn), vehicle: vehicle.transpose()?, positions });
        }
        Ok(spawn_table)
    }

    pub(super) fn players(&self) -> u8 {
        self.spawns.iter().map(|spawn| spawn.player.0 + 1).max().unwrap_or(1)
    }

    /// The units of a name, in the order of the file.
    pub(super) fn named(
        &self,
        name: &Spanned<String>,
        context: &ParseContext,
    ) -> Result<&[(PlayerId, UnitId)], TomlError> {
        let unknown =
            || context.file.unknown(name.span(), "spawn", name.get_ref(), self.names.keys().map(String::as_str));
        self.names.get(name.get_ref()).map(Vec::as_slice).ok_or_else(unknown)
    }
}

fn body(spawn: &file::Spawn) -> Body {
    let body = Body::new(spawn.radius.unwrap_or(DEFAULT_RADIUS), spawn.speed.unwrap_or(DEFAULT_SPEED))
        .with_rank(spawn.rank)
        .with_pathing(spawn.paths)
        .with_class(Class(spawn.class as u8), spawn.class == file::Class::Air);
    spawn.mass.map_or(body, |mass| body.with_mass(mass.get()))
}

/// Returns the positions of a spawn's units, or an error if there are more than `most`.
fn positions(spawn: &Spanned<file::Spawn>, most: usize, context: &ParseContext) -> Result<Vec<Vec2>, TomlError> {
    let too_many = || context.file.error(spawn.span(), format_args!("a scenario can have at most {MAX_UNITS} units"));
    match (&spawn.get_ref().at, &spawn.get_ref().block) {
        (Some(points), None) if points.len() > most => Err(too_many()),
        (None, Some(block)) if block.get_ref().count as usize > most => Err(too_many()),
        (Some(points), None) => points.iter().map(|point| context.point(point)).collect(),
        (None, Some(block)) => {
            let position = |number| {
                let position =
                    position_in_block(block.get_ref(), number).filter(|&position| is_on_map(context.map, position));
                position.ok_or_else(|| context.off_the_map(block.span(), format_args!("unit {number} of the block")))
            };
            (0..block.get_ref().count).map(position).collect()
        }
        _ => Err(context.file.error(spawn.span(), "a spawn needs either `at` or `block`, and not both")),
    }
}

/// Returns the position of one unit of a block, or `None` on overflow.
fn position_in_block(block: &file::Block, number: u32) -> Option<Vec2> {
    let spacing = i64::from(block.spacing.unwrap_or(Fx::ONE).to_bits());
    let along = |from: Fx, steps: u32| i32::try_from(i64::from(from.to_bits()) + spacing * i64::from(steps)).ok();
    let (x, y) = (along(block.from.x, number % block.columns)?, along(block.from.y, number / block.columns)?);
    Some(Vec2::new(Fx::from_bits(x), Fx::from_bits(y)))
}
