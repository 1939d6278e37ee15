//! Draws paths, and what it took to find them.

use phalanx_math::Vec2;
use phalanx_nav::{Algorithm, Cell, Layer, SearchTrace};

use super::pathfinder::{Pathfinder, SearchMethod};
use crate::drawing::{Canvas, Colour, Point, cell_centre, point_of};

const PATH: Colour = Colour::hex(0x0b57d0);
const LINK: Colour = Colour::hex(0xa142f4);
const START: Colour = Colour::hex(0x0f9d58);
const GOAL: Colour = Colour::hex(0xd81b1b);
const HALO: Colour = Colour::hex(0xffffff);
const BORDER: Colour = Colour::hex(0x7a7f8c).faded(0.45);
const PORTAL: Colour = Colour::hex(0x1b8a8a);
const ARROW: Colour = Colour::hex(0x30303a);

/// Arrows are at least this many pixels apart.
const ARROW_PIXELS: f64 = 14.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum PictureDetail {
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

impl PictureDetail {
    /// Returns what is drawn without `--show`.
    pub(super) fn defaults(method: SearchMethod, queries: usize) -> &'static [Self] {
        match method {
            _ if queries > 1 => &[Self::Path],
            SearchMethod::Grid(Algorithm::Hierarchy) => &[Self::Path, Self::Clusters, Self::Expanded],
            SearchMethod::Grid(Algorithm::Ch) => &[Self::Path, Self::Clusters],
            SearchMethod::Grid(Algorithm::Flow) => &[Self::Path, Self::Clusters, Self::Field],
            SearchMethod::Grid(_) => &[Self::Path, Self::Expanded],
            SearchMethod::Mesh(_) => &[Self::Path, Self::Mesh],
        }
    }
}

/// Collects the queries' paths, and draws them at the end.
pub(super) struct PathPicture<'a> {
    canvas: Canvas,
    pathfinder: &'a Pathfinder<'a>,
    details: &'a [PictureDetail],
    /// Each query's start and goal, and the segments of its path.
    queries: Vec<([Cell; 2], Vec<Vec<Vec2>>)>,
}

impl<'a> PathPicture<'a> {
    pub(super) fn new(canvas: Canvas, pathfinder: &'a Pathfinder<'a>, details: &'a [PictureDetail]) -> Self {
        Self { canvas, pathfinder, details, queries: Vec::new() }
    }

    pub(super) fn add(&mut self, ends: [Cell; 2], segments: Vec<Vec<Vec2>>) {
        self.queries.push((ends, segments));
    }

    /// Draws the details from the broadest to the finest, so that none hides another.
    pub(super) fn finish(mut self) -> Canvas {
        let queries = std::mem::take(&mut self.queries);
        let details = self.details;
        let &Pathfinder { layer, size, method, .. } = self.pathfinder;
        let ends = |segment: &Vec<Vec2>| Some((size.node_at(*segment.first()?), size.node_at(*segment.last()?)));
        let walks = || queries.iter().flat_map(|(_, segments)| segments).filter_map(ends);
        if details.contains(&PictureDetail::Cost) {
            self.costs(queries.iter().filter_map(|(_, segments)| Some(ends(segments.last()?)?.1)));
        }
        if details.contains(&PictureDetail::Mesh) {
            self.mesh();
        }
        if details.contains(&PictureDetail::Clusters) {
            self.clusters();
        }
        if let (true, SearchMethod::Grid(algorithm)) = (details.contains(&PictureDetail::Expanded), method) {
            for (start, end) in walks() {
                self.expanded(algorithm, &layer.trace(algorithm, start, end));
            }
        }
        if details.contains(&PictureDetail::Field) {
            for (start, end) in walks() {
                self.field(&layer.trace(Algorithm::Flow, start, end));
            }
        }
        if details.contains(&PictureDetail::Path) {
            let width = if queries.len() == 1 { (self.canvas.scale() / 3.0).max(3.0) } else { 1.0 };
            for (ends, segments) in &queries {
                self.path(*ends, segments, width);
            }
        }
        self.canvas
    }

    /// Returns the centre of a unit that stands on `node`.
    fn position(&self, node: Cell) -> Point {
        cell_centre(node).map(|part| part + f64::from(self.pathfinder.size.cells() - 1) / 2.0)
    }

