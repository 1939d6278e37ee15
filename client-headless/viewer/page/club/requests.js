// Sending the user's actions in a club.

import { act } from "../socket.js";

/**
 * Has the program do something in the club.
 * @param {string} action
 * @param {object} [fields]
 */
export function actInClub(action, fields) {
  return act("club", { action: { do: action, ...fields } });
}

/**
 * Sends a request to the club's host.
 * @param {string} name
 * @param {object} [fields]
 */
export function ask(name, fields) {
  return actInClub("request", { request: { ask: name, ...fields } });
}
