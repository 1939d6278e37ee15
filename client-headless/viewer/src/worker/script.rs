//! The functions that the worker's script, `page/worker/main.js`, gives the module.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(js_namespace = phalanx)]
extern "C" {
    /// The JSON of what the page wants opened.
    pub(super) fn request() -> String;
    /// The bytes of the replay to open.
    #[wasm_bindgen(js_name = replayBytes)]
    pub(super) fn replay_bytes() -> Vec<u8>;
    /// A promise of the bytes of one of the page's files.
    #[wasm_bindgen(js_name = fetchFile)]
    pub(super) fn fetch_file(name: &str) -> Promise;
    /// A promise of the page's next message.
    #[wasm_bindgen(js_name = nextMessage)]
    pub(super) fn next_message() -> Promise;
    pub(super) fn post(texts: Vec<String>, frame: Uint8Array);
    #[wasm_bindgen(js_name = offerDownload)]
    pub(super) fn offer_download(replay: Option<Uint8Array>);
    /// Tells the page why nothing more is coming, as the JSON of a login failure.
    pub(super) fn fail(failure: &str);
    /// A promise that resolves after this time, and at the earliest after the events that wait.
    pub(super) fn sleep(millis: f64) -> Promise;

    /// The JSON of each stored file's time and name.
    #[wasm_bindgen(js_name = listFiles)]
    pub(super) fn list_files() -> String;
    #[wasm_bindgen(js_name = readFile)]
    pub(super) fn read_file(name: &str) -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = appendFile)]
    pub(super) fn append_file(name: &str, bytes: Uint8Array);
}
