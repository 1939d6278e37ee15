//! From objects to starts, deposits, links and waypoints.

use std::num::NonZeroU32;

use phalanx_nav::{Cell, Grid, Link, LinkKind};
use tiled::{Object, ObjectShape};

use super::place::Frame;
use super::values::whole;
use super::{Placed, lines};
use crate::{Deposit, Map};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Start,
    Resource,
    Link(LinkKind),
    Waypoints,
}

#[derive(Default)]
pub(super) struct Found {
    /// In the order of their players, each with its `player` if it has one.
    pub starts: Vec<(Option<u32>, Cell)>,
    pub deposits: Vec<Deposit>,
    pub links: Vec<Link>,
    pub waypoints: Vec<Vec<Cell>>,
    waypoint_count: usize,
}

/// An error comes with the id of its object.
pub(super) fn find(map: &tiled::Map, layers: &[Placed], origin: Cell, grid: &Grid) -> Result<Found, (u32, String)> {
    let mut objects = Vec::new();
    for placed in layers {
        let frame = Frame { map, offset: placed.offset, origin };
        let all = placed.layer.as_object_layer().into_iter().flat_map(|layer| layer.objects());
        objects.extend(all.filter_map(|object| Some((role_of(&object)?, object, frame))));
    }
    // A link's owner is one of the starts, so those come first.
    objects.sort_by_key(|&(role, ..)| role != Role::Start);
    let mut found = Found::default();
    for (role, object, frame) in objects {
        found.add(role, &object, frame, grid).map_err(|cause| (object.id(), cause))?;
    }
    Ok(found)
}

impl Found {
    fn add(&mut self, role: Role, object: &Object, frame: Frame, grid: &Grid) -> Result<(), String> {
        let middle = |what: &str| {
            let (cell, width, height) = (frame.middle(object), grid.width(), grid.height());
            let outside = || format!("the {what} at {cell} is outside the map, which is {width} by {height} cells");
            grid.bounds().contains(cell).then_some(cell).ok_or_else(outside)
        };
        match role {
            Role::Start if self.starts.len() == Map::MAX_STARTS => {
                return Err(format!("a map has at most {} starts", Map::MAX_STARTS));
            }
            Role::Start => {
                let cell = middle("start")?;
                self.starts.push((whole(object, "player")?, cell));
                self.starts.sort_by_key(|&(player, _)| player.unwrap_or(u32::MAX));
            }
            Role::Resource => {
                let empty = "a resource's \"amount\" must be above 0; leave it out for the game's own";
                let cell = middle("resource")?;
                let amount = whole(object, "amount")?.map(|amount| NonZeroU32::new(amount).ok_or(empty));
                self.deposits.push(Deposit { cell, amount: amount.transpose()? });
            }
            Role::Link(_) if self.links.len() == Link::MAX => {
                return Err(format!("a map has at most {} links", Link::MAX));
            }
            Role::Link(kind) => self.links.push(lines::link(object, kind, frame, grid, &self.starts)?),
            Role::Waypoints => {
                let line = lines::waypoints(object, frame, grid)?;
                self.waypoint_count += line.len();
                if self.waypoint_count > Map::MAX_WAYPOINTS {
                    return Err(format!("a map has at most {} waypoints", Map::MAX_WAYPOINTS));
                }
                self.waypoints.push(line);
            }
        }
        Ok(())
    }
}

/// By an object's class, or else its tile's class, or else its name.
fn role_of(object: &Object) -> Option<Role> {
    let of_tile = object.get_tile().and_then(|tile| Some(tile.get_tile()?.user_type.clone())).unwrap_or_default();
    let is_line = matches!(object.shape, ObjectShape::Polyline { .. } | ObjectShape::Polygon { .. });
    // A picture of a gate, or an area that is only called "Bridge", is scenery.
    let is_meant =
        |role: &Role, may_be_way: bool| may_be_way || is_line || matches!(role, Role::Start | Role::Resource);
    let names = [(&object.user_type, object.get_tile().is_none()), (&of_tile, false), (&object.name, false)];
    names.into_iter().find_map(|(name, may_be_way)| role_named(name).filter(|role| is_meant(role, may_be_way)))
}

/// A number may follow, as in "Start 2".
fn role_named(name: &str) -> Option<Role> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || " _-#".contains(c)).trim();
    let others = [("start", Role::Start), ("resource", Role::Resource), ("waypoints", Role::Waypoints)];
    let mut all = others.into_iter().chain(LinkKind::NAMED.iter().map(|&(name, kind)| (name, Role::Link(kind))));
    all.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, role)| role)
}
