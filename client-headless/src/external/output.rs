//! Reading what a bot prints: its answers, and its standard error.

use std::io::{self, BufRead, Read};

use phalanx_lockstep::Tick;
use phalanx_lockstep::text::printable;
use serde_json::Value;

use super::{MAX_LINE_BYTES, MAX_LOG_BYTES, MAX_ORDERS_A_TURN};

const MAX_QUOTE_CHARS: usize = 80;
/// The longest line of standard error that is logged whole. A longer one is split.
const MAX_LOG_LINE_BYTES: u64 = 4096;
/// The least that a line counts towards [`MAX_LOG_BYTES`], since each is shown with the bot's name.
const LOG_LINE_COST_BYTES: usize = 32;

/// The result of reading a bot's answer to a turn.
#[derive(Debug, PartialEq)]
pub(super) enum BotAnswer {
    Orders(Vec<Value>),
    /// A line that is not a valid answer, and what is wrong with it.
    Invalid(String),
    /// A line over the limit, after which nothing can be read.
    LineTooLong,
    /// The bot's standard output has ended.
    Closed,
}

/// Parser of a bot's standard output. It reads only while an answer is due, so a flood stays in the pipe.
#[derive(Debug)]
pub(super) struct AnswerReader<R> {
    source: R,
    /// Turns that were lost to a stray line. Their real answers may still come.
    lost: Vec<Tick>,
}

impl<R: BufRead> AnswerReader<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, lost: Vec::new() }
    }

    /// Blocks until the answer for `tick` has been read. Late answers to lost turns are skipped.
    pub(super) fn read(&mut self, tick: Tick) -> BotAnswer {
        loop {
            let line = match self.next_line() {
                Ok(line) => line,
                Err(answer) => return answer,
            };
            let fault = match parse(&line) {
                Ok((answered, orders)) if answered == tick => {
                    self.lost.clear();
                    return BotAnswer::Orders(orders);
                }
                Ok((answered, _)) => match self.lost.iter().position(|&lost| lost == answered) {
                    Some(at) => {
                        self.lost.remove(at);
                        continue;
                    }
                    None => format!("answers tick {answered}, not tick {tick}"),
                },
                Err(fault) => fault,
            };
            self.lost.push(tick);
            let line = String::from_utf8_lossy(&line);
            let quote: String = line.chars().take(MAX_QUOTE_CHARS).collect();
            let more = if quote.len() < line.len() { "…" } else { "" };
            return BotAnswer::Invalid(format!("its line `{}{more}` {fault}", printable(&quote)));
        }
    }

    /// Discards a limited amount of further output, so that a bot that prints as it exits does not get a broken pipe.
    pub(super) fn drain(self) {
        let _ = io::copy(&mut self.source.take(MAX_LINE_BYTES as u64), &mut io::sink());
    }

    /// Returns the next line that is not blank. Blank ones count towards its size.
    fn next_line(&mut self) -> Result<Vec<u8>, BotAnswer> {
        let mut source = self.source.by_ref().take(MAX_LINE_BYTES as u64);
        let mut line = Vec::new();
        loop {
            line.clear();
            let read_bytes = source.read_until(b'\n', &mut line).map_err(|_| BotAnswer::Closed)?;
            // Bytes that are not text are kept, to be quoted in the error.
            let decoded = phalanx_lockstep::text::decode(&line);
            let text = decoded.as_deref().map_or(&line[..], str::as_bytes).trim_ascii();
            if source.limit() == 0 && !line.ends_with(b"\n") {
                return Err(BotAnswer::LineTooLong);
            }
            if read_bytes == 0 {
                return Err(BotAnswer::Closed);
            }
            if !text.is_empty() {
                return Ok(text.to_vec());
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<(Tick, Vec<Value>), String> {
    let mut answer = match serde_json::from_slice(line) {
        Ok(Value::Object(answer)) => answer,
        _ if line.contains(&0) || str::from_utf8(line).is_err() => return Err("is not UTF-8 text".to_owned()),
        Err(error) if line.starts_with(b"{") && error.is_eof() => {
            return Err("ends too early: an answer has to be on one line".to_owned());
        }
        Err(error) if line.starts_with(b"{") => return Err(format!("is not JSON: {error}")),
        _ => return Err("is not a JSON object; anything but answers belongs on standard error".to_owned()),
    };
    let tick = answer.get("tick").and_then(|tick| with_integers(tick).as_u64()?.try_into().ok());
    let tick = Tick(tick.ok_or("needs a `tick`, which is the turn's, as a number")?);
    match answer.remove("orders") {
        Some(Value::Array(orders)) if orders.len() > MAX_ORDERS_A_TURN => {
            Err(format!("has {} orders, and a turn has room for {MAX_ORDERS_A_TURN}", orders.len()))
        }
        Some(Value::Array(orders)) => Ok((tick, orders)),
        // Go encodes an empty list as `null`.
        Some(Value::Null) => Ok((tick, Vec::new())),
        _ => Err("needs `orders`, which is a list".to_owned()),
    }
}

/// Converts whole floats to integers, since some languages write 10 as 10.0.
pub(super) fn with_integers(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(with_integers).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), with_integers(field))).collect(),
        _ => match value.as_f64() {
            Some(number) if value.is_f64() && number.fract() == 0.0 && number.abs() < 1e18 => (number as i64).into(),
            _ => value.clone(),
        },
    }
}

