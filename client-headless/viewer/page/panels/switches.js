// The switches of the overlays, and the key to what they show.

import { byId, fill, make } from "../dom.js";
import { recall, remember } from "../memory.js";
import { emit, state } from "../state.js";

const OVERLAYS = [
  ["routes", "Routes", "The way ahead. White: a group. Yellow: exact. Orange: a vehicle. Blue: a scout's guess."],
  ["fields", "Flow field", "Arrows: the field of the selected unit, or of the largest group."],
  ["clusters", "Clusters", "Grid: the clusters. Turquoise: the portals between them."],
  ["mesh", "Mesh", "Polygons: the mesh for the selected unit's size."],
  ["links", "Links", "Dashed lines: the links, and how many are inside."],
  ["costs", "Costs", "Red: ground that costs extra. Pale: trails, and other ground that costs less."],
  ["slots", "Slots", "White squares: each unit's place in its formation."],
  ["congestion", "Congestion", "Purple: units held up. Boxes: queues, with their wait in cells."],
  ["moods", "Asleep or stuck", "Grey units sleep, yellow ones give way, and pink ones are stuck."],
];

/** @param {string} name */
function toggle(name) {
  if (!state.overlays.delete(name)) state.overlays.add(name);
  emit("view");
  show();
}

export function startSwitches() {
  const kept = /** @type {{eyes: number | null, overlays: string[]} | null} */ (recall("sight"));
  [state.eyes, state.overlays] = [kept?.eyes ?? null, new Set(kept?.overlays)];
  remember("sight", () => ({ eyes: state.eyes, overlays: [...state.overlays] }));
  show();
}

function show() {
  const isOn = (/** @type {string} */ name) => state.overlays.has(name);
  fill(byId("overlays"), [...state.overlays], () => [
    ...OVERLAYS.map(([name, label, key]) =>
      make("button", { title: key, ariaPressed: `${isOn(name)}`, onclick: () => toggle(name) }, label),
    ),
    ...OVERLAYS.filter(([name]) => isOn(name)).map(([, , key]) => make("p", {}, key)),
  ]);
}
