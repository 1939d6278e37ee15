// The banner over the field, which explains a state for as long as it lasts.

import { byId, listFormat, onClicks, sentence, setText } from "../dom.js";
import { RUNTIME } from "../runtime.js";
import { clockOf, durationOf, isDelayed, isOut, me, nameOf, on, state } from "../state.js";

/** @import { Problem, Status } from "../types.js" */
/** @typedef {{text: string, detail?: string, canDismiss?: boolean}} Notice */

/** A seek shows a notice only if it takes longer than this. */
const SLOW_SEEK_MS = 400;

/** @type {Record<string, string | undefined>} */
const STALLS = {
  player_pause: "A player has paused the match.",
  host_pause: "The host has paused the match.",
  outage: "The match waits for its players after an outage.",
};

let seekTimer = 0;
let dismissed = "";

/** @param {Problem} problem */
export function describeProblem({ kind, good_to }) {
  const time = clockOf(good_to);
  /** @type {Record<string, string | undefined>} */
  const texts = {
    cut_short: `This replay is cut short at ${time}, so it has no result.`,
    damaged: `This replay is damaged after ${time}, and plays only up to there.`,
    forged: `This replay is forged: it was changed after its host had signed it. It plays up to ${time}.`,
    diverged: `This replay does not verify: after ${time}, its orders lead to another match than it records.`,
    false_result: `This replay does not verify: the match does not end at ${time} as it claims.`,
  };
  return texts[kind] ?? `This program can't play this replay beyond ${time}.`;
}

/** Why a spectator's picture stands still, if the match does. */
export function describeStall() {
  const stall = state.status?.feed?.stall;
  return stall && `${STALLS[stall] ?? "The match has stopped."} The picture goes on when it does.`;
}

/** @param {Status} status */
function describePause({ paused_by, pause_seconds_left, held, outage }) {
  // The wait has a panel of its own, unless something else holds the match too.
  if (outage && outage.seconds_left !== null) return "";
  if (held) return sentence(`The host has paused the match: ${held}`);
  if (typeof paused_by !== "number") return "";
  const left = typeof pause_seconds_left === "number" ? ` It goes on in ${durationOf(pause_seconds_left)}.` : "";
  return paused_by === me()
    ? `Paused.${left} Press F9 to resume.`
    : `${nameOf(paused_by)} has paused the match.${left}`;
}

/** @param {Status} status */
function describeSurrenders({ seats, playing }) {
  const players = seats.flatMap(({ is_resigning }, player) => (is_resigning && !playing ? [player] : []));
  if (players.length === 0) return "";
  const who = listFormat.format(players.map((player) => (player === me() ? "You" : nameOf(player))));
  return `${who} surrendered, which takes effect when the match goes on.`;
}

/** @returns {Notice | null} */
function currentNotice() {
  const { status, lost, opening } = state;
  if (status?.phase === "failed") return { text: sentence(`The connection has ended: ${status.fault}`) };
  if (lost) return { text: lost };
  if (!status && RUNTIME !== "program") return { text: "Loading the game…" };
  if (status?.is_loading) return { text: "Loading the match…" };
  if (!status || !opening || status.phase === "ended") return null;
  const { problem, is_save, last_tick = 0 } = status;
  if (problem) return { text: describeProblem(problem), detail: sentence(problem.detail), canDismiss: true };
  if (is_save)
    return {
      text: `This is a saved match. It plays up to ${clockOf(last_tick)}, where it was saved.`,
      canDismiss: true,
    };
  if (status.connected === false) {
    return {
      text: `The connection to the host is lost. Reconnecting…${me() === null ? "" : " Your orders are kept."}`,
    };
  }
  const text = isDelayed() ? describeStall() : `${describePause(status)} ${describeSurrenders(status)}`.trim();
  if (text) return { text };
  return isOut(me()) ? { text: "You are out. The match goes on without you.", canDismiss: true } : null;
}

/** @param {Notice | null} notice */
function show(notice) {
  const { text = "", detail = "", canDismiss = false } = notice ?? {};
  byId("banner").hidden = text === "" || text === dismissed;
  setText("banner-text", text);
  setText("banner-detail", detail);
  byId("banner-details").hidden = detail === "";
  byId("dismiss").hidden = !canDismiss;
}

export function startBanner() {
  onClicks({
    dismiss: () => {
      dismissed = byId("banner-text").textContent;
      show(currentNotice());
    },
  });
  show(currentNotice());
  on(["reset"], () => (dismissed = ""));
  on(["status", "opening", "frame"], () => {
    const isSeeking = typeof state.status?.seeking === "number" && !state.lost;
    if (isSeeking) return void (seekTimer ||= setTimeout(() => show({ text: "Seeking…" }), SLOW_SEEK_MS));
    clearTimeout(seekTimer);
    seekTimer = 0;
    show(currentNotice());
  });
}
