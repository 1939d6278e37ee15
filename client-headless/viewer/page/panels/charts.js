// Each player's figures over the whole of a replay.

import { byId, fill, make, pixelOf, prepare, words } from "../dom.js";
import { colourOf, swatch } from "../draw/palette.js";
import { act } from "../socket.js";
import { clockOf, figuresOf, nameOf, on, state } from "../state.js";

/** What the two charts show at first, if the game has these figures. */
const USUAL = ["army", "gathered"];

/** @type {{canvas: HTMLCanvasElement, select: HTMLSelectElement, lines: HTMLCanvasElement}[]} */
let charts = [];
let cursor = -1;

/**
 * @param {string[]} names
 * @param {string} name
 */
function newChart(names, name) {
  const select = make(
    "select",
    { ariaLabel: "What the chart shows", onchange: plot },
    ...names.map((value) => make("option", { value }, words(value))),
  );
  select.value = name;
  const canvas = make("canvas");
  const tickAt = (/** @type {MouseEvent} */ event) =>
    Math.round((Math.max(pixelOf(event, canvas).x, 0) / canvas.clientWidth) * (state.status?.last_tick ?? 0));
  canvas.onclick = (event) => act("seek", { tick: tickAt(event) });
  canvas.onpointermove = (event) => showValues(select.value, tickAt(event), event.clientY);
  canvas.onpointerleave = () => (byId("chart-values").hidden = true);
  return { canvas, select, lines: make("canvas") };
}

/**
 * Lists each player's value at a tick, greatest first, beside the charts.
 * @param {string} name
 * @param {number} tick
 * @param {number} pointerY
 */
function showValues(name, tick, pointerY) {
  const sample = state.survey?.samples.reduce((best, it) =>
    Math.abs(it.tick - tick) < Math.abs(best.tick - tick) ? it : best,
  );
  if (!sample) return;
  const values = (state.opening?.teams ?? []).map((_, player) => ({
    player,
    value: figuresOf(player, sample.players).get(name) ?? 0,
  }));
  const row = (/** @type {{player: number, value: number}} */ { player, value }) =>
    make(
      "li",
      {},
      swatch(player),
      make("bdi", { className: "name" }, nameOf(player)),
      make("b", {}, value.toLocaleString()),
    );
  const box = Object.assign(byId("chart-values"), { hidden: false });
  fill(box, [name, sample], () => [
    make("p", { className: "dim" }, `${words(name)} at ${clockOf(sample.tick)}. Click to go there.`),
    make("ul", {}, ...values.sort((a, b) => b.value - a.value).map(row)),
  ]);
  box.style.top = `${Math.max(Math.min(pointerY - box.offsetHeight / 2, innerHeight - box.offsetHeight), 0)}px`;
}

function plot() {
  const [samples, last] = [state.survey?.samples ?? [], state.status?.last_tick || 1];
  for (const { canvas, select, lines } of charts) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const context = prepare(lines, { width, height });
    const series = (state.opening?.teams ?? []).map((_, player) =>
      samples.map(({ players }) => figuresOf(player, players).get(select.value) ?? 0),
    );
    const most = Math.max(1, ...series.flat());
    Object.assign(context, { fillStyle: "#10141a" }).fillRect(0, 0, width, height);
    series.forEach((values, player) => {
      context.beginPath();
      values.forEach((value, n) =>
        context.lineTo((samples[n].tick / last) * width, height - 2 - (value / most) * (height - 6)),
      );
      Object.assign(context, { strokeStyle: colourOf(player), lineWidth: 1.8, lineJoin: "round" }).stroke();
    });
    Object.assign(context, { fillStyle: "#9ca7b6", font: "11px system-ui" }).fillText(most.toLocaleString(), 4, 12);
  }
  cursor = -1;
  showCursor();
}

function showCursor() {
  const share = Math.round((300 * (state.frame?.header.tick ?? 0)) / (state.status?.last_tick || 1)) / 300;
  if (share === cursor) return;
  cursor = share;
  for (const { canvas, lines } of charts) {
    const [context, width, height] = [prepare(canvas), canvas.clientWidth, canvas.clientHeight];
    if (width > 0 && lines.width > 0) context.drawImage(lines, 0, 0, width, height);
    Object.assign(context, { fillStyle: "#e5b355" }).fillRect(share * (width - 1), 0, 1, height);
  }
}

export function startCharts() {
  on(["survey"], () => {
    const names = [...figuresOf(0, state.survey?.samples[0]?.players ?? []).keys()];
    const first = [...new Set([...USUAL.filter((name) => names.includes(name)), ...names])].slice(0, 2);
    byId("charts").hidden = names.length === 0;
    fill(byId("charts"), names, () => {
      charts = first.map((name) => newChart(names, name));
      return charts.flatMap(({ select, canvas }) => [select, canvas]);
    });
    plot();
  });
  on(["frame"], showCursor);
  on(["opening"], plot);
  new ResizeObserver(plot).observe(byId("charts"));
}
