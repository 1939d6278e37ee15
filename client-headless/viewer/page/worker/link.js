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

/**
 * Makes another key the player's. The one that was there is kept as `identity.old-N`.
 * @param {string} text
 * @returns {boolean} Whether the text is a key.
 */
export function replaceIdentity(text) {
  if (!/^phalanx-identity-1 [0-9a-f]{64}$/i.test(text)) return false;
  let number = 1;
  while (localStorage.getItem(`identity.old-${number}`)) number++;
  localStorage.setItem(`identity.old-${number}`, identity());
  localStorage.setItem("identity", text);
  localStorage.removeItem("name");
  return true;
}

/** The link as a URL of the protocol, if it names a host. The browser reaches that through the page's own server. */
function hostUrl() {
  const [host, match, watch] = [link.get("host"), link.get("match"), link.get("watch") ?? link.get("replay_key")];
  if (RUNTIME !== "host" || !host) return null;
  return `phalanx://${location.host}${match ? `/${match}` : ""}${watch ? `?watch=${watch}` : ""}#${host}`;
}

/**
 * @param {boolean} hasFile Whether the page has a replay to open, in place of what the link names.
 * @returns {OpenRequest}
 */
export function openRequest(hasFile) {
  return {
    url: hasFile ? null : hostUrl(),
    is_replay: hasFile || (link.has("replay_key") && hostUrl() !== null),
    identity: identity(),
    name: localStorage.getItem("name") ?? "",
    password: sessionStorage.getItem(`password ${link.get("host")}`) ?? link.get("password"),
    token: link.get("token"),
    ticket: link.get("ticket"),
  };
}
