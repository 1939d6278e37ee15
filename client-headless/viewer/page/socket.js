// The socket to the program, or to the worker that runs in its place.

import { Frame } from "./frame.js";
import { toast } from "./panels/toast.js";
import { RUNTIME } from "./runtime.js";
import { emit, legendOf, state } from "./state.js";
import { CLOSE_POLICY_VIOLATION, WorkerSocket } from "./worker/socket.js";

const RETRY_MS = 1000;
const MAX_LOG_ENTRIES = 200;

/** @type {WebSocket | WorkerSocket | null} */
let socket = null;
let owesReady = false;

export function connect() {
  const url = new URL("socket", location.href);
  url.protocol = "ws:";
  socket = RUNTIME === "program" ? new WebSocket(url) : new WorkerSocket();
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    [state.lost, state.log] = [null, []];
    send({ type: "ready" });
  };
  socket.onmessage = (/** @type {{data: string | ArrayBuffer}} */ { data }) =>
    typeof data === "string" ? readText(data) : readFrame(data);
  socket.onclose = (/** @type {{code: number, reason: string}} */ { code, reason }) => {
    state.lost = code === CLOSE_POLICY_VIOLATION ? reason : "The program has stopped, or can't be reached.";
    emit("status");
    if (code !== CLOSE_POLICY_VIOLATION && state.status?.phase !== "failed") setTimeout(connect, RETRY_MS);
  };
}

/**
 * @param {object} message
 * @returns {boolean} Whether there was a connection to send it on.
 */
export function send(message) {
  const isOpen = socket?.readyState === WebSocket.OPEN;
  if (isOpen) socket?.send(JSON.stringify(message));
  return isOpen;
}

/**
 * @param {string} action
 * @param {object} [fields]
 * @returns {boolean} Whether it was sent. If not, the user is told.
 */
export function act(action, fields) {
  const wasSent = send({ type: "act", action: { do: action, ...fields } });
  if (!wasSent) toast("That was not sent, because the program can't be reached.");
  return wasSent;
}

/**
 * Shows a replay in place of whatever is open. Only a worker can.
 * @param {Blob} file
 */
export function openReplay(file) {
  if (socket instanceof WorkerSocket) socket.openReplay(file);
}

/** Requests the next frame. Called once the last has been drawn, so that frames come no faster than they are used. */
export function acknowledge() {
  if (owesReady) send({ type: "ready" });
  owesReady = false;
}

/** @param {string} text */
function readText(text) {
  const message = JSON.parse(text);
  switch (message.type) {
    case "reset":
      Object.assign(state, { opening: null, frame: null, dots: null, survey: null, log: [] });
      if (message.is_new_match) emit("new_match");
      return emit("reset");
    case "menu":
      state.menu = message.menu;
      return emit("menu");
    case "club":
      state.club = message.club;
      return emit("club");
    case "opening":
      Object.assign(state, { opening: message.opening, legend: legendOf(message.opening.legend), frame: null });
      return emit("opening");
    case "status":
      state.status = message.status;
      return emit("status");
    case "survey":
      state.survey = message.survey;
      return emit("survey");
    case "log":
      state.log = [...state.log, ...message.entries].slice(-MAX_LOG_ENTRIES);
      return emit("log");
    case "denied":
      return toast(message.reason);
  }
}

/** @param {ArrayBuffer} bytes */
function readFrame(bytes) {
  owesReady = true;
  if (bytes.byteLength === 0) return;
  const [before, frame] = [state.frame?.header, new Frame(bytes)];
  if (frame.header.tick !== before?.tick) {
    const isStep = before?.jumps === frame.header.jumps && frame.header.tick > before.tick;
    state.steppedAt = isStep ? performance.now() : -Infinity;
  }
  state.frame = frame;
  state.dots = frame.dots ?? state.dots;
  emit("frame");
}
