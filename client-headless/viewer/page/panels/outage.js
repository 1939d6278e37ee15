// The wait after an outage: who is missing, for how long the match waits, and the button to go on without them.

import { byId, setText, typed } from "../dom.js";
import { act } from "../link.js";
import { amOut, me, nameOf, on, state } from "../state.js";

const names = new Intl.ListFormat("en");

/** @param {number | null} seconds */
function deadlineOf(seconds) {
  if (seconds === null) return "";
  const left = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return `In ${left} the match is abandoned, with no winner.`;
}

function show() {
  const { status, lost } = state;
  const outage = status?.connected && !lost ? status.outage : null;
  byId("outage").hidden = !outage;
  if (!outage) return;
  const agreed = outage.agreed.length > 0 ? `${names.format(outage.agreed.map(nameOf))} agreed to go on.` : "";
  setText("outage-title", `Waiting for ${names.format(outage.missing.map(nameOf))}`);
  setText("outage-text", `The clock is stopped after an outage. ${deadlineOf(outage.seconds_left)} ${agreed}`.trim());
  const seat = me() ?? -1;
  typed("continue", HTMLButtonElement).disabled = amOut() || [...outage.agreed, ...outage.missing].includes(seat);
}

export function startOutage() {
  byId("continue").onclick = () => act("continue");
  on(["status"], show);
}
