// The player's view as it will be once its pending orders are carried out. The game may still refuse them.

import { figuresOf, me, state } from "./state.js";

/** @import { Frame } from "./frame.js" */
/** @import { Control, Fields, Inspected, Preview } from "./types.js" */

/** @type {WeakMap<Frame, Inspected[]>} */
const predictions = new WeakMap();

/** The orders that wait for their turns, oldest first. */
export function pendingOrders() {
  return (state.frame?.header.pending ?? []).flatMap((preview) => {
    const control = state.legend.controls[preview.control];
    return control ? [{ control, preview }] : [];
  });
}

/**
 * Replaces the placeholders in a control's `order` or `sets`.
 * @template T
 * @param {T} template
 * @param {Preview} preview
 * @returns {T}
 */
export function fillIn(template, { units, point, target, facing, formation, queued, slot, kind, link }) {
  const named = { units, one: units[0], each: units[0], point, target, facing, formation, queued, slot, kind, link };
  const values = new Map(Object.entries(named).map(([name, value]) => [`$${name}`, value ?? null]));
  return JSON.parse(JSON.stringify(template), (_, value) => (values.has(value) ? values.get(value) : value));
}

/**
 * Whether a control puts a unit into a building's queue.
 * @param {Control} control
 */
export function trains({ target, shows }) {
  return target.at === "nothing" && shows !== null;
}

/** @param {string | undefined} kind */
export function trainingControlOf(kind) {
  return state.legend.controls.find((control) => trains(control) && control.shows === kind);
}

/**
 * @param {Inspected} unit
 * @param {Control} control
 * @param {Preview} preview
 */
function apply(unit, control, preview) {
  const { queue, waypoints, unconfirmed = 0 } = unit;
  if (Object.keys(control.sets).length > 0) {
    Object.assign(unit, fillIn(control.sets, preview));
  } else if (queue && trains(control)) {
    Object.assign(unit, { queue: [...queue, control.shows], unconfirmed: unconfirmed + 1 });
  } else if (queue && control.target.at === "queue_entry") {
    const slot = queue.lastIndexOf(preview.kind ?? "", preview.slot);
    if (slot < 0) return;
    unit.queue = queue.toSpliced(slot, 1);
    if (slot === 0) unit.trained = undefined;
    if (slot >= queue.length - unconfirmed) unit.unconfirmed = unconfirmed - 1;
  } else if (waypoints && preview.point) {
    unit.waypoints = [...(preview.queued ? waypoints : []), preview.point];
  }
}

/** The selected units that the frame describes in full. */
export function predictedUnits() {
  const { frame } = state;
  if (!frame) return [];
  let units = predictions.get(frame);
  if (!units) {
    units = frame.header.inspected.map((unit) => ({ ...unit }));
    for (const { control, preview } of pendingOrders()) {
      for (const unit of units) if (preview.units.includes(unit.id)) apply(unit, control, preview);
    }
    predictions.set(frame, units);
  }
  return units;
}

/**
 * @param {number} index
 * @returns {Fields}
 */
export function predictedLink(index) {
  const orders = pendingOrders().filter(({ preview }) => preview.link === index);
  const open = !state.frame?.header.closed_links.includes(index);
  return Object.assign({ open }, ...orders.map(({ control, preview }) => fillIn(control.sets, preview)));
}

/**
 * A player's figures. Ours are without what the pending orders cost, and with what they refund.
 * @param {number | null} player
 */
export function predictedFigures(player) {
  const figures = figuresOf(player);
  for (const { control, preview } of player === me() ? pendingOrders() : []) {
    const isRefund = control.target.at === "queue_entry";
    const { price = {} } = (isRefund ? trainingControlOf(preview.kind) : control) ?? {};
    for (const [name, amount] of Object.entries(price)) {
      const has = figures.get(name);
      if (has !== undefined) figures.set(name, Math.max(has + (isRefund ? amount : -amount), 0));
    }
  }
  return figures;
}
