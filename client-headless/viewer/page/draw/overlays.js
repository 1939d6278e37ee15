// The debug overlays of movement, drawn over the match.

import { camera, toScreen } from "../camera.js";
import { FINE } from "../frame.js";
import { ALARM, INK, PAPER } from "./palette.js";

/** @import { Mark, Point } from "../types.js" */
/** @typedef {{points: Point[], weight: number}} Figure A mark in pixels. */
/** @typedef {(context: CanvasRenderingContext2D, figures: Figure[]) => void} Painter */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[][]} lines
 * @param {string} colour
 * @param {number} width
 */
function stroke(context, lines, colour, width) {
  context.beginPath();
  for (const [first, ...rest] of lines) {
    context.moveTo(first.x, first.y);
    for (const { x, y } of rest) context.lineTo(x, y);
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" }).stroke();
}

/** Route colours, by weight: a group's route, an exact path, a vehicle's route, and a scout's guess. */
const ROUTE_COLOURS = [PAPER, "#f0e442", "#ffa657", "#8fd3ff"];

/**
 * @param {Figure[]} figures
 * @param {number} wanted
 */
function linesOf(figures, wanted) {
  return figures.filter(({ weight }) => weight === wanted).map(({ points }) => points);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Point} bottom The middle of its lower edge.
 */
function label(context, text, { x, y }) {
  Object.assign(context, { font: "600 12px system-ui", textAlign: "center", textBaseline: "bottom" });
  Object.assign(context, { strokeStyle: INK, lineWidth: 3, fillStyle: PAPER }).strokeText(text, x, y);
  context.fillText(text, x, y);
}

/** @type {Painter} */
function routes(context, figures) {
  const lines = figures.map(({ points }) => points);
  const ends = lines.map((line) => [line[line.length - 1], line[line.length - 1]]);
  stroke(context, lines, `${INK}a0`, 4);
  stroke(context, ends, INK, 10);
  ROUTE_COLOURS.forEach((colour, weight) => stroke(context, linesOf(figures, weight), colour, 2));
  stroke(context, ends, PAPER, 7);
}

/** @type {Painter} */
function fields(context, figures) {
  const arrows = figures.flatMap(({ points: [from, to], weight }) => {
    const [angle, size] = [Math.atan2(to.y - from.y, to.x - from.x), weight * camera.scale];
    /** @type {(point: Point, turn: number, length: number) => Point} */
    const step = ({ x, y }, turn, length) => ({
      x: x + Math.cos(angle + turn) * length * size,
      y: y + Math.sin(angle + turn) * length * size,
    });
    const tip = step(from, 0, 0.33);
    return [
      [step(from, 0, -0.33), tip],
      [step(tip, 0.5, -0.25), tip, step(tip, -0.5, -0.25)],
    ];
  });
  stroke(context, arrows, "#1c2f55b0", 1.2);
}

/** @type {Painter} */
function clusters(context, figures) {
  stroke(context, linesOf(figures, 0), `${INK}70`, 1);
  stroke(context, linesOf(figures, 1), INK, Math.max(camera.scale / 5, 2) + 2);
  stroke(context, linesOf(figures, 1), "#8ff0e4", Math.max(camera.scale / 5, 2));
}

/** @type {Painter} */
function slots(context, figures) {
  stroke(
    context,
    figures.map(({ points }) => points),
    "#ffffff70",
    1,
  );
  const half = Math.max(camera.scale * 0.18, 1.5);
  context.beginPath();
  for (const { points } of figures) context.rect(points[1].x - half, points[1].y - half, 2 * half, 2 * half);
  Object.assign(context, { strokeStyle: PAPER, lineWidth: 1.2 }).stroke();
}

/** @type {Painter} */
function congestion(context, figures) {
  for (const {
    points: [from, to],
    weight,
  } of figures.filter((figure) => figure.weight < 0)) {
    context.fillStyle = `rgb(190 20 110 / ${Math.min(0.15 - 0.1 * weight, 0.65)})`;
    context.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }
  /** @type {Point[]} */
  const labels = [];
  for (const {
    points: [from, to],
    weight,
  } of figures.filter((figure) => figure.weight > 0)) {
    Object.assign(context, { strokeStyle: PAPER, lineWidth: 2 }).strokeRect(
      from.x,
      from.y,
      to.x - from.x,
      to.y - from.y,
    );
    if (labels.some(({ x, y }) => Math.abs(x - from.x) < 60 && Math.abs(y - from.y) < 14)) continue;
    labels.push(from);
    label(context, `wait ${weight}`, { x: (from.x + to.x) / 2, y: from.y - 2 });
  }
}

/** @type {Painter} */
function mesh(context, figures) {
  const outlines = figures.map(({ points }) => [...points, points[0]]);
  stroke(context, outlines, "#1c2f55a0", 1);
}

/** @type {Painter} */
function links(context, figures) {
  for (const { points, weight } of figures) {
    context.setLineDash([6, 6]);
    stroke(context, [points], weight < 0 ? ALARM : "#d9ccff", 2);
    context.setLineDash([]);
    const middle = { x: (points[0].x + points[1].x) / 2, y: (points[0].y + points[1].y) / 2 };
    if (weight !== 0) label(context, weight < 0 ? "closed" : `${weight} inside`, middle);
  }
}

/** @type {Painter} */
function costs(context, figures) {
  for (const { points, weight } of figures) {
    const [from, to] = points;
    context.fillStyle = weight < 0 ? "#fff0c8a0" : `rgb(200 40 20 / ${Math.min(0.12 + 0.025 * weight, 0.6)})`;
    context.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }
}

/** @type {Record<string, Painter>} */
export const UNDER_UNITS = { costs, mesh, clusters, fields };
/** @type {Record<string, Painter>} */
export const OVER_UNITS = { congestion, links, slots, routes };

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Mark[]} marks
 * @param {Record<string, Painter>} painters
 */
export function drawOverlays(context, marks, painters) {
  for (const [name, painter] of Object.entries(painters)) {
    const figures = marks
      .filter(({ overlay }) => overlay === name)
      .map(({ points, weight }) => ({
        weight,
        points: points.map(([x, y]) => toScreen({ x: x / FINE, y: y / FINE })),
      }));
    if (figures.length > 0) painter(context, figures);
  }
}
