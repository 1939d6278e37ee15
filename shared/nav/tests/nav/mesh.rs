//! The mesh, against the grid and a visibility graph.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{AgentShape, Cell, Grid, MeshSearch, Navigator, Rect, Size, Terrain};

use crate::common::{AIR, GROUND, length, navigator, open_map, random_cell, random_edit, random_grid, random_point};
use crate::links::linked_map;
use crate::visibility::{Obstacles, VisibilityGraph};

const SHAPES: [AgentShape; 4] = [
    AgentShape::Point,
    AgentShape::Square(Size::Small),
    AgentShape::Square(Size::Medium),
    AgentShape::Square(Size::Large),
];
/// The tolerance for all the rounding of one path, in cells.
const ROUNDING: f64 = 0.04;

/// A strip of more than one tile, with pebbles: many corners in line, and many that touch.
fn pebble_map(seed: u64, size: Size) -> Navigator {
    let mut rng = Rng::new(seed);
    let (width, height) = if rng.chance(1, 2) { (72, 14) } else { (14, 72) };
    let mut grid = Grid::new(width, height).unwrap();
    for _ in 0..(40 + rng.below(160)) / (size.cells() * size.cells()) as u32 {
        let at = random_cell(&mut rng, grid.bounds());
        grid.fill(Rect::new(at.x, at.y, 1 + rng.range(0, 4) / 3, 1 + rng.range(0, 4) / 3), Terrain::WALL);
    }
    navigator(&grid)
}

fn open_node(rng: &mut Rng, nav: &Navigator, size: Size) -> Cell {
    nav.layer(GROUND, size).nearest_node(random_point(rng, nav.bounds()), None).unwrap()
}

fn open_place(rng: &mut Rng, nav: &Navigator, size: Size) -> Vec2 {
    nav.nearest_open(GROUND, size, random_point(rng, nav.bounds())).unwrap()
}

fn is_clear(obstacles: &Obstacles, corners: &[Vec2]) -> bool {
    corners.windows(2).all(|leg| obstacles.allow(leg[0], leg[1]))
}

#[test]
fn convex_polygons_cover_exactly_the_walkable_ground() {
    for (seed, shape) in (0..6).flat_map(|seed| SHAPES.map(|it| (seed, it))) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        (0..seed * 4).for_each(|_| random_edit(&mut rng, &mut nav));
        // Every edge lies at a half cell or just beside it, so samples at halves and quarters meet every piece.
        // A point's edges are at whole cells, where its polygons touch.
        let samples = Rect::new(0, 0, nav.bounds().width * 4, nav.bounds().height * 4);
        let mut counts = vec![0; samples.cells().count()];
        for corners in nav.mesh(GROUND, shape).polygons(nav.bounds()) {
            let turn = |at: usize| (corners[(at + 1) % 4] - corners[at]).cross(corners[(at + 2) % 4] - corners[at]);
            assert!(corners.len() == 4 && (0..4).all(|at| turn(at).to_bits() > 0), "{corners:?}");
            let [low, high] = [corners[0], corners[2]].map(|it| Cell::of(it * 4 - Vec2::new(Fx::EPSILON, Fx::EPSILON)));
            for sample in Rect::spanning(low.offset(1, 1), high).cells() {
                counts[(sample.y * samples.width + sample.x) as usize] += 1;
            }
        }
        for (sample, count) in samples.cells().zip(counts) {
            let reach = if shape == AgentShape::Point { 0 } else { shape.size().cells() * 2 };
            let cell = |by: i32| Cell::new((sample.x + by) >> 2, (sample.y + by) >> 2);
            let fits = Rect::spanning(cell(-reach), cell((reach - 1).max(0))).cells().all(|it| nav.is_open(GROUND, it));
            assert_eq!(count, i32::from(fits), "seed {seed}, {shape:?}, at {sample} quarters");
        }
    }
}

#[test]
fn a_window_gives_the_polygons_that_overlap_it() {
    let (nav, mut rng) = (navigator(&random_grid(2)), Rng::new(2));
    for shape in SHAPES {
        let mesh = nav.mesh(GROUND, shape);
        assert_eq!(mesh.polygons(nav.bounds().grown(1 << 20)).count(), mesh.polygon_count());
        assert_eq!(mesh.polygons(Rect::new(i32::MAX, -9, 5, 5)).count(), 0);
        for _ in 0..20 {
            let window = Rect::spanning(random_cell(&mut rng, nav.bounds()), random_cell(&mut rng, nav.bounds()));
            let cells =
                |it: &[Vec2]| Rect::spanning(Cell::of(it[0]), Cell::of(it[2] - Vec2::new(Fx::EPSILON, Fx::EPSILON)));
            assert!(mesh.polygons(window).eq(mesh.polygons(nav.bounds()).filter(|it| cells(it).overlaps(window))));
        }
    }
}

