//! The map.

use std::path::Path;

use phalanx_nav::{Cell, Grid};

use crate::{MapError, builtin, moving_ai, read_text};

/// Twice the largest map in UTF-16.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Terrain, with a name and any start positions that came with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    name: String,
    grid: Grid,
    starts: Vec<Cell>,
}

impl Map {
    /// The most start positions.
    pub const MAX_STARTS: usize = 16;
    /// The longest name. A longer one is cut short.
    pub const MAX_NAME_BYTES: usize = 255;

    /// A map from its parts. Control characters are dropped from the name.
    pub fn new(name: &str, grid: Grid, starts: Vec<Cell>) -> Result<Self, MapError> {
        if starts.len() > Self::MAX_STARTS {
            return Err(MapError::Players(starts.len()));
        }
        if let Some(start) = starts.iter().find(|&&start| !grid.bounds().contains(start)) {
            return Err(MapError::Invalid(format!("the start {start} lies outside it")));
        }
        let mut name: String = name.chars().filter(|c| !c.is_control()).collect();
        name.truncate(name.floor_char_boundary(Self::MAX_NAME_BYTES));
        Ok(Self { name, grid, starts })
    }

    /// Loads a [built-in](Self::built_in_names) map, one named `generated:PLAYERS:SEED` or
    /// `maze:SIDE:CORRIDOR:SEED`, or else a file.
    ///
    /// A relative path starts from `base`, if one is given. For a file that has a built-in map's name, write `./NAME`.
    pub fn load(name: impl AsRef<Path>, base: Option<&Path>) -> Result<Self, MapError> {
        let name = name.as_ref();
        if let Some(map) = name.to_str().and_then(builtin::named) {
            return map;
        }
        let path = base.map_or_else(|| name.to_owned(), |base| base.join(name));
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Err(MapError::Unknown {
                name: path.display().to_string(),
                hint: builtin::hint(&name.to_string_lossy()),
            });
        }
        let grid = moving_ai::parse(&path.display().to_string(), &read_text(&path, MAX_FILE_BYTES)?)?;
        Self::new(&path.file_stem().unwrap_or_default().to_string_lossy(), grid, Vec::new())
    }

    /// Reads the text of a map in the Moving AI format.
    pub fn from_moving_ai(name: &str, text: &str) -> Result<Self, MapError> {
        Self::new(name, moving_ai::parse(name, text)?, Vec::new())
    }

    /// The name, for people to read.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The terrain.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.grid.width()
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.grid.height()
    }

    /// The map's own start positions, of which it may have none. See [`Self::starts_for`].
    pub fn starts(&self) -> &[Cell] {
        &self.starts
    }
}
