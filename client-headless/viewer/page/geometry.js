// Arithmetic on points.

import { FINE } from "./frame.js";

/** @import { Point } from "./types.js" */

/**
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * Returns the nearest of some points, if one is within reach.
 * @template {Point} T
 * @param {T[]} points
 * @param {Point} to
 * @param {number} reach
 * @returns {T | null}
 */
export function nearest(points, to, reach) {
  const near = points.filter((point) => distance(point, to) <= reach);
  return near.sort((a, b) => distance(a, to) - distance(b, to))[0] ?? null;
}

/**
 * Converts a position from the program's fixed-point form.
 * @param {[number, number]} parts
 * @returns {Point}
 */
export function toCells([x, y]) {
  return { x: x / FINE, y: y / FINE };
}