#[test]
fn paths_are_clear_and_the_optimal_ones_are_shortest() {
    let (mut shortest_sum, mut funnel_sum) = (0.0, 0.0);
    for seed in 0..40 {
        let (shape, mut rng) = (SHAPES[[0, 1, 0, 2, 3][seed as usize % 5]], Rng::new(seed));
        let size = shape.size();
        let nav = if seed < 30 { pebble_map(seed, size) } else { navigator(&random_grid(seed)) };
        let (graph, obstacles) = (VisibilityGraph::of(&nav, shape), Obstacles::of(&nav, shape));
        for query in 0..30 {
            let [from, to] = [0; 2].map(|_| match query % 3 {
                0 => open_place(&mut rng, &nav, size),
                _ => shape.centre_of(open_node(&mut rng, &nav, size)),
            });
            let (shortest, case) = (graph.shortest(from, to, &[]), format!("seed {seed}, from {from} to {to}"));
            let paths = [MeshSearch::Optimal, MeshSearch::Funnel].map(|it| nav.mesh(GROUND, shape).path(it, from, to));
            assert!(paths.iter().all(|path| path.is_some() == shortest.is_some()), "{case}");
            let (Some(shortest), [Some(optimal), Some(funnel)]) = (shortest, paths) else { continue };
            for path in [&optimal, &funnel] {
                assert!(path[0] == from && path.last() == Some(&to) && is_clear(&obstacles, path), "{case}: {path:?}");
            }
            assert!((length(&optimal) - shortest).abs() < ROUNDING, "{case}: {optimal:?} is not {shortest} long");
            (shortest_sum, funnel_sum) = (shortest_sum + shortest, funnel_sum + length(&funnel));
            if shape != AgentShape::Point {
                let path = nav.exact_path(GROUND, size, from, to, u32::MAX);
                assert!(!path.partial && (length(&path.corners) - shortest).abs() < ROUNDING, "{case}");
            }
        }
    }
    assert!(funnel_sum < shortest_sum * 1.04, "{funnel_sum} against {shortest_sum}");
}

#[test]
fn a_point_does_not_pass_between_walls_that_meet_at_a_corner() {
    let nav = open_map(4, 4, &[Rect::new(2, 0, 1, 2), Rect::new(1, 2, 1, 2)]);
    for search in [MeshSearch::Optimal, MeshSearch::Funnel] {
        let path = |to: Cell| nav.mesh(GROUND, AgentShape::Point).path(search, Cell::new(1, 1).centre(), to.centre());
        assert_eq!([path(Cell::new(2, 2)), path(Cell::new(2, 1)), path(Cell::new(-7, 900))], [None, None, None]);
    }
}

#[test]
fn each_size_takes_the_first_gap_that_it_fits() {
    let nav = open_map(20, 40, &[Rect::new(9, 0, 2, 4), Rect::new(9, 5, 2, 7), Rect::new(9, 14, 2, 16)]);
    let (from, to) = (Vec2::from_ints(3, 4), Vec2::from_ints(17, 4));
    for (size, gap) in Size::ALL.into_iter().zip([4, 13, 31]) {
        let corners = nav.exact_path(GROUND, size, from, to, 8000).corners;
        assert_eq!(corners.iter().map(|it| (it.y + Fx::ratio(1, 8)).floor()).max(), Some(gap), "{corners:?}");
    }
    assert_eq!(nav.exact_path(AIR, Size::Large, from, to, 8000).corners, [from, to]);
}

