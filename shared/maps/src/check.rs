//! Whether a map can be played, and is fair.

use phalanx_nav::{Cell, Class, Layer, MoveClass, Navigator, Rect, Size};
use serde::Serialize;

use crate::{Map, MapError};

/// Distances are unfair if the longest exceeds the shortest by this many percent, and by this many cells.
const TOLERANCE: (u32, u32) = (15, 4);
/// Starts that are fewer cells apart leave no room for two players.
const LEAST_APART: u32 = 4;
/// The units of [`Layer::path_cost`] in a straight step at a cost of 1.
const STEP_COST: u64 = 140;

/// What [`Map::check`] found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// By player.
    pub starts: Vec<StartReport>,
    /// None for a good map.
    pub problems: Vec<Problem>,
}

/// A start, and its distances for the smallest ground unit, in cells of plain ground. `None` if there is no way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StartReport {
    /// Where it is.
    pub cell: Cell,
    /// To the nearest other start.
    pub to_rival: Option<u32>,
    /// To the nearest resource.
    pub to_resource: Option<u32>,
}

/// What is wrong with a map. Starts are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Problem {
    #[error("start {start} is in a wall, in water or under a resource")]
    Buried { start: usize },
    #[error("start {start} can't be reached from start {from}")]
    Unreachable { start: usize, from: usize },
    #[error("units {cells} cells wide can't get from start {from} to start {start}")]
    TooNarrow { start: usize, from: usize, cells: i32 },
    #[error("start {start} is on top of start {other}")]
    Crowded { start: usize, other: usize },
    #[error("the resource at {cell} can't be reached from any start")]
    StrandedResource { cell: Cell },
    #[error("start {near} is {shortest} cells from its nearest rival, and start {far} is {longest}")]
    UnfairRivals { near: usize, shortest: u32, far: usize, longest: u32 },
    #[error("start {near} is {shortest} cells from its nearest resource, and start {far} is {longest}")]
    UnfairResources { near: usize, shortest: u32, far: usize, longest: u32 },
}

impl Map {
    /// Checks the starts that this many players would get, where each resource blocks a square of `resource_side`.
    pub fn check(&self, players: usize, resource_side: u8) -> Result<Report, MapError> {
        let (cells, class) = (self.starts_for(players)?, MoveClass::ground());
        let usual = u64::from(class.cost(Default::default()).unwrap_or(1));
        let mut navigator =
            Navigator::new(self.grid(), &[class]).map_err(|error| MapError::Invalid(error.to_string()))?;
        let side = i32::from(resource_side.max(1));
        let square = |cell: Cell| Rect::new(cell.x - (side - 1) / 2, cell.y - (side - 1) / 2, side, side);
        self.deposits().iter().for_each(|deposit| navigator.block(square(deposit.cell)));
        let layer = navigator.layer(Class(0), Size::Small);
        let mut problems = reachability(&navigator, &cells);
        for (number, start) in cells.iter().enumerate() {
            let other = cells[..number].iter().position(|other| other.steps_to(*start) < LEAST_APART);
            problems.extend(other.map(|other| Problem::Crowded { start: number + 1, other: other + 1 }));
        }

        let beside = |cell: Cell| square(cell).grown(1).cells();
        for deposit in self.deposits() {
            if !beside(deposit.cell).any(|near| cells.iter().any(|&start| layer.connects(start, near))) {
                problems.push(Problem::StrandedResource { cell: deposit.cell });
            }
        }
        let resources = layer
            .field(self.deposits().iter().flat_map(|deposit| beside(deposit.cell)).filter(|&cell| layer.is_open(cell)));
        let length = |cost: u64| ((cost + STEP_COST * usual / 2) / (STEP_COST * usual)) as u32;
        let report = |(number, &cell): (usize, &Cell)| {
            let rivals = cells.iter().enumerate().filter(|&(other, _)| other != number).map(|(_, &rival)| rival);
            let to_rival = layer.field(rivals.filter(|&rival| layer.is_open(rival))).cost(cell);
            StartReport { cell, to_rival: to_rival.map(length), to_resource: resources.cost(cell).map(length) }
        };
        let starts: Vec<StartReport> = cells.iter().enumerate().map(report).collect();
        if let Some([(shortest, near), (longest, far)]) = unfair(starts.iter().map(|start| start.to_rival)) {
            problems.push(Problem::UnfairRivals { near, shortest, far, longest });
        }
        if let Some([(shortest, near), (longest, far)]) = unfair(starts.iter().map(|start| start.to_resource)) {
            problems.push(Problem::UnfairResources { near, shortest, far, longest });
        }
        Ok(Report { starts, problems })
    }
}

/// The first problem of each start, in getting there from the first start that is open.
fn reachability(navigator: &Navigator, starts: &[Cell]) -> Vec<Problem> {
    let small = navigator.layer(Class(0), Size::Small);
    let first = starts.iter().position(|&start| small.is_open(start)).unwrap_or(0);
    // A large unit that does not fit on a start itself appears beside it.
    let node =
        |layer: &Layer, start: Cell| layer.nearest_node(start.centre(), None).filter(|node| node.steps_to(start) <= 6);
    let problem = |(number, &cell): (usize, &Cell)| {
        let (start, from) = (number + 1, first + 1);
        if !small.is_open(cell) {
            return Some(Problem::Buried { start });
        }
        let is_cut_off = |&size: &Size| {
            let layer = navigator.layer(Class(0), size);
            number != first
                && node(layer, starts[first]).zip(node(layer, cell)).is_none_or(|(a, b)| !layer.connects(a, b))
        };
        Size::ALL.into_iter().find(is_cut_off).map(|size| match size {
            Size::Small => Problem::Unreachable { start, from },
            _ => Problem::TooNarrow { start, from, cells: size.cells() },
        })
    };
    starts.iter().enumerate().filter_map(problem).collect()
}

/// The shortest and the longest distance, each with its start, if they are too far apart.
fn unfair(distances: impl Iterator<Item = Option<u32>> + Clone) -> Option<[(u32, usize); 2]> {
    let known = distances.zip(1..).filter_map(|(distance, start)| Some((distance?, start)));
    let (shortest, longest) = (known.clone().min()?, known.max()?);
    (longest.0 - shortest.0 > (shortest.0 * TOLERANCE.0 / 100).max(TOLERANCE.1)).then_some([shortest, longest])
}
