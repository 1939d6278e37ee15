// Notices over the field: a banner while something lasts, and a toast for a moment.

import { byId } from "../dom.js";
import { amOut, me, nameOf, on, state } from "../state.js";

const TOAST_MS = 3000;
/** A seek shows a notice only if it takes longer than this. */
const SLOW_SEEK_MS = 400;

let toastTimer = 0;
let seekTimer = 0;

/**
 * @param {string} text
 * @param {"problem" | "news"} sort
 */
export function toast(text, sort = "problem") {
  const element = Object.assign(byId("toast"), { textContent: text.replaceAll("`", ""), hidden: false });
  element.style.color = sort === "news" ? "inherit" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS);
}

function news() {
  const { status, survey, lost } = state;
  if (status?.phase === "failed") return `The connection has ended: ${status.fault}`;
  if (lost || !status) return lost;
  if (status.mode === "replay") {
    const fault = survey?.fault ?? status.fault;
    return fault && `This replay does not verify: ${fault}`;
  }
  if (status.phase === "ended") return null;
  if (!status.connected) return "The connection to the host is lost. Reconnecting… Your orders are kept.";
  // The wait has a panel of its own, unless something else holds the match too.
  if (status.outage && status.outage.seconds_left !== null) return null;
  if (status.held) return `The host has paused the match: ${status.held}`;
  if (status.paused_by === me() && me() !== null) return "Paused. Press F9 to go on.";
  if (typeof status.paused_by === "number") return `${nameOf(status.paused_by)} has paused the match.`;
  return amOut() ? "You are out. The match goes on without you." : null;
}

/** @param {string | null | undefined} text */
function show(text) {
  const banner = byId("banner");
  if (banner.textContent !== (text ?? "")) Object.assign(banner, { textContent: text ?? "", hidden: !text });
}

export function startNotices() {
  on(["status", "frame", "survey"], () => {
    const isSeeking = typeof state.status?.seeking === "number" && !state.lost;
    if (isSeeking) return void (seekTimer ||= setTimeout(() => show("Seeking…"), SLOW_SEEK_MS));
    clearTimeout(seekTimer);
    seekTimer = 0;
    show(news());
  });
}
