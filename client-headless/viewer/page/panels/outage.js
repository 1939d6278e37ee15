// The wait after an outage: who is missing, for how long the match waits, and the button to go on without them.

import { byId, listFormat, setText, typed } from "../dom.js";
import { act } from "../socket.js";
import { durationOf, isDelayed, isOut, me, nameOf, on, state } from "../state.js";

/** @param {number | null} seconds */
function deadlineOf(seconds) {
  return seconds === null ? "" : `In ${durationOf(seconds)} the match is abandoned, with no winner.`;
}

function show() {
  const { status, lost } = state;
  const outage = status?.connected && !lost && !isDelayed() ? status.outage : null;
  byId("outage").hidden = !outage;
  if (!outage) return;
  const agreed = outage.agreed.length > 0 ? `${listFormat.format(outage.agreed.map(nameOf))} agreed to go on.` : "";
  setText("outage-title", `Waiting for ${listFormat.format(outage.missing.map(nameOf))}`);
  setText("outage-text", `The clock is stopped after an outage. ${deadlineOf(outage.seconds_left)} ${agreed}`.trim());
  const seat = me() ?? -1;
  typed("continue", HTMLButtonElement).disabled = isOut(seat) || [...outage.agreed, ...outage.missing].includes(seat);
}

export function startOutage() {
  byId("continue").onclick = () => act("continue");
  on(["status"], show);
}
