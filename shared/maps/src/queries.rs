//! The query files (`.scen`) of the Moving AI benchmarks.

use std::path::Path;

use phalanx_nav::Cell;

use crate::error::excerpt;
use crate::moving_ai::numbered_lines;
use crate::text::MAX_FILE_BYTES;
use crate::{Map, MapError, read_text};

/// One row of a query file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BenchmarkQuery {
    /// Where the path begins.
    pub start: Cell,
    /// Where it ends.
    pub goal: Cell,
    /// The published length of the shortest path.
    pub optimum: f64,
}

/// Reads the queries for a map. The map's path in each row is ignored, and its size must match.
pub fn read_queries(path: &Path, map: &Map) -> Result<Vec<BenchmarkQuery>, MapError> {
    let syntax_error = |line: usize, cause: String| MapError::Syntax { file: path.display().to_string(), line, cause };
    let text = read_text(path, MAX_FILE_BYTES)?;
    let mut lines = numbered_lines(&text);
    let (number, first) = lines.next().unwrap_or((1, ""));
    if !matches!(Vec::from_iter(first.to_ascii_lowercase().split_whitespace())[..], ["version", "1" | "1.0"]) {
        return Err(syntax_error(
            number,
            format!("expected \"version 1\", as in a Moving AI query file, and found {}", excerpt(first)),
        ));
    }
    lines.map(|(number, line)| parse_row(line, map).map_err(|cause| syntax_error(number, cause))).collect()
}

fn parse_row(line: &str, map: &Map) -> Result<BenchmarkQuery, String> {
    // The map's path may hold spaces, so the fields are counted from the end.
    let [_bucket, _map, .., width, height, x0, y0, x1, y1, length] = Vec::from_iter(line.split_whitespace())[..] else {
        return Err(
            "a row has nine fields: bucket, map, width, height, start x and y, goal x and y, and length".to_owned()
        );
    };
    let whole = |what: &str, field: &str| {
        field.parse::<i32>().map_err(|_| format!("the {what} must be a whole number, and is {}", excerpt(field)))
    };
    let width = whole("width", width)?;
    let height = whole("height", height)?;
    let bounds = map.grid().bounds();
    if (width, height) != (bounds.width, bounds.height) {
        return Err(format!(
            "the row is for a map of {width} by {height} cells, and {} has {} by {}",
            map.name(),
            bounds.width,
            bounds.height
        ));
    }
    let cell = |what: &str, x: &str, y: &str| {
        let cell = Cell::new(whole(&format!("{what}'s x"), x)?, whole(&format!("{what}'s y"), y)?);
        if bounds.contains(cell) {
            Ok(cell)
        } else {
            Err(format!("the {what} {cell} lies outside the map of {width} by {height} cells"))
        }
    };
    let optimum = length.parse().ok().filter(|length: &f64| length.is_finite());
    let optimum = optimum.ok_or_else(|| format!("the length must be a number, and is {}", excerpt(length)))?;
    Ok(BenchmarkQuery { start: cell("start", x0, y0)?, goal: cell("goal", x1, y1)?, optimum })
}
