//! Loads a map by name: a built-in one, or a file in either format.

use std::path::Path;

use crate::text::MAX_FILE_BYTES;
use crate::{Map, MapError, builtin, moving_ai, read_text, tiled};

impl Map {
    /// Loads a [built-in](Self::built_in_names) map, one named `generated:PLAYERS:SEED` or
    /// `maze:SIDE:CORRIDOR:SEED`, or else a file. After a Tiled file, `#LAYER` names a layer of walls.
    ///
    /// A relative path starts from `base`, if one is given. For a file that has a built-in map's name, write `./NAME`.
    pub fn load(name: impl AsRef<Path>, base: Option<&Path>) -> Result<Self, MapError> {
        let name = name.as_ref();
        if let Some(map) = name.to_str().and_then(builtin::named) {
            return map;
        }
        let (name, selection) = tiled::split_selection(name);
        let path = base.map_or_else(|| name.to_owned(), |base| base.join(name));
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Err(MapError::Unknown {
                name: path.display().to_string(),
                hint: builtin::hint(&name.to_string_lossy()),
            });
        }
        let title = path.file_stem().unwrap_or_default().to_string_lossy();
        let text = read_text(&path, MAX_FILE_BYTES)?;
        if tiled::is_tiled(&path, &text) {
            return tiled::load(&path, &title, &text, selection);
        }
        Self::new(&title, moving_ai::parse(&path.display().to_string(), &text)?, Vec::new())
    }
}
