// The lobby, the result, the help, and the question before a surrender.

import { byId, fill, make, setText, typed } from "../dom.js";
import { swatch } from "../draw/palette.js";
import { act } from "../link.js";
import { clockOf, me, nameOf, on, state } from "../state.js";

/** @import { End, Status } from "../types.js" */

const KEYS = {
  primer: [
    ["Left click or drag", "Select units or a building"],
    ["Right click", "Move, attack, gather, or set a rally point"],
    ["Buttons on the right", "Build and train. Each shows its key."],
    ["Arrows, wheel", "Look around, and zoom"],
  ],
  player: [
    ["Right drag", "Move in formation, facing the way you drag"],
    ["Shift", "Queue an order, or add to the selection"],
    ["Double click", "Select all of that kind on screen"],
    ["Ctrl + digit", "Keep the selection as a group. Shift adds to it."],
    ["Digit", "Select that group. Twice looks at it."],
    ["Space, Home", "Look at the last alarm, or at your base"],
    ["Middle drag", "Look around. So does the window's edge."],
    ["Enter", "Chat"],
    ["F9", "Pause"],
  ],
  watcher: [
    ["Drag, arrows", "Look around"],
    ["Wheel, Home", "Zoom, and see the whole map"],
    ["Click, Shift + drag", "Inspect a unit, or count several"],
    ["A player's name", "Look through that player's fog"],
  ],
  replay: [
    ["Space", "Play or pause"],
    [", and .", "One tick back or on"],
    ["[ and ]", "Ten seconds back or on"],
    ["+ and -", "Faster or slower"],
    ["Marks on the timeline", "Orange: battles. White: drops and surrenders."],
  ],
};

/** @type {Record<string, string | undefined>} */
const DECIDED_BY = {
  elimination: "by elimination",
  tick_limit: "on points",
  objective: "by the objective",
  surrender: "by a surrender",
  forfeit: "by a forfeit",
  kick: "by an admin's kick",
};

const [lobby, result, confirm, help] = ["lobby", "result", "confirm", "help"].map((id) => typed(id, HTMLDialogElement));
let hasShownResult = false;

/** @param {string[][]} rows */
function keyList(rows) {
  return make(
    "dl",
    {},
    ...rows.flatMap(([keys, meaning]) => [make("dt", {}, make("kbd", {}, keys)), make("dd", {}, meaning)]),
  );
}

export function showHelp() {
  const rows =
    me() === null
      ? [...KEYS.watcher, ...(state.status?.mode === "replay" ? KEYS.replay : [])]
      : [...KEYS.primer, ...KEYS.player];
  byId("keys").replaceChildren(keyList(rows));
  help.showModal();
}

/**
 * @param {number} player
 * @param {string} name
 * @param {(string | false)[]} remarks
 */
function row(player, name, remarks) {
  const remark = make("span", { className: "dim figure" }, remarks.filter(Boolean).join(" · "));
  return make("li", {}, swatch(player), make("bdi", { className: "name" }, name), remark);
}

/** @param {Status} status */
function showLobby({ mode, seats }) {
  const { game, map, teams = [] } = state.opening ?? {};
  const open = seats.filter(({ name, bot, open }) => open || (!name && !bot)).length;
  setText("lobby-title", mode === "offline" ? "Ready when you are" : "Lobby");
  const full =
    me() === null ? "Spectators follow with a delay, usually 30 s, so it may have begun." : "Waiting for the start.";
  const waiting = open > 0 ? `Waiting for ${open} more ${open === 1 ? "player" : "players"}.` : full;
  setText("lobby-text", `A match of ${game} on ${map?.name}. ${mode === "offline" ? "" : waiting}`);
  setText("advice", state.opening?.legend?.advice ?? "");
  const hasTeams = new Set(teams).size < teams.length;
  fill(byId("seats"), [seats, me()], () =>
    seats.map(({ name, bot, connected, open }, player) =>
      row(player, name ? nameOf(player) : "Open seat", [
        player === me() && "you",
        bot && "bot",
        !!name && !bot && !connected && (open ? "open" : "away"),
        hasTeams && `team ${teams[player]}`,
      ]),
    ),
  );
}

/**
 * @param {End} end
 * @param {Status["replay"]} replay
 */
function showResult({ ticks, outcome, aborted, decided_by, taken_over_at }, replay) {
  const [seat, winners] = [me(), outcome?.winners ?? []];
  const personal = seat === null ? "The match is over" : winners.includes(seat) ? "Victory" : "Defeat";
  setText("verdict", !outcome ? "The match was stopped" : winners.length === 0 ? "A draw" : personal);
  const how = DECIDED_BY[decided_by ?? ""] ?? "";
  const takeover = typeof taken_over_at === "number" ? ` It took over from another at ${clockOf(taken_over_at)}.` : "";
  const who = winners.length > 0 ? `${winners.map(nameOf).join(" and ")} won` : "It ended";
  setText("conclusion", (outcome ? `${who} ${how} after ${clockOf(ticks)}.` : `${aborted}`) + takeover);
  fill(byId("scores"), [outcome, state.status?.seats], () =>
    (outcome?.scores ?? []).map((score, player) =>
      row(player, nameOf(player), [winners.includes(player) && "winner", `${score} points`]),
    ),
  );
  const kept = replay?.file
    ? `The replay is saved as ${replay.file}.`
    : `The replay could not be ${replay?.is_there ? "saved" : "fetched"}: ${replay?.problem}`;
  const withheld =
    "The match may be resumed, so the host keeps its replay. Once an admin releases it, phalanx replay fetch gets it.";
  setText("kept", replay ? (replay.is_withheld ? withheld : kept) : "Fetching the replay…");
  byId("download").hidden = byId("review").hidden = !replay?.is_there;
}

function follow() {
  const { status, opening, lost } = state;
  const isLobby = status?.phase === "lobby" && !!opening && !lost && status.connected !== false;
  if (isLobby) showLobby(status);
  if (isLobby && !lobby.open) lobby.showModal();
  if (!isLobby) lobby.close();

  const end = status?.phase === "ended" ? status.end : null;
  byId("show-result").hidden = !end;
  if (!end) return result.close();
  showResult(end, status?.replay);
  confirm.close();
  if (!hasShownResult) result.showModal();
  hasShownResult = true;
}

export function startDialogs() {
  byId("primer").append(keyList(KEYS.primer));
  // There is nothing to do behind the lobby, so Escape must not leave one there.
  lobby.onclose = follow;
  const clicks = {
    start: () => act("play"),
    review: () => act("review"),
    surrender: () => confirm.showModal(),
    stay: () => confirm.close(),
    "give-up": () => {
      confirm.close();
      act("surrender");
    },
    "show-result": () => result.showModal(),
    "close-result": () => result.close(),
    "show-help": showHelp,
    "close-help": () => help.close(),
  };
  for (const [id, onclick] of Object.entries(clicks)) byId(id).onclick = onclick;
  on(["status", "opening", "log"], follow);
}
