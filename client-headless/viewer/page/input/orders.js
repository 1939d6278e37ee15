// Turns a click into the game's commands, by the controls in its legend.

import { ontoMap } from "../camera.js";
import { markOrder } from "../draw/effects.js";
import { ALARM, GOLD, PAPER } from "../draw/palette.js";
import { toCells } from "../geometry.js";
import { crossing } from "../links.js";
import { toast } from "../panels/toast.js";
import { fillIn, predictedUnits, trains } from "../pending.js";
import { act } from "../socket.js";
import { playSound } from "../sound.js";
import { state } from "../state.js";
import { ownSelection, selectedLink } from "./selection.js";
import { chooseOne, lastQueueEntry, noteCancelled, noteTraining, takersOf } from "./subjects.js";

/** @import { Control, Point, Preview } from "../types.js" */
/** @import { Aim } from "./aim.js" */
/** @typedef {Pick<Preview, "queued" | "facing" | "formation">} Manner */

/** The most commands for one click. A host takes only so many a turn, and would drop more. */
const MAX_EACH = 64;
/** The most units that a preview names. The program keeps no larger one. */
const MAX_PREVIEW_UNITS = 1000;
const POINT_PARTS = 256;

/**
 * @param {Control} control
 * @param {string} placeholder
 */
export function uses({ order }, placeholder) {
  return JSON.stringify(order).includes(`"${placeholder}"`);
}

/**
 * @param {Control} control
 * @param {Omit<Preview, "control">} values
 */
function submit(control, values) {
  const rounded = (/** @type {Point} */ { x, y }) => ({
    x: Math.round(x * POINT_PARTS) / POINT_PARTS,
    y: Math.round(y * POINT_PARTS) / POINT_PARTS,
  });
  const { units, point, facing } = values;
  const preview = {
    ...values,
    control: state.legend.controls.indexOf(control),
    point: point && rounded(ontoMap(point)),
    facing: facing && rounded(facing),
  };
  const wasSent = act("order", {
    order: fillIn(control.order, preview),
    preview: { ...preview, units: units.slice(0, MAX_PREVIEW_UNITS) },
  });
  if (!wasSent) return;
  if (trains(control)) noteTraining(units[0]);
  playSound("order");
}

/**
 * Submits a control's order for some units: once for all, once for each, or for one of them.
 * @param {Control} control
 * @param {number[]} ids
 * @param {Omit<Preview, "control" | "units">} values
 */
function submitFor(control, ids, values) {
  const singles = uses(control, "$each") ? ids.slice(0, MAX_EACH) : uses(control, "$one") && [chooseOne(control, ids)];
  for (const units of singles ? singles.map((id) => [id]) : [ids]) submit(control, { ...values, units });
}

/**
 * Gives the order of a button that takes no click on the field.
 * @param {Control} control
 * @param {boolean} queued
 */
export function giveAtOnce(control, queued) {
  const [link, ids] = [selectedLink(), takersOf(control, ownSelection()).map(({ id }) => id)];
  if (control.subject === "link") return link === null ? undefined : submit(control, { units: [], link, queued });
  if (control.target.at === "queue_entry") {
    const entry = lastQueueEntry(ids);
    return entry ? cancelEntry(control, entry) : toast("Nothing is on order.");
  }
  submitFor(control, ids, { queued });
  for (const { id, at } of predictedUnits()) if (ids.includes(id)) markOrder(at, PAPER, 0.6);
}

/**
 * @param {Control} control
 * @param {{building: number, slot: number, kind: string}} entry
 */
export function cancelEntry(control, { building, slot, kind }) {
  submit(control, { units: [building], slot, kind, queued: false });
  noteCancelled(building);
}

/**
 * Gives each selected unit the first of the controls that fits the aim and that it can take.
 * @param {Control[]} controls
 * @param {Aim} aim
 * @param {Manner} manner
 * @returns {boolean} Whether any unit got one.
 */
export function giveAt(controls, aim, manner) {
  let waiting = ownSelection();
  let wasGiven = false;
  for (const control of controls.filter(({ target }) => aim.targets.includes(target.at))) {
    const takers = new Set(takersOf(control, waiting).map(({ id }) => id));
    if (takers.size === 0) continue;
    waiting = waiting.filter(({ id }) => !takers.has(id));
    const points = waypointsFor(control, aim, manner.queued);
    for (const [place, point] of points.entries()) {
      const facing = place === points.length - 1 ? manner.facing : null;
      submitFor(control, [...takers], {
        ...manner,
        facing,
        point,
        target: aim.unit?.id,
        queued: manner.queued || place > 0,
      });
    }
    if (!wasGiven) mark(control, aim, points[points.length - 1]);
    wasGiven = true;
  }
  return wasGiven;
}

/**
 * The points that an order goes by. It is the aim's own, unless that is on a link that the units can cross.
 * @param {Control} control
 * @param {Aim} aim
 * @param {boolean} queued
 */
function waypointsFor(control, { point, unit, link }, queued) {
  if (control.target.at !== "ground") return [unit && control.target.at !== "plot" ? unit : point];
  const middle = state.frame?.header.selection.middle;
  const start = (queued && predictedUnits()[0]?.waypoints?.at(-1)) || (middle ? toCells(middle) : point);
  const points = link === null ? [point] : crossing(link, point, start);
  if (typeof points !== "string") return uses(control, "$queued") ? points : points.slice(-1);
  toast(points);
  return [point];
}

/**
 * @param {Control} control
 * @param {Aim} aim
 * @param {Point} point
 */
function mark({ target }, { unit }, point) {
  const colour = target.at.endsWith("enemy") ? ALARM : ["neutral", "hidden_deposit"].includes(target.at) ? GOLD : PAPER;
  markOrder(ontoMap(point), colour, point === unit ? unit.halfWidth + 0.2 : (target.side ?? 1) / 2);
}
