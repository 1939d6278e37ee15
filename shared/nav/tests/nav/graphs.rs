//! The classic searches, on layers and on waypoints.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::graph::{self, Graph, Heuristic, Waypoints};
use phalanx_nav::{Cell, Rect, Size};

use crate::common::*;

#[test]
fn each_heuristic_measures_its_own_distance() {
    let all = [Heuristic::Manhattan, Heuristic::Chebyshev, Heuristic::Octile, Heuristic::Euclidean];
    assert_eq!(all.map(|heuristic| heuristic.distance(Cell::new(1, 9), Cell::new(4, 5), 70)), [490, 280, 367, 350]);
}

#[test]
fn astar_is_exact_and_weighted_astar_keeps_its_bound_with_less_work() {
    let (mut plain_work, mut weighted_work) = (0, 0);
    for seed in 0..12 {
        let (nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let layer = nav.layer(GROUND, Size::Small);
        let start = layer.nearest_node(random_point(&mut rng, nav.bounds()), None).unwrap();
        let goal = layer.nearest_node(random_point(&mut rng, nav.bounds()), layer.region(start)).unwrap();
        let least = graph::dijkstra(layer, start, |node| node == goal).unwrap().cost;
        assert_eq!(layer.field([goal]).cost(start), Some(least));
        let search = |heuristic, weight| {
            let estimates = std::cell::Cell::new(0);
            let estimate = |node| {
                estimates.set(estimates.get() + 1);
                layer.estimate(heuristic, node, goal)
            };
            let path = graph::weighted_astar(layer, start, goal, estimate, weight).unwrap();
            assert_eq!(layer.path_cost(&path.nodes), Some(path.cost));
            (path, estimates.get())
        };
        for heuristic in [Heuristic::Chebyshev, Heuristic::Octile, Heuristic::Euclidean] {
            let [(plain, work), (weighted, less)] = [Fx::ONE, Fx::ratio(3, 2)].map(|weight| search(heuristic, weight));
            assert_eq!((plain.cost, plain.lower_bound), (least, least));
            assert!(weighted.lower_bound <= least && 2 * weighted.cost <= 3 * weighted.lower_bound, "{weighted:?}");
            (plain_work, weighted_work) = (plain_work + work, weighted_work + less);
        }
        assert!(search(Heuristic::Manhattan, Fx::ONE).0.cost * 99 <= least * 140);
    }
    assert!(weighted_work * 3 < plain_work * 2, "{weighted_work} estimates against {plain_work}");
}

#[test]
fn traversals_cover_the_regions_that_the_hierarchy_knows() {
    let nav = navigator(&random_grid(4));
    let layer = nav.layer(GROUND, Size::Large);
    let names = graph::regions(layer);
    let name = |node| names[layer.number(node).unwrap() as usize];
    let start = layer.nearest_node(Vec2::from_ints(20, 20), None).unwrap();
    let expected = Vec::from_iter(nav.bounds().cells().filter(|&node| layer.connects(start, node)));
    assert_eq!(Vec::from_iter(nav.bounds().cells().filter(|&node| name(node) == name(start))), expected);
    for visits in [Vec::from_iter(graph::breadth_first(layer, start)), graph::depth_first(layer, start).collect()] {
        let mut nodes = Vec::from_iter(visits.iter().map(|visit| visit.node));
        nodes.sort_by_key(|node| (node.y, node.x));
        assert_eq!(nodes, expected);
    }
    assert_eq!(graph::breadth_first(layer, Cell::new(-1, 0)).count(), 0);
}

#[test]
fn waypoints_are_searched_by_edges_by_depth_and_by_cost() {
    let mut net = Waypoints::default();
    let places = [(0, 0), (3, 1), (6, 1), (9, 0), (4, 30), (50, 50)];
    let [start, a, b, goal, far, island] = places.map(|(x, y)| net.add(Vec2::from_ints(x, y)));
    [(start, a), (a, b), (b, goal), (start, far), (far, goal)].into_iter().for_each(|(from, to)| net.link(from, to));
    net.link_one_way(island, start, 5);

    let order = |visit: graph::Visit<_>| (visit.node, visit.depth);
    let by_breadth = Vec::from_iter(graph::breadth_first(&net, start).map(order));
    assert_eq!(by_breadth, [(start, 0), (a, 1), (far, 1), (b, 2), (goal, 2)]);
    let by_depth = Vec::from_iter(graph::depth_first(&net, start).map(order));
    assert_eq!(by_depth, [(start, 0), (a, 1), (b, 2), (goal, 3), (far, 4)]);
    assert_eq!(graph::astar(&net, start, goal, |at| net.distance(at, goal)).unwrap().nodes, [start, a, b, goal]);
    assert_eq!(graph::dijkstra(&net, start, |at| at == island), None);
    assert_eq!(graph::dijkstra(&net, island, |at| at == start).unwrap().cost, 5);
    assert_eq!(net.nearest(Vec2::from_ints(5, 20)), Some(far));
}

#[test]
fn a_path_is_pulled_taut_round_walls_but_not_off_a_road() {
    let mut nav = open_map(60, 40, &[Rect::new(30, 0, 2, 25)]);
    let (start, goal) = (Cell::new(3, 4), Cell::new(55, 9));
    let layer = nav.layer(GROUND, Size::Small);
    let corners = layer.corners(&layer.astar(start, goal).unwrap());
    assert!(corners.len() <= 5 && (corners[0], corners[corners.len() - 1]) == (start, goal), "{corners:?}");
    assert!(corners.windows(2).all(|pair| nav.can_walk(GROUND, pair[0].centre(), pair[1].centre(), Fx::HALF)));

    nav.set_terrain(nav.bounds(), phalanx_nav::Terrain::ROUGH);
    nav.set_terrain(Rect::new(0, 15, 60, 1), phalanx_nav::Terrain::ROAD);
    let layer = nav.layer(GROUND, Size::Small);
    assert!(layer.corners(&layer.astar(start, goal).unwrap()).iter().filter(|corner| corner.y == 15).count() >= 2);
}
