//! Passwords and seat tokens. They come from files, since a command line is there for anyone on the machine to read.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use phalanx_client::{Password, SeatToken};

use crate::failure::Failure;

const MAX_SECRET_BYTES: u64 = 4096;

/// Where a match's password comes from.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct PasswordArgs {
    /// A file that holds the password of the match or the club [default: the variable PHALANX_PASSWORD, or none]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

impl PasswordArgs {
    pub(crate) fn read(&self) -> Result<Option<Password>, Failure> {
        let text = match &self.password_file {
            Some(path) => secret("password", path)?,
            None => std::env::var_os("PHALANX_PASSWORD").unwrap_or_default().to_string_lossy().trim().to_owned(),
        };
        Ok((!text.is_empty()).then(|| Password::new(&text)))
    }
}

/// Reads a secret from a file. `what` names it in an error.
pub(crate) fn secret(what: &str, path: &Path) -> Result<String, Failure> {
    read(path).map_err(|error| unusable(what, path, error))
}

/// Reads the token in a file. If there is no such file, a new token is written to it.
pub(crate) fn token(path: &Path) -> Result<SeatToken, Failure> {
    let token = match read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => create_token(path),
        text => text.and_then(|text| text.parse().map_err(io::Error::other)),
    };
    token.map_err(|error| unusable("token", path, error))
}

fn create_token(path: &Path) -> io::Result<SeatToken> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let written = write_token(&private_file_options().create_new(true).open(path)?);
    if written.is_err() {
        // A file that a full disk left empty would be refused from then on.
        let _ = fs::remove_file(path);
    }
    written
}

/// Returns options that open a file for writing. A file that they create is accessible only to its owner.
pub(crate) fn private_file_options() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a token, and writes it to an empty file.
pub(crate) fn write_token(mut file: &File) -> io::Result<SeatToken> {
    let mut token = SeatToken([0; 16]);
    getrandom::fill(&mut token.0).map_err(|error| io::Error::other(error.to_string()))?;
    writeln!(file, "{}", token.reveal())?;
    file.sync_all()?;
    Ok(token)
}

/// Reads the file's text, without the white space around it.
fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_SECRET_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_SECRET_BYTES {
        return Err(io::Error::other(format!("it is over {MAX_SECRET_BYTES} bytes long")));
    }
    let text = phalanx_lockstep::text::decode(&bytes).map_err(io::Error::other)?;
    let text = text.trim();
    if text.is_empty() { Err(io::Error::other("it is empty")) } else { Ok(text.to_owned()) }
}

pub(crate) fn unusable(what: &str, path: &Path, error: impl Display) -> Failure {
    Failure::could_not_run(format!("cannot use {} as a {what} file: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secret");
        let utf16: Vec<u8> = "\u{feff}Zoë x\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in ["Zoë x".as_bytes(), "\u{feff}Zoë x \r\n\r\n".as_bytes(), &utf16] {
            fs::write(&path, saved).unwrap();
            assert_eq!(read(&path).unwrap(), "Zoë x");
        }
        fs::write(&path, "\n").unwrap();
        assert_eq!(read(&path).unwrap_err().to_string(), "it is empty");
    }
}
