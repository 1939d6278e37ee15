// The minimap: units, the fog, the camera's view, and alarms.

import { inView, lookAt, ontoMap } from "../camera.js";
import { newCanvas, pixelOf, prepare, typed } from "../dom.js";
import { drawFog } from "../draw/fog.js";
import { ALARM, PAPER, colourOf } from "../draw/palette.js";
import { terrain } from "../draw/terrain.js";
import { FINE } from "../frame.js";
import { command, disarm, orderAt } from "../input/command_buttons.js";
import { me, on, state } from "../state.js";
import { toast } from "./notices.js";

/** @import { Point } from "../types.js" */

const UNOWNED = 255;
/** Paler than gold, which is too near to a player's yellow. */
const UNOWNED_COLOUR = "#fdf0c8";
const ALARM_MS = 3000;
/** No new alarm is raised for this long. */
const CALM_MS = 12_000;

const canvas = typed("minimap", HTMLCanvasElement);
const size = { width: 1, height: 1 };
/** The terrain, the fog and the units, which change only now and then. */
let picture = newCanvas(1, 1);
/** @type {{dots: Uint8Array, side: number} | null} */
let units = null;
/** @type {{at: Point, raised: number} | null} */
let alarm = null;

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
  if (!units) return;
  context.drawImage(overview.canvas, left, top, ground.width * scale, ground.height * scale);
  drawFog(context, project, null);
  const { dots, side } = units;
  const pixels = Math.max(side * scale, 2.5);
  /** @type {Map<number, Path2D>} */
  const paths = new Map();
  for (let at = 0; at < dots.length; at += 3) {
    const path = paths.get(dots[at + 2]) ?? new Path2D();
    paths.set(dots[at + 2], path);
    path.rect(left + dots[at] * side * scale, top + dots[at + 1] * side * scale, pixels, pixels);
  }
  for (const [owner, path] of paths)
    Object.assign(context, { fillStyle: owner === UNOWNED ? UNOWNED_COLOUR : colourOf(owner) }).fill(path);
}

/** @param {number} now */
export function drawMinimap(now) {
  const context = prepare(canvas, size);
  if (!units) return;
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
  if (alarm && now - alarm.raised < ALARM_MS) {
    const { x, y } = project(alarm.at);
    context.beginPath();
    context.arc(x, y, 20 - ((Math.max(now - alarm.raised, 0) / 40) % 16), 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: ALARM, lineWidth: 2.5 }).stroke();
  }
}

export function lookAtAlarm() {
  if (alarm) lookAt(alarm.at);
}

/** Raises an alarm when one of the player's units is hit off screen. */
function listen() {
  const [view, now, header] = [inView(), performance.now(), state.frame?.header];
  const struck = header?.own?.struck;
  if (!struck || header.tick - struck.tick > (state.opening?.tick_rate ?? 0)) return;
  const [x, y] = struck.at.map((part) => part / FINE);
  const isUnseen = x < view.x || y < view.y || x > view.x + view.width || y > view.y + view.height;
  if (!isUnseen || now - (alarm?.raised ?? -Infinity) < CALM_MS) return;
  alarm = { at: { x, y }, raised: now };
  toast("We are under attack. Press Space to look.");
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
  }).observe(canvas);
  on(["frame"], () => {
    const { dots, header } = state.frame ?? {};
    listen();
    if (!dots || !header?.minimap) return;
    units = { dots, side: header.minimap.side };
    repaint();
  });
  canvas.onpointerdown = (event) => {
    if (event.button === 2 && command.armed.length > 0) return disarm();
    if (me() !== null && (event.button === 2 || command.armed.length > 0)) {
      return orderAt({ point: point(event), unit: null, facing: null, queued: event.shiftKey });
    }
    canvas.setPointerCapture(event.pointerId);
    lookAt(point(event));
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && lookAt(point(event));
  canvas.oncontextmenu = (event) => event.preventDefault();
}
