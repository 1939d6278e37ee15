//! Bots in any language: programs that read a match and write their orders as lines of JSON.
//!
//! A [`Program`] is started before the match, and [`play`] runs it on a host, which never waits for it. An
//! [`ExternalBot`] in an [`Offline`](crate::Offline) match can be waited for, so that timing changes no result.

mod config;
mod family;
mod lines;
mod online;
mod orders;
mod program;

use std::fmt;
use std::time::{Duration, Instant};

use phalanx_lockstep::{EndStatus, Game, Interpreter, MatchEnd, MatchSetup, PlayerId, Simulation, Tick};
use phalanx_protocol::{CommandId, SubmitError};
use serde_json::{Map, Value, json};

pub use self::config::{CommandLine, ExternalConfig, Log, StartError};
use self::lines::Answer;
pub use self::online::{BotEvent, play};
use self::orders::Orders;
pub use self::program::Program;

/// The version of the lines' form. New fields don't change it.
pub const PROTOCOL_VERSION: u32 = 1;

/// The longest line from a bot, with its end.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The most orders in one answer.
pub const MAX_ORDERS_A_TURN: usize = 256;

/// A bot that loses this many turns in a row loses the match.
pub const MAX_LOST_TURNS: u32 = 10;

/// How much of a bot's standard error is passed on in a match.
pub const MAX_LOG_BYTES: usize = 1 << 20;

/// How long a bot has to exit after the last line.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// What a bot did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BotFault {
    /// The tick of the turn.
    pub tick: Tick,
    /// What it did, in printable text.
    pub reason: String,
    /// Whether it costs the match, and not only the turn. The program has then been ended, and its seat is to [forfeit](crate::Request::BotFailed).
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
    program: Program,
    interpreter: Box<dyn Interpreter<S>>,
    player: PlayerId,
    orders: Orders,
    last_turn: Option<Tick>,
    /// When the last turn was sent, while it is not answered.
    asked_at: Option<Instant>,
    has_answered: bool,
    lost_in_a_row: u32,
}

impl<S: Simulation> ExternalBot<S> {
    /// Gives the program a seat, and sends it the `start` line.
    pub fn new<G: Game<Sim = S>>(
        program: Program,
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
        program.send(joined(interpreter.briefing(sim), start), None);
        let orders = Orders::default();
        let (last_turn, asked_at) = (None, None);
        Ok(Self { program, interpreter, player, orders, last_turn, asked_at, has_answered: false, lost_in_a_row: 0 })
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
            self.program.send(joined(self.interpreter.observe(sim), turn), Some(tick));
            (self.last_turn, self.asked_at) = (Some(tick), Some(Instant::now()));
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

    /// Passes on an [`Event::Refused`](crate::Event::Refused), with the next line.
    pub fn refused(&mut self, command: CommandId, reason: &str) {
        self.orders.refuse_sent(command, reason);
    }

    /// How many of its orders were malformed or illegal.
    pub fn refusals(&self) -> u64 {
        self.orders.refusals
    }

    /// The first few of those, each as the order and the reason in printable text.
    pub fn first_refusals(&self) -> &[String] {
        &self.orders.first_refusals
    }

    /// Whether it has given a good answer yet.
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
        self.program.send(joined(fields(json!(end.conclusion)), line), None);
        self.program.end(EXIT_GRACE);
    }

    fn time_limit(&self) -> Duration {
        if self.has_answered { self.program.config.turn_timeout } else { self.program.config.start_timeout }
    }

    /// How long the bot still has, if an answer is due.
    fn time_left(&self) -> Option<Duration> {
        self.asked_at.map(|since| self.time_limit().saturating_sub(since.elapsed()))
    }

    fn take_answer(
        &mut self,
        patience: Duration,
        mut submit: impl FnMut(Vec<u8>) -> Result<CommandId, SubmitError>,
    ) -> Option<BotFault> {
        let (tick, time_left) = self.last_turn.zip(self.time_left())?;
        let answer = self.program.answer(patience.min(time_left));
        if answer.is_none() && patience < time_left {
            return None;
        }
        self.asked_at = None;
        let reason = match answer {
            Some(Answer::Orders(orders)) => {
                (self.has_answered, self.lost_in_a_row) = (true, 0);
                for order in &orders {
                    let command = self.interpreter.command(&lines::with_integers(order));
                    match command.and_then(|command| submit(command).map_err(|error| error.to_string())) {
                        Ok(command) => self.orders.sent(command, order),
                        Err(reason) => self.orders.refuse(order, &reason),
                    }
                }
                return None;
            }
            Some(Answer::Nonsense(reason)) => {
                self.lost_in_a_row += 1;
                if self.lost_in_a_row < MAX_LOST_TURNS {
                    return Some(BotFault { tick, reason, forfeits: false });
                }
                format!("it lost {MAX_LOST_TURNS} turns in a row, the last because {reason}")
            }
            Some(Answer::Endless) => format!("it printed {MAX_LINE_BYTES} bytes without ending a line of JSON"),
            Some(Answer::Closed) => match self.program.end(EXIT_GRACE) {
                Some(status) => format!("its program ended ({status})"),
                None => "it closed its standard output".to_owned(),
            },
            None => self.explain_silence(),
        };
        self.program.end(Duration::ZERO);
        Some(BotFault { tick, reason, forfeits: true })
    }

    fn explain_silence(&mut self) -> String {
        let (limit_s, is_unread) = (self.time_limit().as_secs_f64(), self.program.is_unread());
        match self.program.end(Duration::ZERO) {
            Some(status) => format!("its program ended ({status})"),
            None if is_unread => format!("it did not read its standard input within {limit_s} s"),
            None if self.has_answered => format!("it did not answer within {limit_s} s"),
            None => format!("it did not answer within {limit_s} s; does it end each line, and flush it?"),
        }
    }
}

/// The game's fields and ours in one object. Ours stand.
fn joined(mut theirs: Map<String, Value>, ours: Value) -> Value {
    theirs.extend(fields(ours));
    Value::Object(theirs)
}

fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}
