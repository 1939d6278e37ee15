// The screen before a match: a host's lobby, or the start screen of an offline match.

import { byId, fill, make, onClicks, sentence, setText, typed } from "../dom.js";
import { act } from "../socket.js";
import { clockOf, me, nameOf, on, optionsOf, state, teamOf } from "../state.js";
import { describeStall } from "./banner.js";
import { choiceFields, choiceSeats } from "./match_choice.js";
import { describeStored } from "./menu.js";
import { seatRow } from "./seat_row.js";

/** @import { Menu, Status } from "../types.js" */

const lobby = typed("lobby", HTMLDialogElement);

/** @param {Status} status */
function describeLobby({ seats, feed }) {
  const open = seats.filter(({ name, bot, open }) => open || (!name && !bot)).length;
  if (open > 0) return `Waiting for ${open} more ${open === 1 ? "player" : "players"}.`;
  if (seats.some(({ connected, ready }) => connected && !ready)) return "Waiting for everybody's screen to be open.";
  if (!feed?.delay_s) return "Waiting for the start.";
  return describeStall() || `You watch ${feed.delay_s} s behind, so the picture starts that long after the match.`;
}

/** @param {Status} status */
function showSeats({ seats }) {
  fill(byId("seats"), [seats, me(), state.opening?.teams, state.opening?.options], () =>
    seats.map(({ name, bot, connected, open, ready }, player) =>
      seatRow(player, name ? nameOf(player) : bot ? "Bot" : "Open seat", [
        player === me() && "you",
        bot && !!name && "bot",
        !!name && !bot && !connected && (open ? "open" : "away"),
        connected && !ready && "screen not open",
        teamOf(player),
        optionsOf(player),
      ]),
    ),
  );
}

/** @param {Menu} menu */
function showChoices(menu) {
  const facts = [menu.choice, state.legend.difficulties];
  fill(byId("choices"), facts, () => choiceFields(menu));
  fill(byId("seats"), facts, () => choiceSeats(menu));
}

/** @param {Menu["hosts"]} hosts */
function showHosts(hosts) {
  fill(byId("hosts"), hosts, () =>
    hosts.map(({ name, address, url }) =>
      make(
        "li",
        {},
        make("bdi", { className: "name" }, name),
        make("span", { className: "dim" }, `a host on your network, at ${address}`),
        make("button", { ariaLabel: `Join ${name}`, onclick: () => act("join_host", { url }) }, "Join"),
      ),
    ),
  );
}

/** @param {Status} status */
function show(status) {
  const { opening, menu, frame } = state;
  const tick = frame?.header.tick ?? 0;
  const [isOffline, match] = [status.mode === "offline", `A match of ${opening?.game} on ${opening?.map.name}`];
  const isNew = isOffline && tick === 0;
  setText("lobby-title", isNew ? "New match" : isOffline ? "Ready when you are" : "Lobby");
  setText(
    "lobby-text",
    isNew ? "" : isOffline ? `${match}, at ${clockOf(tick)}.` : `${match}. ${describeLobby(status)}`,
  );
  setText("advice", state.legend.advice);
  byId("choices").hidden = !isNew;
  if (isNew && menu) showChoices(menu);
  else showSeats(status);

  showHosts(isNew && menu ? menu.hosts : []);
  const newest = isNew ? menu?.stored[0] : undefined;
  byId("unfinished").hidden = !newest;
  setText("unfinished-text", newest ? describeStored(newest) : "");
  setText("choice-problem", isOffline && menu?.problem ? sentence(menu.problem) : "");
  typed("start", HTMLButtonElement).disabled = !!menu?.problem;
}

function follow() {
  const { status, frame, lost } = state;
  const isLobby = status?.phase === "lobby" && !lost && status.connected !== false;
  if (!isLobby) return lobby.close();
  // While a choice changes the match behind it, the screen stays as it is.
  if (!frame) return;
  show(status);
  if (!lobby.open) lobby.showModal();
}

export function startLobby() {
  // There is nothing to do behind the lobby, so Escape must not leave one there.
  lobby.onclose = follow;
  onClicks({ start: () => act("play"), "continue-newest": () => act("load", { file: state.menu?.stored[0].file }) });
  on(["status", "frame", "menu"], follow);
}
