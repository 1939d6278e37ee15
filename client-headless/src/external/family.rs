//! A process and all that it starts, which end together.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

/// Dropping it kills the process, and on Unix its whole process group.
#[derive(Debug)]
pub(super) struct Family {
    pub(super) child: Child,
    /// Leads the group, and kills it when its input closes. That happens however we die, even by SIGKILL.
    #[cfg(unix)]
    keeper: Option<Child>,
}

impl Family {
    #[cfg(unix)]
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        // Without a shell on the system the child leads the group, which then ends only with our drop.
        let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        match command.process_group(keeper.as_ref().map_or(0, |keeper| keeper.id().cast_signed())).spawn() {
            Ok(child) => Ok(Self { child, keeper }),
            Err(error) => {
                keeper.iter_mut().for_each(end);
                Err(error)
            }
        }
    }

    #[cfg(not(unix))]
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(|child| Self { child })
    }

    /// How the process has exited, if it does within this time.
    pub(super) fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let since = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < patience => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};

            // The keeper has not been waited for, so the group's number can't have passed to another.
            let _ = kill_process_group(Pid::from_child(self.keeper.as_ref().unwrap_or(&self.child)), Signal::KILL);
            self.keeper.iter_mut().for_each(end);
        }
        end(&mut self.child);
    }
}

fn end(child: &mut Child) {
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}
