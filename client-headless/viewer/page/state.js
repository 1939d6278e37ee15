// The page's shared state, and the events that announce its changes.

/** @import { Frame } from "./frame.js" */
/** @import { Fields, Note, Opening, Status, Survey } from "./types.js" */

export const state = {
  /** @type {Opening | null} */
  opening: null,
  /** @type {Status | null} */
  status: null,
  /** @type {Frame | null} */
  frame: null,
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

/** @typedef {"opening" | "status" | "frame" | "survey" | "log" | "selection" | "choice" | "command" | "view"} Topic */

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

/** Whether we play, and have been defeated. */
export function amOut() {
  return state.frame?.header.detail.defeated?.includes(me() ?? -1) ?? false;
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
  const seconds = Math.floor(tick / (state.opening?.tick_rate ?? 1));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const pad = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(seconds % 60)}`;
}
