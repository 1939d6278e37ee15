//! The contraction hierarchy, beside Dijkstra's algorithm on the same portal graph.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_math::Rng;
use phalanx_nav::{Cell, Layer, PortalGraph, Rect, Size};

use crate::common::*;

fn dijkstra(graph: PortalGraph<'_>, start: Cell, goal: Cell) -> Option<u32> {
    let mut edges: BTreeMap<u32, Vec<(u32, u32)>> = BTreeMap::new();
    for ([from, to], cost) in graph.edges() {
        edges.entry(from).or_default().push((to, cost));
    }
    let mut open = BTreeSet::from_iter(graph.exits(start).into_iter().map(|(portal, cost)| (cost, portal)));
    let mut settled = BTreeMap::new();
    while let Some((cost, portal)) = open.pop_first() {
        if *settled.entry(portal).or_insert(cost) == cost {
            open.extend(edges.remove(&portal).into_iter().flatten().map(|(to, more)| (cost + more, to)));
        }
    }
    graph.exits(goal).into_iter().filter_map(|(portal, cost)| Some(settled.get(&portal)? + cost)).min()
}

/// Checks one query, and returns whether it went through the contraction hierarchy.
fn check(layer: &Layer, start: Cell, goal: Cell) -> bool {
    let graph = layer.portal_graph();
    let path = layer.ch_path(start, goal);
    assert_eq!(path.is_some(), layer.connects(start, goal));
    let Some(path) = path else { return false };
    assert_eq!((path[0], path[path.len() - 1]), (start, goal));
    let [cost, optimum] =
        [path, layer.astar(start, goal).unwrap()].map(|path| layer.path_cost(&path).expect("walkable"));
    assert!(cost <= optimum + optimum / 4, "{cost} from {start} to {goal}, and {optimum} at best");
    let Some((cost, portals)) = graph.shortest_path(start, goal) else { return false };
    assert_eq!(Some(cost), dijkstra(graph, start, goal), "from {start} to {goal}");
    let edges = graph.edges();
    let edge = |ends: &[u32]| edges.iter().filter(|edge| edge.0 == ends).map(|edge| edge.1).min().unwrap();
    let exit = |node, portal: u32| graph.exits(node).into_iter().find(|exit| exit.0 == portal).unwrap().1;
    let between: u32 = portals.windows(2).map(edge).sum();
    assert_eq!(exit(start, portals[0]) + between + exit(goal, portals[portals.len() - 1]), cost);
    true
}

#[test]
fn its_paths_are_the_cheapest_of_the_portal_graph_after_every_edit() {
    let mut contracted = 0;
    for (seed, size) in (0..24).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        for _ in 0..10 {
            let layer = nav.layer(GROUND, size);
            for _ in 0..4 {
                let [start, goal] = [(); 2].map(|()| layer.nearest_node(random_point(&mut rng, layer.bounds()), None));
                contracted += u32::from(check(layer, start.unwrap(), goal.unwrap()));
            }
            random_edit(&mut rng, &mut nav);
        }
    }
    assert!(contracted > 400, "{contracted}");
}

#[test]
fn an_edit_of_a_clone_leaves_the_original_as_it_was() {
    let (original, start, goal) = (open_map(100, 40, &[]), Cell::new(2, 2), Cell::new(97, 2));
    let straight = original.layer(GROUND, Size::Small).ch_path(start, goal);
    let mut walled = original.clone();
    walled.block(Rect::new(50, 0, 2, 38));
    assert!(check(walled.layer(GROUND, Size::Small), start, goal));
    assert_eq!(original.layer(GROUND, Size::Small).ch_path(start, goal), straight);
}
