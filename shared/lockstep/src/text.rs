//! Decoding and sanitizing of untrusted text.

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
    // A NUL suggests UTF-16 without its byte order mark, which would otherwise fail later with a misleading error.
    match text.find(if is_malformed { char::REPLACEMENT_CHARACTER } else { '\0' }) {
        Some(at) => Err(NotText { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

/// Escapes every character that could control a terminal or forge a log line.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::printable("Zoë\n\u{1b}[2J"), "Zoë\\n\\u{1b}[2J");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe_to_print(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

/// Removes the characters that [`printable`] escapes, trims the text, and truncates it to `max_chars`.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::sanitize(" Zoë\u{202e}\r\nthe Great", 6), "Zoëthe");
/// ```
pub fn sanitize(text: &str, max_chars: usize) -> String {
    let kept: String =
        text.trim().chars().filter(|&character| !is_unsafe_to_print(character)).take(max_chars).collect();
    kept.trim().to_owned()
}

/// Makes a name unique by appending a number if it looks like a taken one. The result stays within `max_chars`.
///
/// Case, spaces and invisible characters don't tell two names apart.
///
/// ```
/// assert_eq!(phalanx_lockstep::text::distinct_name("Ada", &["ada", "Ada (2)"], 32), "Ada (3)");
/// ```
pub fn distinct_name(name: &str, taken: &[impl AsRef<str>], max_chars: usize) -> String {
    let taken: Vec<String> = taken.iter().map(|name| comparison_key(name.as_ref())).collect();
    let mut candidate = name.to_owned();
    let mut number = 1;
    while !name.is_empty() && taken.contains(&comparison_key(&candidate)) {
        number += 1;
        let suffix = format!(" ({number})");
        candidate = name.chars().take(max_chars.saturating_sub(suffix.len())).chain(suffix.chars()).collect();
    }
    candidate
}

/// Makes each name [distinct](distinct_name) from those before it. A name that was unique stays as it is.
pub fn distinct_names(names: &[impl AsRef<str>], max_chars: usize) -> Vec<String> {
    let mut distinct: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
    for at in 1..distinct.len() {
        if distinct_name(&distinct[at], &distinct[..at], max_chars) != distinct[at] {
            distinct[at] = distinct_name(&distinct[at], &distinct, max_chars);
        }
    }
    distinct
}

/// Decodes exactly twice as many hex digits as the array has bytes.
pub fn from_hex<const BYTES: usize>(text: &str) -> Option<[u8; BYTES]> {
    let digits: Option<Vec<u8>> = text.chars().map(|digit| digit.to_digit(16).map(|value| value as u8)).collect();
    let digits = digits.filter(|digits| digits.len() == 2 * BYTES)?;
    Some(std::array::from_fn(|at| digits[2 * at] << 4 | digits[2 * at + 1]))
}

/// Normalizes a name for comparison: lower case, without white space or invisible characters.
fn comparison_key(name: &str) -> String {
    let is_invisible = |character: char| {
        character.is_whitespace()
            || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
    };
    name.chars().filter(|&character| !is_invisible(character)).flat_map(char::to_lowercase).collect()
}

/// Whether this is a control character, a line or paragraph separator, or a bidirectional formatting mark.
fn is_unsafe_to_print(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
