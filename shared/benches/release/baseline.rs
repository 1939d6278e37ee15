//! Builds the workloads against release 1, from the repository's history.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const COMMIT: &str = "0cc9c0f";
const MAIN: &str = "//! Runs one workload.\n#[path = \"../workloads.rs\"]\nmod workloads;\n\n\
    fn main() {\n    assert!(workloads::run(&Vec::from_iter(std::env::args().skip(1))));\n}\n";

/// Returns the program. A later run finds it built, unless the workloads have changed.
pub(crate) fn build() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release-1");
    if !folder.join("Cargo.toml").exists() {
        fs::create_dir_all(&folder).expect("a folder for release 1");
        let (archive, root) = (folder.join("source.tar"), concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
        run(Command::new("git").args(["archive", COMMIT, "--output"]).arg(&archive).current_dir(root));
        run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&folder));
    }
    let package = folder.join("shared/skirmish");
    fs::create_dir_all(package.join("examples")).expect("a folder for the example");
    for (name, text) in [("examples/workloads.rs", MAIN), ("workloads.rs", include_str!("workloads.rs"))] {
        // Writing a file again would make cargo build it again.
        if fs::read_to_string(package.join(name)).ok().as_deref() != Some(text) {
            fs::write(package.join(name), text).expect("the workloads are copied");
        }
    }
    let arguments = "build --release --locked --target-dir target -p phalanx-skirmish --example workloads";
    run(Command::new(env!("CARGO")).args(arguments.split(' ')).current_dir(&folder));
    folder.join("target/release/examples/workloads")
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
