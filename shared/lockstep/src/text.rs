//! Text from other people, made safe to show.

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
/// assert_eq!(phalanx_lockstep::text::cleaned(" Zoë\u{202e}\r\nthe Great", 6), "Zoëthe");
/// ```
pub fn cleaned(text: &str, max_chars: usize) -> String {
    let kept: String = text.trim().chars().filter(|&character| !steers(character)).take(max_chars).collect();
    kept.trim().to_owned()
}

/// Control characters, line and paragraph separators, and the marks that reorder text.
fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
