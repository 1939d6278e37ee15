// The map's links: which one is at a point, who may use it, and the way across.

import { terrain } from "./draw/terrain.js";
import { distance } from "./geometry.js";
import { predictedLink } from "./pending.js";
import { isFriend, state } from "./state.js";

/** @import { Link, Point } from "./types.js" */

export function allLinks() {
  return state.opening?.map.links ?? [];
}

/**
 * Whether units walk along it in plain view. The others are only their two mouths.
 * @param {Link} link
 */
export function hasDeck({ kind }) {
  return kind === "bridge" || kind === "gate";
}

/** @param {number} index */
export function isOpen(index) {
  return predictedLink(index).open === true;
}

/**
 * @param {Link} link
 * @param {Point} point
 * @param {number} slack In cells.
 */
function covers(link, point, slack) {
  const { from, to, width } = link;
  const reach = width / 2 + slack;
  if (!hasDeck(link)) return distance(point, from) <= reach || distance(point, to) <= reach;
  const length = distance(from, to) || 1;
  const [alongX, alongY] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const [x, y] = [point.x - from.x, point.y - from.y];
  const along = x * alongX + y * alongY;
  return along >= 0 && along <= length && Math.abs(x * alongY - y * alongX) <= reach;
}

/**
 * Returns the index of the link whose deck or mouth is at a point.
 * @param {Point} point
 * @param {number} slack In cells.
 */
export function linkAt(point, slack = 0) {
  const index = allLinks().findIndex((link) => covers(link, point, slack));
  return index < 0 ? null : index;
}

/**
 * Returns the waypoints that take units through a link, or why they can't use it.
 * @param {number} index
 * @param {Point} clicked
 * @param {Point} start Where the units set out from.
 * @returns {Point[] | string}
 */
export function crossing(index, clicked, start) {
  const link = allLinks()[index];
  // A deck is entered at the units' end, and any other link at the mouth that was clicked.
  const near = hasDeck(link) ? start : clicked;
  const isReversed = distance(near, link.to) < distance(near, link.from);
  if (link.owner !== null && !isFriend(link.owner)) return `That ${link.kind} is the enemy's.`;
  if (!isOpen(index)) return `That ${link.kind} is closed.`;
  if (isReversed && !link.two_way) return `That ${link.kind} leads only the other way.`;
  const [entry, exit] = isReversed ? [link.to, link.from] : [link.from, link.to];
  const beyond = beyondExit(entry, exit, link.width);
  return hasDeck(link) && covers(link, start, 0) ? [beyond] : [entry, beyond];
}

/**
 * Returns a point up to `cells` past the exit, so that those who arrive first don't block it.
 * @param {Point} entry
 * @param {Point} exit
 * @param {number} cells
 */
function beyondExit(entry, exit, cells) {
  const length = distance(entry, exit) || 1;
  let point = exit;
  for (let step = 0; step < 2 * cells; step++) {
    const next = { x: point.x + (exit.x - entry.x) / length / 2, y: point.y + (exit.y - entry.y) / length / 2 };
    if (!terrain.ground.isFirm(Math.floor(next.x), Math.floor(next.y))) break;
    point = next;
  }
  return point;
}
