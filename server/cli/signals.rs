//! Ctrl-C and SIGTERM.

use std::{io, thread};

use tokio::runtime::{Builder, Runtime};

/// A request to stop. Its number is the exit status that a shell would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Interrupt = 130,
    #[cfg_attr(windows, allow(dead_code))]
    Terminate = 143,
}

/// While one exists, and afterwards, these signals no longer end the process.
pub(crate) struct Signals {
    #[cfg(unix)]
    streams: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    stream: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { streams: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    pub(crate) async fn next(&mut self) -> Signal {
        let [interrupt, terminate] = &mut self.streams;
        tokio::select! {
            _ = interrupt.recv() => Signal::Interrupt,
            _ = terminate.recv() => Signal::Terminate,
        }
    }
}

#[cfg(windows)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self { stream: tokio::signal::windows::ctrl_c()? })
    }

    pub(crate) async fn next(&mut self) -> Signal {
        self.stream.recv().await;
        Signal::Interrupt
    }
}

/// [`Signals`] for a command that has no runtime to wait for them on.
pub(crate) struct Watch(Runtime, Signals);

impl Watch {
    pub(crate) fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().build()?;
        let signals = runtime.block_on(async { Signals::listen() })?;
        Ok(Self(runtime, signals))
    }

    /// Gives the first signal since the start to `leave`, on a thread of its own. That has to end the process.
    pub(crate) fn then(self, leave: impl FnOnce(Signal) + Send + 'static) -> io::Result<()> {
        let Self(runtime, mut signals) = self;
        let thread = thread::Builder::new().name("phalanx-signal".to_owned());
        thread.spawn(move || leave(runtime.block_on(signals.next()))).map(drop)
    }
}
