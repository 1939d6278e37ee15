// The socket to the program.

import { Frame } from "./frame.js";
import { toast } from "./panels/notices.js";
import { emit, state } from "./state.js";

const RETRY_MS = 1000;
const MAX_LOG_ENTRIES = 200;
/** The close code with which the program turns a tab away. */
const TURNED_AWAY = 1008;

/** @type {WebSocket | null} */
let socket = null;
let owesReady = false;

export function connect() {
  const url = new URL("socket", location.href);
  url.protocol = "ws:";
  socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    [state.lost, state.log] = [null, []];
    send({ type: "ready" });
  };
  socket.onmessage = ({ data }) => (typeof data === "string" ? readText(data) : readFrame(data));
  socket.onclose = ({ code, reason }) => {
    state.lost = code === TURNED_AWAY ? reason : "The program has stopped, or can't be reached.";
    emit("status");
    if (code !== TURNED_AWAY && state.status?.phase !== "failed") setTimeout(connect, RETRY_MS);
  };
}

/** @param {object} message */
export function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/**
 * @param {string} action
 * @param {object} [fields]
 */
export function act(action, fields) {
  send({ type: "act", action: { do: action, ...fields } });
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
    case "opening":
      [state.opening, state.frame, state.survey] = [message.opening, null, null];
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
  emit("frame");
}
