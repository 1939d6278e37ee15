//! The measurements on one map.
//!
//! The contenders take turns, each doing all the work once a round, and each piece of work counts with its best round.

use phalanx_nav::{Cell, Class, Layer, MoveClass, Navigator, Size};

use crate::cases::Case;
use crate::common::{sites, timed};
use crate::peers::{self, CostGrid, PeerHierarchy};

const ROUNDS: usize = 3;
const BUILDINGS: usize = 30;
const FIELDS: usize = 4;
const GROUND: Class = Class(0);

type Finder<'a> = &'a dyn Fn(Cell, Cell) -> Option<Vec<Cell>>;

/// The mean time and path quality of one pathfinder.
#[derive(Clone, Copy)]
pub(crate) struct SearchScore {
    pub(crate) micros: f64,
    /// The mean of each path's cost over the least possible.
    pub(crate) stretch: f64,
}

pub(crate) struct MapScores {
    pub(crate) peer_astar: SearchScore,
    pub(crate) peer_hierarchy: SearchScore,
    pub(crate) chunk_size: usize,
    pub(crate) hierarchy: SearchScore,
    pub(crate) jps: SearchScore,
    /// The peer's, and ours.
    pub(crate) repair_micros: [f64; 2],
    pub(crate) field_micros: [f64; 2],
}

/// The best time of each piece of work.
struct BestTimes(Vec<f64>);

impl BestTimes {
    fn new(pieces: usize) -> Self {
        Self(vec![f64::MAX; pieces])
    }

    fn time<T>(&mut self, piece: usize, work: impl FnOnce() -> T) -> T {
        let (result, micros) = timed(work);
        self.0[piece] = self.0[piece].min(micros);
        result
    }

    fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }
}

pub(crate) fn measure(case: &Case) -> MapScores {
    let nav = Navigator::new(case.map.grid(), &[MoveClass::ground()]).expect("a valid class");
    let layer = nav.layer(GROUND, Size::Small);
    let costs = CostGrid::of(layer);
    let cost = |&(start, goal): &(Cell, Cell)| layer.path_cost(&layer.astar(start, goal)?);
    let optima: Vec<u64> = case.queries.iter().map(|query| cost(query).expect("a query with a route")).collect();

    let settings = peers::CHUNK_SIZES.map(|size| PeerHierarchy::new(layer, size)).into_iter();
    let settings = settings.map(|peer| (paths(case, layer, &optima, [&|start, goal| peer.path(start, goal)])[0], peer));
    let (_, mut peer) = settings.min_by(|a, b| a.0.micros.total_cmp(&b.0.micros)).expect("some chunk size");
    let finders: [Finder; 4] = [
        &|start, goal| costs.astar(start, goal),
        &|start, goal| peer.path(start, goal),
        &|start, goal| layer.path(start, goal),
        &|start, goal| layer.jps(start, goal),
    ];
    let [peer_astar, peer_hierarchy, hierarchy, jps] = paths(case, layer, &optima, finders);
    assert!(peer_astar.stretch == 1.0 && jps.stretch == 1.0, "exact searches agree");
    let (repair_micros, field_micros) = (repairs(&nav, &mut peer), fields(case, layer, &costs));
    MapScores { peer_astar, peer_hierarchy, chunk_size: peer.chunk_size(), hierarchy, jps, repair_micros, field_micros }
}

fn paths<const N: usize>(case: &Case, layer: &Layer, optima: &[u64], finders: [Finder; N]) -> [SearchScore; N] {
    let mut results = finders.map(|_| (BestTimes::new(optima.len()), vec![0.0; optima.len()]));
    for _ in 0..ROUNDS {
        for (find, (best, stretches)) in finders.iter().zip(&mut results) {
            for (query, &(start, goal)) in case.queries.iter().enumerate() {
                let path = best.time(query, || find(start, goal)).expect("a path");
                stretches[query] = peers::cost_of(layer, &path) as f64 / optima[query] as f64;
            }
        }
    }
    results.map(|(best, all)| SearchScore { micros: best.mean(), stretch: all.iter().sum::<f64>() / all.len() as f64 })
}

/// Buildings go up one after another. Ours is timed until all three sizes are ready for a search, landmarks included.
fn repairs(original: &Navigator, peer: &mut PeerHierarchy) -> [f64; 2] {
    let (sites, mut nav) = (sites(original.layer(GROUND, Size::Large), BUILDINGS), original.clone());
    let (mut theirs, mut ours) =
        ([false, true].map(|in_parallel| (in_parallel, BestTimes::new(BUILDINGS))), BestTimes::new(BUILDINGS));
    let prepare = |nav: &Navigator| Size::ALL.into_iter().for_each(|size| nav.prepare(GROUND, size));
    for _ in 0..ROUNDS {
        for (in_parallel, best) in &mut theirs {
            for (number, &site) in sites.iter().enumerate() {
                best.time(number, || peer.change(site, |_| 0, *in_parallel));
            }
            let cost = |cell| original.layer(GROUND, Size::Small).cost(cell);
            sites.iter().for_each(|&site| peer.change(site, cost, *in_parallel));
        }
        sites.iter().for_each(|&site| nav.unblock(site));
        prepare(&nav);
        for (number, &site) in sites.iter().enumerate() {
            ours.time(number, || {
                nav.block(site);
                prepare(&nav);
            });
        }
    }
    [theirs[0].1.mean().min(theirs[1].1.mean()), ours.mean()]
}

fn fields(case: &Case, layer: &Layer, costs: &CostGrid) -> [f64; 2] {
    let (mut theirs, mut ours) = (BestTimes::new(FIELDS), BestTimes::new(FIELDS));
    for round in 0..ROUNDS {
        for (number, &(_, goal)) in case.queries.iter().step_by(case.queries.len() / FIELDS).take(FIELDS).enumerate() {
            let expected = theirs.time(number, || costs.dijkstra_all(goal));
            let field = ours.time(number, || layer.field([goal]));
            assert!(round > 0 || layer.bounds().cells().all(|cell| field.cost(cell) == expected(cell)), "fields agree");
        }
    }
    [theirs.mean(), ours.mean()]
}
