// The alarm, which is raised when one of the player's units is hit off screen.

import { isOnScreen, lookAt } from "../camera.js";
import { ALARM } from "../draw/palette.js";
import { toCells } from "../geometry.js";
import { on, state } from "../state.js";
import { toast } from "./toast.js";

/** @import { Point } from "../types.js" */

const ALARM_MS = 3000;
/** No new alarm is raised for this long. */
const CALM_MS = 12_000;

/** @type {{at: Point, raised: number} | null} */
let alarm = null;

export function lookAtAlarm() {
  if (alarm) lookAt(alarm.at);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(point: Point) => Point} project From cells to the context's pixels.
 * @param {number} now
 */
export function drawAlarm(context, project, now) {
  if (!alarm || now - alarm.raised >= ALARM_MS) return;
  const { x, y } = project(alarm.at);
  context.beginPath();
  context.arc(x, y, 20 - ((Math.max(now - alarm.raised, 0) / 40) % 16), 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: ALARM, lineWidth: 2.5 }).stroke();
}

function listen() {
  const [now, header] = [performance.now(), state.frame?.header];
  const struck = header?.own?.struck;
  if (!struck || header.tick - struck.tick > (state.opening?.tick_rate ?? 0)) return;
  const at = toCells(struck.at);
  if (isOnScreen(at) || now - (alarm?.raised ?? -Infinity) < CALM_MS) return;
  alarm = { at, raised: now };
  toast("We are under attack. Press Space to look.", "alarm");
}

export function startAlarm() {
  on(["frame"], listen);
  on(["new_match"], () => (alarm = null));
}
