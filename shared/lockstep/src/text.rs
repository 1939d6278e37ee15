//! Text from other people: decoding it, and making it safe to show.

use std::borrow::Cow;

/// The error of bytes that are not text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8")]
pub struct NotText {
    line: usize,
}

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. The mark is left out.
///
/// ```
/// use phalanx_lockstep::text::decode;
///
/// assert_eq!(decode(b"\xff\xfeZ\0o\0\xeb\0").unwrap(), "Zoë");
/// assert!(decode(b"Zo\xeb").is_err());
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // No text has a NUL, and UTF-16 without its mark would otherwise fail later, with a cause that misleads.
    match text.find(if is_malformed { char::REPLACEMENT_CHARACTER } else { '\0' }) {
        Some(at) => Err(NotText { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

/// The text with every character that could steer a terminal or forge a log line written as an escape.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::printable("Zoë\n\u{1b}[2J"), "Zoë\\n\\u{1b}[2J");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

/// The text without the characters that [`printable`] escapes, trimmed, and cut to at most `max_chars`.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::sanitize(" Zoë\u{202e}\r\nthe Great", 6), "Zoëthe");
/// ```
pub fn sanitize(text: &str, max_chars: usize) -> String {
    let kept: String = text.trim().chars().filter(|&character| !steers(character)).take(max_chars).collect();
    kept.trim().to_owned()
}

/// The name, with a number behind it if it looks like one that is taken. It stays within `max_chars`.
///
/// Case, spaces and invisible characters don't tell two names apart.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::distinct_name("Ada", &["ada", "Ada (2)"], 32), "Ada (3)");
/// ```
pub fn distinct_name(name: &str, taken: &[impl AsRef<str>], max_chars: usize) -> String {
    let taken: Vec<String> = taken.iter().map(|name| appearance(name.as_ref())).collect();
    let mut candidate = name.to_owned();
    let mut number = 1;
    while !name.is_empty() && taken.contains(&appearance(&candidate)) {
        number += 1;
        let suffix = format!(" ({number})");
        candidate = name.chars().take(max_chars.saturating_sub(suffix.len())).chain(suffix.chars()).collect();
    }
    candidate
}

/// The names, each [distinct](distinct_name) from those before it. One that was unique stays as it is.
pub fn distinct_names(names: &[impl AsRef<str>], max_chars: usize) -> Vec<String> {
    let mut distinct: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
    for at in 1..distinct.len() {
        if distinct_name(&distinct[at], &distinct[..at], max_chars) != distinct[at] {
            distinct[at] = distinct_name(&distinct[at], &distinct, max_chars);
        }
    }
    distinct
}

fn appearance(name: &str) -> String {
    let is_invisible = |character: char| {
        character.is_whitespace()
            || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
    };
    name.chars().filter(|&character| !is_invisible(character)).flat_map(char::to_lowercase).collect()
}

/// Control characters, line and paragraph separators, and the marks that reorder text.
fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
