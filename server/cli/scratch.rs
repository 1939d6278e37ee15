//! A temporary folder that does not outlive the program, even one that is interrupted.

use std::path::Path;
use std::{env, fs, io, process};

use tempfile::TempDir;

use crate::failure::Failure;
use crate::signals::SignalWatcher;

/// Creates the folder. From then on Ctrl-C and SIGTERM call `before_exit`, remove it, and exit with the status that a
/// shell would give.
pub(crate) fn folder(before_exit: impl FnOnce() + Send + 'static) -> Result<TempDir, Failure> {
    create(before_exit).map_err(|error| {
        let cause = error.kind();
        Failure::could_not_run(format!("cannot create a temporary folder in {}: {cause}", env::temp_dir().display()))
    })
}

fn create(before_exit: impl FnOnce() + Send + 'static) -> io::Result<TempDir> {
    // Listening comes first, so that there is no moment in which a signal leaves the folder behind.
    let watcher = SignalWatcher::start()?;
    let folder = tempfile::Builder::new().prefix("phalanx-").tempdir()?;
    let path = folder.path().to_owned();
    watcher.on_signal(move |signal| {
        before_exit();
        remove_and_exit(&path, signal as i32);
    })?;
    Ok(folder)
}

fn remove_and_exit(folder: &Path, status: i32) {
    // Matches fail as their files vanish. With the locks held, nobody reports that as a finding.
    let _silence = (io::stdout().lock(), io::stderr().lock());
    // They may also add a file to a folder that is being emptied.
    for _ in 0..10 {
        if fs::remove_dir_all(folder).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            break;
        }
    }
    process::exit(status);
}
