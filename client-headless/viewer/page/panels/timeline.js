// A replay's controls: play, pause, step, and the timeline with its battles and drops.

import { lookAt } from "../camera.js";
import { byId, fill, make, setText, typed } from "../dom.js";
import { icon } from "../draw/sprites.js";
import { act } from "../link.js";
import { clockOf, on, state } from "../state.js";
import { sentenceOf } from "./chat.js";
import { togglePause } from "./header.js";

/** @import { Battle, Note } from "../types.js" */

/** The notes that get a large mark. All others get a small one. */
const MAJOR = new Set(["player_left", "desync", "forfeited", "surrendered", "kicked", "bot_took_over"]);
/** A click on a mark goes to a little before it. */
const LEAD_SECONDS = 2;

const scrubber = typed("scrubber", HTMLInputElement);
let isHeld = false;

/**
 * @param {number} tick
 * @param {string} title
 * @param {string} className
 */
function mark(tick, title, className) {
  const label = `${clockOf(tick)} ${title}`;
  const button = make("button", { className, title: label, ariaLabel: label });
  button.style.left = `${(100 * tick) / (state.status?.last_tick || 1)}%`;
  button.addEventListener("click", () =>
    act("seek", { tick: Math.max(tick - LEAD_SECONDS * (state.opening?.tick_rate ?? 0), 0) }),
  );
  return button;
}

function showMarks() {
  const { battles = [], notes = [] } = state.survey ?? {};
  const [most, last] = [Math.max(...battles.map(({ deaths }) => deaths)), state.status?.last_tick || 1];
  const ofBattle = (/** @type {Battle} */ { from, to, deaths, at }) => {
    const button = mark(from, `A battle: ${deaths} fell.`, "battle");
    Object.assign(button.style, {
      width: `${(100 * (to - from)) / last}%`,
      height: `${5 + 11 * Math.sqrt(deaths / most)}px`,
    });
    button.addEventListener("click", () => at && lookAt(at));
    return button;
  };
  const ofNote = (/** @type {Note} */ note) =>
    mark(note.tick, sentenceOf(note), MAJOR.has(note.event) ? "note" : "note is-minor");
  fill(byId("marks"), [battles, notes.length], () => [
    ...battles.map(ofBattle),
    ...notes.filter(({ tick }) => tick > 0).map(ofNote),
  ]);
}

function showPlace() {
  const { status, frame } = state;
  if (status?.mode !== "replay") return;
  scrubber.max = `${status.last_tick}`;
  if (!isHeld) scrubber.value = `${status.seeking ?? frame?.header.tick ?? 0}`;
  setText("tick", `${frame?.header.tick ?? ""}`);
  setText("hash", frame?.header.hash ?? "");
  byId("play").ariaLabel = status.playing ? "Pause" : "Play";
  fill(byId("play"), status.playing, () => [icon(status.playing ? "pause" : "play", 20)]);
}

export function startTimeline() {
  byId("play").onclick = togglePause;
  Object.assign(byId("back"), { onclick: () => act("step", { ticks: -1 }) }).append(icon("earlier", 20));
  Object.assign(byId("forward"), { onclick: () => act("step", { ticks: 1 }) }).append(icon("later", 20));
  scrubber.oninput = () => act("seek", { tick: scrubber.valueAsNumber });
  scrubber.onpointerdown = () => (isHeld = true);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isHeld = false));
  on(["survey"], showMarks);
  on(["status", "frame"], showPlace);
}