/// Logs a bot's standard error up to the limit, and discards the rest so that the bot does not block.
pub(super) fn forward_stderr(mut source: impl BufRead, log: &dyn Fn(&str)) {
    let mut line = Vec::new();
    let mut left_bytes = MAX_LOG_BYTES;
    while source.by_ref().take(MAX_LOG_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
        let text = printable(&String::from_utf8_lossy(line.trim_ascii_end()).replace('\t', "    "));
        let Some(left) = left_bytes.checked_sub(text.len().max(LOG_LINE_COST_BYTES)) else {
            log(&format!("(the rest is dropped: a bot may log {MAX_LOG_BYTES} bytes in a match)"));
            let _ = io::copy(&mut source, &mut io::sink());
            return;
        };
        log(&text);
        left_bytes = left;
        line.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    fn first(output: impl AsRef<[u8]>) -> BotAnswer {
        AnswerReader::new(output.as_ref()).read(Tick(10))
    }

    #[test]
    fn reads_an_answer_however_a_language_writes_it() {
        for output in [
            "{\"tick\":10,\"orders\":[\"Zoë\"]}\n",
            "\u{feff}{\"tick\": 10, \"orders\": [\"Zo\\u00eb\"]}\r\n",
            "\n \r\n\t{\"orders\":[\"Zoë\"],\"tick\":10.0,\"mood\":1}",
        ] {
            assert_eq!(first(output), BotAnswer::Orders(vec![json!("Zoë")]), "{output:?}");
        }
        assert_eq!(first("{\"tick\":10,\"orders\":null}\n"), BotAnswer::Orders(Vec::new()));
    }

    #[test]
    fn whole_numbers_become_integers_and_no_others() {
        let order = |three: Value| json!({"units": [three, u64::MAX], "to": [2.5, 1e30], "name": "3.0"});
        assert_eq!(with_integers(&order(json!(-3.0))), order(json!(-3)));
    }

    #[test]
    fn says_what_is_wrong_with_a_line() {
        let many = json!({"tick": 10, "orders": vec![0; MAX_ORDERS_A_TURN + 1]}).to_string();
        let deep = format!("{{\"orders\":{}", "[".repeat(100_000));
        for (line, words) in [
            (&b"hello \x1b[2J"[..], "`hello \\u{1b}[2J` is not a JSON object"),
            (b"[]", "belongs on standard error"),
            (b"{'tick': 10}", "is not JSON: key must be a string"),
            (b"{\n\"tick\": 10", "on one line"),
            (b"\xff\xfe{\0}\0\n\0", "is not UTF-8"),
            (br#"{"orders":[]}"#, "needs a `tick`"),
            (br#"{"tick":10.5,"orders":[]}"#, "needs a `tick`"),
            (br#"{"tick":10,"orders":{}}"#, "needs `orders`"),
            (br#"{"tick":9,"orders":[]}"#, "answers tick 9, not tick 10"),
            (many.as_bytes(), "…` has 257 orders"),
            (deep.as_bytes(), "recursion limit"),
        ] {
            let answer = first(line);
            assert!(matches!(&answer, BotAnswer::Invalid(fault) if fault.contains(words)), "{words}: {answer:?}");
        }
    }

    #[test]
    fn a_line_may_be_as_long_as_the_limit_and_no_longer() {
        let answer = r#"{"tick":10,"orders":[]}"#;
        let padded = |bytes: usize| format!("{answer}{}\n", " ".repeat(bytes - answer.len() - 1));
        assert_eq!(first(padded(MAX_LINE_BYTES)), BotAnswer::Orders(Vec::new()));
        assert_eq!(first(padded(MAX_LINE_BYTES + 1)), BotAnswer::LineTooLong);
        assert_eq!(first("\n".repeat(MAX_LINE_BYTES + 1)), BotAnswer::LineTooLong);
        assert_eq!(first("\n\n"), BotAnswer::Closed);
    }

    #[test]
    fn a_stray_line_costs_one_turn() {
        let output = "ready\n{\"tick\":0,\"orders\":[1]}\n{\"tick\":10,\"orders\":[2]}\n";
        let mut answers = AnswerReader::new(output.as_bytes());
        assert!(matches!(answers.read(Tick(0)), BotAnswer::Invalid(_)));
        assert_eq!(answers.read(Tick(10)), BotAnswer::Orders(vec![json!(2)]));
    }

    #[test]
    fn standard_error_is_made_printable_and_has_a_limit() {
        let lines = RefCell::new(Vec::new());
        let output = [b"\tat \x1b[31mZo\xc3\xab\xff\r\n".to_vec(), vec![b'x'; 2 * MAX_LOG_BYTES]].concat();
        forward_stderr(output.as_slice(), &|line| lines.borrow_mut().push(line.to_owned()));
        let lines = lines.into_inner();
        assert_eq!(lines[0], "    at \\u{1b}[31mZoë\u{fffd}");
        let (last, passed) = lines.split_last().unwrap();
        assert!(last.contains("the rest is dropped"), "{last}");
        assert_eq!(passed.concat().len() / 4096, MAX_LOG_BYTES / 4096 - 1);
    }
}
