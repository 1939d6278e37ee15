// What units have been told to do: waypoints, rally points, and the sites of orders that wait for their turns.

import { camera, toScreen } from "../camera.js";
import { pendingOrders, predictedUnits } from "../pending.js";
import { me } from "../state.js";
import { drawEmblem } from "./emblems.js";
import { INK, PAPER } from "./palette.js";
import { spriteOf } from "./sprites.js";

/** @import { Point } from "../types.js" */

const WAYPOINT_COLOUR = "#b8ffb0";

/** @param {CanvasRenderingContext2D} context */
export function drawPlans(context) {
  for (const { control, preview } of pendingOrders()) {
    const { at, side = 1 } = control.target;
    if (at === "plot" && preview.point) drawPlannedBuilding(context, preview.point, side, control.shows ?? "");
  }
  // Units with the same waypoints get one line, from their middle.
  const routes = Map.groupBy(predictedUnits(), ({ waypoints = [] }) => JSON.stringify(waypoints));
  for (const units of routes.values()) {
    const mean = (/** @type {"x" | "y"} */ axis) => units.reduce((sum, { at }) => sum + at[axis], 0) / units.length;
    const { waypoints = [] } = units[0];
    if (waypoints.length > 0) drawWaypoints(context, [{ x: mean("x"), y: mean("y") }, ...waypoints].map(toScreen));
  }
  for (const { at, rally } of predictedUnits()) if (rally) drawRally(context, toScreen(at), toScreen(rally));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[]} pixels
 * @param {string} colour
 */
export function drawDashedLine(context, pixels, colour) {
  context.save();
  context.setLineDash([8, 5]);
  context.beginPath();
  for (const { x, y } of pixels) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: `${INK}b0`, lineWidth: 4, lineCap: "butt" }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 }).stroke();
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[]} pixels The first is where the units are.
 */
function drawWaypoints(context, pixels) {
  drawDashedLine(context, pixels, WAYPOINT_COLOUR);
  for (const { x, y } of pixels.slice(1)) {
    context.beginPath();
    context.arc(x, y, 4.5, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: WAYPOINT_COLOUR, strokeStyle: INK, lineWidth: 1.5 }).fill();
    context.stroke();
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} from
 * @param {Point} to
 */
function drawRally(context, from, to) {
  drawDashedLine(context, [from, to], PAPER);
  context.save();
  context.translate(to.x + 5, to.y - 9);
  Object.assign(context, { shadowColor: INK, shadowBlur: 4 });
  for (const colour of [INK, PAPER]) drawEmblem(context, "rally", 26, colour);
  context.restore();
}

/**
 * Draws a translucent building on the cells around a point, and returns the first of them.
 * @param {CanvasRenderingContext2D} context
 * @param {Point} point
 * @param {number} side
 * @param {string} kind
 */
export function drawPlannedBuilding(context, point, side, kind) {
  const [left, top] = [point.x, point.y].map((part) => Math.floor(part - (side - 1) / 2));
  const look = { kind, owner: me(), shape: "building", mood: "plain", halfWidth: side / 2, halfHeight: side / 2 };
  const { image, width, height } = spriteOf(look, camera.scale);
  const middle = toScreen({ x: left + side / 2, y: top + side / 2 });
  context.globalAlpha = 0.55;
  context.drawImage(image, middle.x - width / 2, middle.y - height / 2, width, height);
  context.globalAlpha = 1;
  return { left, top };
}
