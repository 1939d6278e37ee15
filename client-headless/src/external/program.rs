//! A bot's running program. Threads of its own do all that the program could hold up.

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

use super::family::Family;
use super::lines::{self, Answer, Answers};
use super::{ExternalConfig, StartError};

/// How long the rest of a dead program's standard error is waited for. A child that left its group can keep it open.
const LOG_PATIENCE: Duration = Duration::from_millis(500);

/// A line for the bot, and the tick of the answer that it calls for.
type Letter = (Value, Option<Tick>);

/// A bot's program, which has been told nothing yet. Dropping it ends the program and its children.
#[derive(Debug)]
pub struct Program {
    pub(super) config: ExternalConfig,
    pub(super) shared: Arc<Shared>,
    running: Option<(Family, Sender<Letter>)>,
    answers: Receiver<Answer>,
    /// Closes at the end of its standard error.
    logging: Receiver<()>,
}

#[derive(Debug, Default)]
pub(super) struct Shared {
    pub(super) answered: Notify,
    writing: AtomicBool,
}

impl Program {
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
        let mut family = Family::spawn(&mut command)?;
        let child = &mut family.child;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.expect("all three are piped");

        let ((post, letters), (answer, answers), (logged, logging)) =
            (mpsc::channel(), mpsc::channel(), mpsc::channel());
        let (shared, log) = (Arc::new(Shared::default()), Arc::clone(&config.log));
        let theirs = Arc::clone(&shared);
        let named = |name: &str| thread::Builder::new().name(name.to_owned());
        named("phalanx-bot").spawn(move || converse(stdin, stdout, &letters, &answer, &theirs))?;
        named("phalanx-bot-log").spawn(move || {
            lines::pass_on(BufReader::new(stderr), &*log);
            drop(logged);
        })?;
        Ok(Self { config, shared, running: Some((family, post)), answers, logging })
    }

    /// Never waits. The caller sends no second line that calls for an answer before it has the first answer.
    pub(super) fn send(&self, line: Value, answer: Option<Tick>) {
        if let Some((_, post)) = &self.running {
            // If the thread has gone, the next answer says so.
            let _ = post.send((line, answer));
        }
    }

    pub(super) fn answer(&self, patience: Duration) -> Option<Answer> {
        match self.answers.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => None,
            answer => Some(answer.unwrap_or(Answer::Closed)),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Whether a line waits for the program to read it.
    pub(super) fn is_unread(&self) -> bool {
        self.shared.writing.load(Ordering::Relaxed)
    }

    /// Closes its input, and kills it after this long. The status is that of a program that has exited by itself.
    pub(super) fn end(&mut self, grace: Duration) -> Option<ExitStatus> {
        let (mut family, post) = self.running.take()?;
        let status = family.wait(Duration::ZERO);
        drop(post);
        let status = status.or_else(|| (!grace.is_zero()).then(|| family.wait(grace))?);
        drop(family);
        let _ = self.logging.recv_timeout(LOG_PATIENCE);
        status
    }
}

fn converse(
    mut stdin: ChildStdin,
    stdout: ChildStdout,
    letters: &Receiver<Letter>,
    answer: &Sender<Answer>,
    shared: &Shared,
) {
    let mut answers = Answers::new(BufReader::new(stdout));
    for (line, tick) in letters {
        shared.writing.store(true, Ordering::Relaxed);
        // Whether a write to a dying program fails is a matter of timing, so only its output is judged.
        let _ = stdin.write_all(format!("{line}\n").as_bytes());
        shared.writing.store(false, Ordering::Relaxed);
        if let Some(tick) = tick {
            let _ = answer.send(answers.read(tick));
            shared.answered.notify_one();
        }
    }
    drop(stdin);
    answers.drain();
}
