// The camera: which part of the map the field shows. It reports the viewport to the program.

import { send } from "./socket.js";
import { recall, remember } from "./memory.js";
import { emit, me, on, state } from "./state.js";

/** @import { Area, Point } from "./types.js" */

const MAX_SCALE = 64;
const PLAYING_SCALE = 30;
/** The least scale at which single units can be made out. */
const CLOSE_SCALE = 16;
/** The program is asked for this much more than is on screen, so that a pan shows no gap. */
const MARGIN = 0.2;

/** The centre in cells, the scale in pixels per cell, and the field's size in pixels. */
export const camera = { x: 0, y: 0, scale: 8, width: 1, height: 1 };

/** @type {{window: Area, rest: string} | null} */
let told = null;
let isPlaced = false;

/** @param {Point} pixel */
export function toWorld({ x, y }) {
  return { x: camera.x + (x - camera.width / 2) / camera.scale, y: camera.y + (y - camera.height / 2) / camera.scale };
}

/** @param {Point} point */
export function toScreen({ x, y }) {
  return { x: (x - camera.x) * camera.scale + camera.width / 2, y: (y - camera.y) * camera.scale + camera.height / 2 };
}

/** @returns {Area} */
export function inView() {
  return { ...toWorld({ x: 0, y: 0 }), width: camera.width / camera.scale, height: camera.height / camera.scale };
}

/** @param {Point} point */
export function isOnScreen(point) {
  const { x, y } = toScreen(point);
  return x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;
}

/** @param {Point} point */
export function ontoMap({ x, y }) {
  const { width = 0, height = 0 } = state.opening?.map ?? {};
  return { x: Math.min(Math.max(x, 0), width), y: Math.min(Math.max(y, 0), height) };
}

/** @param {Point} point */
export function lookAt(point) {
  Object.assign(camera, ontoMap(point));
  emit("view");
}

/** @param {Point} point */
export function zoomInOn(point) {
  camera.scale = Math.max(camera.scale, CLOSE_SCALE);
  lookAt(point);
}

/**
 * @param {number} right In pixels.
 * @param {number} down
 */
export function pan(right, down) {
  lookAt({ x: camera.x + right / camera.scale, y: camera.y + down / camera.scale });
}

/**
 * @param {number} factor
 * @param {Point} pixel The point that stays fixed on the map.
 */
export function zoom(factor, pixel = { x: camera.width / 2, y: camera.height / 2 }) {
  const before = toWorld(pixel);
  camera.scale = Math.min(Math.max(camera.scale * factor, 0.8 * fittingScale()), MAX_SCALE);
  const after = toWorld(pixel);
  lookAt({ x: camera.x + before.x - after.x, y: camera.y + before.y - after.y });
}

/** Shows a player its base, and a watcher the whole map. */
export function goHome() {
  if (!state.opening) return;
  const { map } = state.opening;
  const start = map.starts[me() ?? -1];
  camera.scale = start ? PLAYING_SCALE : Math.min(fittingScale(), MAX_SCALE);
  const within = (/** @type {number} */ part, /** @type {number} */ pixels, /** @type {number} */ side) => {
    const half = Math.min(pixels / camera.scale / 2 - 1, side / 2);
    return Math.min(Math.max(part, half), side - half);
  };
  const { x, y } = start ?? { x: map.width / 2, y: map.height / 2 };
  lookAt({ x: within(x, camera.width, map.width), y: within(y, camera.height, map.height) });
}

function fittingScale() {
  const { width = 1, height = 1 } = state.opening?.map ?? {};
  return 0.97 * Math.min(camera.width / width, camera.height / height);
}

/** @param {number} margin A share of the view's size. */
function cellsAround(margin) {
  const { x, y, width, height } = inView();
  const first = ontoMap({ x: Math.floor(x - margin * width), y: Math.floor(y - margin * height) });
  const last = ontoMap({ x: Math.ceil(x + (1 + margin) * width), y: Math.ceil(y + (1 + margin) * height) });
  return { ...first, width: last.x - first.x, height: last.y - first.y };
}

/** Sends the viewport to the program, unless the last one sent still covers it. */
export function reportView() {
  if (!state.opening) return;
  const [needed, window] = [cellsAround(MARGIN / 4), cellsAround(MARGIN)];
  const wish = { eyes: state.eyes, overlays: [...state.overlays] };
  const old = told?.rest === JSON.stringify(wish) ? told.window : null;
  const serves =
    old &&
    old.x <= needed.x &&
    old.y <= needed.y &&
    old.x + old.width >= needed.x + needed.width &&
    old.y + old.height >= needed.y + needed.height &&
    old.width * old.height <= 1.5 * window.width * window.height;
  if (serves) return;
  told = { window, rest: JSON.stringify(wish) };
  send({ type: "look", window, ...wish });
}

export function startCamera() {
  /** @type {number | null | undefined} */
  let seat;
  on(["opening"], () => {
    const kept = isPlaced ? null : /** @type {Point & {scale: number} | null} */ (recall("camera"));
    if (kept) Object.assign(camera, kept);
    else if (seat !== me()) goHome();
    [told, isPlaced, seat] = [null, true, me()];
  });
  on(["new_match"], () => (seat = undefined));
  remember("camera", () => (isPlaced ? { x: camera.x, y: camera.y, scale: camera.scale } : null));
}
