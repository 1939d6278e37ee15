// What a player who is in no room sees: the rooms, the public matches, the quick-match queue, and who is online.

import { byId, fill, make, onClicks, setText, typed } from "../dom.js";
import { MODES, playerLink } from "./ratings.js";
import { actInClub, ask } from "./requests.js";

/** @import { ClubView, MatchListing, RoomSummary } from "./types.js" */

const QUEUES = { duel: "1 v 1", teams: "2 v 2", free_for_all: "Free for all of 4" };

const prompt = typed("password", HTMLDialogElement);

/**
 * @param {boolean} isNeeded
 * @param {(password: string) => unknown} join
 */
function withPassword(isNeeded, join) {
  if (!isNeeded) return void join("");
  const field = Object.assign(typed("password-text", HTMLInputElement), { value: "" });
  byId("password-form").onsubmit = (event) => {
    event.preventDefault();
    prompt.close();
    join(field.value.toWellFormed().trim());
  };
  prompt.showModal();
}

/**
 * @param {string} title
 * @param {(string | false | null)[]} remarks
 * @param {(() => void) | null} join
 */
function row(title, remarks, join) {
  return make(
    "li",
    {},
    make("bdi", { className: "name" }, title),
    make("span", { className: "dim" }, remarks.filter(Boolean).join(" · ")),
    make("button", { ariaLabel: `Join ${title}`, onclick: join, disabled: !join }, "Join"),
  );
}

/** @param {RoomSummary} room */
function roomRow({ id, title, owner, map, has_password, phase, seats, open_seats }) {
  const progress = phase === "playing" ? "playing" : `${seats - open_seats} of ${seats} seats taken`;
  const join = () =>
    withPassword(has_password, (password) => ask("join_room", { room: id, password: password || null }));
  return row(title, [owner, map, has_password && "password", progress], join);
}

/** @param {MatchListing} listing */
function matchRow({ id, map_name, players, open_seats, has_password }) {
  const progress = `${players.length - open_seats} of ${players.length} seats taken`;
  const join = () => withPassword(has_password, (password) => actInClub("join_match", { id, password }));
  return row(`Match ${id}`, [map_name, has_password && "password", progress], open_seats > 0 ? join : null);
}

/** @param {ClubView} view */
function queueControls({ queue }) {
  if (queue) {
    const text = `Looking for opponents: ${MODES[queue.mode]}, ${queue.waiting} waiting.`;
    return [
      make("span", { role: "status" }, text),
      make("button", { onclick: () => ask("leave_queue") }, "Stop looking"),
    ];
  }
  const buttons = Object.entries(QUEUES).map(([mode, label]) =>
    make("button", { onclick: () => ask("join_queue", { mode }) }, label),
  );
  return [make("span", { className: "dim" }, "Quick match against players of your rating:"), ...buttons];
}

/** @param {ClubView} view */
export function showDirectory(view) {
  const { rooms, matches, online, online_count } = view.directory;
  const { has_rooms } = view.offer;
  byId("club-actions").hidden = !has_rooms;
  fill(byId("queue"), view.queue, () => queueControls(view));
  const none = has_rooms ? "There is no room yet." : "This host has no rooms, and no public match.";
  fill(byId("rooms"), [rooms, matches, none], () => [
    ...rooms.map(roomRow),
    ...matches.map(matchRow),
    rooms.length + matches.length === 0 && make("li", { className: "dim" }, none),
  ]);
  setText("online-title", `${online_count} online`);
  fill(byId("online"), online, () => online.map(([key, name]) => playerLink(key, name)));
}

export function startDirectory() {
  byId("new-room").onsubmit = (event) => {
    event.preventDefault();
    const [title, password] = ["room-title", "room-password"].map((id) =>
      typed(id, HTMLInputElement).value.toWellFormed(),
    );
    ask("create_room", { title, password: password.trim() || null });
  };
  onClicks({ "close-password": () => prompt.close() });
}
