//! Atomic file replacement.

use std::fs::File;
use std::io;
use std::path::Path;

/// Who may read a file, on systems with Unix permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// Only the file's owner.
    Owner,
    /// Whoever the process's umask allows.
    Default,
}

/// Writes a temporary file beside `path` with `write`, and then renames it to `path`. After an error, `path` is as it was.
///
/// For the file to outlast a power cut, `write` has to sync it, and the caller has to sync the folder afterwards.
pub fn write_atomically(
    path: &Path,
    #[cfg_attr(not(unix), allow(unused_variables))] readers: FileAccess,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if readers == FileAccess::Owner {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let temp_file = tempfile::Builder::new().prefix(".writing-").make_in(folder, |path| options.open(path));
    // The error would name the temporary file.
    let mut temp_file = temp_file.map_err(|error| io::Error::from(error.kind()))?;
    write(temp_file.as_file_mut())?;
    temp_file.persist(path)?;
    Ok(())
}
