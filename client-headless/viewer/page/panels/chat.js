// The chat, and the session's events.

import { openClub } from "../club/screen.js";
import { byId, fill, make, setText, typed, words } from "../dom.js";
import { swatch } from "../draw/palette.js";
import { act } from "../socket.js";
import { me, nameOf, on, state, teamOf } from "../state.js";
import { toast } from "./toast.js";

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

const [form, line] = [byId("chat"), typed("line", HTMLInputElement)];
let isForTeam = false;

/**
 * Returns who a note is about, what it says, and any remark on a line that has not been delivered.
 * @param {Note} note
 */
function partsOf({ event, player, text, audience, reason, vote, by, passed }) {
  const who = player === undefined ? "The host" : nameOf(player);
  const said = `${audience === "team" ? " (team)" : ""}: ${text}`;
  if (event === "chat" || event === "announced") return [who, said];
  if (event === "chat_failed") return [who, said, ` Not delivered: ${reason}.`];
  if (event === "chat_unsent")
    return [who, said, state.status?.connected ? " Sending…" : " Waiting for the connection…"];
  const fate = vote === "kick" ? "be kicked" : "be replaced by a bot";
  if (event === "vote_called") return [who, ` is to ${fate}, if the vote that ${nameOf(by ?? 0)} called passes.`];
  if (event === "vote_ended")
    return [who, passed ? ` is to ${fate}, by a vote.` : ` is not to ${fate}: the vote failed.`];
  if (event === "saved") return ["Saved", ` as ${text}.`];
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
  const unsent = (state.status?.unsent_chat ?? []).map((it) => ({
    ...it,
    event: "chat_unsent",
    tick,
    player: me() ?? undefined,
  }));
  // Offline, nobody else is there to be told of a pause.
  const silent = state.status?.mode === "offline" ? ["refused", "paused", "unpaused"] : ["refused", "identified"];
  const notes = [...all.filter(({ event }) => !silent.includes(event)), ...unsent].slice(-MAX_LINES);
  const lines = notes.map((note) => ({
    player: note.player,
    parts: partsOf(note),
    isOld: tick - note.tick > SHOWN_SECONDS * rate,
  }));
  fill(byId("log"), lines, () =>
    lines.map(({ player, parts: [who, what, remark], isOld }) =>
      make(
        "li",
        { className: isOld ? "is-old" : "" },
        player !== undefined && swatch(player),
        make("b", {}, make("bdi", {}, who)),
        what,
        remark && make("i", { className: "warning" }, remark),
      ),
    ),
  );
}

/** @param {boolean} forTeam */
function setAudience(forTeam) {
  const hasAllies = teamOf(me() ?? 0) !== false;
  isForTeam = forTeam && hasAllies;
  byId("audience").hidden = !hasAllies;
  setText("audience", isForTeam ? "To team" : "To all");
  line.focus();
}

export function openChat() {
  if (state.status?.mode === "replay") return;
  if (state.status?.in_club && state.status.phase === "ended") return openClub();
  if (me() === null) return toast("A spectator can't chat.");
  form.hidden = false;
  setAudience(isForTeam);
}

/** Closes the chat, and says whether it was open. */
export function closeChat() {
  const wasOpen = !form.hidden;
  [form.hidden, line.value] = [true, ""];
  line.blur();
  return wasOpen;
}

export function startChat() {
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!line.value.trim() || act("chat", { text: line.value.toWellFormed(), team: isForTeam })) closeChat();
  };
  line.onkeydown = (event) => {
    if (event.key === "Escape") closeChat();
    if (event.key !== "Tab") return;
    event.preventDefault();
    setAudience(!isForTeam);
  };
  byId("audience").onclick = () => setAudience(!isForTeam);
  on(["reset"], closeChat);
  on(["log", "status", "frame", "survey"], show);
  /** @type {Note | undefined} */
  let lastRefusal;
  on(["log"], () => {
    const last = state.log.findLast(({ event }) => event === "refused");
    const isRecent = last && state.frame && state.frame.header.tick - last.tick < 2 * (state.opening?.tick_rate ?? 0);
    if (isRecent && last !== lastRefusal) toast(`${last.reason}`);
    lastRefusal = last;
  });
}
