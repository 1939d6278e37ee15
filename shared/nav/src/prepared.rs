//! Terrain that no match has changed, prepared once and shared by every match on it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::chunked_grid::ChunkedGrid;
use crate::costs::{CostOverlays, CostSource};
use crate::{AgentShape, Class, Grid, Layer, Mesh, MoveClass, Size, clearance};
use phalanx_lockstep::codec;

/// How many maps stay prepared after their last match has ended, and how many cells they may have in all.
const KEPT_MAPS: usize = 16;
const KEPT_CELLS: usize = 2 << 20;

static CACHE: Mutex<MapCache> = Mutex::new(MapCache { known: Vec::new(), kept: Vec::new() });

/// The process-wide cache of prepared maps.
struct MapCache {
    /// Every prepared map that may still be alive.
    known: Vec<Weak<PreparedMap>>,
    /// The maps that the cache keeps alive, with the most recently used last.
    kept: Vec<Arc<PreparedMap>>,
}

/// The data derived from the terrain for one movement class. Each part is built when it is first needed.
#[derive(Clone, Default)]
pub(crate) struct DerivedData {
    pub(crate) clearance: OnceLock<ChunkedGrid<u8>>,
    pub(crate) layers: [OnceLock<Arc<Layer>>; 3],
    pub(crate) meshes: [OnceLock<Arc<Mesh>>; AgentShape::ALL.len()],
}

/// An unedited map with its movement classes and the data derived from them.
pub(crate) struct PreparedMap {
    pub(crate) terrain: ChunkedGrid<u8>,
    pub(crate) classes: Vec<MoveClass>,
    digest: u64,
    derived: Vec<DerivedData>,
}

impl PreparedMap {
    /// Returns the process's one copy for this terrain and these classes, and creates it if there is none.
    pub(crate) fn shared(grid: &Grid, classes: &[MoveClass]) -> Arc<Self> {
        let new = Self::new(grid, classes);
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        cache.known.retain(|known| known.strong_count() > 0);
        let same = |old: &Arc<Self>| old.digest == new.digest && old.classes == classes && old.terrain == new.terrain;
        let found = cache.known.iter().filter_map(Weak::upgrade).find(same);
        let prepared = found.unwrap_or_else(|| {
            let new = Arc::new(new);
            cache.known.push(Arc::downgrade(&new));
            new
        });
        cache.kept.retain(|kept| !Arc::ptr_eq(kept, &prepared));
        cache.kept.push(prepared.clone());
        let cells = |kept: &[Arc<Self>]| kept.iter().map(|map| map.terrain.bounds().area()).sum::<usize>();
        while cache.kept.len() > KEPT_MAPS || (cache.kept.len() > 1 && cells(&cache.kept) > KEPT_CELLS) {
            cache.kept.remove(0);
        }
        prepared
    }

    pub(crate) fn new(grid: &Grid, classes: &[MoveClass]) -> Self {
        let bytes: Vec<u8> = grid.cells().iter().map(|terrain| terrain.index()).collect();
        let mut terrain = ChunkedGrid::new(grid.bounds());
        terrain.write(grid.bounds(), grid.bounds(), &bytes);
        let derived = vec![DerivedData::default(); classes.len()];
        Self { terrain, classes: classes.to_vec(), digest: codec::digest(&bytes), derived }
    }

    pub(crate) fn class(&self, class: Class) -> &MoveClass {
        &self.classes[usize::from(class.0)]
    }

    pub(crate) fn clearance(&self, class: Class) -> &ChunkedGrid<u8> {
        self.derived[usize::from(class.0)].clearance.get_or_init(|| {
            let mut grid = ChunkedGrid::new(self.terrain.bounds());
            clearance::refresh(&mut grid, &self.terrain, self.class(class), self.terrain.bounds());
            grid
        })
    }

    pub(crate) fn layer(&self, class: Class, size: Size) -> &Arc<Layer> {
        let source =
            CostSource { terrain: &self.terrain, overlays: &CostOverlays::default(), class: self.class(class) };
        let build = || Arc::new(Layer::build(source, size));
        self.derived[usize::from(class.0)].layers[size as usize].get_or_init(build)
    }

    pub(crate) fn mesh(&self, class: Class, shape: AgentShape) -> &Arc<Mesh> {
        let build = || Arc::new(Mesh::build(self.layer(class, shape.size()), shape));
        self.derived[usize::from(class.0)].meshes[shape.index()].get_or_init(build)
    }
}
