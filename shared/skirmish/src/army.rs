//! Places the armies at the start of a match.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Navigator, Rect};
use phalanx_sim::{Body, Motion, Navigation, Owner, Position, Units};

use crate::unit::Weapon;
use crate::{Health, Kind, Rules};

/// Gives each player the rules' army, packed around its start with the largest units in the middle.
pub(crate) fn deploy(world: &mut World, rules: &Rules, starts: &[Cell]) {
    let mut kinds: Vec<Kind> = rules.kinds().filter(|&kind| rules.unit(kind).at_start > 0).collect();
    kinds.sort_by_key(|&kind| Reverse(rules.unit(kind).body.radius()));
    let mut taken = BTreeSet::new();
    for (player, &start) in (0..).map(PlayerId).zip(starts) {
        for &kind in &kinds {
            let unit = rules.unit(kind);
            let mut places = free_places(world.resource::<Navigation>(), &unit.body, start, unit.at_start, &mut taken);
            // Those for whom there is no room start in a heap, and spread out as far as they can.
            places.resize(unit.at_start as usize, start.centre());
            for place in places {
                let movement = (Owner(player), Position(place), unit.body, Motion::default());
                world.spawn_unit((movement, kind, Health(unit.health), Weapon::default()));
            }
        }
    }
}

/// Up to `count` places for a body, the fewest steps from `start`. Their cells are added to `taken`.
fn free_places(
    navigator: &Navigator,
    body: &Body,
    start: Cell,
    count: u32,
    taken: &mut BTreeSet<(i32, i32)>,
) -> Vec<Vec2> {
    // Looking towards the middle of the map first gives mirrored starts mirrored armies.
    let bounds = navigator.bounds();
    let inwards = |part: i32, side: i32| if 2 * part < side { 1 } else { -1 };
    let (dx, dy) = (inwards(start.x, bounds.width), inwards(start.y, bounds.height));
    let side = body.size().cells();

    let (mut places, mut seen, mut queue) = (Vec::new(), BTreeSet::from([(start.x, start.y)]), VecDeque::from([start]));
    while let Some(cell) = queue.pop_front().filter(|_| places.len() < count as usize) {
        let square = Rect::spanning(cell, cell.offset(dx * (side - 1), dy * (side - 1)));
        if square.cells().all(|cell| navigator.is_open(body.class(), cell) && !taken.contains(&(cell.x, cell.y))) {
            taken.extend(square.cells().map(|cell| (cell.x, cell.y)));
            places.push(Vec2::from_ints(square.x, square.y) + Vec2::from_ints(side, side) * Fx::HALF);
        }
        let neighbours = [(dx, 0), (0, dy), (-dx, 0), (0, -dy)].map(|(x, y)| cell.offset(x, y));
        queue.extend(
            neighbours
                .into_iter()
                .filter(|&next| navigator.is_open(body.class(), next) && seen.insert((next.x, next.y))),
        );
    }
    places
}
