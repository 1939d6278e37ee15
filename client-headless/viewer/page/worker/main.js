// The Web Worker that runs the game's module. `src/worker/script.rs` lists what the module needs from it.

import { MODULE } from "../runtime.js";
import { Carrier } from "./carriers.js";
import { appendFile, listFiles, openFiles, readFile } from "./files.js";

/** @import { OpenRequest } from "./link.js" */

const page = new URL("..", import.meta.url);
/** @type {ReadableStreamDefaultController<string>} */
let incoming;
const messages = new ReadableStream({ start: (queue) => (incoming = queue) }).getReader();

/** @param {string} reason */
function warn(reason) {
  postMessage({ texts: [JSON.stringify({ type: "denied", reason })] });
}

/** @param {number} ms */
function sleep(ms) {
  return new Promise((done) => {
    if (ms > 0) return void setTimeout(done, Math.ceil(ms));
    // A browser stretches a nested timeout of zero to 4 ms, and a message not at all.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => done(port1.close());
    port2.postMessage(null);
  });
}

/** @param {{request: OpenRequest, replay: Uint8Array | null, transport: string | null}} start */
async function start({ request, replay, transport }) {
  const phalanx = {
    request: () => JSON.stringify(request),
    replayBytes: () => replay,
    nextMessage: async () => (await messages.read()).value,
    post: (/** @type {string[]} */ texts, /** @type {Uint8Array<ArrayBuffer>} */ { buffer }) =>
      postMessage({ texts, frame: buffer }, { transfer: [buffer] }),
    offerDownload: (/** @type {Uint8Array | undefined} */ bytes) => postMessage({ download: bytes ?? null }),
    fail: (/** @type {string} */ failure) => postMessage({ failure: JSON.parse(failure) }),
    fetchFile: async (/** @type {string} */ name) => {
      const response = await fetch(new URL(name, page));
      return response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
    },
    sleep,
    listFiles,
    readFile,
    appendFile,
  };
  Object.assign(globalThis, { phalanx, openCarrier: () => new Carrier(page, transport) });
  const isOffline = !request.url && !request.is_replay;
  const stored = isOffline && openFiles(warn).catch((error) => warn(`this browser does not store matches: ${error}`));
  const { default: instantiate } = await import(new URL(MODULE.script, page).href);
  const [module] = await Promise.all([instantiate({ module_or_path: new URL(MODULE.wasm, page) }), stored]);
  module.phalanx_start_worker();
}

onmessage = ({ data }) => {
  if (typeof data === "string") return incoming.enqueue(data);
  start(data).catch((error) => postMessage({ failure: { reason: `the game can't be loaded: ${error}` } }));
};
