// The chat, and the session's events.

import { byId, fill, make, typed, words } from "../dom.js";
import { swatch } from "../draw/palette.js";
import { act } from "../link.js";
import { nameOf, on, state } from "../state.js";
import { toast } from "./notices.js";

/** @import { Note } from "../types.js" */

const SHOWN_SECONDS = 15;
const MAX_LINES = 10;

/** @type {Record<string, string | undefined>} */
const DEEDS = {
  player_joined: "joined.",
  player_left: "lost the connection.",
  player_rejoined: "is back.",
  desync: "fell out of step with the host.",
  repaired: "is in step again.",
  paused: "paused the match.",
  unpaused: "ended the pause.",
  surrendered: "surrendered.",
  forfeited: "forfeits.",
  bot_failed: "forfeits, because its program failed.",
  outage_began: "stopped the clock after an outage.",
  agreed_to_continue: "agreed to go on without those who are missing.",
  outage_ended: "goes on with the match.",
  bot_took_over: "stayed away, and a bot takes over.",
  held: "paused the match.",
  released: "goes on with the match.",
  resumed: "resumed the match after a restart.",
  admin_paused: "paused the match.",
  admin_unpaused: "ended the pause.",
  kicked: "was sent away by an admin.",
  taken_over: "took over from a replay.",
};

/** @param {Note} note */
function partsOf({ event, player, text, audience }) {
  const who = player === undefined ? "The host" : nameOf(player);
  if (event === "chat" || event === "announced") return [who, `${audience === "team" ? " (team)" : ""}: ${text}`];
  return [who, ` ${DEEDS[event] ?? words(event)}`];
}

/** @param {Note} note */
export function sentenceOf(note) {
  return partsOf(note).join("");
}

function show() {
  const [tick, rate] = [state.frame?.header.tick ?? 0, state.opening?.tick_rate ?? 1];
  const all =
    state.status?.mode === "replay"
      ? (state.survey?.notes ?? []).filter((note) => note.tick > 0 && note.tick <= tick)
      : state.log;
  const notes = all.filter(({ event }) => event !== "refused").slice(-MAX_LINES);
  const lines = notes.map((note) => ({
    player: note.player,
    parts: partsOf(note),
    isOld: tick - note.tick > SHOWN_SECONDS * rate,
  }));
  fill(byId("log"), lines, () =>
    lines.map(({ player, parts: [who, what], isOld }) =>
      make(
        "li",
        { className: isOld ? "is-old" : "" },
        player !== undefined && swatch(player),
        make("b", {}, make("bdi", {}, who)),
        what,
      ),
    ),
  );
}

export function openChat() {
  const teams = state.opening?.teams ?? [];
  byId("audience").hidden = new Set(teams).size === teams.length;
  byId("chat").hidden = false;
  byId("line").focus();
}

export function startChat() {
  const [form, line] = [byId("chat"), typed("line", HTMLInputElement)];
  const close = () => {
    [form.hidden, line.value] = [true, ""];
    line.blur();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (line.value.trim())
      act("chat", { text: line.value.toWellFormed(), team: typed("audience", HTMLSelectElement).value === "team" });
    close();
  };
  form.onkeydown = ({ key }) => void (key === "Escape" && close());
  on(["log", "frame", "survey"], show);
  on(["log"], () => {
    const last = state.log.at(-1);
    const isRecent = last && state.frame && state.frame.header.tick - last.tick < 2 * (state.opening?.tick_rate ?? 0);
    if (isRecent && last.event === "refused") toast(`${last.reason}.`);
  });
}
