// The rows of a room's seats, and of its members who have none.

import { dropDown, make, words } from "../dom.js";
import { COLOUR_NAMES, colourSwatch } from "../draw/palette.js";
import { optionLists } from "../panels/seat_row.js";
import { modeOf, playerLink } from "./ratings.js";
import { ask } from "./requests.js";

/** @import { ClubView, Member, Room, RoomSeat } from "./types.js" */

/**
 * @param {Room} room
 * @param {RoomSeat} seat
 */
export function memberOf({ members }, { occupant }) {
  return members.find(({ key }) => occupant !== "open" && key === occupant.player);
}

/**
 * A member's name, with its rating for the kind of match that is set up.
 * @param {Room} room
 * @param {Member} member
 */
function nameCell(room, { key, name, ratings }) {
  const remark = `${ratings[modeOf(room)].points}${key === room.owner ? " · owner" : ""}`;
  return make("span", { className: "name" }, playerLink(key, name), make("small", { className: "dim figure" }, remark));
}

/**
 * The list of what the user can do to a member. It is invisible if there is nothing, so that the columns line up.
 * @param {ClubView} view
 * @param {Room} room
 * @param {Member | undefined} member
 */
function memberActions({ me }, room, member) {
  const [isOwner, isMe, player] = [room.owner === me?.key, member?.key === me?.key, member?.key];
  const seat = room.seats.findIndex((seat) => memberOf(room, seat) === member);
  /** @type {Map<string, () => unknown>} */
  const actions = new Map();
  const isLocked = room.phase === "playing";
  if (member && !isLocked && room.owner !== null) {
    for (const to of room.seats.keys()) {
      if (isOwner && to !== seat) actions.set(`Move to seat ${to}`, () => ask("move_player", { player, seat: to }));
    }
    if ((isOwner || isMe) && seat >= 0)
      actions.set("Give up the seat", () => ask("move_player", { player, seat: null }));
  }
  if (member && isOwner && !isMe) {
    actions.set("Make the owner", () => ask("pass_ownership", { player }));
    if (!isLocked || seat < 0) actions.set("Kick", () => ask("kick", { player }));
  }
  const options = [["", "…"], ...Array.from(actions.keys(), (label) => [label, label])];
  const select = dropDown(`Actions for ${member?.name}`, options, "", (label) => {
    select.value = "";
    actions.get(label)?.();
  });
  select.style.visibility = actions.size > 0 ? "" : "hidden";
  return Object.assign(select, { className: "actions" });
}

/**
 * The cell of a seat that no member has: open, or a bot's.
 * @param {ClubView} view
 * @param {Room} room
 * @param {number} seat
 */
function vacancyCell({ me, offer }, room, seat) {
  const { occupant } = room.seats[seat];
  const options = [["", "Open seat"], ...offer.strategies.map((name) => [name, `Bot: ${words(name)}`])];
  const select = dropDown(`Seat ${seat}`, options, occupant === "open" ? "" : occupant.bot, (strategy) =>
    ask("set_bot", { seat, strategy: strategy || null }),
  );
  const isLocked = room.phase === "playing";
  select.disabled = room.owner !== me?.key || isLocked;
  const take = () => ask("move_player", { player: me?.key, seat });
  const button =
    occupant === "open" &&
    !isLocked &&
    room.owner !== null &&
    make("button", { ariaLabel: `Take seat ${seat}`, onclick: take }, "Take");
  return make("span", { className: "name" }, select, " ", button);
}

/**
 * @param {ClubView} view
 * @param {Room} room
 */
export function seatRows(view, room) {
  const isLocked = room.phase === "playing";
  const teamCount = Math.max(room.seats.length, ...room.seats.map(({ team }) => team + 1));
  const teams = Array.from({ length: teamCount }, (_, team) => [`${team}`, `Team ${team}`]);
  const rows = room.seats.map((details, seat) => {
    const member = memberOf(room, details);
    const isFree = (/** @type {number} */ colour) =>
      room.seats.every((other) => other === details || other.colour !== colour);
    const colours = COLOUR_NAMES.flatMap((name, colour) => (isFree(colour) ? [[`${colour}`, name]] : []));
    const lists = [
      dropDown(`Colour of seat ${seat}`, colours, `${details.colour}`, (to) =>
        ask("set_colour", { seat, colour: Number(to) }),
      ),
      dropDown(`Team of seat ${seat}`, teams, `${details.team}`, (to) => ask("set_team", { seat, team: Number(to) })),
      ...optionLists(view.offer.seat_options, seat, details.choices, (name, choice) =>
        ask("set_option", { seat, name, choice }),
      ),
    ];
    const mayChange = !isLocked && [room.owner, member?.key].includes(view.me?.key ?? "");
    for (const list of lists) list.disabled = !mayChange;
    // The queue has chosen a quick match's teams.
    lists[1].disabled ||= room.owner === null;
    const readiness = !member
      ? ""
      : !member.is_connected
        ? "away"
        : isLocked
          ? "playing"
          : member.is_ready
            ? "ready"
            : "not ready";
    return make(
      "li",
      {},
      make("span", { className: "dim figure" }, `${seat}`),
      colourSwatch(details.colour),
      member ? nameCell(room, member) : vacancyCell(view, room, seat),
      ...lists,
      make("span", { className: `readiness ${readiness === "ready" ? "is-ready" : ""}` }, readiness),
      memberActions(view, room, member),
    );
  });
  const unseated = room.members.filter((member) => room.seats.every((seat) => memberOf(room, seat) !== member));
  const remark = room.settings.allows_spectators ? "watches" : "no seat";
  return rows.concat(
    unseated.map((member) =>
      make(
        "li",
        {},
        nameCell(room, member),
        make("span", { className: "readiness" }, member.is_connected ? remark : "away"),
        memberActions(view, room, member),
      ),
    ),
  );
}
