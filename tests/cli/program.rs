//! Running `phalanx`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// Timeout that is far longer than anything here takes. It only keeps a hang from stopping the whole test run.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(90);

/// The program with these arguments, which are split as a shell would, to be run in a folder.
pub(crate) fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phalanx"));
    // On Windows the paths that the program prints, and that tests pass back, have backslashes.
    let arguments = if cfg!(windows) { arguments.replace('\\', "/") } else { arguments.to_owned() };
    command.current_dir(folder).args(shlex::split(&arguments).unwrap()).env_remove("PHALANX_LOG");
    // Temporary files go there too, so that a test sees those that are left behind.
    command.env("TMPDIR", folder);
    command.env("PHALANX_KNOWN_HOSTS", Path::new(env!("CARGO_TARGET_TMPDIR")).join("known_hosts"));
    command.env("PHALANX_IDENTITY", folder.join("identity")).env("PHALANX_NO_MDNS", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A running program. It is killed if it is dropped.
pub(crate) struct RunningProgram {
    child: Child,
    lines: mpsc::Receiver<String>,
    /// Standard error, a line at a time as it comes, and then as a whole when it ends.
    log: mpsc::Receiver<String>,
    errors: mpsc::Receiver<String>,
}

/// A program that has exited, and what it printed that has not been read before.
#[derive(Debug)]
pub(crate) struct ExitedProgram {
    pub(crate) status: Option<i32>,
    pub(crate) lines: Vec<String>,
    pub(crate) errors: String,
}

pub(crate) fn start(folder: &Path, arguments: &str) -> RunningProgram {
    RunningProgram::of(command(folder, arguments))
}

pub(crate) fn run(folder: &Path, arguments: &str) -> ExitedProgram {
    start(folder, arguments).wait()
}

impl RunningProgram {
    pub(crate) fn of(mut command: Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let [(line, lines), (logged, log), (error, errors)] = [(); 3].map(|()| mpsc::channel());
        thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|text| line.send(text.unwrap())));
        thread::spawn(move || {
            let lines = BufReader::new(stderr).lines().map(|text| text.unwrap() + "\n");
            error.send(lines.inspect(|text| _ = logged.send(text.clone())).collect())
        });
        RunningProgram { child, lines, log, errors }
    }

    pub(crate) fn kill(mut self) -> ExitedProgram {
        self.child.kill().unwrap();
        self.wait()
    }

    /// Reads JSON lines up to the next event of this name.
    #[track_caller]
    pub(crate) fn event(&self, name: &str) -> Value {
        loop {
            let Ok(line) = self.lines.recv_timeout(TIMEOUT) else {
                panic!("no {name} was printed: {:?}", self.errors.recv_timeout(Duration::from_secs(1)));
            };
            let event: Value = serde_json::from_str(&line).unwrap();
            if event["event"] == name {
                return event;
            }
        }
    }

    /// Reads a log in JSON up to the next line about this event.
    pub(crate) fn logged(&self, event: &str) -> Value {
        let lines = std::iter::from_fn(|| self.log.recv_timeout(TIMEOUT).ok());
        let mut lines = lines.map(|line| serde_json::from_str::<Value>(&line).unwrap());
        lines.find(|line| line["event"] == event).expect("the event is logged")
    }

    /// The next join URL that a host prints.
    pub(crate) fn url(&self) -> String {
        self.event("listening")["url"].as_str().unwrap().to_owned()
    }

    /// Connects to `play` as its page does, which makes the player ready for as long as the socket is kept.
    pub(crate) fn open_page(&self) -> TcpStream {
        let url = self.url();
        let (address, path) = url["http://".len()..].split_once('/').unwrap();
        let mut socket = TcpStream::connect(address).unwrap();
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
        write!(socket, "GET /{path}socket HTTP/1.1\r\nHost: {address}\r\n{upgrade}\r\n\r\n").unwrap();
        socket
    }

    /// Sends it the signal of this name.
    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn wait(mut self) -> ExitedProgram {
        let errors = self.errors.recv_timeout(TIMEOUT).expect("the program exits");
        ExitedProgram { status: self.child.wait().unwrap().code(), lines: self.lines.iter().collect(), errors }
    }
}

impl Drop for RunningProgram {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl ExitedProgram {
    /// The last line as JSON, after checking the exit status.
    #[track_caller]
    pub(crate) fn last_event(&self, status: i32) -> Value {
        assert_eq!(self.status, Some(status), "{self:?}");
        serde_json::from_str(self.lines.last().unwrap()).unwrap()
    }

    /// Checks that the program could not run, and said so once, with all of these words.
    #[track_caller]
    pub(crate) fn assert_could_not_run(&self, words: &[&str]) {
        assert_eq!(self.status, Some(2), "{self:?}");
        assert_eq!(self.errors.matches("error: ").count(), 1, "{self:?}");
        assert!(words.iter().all(|word| self.errors.contains(word)), "{words:?} in {self:?}");
    }
}
