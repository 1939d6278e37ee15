//! From objects to a map's features: its starts, deposits, links and waypoints.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use phalanx_nav::{Cell, Grid, OffMeshLink};

use super::element::Location;
use super::links::{read_link, read_waypoints};
use super::properties::whole_number;
use super::role::ObjectRole;
use crate::{Deposit, Map, MapError, MapObject, ObjectShape, Properties};

#[derive(Default)]
pub(super) struct Features {
    /// In the order of their players.
    pub(super) starts: Vec<Cell>,
    pub(super) deposits: Vec<Deposit>,
    pub(super) links: Vec<OffMeshLink>,
    pub(super) waypoints: Vec<Vec<Cell>>,
    /// The objects without a role in the file's order. Then, by id, those that say more than their feature holds.
    pub(super) objects: Vec<MapObject>,
    /// The `player` of each of `starts`.
    players: Vec<Option<u32>>,
    waypoint_count: usize,
}

pub(super) fn find(grid: &Grid, objects: Vec<(MapObject, Location)>) -> Result<Features, MapError> {
    let mut referenced = BTreeSet::new();
    let mut features = Features::default();
    let mut with_roles = Vec::new();
    for (object, location) in objects {
        add_references(&object.properties, &mut referenced);
        match ObjectRole::of(&object) {
            Some(role) => with_roles.push((role, object, location)),
            None => features.objects.push(object),
        }
    }
    // A link's owner is one of the starts, so those come first.
    with_roles.sort_by_key(|&(role, ..)| role != ObjectRole::Start);
    let plain_count = features.objects.len();
    for (role, mut object, location) in with_roles {
        object.shape = features.add(role, &object, grid).map_err(|cause| location.error(cause))?;
        object.layer.clear();
        object.properties.0.retain(|property| !role.properties().iter().any(|name| property.is_named(name)));
        if object.class.is_empty() || ObjectRole::named(&object.class) == Some(role) {
            role.class().clone_into(&mut object.class);
        }
        if let Some(link) = features.links.last().filter(|_| matches!(role, ObjectRole::Link(_))) {
            object.name.clone_from(&link.name);
        }
        let has_own_name = !object.name.is_empty() && !matches!(role, ObjectRole::Link(_));
        if has_own_name
            || object.class != role.class()
            || !object.properties.is_empty()
            || referenced.contains(&object.id)
        {
            features.objects.push(object);
        }
    }
    features.objects[plain_count..].sort_by_key(|object| object.id);
    Ok(features)
}

/// Collects the ids of the objects that properties refer to.
fn add_references(properties: &Properties, ids: &mut BTreeSet<u32>) {
    for property in properties.iter() {
        if property.kind == "object" {
            ids.extend(property.value.parse::<u32>().ok().filter(|&id| id != 0));
        }
        add_references(&property.members, ids);
    }
}

impl Features {
    /// Adds an object's feature, and returns the feature's shape.
    fn add(&mut self, role: ObjectRole, object: &MapObject, grid: &Grid) -> Result<ObjectShape, String> {
        let middle = || {
            let cell = Cell::of(object.shape.middle());
            let what = role.class();
            let width = grid.width();
            let height = grid.height();
            let outside = || format!("the {what} at {cell} is outside the map, which is {width} by {height} cells");
            grid.bounds().contains(cell).then_some(cell).ok_or_else(outside)
        };
        match role {
            ObjectRole::Start if self.starts.len() == Map::MAX_STARTS => {
                Err(format!("a map has at most {} starts", Map::MAX_STARTS))
            }
            ObjectRole::Start => {
                let cell = middle()?;
                let player = whole_number(&object.properties, "player")?;
                let seat =
                    self.players.partition_point(|other| other.unwrap_or(u32::MAX) <= player.unwrap_or(u32::MAX));
                self.starts.insert(seat, cell);
                self.players.insert(seat, player);
                Ok(ObjectShape::Point(cell.centre()))
            }
            ObjectRole::Resource if self.deposits.len() == Map::MAX_DEPOSITS => {
                Err(format!("a map has at most {} resources", Map::MAX_DEPOSITS))
            }
            ObjectRole::Resource => {
                let empty = "a resource's \"amount\" must be above 0; leave it out for the game's own";
                let cell = middle()?;
                let amount = whole_number(&object.properties, "amount")?.map(|it| NonZeroU32::new(it).ok_or(empty));
                self.deposits.push(Deposit { cell, amount: amount.transpose()? });
                Ok(ObjectShape::Point(cell.centre()))
            }
            ObjectRole::Link(_) if self.links.len() == OffMeshLink::MAX => {
                Err(format!("a map has at most {} links", OffMeshLink::MAX))
            }
            ObjectRole::Link(kind) => {
                let link = read_link(object, kind, grid, &self.players)?;
                let shape = ObjectShape::Polyline(vec![link.from, link.to]);
                self.links.push(link);
                Ok(shape)
            }
            ObjectRole::Waypoints => {
                let line = read_waypoints(object, grid)?;
                self.waypoint_count += line.len();
                if self.waypoint_count > Map::MAX_WAYPOINTS {
                    return Err(format!("a map has at most {} waypoints", Map::MAX_WAYPOINTS));
                }
                let shape = ObjectShape::Polyline(line.iter().map(|cell| cell.centre()).collect());
                self.waypoints.push(line);
                Ok(shape)
            }
        }
    }
}
