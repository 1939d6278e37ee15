// State that survives a reload. Its key is the path, which has a new token for each run of the program, and what the link opens.

import { linkTarget } from "./worker/link.js";

const PREFIX = `${location.pathname} ${linkTarget} `;

/**
 * @param {string} name
 * @returns {unknown}
 */
export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {() => unknown} value Asked for when the page is left.
 */
export function remember(name, value) {
  addEventListener("pagehide", () => {
    try {
      sessionStorage.setItem(PREFIX + name, JSON.stringify(value()));
    } catch {
      // Storage is off or full. The match goes on without it.
    }
  });
}
