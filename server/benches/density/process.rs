//! A child process that is pinned to one core, and its CPU and memory use.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

/// Child process pinned to one core. It is killed when this is dropped.
pub(crate) struct PinnedProcess(Child);

impl PinnedProcess {
    pub(crate) fn start(core: u8, program: impl AsRef<OsStr>, arguments: &[String]) -> (Self, BufReader<ChildStdout>) {
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", &core.to_string()]).arg(program).args(arguments).stdout(Stdio::piped());
        let mut child = command.spawn().expect("taskset runs");
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        (Self(child), output)
    }

    /// Returns the user and kernel CPU time of all its threads.
    pub(crate) fn cpu_seconds(&self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id())).expect("it runs");
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        // Linux gives them in hundredths of a second, whatever its own tick is.
        fields.map(|field| field.parse::<f64>().expect("a number")).sum::<f64>() / 100.0
    }

    pub(crate) fn resident_mb(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).expect("it runs");
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")?.trim().parse().ok());
        kib.map(|kib: f64| kib * 1024.0 / 1e6).expect("a size")
    }
}

impl Drop for PinnedProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) fn line(output: &mut impl BufRead) -> String {
    output.lines().next().expect("the child prints a line").expect("text")
}
