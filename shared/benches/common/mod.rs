//! Helpers that the benchmarks share.

use std::path::PathBuf;
use std::time::Instant;

use phalanx_math::Rng;
use phalanx_nav::{Cell, Layer, Rect};

/// The folder of Moving AI maps that `PHALANX_MAPS` names. Without one, the benchmarks generate maps.
pub(crate) fn folder() -> Option<PathBuf> {
    std::env::var_os("PHALANX_MAPS").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The result of some work, and its time in microseconds.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    let result = std::hint::black_box(work());
    (result, began.elapsed().as_secs_f64() * 1e6)
}

/// Endless random nodes that are open.
pub(crate) fn open_nodes(layer: &Layer, seed: u64) -> impl Iterator<Item = Cell> {
    let (mut rng, bounds) = (Rng::new(seed), layer.bounds());
    let cells =
        std::iter::repeat_with(move || Cell::new(rng.range(0, bounds.width - 1), rng.range(0, bounds.height - 1)));
    cells.filter(|&cell| layer.is_open(cell))
}

/// Places for buildings of 3 by 3 cells, given the layer of the largest size.
pub(crate) fn sites(large: &Layer, count: usize) -> Vec<Rect> {
    open_nodes(large, 3).take(count).map(|at| Rect::new(at.x, at.y, 3, 3)).collect()
}
