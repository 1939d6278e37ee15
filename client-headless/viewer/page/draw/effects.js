// Short-lived effects: deaths, blasts, hits, and the marker of an order that was just given.

import { camera, toScreen } from "../camera.js";
import { emit, on, state } from "../state.js";
import { INK, colourOf } from "./palette.js";

/** @import { Happening, Point } from "../types.js" */

const LIFE_MS = { death: 700, blast: 450, blow: 160, order: 600 };
const MAX_EFFECTS = 300;
/** Finding the target of a blow takes a search, and in a larger crowd no blow could be made out. */
const MAX_UNITS_FOR_BLOWS = 3000;

/** @typedef {{sort: keyof typeof LIFE_MS, at: Point, colour: string, radius: number, born: number}} Effect */

/** @type {Effect[]} */
let effects = [];

/**
 * @param {Effect["sort"]} sort
 * @param {Point} at
 * @param {string} colour
 * @param {number} radius In cells.
 */
function add(sort, at, colour, radius) {
  if (effects.length < MAX_EFFECTS || sort === "order")
    effects.push({ sort, at, colour, radius, born: performance.now() });
}

/**
 * Shows that an order was taken, before the host has heard of it.
 * @param {Point} at
 * @param {string} colour
 * @param {number} radius
 */
export function markOrder(at, colour, radius) {
  add("order", at, colour, radius);
  emit("view");
}

/** Returns the last frame's recent events. After a reload or a seek, a frame also has old ones. */
export function freshEvents() {
  const { events = [], tick = 0 } = state.frame?.header ?? {};
  const span = ((state.opening?.tick_rate ?? 0) * Math.max(state.status?.speed ?? 1, 1)) / 2;
  return events.filter((event) => tick - event.tick <= span);
}

/** @param {Happening} event */
function show({ event, at, owner, splash, target, lands, tick }) {
  const { frame } = state;
  if (event === "death" && at) add("death", at, colourOf(owner ?? null), 0.9);
  if (event === "impact" && at) add("blast", at, "#ffd98a", splash ?? 1);
  if (event === "shot" && frame && frame.count <= MAX_UNITS_FOR_BLOWS && (lands ?? tick) <= tick + 1) {
    const place = frame.ids.indexOf(target ?? -1);
    if (place >= 0) add("blow", frame.unit(place), "#fff6d8", 0.4);
  }
}

export function startEffects() {
  on(["frame"], () => freshEvents().forEach(show));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} now
 * @returns {boolean} Whether any is still showing.
 */
export function drawEffects(context, now) {
  effects = effects.filter(({ sort, born }) => now - born < LIFE_MS[sort]);
  for (const { sort, at, colour, radius, born } of effects) {
    const age = Math.max(now - born, 0) / LIFE_MS[sort];
    const [{ x, y }, size] = [toScreen(at), radius * camera.scale];
    Object.assign(context, { globalAlpha: 1 - age * age, fillStyle: colour, strokeStyle: colour, lineWidth: 2 });
    context.beginPath();
    if (sort === "order") {
      context.arc(x, y, Math.max(size, 9) * (1.5 - Math.sqrt(age) * 0.7), 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: INK, lineWidth: 4.5 }).stroke();
      Object.assign(context, { strokeStyle: colour, lineWidth: 2.5 }).stroke();
    } else if (sort === "blast") {
      context.arc(x, y, size * Math.sqrt(age), 0, 2 * Math.PI);
      context.stroke();
      context.globalAlpha *= 0.5;
      context.fill();
    } else {
      // Sparks that fly apart, at angles that differ from one place to the next.
      for (let spark = 0; spark < 6; spark++) {
        const [angle, reach] = [at.x * 9 + spark * 1.047, size * (0.3 + Math.sqrt(age) * (0.5 + (spark % 2) * 0.3))];
        const [sparkX, sparkY] = [x + reach * Math.cos(angle), y + reach * Math.sin(angle)];
        context.moveTo(sparkX, sparkY);
        context.arc(sparkX, sparkY, size * 0.17 * (1 - age / 2), 0, 2 * Math.PI);
      }
      context.fill();
    }
  }
  context.globalAlpha = 1;
  return effects.length > 0;
}
