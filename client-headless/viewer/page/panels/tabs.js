// The tabs of a watcher's side panel. They appear when the table of players leaves no room for the other panels.

import { byId } from "../dom.js";
import { on } from "../state.js";

const buttons = [...byId("tabs").querySelectorAll("button")];

/** @param {string} name */
function show(name) {
  document.body.dataset.tab = name;
  for (const button of buttons) button.ariaPressed = `${button.value === name}`;
}

export function startTabs() {
  for (const button of buttons) button.onclick = () => show(button.value);
  on(["reset"], () => show("players"));
  show("players");
}
