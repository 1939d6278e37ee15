// Turns a click into the game's commands, by the controls in its legend.

import { ontoMap } from "../camera.js";
import { markOrder } from "../draw/effects.js";
import { ALARM, GOLD, PAPER } from "../draw/palette.js";
import { act } from "../link.js";
import { isFriend, state } from "../state.js";
import { ownSelection } from "./selection.js";

/** @import { Unit } from "../frame.js" */
/** @import { Control, Point } from "../types.js" */
/** @import { Member } from "./selection.js" */

/**
 * @typedef {object} Aim
 * @property {Point} [point]
 * @property {Unit | null} [unit] What is at that point.
 * @property {Point | null} [facing]
 * @property {string | null} [formation]
 * @property {boolean} queued
 */

/** The most commands for one click. A host takes only so many a turn, and would drop more. */
const MAX_EACH = 64;

/**
 * @param {Control} control
 * @param {Pick<Member, "kind">} member
 */
export function canTake({ kinds }, { kind }) {
  return kinds.length === 0 || kinds.includes(kind);
}

/**
 * @param {Control} control
 * @param {Aim} aim
 */
export function fits({ target }, { unit }) {
  // A target that is only remembered may be gone, so the order goes to its position.
  const seen = unit?.mood === "remembered" ? null : unit;
  switch (target.at) {
    case "enemy":
      return !!seen && seen.owner !== null && !isFriend(seen.owner);
    case "friend":
      return !!seen && isFriend(seen.owner);
    case "neutral":
      return seen?.owner === null;
    case "site":
      return !!seen && isFriend(seen.owner) && !seen.isBuilt;
    default:
      return true;
  }
}

/**
 * Gives each selected unit the first of the controls that fits the aim and that it can take.
 * @param {Control[]} controls
 * @param {Aim} aim
 * @returns {boolean} Whether any unit got one.
 */
export function give(controls, aim) {
  let waiting = ownSelection();
  const given = [];
  for (const control of controls.filter((control) => fits(control, aim))) {
    const takers = waiting.filter((member) => canTake(control, member));
    if (takers.length === 0) continue;
    waiting = waiting.filter((member) => !canTake(control, member));
    for (const order of ordersOf(
      control,
      takers.map(({ id }) => id),
      aim,
    ))
      act("order", { order });
    given.push(control);
  }
  if (given.length > 0) acknowledge(given[0], aim);
  return given.length > 0;
}

/**
 * @param {Control} control
 * @param {Aim} aim
 */
function acknowledge({ target }, { point, unit }) {
  const isAtUnit = unit && !["ground", "plot"].includes(target.at);
  const colour = target.at === "enemy" ? ALARM : target.at === "neutral" ? GOLD : PAPER;
  if (isAtUnit) markOrder(unit, colour, unit.halfWidth + 0.2);
  else if (point) markOrder(ontoMap(point), colour, (target.side ?? 1) / 2);
  else for (const { at } of state.frame?.header.inspected ?? []) markOrder(at, colour, 0.6);
}

/**
 * @param {Control} control
 * @param {number[]} ids
 * @param {Aim} aim
 */
function ordersOf({ order }, ids, { point, unit, facing, formation, queued }) {
  const rounded = (/** @type {Point} */ { x, y }) => ({ x: Math.round(x * 256) / 256, y: Math.round(y * 256) / 256 });
  const values = new Map(
    Object.entries({
      $units: ids,
      $one: leastBusy(ids),
      $point: point && rounded(ontoMap(point)),
      $target: unit?.id,
      $facing: facing && rounded(facing),
      $formation: formation,
      $queued: queued,
    }),
  );
  const template = JSON.stringify(order);
  const each = template.includes('"$each"') ? ids.slice(0, MAX_EACH) : ids.slice(0, 1);
  return each.map((id) =>
    JSON.parse(template, (_, value) =>
      value === "$each" ? id : values.has(value) ? (values.get(value) ?? null) : value,
    ),
  );
}

let turn = 0;

/**
 * The unit with the shortest queue. Ties are broken round-robin, since a queue shows an order only after a round trip.
 * @param {number[]} ids
 */
function leastBusy(ids) {
  const lengths = new Map(state.frame?.header.inspected.map(({ id, queue }) => [id, queue?.length ?? Infinity]));
  const known = ids.filter((id) => lengths.has(id));
  const least = Math.min(...known.map((id) => lengths.get(id) ?? Infinity));
  const idlest = known.length > 0 ? known.filter((id) => lengths.get(id) === least) : ids;
  return idlest[turn++ % idlest.length];
}
