//! Writing small Tiled files for tests, and looking at what they become.

use phalanx_maps::Map;
use phalanx_nav::Terrain;

pub(crate) const WALL: &str = r#"<properties><property name="terrain" value="wall"/></properties>"#;

/// A map of 8 by 6 tiles of 10 pixels. Tile 1 is plain, and tile 2 is a wall.
pub(crate) fn tmx(body: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" width="8" height="6" tilewidth="10" tileheight="10">
<tileset firstgid="1" tilewidth="10" tileheight="10"><tile id="1">{WALL}</tile></tileset>
{body}
</map>"#
    )
}

/// A tile layer that has only these tiles, each as its column, its row and its global id.
pub(crate) fn tile_layer(attributes: &str, tiles: &[(usize, usize, u32)]) -> String {
    let mut gids = [0; 48];
    for &(x, y, gid) in tiles {
        gids[y * 8 + x] = gid;
    }
    let csv = gids.map(|gid| gid.to_string()).join(",");
    format!(r#"<layer width="8" height="6" {attributes}><data encoding="csv">{csv}</data></layer>"#)
}

/// Loads the first of the files. An error is given from after that file's folder.
pub(crate) fn load_files(files: &[(&str, &str)], selection: &str) -> Result<Map, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    Map::load(format!("{}{selection}", files[0].0), Some(folder.path()))
        .map_err(|it| it.to_string().replace(&prefix, ""))
}

pub(crate) fn load(text: &str, selection: &str) -> Result<Map, String> {
    load_files(&[("a.tmx", text)], selection)
}

/// The rows of the terrain, with a space between.
#[track_caller]
pub(crate) fn rows(map: Result<Map, String>) -> String {
    let letter = |it: &Terrain| b".=~w#"[Terrain::NAMED.iter().position(|named| named.1 == *it).unwrap()] as char;
    let map = map.unwrap();
    Vec::from_iter(map.grid().cells().chunks(8).map(|row| String::from_iter(row.iter().map(letter)))).join(" ")
}

/// The columns and rows of the walls.
#[track_caller]
pub(crate) fn walls(map: Result<Map, String>) -> Vec<(i32, i32)> {
    let map = map.unwrap();
    let cells = map.grid().bounds().cells();
    cells.filter(|&cell| map.grid().get(cell) == Some(Terrain::WALL)).map(|cell| (cell.x, cell.y)).collect()
}
