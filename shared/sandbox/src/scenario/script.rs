//! A scenario's orders, walls, costs and switches, as commands.

use std::collections::BTreeMap;

use phalanx_lockstep::PlayerId;
use phalanx_maps::TomlError;
use phalanx_math::Vec2;
use phalanx_nav::{CostLayer, Rect};
use phalanx_sim::{Formation, Selection, Travel, UnitId};
use toml::Spanned;

use super::ParseContext;
use super::file::{Cost, Order, Switch, Verb, Wall};
use super::spawn_table::SpawnTable;
use crate::Command;

type Commands = Vec<(PlayerId, Command)>;

fn cells(parsed: &Spanned<Vec<u16>>, what: &str, context: &ParseContext) -> Result<Rect, TomlError> {
    let span = parsed.span();
    let &[x, y, width @ (1..), height @ (1..)] = parsed.get_ref().as_slice() else {
        return Err(context
            .file
            .error(span, "`cells` is [x, y, width, height], with a width and height of at least 1"));
    };
    let cells = Rect::new(x.into(), y.into(), width.into(), height.into());
    if cells.intersection(context.map.grid().bounds()) != cells {
        return Err(context.off_the_map(span, format_args!("a part of the {what}")));
    }
    Ok(cells)
}

pub(super) fn wall(wall: &Wall, context: &ParseContext) -> Result<(PlayerId, Command), TomlError> {
    let cells = cells(&wall.cells, "wall", context)?;
    Ok((PlayerId(0), if wall.blocked.unwrap_or(true) { Command::Block(cells) } else { Command::Clear(cells) }))
}

pub(super) fn cost(cost: &Cost, context: &ParseContext) -> Result<(PlayerId, Command), TomlError> {
    let number = cost.layer.as_ref().map(|layer| context.file.within(layer, 0..=CostLayer::COUNT - 1)).transpose()?;
    let layer = CostLayer::new(number.unwrap_or(0)).expect("it is within the limits");
    Ok((PlayerId(0), Command::SetCosts(layer, cells(&cost.cells, "area", context)?, cost.extra)))
}

/// Returns a command for each link of the switch's name. Several links may share a name.
pub(super) fn switch(Switch { link: name, open, .. }: &Switch, context: &ParseContext) -> Result<Commands, TomlError> {
    let named = context.map.links().iter().zip(0..).filter(|(link, _)| link.name == *name.get_ref());
    let commands = Vec::from_iter(named.map(|(_, number)| (PlayerId(0), Command::SetLink(number, *open))));
    if commands.is_empty() {
        return Err(context.file.unknown(
            name.span(),
            "link",
            name.get_ref(),
            context.map.links().iter().map(|link| &*link.name),
        ));
    }
    Ok(commands)
}

pub(super) fn order(
    parsed: &Spanned<Order>,
    spawn_table: &SpawnTable,
    context: &ParseContext,
) -> Result<Commands, TomlError> {
    let order = parsed.get_ref();
    let units =
        order.units.iter().map(|name| spawn_table.named(name, context)).collect::<Result<Vec<_>, _>>()?.concat();
    let wrong = |cause: &str| Err(context.file.error(parsed.span(), cause));
    let formation = order.formation.as_ref().map(|name| formation(name, context)).transpose()?;
    let has_shape = formation.is_some() || order.facing.is_some();
    let patrol = order.verb == Verb::Patrol;
    let travel = |to: Vec2| {
        Travel::to(to).with_formation(formation).with_facing(order.facing).with_queued(order.queued).with_patrol(patrol)
    };
    let send = if order.by_waypoints { Command::Convoy } else { Command::Travel };

    match (order.verb, &order.to, &order.each, &order.target) {
        (_, None, ..) if order.by_waypoints => wrong("`by_waypoints` needs `to`"),
        _ if order.by_waypoints && context.map.waypoints().is_empty() => wrong("there are no waypoints"),
        (Verb::Move | Verb::Patrol, Some(to), None, None) => {
            let travel = travel(context.point(to)?);
            Ok(by_player(&units, |selection| send(selection, travel)))
        }
        (Verb::Move | Verb::Patrol, None, Some(_), None) if has_shape => {
            wrong("`each` can't have a formation or a facing")
        }
        (Verb::Move | Verb::Patrol, None, Some(each), None) => {
            let goals = each.get_ref();
            let count = units.len();
            if goals.len() != count {
                return Err(context
                    .file
                    .error(each.span(), format_args!("`each` has {} goals for {count} units", goals.len())));
            }
            let command = |(&(player, unit), goal)| {
                Ok((player, Command::Travel([unit].into_iter().collect(), travel(context.point(goal)?))))
            };
            units.iter().zip(goals).map(command).collect()
        }
        (Verb::Move | Verb::Patrol, ..) => wrong("a move or patrol needs either `to` or `each`, and no `target`"),
        (Verb::Follow, None, None, Some(target)) if !has_shape => match spawn_table.named(target, context)?.first() {
            Some(&(_, leader)) => {
                let travel = Travel::after(leader).with_queued(order.queued);
                Ok(by_player(&units, |selection| Command::Travel(selection, travel)))
            }
            None => wrong("the `target` has no units"),
        },
        (Verb::Follow, ..) => wrong("a follow needs a `target`, and no goal, formation or facing"),
        (Verb::Hold, None, None, None) if !has_shape && !order.queued => Ok(by_player(&units, Command::Hold)),
        (Verb::Stop, None, None, None) if !has_shape && !order.queued => Ok(by_player(&units, Command::Stop)),
        (Verb::Hold | Verb::Stop, ..) => wrong("a hold or stop takes only `tick` and `units`"),
    }
}

fn formation(name: &Spanned<String>, context: &ParseContext) -> Result<Formation, TomlError> {
    let found = Formation::NAMED.iter().find(|(known, _)| known == name.get_ref());
    let unknown =
        || context.file.unknown(name.span(), "formation", name.get_ref(), Formation::NAMED.iter().map(|named| named.0));
    found.map(|&(_, formation)| formation).ok_or_else(unknown)
}

/// One command for each player's share of the units, or more where that is over the limit for one.
fn by_player(units: &[(PlayerId, UnitId)], command: impl Fn(Selection) -> Command) -> Commands {
    let mut by_owner: BTreeMap<PlayerId, Vec<UnitId>> = BTreeMap::new();
    for &(player, unit) in units {
        by_owner.entry(player).or_default().push(unit);
    }
    let parts =
        by_owner.iter().flat_map(|(&player, units)| units.chunks(Selection::MAX).map(move |part| (player, part)));
    parts.map(|(player, part)| (player, command(part.iter().copied().collect()))).collect()
}
