// A replay's controls: play, pause, step, and the scrubber.

import { byId, fill, setText, typed } from "../dom.js";
import { icon } from "../draw/sprites.js";
import { act } from "../socket.js";
import { on, state } from "../state.js";
import { togglePause } from "./header.js";

const scrubber = typed("scrubber", HTMLInputElement);
let isHeld = false;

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
  on(["status", "frame"], showPlace);
}
