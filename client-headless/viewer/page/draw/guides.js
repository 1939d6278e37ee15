// Aiming aids: the box of a drag, a formation's facing, and a building's outline.

import { camera, toScreen, toWorld } from "../camera.js";
import { command } from "../input/command_buttons.js";
import { pointer } from "../input/pointer.js";
import { drawEmblem } from "./emblems.js";
import { isInSight } from "./fog.js";
import { ALARM, INK, PAPER } from "./palette.js";
import { drawPlannedBuilding } from "./plans.js";
import { terrain } from "./terrain.js";

/** @import { Frame } from "../frame.js" */
/** @import { Point } from "../types.js" */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 */
export function drawGuides(context, frame) {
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
  const { left, top } = drawPlannedBuilding(context, point, side, kind);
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
