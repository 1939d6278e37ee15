// The minimap: units, the fog, links, deposits, enemy starts and the camera's view.

import { inView, lookAt, ontoMap } from "../camera.js";
import { newCanvas, pixelOf, prepare, typed } from "../dom.js";
import { drawFog } from "../draw/fog.js";
import { drawLinkRoute } from "../draw/links.js";
import { GOLD, INK, PAPER, colourOf } from "../draw/palette.js";
import { terrain } from "../draw/terrain.js";
import { aimOnMinimap, enemyStarts, groundAt, unexploredDeposits } from "../input/aim.js";
import { command, disarm, orderAt } from "../input/command_buttons.js";
import { allLinks } from "../links.js";
import { emit, me, on, state } from "../state.js";
import { drawAlarm } from "./alarm.js";

/** @import { Dot } from "../frame.js" */
/** @import { Point } from "../types.js" */

/** How far a click may miss a dot. */
const SLACK_PIXELS = 4;
const MIN_DOT_PIXELS = 3;

const canvas = typed("minimap", HTMLCanvasElement);
const size = { width: 1, height: 1 };
/** All but the camera's view and the alarm. It changes only now and then. */
let picture = newCanvas(1, 1);

function layout() {
  const { width, height } = terrain.ground;
  const scale = Math.min((size.width - 12) / width, (size.height - 12) / height);
  return { scale, left: (size.width - width * scale) / 2, top: (size.height - height * scale) / 2 };
}

/** @param {Point} point */
function project({ x, y }) {
  const { scale, left, top } = layout();
  return { x: left + x * scale, y: top + y * scale };
}

function repaint() {
  const [context, { scale, left, top }, { ground, overview }] = [prepare(picture.canvas, size), layout(), terrain];
  picture = context;
  if (!state.dots) return;
  context.drawImage(overview.canvas, left, top, ground.width * scale, ground.height * scale);
  drawFog(context, project, null);
  for (const index of allLinks().keys()) drawLinkRoute(context, index, project, 2.5);
  const byOwner = Map.groupBy(state.dots, ({ owner }) => owner);
  drawDeposits(context, [...unexploredDeposits(), ...(byOwner.get(null) ?? [])]);
  for (const [owner, dots] of byOwner) if (owner !== null) drawDots(context, dots, colourOf(owner));
  for (const start of enemyStarts()) {
    const { x, y } = project(start);
    context.beginPath();
    context.arc(x, y, 2 * SLACK_PIXELS - 1, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: INK, lineWidth: 4 }).stroke();
    Object.assign(context, { strokeStyle: colourOf(start.player), lineWidth: 2 }).stroke();
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Dot[]} dots
 * @param {string} colour
 */
function drawDots(context, dots, colour) {
  const pixels = Math.max(2 * dots[0].halfWidth * layout().scale, MIN_DOT_PIXELS);
  context.beginPath();
  for (const { x, y } of dots.map(project)) context.rect(x - pixels / 2, y - pixels / 2, pixels, pixels);
  Object.assign(context, { fillStyle: colour }).fill();
}

/**
 * Draws diamonds with an outline, so that they can't be taken for a yellow player's units.
 * @param {CanvasRenderingContext2D} context
 * @param {Point[]} points
 */
function drawDeposits(context, points) {
  const diamonds = new Path2D(
    points
      .map(project)
      .map(({ x, y }) => `M${x} ${y - 2.5}l2.5 2.5l-2.5 2.5l-2.5 -2.5z`)
      .join(""),
  );
  Object.assign(context, { strokeStyle: INK, lineWidth: 2, fillStyle: GOLD }).stroke(diamonds);
  context.fill(diamonds);
}

/** @param {number} now */
export function drawMinimap(now) {
  const context = prepare(canvas, size);
  if (!state.dots) return;
  context.drawImage(picture.canvas, 0, 0, size.width, size.height);
  const view = inView();
  const [from, to] = [view, { x: view.x + view.width, y: view.y + view.height }].map((corner) =>
    project(ontoMap(corner)),
  );
  Object.assign(context, { strokeStyle: PAPER, lineWidth: 1.5 }).strokeRect(
    from.x,
    from.y,
    to.x - from.x,
    to.y - from.y,
  );
  drawAlarm(context, project, now);
}

/** @param {PointerEvent} event */
function point(event) {
  const [{ x, y }, { scale, left, top }] = [pixelOf(event, canvas), layout()];
  return ontoMap({ x: (x - left) / scale, y: (y - top) / scale });
}

export function startMinimap() {
  new ResizeObserver(() => {
    Object.assign(size, { width: Math.max(canvas.clientWidth, 20), height: Math.max(canvas.clientHeight, 20) });
    repaint();
    emit("view");
  }).observe(canvas);
  on(["frame"], () => state.frame?.dots && repaint());
  canvas.onpointerdown = (event) => {
    if (event.button === 2 && command.armed.length > 0) return disarm();
    if (me() !== null && (event.button === 2 || command.armed.length > 0)) {
      const aim = event.altKey ? groundAt(point(event)) : aimOnMinimap(point(event), SLACK_PIXELS / layout().scale);
      return orderAt(aim, { facing: null, queued: event.shiftKey });
    }
    canvas.setPointerCapture(event.pointerId);
    lookAt(point(event));
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && lookAt(point(event));
  canvas.oncontextmenu = (event) => event.preventDefault();
}
