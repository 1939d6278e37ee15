//! Bots in any language: programs that read a match and write their orders as lines of JSON.
//!
//! A [`BotProcess`] is started before the match, and [`play`] runs it on a host, which never waits for it. An
//! [`ExternalBot`] in an [`Offline`](crate::Offline) match can be waited for, so that timing changes no result.

mod config;
mod online;
mod order_log;
mod output;
mod process_group;
mod program;

use std::fmt;
use std::time::{Duration, Instant};

use phalanx_lockstep::{EndStatus, Game, Interpreter, MatchEnd, MatchSetup, PlayerId, Simulation, Tick};
use phalanx_protocol::{CommandId, SubmitError};
use serde_json::{Map, Value, json};

pub use self::config::{CommandLine, ExternalConfig, LogCallback, StartError};
pub use self::online::{BotEvent, play};
use self::order_log::OrderLog;
use self::output::BotAnswer;
pub use self::program::BotProcess;

/// The version of the JSON lines protocol. New fields don't change it.
pub const PROTOCOL_VERSION: u32 = 1;

/// The longest line from a bot, including its line ending.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The most orders in one answer.
pub const MAX_ORDERS_A_TURN: usize = 256;

/// A bot that loses this many turns in a row loses the match.
pub const MAX_LOST_TURNS: u32 = 10;

/// How much of a bot's standard error is logged in a match.
pub const MAX_LOG_BYTES: usize = 1 << 20;

/// How long a bot has to exit after the last line.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// A bot's failure to answer a turn: an invalid line, a timeout or an exit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BotFault {
    /// The tick of the turn.
    pub tick: Tick,
    /// What it did, in printable text.
    pub reason: String,
    /// Whether it costs the match, and not only the turn.
    ///
    /// The program has then been stopped, and the caller has to [forfeit](crate::Request::BotFailed) its seat.
    pub forfeits: bool,
}

impl fmt::Display for BotFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.forfeits { "the match" } else { "its turn" };
        write!(f, "loses {what} at tick {}: {}", self.tick, self.reason)
    }
}

/// A program that plays one seat. It has one turn at a time, and misses those that pass while it thinks.
pub struct ExternalBot<S> {
    program: BotProcess,
    interpreter: Box<dyn Interpreter<S>>,
    player: PlayerId,
    orders: OrderLog,
    last_turn: Option<Tick>,
    /// When the last turn was sent, while its answer is pending.
    asked_at: Option<Instant>,
    has_answered: bool,
    lost_in_a_row: u32,
}

impl<S: Simulation> ExternalBot<S> {
    /// Gives the program a seat, and sends it the `start` line.
    pub fn new<G: Game<Sim = S>>(
        program: BotProcess,
        game: &G,
        setup: &MatchSetup,
        sim: &S,
        player: PlayerId,
    ) -> Result<Self, StartError> {
        let interpreter = game.interpreter(player).ok_or_else(|| StartError::NoInterpreter(game.name().to_owned()))?;
        let config = &program.config;
        let start = json!({
            "type": "start", "protocol": PROTOCOL_VERSION, "game": setup.game, "game_version": setup.version,
            "player": player, "teams": setup.teams, "tick_rate": setup.tick_rate, "max_ticks": setup.max_ticks,
            "every": config.every_ticks, "seed": config.seed.unwrap_or(setup.bot_seed(player)),
        });
        program.send(merge_fields(interpreter.briefing(sim), start), None);
        Ok(Self {
            program,
            interpreter,
            player,
            orders: OrderLog::default(),
            last_turn: None,
            asked_at: None,
            has_answered: false,
            lost_in_a_row: 0,
        })
    }

    /// Sends a `turn` line, if one is due and the last has been answered. It never waits.
    pub fn offer_turn(&mut self, sim: &S) {
        let (tick, every) = (sim.tick(), self.program.config.every_ticks.max(1));
        let is_due = self.last_turn.is_none_or(|last| last.0 / every != tick.0 / every);
        if !is_due || self.asked_at.is_some() || !self.program.is_running() {
            return;
        }
        if !sim.is_defeated(self.player) && sim.outcome().is_none() {
            let turn = json!({"type": "turn", "tick": tick, "refused": self.orders.take_refused()});
            self.program.send(merge_fields(self.interpreter.observe(sim), turn), Some(tick));
            self.last_turn = Some(tick);
            self.asked_at = Some(Instant::now());
        }
    }

    /// Submits the orders of the bot's answer, if it has come.
    pub fn poll_answer(&mut self, submit: impl FnMut(Vec<u8>) -> Result<CommandId, SubmitError>) -> Option<BotFault> {
        self.take_answer(Duration::ZERO, submit)
    }

