//! TOML files, such as rules and scenarios, with errors that name the line.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use phalanx_lockstep::text::printable;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{Source, Span};

use crate::{TextError, read_text};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// The limit on tokens. The parser takes up to 130 bytes for each, such as a number, a bracket or a space.
const MAX_TOKENS: usize = 1_500_000;
/// The limit on keys. The parser takes over 1,000 bytes for one that starts a table.
const MAX_KEYS: usize = 100_000;
/// The nesting limit of the size check. It is above the parser's own, so that the parser reports the error.
const MAX_DEPTH: u32 = 128;
/// The most of a wrong line that an error quotes.
const QUOTED_CHARS: usize = 60;

/// Why a TOML file can't be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TomlError {
    /// The file could not be read as text.
    #[error(transparent)]
    Text(#[from] TextError),
    /// Something in the file is wrong.
    #[error("{}, line {line}{}: {}", printable(.file), quoted(.text), printable(.cause))]
    #[non_exhaustive]
    Wrong {
        /// The file's path.
        file: String,
        /// The line, from 1.
        line: usize,
        /// The start of that line.
        text: String,
        /// What is wrong with it.
        cause: String,
    },
}

fn quoted(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" (`{}`)", printable(text)) }
}

/// The text of a TOML file, kept so that a value found wrong after parsing can be traced to its line.
#[derive(Clone, Debug)]
pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, TomlError> {
        Ok(Self { name: path.display().to_string(), text: read_text(path, MAX_FILE_BYTES)? })
    }

    /// Takes text that errors will call `name`.
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned() }
    }

    /// Parses the text.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, TomlError> {
        self.check_size()?;
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let message = error.message();
            // Serde quotes the unknown name, then the known ones.
            let mut names = message.split('`').skip(1).step_by(2);
            match (message.starts_with("unknown "), names.next()) {
                (true, Some(name)) => {
                    self.unknown(span, if message.contains(" field ") { "key" } else { "value" }, name, names)
                }
                _ => self.error(span.clone(), self.reword_message(span.start, message)),
            }
        })
    }

    /// Refuses a text for which the parser would take too much memory.
    fn check_size(&self) -> Result<(), TomlError> {
        let too_many = |span: Span, limit: usize, what: &str| {
            self.error(span.start()..span.end(), format_args!("the file has over {limit} {what}, which is the limit"))
        };
        let tokens = Vec::from_iter(Source::new(&self.text).lex().take(MAX_TOKENS + 1));
        if let Some(token) = tokens.get(MAX_TOKENS) {
            return Err(too_many(token.span(), MAX_TOKENS, "values, signs and spaces"));
        }
        let mut keys = 0;
        let mut excess = None;
        let mut count_key = |event: Event| {
            keys += usize::from(event.kind() == EventKind::SimpleKey);
            if keys > MAX_KEYS {
                excess.get_or_insert(event.span());
            }
        };
        parse_document(&tokens, &mut RecursionGuard::new(&mut count_key, MAX_DEPTH), &mut ());
        excess.map_or(Ok(()), |span| Err(too_many(span, MAX_KEYS, "keys")))
    }

    /// Rewords the parser's message: it replaces the names of Rust's types, and spells out an invisible character.
    fn reword_message(&self, at: usize, message: &str) -> String {
        let first = self.text.get(at..).and_then(|rest| rest.chars().next());
        if let Some(blank) = first.filter(|first| first.is_whitespace() && !first.is_ascii()) {
            return format!("there is a special space (U+{:04X}); type a plain one", u32::from(blank));
        }
        let types = [("u8", u8::MAX.into()), ("u16", u16::MAX.into()), ("u32", u32::MAX.into()), ("u64", u64::MAX)];
        let reword = |(name, most): (&str, u64)| {
            let whole = |before: &str, least: u8| format!("{before}a whole number from {least} to {most}");
            let before = message.strip_suffix(name)?;
            Some(before.strip_suffix("a nonzero ").map_or_else(|| whole(before, 0), |before| whole(before, 1)))
        };
        types.into_iter().find_map(reword).unwrap_or_else(|| message.replace("expected f64", "expected a number"))
    }

    /// Returns the value, or an error if it is outside `limits`.
    pub fn within<T: PartialOrd + Copy + Display>(
        &self,
        value: &Spanned<T>,
        limits: RangeInclusive<T>,
    ) -> Result<T, TomlError> {
        let span = value.span();
        let &value = value.get_ref();
        let least = limits.start();
        let most = limits.end();
        let wrong = || self.error(span, format_args!("{value} is outside the limits of {least} to {most}"));
        limits.contains(&value).then_some(value).ok_or_else(wrong)
    }

    /// The line, from 1, that a byte of the text is in.
    pub fn line_of(&self, byte: usize) -> usize {
        self.text[..self.text.floor_char_boundary(byte)].matches('\n').count() + 1
    }

    /// An error about the bytes of the text that a [`Spanned`] names.
    pub fn error(&self, span: Range<usize>, cause: impl Display) -> TomlError {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = self.text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default().trim();
        let mut text: String = line.chars().take(QUOTED_CHARS).collect();
        if text.len() < line.len() {
            text.push_str("...");
        }
        TomlError::Wrong {
            file: self.name.clone(),
            line: before.matches('\n').count() + 1,
            text,
            cause: cause.to_string(),
        }
    }

    /// An error about a name that is not among the known ones. It suggests the nearest, or else lists them.
    pub fn unknown<'a>(
        &self,
        span: Range<usize>,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> TomlError {
        let name: String = name.chars().take(QUOTED_CHARS).collect();
        let known: Vec<&str> = known.into_iter().collect();
        let distances =
            known.iter().map(|known| (strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase()), known));
        let hint = match distances.min() {
            Some((distance, near)) if distance <= 2.min(name.len() / 2) => format!("did you mean `{near}`?"),
            Some(_) => format!("the known ones are {}", known[..known.len().min(20)].join(", ")),
            None => "there are none".to_owned(),
        };
        self.error(span, format_args!("unknown {what} `{name}`; {hint}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Unit {
        speed: u8,
    }

    fn speed(text: &str) -> Result<u8, String> {
        TomlFile::new("a.toml", text).parse::<Unit>().map(|unit| unit.speed).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_that_would_take_too_much_memory_is_refused_before_it_is_parsed() {
        let long = speed(&format!("speed = [\n{}]", "[],".repeat(MAX_TOKENS / 3))).unwrap_err();
        assert!(long.starts_with("a.toml, line 2") && long.contains("over 1500000 values"), "{long}");
        assert!(
            speed(&"a.a=1\n".repeat(MAX_KEYS / 2 + 1)).unwrap_err().contains("line 50001 (`a.a=1`): the file has over")
        );
        assert!(speed(&format!("speed = {}", "[".repeat(100_000))).is_err());
    }

    #[test]
    fn errors_name_the_file_the_line_and_the_nearest_key() {
        assert_eq!(speed("speed = 3"), Ok(3));
        assert_eq!(
            speed("\nsped = 3").unwrap_err(),
            "a.toml, line 2 (`sped = 3`): unknown key `sped`; did you mean `speed`?"
        );
        assert!(speed("# é\nspeed = 300").unwrap_err().starts_with("a.toml, line 2 (`speed = 300`): invalid value"));
        assert!(speed("speed = \"3\"").unwrap_err().ends_with("expected a whole number from 0 to 255"));
        assert!(speed("speed =\u{a0}3").unwrap_err().ends_with("a special space (U+00A0); type a plain one"));
    }
}
