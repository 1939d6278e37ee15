// The terrain on the field: painted in chunks as they come into view, over a coarse picture of the whole map.

import { camera, inView, toScreen } from "../camera.js";
import { newCanvas } from "../dom.js";
import { on, state } from "../state.js";
import { isInSight } from "./fog.js";
import { COLOURS, Ground, SIGNS } from "./ground.js";

const CHUNK_PIXELS = 256;
const MAX_CHUNKS = 400;
const MAX_DENSITY = 32;
const PAINT_BUDGET_MS = 6;
const MAX_OVERVIEW_PIXELS = 2048;

export const terrain = {
  ground: new Ground({ width: 1, height: 1, rows: ["."] }),
  /** A pixel for each square of `stride` cells. */
  overview: newCanvas(1, 1),
  stride: 1,
};

/**
 * By density, column and row, the least recently drawn first.
 * @type {Map<string, {image: HTMLCanvasElement, isStale: boolean}>}
 */
const chunks = new Map();
/**
 * The cells that are not as on the map, with what they were.
 * @type {Map<number, number>}
 */
const changed = new Map();

export function startTerrain() {
  on(["opening"], load);
  on(["frame"], followChanges);
}

function load() {
  if (!state.opening) return;
  const ground = new Ground(state.opening.map);
  const stride = Math.ceil(Math.max(ground.width, ground.height) / MAX_OVERVIEW_PIXELS);
  const overview = newCanvas(ground.width / stride, ground.height / stride);
  const image = overview.createImageData(overview.canvas.width, overview.canvas.height);
  const opaque = COLOURS.map((colour) => new Uint32Array(Uint8Array.from([...colour, 255]).buffer)[0]);
  const pixels = new Uint32Array(image.data.buffer);
  for (let place = 0; place < pixels.length; place++) {
    pixels[place] = opaque[ground.at((place % image.width) * stride, Math.floor(place / image.width) * stride)];
  }
  overview.putImageData(image, 0, 0);
  Object.assign(terrain, { ground, overview, stride });
  chunks.clear();
  changed.clear();
}

/** A frame lists only the changes in sight. Those in the fog stay as they were last seen. */
function followChanges() {
  const { width, cells } = terrain.ground;
  const listed = new Map(state.frame?.header.ground.map(([x, y, sign]) => [y * width + x, SIGNS.indexOf(sign)]));
  for (const [place, original] of changed) {
    if (listed.has(place) || !isInSight(place % width, Math.floor(place / width))) continue;
    changed.delete(place);
    setCell(place, original);
  }
  for (const [place, number] of listed) {
    if (!changed.has(place)) changed.set(place, cells[place]);
    setCell(place, number < 0 ? SIGNS.length - 1 : number);
  }
}

/**
 * @param {number} place
 * @param {number} number
 */
function setCell(place, number) {
  const { ground, overview, stride } = terrain;
  if (ground.cells[place] === number) return;
  ground.cells[place] = number;
  const [x, y] = [place % ground.width, Math.floor(place / ground.width)];
  overview.fillStyle = `rgb(${COLOURS[number].join()})`;
  overview.fillRect(Math.floor(x / stride), Math.floor(y / stride), 1, 1);
  for (let density = 2; density <= MAX_DENSITY; density *= 2) {
    const number = (/** @type {number} */ cell) => Math.floor((cell * density) / CHUNK_PIXELS);
    for (const [dx, dy] of [
      [-1, -1],
      [1, -1],
      [-1, 1],
      [1, 1],
    ]) {
      const chunk = chunks.get([density, number(x + dx), number(y + dy)].join());
      if (chunk) chunk.isStale = true;
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @returns {boolean} Whether some of it is still to be painted.
 */
export function drawTerrain(context) {
  const { ground, overview, stride } = terrain;
  const wanted = camera.scale * Math.min(devicePixelRatio, 1.5);
  const density = Math.min(2 ** Math.ceil(Math.log2(wanted) - 0.3), MAX_DENSITY);
  const [view, side, until] = [inView(), CHUNK_PIXELS / density, performance.now() + PAINT_BUDGET_MS];
  const range = (/** @type {number} */ from, /** @type {number} */ length, /** @type {number} */ end) => {
    const first = Math.floor(Math.max(from, 0) / side);
    return Array.from({ length: Math.ceil(Math.min(from + length, end) / side) - first }, (_, n) => first + n);
  };
  const rows = density < 2 ? [] : range(view.y, view.height, ground.height);
  const places = rows.flatMap((row) => range(view.x, view.width, ground.width).map((column) => ({ column, row })));
  const found = places.map(({ column, row }) => chunkAt(density, column, row, until));

  // Whole pixels, so that no seam shows between two chunks.
  const snap = (/** @type {number} */ pixels) => Math.round(pixels * devicePixelRatio) / devicePixelRatio;
  /** @type {(image: HTMLCanvasElement, x: number, y: number, width: number, height: number) => void} */
  const lay = (image, x, y, width, height) => {
    const [from, to] = [toScreen({ x, y }), toScreen({ x: x + width, y: y + height })];
    context.drawImage(image, snap(from.x), snap(from.y), snap(to.x) - snap(from.x), snap(to.y) - snap(from.y));
  };
  if (density < 2 || found.includes(undefined)) {
    lay(overview.canvas, 0, 0, overview.canvas.width * stride, overview.canvas.height * stride);
  }
  found.forEach((chunk, n) => chunk && lay(chunk.image, places[n].column * side, places[n].row * side, side, side));
  for (const key of chunks.keys()) {
    if (chunks.size <= Math.max(MAX_CHUNKS, places.length)) break;
    chunks.delete(key);
  }
  return found.some((chunk) => !chunk || chunk.isStale);
}

/**
 * @param {number} density
 * @param {number} column
 * @param {number} row
 * @param {number} until No painting is begun after this time.
 */
function chunkAt(density, column, row, until) {
  const key = [density, column, row].join();
  let chunk = chunks.get(key);
  if ((!chunk || chunk.isStale) && performance.now() < until) {
    const context = newCanvas(CHUNK_PIXELS, CHUNK_PIXELS);
    const [image, side] = [context.createImageData(CHUNK_PIXELS, CHUNK_PIXELS), CHUNK_PIXELS / density];
    terrain.ground.paint(image, column * side, row * side, density);
    context.putImageData(image, 0, 0);
    chunk = { image: context.canvas, isStale: false };
  }
  chunks.delete(key);
  if (chunk) chunks.set(key, chunk);
  return chunk;
}
