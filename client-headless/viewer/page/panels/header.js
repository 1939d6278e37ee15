// The bar on top: what is played, the player's stock, the clock, the ping, pausing and speed.

import { byId, fill, make, onClicks, setText, typed, words } from "../dom.js";
import { predictedFigures } from "../pending.js";
import { act } from "../socket.js";
import { clockOf, isOut, me, on, state } from "../state.js";

const SPEEDS = { replay: [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64], offline: [0.5, 0.75, 1, 1.5, 2, 4], online: [] };
const MAX_FIGURES = 6;
/** With more players, their table does not fit beside the other panels. */
const MAX_UNCROWDED_PLAYERS = 4;

export function togglePause() {
  act(state.status?.playing ? "pause" : "play");
}

/** @param {number} notches */
export function changeSpeed(notches) {
  if (!state.status) return;
  /** @type {number[]} */
  const speeds = SPEEDS[state.status.mode];
  const speed = speeds[speeds.indexOf(state.status.speed) + notches];
  if (speed) act("speed", { speed });
}

/**
 * A player's figures as they are shown: those that prices are in come first, and one with a `_cap` is shown against it.
 * @param {number | null} player
 */
export function stockOf(player) {
  const figures = predictedFigures(player);
  const spent = new Set(state.legend.controls.flatMap(({ price }) => Object.keys(price)));
  const rank = (/** @type {string} */ name) => (spent.has(name) ? 0 : figures.has(`${name}_cap`) ? 1 : 2);
  const names = [...figures.keys()].filter((name) => !(name.endsWith("_cap") && figures.has(name.slice(0, -4))));
  return names
    .sort((a, b) => rank(a) - rank(b))
    .map((name) => {
      const [value = 0, cap] = [figures.get(name), figures.get(`${name}_cap`)];
      return {
        name: words(name),
        text: cap === undefined ? `${value}` : `${value}/${cap}`,
        isFull: value >= (cap ?? Infinity),
      };
    });
}

function showStatus() {
  const { status, opening } = state;
  const roles = {
    player: me() !== null,
    watcher: !!opening && me() === null,
    replay: status?.mode === "replay",
    offline: status?.mode === "offline",
    club: status?.in_club === true,
    review: status?.is_review === true,
    crowded: (status?.seats.length ?? 0) > MAX_UNCROWDED_PLAYERS,
  };
  for (const [role, isOn] of Object.entries(roles)) document.body.classList.toggle(role, isOn);
  if (!status) return;
  const title = opening ? `${opening.game} on ${opening.map.name}` : "";
  setText("title", title);
  const delay = status.phase === "ended" ? undefined : status.feed?.delay_s;
  setText("delay", delay === undefined ? "" : delay > 0 ? `${delay} s behind` : "Live");
  const tab = title ? `${title} · Phalanx` : "Phalanx";
  if (document.title !== tab) document.title = tab;
  setText(
    "ping",
    typeof status.ping_ms === "number" && status.connected && status.phase !== "ended"
      ? `ping ${status.ping_ms} ms`
      : "",
  );

  const isRunning = status.phase === "running" && !isOut(me());
  const [isOurs, left] = [status.paused_by === me(), status.seats[me() ?? -1]?.pauses_left];
  setText(
    "pause",
    isOurs ? "Resume" : status.mode === "online" && left !== undefined ? `Pause (${left} left)` : "Pause",
  );
  typed("pause", HTMLButtonElement).disabled = !isRunning || (!status.playing && !isOurs);
  typed("surrender", HTMLButtonElement).disabled = !isRunning || status.seats[me() ?? -1]?.is_resigning === true;
  for (const select of [typed("pace", HTMLSelectElement), typed("speed", HTMLSelectElement)]) {
    fill(select, status.mode, () =>
      SPEEDS[status.mode].map((speed) => make("option", { value: `${speed}` }, `${speed}×`)),
    );
    // Only a change is shown, since setting it on every frame would undo a choice that is being made.
    if (select.dataset.shown !== `${status.mode} ${status.speed}`) select.value = `${status.speed}`;
    select.dataset.shown = `${status.mode} ${status.speed}`;
  }
}

function showFrame() {
  const [tick, last] = [state.frame?.header.tick ?? 0, state.status?.last_tick];
  setText("clock", last === undefined ? clockOf(tick) : `${clockOf(tick)} / ${clockOf(last)}`);
  const stock = stockOf(me()).slice(0, MAX_FIGURES);
  fill(byId("stock"), stock, () =>
    stock.map(({ name, text, isFull }) =>
      make("span", { className: isFull ? "is-full" : "" }, make("b", {}, text), ` ${name}`),
    ),
  );
}

export function startHeader() {
  on(["status", "opening", "frame"], showStatus);
  on(["frame"], showFrame);
  const confirm = typed("confirm", HTMLDialogElement);
  on(["status"], () => state.status?.phase !== "running" && confirm.close());
  onClicks({
    pause: togglePause,
    surrender: () => confirm.showModal(),
    stay: () => confirm.close(),
    "give-up": () => {
      confirm.close();
      act("surrender");
    },
    "end-review": () => act("end_review"),
  });
  for (const select of [typed("pace", HTMLSelectElement), typed("speed", HTMLSelectElement)]) {
    select.onchange = () => act("speed", { speed: Number(select.value) });
  }
}
