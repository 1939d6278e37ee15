//! The measurements on one map.
//!
//! The contenders take turns, each doing all queries once a round, and each query counts with its best round.

use phalanx_math::Vec2;
use phalanx_nav::{AgentShape, Cell, Class, MeshSearch, MoveClass, Navigator, Rect, Size};

use crate::cases::Case;
use crate::common::{sites, timed};
use crate::peer::{PolyanyaMesh, outline};

const ROUNDS: usize = 5;
const BUILDINGS: usize = 30;
const GROUND: Class = Class(0);

/// The budget with which the paths of units are tried.
pub(crate) const STEPS: u32 = 8000;

/// The mean time and the path lengths of one search algorithm.
pub(crate) struct SearchScore {
    pub(crate) micros: f64,
    pub(crate) lengths: Vec<f64>,
}

/// The size of one of our meshes, and the time to build and to repair it.
pub(crate) struct MeshCost {
    pub(crate) polygons: usize,
    pub(crate) bytes: usize,
    pub(crate) build_micros: f64,
    pub(crate) repair_micros: f64,
}

pub(crate) struct MapScores {
    pub(crate) peer: SearchScore,
    pub(crate) optimal: SearchScore,
    pub(crate) funnel: SearchScore,
    pub(crate) peer_polygons: usize,
    pub(crate) peer_build_micros: f64,
    /// For a point, and for the smallest unit.
    pub(crate) mesh_cost: [MeshCost; 2],
    /// For that unit within [`STEPS`]: the time of a step, and the shares of paths that are whole, and that are proven.
    pub(crate) step_nanos: f64,
    pub(crate) shares: [f64; 2],
}

pub(crate) fn measure(case: &Case) -> MapScores {
    let fresh = || Navigator::new(case.map.grid(), &[MoveClass::ground()]).expect("a valid class");
    let nav = fresh();
    let layer = nav.layer(GROUND, Size::Small);
    let mesh_cost = [AgentShape::Point, Size::Small.into()].map(|footprint| mesh_cost(&fresh, footprint));

    // The peer is given only the region that has the most queries.
    let within =
        |region| case.queries.iter().filter(move |it| [it.0, it.1].map(|end| layer.region(end)) == [region; 2]);
    let region =
        case.queries.iter().map(|it| layer.region(it.0)).max_by_key(|&region| within(region).count()).flatten();
    let (queries, outline) = (Vec::from_iter(within(region).copied()), outline(layer, region.expect("some query")));
    let (peer, peer_build_micros) = timed(|| PolyanyaMesh::new(outline));

    let mesh = nav.mesh(GROUND, AgentShape::Point);
    let ours = |search, start: Cell, goal: Cell| {
        let (path, micros) = timed(|| mesh.path(search, start.centre(), goal.centre()));
        (path.as_deref().map(length), micros)
    };
    let unit = |start: Cell, goal: Cell| nav.exact_path(GROUND, Size::Small, start.centre(), goal.centre(), STEPS);
    let [peer_score, optimal, funnel, budgeted] = run_interleaved(
        &queries,
        [
            &|start, goal| timed(|| peer.path(start, goal)),
            &|start, goal| ours(MeshSearch::Optimal, start, goal),
            &|start, goal| ours(MeshSearch::Funnel, start, goal),
            &|start, goal| timed(|| Some(length(&unit(start, goal).corners))),
        ],
    );
    let paths = Vec::from_iter(queries.iter().map(|&(start, goal)| unit(start, goal)));
    let share = |count: usize| count as f64 / paths.len() as f64;
    let whole = || paths.iter().filter(|path| !path.partial);
    MapScores {
        peer: peer_score,
        optimal,
        funnel,
        peer_polygons: peer.polygon_count(),
        peer_build_micros,
        mesh_cost,
        step_nanos: 1e3 * budgeted.micros / share(paths.iter().map(|path| path.steps as usize).sum()),
        shares: [whole().count(), whole().filter(|path| path.steps < STEPS).count()].map(share),
    }
}

/// Gives a path's length and its time.
type Finder<'a> = &'a dyn Fn(Cell, Cell) -> (Option<f64>, f64);

fn run_interleaved<const N: usize>(queries: &[(Cell, Cell)], finders: [Finder; N]) -> [SearchScore; N] {
    let mut results = finders.map(|_| (vec![f64::MAX; queries.len()], vec![0.0; queries.len()]));
    for _ in 0..ROUNDS {
        for (find, (best, lengths)) in finders.iter().zip(&mut results) {
            for (number, &(start, goal)) in queries.iter().enumerate() {
                let (length, micros) = find(start, goal);
                (best[number], lengths[number]) = (best[number].min(micros), length.expect("a path"));
            }
        }
    }
    results.map(|(best, lengths)| SearchScore { micros: best.iter().sum::<f64>() / best.len() as f64, lengths })
}

/// Measures a mesh's size, build time and repair time. The layer must be prepared, and the mesh not yet.
fn mesh_cost(fresh: &dyn Fn() -> Navigator, footprint: AgentShape) -> MeshCost {
    let original = fresh();
    let (mesh, build_micros) = timed(|| original.mesh(GROUND, footprint));
    // A mesh that is first asked for after an edit is the shared one, repaired. That leaves the layers' repair out.
    let repair = |site: Rect| {
        let mut nav = fresh();
        nav.block(site);
        nav.layer(GROUND, footprint.size());
        timed(|| nav.mesh(GROUND, footprint)).1
    };
    let sites = sites(original.layer(GROUND, Size::Large), BUILDINGS);
    let best = sites.iter().map(|&site| (0..ROUNDS).map(|_| repair(site)).fold(f64::MAX, f64::min));
    let repair_micros = best.sum::<f64>() / BUILDINGS as f64;
    MeshCost { polygons: mesh.polygon_count(), bytes: mesh.bytes(), build_micros, repair_micros }
}

fn length(corners: &[Vec2]) -> f64 {
    corners.windows(2).map(|leg| leg[0].distance(leg[1]).to_f64()).sum()
}
