//! The place where a trained unit comes out of its building.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use phalanx_lockstep::PlayerId;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Layer, Rect};
use phalanx_sim::{Body, Footprint, Navigation};

/// A region with this many nodes is no pocket.
const OPEN_GROUND_NODES: usize = 1024;

/// Finds the free position along a building's sides that is nearest on foot to the rally point. If none leads there, it
/// takes the largest region, so that the unit is not shut into a pocket. `None` if there is no room.
pub(super) fn exit_point(
    navigation: &Navigation,
    player: PlayerId,
    building: Footprint,
    body: &Body,
    rally: Option<Vec2>,
) -> Option<Vec2> {
    let (class, size) = (body.class(), body.size());
    let known_map = navigation.known_to(player);
    let layer = known_map.layer(class, size);
    let side = size.cells();
    let cells = building.0;
    // It touches the building, so no wall is between.
    let above = (cells.x - side + 1..cells.right()).flat_map(|x| [(x, cells.y - side), (x, cells.bottom())]);
    let beside = (cells.y - side + 1..cells.bottom()).flat_map(|y| [(cells.x - side, y), (cells.right(), y)]);
    let is_free =
        |node: &Cell| Rect::new(node.x, node.y, side, side).cells().all(|cell| navigation.is_open(class, cell));
    let mut exits = Vec::from_iter(above.chain(beside).map(|(x, y)| Cell::new(x, y)).filter(is_free));

    let mut towards = rally.unwrap_or(Footprint(navigation.bounds()).centre());
    // The way back from the rally point is the same, but for links, which are turned round.
    let mut shortcuts = navigation.shortcuts_for(player, body);
    for shortcut in &mut shortcuts {
        std::mem::swap(&mut shortcut.from, &mut shortcut.to);
    }
    let on_foot = rally.and_then(|rally| known_map.nearest_area((class, size), rally, &[cells], &shortcuts));
    let is_joined = |exit: &Cell| on_foot.is_some_and(|it| layer.connects(*exit, size.node_at(it.point)));
    if let Some(nearest) = on_foot.filter(|_| exits.iter().any(is_joined)) {
        exits.retain(is_joined);
        towards = nearest.point;
    }

    let has_one_region = exits.iter().all(|&exit| layer.region(exit) == layer.region(exits[0]));
    let mut rooms = BTreeMap::new();
    let middle = building.centre();
    let rank = |&exit: &Cell| {
        let room =
            if has_one_region { 0 } else { *rooms.entry(layer.region(exit)).or_insert_with(|| room_at(layer, exit)) };
        let at = size.centre_of(exit);
        // A tie goes to the left, so that rotated starts make the same choice.
        (Reverse(room), (towards - at).length_squared(), (towards - middle).cross(at - middle))
    };
    exits.into_iter().min_by_key(rank).map(|exit| size.centre_of(exit))
}

/// The number of nodes in a node's region, up to [`OPEN_GROUND_NODES`].
fn room_at(layer: &Layer, start: Cell) -> usize {
    let mut found = BTreeSet::from([start]);
    let mut open = vec![start];
    while let Some(node) = open.pop().filter(|_| found.len() < OPEN_GROUND_NODES) {
        for next in [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(dx, dy)| node.offset(dx, dy)) {
            if layer.is_open(next) && found.insert(next) {
                open.push(next);
            }
        }
    }
    found.len().min(OPEN_GROUND_NODES)
}
