// The map's links and waypoints.

import { camera, toScreen } from "../camera.js";
import { pointer } from "../input/pointer.js";
import { selectedLink } from "../input/selection.js";
import { allLinks, hasDeck, isOpen } from "../links.js";
import { state } from "../state.js";
import { ALARM, INK, PAPER, colourOf } from "./palette.js";
import { drawDashedLine } from "./plans.js";

/** @import { Link, Point } from "../types.js" */
/** @typedef {(context: CanvasRenderingContext2D, link: Link, length: number) => void} Painter */

const [TIMBER, STONE, GLOW] = ["#a9805a", "#cfc9ba", "#b9a2ff"];

/**
 * Fills and outlines the present path.
 * @param {CanvasRenderingContext2D} context
 * @param {string} fillStyle
 * @param {string} strokeStyle
 */
function finish(context, fillStyle, strokeStyle, lineWidth = 0.14) {
  Object.assign(context, { fillStyle, strokeStyle, lineWidth, lineJoin: "round" }).fill();
  context.stroke();
  context.beginPath();
}

/** @type {Painter} */
function teleporter(context, { width, two_way, owner }, length) {
  for (const x of [0, length]) {
    context.arc(x, 0, width / 2, 0, 2 * Math.PI);
    finish(context, STONE, owner === null ? INK : colourOf(owner));
    context.arc(x, 0, width * 0.36, 0, 2 * Math.PI);
    finish(context, x === 0 || two_way ? "#4b34a8" : STONE, GLOW, 0.2);
    arrow(context, x, width * 0.2, x === 0 ? 1 : -1, GLOW);
  }
}

/** @type {Painter} */
function tunnel(context, { width, owner }, length) {
  for (const x of [0, length]) {
    const turn = x === 0 ? 0 : Math.PI;
    context.arc(x, 0, width / 2, turn - 0.65 * Math.PI, turn + 0.65 * Math.PI);
    context.closePath();
    finish(context, "#23201d", owner === null ? STONE : colourOf(owner), 0.3);
  }
}

/** @type {Painter} */
function drop(context, { width }, length) {
  for (let x = 0; x <= length; x += Math.max(1.2, length / 16)) arrow(context, x, width / 4, 1, `${PAPER}b0`);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} size
 * @param {number} sense 1 along the link, and -1 against it.
 * @param {string} strokeStyle
 */
function arrow(context, x, size, sense, strokeStyle) {
  context.moveTo(x - (sense * size) / 2, -size);
  context.lineTo(x + (sense * size) / 2, 0);
  context.lineTo(x - (sense * size) / 2, size);
  finish(context, "transparent", strokeStyle, 0.22);
}

/**
 * Paints a deck, translucent so that the units beneath it show through.
 * @type {Painter}
 */
function deck(context, { kind, width, owner }, length) {
  context.rect(0, -width / 2, length, width);
  finish(context, `${kind === "gate" ? STONE : TIMBER}c8`, "transparent");
  for (let x = 0.5; x < Math.min(length, 512); x += 0.75) context.rect(x, -width / 2, 0.06, width);
  finish(context, `${INK}50`, "transparent");
  for (const side of [-1, 1]) context.rect(0, (side * width) / 2 - 0.2, length, 0.4);
  finish(context, owner === null ? "#6b4a2e" : colourOf(owner), INK, 0.08);
}

/**
 * Paints the links that have a painter, each in cells from its first end and along the x axis.
 * @param {CanvasRenderingContext2D} context
 * @param {Record<string, Painter | undefined>} painters
 */
function paint(context, painters) {
  for (const [number, link] of allLinks().entries()) {
    const [painter, { x, y }] = [painters[link.kind], toScreen(link.from)];
    if (!painter) continue;
    const [across, down] = [link.to.x - link.from.x, link.to.y - link.from.y];
    const length = Math.hypot(across, down);
    context.save();
    context.translate(x, y);
    context.scale(camera.scale, camera.scale);
    context.rotate(Math.atan2(down, across));
    context.beginPath();
    painter(context, link, length);
    if (!isOpen(number)) {
      for (const end of [0, length]) context.rect(end - 0.25, -link.width / 2, 0.5, link.width);
      finish(context, ALARM, INK, 0.08);
    }
    context.restore();
  }
}

/**
 * Draws the ground layer: the waypoints' lines, and the mouths of the links in which units vanish.
 * @param {CanvasRenderingContext2D} context
 */
export function drawMouths(context) {
  context.beginPath();
  for (const line of state.opening?.map.waypoints ?? []) {
    line.map(toScreen).forEach(({ x, y }, place) => (place ? context.lineTo(x, y) : context.moveTo(x, y)));
  }
  context.setLineDash([0, camera.scale * 1.5]);
  Object.assign(context, { strokeStyle: `${INK}48`, lineWidth: camera.scale / 3, lineCap: "round" }).stroke();
  context.setLineDash([]);
  paint(context, { teleporter, tunnel, drop });
}

/** @param {CanvasRenderingContext2D} context */
export function drawDecks(context) {
  paint(context, { bridge: deck, gate: deck });
}

/**
 * Draws where a link leads: a line between its ends, a ring around each that can be entered, and a dot on the other.
 * @param {CanvasRenderingContext2D} context
 * @param {number} index
 * @param {(point: Point) => Point} project From cells to the context's pixels.
 * @param {number} radius Of the rings, in pixels.
 */
export function drawLinkRoute(context, index, project, radius) {
  const link = allLinks()[index];
  const [ends, colour] = [[link.from, link.to].map(project), !isOpen(index) ? ALARM : hasDeck(link) ? PAPER : GLOW];
  drawDashedLine(context, ends, colour);
  for (const [place, { x, y }] of ends.entries()) {
    context.beginPath();
    context.arc(x, y, place === 0 || link.two_way ? radius : radius / 4, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: colour, lineWidth: Math.min(radius / 2, 2.5) }).stroke();
  }
}

/**
 * Draws where the selected link and the one under the pointer lead.
 * @param {CanvasRenderingContext2D} context
 */
export function drawLinkRoutes(context) {
  for (const [index, { width }] of allLinks().entries()) {
    if (index === selectedLink() || index === pointer.link)
      drawLinkRoute(context, index, toScreen, (width / 2) * camera.scale + 3);
  }
}
