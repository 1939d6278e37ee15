// The mouse on the field.

import { camera, pan, toScreen, toWorld, zoom } from "../camera.js";
import { byId, pixelOf } from "../dom.js";
import { linkAt } from "../links.js";
import { emit, me, on, state } from "../state.js";
import { aimAt, groundAt } from "./aim.js";
import { command, disarm, orderAt } from "./command_buttons.js";
import { selectAlike, selectBetween, selectLink, selectOne } from "./selection.js";

/** @import { Point } from "../types.js" */
/** @typedef {{purpose: "select" | "order" | "pan", from: Point, button: number, hasMoved: boolean}} Drag */

const [LEFT, RIGHT] = [0, 2];
/** How far the pointer may move during a click. Orders are given in haste, so they get more. */
const STILL_PIXELS = { select: 5, pan: 5, order: 24 };
const SLACK_PIXELS = 5;
const DOUBLE_CLICK_MS = 350;

export const pointer = {
  /**
   * The position in the field's pixels, or null while the pointer is outside it.
   * @type {Point | null}
   */
  at: null,
  /** @type {Drag | null} */
  drag: null,
  /**
   * The link under it.
   * @type {number | null}
   */
  link: null,
};

const field = byId("field");
let lastClick = { id: -1, time: -Infinity };

/** @param {Point} point */
function unitAt(point) {
  return state.frame?.unitAt(point, SLACK_PIXELS / camera.scale) ?? null;
}

/**
 * @param {Point} point
 * @param {import("../frame.js").Unit | null} unit
 */
function aimOnField(point, unit) {
  return aimAt(point, unit, SLACK_PIXELS / camera.scale);
}

/**
 * @param {PointerEvent} event
 * @returns {Drag["purpose"]}
 */
function purposeOf({ button, shiftKey }) {
  if (me() === null) return button === LEFT && shiftKey ? "select" : "pan";
  if (button === LEFT) return command.armed.length > 0 ? "order" : "select";
  return button === RIGHT ? "order" : "pan";
}

/** @param {PointerEvent} event */
function down(event) {
  if (event.button === RIGHT && command.armed.length > 0) return disarm();
  field.setPointerCapture(event.pointerId);
  pointer.at = pixelOf(event, field);
  pointer.drag = { purpose: purposeOf(event), from: toWorld(pointer.at), button: event.button, hasMoved: false };
}

/** @param {PointerEvent} event */
function move(event) {
  const [at, { drag }] = [pixelOf(event, field), pointer];
  pointer.at = at;
  if (drag) {
    const from = toScreen(drag.from);
    drag.hasMoved ||= Math.hypot(at.x - from.x, at.y - from.y) > STILL_PIXELS[drag.purpose];
    if (drag.purpose === "pan" && drag.hasMoved) pan(from.x - at.x, from.y - at.y);
  }
  showCursor();
  const hovered = pointer.link;
  pointer.link = linkAt(toWorld(at));
  if (drag || command.armed.length > 0 || pointer.link !== hovered) emit("view");
}

/** @param {PointerEvent} event */
function up(event) {
  const [{ drag }, to] = [pointer, toWorld(pixelOf(event, field))];
  pointer.drag = null;
  if (!drag) return;
  if (drag.purpose === "order") {
    const isPlot = command.armed.some(({ target }) => target.at === "plot");
    const length = Math.hypot(to.x - drag.from.x, to.y - drag.from.y);
    const isFacing = drag.hasMoved && !isPlot && length > 0;
    const facing = isFacing ? { x: (to.x - drag.from.x) / length, y: (to.y - drag.from.y) / length } : null;
    const point = isPlot ? to : drag.from;
    const aim = isPlot || event.altKey ? groundAt(point) : aimOnField(point, facing ? null : unitAt(point));
    orderAt(aim, { facing, queued: event.shiftKey });
  } else if (drag.hasMoved) {
    if (drag.purpose === "select") selectBetween(drag.from, to, event.shiftKey);
  } else if (drag.button === LEFT) {
    const [unit, link] = [unitAt(to), linkAt(to)];
    const isDouble = unit?.id === lastClick.id && event.timeStamp - lastClick.time < DOUBLE_CLICK_MS;
    lastClick = { id: unit?.id ?? -1, time: event.timeStamp };
    if (unit && (isDouble || event.ctrlKey || event.metaKey)) selectAlike(unit, event.shiftKey);
    else if (!unit && link !== null && !event.shiftKey) selectLink(link);
    else selectOne(unit, event.shiftKey);
  }
  showCursor();
  emit("view");
}

function showCursor() {
  const unit = pointer.at && !pointer.drag ? unitAt(toWorld(pointer.at)) : null;
  const targets = unit ? aimOnField(unit, unit).targets.filter((target) => target.endsWith("enemy")) : [];
  const attacks = command.offered.some(({ is_default, target }) => is_default && targets.includes(target.at));
  if (pointer.drag?.purpose === "pan" && pointer.drag.hasMoved) field.style.cursor = "grabbing";
  else if (command.armed.length > 0 || attacks) field.style.cursor = "crosshair";
  else field.style.cursor = unit || pointer.link !== null ? "pointer" : "default";
}

/** @param {WheelEvent} event */
function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 33 * event.deltaY;
  // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
  const turn = Math.min(Math.max(pixels * (event.ctrlKey ? 5 : 1), -200), 200);
  zoom(Math.exp(-turn / 500), pixelOf(event, field));
}

export function startPointer() {
  field.addEventListener("pointerdown", down);
  field.addEventListener("pointermove", move);
  field.addEventListener("pointerup", up);
  field.addEventListener("pointercancel", () => (pointer.drag = null));
  field.addEventListener("pointerleave", () => {
    pointer.at = pointer.link = null;
    emit("view");
  });
  field.addEventListener("wheel", wheel, { passive: false });
  field.addEventListener("contextmenu", (event) => event.preventDefault());
  on(["command"], showCursor);
}
