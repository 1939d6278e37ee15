// The keyboard, and scrolling by the arrows or at the window's edge.

import { goHome, pan, zoom } from "../camera.js";
import { act } from "../link.js";
import { openChat } from "../panels/chat.js";
import { showHelp } from "../panels/dialogs.js";
import { changeSpeed, togglePause } from "../panels/header.js";
import { lookAtAlarm } from "../panels/minimap.js";
import { toast } from "../panels/notices.js";
import { me, state } from "../state.js";
import { FORMATION_KEY, back, command, endQueue, nextFormation, press } from "./command_buttons.js";
import { lookAtSelection, recallGroup, select, selection, storeGroup } from "./selection.js";

const SCROLL_PIXELS_A_MS = 0.9;
const EDGE_PIXELS = 3;
const DOUBLE_PRESS_MS = 400;
/** The keys that may auto-repeat. Any other would undo itself, or use up pauses and gold. */
const REPEATING = new Set([",", ".", "[", "]", "PageUp", "PageDown"]);

/** @type {Set<string>} */
const held = new Set();
const edge = { x: 0, y: 0 };
let lastGroup = { digit: "", time: -Infinity };

/** @type {Record<string, (() => void) | undefined>} */
const EVERYWHERE = {
  Home: goHome,
  Backspace: goHome,
  PageUp: () => zoom(1.25),
  PageDown: () => zoom(0.8),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "-": () => changeSpeed(-1),
  "?": showHelp,
  Escape: () => back() || select([]),
};

/** @type {Record<string, (() => void) | undefined>} */
const IN_A_REPLAY = {
  " ": togglePause,
  ",": () => act("step", { ticks: -1 }),
  ".": () => act("step", { ticks: 1 }),
  "[": () => skip(-10),
  "]": () => skip(10),
};

/** @type {Record<string, (() => void) | undefined>} */
const IN_PLAY = { " ": lookAtAlarm, Enter: openChat, F9: togglePause, Pause: togglePause };

/** @param {number} seconds */
function skip(seconds) {
  const tick = state.status?.seeking ?? state.frame?.header.tick ?? 0;
  act("seek", { tick: Math.max(tick + seconds * (state.opening?.tick_rate ?? 0), 0) });
}

/**
 * @param {string} digit
 * @param {KeyboardEvent} event
 */
function useGroup(digit, { ctrlKey, metaKey, altKey, shiftKey, timeStamp }) {
  if (ctrlKey || metaKey || altKey || shiftKey) {
    storeGroup(digit, shiftKey);
    if (selection.size > 0) toast(`${shiftKey ? "Added to" : "Kept as"} group ${digit}.`, "news");
  } else if (lastGroup.digit === digit && timeStamp - lastGroup.time < DOUBLE_PRESS_MS) {
    lookAtSelection();
  } else {
    recallGroup(digit);
    lastGroup = { digit, time: timeStamp };
  }
}

/**
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function meaningOf(event) {
  const { key, code } = event;
  const named = (state.status?.mode === "replay" ? IN_A_REPLAY : me() === null ? {} : IN_PLAY)[key] ?? EVERYWHERE[key];
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (code.startsWith("Digit") && !named) return () => useGroup(code.slice(-1), event);
  if (!isPlain && !event.getModifierState("AltGraph")) return undefined;
  if (key.startsWith("Arrow")) return () => held.add(key);
  // On a keyboard without Latin letters, a key's place counts.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace(/^Key/, "");
  if (named || me() === null) return named;
  const button = command.buttons.find((button) => button.key === letter);
  return button ? () => press(button, event.shiftKey) : letter === FORMATION_KEY ? nextFormation : undefined;
}

/** @param {KeyboardEvent} event */
function keyDown(event) {
  const { target, key } = event;
  if (document.querySelector("dialog[open]") || (target instanceof Element && target.closest("#chat, select"))) return;
  // Keyboard users who tab between buttons operate them with these keys.
  const isForWidget =
    target instanceof HTMLElement && target.matches("button, input") && /^( |Enter|Arrow.*)$/.test(key);
  const meaning = isForWidget ? undefined : meaningOf(event);
  if (meaning) event.preventDefault();
  if (!event.repeat || REPEATING.has(key)) meaning?.();
}

/** @param {number} elapsedMs */
export function scroll(elapsedMs) {
  const along = (/** @type {string} */ less, /** @type {string} */ more) =>
    Number(held.has(more)) - Number(held.has(less));
  const [x, y] = [along("ArrowLeft", "ArrowRight") + edge.x, along("ArrowUp", "ArrowDown") + edge.y];
  if (x || y) pan(x * elapsedMs * SCROLL_PIXELS_A_MS, y * elapsedMs * SCROLL_PIXELS_A_MS);
}

export function startKeys() {
  const rest = () => Object.assign(edge, { x: 0, y: 0 });
  addEventListener("keydown", keyDown);
  addEventListener("keyup", ({ key }) => (key === "Shift" ? endQueue() : held.delete(key)));
  addEventListener("blur", () => {
    held.clear();
    rest();
  });
  addEventListener("mousemove", ({ clientX, clientY }) => {
    const side = (/** @type {number} */ at, /** @type {number} */ size) =>
      Number(at >= size - EDGE_PIXELS) - Number(at < EDGE_PIXELS);
    if (me() !== null) Object.assign(edge, { x: side(clientX, innerWidth), y: side(clientY, innerHeight) });
  });
  document.documentElement.addEventListener("mouseleave", rest);
  // A clicked widget must give up the focus, or it would swallow the hotkeys.
  const release = (/** @type {Event} */ { target }) => {
    const widget =
      target instanceof Element && !target.closest("dialog, #chat") && target.closest("button, input, select");
    if (widget instanceof HTMLElement) widget.blur();
  };
  addEventListener(
    "click",
    (event) => event.detail > 0 && !(event.target instanceof HTMLSelectElement) && release(event),
  );
  addEventListener("change", (event) => event.target instanceof HTMLSelectElement && release(event));
}
