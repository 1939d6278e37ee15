//! What the benchmarks share.

use std::path::{Path, PathBuf};
use std::time::Instant;

use phalanx_math::Rng;
use phalanx_nav::{Cell, Layer, Rect};

/// Where the StarCraft maps are, if anywhere: in the folder that `PHALANX_MAPS` names, or in `../shared/maps`.
///
/// An empty `PHALANX_MAPS` asks for generated maps.
pub(crate) fn folder() -> Option<PathBuf> {
    let named = std::env::var_os("PHALANX_MAPS").map(PathBuf::from);
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/maps");
    named.or(beside.is_dir().then_some(beside)).filter(|folder| !folder.as_os_str().is_empty())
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