    /// Like [`poll_answer`](Self::poll_answer), but waits for an answer that is due, up to the bot's time limit.
    pub fn await_answer(&mut self, submit: impl FnMut(Vec<u8>) -> Result<CommandId, SubmitError>) -> Option<BotFault> {
        self.take_answer(Duration::MAX, submit)
    }

    /// Records an [`Event::Refused`](crate::Event::Refused), which the bot is told of in the next line.
    pub fn refused(&mut self, command: CommandId, reason: &str) {
        self.orders.refuse_sent(command, reason);
    }

    /// How many of its orders were malformed or illegal.
    pub fn refusals(&self) -> u64 {
        self.orders.refusals
    }

    /// The first few refusals, each as the order and the reason in printable text.
    pub fn first_refusals(&self) -> &[String] {
        &self.orders.first_refusals
    }

    /// Whether it has given a valid answer yet.
    pub fn has_answered(&self) -> bool {
        self.has_answered
    }

    /// Sends the `end` line, and gives the program two seconds to exit.
    pub fn end(mut self, end: &MatchEnd) {
        let result = match &end.conclusion {
            EndStatus::Decided(outcome) if outcome.winners.is_empty() => "draw",
            EndStatus::Decided(outcome) if outcome.winners.contains(&self.player) => "won",
            EndStatus::Decided(_) => "lost",
            EndStatus::Aborted(_) => "aborted",
        };
        let line = json!({
            "type": "end", "tick": end.ticks, "result": result, "decided_by": end.decided_by,
            "refused": self.orders.take_refused(),
        });
        self.program.send(merge_fields(into_fields(json!(end.conclusion)), line), None);
        self.program.stop(EXIT_GRACE);
    }

    fn time_limit(&self) -> Duration {
        if self.has_answered { self.program.config.turn_timeout } else { self.program.config.start_timeout }
    }

    /// How long the bot still has, if an answer is due.
    fn time_left(&self) -> Option<Duration> {
        self.asked_at.map(|since| self.time_limit().saturating_sub(since.elapsed()))
    }

    /// Waits up to `max_wait` for a pending answer, and submits its orders. Returns the bot's fault, if any.
    fn take_answer(
        &mut self,
        max_wait: Duration,
        mut submit: impl FnMut(Vec<u8>) -> Result<CommandId, SubmitError>,
    ) -> Option<BotFault> {
        let (tick, time_left) = self.last_turn.zip(self.time_left())?;
        let answer = self.program.receive_answer(max_wait.min(time_left));
        if answer.is_none() && max_wait < time_left {
            return None;
        }
        self.asked_at = None;
        let reason = match answer {
            Some(BotAnswer::Orders(orders)) => {
                self.has_answered = true;
                self.lost_in_a_row = 0;
                for order in &orders {
                    let command = self.interpreter.command(&output::with_integers(order));
                    match command.and_then(|command| submit(command).map_err(|error| error.to_string())) {
                        Ok(command) => self.orders.record_sent(command, order),
                        Err(reason) => self.orders.refuse(order, &reason),
                    }
                }
                return None;
            }
            Some(BotAnswer::Invalid(reason)) => {
                self.lost_in_a_row += 1;
                if self.lost_in_a_row < MAX_LOST_TURNS {
                    return Some(BotFault { tick, reason, forfeits: false });
                }
                format!("it lost {MAX_LOST_TURNS} turns in a row, the last because {reason}")
            }
            Some(BotAnswer::LineTooLong) => format!("it printed {MAX_LINE_BYTES} bytes without ending a line of JSON"),
            Some(BotAnswer::Closed) => match self.program.stop(EXIT_GRACE) {
                Some(status) => format!("its program ended ({status})"),
                None => "it closed its standard output".to_owned(),
            },
            None => self.explain_timeout(),
        };
        self.program.stop(Duration::ZERO);
        Some(BotFault { tick, reason, forfeits: true })
    }

    /// Kills a program that has timed out, and returns the likely cause.
    fn explain_timeout(&mut self) -> String {
        let limit_s = self.time_limit().as_secs_f64();
        let is_write_blocked = self.program.is_write_blocked();
        match self.program.stop(Duration::ZERO) {
            Some(status) => format!("its program ended ({status})"),
            None if is_write_blocked => format!("it did not read its standard input within {limit_s} s"),
            None if self.has_answered => format!("it did not answer within {limit_s} s"),
            None => format!("it did not answer within {limit_s} s; does it end each line, and flush it?"),
        }
    }
}

/// Merges the game's fields and the protocol's into one object. The protocol's take precedence.
fn merge_fields(mut game_fields: Map<String, Value>, protocol_fields: Value) -> Value {
    game_fields.extend(into_fields(protocol_fields));
    Value::Object(game_fields)
}

fn into_fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}
