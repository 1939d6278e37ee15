//! Makes a tile of a flow field from a search over portals.
//!
//! The search gives every node an *integration cost*: the cost of its path to the goal. Walking downhill always
//! arrives, but in eight directions and through the portals. So each node points instead at the farthest node on that
//! path which it can see. Costs ripple between portals, so such a line may climb for a step. Where it climbs into a
//! node that points back, a unit would be trapped, and the node points downhill after all.

use super::tile::{FlowCell, FlowTile};
use crate::cluster::{self, AREA, SIDE};
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::search::label::PortalLabel;
use crate::search::portal_search::PortalSearch;
use crate::search::refine::PathNode;
use crate::{Cell, Grid, Layer, Rect};

/// An exit path has a waypoint on every second node for this many nodes, and from there on at each portal.
const FINE_NODES: usize = 40;
/// The most portals that an exit path looks ahead.
const EXIT_PATH_PORTALS: usize = 24;
/// A block shares a target only if that is at least this many times its width away.
const SHARING_DISTANCE: u32 = 3;
/// Portals make integration costs uneven by up to about this many steps. A line to another node's exit path gets that
/// much slack.
const RIPPLE_STEPS: u32 = 4;

/// A tile takes this many steps of the budget, and one more for every [`RAY_STEPS_PER_STEP`] steps of its raycasts.
const MIN_STEPS: u32 = 200;
pub(super) const RAY_STEPS_PER_STEP: u32 = 16;
/// The further steps of a tile in a cluster with a penalty, where the penalties on each node's path are added up.
pub(super) const PENALTY_STEPS: u32 = 600;
/// After this many ray steps every raycast fails, and the nodes that are left point downhill.
const MAX_RAY_STEPS: u32 = 40_000;
/// The most steps that a tile without a penalty takes. Its last line may cross the whole map.
pub(super) const MAX_STEPS: u32 = MIN_STEPS + (MAX_RAY_STEPS + Grid::MAX_SIDE + 2) / RAY_STEPS_PER_STEP;

const UNKNOWN: u32 = u32::MAX;

/// The path to the goal from one of the cluster's exits, as candidate targets.
struct ExitPath {
    exit: Option<PortalLabel>,
    /// The candidate targets. The last is a goal node.
    waypoints: Vec<PathNode>,
    /// The index of the waypoint that was chosen last, which is where a neighbour starts to look.
    recent: usize,
}

/// The working state for building one flow field tile.
struct FlowTileBuilder<'a> {
    search: &'a PortalSearch<'a>,
    layer: &'a Layer,
    corner: Cell,
    /// The cluster and the ring of nodes round it.
    window: Rect,
    integration_costs: Vec<u32>,
    /// The index of each node's exit path, if it needs a target.
    exit_path_of: [Option<u8>; AREA],
    exit_paths: Vec<ExitPath>,
    targets: [Option<PathNode>; AREA],
    ray_steps: u32,
}

/// The tile of the cluster at `corner`, and the steps of work that it took.
pub(crate) fn build(search: &PortalSearch<'_>, corner: Cell) -> (FlowTile, u32) {
    let layer = search.layer;
    let window = cluster::rect_at(corner).grown(1);
    let integration_costs = vec![UNKNOWN; window.area()];
    let exit_path_of = [None; AREA];
    let exit_paths = Vec::new();
    let targets = [None; AREA];
    let mut builder = FlowTileBuilder {
        search,
        layer,
        corner,
        window,
        integration_costs,
        exit_path_of,
        exit_paths,
        targets,
        ray_steps: 0,
    };
    let mut flows = builder.integrate();
    builder.target_block(corner, SIDE);
    builder.target_remaining();
    builder.break_cycles();
    for (flow, target) in flows.iter_mut().zip(builder.targets) {
        if let Some(PathNode { node, integration_cost, penalties }) = target {
            *flow = FlowCell::towards(layer, node, integration_cost.saturating_sub(penalties).into());
        }
    }
    let penalty_steps = if search.penalties.affect_cluster(corner) { PENALTY_STEPS } else { 0 };
    (FlowTile::new(&flows), MIN_STEPS + penalty_steps + builder.ray_steps / RAY_STEPS_PER_STEP)
}

