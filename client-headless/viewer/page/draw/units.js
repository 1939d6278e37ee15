// Units, buildings, their health and their missiles.

import { camera, toScreen } from "../camera.js";
import { selection } from "../input/selection.js";
import { isFriend, me } from "../state.js";
import { drawDecks } from "./links.js";
import { drawMultitude } from "./multitude.js";
import { ALARM, GOLD, INK, PAPER } from "./palette.js";
import { spriteOf } from "./sprites.js";

/** @import { Frame } from "../frame.js" */

/** The most units drawn as sprites. With more, a canvas call each is too slow, and they are too small anyway. */
const MAX_SPRITES = 3000;
const MISSILE_PARTS = 64;

/** @typedef {{count: number, places: Uint32Array, xs: Float32Array, ys: Float32Array}} Spots Where units are on screen. */

/** @type {Spots} */
let spots = { count: 0, places: new Uint32Array(), xs: new Float32Array(), ys: new Float32Array() };

/**
 * @param {Frame} frame
 * @param {number} lag
 */
function project(frame, lag) {
  if (spots.places.length < frame.count) {
    const room = 2 * frame.count;
    spots = { count: 0, places: new Uint32Array(room), xs: new Float32Array(room), ys: new Float32Array(room) };
  }
  const { scale, width, height } = camera;
  const origin = toScreen({ x: 0, y: 0 });
  const reaches = frame.looks.map((look) => 2 * scale * Math.max(look.halfWidth, look.halfHeight));
  let count = 0;
  for (let place = 0; place < frame.count; place++) {
    const x = origin.x + frame.x(place, lag) * scale;
    const y = origin.y + frame.y(place, lag) * scale;
    const reach = reaches[frame.styles[place]];
    if (x < -reach || y < -reach || x > width + reach || y > height + reach) continue;
    spots.places[count] = place;
    spots.xs[count] = x;
    spots.ys[count++] = y;
  }
  spots.count = count;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {number} lag
 */
export function drawUnits(context, frame, lag) {
  project(frame, lag);
  const isMultitude = spots.count > MAX_SPRITES;
  /** @type {Record<string, number[] | undefined>} */
  const layers = isMultitude ? { building: [] } : { building: [], walker: [], raised: [], flyer: [] };
  const layerOf = frame.looks.map((look) => layers[look.shape]);
  for (let spot = 0; spot < spots.count; spot++) layerOf[frame.styles[spots.places[spot]]]?.push(spot);
  const drawn = Object.values(layers).flatMap((layer) => layer ?? []);

  /** @type {ReturnType<typeof spriteOf>[]} */
  const sprites = [];
  const drawLayer = (/** @type {string} */ shape) => {
    for (const spot of layers[shape] ?? []) {
      const place = spots.places[spot];
      const style = frame.styles[place];
      const { image, width, height } = (sprites[style] ??= spriteOf(frame.looks[style], camera.scale));
      context.globalAlpha = frame.unbuilt[place] ? 0.85 - frame.unbuilt[place] / 500 : 1;
      context.drawImage(image, spots.xs[spot] - width / 2, spots.ys[spot] - height / 2, width, height);
    }
    context.globalAlpha = 1;
  };
  ["building", "walker"].forEach(drawLayer);
  drawDecks(context);
  ["raised", "flyer"].forEach(drawLayer);
  if (isMultitude) drawMultitude(context, frame, spots);
  drawRings(context, frame, drawn);
  if (camera.scale >= 7) drawBars(context, frame, drawn);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {number[]} drawn
 */
function drawRings(context, frame, drawn) {
  let isHostile = false;
  context.beginPath();
  for (const spot of drawn) {
    const place = spots.places[spot];
    if (!selection.has(frame.ids[place])) continue;
    const { shape, halfWidth, halfHeight, owner } = frame.looks[frame.styles[place]];
    const [x, y] = [spots.xs[spot], spots.ys[spot]];
    const [across, down] = [halfWidth, halfHeight].map((half) => half * camera.scale + 1.5);
    isHostile = me() !== null && owner !== null && !isFriend(owner);
    context.moveTo(x + across, y);
    if (shape === "building") context.roundRect(x - across, y - down, 2 * across, 2 * down, down * 0.18);
    else context.arc(x, y, across, 0, 2 * Math.PI);
  }
  Object.assign(context, { strokeStyle: isHostile ? ALARM : PAPER, lineWidth: 2 });
  context.stroke();
}

/**
 * Draws health bars over damaged units, and progress bars under construction sites. Length alone shows the amount.
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {number[]} drawn
 */
function drawBars(context, frame, drawn) {
  const thickness = Math.min(Math.max(camera.scale / 9, 2), 4);
  /** @type {(x: number, y: number, half: number, lacking: number, colour: string) => void} */
  const bar = (x, y, half, lacking, colour) => {
    context.fillStyle = INK;
    context.fillRect(x - half - 0.5, y - 0.5, 2 * half + 1, thickness + 1);
    context.fillStyle = colour;
    context.fillRect(x - half, y, 2 * half * (1 - lacking / 255), thickness);
  };
  for (const spot of drawn) {
    const place = spots.places[spot];
    const [damage, unbuilt] = [frame.damage[place], frame.unbuilt[place]];
    if (!damage && !unbuilt) continue;
    const { halfWidth, halfHeight } = frame.looks[frame.styles[place]];
    const [x, y, half, rise] = [spots.xs[spot], spots.ys[spot], halfWidth * camera.scale, halfHeight * camera.scale];
    if (unbuilt) bar(x, y + rise + 3, half, unbuilt, GOLD);
    // A building under construction gains health as it is built, so that shortfall is not damage.
    if (damage > unbuilt) bar(x, y - rise - thickness - 2, half, damage, damage > 170 ? ALARM : "#dff5d8");
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {number} lag
 */
export function drawMissiles(context, frame, lag) {
  const [arrows, stones] = [new Path2D(), new Path2D()];
  for (const missile of frame.header.missiles) {
    const [x, y, oldX, oldY, splash] = missile.map((part) => part / MISSILE_PARTS);
    const tip = toScreen({ x: x - (x - oldX) * lag, y: y - (y - oldY) * lag });
    const length = Math.max(0.55 * camera.scale, 3) / (Math.hypot(x - oldX, y - oldY) || 1);
    const path = splash > 0 ? stones : arrows;
    path.moveTo(tip.x, tip.y);
    if (splash > 0) path.arc(tip.x, tip.y, Math.max(0.24 * camera.scale, 2), 0, 2 * Math.PI);
    else path.lineTo(tip.x - (x - oldX) * length, tip.y - (y - oldY) * length);
  }
  Object.assign(context, {
    lineCap: "round",
    strokeStyle: `${INK}90`,
    lineWidth: Math.max(camera.scale / 8, 2),
    fillStyle: INK,
  });
  context.stroke(arrows);
  context.fill(stones);
  Object.assign(context, { strokeStyle: "#fff6d8", lineWidth: Math.max(camera.scale / 16, 1) });
  context.stroke(arrows);
}
