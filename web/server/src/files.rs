//! The files that a browser loads: the page, and a game's browser module.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use brotli_decompressor::Decompressor;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use include_dir::Dir;
use phalanx_lockstep::Archived;
use phalanx_viewer::{PAGE, archive_file_name};
use serde_json::json;

use crate::WebError;

/// The page runs only its own files, and can't be framed. A link may name a replay on any HTTPS server, and the
/// host's UDP port is another origin.
pub(crate) const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' https:; base-uri 'none'; form-action 'none'";
/// The start of the names that change with their contents, so that they can be cached for ever.
pub(crate) const MODULE_PREFIX: &str = "module-";

/// A game with the client and the viewer, as `phalanx build-web` makes it.
#[derive(Clone, Debug)]
pub struct BrowserModule {
    script: Bytes,
    wasm_brotli: Bytes,
    archive: Vec<Archived>,
}

impl BrowserModule {
    /// The name of the script's file.
    pub const SCRIPT: &str = "module.js";
    /// The name of the WebAssembly's file, which is in Brotli.
    pub const WASM: &str = "module.wasm.br";

    /// The module with these two files, such as from `include_bytes!`.
    pub const fn new(script: &'static [u8], wasm_brotli: &'static [u8]) -> Self {
        Self { script: Bytes::from_static(script), wasm_brotli: Bytes::from_static(wasm_brotli), archive: Vec::new() }
    }

    /// Reads the two files from a folder.
    pub fn read(folder: &Path) -> Result<Self, WebError> {
        let read = |name| fs::read(folder.join(name)).map(Bytes::from).map_err(WebError::file(&folder.join(name)));
        Ok(Self { script: read(Self::SCRIPT)?, wasm_brotli: read(Self::WASM)?, archive: Vec::new() })
    }

    /// Adds the game's earlier versions, which a browser loads only for their replays.
    #[must_use]
    pub fn with_archive(self, archive: Vec<Archived>) -> Self {
        Self { archive, ..self }
    }
}

/// One file, ready to be served.
pub(crate) struct WebFile {
    pub(crate) plain: Bytes,
    /// Only the module has this. Browsers take Brotli over HTTPS and from localhost.
    pub(crate) brotli: Option<Bytes>,
    gzip: OnceLock<Bytes>,
    pub(crate) etag: String,
}

impl WebFile {
    fn new(plain: Bytes, brotli: Option<Bytes>) -> Self {
        Self { etag: format!("W/\"{:.32}\"", blake3::hash(&plain).to_hex()), plain, brotli, gzip: OnceLock::new() }
    }

    /// The file in gzip. The first call blocks while it compresses.
    pub(crate) fn gzip(&self) -> Bytes {
        let compress = || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&self.plain).and_then(|()| encoder.finish()).expect("a vector takes everything").into()
        };
        self.gzip.get_or_init(compress).clone()
    }
}

/// All files by their paths. `runtime` is what the page is told that it runs on.
pub(crate) fn web_files(module: &BrowserModule, runtime: &str) -> Result<BTreeMap<String, WebFile>, WebError> {
    fn add_all(folder: &'static Dir, files: &mut BTreeMap<String, WebFile>) {
        for file in folder.files() {
            files.insert(file.path().to_string_lossy().replace('\\', "/"), WebFile::new(file.contents().into(), None));
        }
        folder.dirs().for_each(|folder| add_all(folder, files));
    }
    let mut wasm = Vec::new();
    Decompressor::new(&module.wasm_brotli[..], 1 << 16).read_to_end(&mut wasm).map_err(WebError::Module)?;
    let hash = blake3::Hasher::new().update(&wasm).update(&module.script).finalize().to_hex();
    let [script_name, wasm_name] = ["js", "wasm"].map(|extension| format!("{MODULE_PREFIX}{hash:.16}.{extension}"));
    let names = json!({"script": script_name, "wasm": wasm_name});
    let settings = format!("export const RUNTIME = {};\nexport const MODULE = {names};\n", json!(runtime));

    let mut files = BTreeMap::new();
    add_all(&PAGE, &mut files);
    files.insert("runtime.js".to_owned(), WebFile::new(settings.into(), None));
    for Archived { game, version, bytes, .. } in &module.archive {
        files.insert(archive_file_name(game, *version), WebFile::new(Bytes::from_static(bytes), None));
    }
    files.insert(script_name, WebFile::new(module.script.clone(), None));
    files.insert(wasm_name, WebFile::new(wasm.into(), Some(module.wasm_brotli.clone())));
    Ok(files)
}

/// Writes a site that plays against bots and opens replays. It replaces the files of an earlier one, and no others.
pub fn write_site(module: &BrowserModule, folder: &Path) -> Result<(), WebError> {
    let is_site = fs::read_to_string(folder.join("runtime.js")).is_ok_and(|text| text.contains("RUNTIME = \"site\""));
    let files = web_files(module, "site")?;
    if let Some(name) = files.keys().find(|name| !is_site && folder.join(name).exists()) {
        return Err(WebError::File(folder.join(name), "it exists, and is not part of an earlier site".to_owned()));
    }
    let mut contents = Vec::new();
    for (name, file) in files {
        if let Some(brotli) = file.brotli.clone() {
            contents.extend([(format!("{name}.br"), brotli), (format!("{name}.gz"), file.gzip())]);
        }
        contents.push((name, file.plain));
    }
    for (name, plain) in contents {
        let path = folder.join(&name);
        // A static server sets no headers.
        let policy = format!(
            "<meta charset=\"utf-8\" />\n    <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\" />"
        );
        let bytes = match &*name {
            "index.html" => String::from_utf8_lossy(&plain).replace("<meta charset=\"utf-8\" />", &policy).into(),
            _ => plain,
        };
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(WebError::file(&path))?;
    }
    Ok(())
}