impl FlowTileBuilder<'_> {
    /// Finds integration costs and exit paths, and returns the flow cells of the nodes that get no target.
    fn integrate(&mut self) -> [FlowCell; AREA] {
        let layer = self.layer;
        let search = self.search;
        let mut flows = [FlowCell::NoWay; AREA];
        // For each component of the cluster, the flow cell that it gets in place of targets, if any.
        let mut fixed_flows = vec![None; layer.cluster_at(self.corner).interior.component_count.into()];
        for node in self.window.cells().filter(|&node| layer.is_open(node)) {
            let path = search.best_from(node);
            self.integration_costs[self.window.index(node)] = path.map_or(UNKNOWN, |path| path.0);
            let Some(component) = layer.component(node).filter(|_| cluster::corner_of(node) == self.corner) else {
                continue;
            };
            let fixed_flow =
                *fixed_flows[usize::from(component)].get_or_insert_with(|| match layer.connects(node, search.goal) {
                    true => (!search.is_settled(node)).then_some(FlowCell::Unknown),
                    false => Some(FlowCell::NoWay),
                });
            let local = usize::from(cluster::local(node));
            match (fixed_flow, path) {
                (None, Some((_, exit))) => self.exit_path_of[local] = Some(self.exit_path_from(node, exit)),
                _ => flows[local] = fixed_flow.unwrap_or(FlowCell::NoWay),
            }
        }
        flows
    }

    fn exit_path_from(&mut self, node: Cell, exit: Option<&PortalLabel>) -> u8 {
        let search = self.search;
        let is_own = |exit_path: &ExitPath| {
            exit_path.exit.as_ref() == exit
                && (exit.is_some() || exit_path.waypoints[0].node == search.end_of(node, None))
        };
        if let Some(known) = self.exit_paths.iter().position(is_own) {
            return known as u8;
        }
        let mut waypoints = Vec::new();
        if let Some(label) = exit {
            waypoints.extend(search.walk(label, FINE_NODES).into_iter().step_by(2));
            let lowest = waypoints.last().map_or(0, |waypoint| waypoint.integration_cost);
            let portals = search.chain(exit).take(EXIT_PATH_PORTALS).map(|label| search.goal_side(label));
            waypoints.extend(portals.filter(|waypoint| waypoint.integration_cost < lowest));
            self.ray_steps += 2 * FINE_NODES as u32;
        }
        let end = search.end_of(node, exit);
        waypoints.retain(|waypoint| waypoint.node != end);
        waypoints.push(PathNode { node: end, integration_cost: 0, penalties: 0 });
        self.exit_paths.push(ExitPath { exit: exit.copied(), recent: waypoints.len() - 1, waypoints });
        (self.exit_paths.len() - 1) as u8
    }

    fn integration_cost(&self, node: Cell) -> u32 {
        self.integration_costs[self.window.index(node)]
    }

    /// Gives a square of uniform ground one target where a wide line allows it, and otherwise tries its quarters.
    fn target_block(&mut self, first: Cell, side: i32) {
        let half = side / 2;
        let block = Rect::new(first.x, first.y, side, side);
        let centre = first.offset(half, half);
        let goal = self.search.areas.is_empty().then_some(self.search.goal);
        // Only the goal is worth sharing widely: a nearer target would draw a crowd together.
        let found = if side > 4 { self.goal_in_sight(centre, half) } else { self.farthest_visible(centre, half) };
        match found.filter(|waypoint| {
            Some(waypoint.node) == goal || centre.steps_to(waypoint.node) >= SHARING_DISTANCE * side as u32
        }) {
            Some(waypoint) => {
                for node in block.cells() {
                    let local = usize::from(cluster::local(node));
                    if self.exit_path_of[local].is_some() && self.integration_cost(node) > 0 {
                        self.targets[local] = Some(waypoint);
                    }
                }
            }
            None if side > 2 => {
                for (dx, dy) in [(0, 0), (half, 0), (0, half), (half, half)] {
                    self.target_block(first.offset(dx, dy), half);
                }
            }
            None => {}
        }
    }

    /// Gives the remaining nodes targets one by one, from the cheapest, so that each can fall back on the next node
    /// downhill.
    fn target_remaining(&mut self) {
        let waiting = (0..=u8::MAX)
            .filter(|&i| self.exit_path_of[usize::from(i)].is_some() && self.targets[usize::from(i)].is_none());
        let mut waiting: Vec<Cell> = waiting.map(|local| cluster::global(self.corner, local)).collect();
        waiting.sort_by_key(|&node| self.integration_cost(node));
        for node in waiting {
            let far = self.farthest_visible(node, 0);
            self.targets[usize::from(cluster::local(node))] = far.or_else(|| self.fallback_target(node));
        }
    }

    /// The next node of the path that the search found.
    fn step_down(&self, node: Cell) -> Option<PathNode> {
        let interior = &self.layer.cluster_at(node).interior;
        let local = cluster::local(node);
        let at = |local| cluster::global(self.corner, local);
        let rest =
            |local| self.integration_cost(at(local)).saturating_add(self.search.penalties.on_step(node, at(local)));
        match interior.downhill(local, rest).map(at) {
            Some(node) => Some(PathNode {
                node,
                integration_cost: self.integration_cost(node),
                penalties: self.search.penalties_ahead(node),
            }),
            // The cheapest node of a cluster is the goal or a portal, and an exit path's first waypoint is just across
            // its portal.
            None => self.exit_path_of[usize::from(local)]
                .map(|exit_path| self.exit_paths[usize::from(exit_path)].waypoints[0]),
        }
    }

    /// A target for a node that can see nothing of its exit path: that of the next node downhill, or that node itself.
    fn fallback_target(&mut self, node: Cell) -> Option<PathNode> {
        let below = self.step_down(node)?;
        let inherited = self.targets[usize::from(cluster::local(below.node))]
            .filter(|_| cluster::corner_of(below.node) == self.corner);
        inherited.filter(|&waypoint| self.sees(node, waypoint, 0)).or(Some(below))
    }

    fn goal_in_sight(&mut self, from: Cell, margin: i32) -> Option<PathNode> {
        let exit_path = &self.exit_paths[usize::from(self.exit_path_of[usize::from(cluster::local(from))]?)];
        exit_path.waypoints.last().copied().filter(|&goal| self.sees(from, goal, margin))
    }

    /// A far waypoint of its exit path that a node can see: one whose successor it can't.
    fn farthest_visible(&mut self, from: Cell, margin: i32) -> Option<PathNode> {
        let exit_path = usize::from(self.exit_path_of[usize::from(cluster::local(from))]?);
        if i32::from(self.layer.node_info.get(from).clearance) <= margin + 2 && margin > 0 {
            return None;
        }
        // Exponential search from the neighbour's choice, then binary. Waypoints before `seen` are in sight, and from
        // `hidden` on not.
        let mut seen = 0;
        let mut hidden = self.exit_paths[exit_path].waypoints.len();
        let mut probe = self.exit_paths[exit_path].recent;
        let mut stride = 1;
        while seen < hidden {
            if self.sees(from, self.exit_paths[exit_path].waypoints[probe], margin) {
                seen = probe + 1;
                probe = (probe + stride).min((seen + hidden) / 2);
            } else {
                hidden = probe;
                probe = probe.saturating_sub(stride).max((seen + hidden) / 2);
            }
            stride *= 2;
        }
        self.exit_paths[exit_path].recent = seen.saturating_sub(1);
        seen.checked_sub(1).map(|last| self.exit_paths[exit_path].waypoints[last])
    }

    /// Whether the straight line to a waypoint is open, and costs no more than the path that the search found.
    fn sees(&mut self, from: Cell, waypoint: PathNode, margin: i32) -> bool {
        let slack = if margin > 0 { RIPPLE_STEPS * STRAIGHT } else { DIAGONAL - STRAIGHT } * self.layer.min_cost;
        let Some(descent) = self.integration_cost(from).checked_sub(waypoint.integration_cost) else { return false };
        let Some(most) =
            descent.saturating_add(slack).checked_sub(self.search.penalties.on_line(from, waypoint.node, margin))
        else {
            return false;
        };
        self.line_cost(from, waypoint.node, margin).is_some_and(|cost| cost <= most)
    }

    fn line_cost(&mut self, from: Cell, to: Cell, margin: i32) -> Option<u32> {
        if self.ray_steps >= MAX_RAY_STEPS {
            return None;
        }
        self.ray_steps += 2;
        self.layer.line_cost(from, to, margin, &mut self.ray_steps)
    }

    /// Finds nodes whose line climbs into a neighbour that points back at them, and turns them downhill.
    ///
    /// That can set a turned node against another neighbour, so those are looked at again.
    fn break_cycles(&mut self) {
        let own = cluster::rect_at(self.corner);
        let mut suspects: Vec<Cell> = own.cells().collect();
        while let Some(node) = suspects.pop() {
            if self.target(node).is_some_and(|target| self.is_opposed(node, target)) {
                let step = self.step_down(node);
                if step.map(|waypoint| waypoint.node) != self.target(node) {
                    self.targets[usize::from(cluster::local(node))] = step;
                    suspects.extend(Rect::spanning(node, node).grown(1).intersection(own).cells());
                }
            }
        }
    }

    fn target(&self, node: Cell) -> Option<Cell> {
        self.targets[usize::from(cluster::local(node))].map(|waypoint| waypoint.node)
    }

    /// Whether a node's line to its target climbs into a neighbour that may point back.
    fn is_opposed(&mut self, node: Cell, target: Cell) -> bool {
        let (dx, dy) = (target.x - node.x, target.y - node.y);
        let entered = [node.offset(dx.signum(), 0), node.offset(0, dy.signum()), node.offset(dx.signum(), dy.signum())];
        entered.into_iter().any(|next| {
            if next == node || self.integration_cost(next) < self.integration_cost(node) {
                false
            } else if cluster::corner_of(next) == self.corner {
                self.target(next).is_none_or(|other| dx * (other.x - next.x) + dy * (other.y - next.y) <= 0)
            } else {
                // Another tile's choice is not known, but with this target in sight it has no need to turn back.
                self.line_cost(next, target, 0).is_none()
            }
        })
    }
}
