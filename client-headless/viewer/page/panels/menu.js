// An offline match's menu, and the list of the matches that can be loaded.

import { byId, dateFormat, fill, listFormat, make, onClicks, typed } from "../dom.js";
import { act } from "../socket.js";
import { durationOf, on, state } from "../state.js";

/** @import { StoredMatch } from "../types.js" */

const MAX_NAMED_PLAYERS = 4;

const [menu, load] = ["menu", "load"].map((id) => typed(id, HTMLDialogElement));
/** Whether the match was paused only because the menu was opened. */
let hasPaused = false;

/** @param {StoredMatch} stored */
export function describeStored({ is_save, map, players, seconds }) {
  const who = players.length > MAX_NAMED_PLAYERS ? `${players.length} players` : listFormat.format(players);
  return `${is_save ? "Saved" : "Stopped"} at ${durationOf(seconds)} on ${map}, with ${who}`;
}

export function showMenu() {
  if (state.status?.mode !== "offline") return;
  hasPaused = state.status.playing;
  if (hasPaused) act("pause");
  typed("save", HTMLButtonElement).disabled = state.status.phase !== "running";
  menu.showModal();
}

function showStored() {
  const stored = state.menu?.stored ?? [];
  const row = (/** @type {StoredMatch} */ match) =>
    make(
      "li",
      {},
      make("span", { className: "name", title: match.file }, describeStored(match)),
      make("span", { className: "dim" }, dateFormat.format(match.modified_unix_ms)),
      make("button", { ariaLabel: `Load ${match.file}`, onclick: () => act("load", { file: match.file }) }, "Load"),
    );
  fill(byId("stored"), stored, () =>
    stored.length > 0 ? stored.map(row) : [make("li", { className: "dim" }, "There is no saved or unfinished match.")],
  );
}

function showLoad() {
  act("list_stored");
  load.showModal();
}

/** Leaves the match for the start screen. It is kept, and can be continued from there. */
export function newMatch() {
  act("configure", { choice: state.menu?.choice });
}

export function startMenu() {
  menu.onclose = () => {
    if (hasPaused) act("play");
    hasPaused = false;
  };
  onClicks({
    "show-menu": showMenu,
    "close-menu": () => menu.close(),
    save: () => {
      act("save");
      menu.close();
    },
    "show-load": showLoad,
    "lobby-load": showLoad,
    "close-load": () => load.close(),
    restart: () => act("restart", { new_seed: false }),
    "new-match": newMatch,
  });
  on(["menu"], showStored);
  on(["new_match"], () => {
    hasPaused = false;
    for (const dialog of [load, menu]) dialog.close();
  });
}
