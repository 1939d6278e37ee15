//! Draws paths, and what it took to find them.

use phalanx_math::Vec2;
use phalanx_nav::{Algorithm, Cell, Layer, Trace};

use super::finder::{Finder, Method};
use crate::drawing::{Canvas, Colour, Point, middle, point_of};

const PATH: Colour = Colour::hex(0x0b57d0);
const LINK: Colour = Colour::hex(0xa142f4);
const START: Colour = Colour::hex(0x0f9d58);
const GOAL: Colour = Colour::hex(0xd81b1b);
const HALO: Colour = Colour::hex(0xffffff);
const BORDER: Colour = Colour::hex(0x7a7f8c).faded(0.45);
const GATE: Colour = Colour::hex(0x1b8a8a);
const ARROW: Colour = Colour::hex(0x30303a);

/// Arrows are at least this many pixels apart.
const ARROW_PIXELS: f64 = 14.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Detail {
    /// The path, from a green start to a red goal, with its links in violet
    Path,
    /// The hierarchy's clusters, and the portals between them
    Clusters,
    /// The nodes that the search expanded, from yellow for the first to purple for the last
    Expanded,
    /// The tiles of the flow field that a walker needs, as arrows
    Field,
    /// Every cell's cost to the goal, from yellow for the least to purple
    Cost,
    /// The polygons of the navigation mesh
    Mesh,
}

impl Detail {
    pub(super) fn usual(method: Method, queries: usize) -> &'static [Self] {
        match method {
            _ if queries > 1 => &[Self::Path],
            Method::Grid(Algorithm::Hierarchy) => &[Self::Path, Self::Clusters, Self::Expanded],
            Method::Grid(Algorithm::Flow) => &[Self::Path, Self::Clusters, Self::Field],
            Method::Grid(_) => &[Self::Path, Self::Expanded],
            Method::Mesh(_) => &[Self::Path, Self::Mesh],
        }
    }
}

pub(super) struct Picture<'a> {
    canvas: Canvas,
    finder: &'a Finder<'a>,
    details: &'a [Detail],
    /// Each query's ends, and the stages of its way.
    queries: Vec<([Cell; 2], Vec<Vec<Vec2>>)>,
}

impl<'a> Picture<'a> {
    pub(super) fn new(canvas: Canvas, finder: &'a Finder<'a>, details: &'a [Detail]) -> Self {
        Self { canvas, finder, details, queries: Vec::new() }
    }

    pub(super) fn add(&mut self, ends: [Cell; 2], stages: Vec<Vec<Vec2>>) {
        self.queries.push((ends, stages));
    }

    /// Draws the details from the broadest to the finest, so that none hides another.
    pub(super) fn finish(mut self) -> Canvas {
        let (queries, details) = (std::mem::take(&mut self.queries), self.details);
        let &Finder { layer, size, method, .. } = self.finder;
        let ends = |stage: &Vec<Vec2>| Some((size.node_at(*stage.first()?), size.node_at(*stage.last()?)));
        let walks = || queries.iter().flat_map(|(_, stages)| stages).filter_map(ends);
        if details.contains(&Detail::Cost) {
            self.costs(queries.iter().filter_map(|(_, stages)| Some(ends(stages.last()?)?.1)));
        }
        if details.contains(&Detail::Mesh) {
            self.mesh();
        }
        if details.contains(&Detail::Clusters) {
            self.clusters();
        }
        if let (true, Method::Grid(algorithm)) = (details.contains(&Detail::Expanded), method) {
            walks().for_each(|(start, end)| self.expanded(algorithm, &layer.trace(algorithm, start, end)));
        }
        if details.contains(&Detail::Field) {
            walks().for_each(|(start, end)| self.field(&layer.trace(Algorithm::Flow, start, end)));
        }
        if details.contains(&Detail::Path) {
            let width = if queries.len() == 1 { (self.canvas.scale() / 3.0).max(3.0) } else { 1.0 };
            queries.iter().for_each(|(ends, stages)| self.path(*ends, stages, width));
        }
        self.canvas
    }

    /// Where the middle of the unit is on a node.
    fn place(&self, node: Cell) -> Point {
        middle(node).map(|part| part + f64::from(self.finder.size.cells() - 1) / 2.0)
    }

