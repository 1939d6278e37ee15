// The field, layer by layer.

import { camera, inView, toScreen } from "../camera.js";
import { prepare } from "../dom.js";
import { unexploredDeposits } from "../input/aim.js";
import { lagAt, state } from "../state.js";
import { drawEffects } from "./effects.js";
import { drawFog } from "./fog.js";
import { drawGuides } from "./guides.js";
import { drawLinkRoutes, drawMouths } from "./links.js";
import { OVER_UNITS, UNDER_UNITS, drawOverlays } from "./overlays.js";
import { GOLD } from "./palette.js";
import { drawPlans } from "./plans.js";
import { drawTerrain } from "./terrain.js";
import { drawMissiles, drawUnits } from "./units.js";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} now
 * @returns {boolean} Whether the next picture would differ, even without a new frame.
 */
export function drawField(canvas, now) {
  const { opening, frame } = state;
  const context = prepare(canvas, camera);
  if (!opening || !frame) return false;
  const lag = lagAt(now);
  const isUnfinished = drawTerrain(context);
  drawUnexploredDeposits(context);
  drawMouths(context);
  drawOverlays(context, frame.header.marks, UNDER_UNITS);
  drawUnits(context, frame, lag);
  drawMissiles(context, frame, lag);
  drawFog(context, toScreen, inView());
  drawOverlays(context, frame.header.marks, OVER_UNITS);
  drawLinkRoutes(context);
  drawPlans(context);
  drawGuides(context, frame);
  return drawEffects(context, now) || isUnfinished;
}

/**
 * The map says where deposits were at the start, so the fog does not hide that.
 * @param {CanvasRenderingContext2D} context
 */
function drawUnexploredDeposits(context) {
  context.beginPath();
  for (const deposit of unexploredDeposits()) {
    const { x, y } = toScreen(deposit);
    context.moveTo(x, y);
    context.arc(x, y, camera.scale * 0.9, 0, 2 * Math.PI);
  }
  context.fillStyle = GOLD;
  context.fill();
}
