//! The file of the user's private key, and the options that choose how a client identifies itself.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use phalanx_client::{Identity, PlayerIdentity};

use crate::failure::Failure;
use crate::secrets;

const PATH_VARIABLE: &str = "PHALANX_IDENTITY";

/// Who a client says that it is.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct IdentityArgs {
    /// A file with the player's private key, made if it is missing [default: your own key, or for a bot none]
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    /// A file with a join ticket, for a host whose players have accounts
    #[arg(long, value_name = "FILE", conflicts_with = "identity")]
    ticket_file: Option<PathBuf>,
}

impl IdentityArgs {
    /// Returns the identity that the options name, or else a guest's.
    pub(crate) fn or_guest(&self) -> Result<Identity, Failure> {
        let Some(path) = &self.ticket_file else {
            return Ok(self
                .identity
                .as_deref()
                .map(read_or_create)
                .transpose()?
                .map_or(Identity::Guest, Identity::Key));
        };
        let ticket = secrets::secret("ticket", path)?.parse();
        ticket.map(Identity::Ticket).map_err(|error| secrets::unusable("ticket", path, error))
    }

    /// Returns the identity that the options name, or else the user's own key.
    pub(crate) fn or_own(&self) -> Result<Identity, Failure> {
        match self.or_guest()? {
            Identity::Guest => Ok(Identity::Key(read_or_create(&own_path()?)?)),
            named => Ok(named),
        }
    }
}

/// Returns the path of the user's own key.
pub(crate) fn own_path() -> Result<PathBuf, Failure> {
    let named = std::env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = named.or_else(|| Some(dirs::config_dir()?.join("phalanx").join("identity")));
    path.ok_or_else(|| {
        Failure::could_not_run(format!("there is no home folder for your key; name a file in {PATH_VARIABLE}"))
    })
}

pub(crate) fn read(path: &Path) -> Result<PlayerIdentity, Failure> {
    secrets::secret("key", path)?.parse().map_err(|error| secrets::unusable("key", path, error))
}

/// Reads a key, after making one if there is no such file. Programs that start together all get the same.
pub(crate) fn read_or_create(path: &Path) -> Result<PlayerIdentity, Failure> {
    if !path.exists() {
        match write_new(path, &Identity::generate_key()?) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(secrets::unusable("key", path, error));
            }
            _ => {}
        }
    }
    read(path)
}

/// Writes a key to a new file that only its owner can read. The file is never seen half written.
pub(crate) fn write_new(path: &Path, identity: &PlayerIdentity) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", identity.reveal())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&path)?;
    Ok(())
}