    /// Colours the cell under the middle of the unit.
    fn fill(&mut self, node: Cell, colour: Colour) {
        let inset = (self.finder.size.cells() - 1) / 2;
        self.canvas.fill(node.offset(inset, inset), colour);
    }

    fn costs(&mut self, goals: impl Iterator<Item = Cell>) {
        let (field, bounds) = (self.finder.layer.field(goals), self.finder.layer.bounds());
        let costs = || bounds.cells().filter_map(|node| Some((node, field.cost(node)? as f64)));
        let most = costs().map(|(_, cost)| cost).fold(1.0, f64::max);
        costs().for_each(|(node, cost)| self.fill(node, Colour::heat(cost / most).faded(0.7)));
    }

    fn mesh(&mut self) {
        for corners in self.finder.mesh().polygons(self.finder.layer.bounds()) {
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                self.canvas.line(point_of(from), point_of(to), 1.0, BORDER);
            }
        }
    }

    fn clusters(&mut self) {
        let (bounds, scale) = (self.finder.layer.bounds(), self.canvas.scale());
        let [width, height] = [bounds.width, bounds.height].map(f64::from);
        for border in (0..bounds.width.max(bounds.height)).step_by(Layer::CLUSTER_SIDE as usize).skip(1).map(f64::from)
        {
            self.canvas.line([border, 0.0], [border, height], 1.0, BORDER);
            self.canvas.line([0.0, border], [width, border], 1.0, BORDER);
        }
        for [near, far] in self.finder.layer.gates() {
            self.canvas.line(self.place(near), self.place(far), (scale / 3.0).max(1.5), GATE);
        }
    }

    fn expanded(&mut self, algorithm: Algorithm, trace: &Trace) {
        let radius = (5.5 / self.canvas.scale()).max(0.45);
        let is_dense = matches!(algorithm, Algorithm::Astar | Algorithm::Dijkstra)
            || (algorithm == Algorithm::Jps && !self.finder.layer.is_even());
        for (order, &node) in trace.expanded.iter().enumerate() {
            let colour = Colour::heat(order as f64 / trace.expanded.len() as f64);
            if is_dense {
                self.fill(node, colour.faded(0.7));
            } else {
                self.canvas.disc(self.place(node), radius, ARROW);
                self.canvas.disc(self.place(node), radius * 0.8, colour);
            }
        }
    }

    fn field(&mut self, trace: &Trace) {
        let spacing = (ARROW_PIXELS / self.canvas.scale()).ceil();
        let is_shown = |node: Cell| node.x % spacing as i32 == 0 && node.y % spacing as i32 == 0;
        for &(node, target) in trace.signs.iter().filter(|&&(node, target)| is_shown(node) && node != target) {
            let (tail, angle) = (self.place(node), f64::from(target.y - node.y).atan2((target.x - node.x).into()));
            let towards = |from: Point, angle: f64, length: f64| {
                [from[0] + angle.cos() * length * spacing, from[1] + angle.sin() * length * spacing]
            };
            let tip = towards(tail, angle, 0.4);
            for (turn, length) in [(0.0, -0.8), (0.5, -0.3), (-0.5, -0.3)] {
                self.canvas.line(tip, towards(tip, angle + turn, length), 1.0, ARROW);
            }
        }
    }

    fn path(&mut self, ends: [Cell; 2], stages: &[Vec<Vec2>], width: f64) {
        for (before, after) in stages.iter().zip(stages.iter().skip(1)) {
            self.canvas.line(point_of(before[before.len() - 1]), point_of(after[0]), width, LINK);
        }
        let halo = (width > 1.0).then_some((width + 2.0, HALO));
        for (width, colour) in halo.into_iter().chain([(width, PATH)]) {
            let legs = stages.iter().flat_map(|stage| stage.windows(2));
            legs.for_each(|leg| self.canvas.line(point_of(leg[0]), point_of(leg[1]), width, colour));
        }
        let radius = 2.2 * width / self.canvas.scale();
        for (end, colour) in ends.into_iter().zip([START, GOAL]) {
            self.canvas.disc(self.place(end), radius * 1.25, HALO);
            self.canvas.disc(self.place(end), radius, colour);
        }
    }
}
