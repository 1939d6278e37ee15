// What a click on the field or the minimap is aimed at.

import { isExplored, isInSight } from "../draw/fog.js";
import { nearest } from "../geometry.js";
import { linkAt } from "../links.js";
import { isFriend, isOut, me, state } from "../state.js";

/** @import { Dot } from "../frame.js" */
/** @import { Point } from "../types.js" */

/**
 * @typedef {object} Aim
 * @property {Point} point
 * @property {Dot | null} unit The unit in sight at that point.
 * @property {string[]} targets The kinds of control target that it counts as.
 * @property {number | null} link The link that an order to go there crosses.
 */

/** How far from its middle a deposit is taken to reach, while its size is not known. */
const DEPOSIT_RADIUS = 1;

/** The map's deposits that nobody has been to. Those that were seen are remembered as buildings. */
export function unexploredDeposits() {
  return (state.opening?.map.deposits ?? []).filter(({ x, y }) => !isExplored(x, y));
}

/** The starts of the player's enemies who are still in the match. */
export function enemyStarts() {
  const starts = me() === null ? [] : (state.opening?.map.starts ?? []);
  return starts
    .map((start, player) => ({ ...start, player }))
    .filter(({ player }) => !isFriend(player) && !isOut(player));
}

/**
 * @param {Point} point
 * @returns {Aim}
 */
export function groundAt(point) {
  return { point, unit: null, targets: ["ground", "plot"], link: null };
}

/**
 * @param {Point} point
 * @param {Dot | null} unit In sight or remembered.
 * @param {number} slack How far the click may miss, in cells.
 * @returns {Aim}
 */
export function aimAt(point, unit, slack) {
  const ground = groundAt(point);
  const link = linkAt(point, slack / 2);
  // What is only remembered may be gone, so the order goes to its position.
  const hidden = unit
    ? unit.mood === "remembered" && unit
    : nearest(unexploredDeposits(), point, DEPOSIT_RADIUS + slack);
  const isNeutral = (unit?.owner ?? null) === null;
  if (hidden) {
    const target = isNeutral ? "hidden_deposit" : "hidden_enemy";
    const deposit = isNeutral && nearest(state.opening?.map.deposits ?? [], hidden, 2 * DEPOSIT_RADIUS + slack);
    return { ...ground, point: deposit || point, targets: [target, ...ground.targets] };
  }
  if (!unit) return { ...ground, link };
  const ofFriend = unit.isBuilt ? ["friend"] : ["friend", "site"];
  const targets = isNeutral ? ["neutral"] : isFriend(unit.owner) ? ofFriend : ["enemy"];
  return { point, unit, targets: [...targets, ...ground.targets], link };
}

/**
 * @param {Point} point
 * @param {number} slack How far the click may miss, in cells.
 * @returns {Aim}
 */
export function aimOnMinimap(point, slack) {
  // A dot is too small to pick one friend out of many.
  const dots = (state.dots ?? []).filter(({ owner, isBuilt }) => !isFriend(owner) || !isBuilt);
  const aim = aimAt(point, nearest(dots, point, slack), slack);
  const start = nearest(enemyStarts(), point, 2 * slack);
  if (start && !aim.unit && !isInSight(start.x, start.y)) return { ...aim, targets: [...aim.targets, "hidden_enemy"] };
  return aim;
}
