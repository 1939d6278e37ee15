// Colours.

import { make } from "../dom.js";

/** The Okabe-Ito palette, which is safe for colour blindness, with white in place of its black. */
const FIRST_EIGHT = ["#0072b2", "#d55e00", "#f0e442", "#cc79a7", "#009e73", "#56b4e9", "#e69f00", "#f4f4f4"];
/** Sixteen colours can't all be safe for colour blindness, so these also get a light rim. */
const SECOND_EIGHT = ["#e0103c", "#8a2be2", "#6cf03c", "#00f5e1", "#ff2bd6", "#80502a", "#3b4dff", "#ffb4a2"];
const PLAYERS = [...FIRST_EIGHT, ...SECOND_EIGHT];
const UNOWNED = "#c9b27c";

export const INK = "#151920";
export const PAPER = "#ffffff";
export const GOLD = "#f2c14e";
export const ALARM = "#ff5c39";

/** @type {Record<string, string | undefined>} */
export const MOODS = { asleep: "#4a5160", yielding: "#f0e442", stuck: "#ff2d95" };

/** @param {number | null} owner */
export function colourOf(owner) {
  return owner === null ? UNOWNED : PLAYERS[owner % PLAYERS.length];
}

/** @param {number | null} owner */
export function rimOf(owner) {
  return owner === null || owner < FIRST_EIGHT.length ? INK : PAPER;
}

/** @param {string} colour As #rrggbb. */
export function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * Returns the text colour that reads best on a background.
 * @param {string} colour
 */
export function inkOn(colour) {
  const [red, green, blue] = channels(colour);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 160 ? INK : PAPER;
}

/**
 * A colour as the one number that sets a pixel of an image's data.
 * @param {string} colour
 */
export function packed(colour) {
  return new Uint32Array(Uint8Array.from([...channels(colour), 255]).buffer)[0];
}

/** @param {number} player */
export function swatch(player) {
  const element = make("i", { className: "swatch" });
  element.style.background = colourOf(player);
  element.style.borderColor = rimOf(player) === INK ? colourOf(player) : rimOf(player);
  return element;
}
