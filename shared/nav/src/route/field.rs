//! Makes a tile of a flow field from a search over gates.
//!
//! The search gives every node a *height*: the cost of its way to the goal. Walking downhill always arrives, but
//! in eight directions and through the gates. So each node points instead at the farthest place on that way which it
//! can see. Heights ripple between gates, so such a line may climb for a step. Where it climbs into a node that points
//! back, a walker would be trapped, and the node points downhill after all.

use super::tile::{Sign, Tile};
use crate::cluster::{self, AREA, SIDE};
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::search::gates::GateSearch;
use crate::search::label::Label;
use crate::search::ways::Mark;
use crate::{Cell, Grid, Layer, Rect};

/// A trail has a mark on every second node for this many nodes, and from there on at each gate.
const FINE_NODES: usize = 40;
/// The most gates that a trail looks ahead.
const TRAIL_GATES: usize = 24;
/// A block shares a target only if that is at least this many times its width away.
const SHARING_DISTANCE: u32 = 3;
/// Gates make heights uneven by up to about this many steps, which a line to another node's trail is forgiven.
const RIPPLE_STEPS: u32 = 4;

/// A tile takes this many steps, and one more for so many leaps of its lines of sight.
const LEAST_STEPS: u32 = 200;
pub(super) const LEAPS_A_STEP: u32 = 16;
/// After this many leaps nothing more is in sight, and the nodes that are left point downhill.
const MOST_LEAPS: u32 = 40_000;
/// The most steps that a tile takes. Its last line may cross the whole map.
pub(super) const MOST_STEPS: u32 = LEAST_STEPS + (MOST_LEAPS + Grid::MAX_SIDE + 2) / LEAPS_A_STEP;

const UNKNOWN: u32 = u32::MAX;

/// The way onwards from one of the cluster's exits.
struct Trail {
    exit: Option<Label>,
    /// The last is a goal node.
    marks: Vec<Mark>,
    /// The mark that was chosen last, which is where a neighbour starts to look.
    recent: usize,
}

struct Builder<'a> {
    search: &'a GateSearch<'a>,
    layer: &'a Layer,
    corner: Cell,
    /// The cluster and the ring of nodes round it.
    window: Rect,
    heights: Vec<u32>,
    /// Each node's trail, if it needs a target.
    trail_of: [Option<u8>; AREA],
    trails: Vec<Trail>,
    targets: [Option<Mark>; AREA],
    leaps: u32,
}

/// The tile of the cluster at `corner`, and the steps of work that it took.
pub(crate) fn build(search: &GateSearch<'_>, corner: Cell) -> (Tile, u32) {
    let (layer, window) = (search.layer, cluster::rect_at(corner).grown(1));
    let heights = vec![UNKNOWN; window.area()];
    let (trail_of, trails, targets) = ([None; AREA], Vec::new(), [None; AREA]);
    let mut builder = Builder { search, layer, corner, window, heights, trail_of, trails, targets, leaps: 0 };
    let mut signs = builder.survey();
    builder.aim_block(corner, SIDE);
    builder.aim_the_rest();
    builder.untangle();
    for (sign, target) in signs.iter_mut().zip(builder.targets) {
        if let Some(Mark { node, height, tolls }) = target {
            *sign = Sign::towards(layer, node, height.saturating_sub(tolls).into());
        }
    }
    (Tile::new(&signs), LEAST_STEPS + builder.leaps / LEAPS_A_STEP)
}

