// The marks of battles and notes above a replay's scrubber. Those too close to click apart share one, which opens a list.

import { zoomInOn } from "../camera.js";
import { byId, fill, listFormat, make } from "../dom.js";
import { swatch } from "../draw/palette.js";
import { act } from "../socket.js";
import { clockOf, nameOf, on, state } from "../state.js";
import { sentenceOf } from "./chat.js";

/** @import { Battle, Note, Point } from "../types.js" */

/**
 * @typedef {object} Moment
 * @property {number} tick
 * @property {string} text
 * @property {number[]} players
 * @property {number} weight How much its mark stands out.
 * @property {Point | null} at
 */

/** The notes that get a bright mark. */
const MAJOR = new Set(["player_left", "desync", "forfeited", "surrendered", "kicked", "bot_took_over"]);
/** A click on a mark goes to a little before it. */
const LEAD_SECONDS = 2;
/** A mark's width and the gap after it. */
const MARK_PIXELS = 18;

const [panel, list] = [byId("marks"), byId("mark-list")];

/**
 * @param {Battle} battle
 * @returns {Moment}
 */
function ofBattle({ from, deaths, at, losses }) {
  const sides = Object.entries(losses).sort(([, a], [, b]) => b - a);
  const who = listFormat.format(sides.map(([player, lost]) => `${nameOf(Number(player))} lost ${lost || "none"}`));
  return {
    tick: from,
    text: `Battle: ${who || `${deaths} fell`}.`,
    players: sides.map(([player]) => Number(player)),
    weight: deaths,
    at,
  };
}

/**
 * @param {Note} note
 * @returns {Moment}
 */
function ofNote(note) {
  const players = note.player === undefined ? [] : [note.player];
  return { tick: note.tick, text: sentenceOf(note), players, weight: Number(MAJOR.has(note.event)), at: null };
}

/** @param {Moment} moment */
function labelOf({ tick, text }) {
  return `${clockOf(tick)} ${text}`;
}

/** @param {Moment} moment */
function goTo({ tick, at }) {
  act("seek", { tick: Math.max(tick - LEAD_SECONDS * (state.opening?.tick_rate ?? 0), 0) });
  if (at) zoomInOn(at);
  list.togglePopover(false);
}

/**
 * @param {Moment[]} moments
 * @param {HTMLElement} mark
 */
function showList(moments, mark) {
  const entry = (/** @type {Moment} */ moment) =>
    make("button", { onclick: () => goTo(moment) }, ...moment.players.map(swatch), make("span", {}, labelOf(moment)));
  list.replaceChildren(...moments.map(entry));
  list.togglePopover(true);
  list.style.left = `${Math.max(Math.min(mark.getBoundingClientRect().left - 40, innerWidth - list.offsetWidth), 0)}px`;
}

/**
 * Makes one row of marks.
 * @param {Moment[]} moments
 * @param {"battle" | "note"} sort
 */
function marksOf(moments, sort) {
  const pixelOf = (/** @type {Moment} */ { tick }) => (panel.clientWidth * tick) / (state.status?.last_tick || 1);
  /** @type {Moment[][]} */
  const groups = [];
  for (const moment of moments.toSorted((a, b) => a.tick - b.tick)) {
    const group = groups.at(-1);
    if (group && pixelOf(moment) - pixelOf(group[0]) < MARK_PIXELS) group.push(moment);
    else groups.push([moment]);
  }
  const weights = groups.map((group) => group.reduce((sum, { weight }) => sum + weight, 0));
  return groups.map((group, place) => {
    const label = group.map(labelOf).join("\n");
    const mark = make(
      "button",
      { className: sort, title: label, ariaLabel: label },
      group.length > 1 && `${group.length}`,
    );
    mark.onclick = () => (group.length > 1 ? showList(group, mark) : goTo(group[0]));
    mark.style.left = `${pixelOf(group[0])}px`;
    mark.style.setProperty("--weight", `${Math.sqrt(weights[place] / Math.max(1, ...weights))}`);
    return mark;
  });
}

function show() {
  const { battles = [], notes = [] } = (state.opening && state.survey) ?? {};
  fill(panel, [battles, notes.length, panel.clientWidth], () => [
    ...marksOf(battles.map(ofBattle), "battle"),
    ...marksOf(notes.filter(({ tick }) => tick > 0).map(ofNote), "note"),
  ]);
}

export function startMarks() {
  on(["survey", "opening"], show);
  new ResizeObserver(show).observe(panel);
}
