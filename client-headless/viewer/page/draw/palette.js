// Colours.

import { make } from "../dom.js";
import { state } from "../state.js";

/** The Okabe-Ito palette, which is safe for colour blindness, with white in place of its black. */
const FIRST_EIGHT = ["#0072b2", "#d55e00", "#f0e442", "#cc79a7", "#009e73", "#56b4e9", "#e69f00", "#f4f4f4"];
/** Sixteen colours can't all be safe for colour blindness, so these also get a light rim. */
const SECOND_EIGHT = ["#e0103c", "#8a2be2", "#6cf03c", "#00f5e1", "#ff2bd6", "#80502a", "#3b4dff", "#ffb4a2"];
export const PLAYER_COLOURS = [...FIRST_EIGHT, ...SECOND_EIGHT];
export const COLOUR_NAMES =
  "Blue Rust Yellow Pink Green Sky Orange White Red Violet Lime Cyan Magenta Brown Indigo Peach".split(" ");
const UNOWNED = "#c9b27c";

export const INK = "#151920";
export const PAPER = "#ffffff";
export const GOLD = "#f2c14e";
export const ALARM = "#ff5c39";

/** @type {Record<string, string | undefined>} */
export const MOODS = { asleep: "#4a5160", yielding: "#f0e442", stuck: "#ff2d95" };

/**
 * The number of a player's colour: the one that it chose, or else its seat's.
 * @param {number} player
 */
function colourNumberOf(player) {
  return (state.status?.seats[player]?.colour ?? player) % PLAYER_COLOURS.length;
}

/** @param {number | null} owner */
export function colourOf(owner) {
  return owner === null ? UNOWNED : PLAYER_COLOURS[colourNumberOf(owner)];
}

/** @param {number | null} owner */
export function rimOf(owner) {
  return owner === null || colourNumberOf(owner) < FIRST_EIGHT.length ? INK : PAPER;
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
  return colourSwatch(colourNumberOf(player));
}

/** @param {number} colour Its number. */
export function colourSwatch(colour) {
  const element = make("i", { className: "swatch" });
  element.style.background = PLAYER_COLOURS[colour];
  element.style.borderColor = colour < FIRST_EIGHT.length ? PLAYER_COLOURS[colour] : PAPER;
  return element;
}
