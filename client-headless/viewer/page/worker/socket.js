// The page's connection to a worker that runs the game. To the rest of the page it looks like the program's socket.

import { byId, sentence, setText, typed } from "../dom.js";
import { link, openRequest, rememberLogin } from "./link.js";
import { siteStore } from "./stores.js";

/** The close code with which the page is told not to try again. */
export const CLOSE_POLICY_VIOLATION = 1008;
/** A worker has 4 GiB for everything. */
const MAX_REPLAY_BYTES = 512 << 20;

/** @typedef {{reason: string, needs_name?: boolean, needs_password?: boolean, is_closed?: boolean}} Failure */

/**
 * Asks for the name, and perhaps the password, with which to join a match.
 * @param {Failure} failure
 */
function askToJoin({ reason, needs_password = false }) {
  const [dialog, name, password] = [
    typed("join", HTMLDialogElement),
    typed("join-name", HTMLInputElement),
    typed("join-password", HTMLInputElement),
  ];
  setText("join-problem", reason && sentence(reason));
  name.value = siteStore.get("name") ?? "";
  if (password.parentElement) password.parentElement.hidden = !needs_password;
  dialog.showModal();
  return new Promise((done) => {
    dialog.onclose = () => {
      rememberLogin(name.value.toWellFormed(), needs_password ? password.value.toWellFormed() : "");
      done(undefined);
    };
  });
}

/** @param {string} address */
async function fetchReplay(address) {
  const response = await fetch(address, { credentials: "omit" });
  if (!response.ok) throw new Error(`its server answers ${response.status}`);
  let size = 0;
  const limit = new TransformStream({
    transform: (piece, out) =>
      (size += piece.length) > MAX_REPLAY_BYTES ? out.error(new Error("it is over 512 MiB")) : out.enqueue(piece),
  });
  return new Response(response.body?.pipeThrough(limit)).blob();
}

export class WorkerSocket {
  /** @type {number} */
  readyState = WebSocket.CONNECTING;
  binaryType = "arraybuffer";
  onopen = () => {};
  /** @type {(message: {data: string | ArrayBuffer}) => void} */
  onmessage = () => {};
  /** @type {(close: {code: number, reason: string}) => void} */
  onclose = () => {};
  /** @type {Worker | null} */
  #worker = null;

  constructor() {
    const address = link.get("replay");
    const takesName = link.has("match") && !["watch", "replay_key", "ticket"].some((name) => link.has(name));
    Promise.resolve(takesName && !siteStore.get("name") && askToJoin({ reason: "" }))
      .then(async () => this.#start(address ? await fetchReplay(address) : null))
      .catch((error) => this.#fail({ reason: `that can't be opened: ${error.message}` }));
    addEventListener("hashchange", () => location.reload());
  }

  /** @param {string} text */
  send(text) {
    this.#worker?.postMessage(text);
  }

  /**
   * Shows a replay in place of whatever is open.
   * @param {Blob} file
   */
  openReplay(file) {
    if (file.size > MAX_REPLAY_BYTES) return this.#deliver({ type: "denied", reason: "that file is over 512 MiB" });
    // The link's tick and signer were of another replay.
    for (const name of ["tick", "host"]) link.delete(name);
    void this.#start(file);
  }

  /** @param {object} message */
  #deliver(message) {
    this.onmessage({ data: JSON.stringify(message) });
  }

  /**
   * @param {Blob | null} file
   * @param {Failure} [closed] Why the link's match can't be joined. Its replay is then opened, if the player may have it.
   */
  async #start(file, closed) {
    const replay = file && new Uint8Array(await file.arrayBuffer());
    this.#worker?.terminate();
    this.#offer(null);
    if (this.#worker) this.#deliver({ type: "reset", is_new_match: true });
    this.#worker = new Worker(new URL("main.js", import.meta.url), { type: "module" });
    this.#worker.onmessage = ({ data: { texts = [], frame, download, failure } }) => {
      for (const data of frame ? [...texts, frame] : texts) this.onmessage({ data });
      if (download !== undefined) this.#offer(download);
      if (failure?.is_closed && !closed) void this.#start(null, failure);
      else if (failure) this.#fail(closed ?? failure);
    };
    this.#worker.onerror = ({ message }) =>
      this.#fail({ reason: `the game can't run: ${message ?? "it did not load"}` });
    const request = openRequest(!!file, !!closed);
    this.#worker.postMessage({ request, replay, transport: link.get("transport") }, replay ? [replay.buffer] : []);
    this.readyState = WebSocket.OPEN;
    this.onopen();
    if (request.is_replay && link.has("tick"))
      this.send(JSON.stringify({ type: "act", action: { do: "seek", tick: Number(link.get("tick")) >>> 0 } }));
  }

  /** @param {Uint8Array<ArrayBuffer> | null} replay */
  #offer(replay) {
    URL.revokeObjectURL(typed("download", HTMLAnchorElement).href);
    byId("download").setAttribute("href", replay ? URL.createObjectURL(new Blob([replay])) : "");
  }

  /** @param {Failure} failure */
  #fail(failure) {
    this.#worker?.terminate();
    this.readyState = WebSocket.CLOSED;
    if (failure.needs_name || failure.needs_password) void askToJoin(failure).then(() => this.#start(null));
    else this.onclose({ code: CLOSE_POLICY_VIOLATION, reason: sentence(failure.reason) });
  }
}
