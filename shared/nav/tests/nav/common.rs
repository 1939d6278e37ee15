//! Maps and walkers for the tests.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{
    AreaPenalty, Cell, Class, Grid, MoveClass, Navigator, Rect, RouteId, RouteRequest, RouteSample, Size, Terrain,
};

pub(crate) const GROUND: Class = Class(0);
pub(crate) const AIR: Class = Class(1);

pub(crate) fn navigator(grid: &Grid) -> Navigator {
    Navigator::new(grid, &[MoveClass::ground(), MoveClass::air()]).unwrap()
}

/// Open ground with some walls.
pub(crate) fn open_map(width: u32, height: u32, walls: &[Rect]) -> Navigator {
    let mut grid = Grid::new(width, height).unwrap();
    walls.iter().for_each(|&wall| grid.fill(wall, Terrain::WALL));
    navigator(&grid)
}

pub(crate) fn random_cell(rng: &mut Rng, bounds: Rect) -> Cell {
    Cell::new(rng.range(0, bounds.width - 1), rng.range(0, bounds.height - 1))
}

pub(crate) fn random_point(rng: &mut Rng, bounds: Rect) -> Vec2 {
    let mut along = |side| rng.between(Fx::ZERO, Fx::from_int(side) - Fx::EPSILON);
    Vec2::new(along(bounds.width), along(bounds.height))
}

/// A pebble, a block or a long wall, which may hang over the edge.
pub(crate) fn random_rect(rng: &mut Rng, bounds: Rect) -> Rect {
    let (most_x, most_y) = *rng.pick(&[(1, 1), (9, 9), (40, 2), (2, 40)]).unwrap();
    let at = random_cell(rng, bounds);
    Rect::new(at.x - 3, at.y - 3, rng.range(1, most_x), rng.range(1, most_y))
}

pub(crate) fn random_penalty(rng: &mut Rng, bounds: Rect) -> AreaPenalty {
    AreaPenalty { area: random_rect(rng, bounds).grown(2), extra: Fx::from_int(rng.range(1, 150)) }
}

/// A random map. Even seeds have walls alone, and odd ones terrain of all costs.
pub(crate) fn random_grid(seed: u64) -> Grid {
    let mut rng = Rng::new(seed);
    let mut grid = Grid::new(40 + rng.below(90), 40 + rng.below(90)).unwrap();
    let kinds = [Terrain::WALL, Terrain::WATER, Terrain::ROAD, Terrain::ROUGH];
    for _ in 0..grid.width() * grid.height() / (80 + rng.below(250)) {
        let kind = *rng.pick(&kinds[..if seed.is_multiple_of(2) { 2 } else { 4 }]).unwrap();
        grid.fill(random_rect(&mut rng, grid.bounds()), kind);
    }
    grid
}

pub(crate) fn random_edit(rng: &mut Rng, nav: &mut Navigator) {
    let rect = random_rect(rng, nav.bounds());
    match rng.below(7) {
        0..3 => nav.block(rect),
        3 => nav.clear(rect),
        4 => nav.reset(rect.grown(6)),
        5 => nav.unblock(rect.grown(6)),
        _ => nav.set_terrain(rect, rng.pick(&Terrain::NAMED).unwrap().1),
    }
}

pub(crate) fn order_to(size: Size, goal: Vec2) -> RouteRequest {
    RouteRequest::new(GROUND, size, goal)
}

/// Requests a route from so many starts that it is a flow field.
pub(crate) fn request_field(nav: &mut Navigator, size: Size, goal: Vec2, start: Vec2) -> RouteId {
    let crowd = Rect::new(-2, -2, 5, 5).cells().map(|at| start + Vec2::from_ints(at.x, at.y));
    nav.request(order_to(size, goal), &Vec::from_iter([start].into_iter().chain(crowd)))
}

/// The target at a place, after asking for it if need be. `None` if there is no path.
pub(crate) fn target(nav: &mut Navigator, route: RouteId, at: Vec2) -> Option<Vec2> {
    if nav.guide(route, at) == RouteSample::NotReady {
        nav.want(route, at);
        nav.advance(Navigator::DEFAULT_BUDGET);
    }
    match nav.guide(route, at) {
        RouteSample::Go { target, .. } => Some(target),
        RouteSample::NoWay => None,
        RouteSample::NotReady => panic!("{at} was asked for and is not ready"),
    }
}

/// Follows a route as a unit does: in small steps, looking again after each, and sliding along walls.
pub(crate) fn walk(nav: &mut Navigator, route: RouteId, start: Vec2, radius: Fx) -> Vec<Vec2> {
    let goal = nav.goal(route).unwrap().point;
    walk_until(nav, route, start, radius, |at| at.is_within(Fx::ratio(1, 5), goal))
}

pub(crate) fn walk_until(
    nav: &mut Navigator,
    route: RouteId,
    start: Vec2,
    radius: Fx,
    is_there: impl Fn(Vec2) -> bool,
) -> Vec<Vec2> {
    let (goal, step) = (nav.goal(route).unwrap().point, Fx::ratio(1, 5));
    let (mut trajectory, mut at) = (vec![start], start);
    while !is_there(at) {
        let target = target(nav, route, at).unwrap_or_else(|| panic!("no way at {at}, from {start} to {goal}"));
        at += (target - at).clamp_length(step);
        for cell in
            Rect::spanning(Cell::of(at), Cell::of(at)).grown(2).cells().filter(|&cell| !nav.is_open(GROUND, cell))
        {
            let (away, distance) = (at - nearest_in(cell, at)).direction_and_length();
            at += away * (radius - distance).max(Fx::ZERO);
        }
        trajectory.push(at);
        assert!(trajectory.len() < 20_000, "stuck at {at} heading for {target}, from {start} to {goal}");
    }
    trajectory
}

/// The point of a cell that is nearest to another point.
pub(crate) fn nearest_in(cell: Cell, point: Vec2) -> Vec2 {
    let along = |part: Fx, low: i32| part.clamp(Fx::from_int(low), Fx::from_int(low + 1));
    Vec2::new(along(point.x, cell.x), along(point.y, cell.y))
}

pub(crate) fn length(trajectory: &[Vec2]) -> f64 {
    trajectory.windows(2).map(|pair| pair[0].distance(pair[1]).to_f64()).sum()
}
