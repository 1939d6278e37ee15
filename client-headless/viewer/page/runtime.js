// Where the game runs. A host's web server and a static site each have their own copy of this file.

/** @type {"program" | "host" | "site"} */
export const RUNTIME = "program";
/** The module's script and its WebAssembly, relative to the page. */
export const MODULE = { script: "", wasm: "" };
