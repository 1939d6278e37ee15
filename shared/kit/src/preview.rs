//! Scales a map down to a [`MapPreview`].

use phalanx_lockstep::MapPreview;
use phalanx_maps::Map;
use phalanx_nav::Cell;

/// The most deposits that are marked.
const MAX_DEPOSITS: usize = 1024;

/// Each square of the preview shows the terrain of its first cell.
pub(crate) fn of(map: &Map) -> MapPreview {
    let step = map.width().max(map.height()).div_ceil(MapPreview::MAX_SIDE) as usize;
    let rows = map.grid().cells().chunks(map.width() as usize).step_by(step);
    let square = |cell: Cell| [cell.x, cell.y].map(|at| (at as usize / step) as u8);
    MapPreview {
        name: map.name().to_owned(),
        rows: rows.map(|row| row.iter().step_by(step).map(|terrain| terrain.sign()).collect()).collect(),
        starts: map.starts().iter().copied().map(square).collect(),
        deposits: map.deposits().iter().take(MAX_DEPOSITS).map(|deposit| square(deposit.cell)).collect(),
    }
}
