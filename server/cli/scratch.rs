//! A temporary folder that does not outlive the program, even one that is interrupted.

use std::path::Path;
use std::{env, fs, io, process};

use tempfile::TempDir;

use crate::failure::Failure;
use crate::signals::Watch;

/// Creates the folder. From then on Ctrl-C and SIGTERM call `last_words`, remove it, and exit with the status that a
/// shell would give.
pub(crate) fn folder(last_words: impl FnOnce() + Send + 'static) -> Result<TempDir, Failure> {
    create(last_words).map_err(|error| {
        let cause = error.kind();
        Failure::could_not_run(format!("cannot create a temporary folder in {}: {cause}", env::temp_dir().display()))
    })
}

fn create(last_words: impl FnOnce() + Send + 'static) -> io::Result<TempDir> {
    // Listening comes first, so that there is no moment in which a signal leaves the folder behind.
    let watch = Watch::start()?;
    let folder = tempfile::Builder::new().prefix("phalanx-").tempdir()?;
    let path = folder.path().to_owned();
    watch.then(move |signal| {
        last_words();
        leave(&path, signal as i32);
    })?;
    Ok(folder)
}

fn leave(folder: &Path, status: i32) {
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
