// The keyboard, and scrolling by the arrows or at the window's edge.

import { goHome, pan, zoom } from "../camera.js";
import { byId } from "../dom.js";
import { act } from "../socket.js";
import { lookAtAlarm } from "../panels/alarm.js";
import { closeChat, openChat } from "../panels/chat.js";
import { changeSpeed, togglePause } from "../panels/header.js";
import { showHelp } from "../panels/help.js";
import { showMenu } from "../panels/menu.js";
import { toast } from "../panels/toast.js";
import { me, state } from "../state.js";
import { FORMATION_KEY, back, command, endQueue, nextFormation, press } from "./command_buttons.js";
import { selectArmy, selectIdleWorker } from "./find.js";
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
/** Whether the focus was last moved with Tab, and not with the mouse. */
let isTabbing = false;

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
  Enter: openChat,
  Escape: () => closeChat() || back() || select([]),
};

/** @type {Record<string, (() => void) | undefined>} */
const IN_A_REPLAY = {
  " ": togglePause,
  ",": () => act("step", { ticks: -1 }),
  ".": () => act("step", { ticks: 1 }),
  "[": () => skip(-10),
  "]": () => skip(10),
};

/** @type {Record<string, ((event: KeyboardEvent) => void) | undefined>} */
const IN_PLAY = {
  " ": lookAtAlarm,
  F1: ({ shiftKey }) => selectIdleWorker(shiftKey),
  F2: selectArmy,
  F9: togglePause,
  Pause: togglePause,
  F10: showMenu,
};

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
 * @returns {((event: KeyboardEvent) => unknown) | undefined}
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
  if (document.querySelector("dialog[open], #mark-list:popover-open") || target === byId("line")) return;
  isTabbing ||= key === "Tab";
  // Those who tab to a widget operate it with these keys. One that was clicked must not swallow the hotkeys.
  const widget = target instanceof HTMLElement && target.matches("button, input, select, summary") ? target : null;
  const meaning = widget && isTabbing && /^( |Enter|Arrow.*|Home|End)$/.test(key) ? undefined : meaningOf(event);
  if (!meaning) return;
  event.preventDefault();
  widget?.blur();
  if (!event.repeat || REPEATING.has(key)) meaning(event);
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
  addEventListener("pointerdown", () => (isTabbing = false), { capture: true });
}
