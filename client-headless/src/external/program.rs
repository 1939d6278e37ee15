//! An external bot's process. All I/O that it could block runs on separate threads.

use std::io::{self, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use phalanx_lockstep::{Game, PlayerId, Tick};
use serde_json::Value;
use tokio::sync::Notify;

use super::output::{self, AnswerReader, BotAnswer};
use super::process_group::ProcessGroup;
use super::{ExternalConfig, StartError};

/// How long to wait for the rest of a dead program's standard error. A child that left its group can keep it open.
const STDERR_TIMEOUT: Duration = Duration::from_millis(500);

/// A line for the bot's standard input, and the tick of the answer that it expects, if any.
type OutgoingLine = (Value, Option<Tick>);

/// A bot's running process, which has been sent nothing yet. Dropping it kills the process and its children.
#[derive(Debug)]
pub struct BotProcess {
    pub(super) config: ExternalConfig,
    pub(super) signals: Arc<IoSignals>,
    running: Option<(ProcessGroup, Sender<OutgoingLine>)>,
    answers: Receiver<BotAnswer>,
    /// A channel that closes at the end of the program's standard error.
    log_closed: Receiver<()>,
}

/// The signals from a [`BotProcess`]'s I/O thread.
#[derive(Debug, Default)]
pub(super) struct IoSignals {
    /// Notified after each answer.
    pub(super) answered: Notify,
    /// Whether a write to the program's standard input is in progress.
    writing: AtomicBool,
}

impl BotProcess {
    /// Starts the program, if the game can be played by one.
    pub fn start(game: &impl Game, config: ExternalConfig) -> Result<Self, StartError> {
        if game.interpreter(PlayerId(0)).is_none() {
            return Err(StartError::NoInterpreter(game.name().to_owned()));
        }
        let program = config.command.words()[0].clone();
        Self::spawn(config).map_err(|cause| StartError::System { program, cause })
    }

    fn spawn(config: ExternalConfig) -> io::Result<Self> {
        let words = config.command.words();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = ProcessGroup::spawn(&mut command)?;
        let child = &mut group.child;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.expect("all three are piped");

        let (line_sender, outgoing_lines) = mpsc::channel();
        let (answer_sender, answers) = mpsc::channel();
        let (log_open, log_closed) = mpsc::channel();
        let signals = Arc::new(IoSignals::default());
        let log = Arc::clone(&config.log);
        let thread_signals = Arc::clone(&signals);
        let named = |name: &str| thread::Builder::new().name(name.to_owned());
        named("phalanx-bot").spawn(move || run_io(stdin, stdout, &outgoing_lines, &answer_sender, &thread_signals))?;
        named("phalanx-bot-log").spawn(move || {
            output::forward_stderr(BufReader::new(stderr), &*log);
            drop(log_open);
        })?;
        Ok(Self { config, signals, running: Some((group, line_sender)), answers, log_closed })
    }

    /// Queues a line, without blocking. The caller has at most one line outstanding that expects an answer.
    pub(super) fn send(&self, line: Value, answer_tick: Option<Tick>) {
        if let Some((_, line_sender)) = &self.running {
            // If the I/O thread has exited, the next answer is `Closed`.
            let _ = line_sender.send((line, answer_tick));
        }
    }

    /// Waits up to `timeout` for the next answer.
    pub(super) fn receive_answer(&self, timeout: Duration) -> Option<BotAnswer> {
        match self.answers.recv_timeout(timeout) {
            Err(RecvTimeoutError::Timeout) => None,
            answer => Some(answer.unwrap_or(BotAnswer::Closed)),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Whether a write is waiting for the program to read its standard input.
    pub(super) fn is_write_blocked(&self) -> bool {
        self.signals.writing.load(Ordering::Relaxed)
    }

    /// Closes the program's standard input, and kills it after `grace`. Returns its status if it exited by itself.
    pub(super) fn stop(&mut self, grace: Duration) -> Option<ExitStatus> {
        let (mut group, line_sender) = self.running.take()?;
        let mut status = group.wait(Duration::ZERO);
        drop(line_sender);
        if status.is_none() && !grace.is_zero() {
            status = group.wait(grace);
        }
        drop(group);
        let _ = self.log_closed.recv_timeout(STDERR_TIMEOUT);
        status
    }
}

/// Runs the I/O thread: writes each line to the program, and reads an answer if the line expects one.
fn run_io(
    mut stdin: ChildStdin,
    stdout: ChildStdout,
    outgoing_lines: &Receiver<OutgoingLine>,
    answer_sender: &Sender<BotAnswer>,
    signals: &IoSignals,
) {
    let mut answers = AnswerReader::new(BufReader::new(stdout));
    for (line, tick) in outgoing_lines {
        signals.writing.store(true, Ordering::Relaxed);
        // Whether a write to a dying program fails is a matter of timing, so only its output is judged.
        let _ = stdin.write_all(format!("{line}\n").as_bytes());
        signals.writing.store(false, Ordering::Relaxed);
        if let Some(tick) = tick {
            let _ = answer_sender.send(answers.read(tick));
            signals.answered.notify_one();
        }
    }
    drop(stdin);
    answers.drain();
}
