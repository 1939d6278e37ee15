//! Debug overlays of movement, for a viewer to draw over the match.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Layer, Navigator, Rect, RouteId, RouteSample};
use phalanx_scene::{DebugShape, DebugState, Overlay, UnitSprite, Viewpoint};

use super::group::Groups;
use super::links::Transits;
use super::task::Task;
use super::traffic::Jams;
use super::unit_paths::UnitPaths;
use super::{Body, Motion, Navigation};
use crate::{Clock, Owner, Position, UnitId, Units};

/// The most shapes in one overlay. Of more, it gets an even sample.
const MAX_SHAPES: usize = 5000;
const MAX_ROUTES: usize = 256;
const MAX_ROUTE_POINTS: usize = 256;
/// The most arrows of a field along the window's side.
const MAX_ARROWS: i32 = 64;
/// The time without progress after which a unit is drawn as stuck.
const STUCK_SECONDS: u16 = 2;

/// A moving unit, with the shared route that it follows.
struct OverlayUnit<'a> {
    id: UnitId,
    at: Vec2,
    body: &'a Body,
    motion: &'a Motion,
    route: Option<RouteId>,
    /// The map that it plans on.
    navigator: &'a Navigator,
    planner: usize,
}

/// Marks the sprites of units that are yielding, stuck or asleep.
pub(crate) fn add_debug_states(sprites: &mut [UnitSprite], world: &World) {
    let stuck_ticks = STUCK_SECONDS * world.resource::<Clock>().rate();
    for sprite in sprites {
        match world.unit::<Motion>(UnitId(sprite.id)) {
            Some(motion) if motion.is_yielding() => sprite.mood = DebugState::Yielding,
            Some(motion) if motion.stalled_ticks() > stuck_ticks && !motion.is_waiting_by_target() => {
                sprite.mood = DebugState::Stuck
            }
            Some(motion) if motion.is_asleep() => sprite.mood = DebugState::Asleep,
            _ => {}
        }
    }
}

/// Returns the shapes of the overlays that a viewpoint asks for.
pub(crate) fn debug_shapes(world: &World, viewpoint: &Viewpoint, window: Rect) -> Vec<DebugShape> {
    if viewpoint.overlays.is_empty() || window.is_empty() {
        return Vec::new();
    }
    let navigation = world.resource::<Navigation>();
    let groups = world.resource::<Groups>();
    let mover = |id: UnitId| {
        let &Position(at) = world.unit(id)?;
        let body = world.unit(id)?;
        let motion = world.unit::<Motion>(id)?;
        let group = groups.get(motion.group);
        let subgroup = group.and_then(|group| group.subgroups.get(usize::from(motion.subgroup)));
        let owner = group.map(|group| group.owner).or(world.unit(id).map(|&Owner(owner)| owner))?;
        Some(OverlayUnit {
            navigator: navigation.known_to(owner),
            planner: navigation.planner_index(owner),
            id,
            at,
            body,
            motion,
            route: subgroup.filter(|_| motion.task.is_travel()).and_then(|subgroup| subgroup.route),
        })
    };
    let movers = world.units().into_iter().filter_map(|(id, _)| mover(id));
    let movers: Vec<OverlayUnit> = movers.filter(|unit| window.contains(Cell::of(unit.at))).collect();
    let inspected = viewpoint.inspected.first().and_then(|&id| mover(UnitId(id)));
    let route_samples = route_samples(&movers);
    // Without a unit that is inspected, the largest group is the most likely to be of interest.
    let focus = inspected.as_ref().or(route_samples.first().copied()).or(movers.first());

    let navigator = focus.map_or(&**navigation, |unit| unit.navigator);

    let mut shapes = Vec::new();
    let mut add = |overlay, make: &dyn Fn() -> Vec<(Vec<Vec2>, i32)>| {
        if viewpoint.overlays.contains(&overlay) {
            let shape = |(points, weight): (Vec<Vec2>, i32)| DebugShape {
                overlay,
                points: points.into_iter().map(Vec2::to_bits).collect(),
                weight,
            };
            let all = make();
            let stride = all.len().div_ceil(MAX_SHAPES).max(1);
            shapes.extend(all.into_iter().step_by(stride).map(shape));
        }
    };
    add(Overlay::Routes, &|| {
        let units = inspected.iter().chain(route_samples.iter().copied()).take(MAX_ROUTES);
        let shared = units.filter(|unit| own_path(world, unit).is_none());
        let shared = shared.filter_map(|unit| Some((route_points(unit.navigator, unit.route?, unit.at), 0)));
        shared.chain(movers.iter().filter_map(|unit| own_path(world, unit)).take(MAX_ROUTES)).collect()
    });
    add(Overlay::Mesh, &|| {
        let (class, size) = focus.map_or_else(Default::default, |unit| (unit.body.class(), unit.body.size()));
        navigator.mesh(class, size).polygons(window).map(|corners| (corners, 0)).collect()
    });
    add(Overlay::Links, &|| {
        let count =
            |link| if navigation.is_link_open(link) { world.resource::<Transits>().count_in(link) as i32 } else { -1 };
        navigator.links().iter().zip(0..).map(|(link, number)| (vec![link.from, link.to], count(number))).collect()
    });
    add(Overlay::Costs, &|| costs(navigator, window));
    add(Overlay::Fields, &|| focus.and_then(|it| it.route).map_or_else(Vec::new, |it| field(navigator, it, window)));
    add(Overlay::Clusters, &|| clusters(navigator, focus.map(|unit| unit.body), window));
    add(Overlay::Slots, &|| movers.iter().filter_map(|unit| Some((vec![unit.at, slot(unit, groups)?], 0))).collect());
    add(Overlay::Congestion, &|| congestion(&movers, world.resource()));
    shapes
}

