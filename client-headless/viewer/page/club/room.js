// A room's lobby: the map, the house rules, the owner's tools, and the ready button.

import { byId, dropDown, fill, listFormat, make, onClicks, prepare, sentence, setText, typed } from "../dom.js";
import { COLOURS, Ground } from "../draw/ground.js";
import { GOLD, INK, PLAYER_COLOURS, inkOn } from "../draw/palette.js";
import { state } from "../state.js";
import { actInClub, ask } from "./requests.js";
import { memberOf, seatRows } from "./room_seats.js";

/** @import { ClubView, MapPreview, Room, RoomSettings } from "./types.js" */

const MAX_SEATS = 16;
const PAUSES = [0, 1, 2, 3, 5, 10];
const MINUTES = [5, 10, 15, 20, 30, 45, 60, 90, 120];
const START_RADIUS_PIXELS = 8;

const canvas = typed("preview", HTMLCanvasElement);
let drawnPreview = "";

/**
 * @param {MapPreview | null} preview
 * @param {number[]} colours Each seat's.
 */
function drawPreview(preview, colours) {
  const key = JSON.stringify([preview, colours, canvas.clientWidth]);
  if (key === drawnPreview) return;
  drawnPreview = key;
  const context = prepare(canvas);
  canvas.ariaLabel = preview ? `The map ${preview.name}` : "No picture of the map";
  if (!preview?.rows.length) return;
  const ground = new Ground({ width: preview.rows[0].length, height: preview.rows.length, rows: preview.rows });
  const scale = canvas.clientWidth / Math.max(ground.width, ground.height);
  context.translate((canvas.clientWidth - ground.width * scale) / 2, (canvas.clientHeight - ground.height * scale) / 2);
  ground.cells.forEach((terrain, place) => {
    context.fillStyle = `rgb(${COLOURS[terrain].join()})`;
    context.fillRect(
      (place % ground.width) * scale,
      Math.floor(place / ground.width) * scale,
      scale + 0.6,
      scale + 0.6,
    );
  });
  context.fillStyle = GOLD;
  for (const [x, y] of preview.deposits) context.fillRect((x + 0.5) * scale - 2, (y + 0.5) * scale - 2, 4, 4);
  Object.assign(context, { font: "600 11px system-ui", textAlign: "center", textBaseline: "middle", strokeStyle: INK });
  preview.starts.slice(0, colours.length).forEach(([column, row], seat) => {
    const [x, y, colour] = [(column + 0.5) * scale, (row + 0.5) * scale, PLAYER_COLOURS[colours[seat]]];
    context.beginPath();
    context.arc(x, y, START_RADIUS_PIXELS, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: colour }).fill();
    context.stroke();
    Object.assign(context, { fillStyle: inkOn(colour) }).fillText(`${seat}`, x, y + 1);
  });
}

/**
 * The lists that set the match up. Only the owner's are enabled.
 * @param {ClubView} view
 * @param {Room} room
 * @param {boolean} canChange
 */
function choiceFields({ offer }, { map, rules, seats, settings }, canChange) {
  const plain = (/** @type {string | number} */ value) => [`${value}`, `${value}`];
  const including = (/** @type {number[]} */ usual, /** @type {number | null} */ value) =>
    [...new Set([...usual, value ?? usual[0]])].sort((a, b) => a - b);
  const set = (/** @type {Partial<RoomSettings>} */ change) =>
    ask("set_settings", { settings: { ...settings, ...change } });
  /** @type {(label: string, field: keyof RoomSettings, no: string, yes: string) => HTMLSelectElement} */
  const toggle = (label, field, no, yes) =>
    dropDown(
      label,
      [
        ["false", no],
        ["true", yes],
      ],
      `${settings[field]}`,
      (value) => set({ [field]: value === "true" }),
    );
  const counts = Array.from({ length: MAX_SEATS - 1 }, (_, place) => plain(place + 2));
  const limits = [
    ["", "As the rules say"],
    ...including(MINUTES, settings.minutes).map((it) => [`${it}`, `${it} minutes`]),
  ];
  return [
    dropDown("Map", [["", "Host's choice"], ...offer.maps.map(plain)], map ?? "", (name) =>
      ask("set_map", { map: name || null }),
    ),
    offer.rules.length > 0 &&
      dropDown("Rules", [["", "Host's choice"], ...offer.rules.map(plain)], rules ?? "", (name) =>
        ask("set_rules", { rules: name || null }),
      ),
    dropDown("Seats", counts, `${seats.length}`, (count) => ask("set_seat_count", { seats: Number(count) })),
    toggle("Ratings", "is_rated", "Unrated", "Rated"),
    dropDown("Time limit", limits, `${settings.minutes ?? ""}`, (minutes) => set({ minutes: Number(minutes) || null })),
    dropDown("Pauses each", including(PAUSES, settings.pauses).map(plain), `${settings.pauses}`, (count) =>
      set({ pauses: Number(count) }),
    ),
    toggle("A player who leaves", "replaces_leavers", "Forfeits", "Is replaced by a bot"),
    toggle("Those without a seat", "allows_spectators", "Can't watch", "May watch"),
  ].map((select) => select && make("label", {}, select.ariaLabel, Object.assign(select, { disabled: !canChange })));
}

