// The page's shared state, and the events that announce its changes.

/** @import { Club } from "./club/types.js" */
/** @import { Dot, Frame } from "./frame.js" */
/** @import { Fields, Legend, Menu, Note, Opening, Status, Survey } from "./types.js" */

export const state = {
  /** @type {Opening | null} */
  opening: null,
  legend: legendOf(null),
  /** @type {Status | null} */
  status: null,
  /** @type {Frame | null} */
  frame: null,
  /**
   * The units on the whole map, from the last frame that had them.
   * @type {Dot[] | null}
   */
  dots: null,
  /** @type {Menu | null} */
  menu: null,
  /** @type {Club | null} */
  club: null,
  /** @type {Survey | null} */
  survey: null,
  /** @type {Note[]} */
  log: [],
  /** When the frame's tick came, by the page's clock. */
  steppedAt: -Infinity,
  /**
   * The player whose fog a spectator sees.
   * @type {number | null}
   */
  eyes: null,
  /** @type {Set<string>} */
  overlays: new Set(),
  /**
   * Why the program can't be reached, if it can't.
   * @type {string | null}
   */
  lost: null,
};

/**
 * Fills in what a game without a legend, or an archived version of one, leaves out.
 * @param {Partial<Legend> | null} given
 * @returns {Legend}
 */
export function legendOf(given) {
  const controls = (given?.controls ?? []).map((control) =>
    Object.assign({ sets: {}, subject: "any", takes: {} }, control),
  );
  const lists = { formations: [], workers: [], army: [], difficulties: [] };
  return { emblems: {}, advice: "", cap_hints: {}, ...lists, ...given, controls };
}

/** @typedef {"reset" | "new_match" | "opening" | "status" | "frame" | "survey" | "menu" | "club" | "log" | "selection" | "choice" | "command" | "view"} Topic */

/** @type {Map<Topic, (() => void)[]>} */
const listeners = new Map();

/**
 * @param {Topic[]} topics
 * @param {() => void} listener
 */
export function on(topics, listener) {
  for (const topic of topics) listeners.set(topic, [...(listeners.get(topic) ?? []), listener]);
}

/** @param {Topic} topic */
export function emit(topic) {
  for (const listener of listeners.get(topic) ?? []) listener();
}

/** Our seat, or null for a spectator. */
export function me() {
  return state.opening?.me ?? null;
}

/** @param {number | null} player */
export function isOut(player) {
  return state.frame?.header.detail.defeated?.includes(player ?? -1) ?? false;
}

/** Whether the status is older than the match, so that a pause or an outage in it is over already. */
export function isDelayed() {
  return (state.status?.feed?.delay_s ?? 0) > 0;
}

/**
 * The name of a player's team, unless nobody has an ally.
 * @param {number} player
 */
export function teamOf(player) {
  const teams = state.opening?.teams ?? [];
  return new Set(teams).size < teams.length && `team ${teams[player]}`;
}

/**
 * A player's choices of the game's options, as far as they are not the defaults.
 * @param {number} player
 */
export function optionsOf(player) {
  return Object.entries(state.opening?.options[player] ?? {})
    .map((choice) => choice.join(" "))
    .join(", ");
}

/** @param {number | null | undefined} owner */
export function isFriend(owner) {
  const [teams, seat] = [state.opening?.teams ?? [], me()];
  return seat !== null && typeof owner === "number" && teams[owner] === teams[seat];
}

/** @param {number} player */
export function nameOf(player) {
  return state.status?.seats[player]?.name || `player ${player}`;
}

/**
 * The game's numbers for a player, such as its gold.
 * @param {number | null} player
 * @param {Fields[] | null | undefined} players
 * @returns {Map<string, number>}
 */
export function figuresOf(player, players = state.frame?.header.detail.players) {
  const fields = (Array.isArray(players) && players.find((entry) => entry?.player === player)) || {};
  const figures = new Map();
  for (const [name, value] of Object.entries(fields)) {
    if (name !== "player" && typeof value === "number") figures.set(name, value);
  }
  return figures;
}

/**
 * The share of the last step that is still to be drawn.
 * @param {number} now
 */
export function lagAt(now) {
  const ticksASecond = (state.opening?.tick_rate ?? 1) * (state.status?.speed ?? 1);
  return Math.min(1, Math.max(0, 1 - ((now - state.steppedAt) * ticksASecond) / 1000));
}

/** @param {number} tick */
export function clockOf(tick) {
  return durationOf(Math.floor(tick / (state.opening?.tick_rate ?? 1)));
}

/** @param {number} seconds */
export function durationOf(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const pad = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(seconds % 60)}`;
}