/// The first unit on each route, those of the most used routes first.
fn route_samples<'a>(movers: &'a [OverlayUnit<'a>]) -> Vec<&'a OverlayUnit<'a>> {
    let mut route_samples: BTreeMap<(usize, RouteId), (&OverlayUnit, u32)> = BTreeMap::new();
    for (unit, route) in movers.iter().filter_map(|unit| Some((unit, unit.route?))) {
        route_samples.entry((unit.planner, route)).or_insert((unit, 0)).1 += 1;
    }
    let mut route_samples: Vec<_> = route_samples.into_values().collect();
    route_samples.sort_by_key(|&(unit, count)| (std::cmp::Reverse(count), unit.id));
    route_samples.into_iter().map(|(unit, _)| unit).collect()
}

fn next_target(navigator: &Navigator, route: RouteId, at: Vec2) -> Option<Vec2> {
    match navigator.guide(route, at) {
        RouteSample::Go { target, .. } if target != at => Some(target),
        _ => None,
    }
}

/// The points of a route from `from` on, as far as it has been computed.
fn route_points(navigator: &Navigator, route: RouteId, from: Vec2) -> Vec<Vec2> {
    std::iter::successors(Some(from), |&at| next_target(navigator, route, at)).take(MAX_ROUTE_POINTS).collect()
}

/// The path that a unit has planned for itself, and a weight for its kind: 1 exact, 2 a vehicle's, 3 a scout's.
fn own_path(world: &World, unit: &OverlayUnit) -> Option<(Vec<Vec2>, i32)> {
    let paths = world.resource::<UnitPaths>();
    match paths.unit_path(unit.id).filter(|unit_path| unit_path.ahead().next().is_some()) {
        Some(unit_path) => {
            Some(([unit.at].into_iter().chain(unit_path.ahead()).collect(), 1 + i32::from(unit_path.is_rounded)))
        }
        None if paths.is_scouting(unit.body) => {
            Some((paths.scout_path(world, unit.id, *world.unit(unit.id)?, unit.body, unit.at)?, 3))
        }
        None => None,
    }
}

