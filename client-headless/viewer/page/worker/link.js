// What the page's address asks for, and what the browser remembers of its player. Secrets are only ever in the fragment.

import { RUNTIME } from "../runtime.js";
import { siteStore, tabStore } from "./stores.js";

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

/** What the link opens, as a key for what is remembered about that. */
export const linkTarget = ["host", "match", "replay"].map((name) => link.get(name) ?? "").join(" ");

/**
 * Keeps what the player has typed, for after a reload. What is empty leaves the earlier value.
 * @param {string} name
 * @param {string} password
 */
export function rememberLogin(name, password) {
  if (name.trim()) siteStore.set("name", name);
  if (password.trim()) tabStore.set(`password ${linkTarget}`, password.trim());
}

/** The player's private key, which is made on first use. */
export function identity() {
  const seed = Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0"));
  if (!siteStore.get("identity")) siteStore.set("identity", `phalanx-identity-1 ${seed.join("")}`);
  return siteStore.get("identity") ?? "";
}

/**
 * Makes another key the player's. The one that was there is kept as `identity.old-N`.
 * @param {string} text
 * @returns {boolean} Whether the text is a key.
 */
export function replaceIdentity(text) {
  if (!/^phalanx-identity-1 [0-9a-f]{64}$/i.test(text)) return false;
  let number = 1;
  while (siteStore.get(`identity.old-${number}`)) number++;
  siteStore.set(`identity.old-${number}`, identity());
  siteStore.set("identity", text);
  siteStore.set("name", "");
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
 * @param {boolean} isClosed Whether the link's match has turned out to be over.
 * @returns {OpenRequest}
 */
export function openRequest(hasFile, isClosed) {
  return {
    url: hasFile ? null : hostUrl(),
    is_replay: hasFile || isClosed || (link.has("replay_key") && hostUrl() !== null),
    identity: identity(),
    name: siteStore.get("name") ?? "",
    password: tabStore.get(`password ${linkTarget}`) ?? link.get("password"),
    token: link.get("token"),
    ticket: link.get("ticket"),
  };
}
