//! The map format of the Moving AI benchmarks.

use phalanx_nav::{Grid, Terrain};

use crate::error::excerpt;
use crate::{Map, MapError};

/// The lines that are not blank, trimmed, each with its number.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

pub(crate) fn parse(file: &str, text: &str) -> Result<Grid, MapError> {
    let syntax_error = |line: usize, cause: String| MapError::Syntax { file: file.to_owned(), line, cause };
    let mut lines = numbered_lines(text);
    let mut last = 1;
    let mut width = None;
    let mut height = None;
    loop {
        let Some((number, line)) = lines.next() else {
            return Err(syntax_error(last, "the file ends before the line \"map\" of a Moving AI map".to_owned()));
        };
        last = number;
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let side = match key.to_ascii_lowercase().as_str() {
            "type" => continue,
            "map" if value.is_empty() => break,
            "width" => &mut width,
            "height" => &mut height,
            _ => {
                return Err(syntax_error(
                    number,
                    format!(
                        "expected \"type\", \"height\", \"width\" or \"map\", as in a Moving AI map, and found {}",
                        excerpt(line)
                    ),
                ));
            }
        };
        let cells =
            value.trim().parse().ok().filter(|cells| (1..=Grid::MAX_SIDE).contains(cells)).ok_or_else(|| {
                syntax_error(
                    number,
                    format!(
                        "the {key} must be a whole number from 1 to {}, and is {}",
                        Grid::MAX_SIDE,
                        excerpt(value.trim())
                    ),
                )
            })?;
        if side.replace(cells).is_some() {
            return Err(syntax_error(number, format!("the {key} is given twice")));
        }
    }
    let (Some(width), Some(height)) = (width, height) else {
        return Err(syntax_error(last, "both \"height\" and \"width\" must come before \"map\"".to_owned()));
    };

    let mut cells = Vec::new();
    let mut rows = 0;
    for (number, line) in lines {
        last = number;
        rows += 1;
        if rows > height {
            return Err(syntax_error(number, format!("there are more rows than the height of {height}")));
        }
        for (column, letter) in (1..).zip(line.chars()) {
            let unknown =
                || syntax_error(number, format!("column {column} has {letter:?}, which is none of . G S @ O T W"));
            cells.push(terrain_of(letter).ok_or_else(unknown)?);
        }
        if line.len() != width as usize {
            return Err(syntax_error(number, format!("the row has {} cells, and the width is {width}", line.len())));
        }
    }
    if rows < height {
        return Err(syntax_error(last, format!("the file ends after {rows} rows, and the height is {height}")));
    }
    Grid::from_cells(width, height, cells).map_err(|error| syntax_error(last, error.to_string()))
}

impl Map {
    /// Reads the text of a map in the Moving AI format.
    pub fn from_moving_ai(name: &str, text: &str) -> Result<Self, MapError> {
        Self::new(name, parse(name, text)?, Vec::new())
    }

    /// The map in the Moving AI format. That knows only ground, walls and water, and no starts or resources.
    pub fn to_moving_ai(&self) -> String {
        let letter = |terrain: &Terrain| match *terrain {
            Terrain::WALL => '@',
            Terrain::WATER => 'W',
            _ => '.',
        };
        let rows =
            self.grid().cells().chunks(self.width() as usize).flat_map(|row| row.iter().map(letter).chain(['\n']));
        format!("type octile\nheight {}\nwidth {}\nmap\n{}", self.height(), self.width(), String::from_iter(rows))
    }
}

fn terrain_of(letter: char) -> Option<Terrain> {
    match letter {
        '.' | 'G' | 'S' => Some(Terrain::GROUND),
        '@' | 'O' | 'T' => Some(Terrain::WALL),
        'W' => Some(Terrain::WATER),
        _ => None,
    }
}