/// The extra costs in the window. Each run of like cells in a row is one rectangle.
fn costs(navigator: &Navigator, window: Rect) -> Vec<(Vec<Vec2>, i32)> {
    let cells = Vec::from_iter(navigator.cost_overlay_cells().filter(|&(cell, _)| window.contains(cell)));
    let corners = |run: &[(Cell, i32)]| {
        let (first, extra) = run[0];
        (vec![Vec2::from_ints(first.x, first.y), Vec2::from_ints(first.x + run.len() as i32, first.y + 1)], extra)
    };
    cells.chunk_by(|a, b| (a.0.offset(1, 0), a.1) == *b).map(corners).collect()
}

fn field(navigator: &Navigator, route: RouteId, window: Rect) -> Vec<(Vec<Vec2>, i32)> {
    let spacing = (window.width.max(window.height) + MAX_ARROWS - 1) / MAX_ARROWS;
    let lattice = |from: i32, to: i32| (from..to).filter(move |part| part % spacing == 0);
    let cells = lattice(window.y, window.bottom())
        .flat_map(|y| lattice(window.x, window.right()).map(move |x| Cell::new(x, y)));
    let arrow = |cell: Cell| Some((vec![cell.centre(), next_target(navigator, route, cell.centre())?], spacing));
    cells.filter(|&cell| !navigator.is_blocked(cell)).filter_map(arrow).collect()
}

fn clusters(navigator: &Navigator, body: Option<&Body>, window: Rect) -> Vec<(Vec<Vec2>, i32)> {
    let borders = |from: i32, to: i32| (from..=to).filter(|part| part % Layer::CLUSTER_SIDE == 0);
    let line =
        |from: (i32, i32), to: (i32, i32)| (vec![Vec2::from_ints(from.0, from.1), Vec2::from_ints(to.0, to.1)], 0);
    let mut lines =
        Vec::from_iter(borders(window.x, window.right()).map(|x| line((x, window.y), (x, window.bottom()))));
    lines.extend(borders(window.y, window.bottom()).map(|y| line((window.x, y), (window.right(), y))));
    if let Some(body) = body {
        // A node is the top left cell of the unit's square.
        let inset = Fx::HALF * (body.size().cells() - 1);
        let gates = navigator.layer(body.class(), body.size()).gates().filter(|gate| window.contains(gate[0]));
        lines.extend(gates.map(|gate| (gate.map(|node| node.centre() + Vec2::new(inset, inset)).into(), 1)));
    }
    lines
}

fn slot(unit: &OverlayUnit, groups: &Groups) -> Option<Vec2> {
    match unit.motion.task {
        Task::March => Some(groups.get(unit.motion.group)?.march.as_ref()?.slot(unit.motion.target)),
        Task::MoveToPoint => Some(unit.motion.target),
        _ => None,
    }
}

fn congestion(movers: &[OverlayUnit], jams: &Jams) -> Vec<(Vec<Vec2>, i32)> {
    const SIDE: i32 = 2;
    let mut delayed: BTreeMap<Cell, i32> = BTreeMap::new();
    for unit in movers.iter().filter(|unit| unit.route.is_some() && unit.motion.speed_loss() > Fx::HALF) {
        let cell = Cell::of(unit.at);
        *delayed.entry(Cell::new(cell.x / SIDE * SIDE, cell.y / SIDE * SIDE)).or_default() -= 1;
    }
    let squares = delayed.into_iter().map(|(cell, count)| (Rect::new(cell.x, cell.y, SIDE, SIDE), count));
    let corners = |area: Rect| vec![Vec2::from_ints(area.x, area.y), Vec2::from_ints(area.right(), area.bottom())];
    let queues = jams.iter().map(|jam| (jam.0, jam.1.ceil()));
    queues.chain(squares).map(|(area, weight)| (corners(area), weight)).collect()
}
