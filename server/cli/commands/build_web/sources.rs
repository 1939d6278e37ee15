//! The record of the files that a browser module was built from, which tells without a build whether it is stale.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use phalanx_web::BrowserModule;
use serde_json::Value;

const FILE_NAME: &str = "sources.json";

/// The hash of each source file of a crate with a path, and of the module itself, by its path from the module's folder.
///
/// A new file needs no entry, since one of the others has to change to use it. `Cargo.lock` stands for the other crates.
#[derive(Debug)]
pub(super) struct SourceHashes(BTreeMap<String, String>);

impl SourceHashes {
    /// Hashes what cargo's dep-info file lists for the built module, and the manifests of those crates.
    pub(super) fn of_build(built: &Path, metadata: &Value, folder: &Path) -> io::Result<Self> {
        let root = Path::new(metadata["workspace_root"].as_str().unwrap_or_default());
        let mut files = prerequisites(&fs::read_to_string(built.with_extension("d"))?);
        let manifests = files.iter().flat_map(|file| file.ancestors().map(|folder| folder.join("Cargo.toml")));
        files.extend(Vec::from_iter(manifests.chain([root.join("Cargo.lock")])));
        let local = metadata["packages"].as_array().into_iter().flatten().filter(|package| package["source"].is_null());
        let crates = Vec::from_iter(local.filter_map(|package| Path::new(package["manifest_path"].as_str()?).parent()));
        let is_local = |file: &Path| file.starts_with(root) || crates.iter().any(|folder| file.starts_with(folder));
        let target = Path::new(metadata["target_directory"].as_str().unwrap_or_default());
        files.retain(|file| is_local(file) && !file.starts_with(target) && file.is_file());
        files.extend([BrowserModule::SCRIPT, BrowserModule::WASM].map(|name| folder.join(name)));
        Self::of_files(&files, folder)
    }

    fn of_files(files: &[PathBuf], folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let entry = |file: &PathBuf| {
            let relative = pathdiff::diff_paths(file.canonicalize()?, &folder).unwrap_or_else(|| file.clone());
            Ok((relative.to_string_lossy().replace('\\', "/"), hash_of(file)?))
        };
        files.iter().map(entry).collect::<io::Result<_>>().map(Self)
    }

    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        Ok(Self(serde_json::from_slice(&fs::read(folder.join(FILE_NAME))?)?))
    }

    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(FILE_NAME), serde_json::to_string_pretty(&self.0)? + "\n")
    }

    /// The paths of the files that differ now, or are gone.
    pub(super) fn changed_files(self, folder: &Path) -> Vec<String> {
        let has_changed = |(path, hash): &(String, String)| !hash_of(&folder.join(path)).is_ok_and(|now| now == *hash);
        self.0.into_iter().filter(has_changed).map(|(path, _)| path).collect()
    }
}

fn hash_of(file: &Path) -> io::Result<String> {
    Ok(format!("{:.16}", blake3::hash(&fs::read(file)?).to_hex()))
}

/// The paths after the colon of a Makefile rule, in which a backslash escapes a space.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(": ").unwrap_or_default().1.replace("\\ ", "\0");
    list.split_whitespace().map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_changes_or_goes_is_named_wherever_the_workspace_has_moved() {
        let place = tempfile::tempdir().unwrap();
        let [before, after] = ["my game", "moved"].map(|name| place.path().join(name));
        fs::create_dir_all(before.join("web")).unwrap();
        let files = ["a.rs", "b.rs", "c.rs"].map(|name| before.join(name));
        files.iter().for_each(|file| fs::write(file, "old").unwrap());
        let rule = format!("x.wasm: {}\n", files.map(|file| file.display().to_string().replace(' ', "\\ ")).join(" "));
        SourceHashes::of_files(&prerequisites(&rule), &before.join("web")).unwrap().write(&before.join("web")).unwrap();
        fs::rename(before, &after).unwrap();

        let changed = || SourceHashes::read(&after.join("web")).unwrap().changed_files(&after.join("web"));
        assert_eq!(changed(), [""; 0]);
        fs::write(after.join("a.rs"), "new").unwrap();
        fs::remove_file(after.join("c.rs")).unwrap();
        assert_eq!(changed(), ["../a.rs", "../c.rs"]);
    }
}