impl Builder<'_> {
    /// Finds heights and trails, and returns the signs for the nodes that get no target.
    fn survey(&mut self) -> [Sign; AREA] {
        let (layer, search) = (self.layer, self.search);
        let mut signs = [Sign::NoWay; AREA];
        // For each part of the cluster, what stands in the way of giving it targets.
        let mut obstacles = vec![None; layer.cluster_at(self.corner).interior.part_count.into()];
        for node in self.window.cells().filter(|&node| layer.is_open(node)) {
            let way = search.best_from(node);
            self.heights[self.window.index(node)] = way.map_or(UNKNOWN, |way| way.0);
            let Some(part) = layer.part(node).filter(|_| cluster::corner_of(node) == self.corner) else { continue };
            let obstacle =
                *obstacles[usize::from(part)].get_or_insert_with(|| match layer.connects(node, search.goal) {
                    true => (!search.is_settled(node)).then_some(Sign::Unknown),
                    false => Some(Sign::NoWay),
                });
            let local = usize::from(cluster::local(node));
            match (obstacle, way) {
                (None, Some((_, exit))) => self.trail_of[local] = Some(self.trail_from(node, exit)),
                _ => signs[local] = obstacle.unwrap_or(Sign::NoWay),
            }
        }
        signs
    }

    fn trail_from(&mut self, node: Cell, exit: Option<&Label>) -> u8 {
        let search = self.search;
        let is_own = |trail: &Trail| {
            trail.exit.as_ref() == exit && (exit.is_some() || trail.marks[0].node == search.end_of(node, None))
        };
        if let Some(known) = self.trails.iter().position(is_own) {
            return known as u8;
        }
        let mut marks = Vec::new();
        if let Some(label) = exit {
            marks.extend(search.walk(label, FINE_NODES).into_iter().step_by(2));
            let lowest = marks.last().map_or(0, |mark| mark.height);
            let gates = search.chain(exit).take(TRAIL_GATES).map(|label| search.past(label));
            marks.extend(gates.filter(|mark| mark.height < lowest));
            self.leaps += 2 * FINE_NODES as u32;
        }
        let end = search.end_of(node, exit);
        marks.retain(|mark| mark.node != end);
        marks.push(Mark { node: end, height: 0, tolls: 0 });
        self.trails.push(Trail { exit: exit.copied(), recent: marks.len() - 1, marks });
        (self.trails.len() - 1) as u8
    }

    fn height(&self, node: Cell) -> u32 {
        self.heights[self.window.index(node)]
    }

    /// Gives a square of even ground one target where a wide line allows it, and otherwise tries its quarters.
    fn aim_block(&mut self, first: Cell, side: i32) {
        let (half, block) = (side / 2, Rect::new(first.x, first.y, side, side));
        let centre = first.offset(half, half);
        let goal = self.search.areas.is_empty().then_some(self.search.goal);
        // Only the goal is worth sharing widely: a nearer target would draw a crowd together.
        let found = if side > 4 { self.goal_in_sight(centre, half) } else { self.farthest(centre, half) };
        match found
            .filter(|mark| Some(mark.node) == goal || centre.steps_to(mark.node) >= SHARING_DISTANCE * side as u32)
        {
            Some(mark) => {
                for node in block.cells() {
                    let local = usize::from(cluster::local(node));
                    if self.trail_of[local].is_some() && self.height(node) > 0 {
                        self.targets[local] = Some(mark);
                    }
                }
            }
            None if side > 2 => {
                for (dx, dy) in [(0, 0), (half, 0), (0, half), (half, half)] {
                    self.aim_block(first.offset(dx, dy), half);
                }
            }
            None => {}
        }
    }

    /// Aims the remaining nodes one by one, from the lowest, so that each can fall back on the node below it.
    fn aim_the_rest(&mut self) {
        let waiting = (0..=u8::MAX)
            .filter(|&i| self.trail_of[usize::from(i)].is_some() && self.targets[usize::from(i)].is_none());
        let mut waiting: Vec<Cell> = waiting.map(|local| cluster::global(self.corner, local)).collect();
        waiting.sort_by_key(|&node| self.height(node));
        for node in waiting {
            let far = self.farthest(node, 0);
            self.targets[usize::from(cluster::local(node))] = far.or_else(|| self.nearby(node));
        }
    }

    /// The next node of the way that the search found.
    fn step_down(&self, node: Cell) -> Option<Mark> {
        let (interior, local) = (&self.layer.cluster_at(node).interior, cluster::local(node));
        let at = |local| cluster::global(self.corner, local);
        let rest = |local| self.height(at(local)).saturating_add(self.search.tolls.on_step(node, at(local)));
        match interior.downhill(local, rest).map(at) {
            Some(node) => Some(Mark { node, height: self.height(node), tolls: self.search.tolls_ahead(node) }),
            // The bottom of a cluster is the goal or a gate, and the first mark of a trail is just across its gate.
            None => self.trail_of[usize::from(local)].map(|trail| self.trails[usize::from(trail)].marks[0]),
        }
    }

    /// A target for a node that can see nothing of its trail: that of the node below it, or that node itself.
    fn nearby(&mut self, node: Cell) -> Option<Mark> {
        let below = self.step_down(node)?;
        let inherited = self.targets[usize::from(cluster::local(below.node))]
            .filter(|_| cluster::corner_of(below.node) == self.corner);
        inherited.filter(|&mark| self.sees(node, mark, 0)).or(Some(below))
    }

    fn goal_in_sight(&mut self, from: Cell, margin: i32) -> Option<Mark> {
        let trail = &self.trails[usize::from(self.trail_of[usize::from(cluster::local(from))]?)];
        trail.marks.last().copied().filter(|&goal| self.sees(from, goal, margin))
    }

    /// A far mark of its trail that a node can see: one whose successor it can't.
    fn farthest(&mut self, from: Cell, margin: i32) -> Option<Mark> {
        let trail = usize::from(self.trail_of[usize::from(cluster::local(from))]?);
        if i32::from(self.layer.spots.get(from).clearance) <= margin + 2 && margin > 0 {
            return None;
        }
        // Gallops from the neighbour's choice, then halves. Marks before `seen` are in sight, and from `hidden` on not.
        let (mut seen, mut hidden) = (0, self.trails[trail].marks.len());
        let (mut probe, mut stride) = (self.trails[trail].recent, 1);
        while seen < hidden {
            if self.sees(from, self.trails[trail].marks[probe], margin) {
                seen = probe + 1;
                probe = (probe + stride).min((seen + hidden) / 2);
            } else {
                hidden = probe;
                probe = probe.saturating_sub(stride).max((seen + hidden) / 2);
            }
            stride *= 2;
        }
        self.trails[trail].recent = seen.saturating_sub(1);
        seen.checked_sub(1).map(|last| self.trails[trail].marks[last])
    }

    /// Whether the straight line to a mark is open, and no dearer than the way that the search found.
    fn sees(&mut self, from: Cell, mark: Mark, margin: i32) -> bool {
        let slack = if margin > 0 { RIPPLE_STEPS * STRAIGHT } else { DIAGONAL - STRAIGHT } * self.layer.least_cost;
        let Some(drop) = self.height(from).checked_sub(mark.height) else { return false };
        let Some(most) = drop.saturating_add(slack).checked_sub(self.search.tolls.on_line(from, mark.node, margin))
        else {
            return false;
        };
        self.line_cost(from, mark.node, margin).is_some_and(|cost| cost <= most)
    }

    fn line_cost(&mut self, from: Cell, to: Cell, margin: i32) -> Option<u32> {
        (self.leaps < MOST_LEAPS).then(|| {
            self.leaps += 2;
            self.layer.line_cost(from, to, margin, &mut self.leaps)
        })?
    }

    /// Finds nodes whose line climbs into a neighbour that points back at them, and turns them downhill.
    ///
    /// That can set a turned node against another neighbour, so those are looked at again.
    fn untangle(&mut self) {
        let own = cluster::rect_at(self.corner);
        let mut suspects: Vec<Cell> = own.cells().collect();
        while let Some(node) = suspects.pop() {
            if self.target(node).is_some_and(|target| self.is_opposed(node, target)) {
                let step = self.step_down(node);
                if step.map(|mark| mark.node) != self.target(node) {
                    self.targets[usize::from(cluster::local(node))] = step;
                    suspects.extend(Rect::spanning(node, node).grown(1).intersection(own).cells());
                }
            }
        }
    }

    fn target(&self, node: Cell) -> Option<Cell> {
        self.targets[usize::from(cluster::local(node))].map(|mark| mark.node)
    }

    fn is_opposed(&mut self, node: Cell, target: Cell) -> bool {
        let (dx, dy) = (target.x - node.x, target.y - node.y);
        let entered = [node.offset(dx.signum(), 0), node.offset(0, dy.signum()), node.offset(dx.signum(), dy.signum())];
        entered.into_iter().any(|next| {
            if next == node || self.height(next) < self.height(node) {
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
