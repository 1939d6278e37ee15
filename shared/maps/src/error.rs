//! Map errors, and helpers for their messages.

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::text::printable;

use crate::TextError;

/// Why a map or a file of queries can't be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MapError {
    /// The file could not be read as text.
    #[error(transparent)]
    Text(#[from] TextError),
    /// A line of the file is wrong.
    #[error("{}, line {line}: {cause}", printable(.file))]
    #[non_exhaustive]
    Syntax {
        /// The file's path.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The file as a whole is wrong, or does not say enough.
    #[error("{}: {}", printable(.file), printable(.cause))]
    #[non_exhaustive]
    File {
        /// The file's path.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The name is neither a file nor a built-in map.
    #[error("{}: there is no such file or built-in map; {hint}", printable(.name))]
    #[non_exhaustive]
    Unknown {
        /// The name, or the path that was tried.
        name: String,
        /// A suggestion of what was meant.
        hint: String,
    },
    /// The number of players is out of range.
    #[error("a map is for 1 to {MAX_PLAYERS} players, not {0}")]
    Players(usize),
    /// The players can't all be given a start.
    #[error("the map {} has no room for {players} starts: each needs 3 by 3 open cells, in one region and apart from the rest", printable(.name))]
    #[non_exhaustive]
    NoRoom {
        /// The map's name.
        name: String,
        /// How many starts were asked for.
        players: usize,
    },
    /// The parts of a map, or its encoded bytes, do not make a map.
    #[error("the map is invalid: {0}")]
    Invalid(String),
}

/// Returns the hint for an unknown name: the most similar known name, or else a list of them.
pub(crate) fn suggestion(name: &str, known: &[&str]) -> String {
    let distance = |known: &str| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase());
    match known.iter().min_by_key(|known| distance(known)).filter(|known| distance(known) <= 2) {
        Some(near) => format!("did you mean {}?", excerpt(near)),
        None => {
            format!("the choices are {}", Vec::from_iter(known.iter().take(40).map(|known| excerpt(known))).join(", "))
        }
    }
}

/// The start of a user's text, in quotes.
pub(crate) fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}