    /// Colours the cell under the middle of the unit.
    fn fill(&mut self, node: Cell, colour: Colour) {
        let inset = (self.pathfinder.size.cells() - 1) / 2;
        self.canvas.fill(node.offset(inset, inset), colour);
    }

    fn costs(&mut self, goals: impl Iterator<Item = Cell>) {
        let field = self.pathfinder.layer.field(goals);
        let bounds = self.pathfinder.layer.bounds();
        let costs = || bounds.cells().filter_map(|node| Some((node, field.cost(node)? as f64)));
        let most = costs().map(|(_, cost)| cost).fold(1.0, f64::max);
        for (node, cost) in costs() {
            self.fill(node, Colour::heat(cost / most).faded(0.7));
        }
    }

    fn mesh(&mut self) {
        for corners in self.pathfinder.mesh().polygons(self.pathfinder.layer.bounds()) {
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                self.canvas.line(point_of(from), point_of(to), 1.0, BORDER);
            }
        }
    }

    fn clusters(&mut self) {
        let bounds = self.pathfinder.layer.bounds();
        let scale = self.canvas.scale();
        let [width, height] = [bounds.width, bounds.height].map(f64::from);
        for border in (0..bounds.width.max(bounds.height)).step_by(Layer::CLUSTER_SIDE as usize).skip(1).map(f64::from)
        {
            self.canvas.line([border, 0.0], [border, height], 1.0, BORDER);
            self.canvas.line([0.0, border], [width, border], 1.0, BORDER);
        }
        for [near, far] in self.pathfinder.layer.gates() {
            self.canvas.line(self.position(near), self.position(far), (scale / 3.0).max(1.5), PORTAL);
        }
    }

    fn expanded(&mut self, algorithm: Algorithm, trace: &SearchTrace) {
        let radius = (5.5 / self.canvas.scale()).max(0.45);
        let is_dense = matches!(algorithm, Algorithm::Astar | Algorithm::Dijkstra)
            || (algorithm == Algorithm::Jps && !self.pathfinder.layer.is_uniform());
        for (order, &node) in trace.expanded.iter().enumerate() {
            let colour = Colour::heat(order as f64 / trace.expanded.len() as f64);
            if is_dense {
                self.fill(node, colour.faded(0.7));
            } else {
                self.canvas.disc(self.position(node), radius, ARROW);
                self.canvas.disc(self.position(node), radius * 0.8, colour);
            }
        }
    }

    fn field(&mut self, trace: &SearchTrace) {
        let spacing = (ARROW_PIXELS / self.canvas.scale()).ceil();
        let is_shown = |node: Cell| node.x % spacing as i32 == 0 && node.y % spacing as i32 == 0;
        for &(node, target) in trace.signs.iter().filter(|&&(node, target)| is_shown(node) && node != target) {
            let tail = self.position(node);
            let angle = f64::from(target.y - node.y).atan2((target.x - node.x).into());
            let towards = |from: Point, angle: f64, length: f64| {
                [from[0] + angle.cos() * length * spacing, from[1] + angle.sin() * length * spacing]
            };
            let tip = towards(tail, angle, 0.4);
            for (turn, length) in [(0.0, -0.8), (0.5, -0.3), (-0.5, -0.3)] {
                self.canvas.line(tip, towards(tip, angle + turn, length), 1.0, ARROW);
            }
        }
    }

    fn path(&mut self, ends: [Cell; 2], segments: &[Vec<Vec2>], width: f64) {
        for (before, after) in segments.iter().zip(segments.iter().skip(1)) {
            self.canvas.line(point_of(before[before.len() - 1]), point_of(after[0]), width, LINK);
        }
        let halo = (width > 1.0).then_some((width + 2.0, HALO));
        for (width, colour) in halo.into_iter().chain([(width, PATH)]) {
            let legs = segments.iter().flat_map(|segment| segment.windows(2));
            for leg in legs {
                self.canvas.line(point_of(leg[0]), point_of(leg[1]), width, colour);
            }
        }
        let radius = 2.2 * width / self.canvas.scale();
        for (end, colour) in ends.into_iter().zip([START, GOAL]) {
            self.canvas.disc(self.position(end), radius * 1.25, HALO);
            self.canvas.disc(self.position(end), radius, colour);
        }
    }
}
