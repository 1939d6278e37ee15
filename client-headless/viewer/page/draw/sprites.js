// The picture of each style of unit at the present zoom, drawn once and then copied.

import { newCanvas } from "../dom.js";
import { state } from "../state.js";
import { drawEmblem, hasEmblem } from "./emblems.js";
import { GOLD, INK, MOODS, colourOf, inkOn, rimOf } from "./palette.js";

/** @import { Look } from "../frame.js" */

const MAX_SPRITES = 600;
/** A larger one is drawn small and stretched. */
const MAX_SIDE_PIXELS = 1024;
const LEAST_RADIUS_PIXELS = 2.2;

/** @type {Map<string, {image: HTMLCanvasElement, width: number, height: number}>} */
const sprites = new Map();

/** @param {string} kind */
export function emblemOf(kind) {
  const { emblems } = state.legend;
  return Object.hasOwn(emblems, kind) ? emblems[kind] : undefined;
}

/**
 * @param {Look} look
 * @param {number} scale Pixels a cell.
 */
export function spriteOf(look, scale) {
  const [halfWidth, halfHeight] = [look.halfWidth, look.halfHeight].map((half) =>
    Math.max(LEAST_RADIUS_PIXELS, Math.round(half * scale * 4) / 4),
  );
  const key = [
    look.kind,
    colourOf(look.owner),
    look.shape,
    look.mood,
    look.heading,
    halfWidth,
    halfHeight,
    devicePixelRatio,
  ].join();
  let sprite = sprites.get(key);
  if (!sprite) {
    if (sprites.size >= MAX_SPRITES) sprites.clear();
    const room = look.shape === "flyer" ? 2.2 : 1.35;
    const [width, height] = [halfWidth, halfHeight].map((half) => 2 * Math.ceil(half * room + 1));
    const density = Math.min(devicePixelRatio, MAX_SIDE_PIXELS / Math.max(width, height));
    const context = newCanvas(width * density, height * density);
    context.scale(density, density);
    context.translate(width / 2, height / 2);
    paint(context, look, halfWidth, halfHeight);
    sprite = { image: context.canvas, width, height };
    sprites.set(key, sprite);
  }
  return sprite;
}

/**
 * A small picture for a panel: of a kind if it has an owner, and otherwise the bare emblem of that name.
 * @param {string} name
 * @param {number} side In pixels.
 * @param {{owner: number | null, shape: string}} [unit]
 */
export function icon(name, side, unit) {
  const context = newCanvas(side * devicePixelRatio, side * devicePixelRatio);
  Object.assign(context.canvas.style, { width: `${side}px`, height: `${side}px` });
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(side / 2, side / 2);
  const shape = unit?.shape === "building" ? "building" : "walker";
  const half = side * 0.46;
  if (unit) paint(context, { kind: name, owner: unit.owner, shape, mood: "plain" }, half, half);
  else drawEmblem(context, name, side * 0.85, "#e9ecf1");
  return context.canvas;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pick<Look, "kind" | "owner" | "shape" | "mood" | "heading">} look
 * @param {number} halfWidth
 * @param {number} halfHeight
 */
function paint(context, look, halfWidth, halfHeight) {
  const [colour, emblem] = [MOODS[look.mood] ?? colourOf(look.owner), emblemOf(look.kind)];
  if (emblem === "gold" && look.owner === null) return paintOre(context, Math.min(halfWidth, halfHeight));
  const half = Math.min(halfWidth, halfHeight);
  const isBuilding = look.shape === "building";
  const outline = (/** @type {number} */ inset, /** @type {number} */ shift = 0) => {
    context.beginPath();
    const [x, y] = [halfWidth - inset, halfHeight - inset];
    if (isBuilding) context.roundRect(shift * 0.6 - x, shift - y, 2 * x, 2 * y, half * 0.16);
    else context.arc(shift * 0.6, shift, x, 0, 2 * Math.PI);
  };
  const rim = isBuilding ? Math.max(1, half * 0.05) : Math.max(0.7, half * 0.13);
  const layer = (/** @type {string | CanvasGradient} */ style, /** @type {number} */ inset, shift = 0) => {
    outline(inset, shift);
    context.fillStyle = style;
    context.fill();
  };
  layer("#0000003d", rim / 2, half * (look.shape === "flyer" ? 1.1 : isBuilding ? 0.14 : 0.25));
  if (look.heading !== undefined) paintChassis(context, half, look.heading);
  layer(rimOf(look.owner), 0);
  if (isBuilding && half > 9) layer("#d8d2c2", rim);
  const inset = isBuilding && half > 9 ? half * 0.18 : rim;
  layer(colour, inset);
  const sheen = context.createLinearGradient(-half / 2, -halfHeight, half / 2, halfHeight);
  sheen.addColorStop(0, "#ffffff38");
  sheen.addColorStop(1, "#0000002e");
  layer(sheen, inset);

  if (half < 5) return;
  if (hasEmblem(emblem)) return drawEmblem(context, emblem, half * (isBuilding ? 1.15 : 1.35), inkOn(colour));
  // A game without a legend has its kinds told apart by their first letters.
  if (look.kind === "unit") return;
  Object.assign(context, { font: `600 ${half * 1.1}px system-ui`, textAlign: "center", textBaseline: "middle" });
  context.fillStyle = inkOn(colour);
  context.fillText([...look.kind][0]?.toUpperCase() ?? "", 0, half * 0.06);
}

/**
 * Two tracks and a nose, which stand out from under a vehicle's disc.
 * @param {CanvasRenderingContext2D} context
 * @param {number} half
 * @param {number} heading
 */
function paintChassis(context, half, heading) {
  context.save();
  context.rotate(heading);
  context.scale(half, half);
  context.fillStyle = INK;
  context.fill(new Path2D("M-.8-1H.8V1H-.8zM.8-.45L1.32 0L.8 .45z"));
  context.restore();
}

/**
 * A heap of rocks with gold in them.
 * @param {CanvasRenderingContext2D} context
 * @param {number} half
 */
function paintOre(context, half) {
  context.scale(half, half);
  Object.assign(context, { strokeStyle: `${INK}b0`, lineWidth: Math.max(0.035, 0.6 / half), lineJoin: "round" });
  context.fillStyle = "#6b6252";
  context.beginPath();
  context.roundRect(-0.95, -0.95, 1.9, 1.9, 0.55);
  context.fill();
  const nuggets = [
    [-0.4, -0.42, 0.4],
    [0.42, -0.36, 0.44],
    [-0.46, 0.4, 0.42],
    [0.44, 0.48, 0.36],
    [0, 0.05, 0.46],
  ];
  for (const [number, [x, y, size]] of nuggets.entries()) {
    const corners = [0, 1, 2, 3, 4].map((corner) => {
      const angle = number + corner * 1.257 + 0.2 * Math.sin(corner * 7 + number);
      return { x: x + size * Math.cos(angle), y: y + size * Math.sin(angle) };
    });
    context.beginPath();
    corners.forEach((corner) => context.lineTo(corner.x, corner.y));
    context.closePath();
    const shine = context.createLinearGradient(x - size, y - size, x + size, y + size);
    shine.addColorStop(0.15, "#fff0b3");
    shine.addColorStop(0.5, GOLD);
    shine.addColorStop(0.9, "#a8741a");
    context.fillStyle = shine;
    context.fill();
    context.stroke();
  }
}
