//! `phalanx identity`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::{identity, secrets};

/// Show the key by which hosts know you, or move it to another machine
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: Option<IdentitySubcommand>,
}

#[derive(Debug, clap::Subcommand)]
enum IdentitySubcommand {
    /// Write your private key to a new file. Whoever has that can play as you
    Export { file: PathBuf },
    /// Use the key in an exported file from now on. The one that you had is kept beside it
    Import { file: PathBuf },
}

pub(crate) fn run(args: Args, context: &CommandContext) -> Result<(), Failure> {
    let own_path = identity::own_path()?;
    let mut backup = None;
    if let Some(IdentitySubcommand::Import { file }) = &args.task {
        backup = import(file, &own_path)?.map(|path| path.display().to_string());
    }
    let own = identity::read_or_create(&own_path)?;
    let path = match args.task {
        Some(IdentitySubcommand::Export { file }) => {
            identity::write_new(&file, &own).map_err(|error| secrets::unusable("key", &file, error))?;
            file
        }
        _ => own_path,
    };
    let (key, file) = (own.key(), path.display().to_string());
    let fields = json!({"event": "identity", "key": key, "file": file, "backup": backup});
    context.output.emit(&fields, format_args!("hosts know you as {key}\nthe private key is in {file}"))?;
    backup.map_or(Ok(()), |backup| context.output.print_text(format_args!("the key that you had is now in {backup}")))
}

/// Makes the key in `file` the user's own. Returns where the file of an earlier one was moved to.
fn import(file: &Path, own_path: &Path) -> Result<Option<PathBuf>, Failure> {
    let imported = identity::read(file)?;
    if identity::read(own_path).is_ok_and(|own| own == imported) {
        return Ok(None);
    }
    let mut backups = (1..).map(|number| own_path.with_added_extension(format!("old-{number}")));
    let backup = backups.find(|path| !path.exists()).filter(|_| own_path.exists());
    let moved = backup.as_ref().map_or(Ok(()), |backup| fs::rename(own_path, backup));
    moved
        .and_then(|()| identity::write_new(own_path, &imported))
        .map_err(|error| secrets::unusable("key", own_path, error))?;
    Ok(backup)
}
