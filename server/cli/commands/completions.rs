//! `phalanx completions`.

use std::path::Path;

use clap::CommandFactory;

use crate::failure::Failure;
use crate::output::Output;

/// Print a script that lets a shell complete the commands and options
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args) -> Result<(), Failure> {
    // A game's own program has its own name.
    let program = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_stem().and_then(|name| name.to_str()).unwrap_or("phalanx");
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), name, &mut script);
    for line in String::from_utf8(script)?.lines() {
        Output::new(false).print_text(line.replace('\t', "    "))?;
    }
    Ok(())
}