#[test]
fn any_budget_gives_a_clear_path_to_every_goal_that_can_be_reached() {
    let mut kinds = [0; 3];
    for (seed, size) in (0..6).flat_map(|seed| Size::ALL.map(|size| (seed, size))) {
        let (nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        for _ in 0..25 {
            let (from, to) = (open_place(&mut rng, &nav, size), random_point(&mut rng, nav.bounds()));
            let best = nav.exact_path(GROUND, size, from, to, u32::MAX);
            assert_eq!(nav.exact_path(GROUND, size, from, to, best.steps), best);
            let fits = nav.mesh(GROUND, size).contains(to);
            assert!(!fits || best.partial != nav.same_region(GROUND, size, from, to));
            for most in [0, 1, 2, 4, 6, 8].map(|eighths| best.steps * eighths / 8) {
                let path = nav.exact_path(GROUND, size, from, to, most);
                let is_free = |leg: &[Vec2]| nav.can_walk(GROUND, leg[0], leg[1], size.radius());
                assert!(path.steps <= most && path.corners[0] == from && path.corners.windows(2).all(is_free));
                assert_eq!(path.partial, path.corners.last() != Some(&to));
                assert_eq!(path.partial, best.partial);
                assert!(length(&path.corners) + ROUNDING >= length(&best.corners));
                kinds[if path.partial { 0 } else { 1 + usize::from(path.corners == best.corners) }] += 1;
            }
        }
    }
    assert!(kinds.iter().all(|&count| count > 20), "partial, whole and shortest: {kinds:?}");
}

#[test]
fn ends_where_the_unit_does_not_fit_are_met_halfway() {
    let nav = open_map(20, 20, &[Rect::new(5, 5, 10, 10)]);
    let path = |from, to| nav.exact_path(GROUND, Size::Small, from, to, 8000);
    let (open, by_wall) = (Vec2::from_ints(17, 10), Vec2::new(Fx::ratio(19, 4), Fx::from_int(10)));
    let away = path(by_wall, open);
    assert!(!away.partial && away.corners[0] == by_wall && away.corners[1].x == Fx::ratio(9, 2));
    assert!(path(open, Vec2::from_ints(7, 10)).partial);
    for lost in [Vec2::from_ints(10, 10), Vec2::new(Fx::MAX, -Fx::MAX)] {
        assert!(path(lost, open).partial && path(lost, open).corners == [lost] && path(open, lost).partial);
    }
}

#[test]
fn a_repaired_mesh_answers_as_a_fresh_one() {
    for seed in 0..6 {
        let (grid, mut rng) = (random_grid(seed), Rng::new(seed));
        let mut nav = navigator(&grid);
        for _ in 0..4 {
            SHAPES.into_iter().for_each(|shape| _ = nav.mesh(GROUND, shape));
            (0..8).for_each(|_| random_edit(&mut rng, &mut nav));
            let (mut restored, mut edited) = (navigator(&grid), grid.clone());
            restored.restore(nav.state()).unwrap();
            for cell in grid.bounds().cells() {
                let kind = if nav.is_open(GROUND, cell) { Terrain::GROUND } else { Terrain::WALL };
                edited.fill(Rect::spanning(cell, cell), kind);
            }
            for (other, shape) in [&restored, &navigator(&edited)].into_iter().flat_map(|it| SHAPES.map(|f| (it, f))) {
                let ([ours, theirs], size) = ([&nav, other].map(|it| it.mesh(GROUND, shape)), shape.size());
                assert!(ours.polygons(nav.bounds()).eq(theirs.polygons(nav.bounds())), "seed {seed}, {shape:?}");
                for most in [40, 200, 1000, 8000] {
                    let [from, to] = [0; 2].map(|_| open_place(&mut rng, &nav, size));
                    assert_eq!(ours.path(MeshSearch::Optimal, from, to), theirs.path(MeshSearch::Optimal, from, to));
                    // With too few steps it is the hierarchy's path, and the edited grid has other costs.
                    let most = if std::ptr::eq(other, &restored) { most } else { u32::MAX };
                    assert_eq!(
                        nav.exact_path(GROUND, size, from, to, most),
                        other.exact_path(GROUND, size, from, to, most)
                    );
                }
            }
        }
    }
}

#[test]
fn journeys_agree_with_dijkstra() {
    let mut through_links = 0;
    for seed in 0..12 {
        let ((nav, mut rng), shape) = (linked_map(seed), SHAPES[seed as usize % 4]);
        let (size, graph) = (shape.size(), VisibilityGraph::of(&nav, shape));
        let (shortcuts, cell) = (nav.shortcuts(GROUND, size, |_| true), f64::from(nav.layer(GROUND, size).cell_cost()));
        let links =
            shortcuts.iter().map(|it| ([it.from, it.to].map(|end| size.centre_of(end)), f64::from(it.cost) / cell));
        let links = Vec::from_iter(links);
        for _ in 0..12 {
            let ends = [0; 2].map(|_| open_node(&mut rng, &nav, size));
            let [from, to] = ends.map(|end| size.centre_of(end));
            let shortest = graph.shortest(from, to, &links);
            for search in [MeshSearch::Optimal, MeshSearch::Funnel] {
                let journey = nav.mesh_journey(GROUND, shape, search, &shortcuts, ends);
                assert_eq!(journey.is_some(), shortest.is_some());
                let Some((journey, shortest)) = journey.zip(shortest) else { continue };
                let (mut at, mut total) = (from, 0.0);
                for (number, stage) in journey.stages.iter().enumerate() {
                    let link = shortcuts.iter().position(|it| journey.hops.get(number) == Some(&it.hop));
                    let ([mouth, exit], cost) = link.map_or(([to; 2], 0.0), |link| links[link]);
                    assert_eq!([stage[0], stage[stage.len() - 1]], [at, mouth]);
                    (at, total) = (exit, total + length(stage) + cost);
                }
                assert!(at == to && (journey.cost as f64 / cell - total).abs() < ROUNDING);
                assert!(total > shortest - ROUNDING && (search == MeshSearch::Funnel || total < shortest + ROUNDING));
                through_links += usize::from(!journey.hops.is_empty());
            }
        }
    }
    assert!(through_links > 50, "{through_links}");
}

#[test]
fn the_widest_map_overflows_nothing() {
    let side = Grid::MAX_SIDE as i32;
    let nav = open_map(Grid::MAX_SIDE, 70, &[Rect::new(0, 20, side - 3, 1), Rect::new(3, 50, side, 1)]);
    let (from, to) = (Vec2::from_ints(2, 2), Vec2::from_ints(side - 2, 68));
    for size in Size::ALL {
        let path = nav.exact_path(GROUND, size, from, to, u32::MAX);
        assert!(!path.partial && (length(&path.corners) / f64::from(3 * side) - 1.0).abs() < 0.002);
    }
}
