// The table of players. A watcher picks from it whose fog to look through.

import { byId, fill, make, typed } from "../dom.js";
import { colourOf, swatch } from "../draw/palette.js";
import { emit, isOut, me, nameOf, on, optionsOf, state, teamOf } from "../state.js";
import { stockOf } from "./header.js";
import { callVoteButton, possibleVote } from "./vote.js";

const MAX_COLUMNS = 3;

/** @param {number} player */
function toggleEyes(player) {
  state.eyes = state.eyes === player ? null : player;
  emit("view");
  show();
}

/** @param {number} player */
function describeSeat(player) {
  const { status } = state;
  const seat = status?.seats[player];
  const isAway = status?.phase === "running" && seat && !seat.connected && !seat.bot;
  const remarks = [player === me() && "you", me() !== null && seat?.bot && "bot", isAway && "away", teamOf(player)];
  const remark = [...remarks, optionsOf(player)].filter(Boolean).join(", ");
  return { name: nameOf(player), remark, isOut: isOut(player), colour: colourOf(player), vote: possibleVote(player) };
}

function show() {
  const seats = (state.opening?.teams ?? []).map((_, player) => describeSeat(player));
  const isWatcher = me() === null;
  const stocks = seats.map((_, player) => (isWatcher ? stockOf(player).slice(0, MAX_COLUMNS) : []));
  const columns = (stocks.find((stock) => stock.length > 0) ?? []).map(({ name }) => name);
  const table = byId("players");
  // The figures change with every tick, and are set in place below, so that the buttons stay.
  fill(table, [seats, columns, state.eyes, isWatcher], () => [
    isWatcher &&
      make("tr", {}, make("th", {}, "Click for a player's fog"), ...columns.map((name) => make("th", {}, name))),
    ...seats.map(({ name, remark, isOut, vote }, player) => {
      const parts = [
        swatch(player),
        make("bdi", { className: "name" }, name),
        make("small", { className: "dim" }, remark),
      ];
      const title = [name, remark].filter(Boolean).join(": ");
      const label = isWatcher
        ? make(
            "button",
            { title, ariaPressed: `${state.eyes === player}`, onclick: () => toggleEyes(player) },
            ...parts,
          )
        : make("span", { title }, ...parts);
      return make(
        "tr",
        { className: isOut ? "is-out" : "" },
        make("td", {}, label),
        vote && make("td", {}, callVoteButton(player, vote)),
        ...columns.map(() => make("td", { className: "stock" })),
      );
    }),
  ]);
  table.querySelectorAll(".stock").forEach((cell, place) => {
    const text = stocks[Math.floor(place / columns.length)][place % columns.length]?.text ?? "?";
    if (cell.textContent !== text) cell.textContent = text;
  });
}

export function startPlayers() {
  on(["opening", "status", "frame"], show);
  // A player's table lies over the field, so it starts folded.
  on(["opening"], () => (typed("players-panel", HTMLDetailsElement).open = me() === null));
}
