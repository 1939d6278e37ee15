//! Checks that a map is playable and fair.

mod reach;
mod unused;

use phalanx_nav::{Cell, Class, Field, Layer, MoveClass, Rect, ResolvedLinkEdge, Size};
use serde::Serialize;

use self::reach::Reachability;
pub use self::unused::UnusedObject;
use crate::{Deposit, Map, MapError};

/// Distances are unfair if the longest exceeds the shortest by this many percent, and by this many cells.
const FAIRNESS_TOLERANCE: (u32, u32) = (15, 4);
/// Starts that are fewer cells apart leave no room for two players.
const MIN_START_DISTANCE: u32 = 4;

/// The result of [`Map::check`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MapCheckReport {
    /// One entry for each player.
    pub starts: Vec<StartReport>,
    /// The problems found. Empty for a good map.
    pub problems: Vec<MapProblem>,
}

/// A start, and its path distances for the smallest ground unit, in cells of plain ground. `None` if there is no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StartReport {
    /// The start's cell.
    pub cell: Cell,
    /// The distance to the nearest other start.
    pub to_rival: Option<u32>,
    /// The distance to the nearest resource.
    pub to_resource: Option<u32>,
}

/// A defect of a map. Starts and links are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum MapProblem {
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
    #[error("there is no way back from the resource at {cell} to a start that reaches it")]
    OneWayResource { cell: Cell },
    #[error("link {link} ends at {cell}, in water or under a resource")]
    BuriedLink { link: usize, cell: Cell },
    #[error("start {near} is {shortest} cells from its nearest rival, and start {far} is {longest}")]
    UnfairRivals { near: usize, shortest: u32, far: usize, longest: u32 },
    #[error("start {near} is {shortest} cells from its nearest resource, and start {far} is {longest}")]
    UnfairResources { near: usize, shortest: u32, far: usize, longest: u32 },
}

impl Map {
    /// Checks the starts that this many players would get, where each resource blocks a square of `resource_side`.
    ///
    /// Each player may take the links that have no owner, and its own.
    pub fn check(&self, players: usize, resource_side: u8) -> Result<MapCheckReport, MapError> {
        let map = self.clone().with_starts(self.starts_for(players)?)?;
        let mut navigator =
            map.navigator(&[MoveClass::ground()]).map_err(|error| MapError::Invalid(error.to_string()))?;
        let cells = map.starts();
        let side = i32::from(resource_side.max(1));
        let square = |cell: Cell| Rect::new(cell.x - (side - 1) / 2, cell.y - (side - 1) / 2, side, side);
        for deposit in map.deposits() {
            navigator.block(square(deposit.cell));
        }
        let layer = navigator.layer(Class(0), Size::Small);
        let reaches = Reachability::of_all(&navigator, Size::Small, cells);
        let mut problems = reach::between_starts(&navigator, cells);
        for (number, start) in cells.iter().enumerate() {
            let other = cells[..number].iter().position(|other| other.steps_to(*start) < MIN_START_DISTANCE);
            if let Some(other) = other {
                problems.push(MapProblem::Crowded { start: number + 1, other: other + 1 });
            }
        }
        for (link, number) in map.links().iter().zip(1..) {
            let cell = [link.from, link.to].map(Cell::of).into_iter().find(|&end| !layer.is_open(end));
            if let Some(cell) = cell {
                problems.push(MapProblem::BuriedLink { link: number, cell });
            }
        }

        let beside = |cell: Cell| square(cell).grown(1).cells().filter(|&near| layer.is_open(near));
        for &Deposit { cell, .. } in map.deposits() {
            let is_for_any = |test: &dyn Fn(&Reachability, Cell) -> bool| {
                let mut open = reaches.iter().zip(cells).filter(|&(_, &start)| layer.is_open(start));
                open.any(|(reach, _)| beside(cell).any(|near| test(reach, near)))
            };
            if !is_for_any(&|reach, near| reach.can_reach(near)) {
                problems.push(MapProblem::StrandedResource { cell });
            } else if !is_for_any(&|reach, near| reach.can_reach(near) && reach.can_return_from(near)) {
                problems.push(MapProblem::OneWayResource { cell });
            }
        }
        let sites = Vec::from_iter(map.deposits().iter().flat_map(|deposit| beside(deposit.cell)));
        let starts = distances(layer, cells, &reaches, &sites);
        if let Some([(shortest, near), (longest, far)]) = unfair(starts.iter().map(|start| start.to_rival)) {
            problems.push(MapProblem::UnfairRivals { near, shortest, far, longest });
        }
        if let Some([(shortest, near), (longest, far)]) = unfair(starts.iter().map(|start| start.to_resource)) {
            problems.push(MapProblem::UnfairResources { near, shortest, far, longest });
        }
        Ok(MapCheckReport { starts, problems })
    }
}

/// Measures each start's distance to its nearest rival and resource. `sites` are the cells beside resources.
fn distances(layer: &Layer, starts: &[Cell], reaches: &[Reachability], sites: &[Cell]) -> Vec<StartReport> {
    let cell_cost = u64::from(layer.cell_cost());
    let length = |cost: u64| ((cost + cell_cost / 2) / cell_cost) as u32;
    // Players who may take the same links share the field of the resources.
    let mut shared: Option<(&[ResolvedLinkEdge], Field)> = None;
    let mut reports = Vec::new();
    for (seat, (&cell, reach)) in starts.iter().zip(reaches).enumerate() {
        let shortcuts = reach.shortcuts();
        if shared.as_ref().is_some_and(|(known, _)| *known != shortcuts) {
            shared = None;
        }
        let (_, resources) =
            shared.get_or_insert_with(|| (shortcuts, layer.field_through(sites.iter().copied(), shortcuts)));
        let rivals = starts.iter().enumerate().filter(|&(other, _)| other != seat).map(|(_, &rival)| rival);
        let to_rival = layer.field_through(rivals, shortcuts).cost(cell).map(length);
        reports.push(StartReport { cell, to_rival, to_resource: resources.cost(cell).map(length) });
    }
    reports
}

/// The shortest and the longest distance, each with its start, if they are too far apart.
fn unfair(distances: impl Iterator<Item = Option<u32>> + Clone) -> Option<[(u32, usize); 2]> {
    let known = distances.zip(1..).filter_map(|(distance, start)| Some((distance?, start)));
    let (shortest, longest) = (known.clone().min()?, known.max()?);
    (longest.0 - shortest.0 > (shortest.0 * FAIRNESS_TOLERANCE.0 / 100).max(FAIRNESS_TOLERANCE.1))
        .then_some([shortest, longest])
}
