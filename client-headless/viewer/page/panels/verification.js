// What is known of a replay: whether it verifies, and which host has signed it.

import { byId, setText } from "../dom.js";
import { on, state } from "../state.js";
import { link } from "../worker/link.js";

/** @import { Status } from "../types.js" */

/** Whether the link names a host, and the replay is not signed by that. */
function contradictsLink(/** @type {Status} */ { signer }) {
  return link.has("host") && link.get("host")?.toLowerCase() !== signer;
}

/** @param {Status} status */
export function describeSigner(status) {
  const signature = status.signer
    ? `It is signed by the host with the fingerprint ${status.signer}.`
    : "It is unsigned, so anyone could have made it.";
  if (!link.has("host")) return signature;
  return `${signature} That is ${contradictsLink(status) ? "not " : ""}the host that the link names.`;
}

/** @param {Status} status */
function summarise(status) {
  if (status.problem) return "Not verified";
  if (contradictsLink(status)) return "Not signed by the link's host";
  if (!status.is_verified) return status.end ? "Checking…" : "";
  return status.signer ? `Consistent, signed by ${status.signer.slice(0, 8)}…` : "Consistent, unsigned";
}

export function startVerification() {
  on(["status"], () => {
    const status = state.status?.mode === "replay" && !state.status.is_review ? state.status : null;
    setText("verification", status ? summarise(status) : "");
    byId("verification").title = status && !status.problem ? describeSigner(status) : "";
    byId("verification").className = status && (status.problem || contradictsLink(status)) ? "warning" : "dim";
  });
}
