// The help: every key and gesture.

import { byId, make, onClicks, typed } from "../dom.js";
import { me, state } from "../state.js";

const KEYS = {
  primer: [
    ["Left click or drag", "Select units, a building or a gate"],
    ["Right click", "Move, attack, gather, cross a bridge, or set a rally point"],
    ["Buttons on the right", "Build and train. Each shows its key."],
    ["Arrows, wheel", "Look around, and zoom"],
  ],
  player: [
    ["Right drag", "Move in formation, facing the way you drag"],
    ["Alt + right click", "Go to that very spot, even under a bridge"],
    ["Shift", "Queue an order, or add to the selection"],
    ["Double click", "Select all of that kind on screen"],
    ["F1, F2", "Select the next idle worker, or the whole army"],
    ["Ctrl + digit", "Keep the selection as a group. Shift adds to it."],
    ["Digit", "Select that group. Twice looks at it."],
    ["Space, Home", "Look at the last alarm, or at your base"],
    ["Middle drag", "Look around. So does the window's edge."],
    ["Enter", "Chat. Tab switches between all and your team."],
    ["F9", "Pause"],
  ],
  offline: [["F10", "Save, load or restart"]],
  watcher: [
    ["Drag, arrows", "Look around"],
    ["Wheel, Home", "Zoom, and see the whole map"],
    ["Click, Shift + drag", "Inspect a unit or a link, or count several units"],
    ["A player's name", "Look through that player's fog"],
  ],
  replay: [
    ["Space", "Play or pause"],
    [", and .", "One tick back or on"],
    ["[ and ]", "Ten seconds back or on"],
    ["+ and -", "Faster or slower"],
    ["Marks on the timeline", "Orange: battles. White: drops and surrenders. Grey: chat and pauses."],
  ],
};

const help = typed("help", HTMLDialogElement);

/** @param {string[][]} rows */
function keyList(rows) {
  return make(
    "dl",
    {},
    ...rows.flatMap(([keys, meaning]) => [make("dt", {}, make("kbd", {}, keys)), make("dd", {}, meaning)]),
  );
}

export function showHelp() {
  const mode = state.status?.mode ?? "online";
  const ofRole = me() === null ? KEYS.watcher : [...KEYS.primer, ...KEYS.player];
  byId("keys").replaceChildren(keyList([...ofRole, ...(mode === "online" ? [] : KEYS[mode])]));
  help.showModal();
}

export function startHelp() {
  byId("primer").append(keyList(KEYS.primer));
  onClicks({ "show-help": showHelp, "close-help": () => help.close() });
}
