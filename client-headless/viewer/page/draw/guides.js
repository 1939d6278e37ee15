// Aiming aids: the box of a drag, a formation's facing, a building's outline, and rally points.

import { camera, toScreen, toWorld } from "../camera.js";
import { command } from "../input/command_buttons.js";
import { pointer } from "../input/pointer.js";
import { me } from "../state.js";
import { drawEmblem } from "./emblems.js";
import { isInSight } from "./fog.js";
import { ALARM, INK, PAPER } from "./palette.js";
import { spriteOf } from "./sprites.js";
import { terrain } from "./terrain.js";

/** @import { Frame } from "../frame.js" */
/** @import { Point } from "../types.js" */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 */
export function drawGuides(context, frame) {
  for (const { at, rally } of frame.header.inspected) if (rally) drawRally(context, toScreen(at), toScreen(rally));
  const { at, drag } = pointer;
  const plot = command.armed.find(({ target }) => target.at === "plot");
  if (at && plot) drawPlot(context, frame, toWorld(at), plot.target.side ?? 1, plot.shows ?? "");
  if (!at || !drag?.hasMoved) return;
  const from = toScreen(drag.from);
  if (drag.purpose === "select") {
    Object.assign(context, { fillStyle: "#ffffff22", strokeStyle: PAPER, lineWidth: 1 });
    context.fillRect(from.x, from.y, at.x - from.x, at.y - from.y);
    context.strokeRect(from.x, from.y, at.x - from.x, at.y - from.y);
  } else if (drag.purpose === "order" && !plot) {
    drawFacing(context, from, at);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} from
 * @param {Point} to
 */
function drawRally(context, from, to) {
  context.save();
  context.setLineDash([4, 6]);
  Object.assign(context, { strokeStyle: "#ffffffb0", lineWidth: 1.5 }).stroke(
    new Path2D(`M${from.x} ${from.y}L${to.x} ${to.y}`),
  );
  context.setLineDash([]);
  context.translate(to.x + 5, to.y - 9);
  Object.assign(context, { shadowColor: INK, shadowBlur: 4 });
  for (const colour of [INK, PAPER]) drawEmblem(context, "rally", 26, colour);
  context.restore();
}

/**
 * Draws a formation's facing: its front line, and an arrow from it.
 * @param {CanvasRenderingContext2D} context
 * @param {Point} from
 * @param {Point} to
 */
function drawFacing(context, from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const arrow = new Path2D(`M0 -40V40M0 0H${length}m-11 -8l11 8l-11 8`);
  context.save();
  context.translate(from.x, from.y);
  context.rotate(Math.atan2(to.y - from.y, to.x - from.x));
  Object.assign(context, { strokeStyle: INK, lineWidth: 5, lineCap: "round", lineJoin: "round" }).stroke(arrow);
  Object.assign(context, { strokeStyle: PAPER, lineWidth: 3 }).stroke(arrow);
  context.restore();
}

/**
 * Crosses out the cells that look taken. The game decides whether they are.
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Point} point
 * @param {number} side
 * @param {string} kind
 */
function drawPlot(context, frame, point, side, kind) {
  const [left, top] = [point.x, point.y].map((part) => Math.floor(part - (side - 1) / 2));
  const look = { kind, owner: me(), shape: "building", mood: "plain", halfWidth: side / 2, halfHeight: side / 2 };
  const [{ image, width, height }, middle] = [
    spriteOf(look, camera.scale),
    toScreen({ x: left + side / 2, y: top + side / 2 }),
  ];
  context.globalAlpha = 0.65;
  context.drawImage(image, middle.x - width / 2, middle.y - height / 2, width, height);
  context.globalAlpha = 1;
  for (let cell = 0; cell < side * side; cell++) {
    const [x, y] = [left + (cell % side), top + Math.floor(cell / side)];
    const isBuiltOn = frame.buildingAt({ x: x + 0.5, y: y + 0.5 });
    if (terrain.ground.isFirm(x, y) && isInSight(x, y) && !isBuiltOn) continue;
    const corner = toScreen({ x, y });
    context.save();
    context.fillStyle = `${ALARM}b0`;
    context.fillRect(corner.x, corner.y, camera.scale, camera.scale);
    context.translate(corner.x + camera.scale / 2, corner.y + camera.scale / 2);
    drawEmblem(context, "cancel", camera.scale * 0.8, PAPER);
    context.restore();
  }
}
