// Which of the selected units an order is for.

import { predictedLink, predictedUnits } from "../pending.js";
import { selectedLink } from "./selection.js";

/** @import { Control, Fields } from "../types.js" */
/** @import { Member } from "./selection.js" */

const MAX_TRAINING_HISTORY = 500;

/**
 * The buildings that were last told to train a unit, newest last. A queue does not say when its entries were ordered.
 * @type {number[]}
 */
const trainingHistory = [];
let turn = 0;

/**
 * The members that can take a control.
 * @param {Control} control
 * @param {Member[]} members
 */
export function takersOf({ subject, kinds }, members) {
  const sites = new Set(predictedUnits().flatMap(({ id, built = 1 }) => (built < 1 ? [id] : [])));
  // In a mixed selection, one press too many would remove a site.
  if (subject === "link" || (subject === "sites" && !members.every(({ id }) => sites.has(id)))) return [];
  return members.filter(
    ({ id, kind }) => (kinds.length === 0 || kinds.includes(kind)) && !(subject === "finished" && sites.has(id)),
  );
}

/**
 * @param {Control} control
 * @param {Fields} view
 */
function holdsFor({ sets }, view) {
  const fields = Object.entries(sets);
  return fields.length > 0 && fields.every(([name, value]) => JSON.stringify(view[name]) === JSON.stringify(value));
}

/**
 * Whether all that a control sets is so already, for everything selected that can take it.
 * @param {Control} control
 */
export function isInEffect(control) {
  const link = selectedLink();
  if (link !== null) return holdsFor(control, predictedLink(link));
  const units = predictedUnits().filter(({ kind }) => control.kinds.length === 0 || control.kinds.includes(kind));
  return units.length > 0 && units.every((unit) => holdsFor(control, unit));
}

/**
 * Chooses the building with the shortest queue, or the site that is least built. Ties are broken round-robin.
 * @param {Control} control
 * @param {number[]} ids
 */
export function chooseOne(control, ids) {
  const units = predictedUnits().filter((unit) => ids.includes(unit.id) && !holdsFor(control, unit));
  const loads = units.map(({ queue, built }) => (control.subject === "sites" ? built : queue?.length) ?? Infinity);
  const best = units.filter((_, place) => loads[place] === Math.min(...loads)).map(({ id }) => id);
  const choices = best.length > 0 ? best : ids;
  return choices[turn++ % choices.length];
}

/** @param {number} building */
export function noteTraining(building) {
  if (trainingHistory.push(building) > MAX_TRAINING_HISTORY) trainingHistory.shift();
}

/** @param {number} building */
export function noteCancelled(building) {
  const place = trainingHistory.lastIndexOf(building);
  if (place >= 0) trainingHistory.splice(place, 1);
}

/**
 * The entry that was ordered last in any of these buildings. After a reload, it is the last of the longest queue.
 * @param {number[]} ids
 */
export function lastQueueEntry(ids) {
  const entries = predictedUnits().flatMap(({ id, queue = [] }) =>
    ids.includes(id) && queue.length > 0
      ? [{ building: id, slot: queue.length - 1, kind: queue[queue.length - 1] }]
      : [],
  );
  const age = (/** @type {number} */ building) => trainingHistory.lastIndexOf(building);
  return entries.sort((a, b) => age(a.building) - age(b.building) || a.slot - b.slot).at(-1);
}
