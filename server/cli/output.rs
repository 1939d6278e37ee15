//! Standard output: a line of JSON for programs, or a line of text for people.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use phalanx_lockstep::text::printable;
use serde::Serialize;

use crate::failure::Failure;

/// Writer of results to standard output. Every line is flushed at once, and a closed pipe is an error, never a panic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    json: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints `value` under `--json`, and `text` otherwise.
    pub(crate) fn emit(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        if self.json { write_line(&escaped(serde_json::to_string(value)?)) } else { self.print_text(text) }
    }

    /// Like [`emit`](Self::emit), but ignores a closed pipe, for work that must finish and give its exit status
    /// regardless.
    pub(crate) fn emit_if_open(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        match self.emit(value, text) {
            Err(Failure::OutputClosed) => Ok(()),
            result => result,
        }
    }

    /// Like [`emit_if_open`](Self::emit_if_open), for a text of several lines. Escape a user's text before it goes into that.
    pub(crate) fn emit_lines_if_open(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        if self.json {
            return self.emit_json_if_open(value);
        }
        text.to_string().lines().try_for_each(|line| self.emit_if_open(&(), line))
    }

    /// Like [`emit_if_open`](Self::emit_if_open), but prints nothing without `--json`.
    pub(crate) fn emit_json_if_open(self, value: &impl Serialize) -> Result<(), Failure> {
        if self.json { self.emit_if_open(value, "") } else { Ok(()) }
    }

    /// Prints a line of text, or nothing under `--json`.
    pub(crate) fn print_text(self, text: impl Display) -> Result<(), Failure> {
        if self.json { Ok(()) } else { write_line(&printable(&text.to_string())) }
    }
}

/// Escapes the control characters above ASCII's first 32, which JSON leaves as they are and a terminal may obey.
fn escaped(json: String) -> String {
    if printable(&json) == json {
        return json;
    }
    let escape = |character: char| match character.to_string() {
        text if printable(&text) == text => text,
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    json.chars().map(escape).collect()
}

fn write_line(line: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::OutputClosed,
        _ => Failure::could_not_run(format_args!("cannot write to standard output: {error}")),
    })
}

/// Adds the fields of a value that serialises as an object to a line of JSON.
pub(crate) fn add_fields(line: &mut serde_json::Value, more: &impl serde::Serialize) {
    if let (Some(line), serde_json::Value::Object(more)) = (line.as_object_mut(), serde_json::json!(more)) {
        line.extend(more);
    }
}
