// A notice over the field, for a moment.

import { byId, sentence } from "../dom.js";
import { playSound } from "../sound.js";

const TOAST_MS = 3000;

let timer = 0;

/**
 * @param {string} text
 * @param {"problem" | "alarm" | "news"} sort
 */
export function toast(text, sort = "problem") {
  const element = Object.assign(byId("toast"), { textContent: sentence(text), className: `is-${sort}` });
  // Showing it anew puts it above any dialog.
  element.togglePopover(false);
  element.togglePopover(true);
  if (sort !== "news") playSound(sort === "alarm" ? "alarm" : "refusal");
  clearTimeout(timer);
  timer = setTimeout(() => element.togglePopover(false), TOAST_MS);
}
