// Thousands of units as plain discs, written straight into an image.

import { camera } from "../camera.js";
import { newCanvas } from "../dom.js";
import { selection } from "../input/selection.js";
import { MOODS, PAPER, colourOf, packed, rimOf } from "./palette.js";

/** @import { Frame } from "../frame.js" */
/** @import { Spots } from "./units.js" */

/** The image is this much larger than the field on each side, so that no disc needs clipping. */
const BORDER = 24;

let sheet = newCanvas(1, 1);
let image = sheet.createImageData(1, 1);

/**
 * The pixels of a disc, as offsets from its middle: those inside, and those of its rim.
 * @param {number} radius
 */
function stampOf(radius) {
  /** @type {[number[], number[]]} */
  const [inside, rim] = [[], []];
  const reach = Math.min(Math.ceil(radius), BORDER / 2);
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      // Off centre, so that the smallest are two pixels wide.
      const distance = Math.hypot(x - 0.25, y - 0.25);
      if (distance <= Math.max(radius, 1.1))
        (radius > 2.5 && distance > radius - 0.9 ? rim : inside).push(y * image.width + x);
    }
  }
  return { inside: Int32Array.from(inside), rim: Int32Array.from(rim) };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Spots} spots
 */
export function drawMultitude(context, frame, spots) {
  const [width, height] = [camera.width + 2 * BORDER, camera.height + 2 * BORDER];
  if (image.width !== width || image.height !== height) {
    sheet = newCanvas(width, height);
    image = sheet.createImageData(width, height);
  }
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  const brushes = frame.looks.map(({ shape, halfWidth, owner, mood }) =>
    shape === "building"
      ? null
      : {
          ...stampOf(halfWidth * camera.scale),
          colour: packed(MOODS[mood] ?? colourOf(owner)),
          edge: packed(rimOf(owner)),
        },
  );
  const [white, hasSelection] = [packed(PAPER), selection.size > 0];
  for (let spot = 0; spot < spots.count; spot++) {
    const place = spots.places[spot];
    const brush = brushes[frame.styles[place]];
    const x = (spots.xs[spot] + BORDER) | 0;
    const y = (spots.ys[spot] + BORDER) | 0;
    if (!brush || x < BORDER / 2 || y < BORDER / 2 || x >= width - BORDER / 2 || y >= height - BORDER / 2) continue;
    const middle = y * width + x;
    const { inside, rim, edge } = brush;
    const colour = hasSelection && selection.has(frame.ids[place]) ? white : brush.colour;
    for (let pixel = 0; pixel < inside.length; pixel++) pixels[middle + inside[pixel]] = colour;
    for (let pixel = 0; pixel < rim.length; pixel++) pixels[middle + rim[pixel]] = edge;
  }
  sheet.putImageData(image, 0, 0);
  context.drawImage(sheet.canvas, -BORDER, -BORDER);
}
