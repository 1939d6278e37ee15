//! Signal handling: Ctrl-C, SIGTERM and a closed terminal.

use std::{io, thread};

use tokio::runtime::{Builder, Runtime};

/// A request to stop. Its number is the exit status that a shell would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Hangup = 129,
    Interrupt = 130,
    #[cfg_attr(windows, allow(dead_code))]
    Terminate = 143,
}

/// Async listener for stop signals. Once one has been created, these signals no longer end the process.
pub(crate) struct Signals {
    #[cfg(unix)]
    streams: [tokio::signal::unix::Signal; 2],
    #[cfg(unix)]
    hangup: Option<tokio::signal::unix::Signal>,
    #[cfg(windows)]
    stream: tokio::signal::windows::CtrlC,
    #[cfg(windows)]
    hangup: Option<tokio::signal::windows::CtrlClose>,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { streams: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?], hangup: None })
    }

    /// Also listens for the terminal being closed, unless the program was started to outlast that, as by `nohup`.
    pub(crate) fn with_hangup(mut self) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // Only Linux says so without unsafe code. The lowest bit is SIGHUP's.
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored =
            status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        if ignored.is_none_or(|mask| mask & 1 == 0) {
            self.hangup = Some(signal(SignalKind::hangup())?);
        }
        Ok(self)
    }

    pub(crate) async fn next(&mut self) -> Signal {
        let [interrupt, terminate] = &mut self.streams;
        tokio::select! {
            _ = interrupt.recv() => Signal::Interrupt,
            _ = terminate.recv() => Signal::Terminate,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => Signal::Hangup,
        }
    }
}

#[cfg(windows)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self { stream: tokio::signal::windows::ctrl_c()?, hangup: None })
    }

    /// Also listens for the console being closed.
    pub(crate) fn with_hangup(self) -> io::Result<Self> {
        Ok(Self { hangup: Some(tokio::signal::windows::ctrl_close()?), ..self })
    }

    pub(crate) async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.stream.recv() => Signal::Interrupt,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => Signal::Hangup,
        }
    }
}

/// [`Signals`] for a command that has no runtime to wait for them on.
pub(crate) struct SignalWatcher(Runtime, Signals);

impl SignalWatcher {
    pub(crate) fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().build()?;
        let signals = runtime.block_on(async { Signals::listen() })?;
        Ok(Self(runtime, signals))
    }

    /// Calls `handler` on a thread of its own with the first signal since the start. The handler has to end the
    /// process.
    pub(crate) fn on_signal(self, handler: impl FnOnce(Signal) + Send + 'static) -> io::Result<()> {
        let Self(runtime, mut signals) = self;
        let thread = thread::Builder::new().name("phalanx-signal".to_owned());
        thread.spawn(move || handler(runtime.block_on(signals.next())))?;
        Ok(())
    }
}
