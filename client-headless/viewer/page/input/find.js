// The idle-worker and army buttons, which select units anywhere on the map.

import { lookAt } from "../camera.js";
import { byId, onClicks, setText } from "../dom.js";
import { toCells } from "../geometry.js";
import { toast } from "../panels/toast.js";
import { send } from "../socket.js";
import { me, on, state } from "../state.js";
import { select, selection } from "./selection.js";

/** @import { OwnUnits } from "../types.js" */
/** @typedef {NonNullable<OwnUnits["found"]>} Found */

/**
 * What to do with the program's answer.
 * @type {((found: Found) => void) | null}
 */
let handleFound = null;

/**
 * @param {string[]} kinds
 * @param {boolean} onlyIdle
 * @param {string} none What to say if there are none.
 * @param {(found: Found) => void} handle
 */
function find(kinds, onlyIdle, none, handle) {
  handleFound = (found) => (found.length > 0 ? handle(found) : toast(none, "news"));
  send({ type: "find", kinds, only_idle: onlyIdle });
}

/** @param {Found} found */
function selectFound(found) {
  select(found.map((unit) => ({ ...unit, owner: me() })));
}

/** @param {boolean} all Whether to select all of them, and not only the next. */
export function selectIdleWorker(all) {
  find(state.legend.workers, true, "No worker is idle.", (found) => {
    const next = found[(found.findLastIndex(({ id }) => selection.has(id)) + 1) % found.length];
    selectFound(all ? found : [next]);
    lookAt(toCells(next.at));
  });
}

export function selectArmy() {
  find(state.legend.army, false, "You have no army.", selectFound);
}

export function startFind() {
  byId("idle-worker").onclick = ({ shiftKey }) => selectIdleWorker(shiftKey);
  onClicks({ army: selectArmy });
  on(["opening"], () => {
    byId("idle-worker").hidden = state.legend.workers.length === 0;
    byId("army").hidden = state.legend.army.length === 0;
  });
  on(["frame"], () => {
    const { idle_by_kind = {}, found } = state.frame?.header.own ?? {};
    const idle = state.legend.workers.reduce((sum, kind) => sum + (Number(idle_by_kind[kind]) || 0), 0);
    setText("idle-count", `${idle}`);
    byId("idle-worker").classList.toggle("has-some", idle > 0);
    if (found) handleFound?.(found);
  });
}
