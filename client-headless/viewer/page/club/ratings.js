// The leaderboards, and a player's past matches.

import { byId, dateFormat, fill, listFormat, make, onClicks, setText, typed } from "../dom.js";
import { durationOf, on, state } from "../state.js";
import { ask } from "./requests.js";

/** @import { ClubView, Mode, PastMatch, Room } from "./types.js" */

/** @type {Record<Mode, string>} */
export const MODES = { duel: "Duel", teams: "Teams", free_for_all: "Free for all" };

const dialog = typed("ratings", HTMLDialogElement);
/** @type {{mode: string} | {key: string, name: string}} */
let subject = { mode: "duel" };

/**
 * The kind of match that a room's teams make.
 * @param {Room} room
 * @returns {Mode}
 */
export function modeOf({ seats }) {
  if (new Set(seats.map(({ team }) => team)).size < seats.length) return "teams";
  return seats.length > 2 ? "free_for_all" : "duel";
}

/**
 * A player's name, which opens its past matches.
 * @param {string} key
 * @param {string} name
 */
export function playerLink(key, name) {
  const onclick = () => ask("history", { player: key }) && open({ key, name });
  return make("button", { className: "link name", title: `${name}: past matches`, onclick }, make("bdi", {}, name));
}

/** @param {string} [chosen] By default, the mode of our room. */
export function showLeaderboard(chosen) {
  const room = state.club?.view?.room;
  const mode = chosen ?? (room ? modeOf(room) : "duel");
  if (ask("leaderboard", { mode })) open({ mode });
}

/** @param {typeof subject} next */
function open(next) {
  subject = next;
  if (!dialog.open) dialog.showModal();
  show();
}

/**
 * @param {string[]} headings
 * @param {HTMLTableRowElement[] | undefined} rows Undefined until the host has answered.
 * @param {string} none The text for no rows.
 */
function table(headings, rows, none) {
  if (!rows?.length) return [make("tr", {}, make("td", { className: "dim" }, rows ? none : "Loading…"))];
  return [make("tr", {}, ...headings.map((text) => make("th", {}, text))), ...rows];
}

/** @param {(Node | string)[]} cells */
function row(...cells) {
  return make("tr", {}, ...cells.map((cell) => make("td", { className: "figure" }, cell)));
}

/**
 * @param {ClubView} view
 * @param {string} mode
 */
function leaderboardRows({ leaderboard, me }, mode) {
  const rows = (leaderboard?.[0] === mode ? leaderboard[1] : undefined)?.map(({ key, name, rating, wins }, place) =>
    Object.assign(row(`${place + 1}`, playerLink(key, name), `${rating.points}`, `${rating.matches}`, `${wins}`), {
      className: key === me?.key ? "is-me" : "",
    }),
  );
  return table(["", "Player", "Points", "Matches", "Wins"], rows, "No rated match of this kind has been played.");
}

/**
 * @param {PastMatch} match
 * @param {string} key
 */
function pastMatchRow({ started, seconds, map, has_result, has_ruling, seats, link }, key) {
  const own = seats.find((seat) => seat.key === key);
  const opponents = listFormat.format(seats.filter(({ team }) => team !== own?.team).map(({ name }) => name));
  const result = !has_result
    ? "No result"
    : own?.has_won
      ? "Won"
      : seats.some((seat) => seat.has_won)
        ? "Lost"
        : "Draw";
  const points = own?.points ? own.points.join(" → ") : "Unrated";
  const where = `${map}, ${durationOf(seconds)}`;
  return row(
    dateFormat.format(started * 1000),
    where,
    opponents,
    has_ruling ? `${result}, by an admin` : result,
    points,
    // The address comes from the host, and must not be a script.
    link && /^https?:\/\//.test(link) ? make("a", { href: link, target: "_blank", rel: "noreferrer" }, "Replay") : "",
  );
}

function show() {
  const [view, shown] = [state.club?.view, subject];
  if (!view || !state.status?.in_club) return dialog.close();
  if (!dialog.open) return;
  setText("ratings-title", "mode" in shown ? "Leaderboard" : `The matches of ${shown.name}`);
  fill(byId("modes"), shown, () =>
    Object.entries(MODES).map(([mode, label]) =>
      make(
        "button",
        { ariaPressed: `${"mode" in shown && shown.mode === mode}`, onclick: () => showLeaderboard(mode) },
        label,
      ),
    ),
  );
  fill(byId("ratings-table"), [shown, view.leaderboard, view.history], () => {
    if ("mode" in shown) return leaderboardRows(view, shown.mode);
    const matches = view.history?.[0] === shown.key ? view.history[1] : undefined;
    const rows = matches?.map((match) => pastMatchRow(match, shown.key));
    return table(["Date", "Map and length", "Against", "Result", "Points", ""], rows, "No match has been played.");
  });
}

export function startRatings() {
  onClicks({ "close-ratings": () => dialog.close() });
  on(["club"], show);
  on(["new_match"], () => dialog.close());
}
