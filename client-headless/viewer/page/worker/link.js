// What the page's address asks for, and what the browser remembers of its player. Secrets are only ever in the fragment.

import { RUNTIME } from "../runtime.js";

/**
 * @typedef {object} OpenRequest
 * @property {string | null} url
 * @property {boolean} is_replay
 * @property {string} identity
 * @property {string} name
 * @property {string | null} password
 * @property {string | null} token
 * @property {string | null} ticket
 */

export const link = new URLSearchParams(location.hash.slice(1));

/** The player's private key, which is made on first use. */
export function identity() {
  const seed = Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0"));
  if (!localStorage.getItem("identity")) localStorage.setItem("identity", `phalanx-identity-1 ${seed.join("")}`);
  return localStorage.getItem("identity") ?? "";
}

/** The link as a URL of the protocol, if it names a host. The browser reaches that through the page's own server. */
function hostUrl() {
  const [host, match, watch] = ["host", "match", "watch"].map((name) => link.get(name));
  if (RUNTIME !== "host" || !host) return null;
  return `phalanx://${location.host}${match ? `/${match}` : ""}${watch ? `?watch=${watch}` : ""}#${host}`;
}

/**
 * @param {boolean} isReplay
 * @returns {OpenRequest}
 */
export function openRequest(isReplay) {
  return {
    url: hostUrl(),
    is_replay: isReplay,
    identity: identity(),
    name: localStorage.getItem("name") ?? "",
    password: sessionStorage.getItem(`password ${link.get("host")}`) ?? link.get("password"),
    token: link.get("token"),
    ticket: link.get("ticket"),
  };
}
