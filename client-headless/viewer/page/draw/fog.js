// The fog of war: a pixel for each tile, which stretching makes soft.

import { newCanvas } from "../dom.js";
import { on, state } from "../state.js";

/** @import { Area, Point, Tiles } from "../types.js" */

/** The fog's opacity: unexplored, explored, in sight. The map is no secret, so even unexplored ground shows through. */
const OPACITY = [178, 104, 0];
const [UNEXPLORED, IN_SIGHT] = [0, 2];

/** @typedef {{key: string, area: Area, side: number, states: Uint8Array, image: HTMLCanvasElement}} Sheet */

/** The fog around the field's view, and on the whole map. */
const fog = { near: /** @type {Sheet | null} */ (null), far: /** @type {Sheet | null} */ (null) };

export function startFog() {
  on(["frame"], () => {
    const [near, far] = state.frame?.header.fog ?? [];
    fog.near = near ? sheetOf(near, fog.near) : null;
    fog.far = far ? sheetOf(far, fog.far) : near ? fog.far : null;
  });
}

/**
 * @param {Tiles} tiles
 * @param {Sheet | null} before
 * @returns {Sheet}
 */
function sheetOf(tiles, before) {
  const key = JSON.stringify(tiles);
  if (key === before?.key) return before;
  const { corner, side, size, runs } = tiles;
  const context = newCanvas(size[0], size[1]);
  const image = context.createImageData(context.canvas.width, context.canvas.height);
  const [pixels, states] = [new Uint32Array(image.data.buffer), new Uint8Array(size[0] * size[1])];
  const shades = OPACITY.map((opacity) => new Uint32Array(Uint8Array.of(16, 20, 26, opacity).buffer)[0]);
  let place = 0;
  for (const run of runs) {
    pixels.fill(shades[run & 3], place, place + (run >> 2));
    states.fill(run & 3, place, place + (run >> 2));
    place += run >> 2;
  }
  soften(image);
  context.putImageData(image, 0, 0);
  const area = { x: corner[0], y: corner[1], width: size[0] * side, height: size[1] * side };
  return { key, area, side, states, image: context.canvas };
}

/**
 * Mixes each tile's opacity with its neighbours', across and then down, which rounds the steps of a circle.
 * @param {ImageData} image
 */
function soften({ data, width, height }) {
  for (const [step, length, lines, stride] of [
    [4, width, height, 4 * width],
    [4 * width, height, width, 4],
  ]) {
    for (let line = 0; line < lines; line++) {
      let at = line * stride + 3;
      for (let place = 0, before = data[at]; place < length; place++, at += step) {
        const own = data[at];
        data[at] = (before + 3 * own + data[place + 1 < length ? at + step : at]) / 5;
        before = own;
      }
    }
  }
}

/**
 * @param {number} x In cells.
 * @param {number} y
 */
function stateAt(x, y) {
  for (const sheet of [fog.near, fog.far]) {
    if (!sheet) continue;
    const { area, side, states } = sheet;
    if (x < area.x || y < area.y || x >= area.x + area.width || y >= area.y + area.height) continue;
    return states[Math.floor((y - area.y) / side) * (area.width / side) + Math.floor((x - area.x) / side)];
  }
  return fog.near ? UNEXPLORED : IN_SIGHT;
}

/**
 * @param {number} x In cells.
 * @param {number} y
 */
export function isInSight(x, y) {
  return stateAt(x, y) === IN_SIGHT;
}

/**
 * @param {number} x In cells.
 * @param {number} y
 */
export function isExplored(x, y) {
  return stateAt(x, y) !== UNEXPLORED;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(point: Point) => Point} project From cells to the context's pixels.
 * @param {Area | null} view With one, the finer fog is used if it covers all of that.
 */
export function drawFog(context, project, view) {
  const { near, far } = fog;
  const { width = 0, height = 0 } = state.opening?.map ?? {};
  const covers = (/** @type {Area} */ area) =>
    view &&
    area.x <= Math.max(view.x, 0) &&
    area.y <= Math.max(view.y, 0) &&
    area.x + area.width >= Math.min(view.x + view.width, width) &&
    area.y + area.height >= Math.min(view.y + view.height, height);
  const sheet = near && covers(near.area) ? near : far;
  if (!sheet) return;
  const { area, image } = sheet;
  const [from, to] = [project(area), project({ x: area.x + area.width, y: area.y + area.height })];
  context.drawImage(image, from.x, from.y, to.x - from.x, to.y - from.y);
}
