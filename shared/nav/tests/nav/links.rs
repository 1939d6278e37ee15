//! Links, against Dijkstra's algorithm on the grid with their edges added.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::graph::{Graph, dijkstra};
use phalanx_nav::{
    Algorithm, Cell, Choice, Grid, Layer, LinkKind, LinkSearchResult, Navigator, OffMeshLink, Rect, ResolvedLinkEdge,
    Size, Terrain,
};

use crate::common::{GROUND, navigator, random_cell, random_edit, random_grid};

/// A layer with link edges added, as a graph.
pub(crate) struct LinkedLayer<'a>(pub &'a Layer, pub &'a [ResolvedLinkEdge]);

impl Graph for LinkedLayer<'_> {
    type Node = Cell;

    fn node_count(&self) -> u32 {
        self.0.node_count()
    }

    fn number(&self, node: Cell) -> Option<u32> {
        self.0.number(node)
    }

    fn node(&self, number: u32) -> Cell {
        self.0.node(number)
    }

    fn edges(&self, from: Cell, mut visit: impl FnMut(Cell, u32)) {
        self.0.edges(from, &mut visit);
        self.1.iter().filter(|it| it.from == from).for_each(|it| visit(it.to, it.cost));
    }
}

/// A random map with links of every kind, of which many cost far less than they are long, and some nothing.
pub(crate) fn linked_map(seed: u64) -> (Navigator, Rng) {
    let (grid, mut rng, mut links) = (random_grid(seed), Rng::new(seed + 100), Vec::new());
    while links.len() < 3 + seed as usize % 9 {
        let [from, to] = [0; 2].map(|_| random_cell(&mut rng, grid.bounds()).centre());
        let mut link = OffMeshLink::new("a link", rng.pick(LinkKind::NAMED).unwrap().1, from, to);
        link.cost = *rng.pick(&[Fx::ZERO, Fx::from_int(5), link.cost / 2, link.cost]).unwrap();
        link.largest = *rng.pick(&Size::ALL).unwrap();
        links.extend(link.check(&grid).is_ok().then_some(link));
    }
    (navigator(&grid).with_links(&grid, &links).unwrap(), rng)
}

#[test]
fn every_method_agrees_with_dijkstra() {
    let (mut through_links, mut excess) = (0, [0.0; 3]);
    for seed in 0..12 {
        let (mut nav, mut rng) = linked_map(seed);
        for round in 0..24 {
            random_edit(&mut rng, &mut nav);
            nav.set_link_open(rng.below(4) as u8, round % 3 > 0);
            let size = Size::ALL[round % 3];
            let (layer, shortcuts) = (nav.layer(GROUND, size), nav.shortcuts(GROUND, size, |_| true));
            let [start, goal] =
                [0; 2].map(|_| layer.nearest_node(random_cell(&mut rng, nav.bounds()).centre(), None).unwrap());
            let least =
                |from| dijkstra(&LinkedLayer(layer, &shortcuts), from, |node| node == goal).map(|path| path.cost);
            let (best, context) = (least(start), format!("seed {seed}, round {round}"));

            let field = layer.field_through([goal], &shortcuts);
            assert_eq!(
                (field.cost(start), field.path(start).map(|path| path[path.len() - 1])),
                (best, best.map(|_| goal)),
                "{context}"
            );
            for algorithm in [Algorithm::Astar, Algorithm::Jps] {
                assert_eq!(layer.journey(algorithm, &shortcuts, start, goal).map(|it| it.cost), best, "{context}");
            }
            let Some(best) = best.filter(|&best| best > 0) else { continue };
            for (algorithm, excess) in [Algorithm::Hierarchy, Algorithm::Flow].into_iter().zip(&mut excess) {
                let journey = layer.journey(algorithm, &shortcuts, start, goal).unwrap();
                let mut at = start;
                for (stage, hop) in journey.stages.iter().zip(journey.hops.iter().map(Some).chain([None])) {
                    let next = shortcuts.iter().find(|it| Some(&it.hop) == hop);
                    assert_eq!([stage[0], stage[stage.len() - 1]], [at, next.map_or(goal, |it| it.from)], "{context}");
                    at = next.map_or(goal, |it| it.to);
                }
                assert!(journey.cost * 100 <= best * 130, "{context}: {} against {best}", journey.cost);
                *excess += journey.cost as f64 / best as f64 - 1.0;
            }

            // In small shares, as a match does it. A unit that follows the result, and then the best path, loses
            // little.
            let mut choice = Choice::new(start, goal);
            let cost = match (0..1000).find_map(|_| choice.work(layer, &shortcuts, &mut 20)).unwrap() {
                LinkSearchResult::Walk => layer.path_cost(&layer.astar(start, goal).unwrap()).unwrap(),
                LinkSearchResult::Take(hop, _) => {
                    through_links += 1;
                    let first = shortcuts.iter().find(|it| it.hop == hop).unwrap();
                    layer.path_cost(&layer.astar(start, first.from).unwrap()).unwrap()
                        + u64::from(first.cost)
                        + least(first.to).unwrap()
                }
            };
            assert!(cost * 100 <= best * 130, "{context}: {cost} against {best}");
            excess[2] += cost as f64 / best as f64 - 1.0;
        }
    }
    assert!(through_links > 60 && excess.iter().all(|sum| sum / 288.0 < 0.04), "{through_links} {excess:?}");
}

#[test]
fn a_link_that_ends_in_a_wall_or_off_the_map_is_refused_by_name() {
    let mut grid = Grid::new(20, 20).unwrap();
    grid.fill(Rect::new(10, 0, 1, 20), Terrain::WALL);
    let fault = |to: (i32, i32), change: fn(&mut OffMeshLink)| {
        let mut link = OffMeshLink::new("north", LinkKind::Tunnel, Vec2::from_ints(2, 2), Vec2::from_ints(to.0, to.1));
        change(&mut link);
        navigator(&grid).with_links(&grid, &[link]).unwrap_err().to_string()
    };
    assert!(fault((10, 5), |_| ()).starts_with("the tunnel \"north\" ends in a wall"));
    assert!(fault((-30_000, 30_000), |_| ()).contains("off the map"));
    assert!(fault((15, 5), |link| link.capacity = 0).contains("capacity of 0"));
    assert!(fault((2, 2), |_| ()).contains("length of 0"));
}

#[test]
fn closed_links_are_state() {
    let (mut nav, _) = linked_map(1);
    let (fresh, mut twin) = (nav.digest(), nav.clone());
    nav.set_link_open(1, false);
    twin.restore(nav.state()).unwrap();
    assert!(nav.digest() != fresh && twin.digest() == nav.digest() && !twin.is_link_open(1));
    assert!(navigator(&random_grid(1)).restore(nav.state()).is_err());
}