/**
 * @param {ClubView} view
 * @param {Room} room
 */
function ownerTools({ offer: { strategies } }, { seats }) {
  const open = seats.findIndex(({ occupant }) => occupant === "open");
  const addBot = () => ask("set_bot", { seat: open < 0 ? seats.length : open, strategy: strategies[0] });
  return [
    strategies.length > 0 &&
      make("button", { onclick: addBot, disabled: open < 0 && seats.length === MAX_SEATS }, "Add a bot"),
    make(
      "button",
      { onclick: () => ask("balance_teams"), title: "Two teams with ratings as even as can be" },
      "Balance teams",
    ),
  ];
}

/** @param {Room} room */
function describeWait(room) {
  const open = room.seats.filter(({ occupant }) => occupant === "open").length;
  const unready = room.seats.flatMap((seat) => memberOf(room, seat) ?? []).filter(({ is_ready }) => !is_ready);
  if (room.phase === "playing") return "The match is being played.";
  if (room.phase === "countdown") return `The match starts in ${Math.max(state.status?.countdown_s ?? 1, 1)}…`;
  if (room.problem) return sentence(room.problem);
  if (open > 0 && room.owner === null) return "A player has left, so there is no rematch.";
  if (open > 0) return `Waiting for ${open} more ${open === 1 ? "player" : "players"}.`;
  if (unready.length > 3) return `Waiting for ${unready.length} players to be ready.`;
  return unready.length > 0 ? `Waiting for ${listFormat.format(unready.map(({ name }) => name))} to be ready.` : "";
}

/**
 * @param {ClubView} view
 * @param {Room} room
 */
export function showRoom(view, room) {
  const isLocked = room.phase === "playing";
  const canChange = room.owner === view.me?.key && !isLocked;
  // A denied change leaves the room as it was, and the lists have to show that again.
  const context = [view.offer, canChange, state.club?.notice];
  const { map, rules, settings, seats, members, owner } = room;
  fill(byId("room-choices"), [context, map, rules, settings, seats.length], () => choiceFields(view, room, canChange));
  fill(byId("room-seats"), [context, seats, members, owner, isLocked, settings.allows_spectators], () =>
    seatRows(view, room),
  );
  fill(byId("room-tools"), [context, seats], () => (canChange ? ownerTools(view, room) : []));
  drawPreview(
    view.preview,
    seats.map(({ colour }) => colour),
  );
  setText("room-status", describeWait(room));
  byId("room-status").className = room.problem ? "warning" : "";
  const own = seats.map((seat) => memberOf(room, seat)).find((member) => member?.key === view.me?.key);
  Object.assign(byId("ready"), { hidden: !own || isLocked, ariaPressed: `${own?.is_ready}` });
  setText("ready", own?.is_ready ? "Not ready" : room.last_match ? "Rematch" : "Ready");
  byId("rejoin").hidden = !state.club?.can_rejoin;
}

/** @param {boolean} isReady */
export function setReady(isReady) {
  return ask("set_ready", { is_ready: isReady, revision: state.club?.view?.room?.revision ?? 0 });
}

export function startRoom() {
  onClicks({ ready: () => setReady(byId("ready").ariaPressed !== "true"), rejoin: () => actInClub("rejoin") });
}
