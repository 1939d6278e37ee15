// A unit's view in words.

import { words } from "../dom.js";
import { me } from "../state.js";

/** @import { Inspected } from "../types.js" */

/** The fields that the page shows in some other way. */
const DRAWN = new Set(["kind", "owner", "health", "queue", "unconfirmed", "trained", "built", "rally", "waypoints"]);
/** The fields that only help to debug. */
const TECHNICAL = new Set(["radius", "cells", "target"]);
const COMPASS = ["east", "south-east", "south", "south-west", "west", "north-west", "north", "north-east"];

/** @type {Record<string, string | undefined>} */
const FLAGS = { raised: "on a bridge or in a gate", away: "in a tunnel or a teleporter", flies: "in the air" };

/**
 * @param {unknown} value
 * @returns {string}
 */
function describe(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return `${Math.round(value * 10) / 10}`;
  if (typeof value === "object" && value !== null) return Object.values(value).map(describe).join(", ");
  return value === null ? "none" : words(String(value));
}

/**
 * Returns a unit's fields as pairs of a name and a value. A watcher also gets its id and its position.
 * @param {Inspected} unit
 * @returns {string[][]}
 */
export function factsOf(unit) {
  return Object.entries(unit).flatMap(([name, value]) => {
    if (DRAWN.has(name) || TECHNICAL.has(name)) return [];
    if (name === "id" || name === "at")
      return me() === null ? [[name === "id" ? "id" : "position", describe(value)]] : [];
    if (FLAGS[name]) return [["where", FLAGS[name]]];
    if (name !== "heading") return [[words(name), describe(value)]];
    const { x, y } = /** @type {import("../types.js").Point} */ (value);
    return [["facing", COMPASS[(Math.round(Math.atan2(y, x) / (Math.PI / 4)) + 8) % 8]]];
  });
}
