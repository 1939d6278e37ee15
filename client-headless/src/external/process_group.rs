//! Killing a child process together with its descendants.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

/// A child process in its own process group. Dropping it kills the process, and on Unix the whole group.
#[derive(Debug)]
pub(super) struct ProcessGroup {
    pub(super) child: Child,
    /// A shell that leads the group, and kills it when its standard input closes.
    /// That happens however we die, even by SIGKILL.
    #[cfg(unix)]
    watchdog: Option<Child>,
}

impl ProcessGroup {
    #[cfg(unix)]
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        // Without a shell on the system the child leads the group, which is then killed only by `drop`.
        let mut watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        match command.process_group(watchdog.as_ref().map_or(0, |watchdog| watchdog.id().cast_signed())).spawn() {
            Ok(child) => Ok(Self { child, watchdog }),
            Err(error) => {
                if let Some(watchdog) = &mut watchdog {
                    kill_and_reap(watchdog);
                }
                Err(error)
            }
        }
    }

    #[cfg(not(unix))]
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(|child| Self { child })
    }

    /// Waits up to `timeout` for the process to exit, and returns its status if it does.
    pub(super) fn wait(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let since = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < timeout => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};

            // The watchdog has not been reaped, so the group's id can't have been reused.
            let _ = kill_process_group(Pid::from_child(self.watchdog.as_ref().unwrap_or(&self.child)), Signal::KILL);
            if let Some(watchdog) = &mut self.watchdog {
                kill_and_reap(watchdog);
            }
        }
        kill_and_reap(&mut self.child);
    }
}

fn kill_and_reap(child: &mut Child) {
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}
